// A kernel may count on every buffer being aligned for the widest type, as those of a driver are.
// A slice or the user's own memory need not be, and aligned loads crash on them.
#pragma once

#include "compile/signature.hpp"
#include "compile/unit.hpp"

namespace clinch::inline v1::detail {

// The answer for a source that promises to access each buffer by the elements that it is given.
inline constexpr std::size_t that_of_the_elements = SIZE_MAX;

// The most alignment that a kernel's accesses can need. It may cast its pointers, so every type
// that it may point to counts. `source` is null if it is not known.
std::size_t alignment_needed(std::string_view kernel, const Signature& signature,
                             const Unit* source);

} // namespace clinch::inline v1::detail
