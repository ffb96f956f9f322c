// One launch of a kernel that the caller waits for, on copies of its memory.
#pragma once

#include "tune/copies.hpp"

namespace clinch::inline v1::detail {

struct Audition {
    double time;                                // the least of its runs, in nanoseconds
    std::map<std::size_t, std::string> results; // by parameter: the bytes that it may have written
};

// The kernel's queue must be in order, with profiling. Throws what a launch would, and refuses
// arguments that cannot be copied.
Audition audition(const Kernel& kernel, const Launch& range, std::span<const Arg> args,
                  unsigned runs, bool wants_results);

} // namespace clinch::inline v1::detail
