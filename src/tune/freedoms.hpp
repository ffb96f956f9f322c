// What a kernel's source proves may be done with it. As in launch/proof.hpp, any doubt counts
// against it, and a kernel that is wrongly kept back only runs as it was written.
#pragma once

#include "launch/state.hpp"

namespace clinch::inline v1::detail {

struct Freedoms {
    // Why it may have effects beyond its buffers, so that it must never run twice. If this is set,
    // there is no other freedom.
    std::string obstacle;
    bool may_regroup = false; // it cannot see its groups or its range
    // It has no barrier, fence, atomic or volatile access. So no work-item may count on what
    // another writes, which `restrict` would let the compiler assume.
    bool is_solitary = false;
    // Both of these, and only the kernel's own body asks for ids, so an argument can stand for
    // them.
    bool may_merge_ids = false;
    // It divides by something other than a literal. OpenCL lets an integer be divided by 0, but a
    // compiler that sees the 0 may make anything of the whole kernel.
    bool divides = false;
    bool may_round = false;      // it names a floating-point type or number
    bool casts_pointers = false; // so it may write through one that is `const`
};

// The program's source must be known. It may build.
Freedoms freedoms_of(ProgramCore& program, const KernelCore& kernel);

} // namespace clinch::inline v1::detail
