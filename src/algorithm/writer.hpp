// Writes a recipe as OpenCL C, for a primitive's kernels to follow. common.h says what they get.
#pragma once

#include "algorithm/recipe.hpp"

namespace clinch::inline v1::detail::algorithm {

// With a `width` above 1, the functions that are not plain come once more for so many lanes.
BuildOptions write_recipe(const Recipe& recipe, Method method, std::size_t width);

} // namespace clinch::inline v1::detail::algorithm
