// How a user's OpenCL C text gets into a program.
#pragma once

#include "algorithm/tree.hpp"

namespace clinch::inline v1::detail::algorithm {

// The text of a function with this name for a formula, if the device can run it. It goes before
// all other code, so that it sees no macro or function of Clinch's.
std::string function_of(const Node& formula, std::string_view name, const Device& device,
                        Caller caller);

} // namespace clinch::inline v1::detail::algorithm
