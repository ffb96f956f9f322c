#pragma once

#include <cstddef>

namespace clinch::inline v1 {

/// A size in elements or pixels, in up to three dimensions.
struct Extent {
    std::size_t width = 0;  ///< Along a row.
    std::size_t height = 1; ///< Rows.
    std::size_t depth = 1;  ///< Planes.
};

/// A position in elements or pixels.
struct Origin {
    std::size_t x = 0; ///< The column.
    std::size_t y = 0; ///< The row.
    std::size_t z = 0; ///< The plane.
};

/// A rectangle or box.
struct Region {
    Origin origin; ///< Its first corner.
    Extent size;   ///< Its size.
};

} // namespace clinch::inline v1
