// How types and values are written in OpenCL C, for one element or for lanes of them.
#pragma once

#include "algorithm/elements.hpp"

#include <fmt/format.h>

#include <functional>
#include <set>

namespace clinch::inline v1::detail::algorithm {

// `each(0)`, `each(1)` and so on, with commas.
template <class Each>
std::string listed(std::size_t count, Each each) {
    std::string text;
    for (std::size_t i = 0; i < count; ++i)
        text += fmt::format("{}{}", i == 0 ? "" : ", ", each(i));
    return text;
}

std::string literal_of(const TypeInfo& type, std::string_view bytes);
// Element `k` of some lanes.
std::string lane_of(const TypeInfo& type, const std::string& lanes, std::size_t k);

class Spelling {
public:
    explicit Spelling(std::size_t lanes) : width(lanes) {}

    std::string name_of(const TypeInfo& type, bool wide);
    // That of a struct whose member `lanes` may lie at any element.
    std::string unaligned_name_of(const TypeInfo& type);
    // Lanes from the elements `each(k)`, or if `count` is 1, from one element for all.
    std::string spread(const TypeInfo& type, std::size_t count,
                       const std::function<std::string(std::size_t)>& each);

    std::size_t width;
    std::string typedefs; // for the names so far

private:
    std::set<std::string> defined_;
};

} // namespace clinch::inline v1::detail::algorithm
