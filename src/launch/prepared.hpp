// A launch whose range and arguments are checked, on its way to the scheduler.
#pragma once

#include "launch/work.hpp"

namespace clinch::inline v1::detail {

// It lives within the call that made it. Later layers may change its route, and add to its command.
struct PreparedLaunch {
    // With `may_shape`, it gets the groups that need no measurement: those of a vast or a tiny
    // range. Throws if anything is wrong.
    PreparedLaunch(const KernelState& state, const Launch& range, std::span<const Arg> args,
                   bool may_shape);

    bool is_empty() const { return volume(work.grid.size) == 0; }
    // Returns the event, if there is one.
    EventPointer submit(bool want_event);

    const KernelState& kernel; // NOLINT(*-avoid-const-or-ref-data-members)
    LaunchWork work;
    Command command;
    Operands operands;
    std::vector<RawBuffer> borrowed; // from the pool, which must not reuse them before `submit`
};

} // namespace clinch::inline v1::detail
