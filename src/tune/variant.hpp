// The ways to run a kernel, as values.
#pragma once

#include "launch/grid.hpp"

#include <algorithm>
#include <compare>
#include <cstdint>
#include <set>
#include <vector>

namespace clinch::inline v1::detail {

// An integer of a launch: the bits of an argument, or the size of the outer dimension.
struct Constant {
    static constexpr std::size_t outer_size = SIZE_MAX;

    std::size_t index; // of the parameter, or `outer_size`
    std::uint64_t bits;

    auto operator<=>(const Constant&) const = default;
};

using Constants = std::vector<Constant>; // sorted

// The ids that one work-item runs, along the outer dimension.
struct Ids {
    unsigned count = 1;
    // With those of its neighbours, so that they still read neighbouring bytes in each turn. Else
    // they follow one another, and may share what they read or read it at once.
    bool interleaved = false;

    auto operator<=>(const Ids&) const = default;
};

// What is compiled.
struct Code {
    bool restricts = false; // it takes the buffers not to overlap
    Constants constants = {};
    Ids ids = {};

    bool is_original() const { return *this == Code(); }
    auto operator<=>(const Code&) const = default;
};

struct Variant {
    Code code = {};
    Sides shape = {}; // zeros for the group that the caller gave, or else the driver's

    auto operator<=>(const Variant&) const = default;
};

// What sets one variant apart from another. A set of these is a sum of bits.
enum Trait : std::uint8_t { restricted = 1, specialised = 2, merged = 4, regrouped = 8 };

// The traits that `variant` has, and `other` lacks or has otherwise.
inline unsigned traits_beyond(const Variant& variant, const Variant& other) {
    const Code& code = variant.code;
    return (code.restricts && !other.code.restricts ? unsigned{restricted} : 0) |
           (!code.constants.empty() && code.constants != other.code.constants
                ? unsigned{specialised}
                : 0) |
           (code.ids.count != 1 && code.ids != other.code.ids ? unsigned{merged} : 0) |
           (variant.shape != other.shape ? unsigned{regrouped} : 0);
}

// What has changed a kernel's results. It only grows.
struct Bars {
    std::set<unsigned> sets; // of traits; no variant that has all of one runs again
    std::set<Sides> shapes;  // in which no code but the original does

    std::size_t size() const { return sets.size() + shapes.size(); }
    void merge(const Bars& other) {
        sets.insert(other.sets.begin(), other.sets.end());
        shapes.insert(other.shapes.begin(), other.shapes.end());
    }
    bool forbid(unsigned traits) const {
        return std::ranges::any_of(sets, [&](unsigned set) { return (set & traits) == set; });
    }
};

} // namespace clinch::inline v1::detail
