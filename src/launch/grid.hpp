// Ranges as a driver takes them, and the ways to cut them.
#pragma once

#include <array>
#include <cstddef>
#include <span>
#include <string>

namespace clinch::inline v1::detail {

using Sides = std::array<std::size_t, 3>;

inline std::size_t volume(const Sides& sides) { return sides[0] * sides[1] * sides[2]; }
std::string spell(const Sides& sides, unsigned dimensions);
// The largest divisor of `size` that is at most `most`.
std::size_t largest_divisor(std::size_t size, std::size_t most);

// A checked range. Unused dimensions have size 1; a group of zeros is the driver's to choose.
struct Grid {
    unsigned dimensions;
    Sides size, offset, group;

    bool operator==(const Grid&) const = default;
};

// The commands of one launch, which together run each of its ids once.
class Pieces {
public:
    // Where the ids that fill no whole group lie. Last keeps the others aligned, and first keeps
    // every offset small.
    enum class Rest : bool { last, first };

    explicit Pieces(const Grid& whole) : grids_{whole}, count_(1) {}
    // In groups of `shape` where they fit, and the rest of each dimension one work-item thick.
    Pieces(const Grid& whole, const Sides& shape, Rest rest);

    std::span<const Grid> grids() const { return std::span(grids_).first(count_); }

private:
    std::array<Grid, 8> grids_{};
    std::size_t count_ = 0;
};

} // namespace clinch::inline v1::detail
