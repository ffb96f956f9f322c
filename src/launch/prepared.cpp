#include "launch/prepared.hpp"

#include "driver/fail.hpp"
#include "launch/arguments.hpp"
#include "launch/limits.hpp"

namespace clinch::inline v1::detail {
namespace {

void fetch_report(PreparedLaunch& launch) {
    const BufferState& buffer = *raw_of(launch.kernel.report).state;
    const Caller caller = launch.work.caller;
    buffer.refuse_if_mapped(0, buffer.bytes, false, caller);
    const Place place = buffer.place(0, buffer.bytes, caller);
    const auto report = std::make_shared<Report>(
        Report{std::vector<cl_long>(launch.kernel.report.size()), launch.kernel.message, caller});
    launch.command.uses.push_back({place.storage, false});
    launch.command.report = report;
    launch.work.epilogue = [place, report](Steps& steps) {
        steps(
            [&](const Slot& s) {
                return loaded_api().clEnqueueReadBuffer(
                    s.queue, place.handle(), s.blocking, place.offset,
                    report->numbers.size() * sizeof(cl_long), report->numbers.data(), s.count,
                    s.waits, s.event);
            },
            Steps::Timed::no);
    };
}

} // namespace

PreparedLaunch::PreparedLaunch(const KernelState& state, const Launch& range,
                               std::span<const Arg> args, bool may_shape)
    : kernel(state), work(state.instance,
                          resolve_range(state_of(range.range), state.instance->core,
                                        state_of(state.queue).device, range.caller),
                          range.caller),
      command{.name = state.instance->core.name,
              .role = Command::Role::kernel,
              .caller = range.caller} {
    KernelCore& core = kernel.instance->core;
    ProgramCore& program = *kernel.instance->program;
    const Device& device = state_of(kernel.queue).device;
    if (core.excess.fatal)
        refuse(CL_OUT_OF_RESOURCES, work.caller, "kernel {}: {}", core.name, core.excess.what);
    check_arguments(kernel, args, {work.settings, command.uses, operands, borrowed}, work.caller);
    work.shared = kernel.instance->handed_out.load(std::memory_order_relaxed);

    constexpr std::size_t warp = 32;
    Grid& grid = work.grid;
    const std::size_t items = volume(grid.size);
    if (items == 0)
        return;
    if (is_vast(grid))
        append(work.route,
               plan_vast(grid, core, device, program.shape_free(core), may_shape, work.caller));
    else if (grid.group[0] == 0 && items <= warp && may_shape &&
             habits_of(device).chooses_tiny_groups_slowly &&
             (items == 1 || program.shape_free(core)))
        grid.group = grid.size;
}

EventPointer PreparedLaunch::submit(bool want_event) {
    Lane& lane = lane_of(kernel.queue);
    if (is_empty())
        return want_event || !kernel.after.empty() ? submit_marker(lane, kernel.after, work.caller)
                                                   : nullptr;
    if (!kernel.after.empty())
        command.after = kernel.after;
    // PoCL frees a sampler under the commands that use it.
    if (const auto& extras = work.settings.extras; extras && !extras->samplers.empty())
        command.keep = std::make_shared<const decltype(extras->samplers)>(extras->samplers);
    if (kernel.report)
        fetch_report(*this);
    command.want_event = want_event || command.observer || command.report;
    command.beside_raw = work.shared && kernel.reached.empty();
    command.lend(work);
    return detail::submit(lane, std::move(command));
}

} // namespace clinch::inline v1::detail
