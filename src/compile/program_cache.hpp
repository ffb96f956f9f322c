#pragma once

#include "compile/saving.hpp"

#include <chrono>

namespace clinch::inline v1::detail {

// One unit's place in the cache on disk. An incomplete unit has none: it is never found or kept.
class CachedProgram {
public:
    CachedProgram(const Target& target, const Unit& unit, const Key& key);

    // Covers all that can change the code that the driver makes from a complete unit.
    static Key key_of(const Device& device, const Unit& unit, Caller caller);

    // Whether a binary is the quicker way to this program, for want of a cache in the driver.
    bool wants_binary() const { return !habits_of(target_.device).caches_builds; }
    bool found() const { return entry_.has_value(); }
    // What the build from source took when the entry was made, or 0.
    std::chrono::nanoseconds build_time() const {
        return std::chrono::nanoseconds(entry_ ? entry_->build_time : 0);
    }
    // From the entry's binary. An entry whose binary the driver rejects is dropped.
    std::optional<Executable> load(Caller caller);
    // Keeps a build from source. If there is an entry already, the build takes its log instead: a
    // driver that serves a build from its own cache may have forgotten the warnings.
    void keep(Executable& fresh, std::chrono::nanoseconds time, Caller caller) const;

private:
    Target target_;
    Key key_;
    bool complete_;
    std::optional<Artifact> entry_;
};

} // namespace clinch::inline v1::detail
