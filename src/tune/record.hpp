// What the cache keeps of one kernel's tuning: a single entry, of bounded size.
#pragma once

#include "compile/store.hpp"
#include "tune/contest.hpp"

namespace clinch::inline v1::detail {

struct Record {
    Bars bars;
    std::map<std::string, Standing> standings; // by the name of their situation
};

inline constexpr std::size_t most_situations = 64;

// Empty if there is none.
Record load_record(const Key& key) noexcept;
// Adds to what is there, which another process may have changed.
void update_record(const Key& key, const Record& news) noexcept;

} // namespace clinch::inline v1::detail
