#pragma once

#include "launch/outline.hpp"

namespace clinch::inline v1::detail {

// The names that stand, somewhere in the text, where only a variable, member, type, enumerator or
// label of the source's own can. One that is missed only keeps a kernel from being proved free.
Words declared_names(const Outline& outline);

} // namespace clinch::inline v1::detail
