// Launches that are alike enough to share a contest, and what makes them so.
#pragma once

#include "launch/prepared.hpp"

namespace clinch::inline v1::detail {

// All that a variant may take for granted, but for its constants. Every launch works its own out,
// so a variant never runs where any of this differs from its trial.
struct Situation {
    // How well groups can divide the range. For an awkward one, a driver finds only tiny groups.
    enum class Fit : std::uint8_t { even, uneven, awkward };
    // How its arguments share memory: not at all, only as the very same buffer, or in a way that
    // copies would not repeat.
    enum class Sharing : std::uint8_t { none, whole, tangled };

    struct OfRange {
        unsigned dimensions;
        Sides least; // the sides, rounded down to powers of two
        Sides group; // that the caller gave, or zeros
        Fit fit;
        bool has_offset;

        auto operator<=>(const OfRange&) const = default;
    } range;
    struct OfMemory {
        Sharing sharing;
        bool by_entry; // its slices go as a buffer and an offset
        bool aligned;  // all its buffers, as those of a driver are
        bool lent;     // the host can change some of it while the kernel runs

        auto operator<=>(const OfMemory&) const = default;
    } memory;

    // The last dimension that has more than one id.
    unsigned outer() const { return range.least[2] > 1 ? 2 : range.least[1] > 1 ? 1 : 0; }
    // Differs for each.
    std::string name() const;

    auto operator<=>(const Situation&) const = default;
};

Situation::OfRange situation_of(const Grid& grid, const Device& device);
Situation::OfMemory situation_of(const PreparedLaunch& launch);

} // namespace clinch::inline v1::detail
