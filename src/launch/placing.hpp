// How a kernel gets at memory that has no handle of its own, or is less aligned than a driver's.
//
// The first of these that can serve is taken: the buffer's own handle; that of the whole memory,
// with an entry that adds the offset if there is one; a copy.
#pragma once

#include "launch/settings.hpp"

namespace clinch::inline v1::detail {

// For a launch that has a buffer which is not plain, or an image that lies over a copy. All
// arguments are checked, and all but such buffers are set.
void place_memory(const KernelState& kernel, std::span<const Arg> args, CheckedArguments checked,
                  Caller caller);

} // namespace clinch::inline v1::detail
