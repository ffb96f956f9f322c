#include "tune/audition.hpp"

#include "driver/fail.hpp"
#include "queue/recorder.hpp"
#include "tune/situation.hpp"
#include "tune/trial.hpp"

#include <algorithm>

namespace clinch::inline v1::detail {

Audition audition(const Kernel& kernel, const Launch& range, std::span<const Arg> args,
                  unsigned runs, bool wants_results) {
    const Caller caller = range.caller;
    require_launch(caller);
    PreparedLaunch launch(state_of(kernel), range, args, false);
    if (launch.is_empty())
        refuse(CL_INVALID_GLOBAL_WORK_SIZE, caller, "kernel {}: the range is empty", kernel.name());
    if (situation_of(launch).sharing == Situation::Sharing::tangled)
        refuse(CL_INVALID_KERNEL_ARGS, caller,
               "kernel {} must run on copies, so it cannot have shared virtual memory, a written "
               "image over a buffer, or arguments that overlap in part",
               kernel.name());
    // The caller's memory is only read, so a failure does not spoil it.
    for (Use& use : launch.command.uses)
        use.writes = false;
    const Copies copies(launch);
    const Route route = launch.work.route.empty() ? Route{{launch.work.grid}} : launch.work.route;

    std::vector<std::pair<cl_event, cl_event>> laps;
    Command command = std::move(launch.command);
    command.role = Command::Role::helper;
    command.want_event = true;
    command.work = [&](Steps& steps) {
        if (const auto& extras = copies.settings.extras)
            extras->stand_ins.copy_in(steps);
        for (unsigned run = 0; run < runs; ++run) {
            run == 0 ? copies.fill(steps) : copies.restore(steps);
            cl_event first = launch.work.run(steps, copies.settings, route, Steps::Timed::no);
            laps.emplace_back(first, steps.last());
        }
        copies.collect(steps);
    };
    command.blocking = true;
    const auto start = Clock::now();
    const EventPointer event = submit(lane_of(kernel.queue()), std::move(command));

    // The host's time includes the copies, but still tells which kernel is the faster.
    Audition outcome{std::chrono::duration<double, std::nano>(Clock::now() - start).count() / runs,
                     {}};
    std::vector<double> times;
    for (const auto& [first, last] : laps)
        if (const auto time = time_between(first, last))
            times.push_back(*time);
    if (!times.empty() && has_clock(kernel.queue().device()))
        outcome.time = std::ranges::min(times);
    for (const Copies::Result& result : copies.results) {
        if (!wants_results)
            break;
        std::string& bytes = outcome.results[result.index];
        bytes.resize(result.bytes);
        const auto holds_it = [&](const RawBuffer& each) {
            return each.state && each.state->storage == result.place.storage;
        };
        std::ranges::find_if(launch.borrowed, holds_it)
            ->read(bytes.data(), result.place.offset, {bytes.size(), 1}, caller);
    }
    return outcome;
}

} // namespace clinch::inline v1::detail
