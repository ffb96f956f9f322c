#include "launch/grid.hpp"

#include <fmt/ranges.h>

#include <algorithm>

namespace clinch::inline v1::detail {

std::string spell(const Sides& sides, unsigned dimensions) {
    return fmt::format("{}", fmt::join(sides.begin(), sides.begin() + dimensions, "x"));
}

std::size_t largest_divisor(std::size_t size, std::size_t most) {
    std::size_t divisor = std::max<std::size_t>(std::min(size, most), 1);
    while (size % divisor != 0)
        --divisor;
    return divisor;
}

Pieces::Pieces(const Grid& whole, const Sides& shape, Rest rest) {
    // A bit for each dimension in which the piece is the rest.
    for (unsigned thin = 0; thin < 1U << whole.dimensions; ++thin) {
        Grid piece = whole;
        for (unsigned d = 0; d < whole.dimensions; ++d) {
            const bool is_rest = (thin >> d & 1U) != 0;
            const std::size_t left_over = whole.size[d] % shape[d];
            piece.size[d] = is_rest ? left_over : whole.size[d] - left_over;
            piece.group[d] = is_rest ? 1 : shape[d];
            if (is_rest == (rest == Rest::last))
                piece.offset[d] += whole.size[d] - piece.size[d];
        }
        std::fill(piece.group.begin() + whole.dimensions, piece.group.end(), 1);
        if (volume(piece.size) != 0)
            grids_[count_++] = piece;
    }
}

} // namespace clinch::inline v1::detail
