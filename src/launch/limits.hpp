// What a launch may ask of its device beyond a valid range and arguments of the right types.
#pragma once

#include "launch/state.hpp"

namespace clinch::inline v1::detail {

KernelLimits read_limits(cl_kernel kernel, const Device& device, Caller caller);

// The limits that a kernel exceeds whatever its arguments. Some drivers abort on these.
Excess excess_of(const Signature& signature, const KernelLimits& limits, const Device& device);

// The bytes of local memory that the kernel declares itself.
std::uint64_t own_local_memory(const KernelLimits& limits);

// The most work-items in a group that Clinch chooses.
std::size_t largest_chosen_group(const KernelLimits& limits, const Device& device);

// The nearest shape of group that the range, the kernel and the device allow.
Sides fit_shape(Sides shape, const Grid& grid, const KernelLimits& limits, const Device& device);
// A shape that is seldom far from the best.
Sides usual_shape(const Grid& grid, const KernelLimits& limits, const Device& device);

// Whether ids or counts of groups may go past what a driver counts right.
inline bool is_vast(const Grid& grid) {
    constexpr std::size_t most = INT32_MAX;
    return volume(grid.size) > most || grid.offset[0] + grid.size[0] > most ||
           grid.offset[1] + grid.size[1] > most || grid.offset[2] + grid.size[2] > most;
}

// Commands that give a vast range the right ids, or a refusal that names the limit. `free` is
// whether the kernel is proved not to see its range, and `may_cut` whether the user allows it.
Pieces plan_vast(const Grid& grid, const KernelCore& kernel, const Device& device, bool free,
                 bool may_cut, Caller caller);

// After the driver has turned a launch down: refuses it by name if it exceeds a limit that other
// drivers let pass, so that it could not be refused beforehand.
void blame_limits(const Error& error, const KernelCore& core, std::size_t largest_constant,
                  const Grid& grid, const Device& device, Caller caller);

} // namespace clinch::inline v1::detail
