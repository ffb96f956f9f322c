// Which C++ types serve which parameters, and how a refusal names both.
#pragma once

#include "launch/state.hpp"

namespace clinch::inline v1::detail {

// "Buffer<float>" and the like.
std::string describe(const Arg& arg);
std::string expected(const Parameter& p);

[[noreturn]] void reject_argument(const KernelCore& core, std::size_t index, cl_int code,
                                  std::string_view why, Caller caller);
// `more` follows what was got and what was expected.
[[noreturn]] void reject_mismatch(const KernelCore& core, std::size_t index, const Arg& arg,
                                  std::string_view more, Caller caller);

// Throws unless the argument's type, or that of its elements, has the layout of the parameter's.
// A struct may need a probe.
void check_layout(KernelCore& core, std::size_t index, const Arg& arg, Caller caller);

} // namespace clinch::inline v1::detail
