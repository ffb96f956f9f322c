#pragma once

#include <clinch/device/device.hpp>

#include <functional>

namespace clinch::inline v1::detail {

// A parsed selector. The constructor throws ArgumentError on bad grammar.
struct Selector {
    Selector(std::string_view text, Caller caller);

    std::vector<std::function<bool(const Device&)>> terms;
    std::optional<std::size_t> place; // #1
    bool by_rank = false;             // #rank
};

// A value for `name=` or `platform=`, whatever it holds.
std::string quote(std::string value);

} // namespace clinch::inline v1::detail
