#pragma once

#include "launch/outline.hpp"

#include <span>

namespace clinch::inline v1::detail {

// Whether code may come by a pointer to global memory that does not derive from its parameters.
// That takes a pointer to a pointer, a type that hides one, or a cast of something that is not
// evidently an address. With `generic`, a pointer need not name its address space.
bool may_find_pointers(std::span<const Piece* const> pieces, const Outline& outline, bool generic);

} // namespace clinch::inline v1::detail
