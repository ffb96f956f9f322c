#pragma once

#include "launch/settings.hpp"

namespace clinch::inline v1::detail {

std::vector<Arg> to_args(const Arguments& list);

// Takes no lock that a launch holds, and may compile a probe or an entry.
void check_arguments(const KernelState& kernel, std::span<const Arg> given,
                     CheckedArguments checked, Caller caller);

} // namespace clinch::inline v1::detail
