// Which kernels a built program has, and what its driver calls them.
#pragma once

#include "compile/compiler.hpp"

#include <map>

namespace clinch::inline v1::detail {

// The driver's names for the kernels that the program has on the target's device.
std::vector<std::string> list_symbols(const Target& target, cl_program program, Caller caller);

// PoCL's headers turn the name of a built-in function into another by a macro, `step` into
// `_cl_step`, and that catches a kernel or a parameter of the same name too. This takes such a
// prefix off.
std::string_view unprefixed(std::string_view symbol);

// The symbols, each under the name that its kernel has in the source.
std::map<std::string, std::string, std::less<>>
by_source_name(const Target& target, const std::vector<std::string>& symbols, Caller caller);

} // namespace clinch::inline v1::detail
