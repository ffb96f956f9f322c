// The shapes and the numbers of ids that are worth a trial.
#pragma once

#include "tune/situation.hpp"
#include "tune/variant.hpp"

namespace clinch::inline v1::detail {

// The shape of a launch before any trial: zeros, unless the range is awkward and the kernel cannot
// see its groups. There the driver's choice can take a hundred times as long.
Sides starting_shape(const Situation& situation, ProgramCore& program, KernelCore& kernel);

// `time` is that of a work-item now, in nanoseconds of the whole device.
std::vector<Sides> shapes_to_try(const Situation& situation, const KernelCore& kernel,
                                 const Sides& current, double time);
std::vector<Ids> ids_to_try(const Situation& situation, const KernelCore& kernel, double time);

} // namespace clinch::inline v1::detail
