// A kernel may count on every buffer being aligned for the widest type, as those of a driver are.
// The user's own memory need not be, and a CPU driver's aligned loads crash on it.
#pragma once

#include "compile/signature.hpp"
#include "compile/unit.hpp"

namespace clinch::inline v1::detail {

inline constexpr std::size_t widest_alignment = 128; // of a long16

// The most alignment that a kernel's accesses can need. It may cast its pointers, so every type
// that is named in what it reaches counts. `source` is null if that is not known.
std::size_t alignment_needed(std::string_view kernel, const Signature& signature,
                             const Unit* source);

} // namespace clinch::inline v1::detail
