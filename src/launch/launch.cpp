// A launch, from checked arguments and a range to commands on the queue.
#include "driver/fail.hpp"
#include "launch/limits.hpp"
#include "queue/recorder.hpp"

#include <algorithm>

namespace clinch {
namespace detail {
namespace {

std::atomic<bool>& choosing() {
    static std::atomic<bool> enabled{environment_switch("CLINCH_SHAPES").value_or(true)};
    return enabled;
}

using EventPointer = std::shared_ptr<EventState>;

EventPointer enqueue(const KernelState& kernel, const Grid& grid, const Command& command,
                     Caller caller) {
    cl_kernel raw = kernel.instance->raw.handle.get();
    return submit(
        state_of(kernel.queue), command,
        [&](const Slot& s) {
            return loaded_api().clEnqueueNDRangeKernel.pointer(
                s.queue, raw, grid.dimensions,
                grid.offset == Sides{} ? nullptr : grid.offset.data(), grid.size.data(),
                grid.group[0] != 0 ? grid.group.data() : nullptr, s.count, s.waits, s.event);
        },
        caller);
}

EventPointer enqueue_pieces(const KernelState& kernel, const Pieces& all, Command command,
                            Caller caller) {
    const auto pieces = all.grids();
    const std::size_t count = pieces.size();
    // The last piece stands for the launch, with the first one's start.
    EventPointer first;
    for (std::size_t i = 0; i + 1 < count; ++i) {
        Command part = command;
        part.role = Command::Role::helper;
        part.want_event = i == 0 && (command.want_event || recording());
        const auto event = enqueue(kernel, pieces[i], part, caller);
        first = i == 0 ? event : first;
    }
    command.first = first ? first->handle.get() : nullptr;
    return enqueue(kernel, pieces[count - 1], command, caller);
}

EventPointer enqueue_shaped(const KernelState& kernel, const Grid& grid, bool want_event,
                            Caller caller) {
    KernelInstance& instance = *kernel.instance;
    KernelCore& core = instance.core;
    Command command{.name = core.name,
                    .role = Command::Role::kernel,
                    .uses = instance.uses,
                    .after = kernel.after,
                    .want_event = want_event};
    const QueueState& queue = state_of(kernel.queue);
    // On an out-of-order queue, only its memory holds the pieces of a launch together.
    const bool may_cut = choosing() && (queue.in_order || !instance.uses.empty());
    if (is_vast(grid))
        return enqueue_pieces(kernel,
                              plan_vast(grid, core, kernel.queue.device(),
                                        instance.program->shape_free(core), may_cut, caller),
                              command, caller);
    if (grid.group[0] != 0 || volume(grid.size) < Tuner::least_items || !may_cut ||
        !instance.program->shape_free(core))
        return enqueue(kernel, grid, command, caller);
    const Tuner::Choice choice = core.tuner.choose(grid, queue.profiling && queue.in_order);
    command.want_event = want_event || choice.timed;
    auto event =
        choice.shape[0] != 0
            ? enqueue_pieces(kernel, {grid, choice.shape, Pieces::Rest::last}, command, caller)
            : enqueue(kernel, grid, command, caller);
    if (choice.timed)
        core.tuner.time(event);
    return event;
}

// Coarse-grained shared memory is the device's only for the length of the launch.
EventPointer enqueue_with_svm(const KernelState& kernel, const Grid& grid, bool want_event,
                              Caller caller) {
    QueueState& queue = state_of(kernel.queue);
    std::vector<SvmBlock*> lent;
    EventPointer event;
    const auto take_back = [&] {
        for (; !lent.empty(); lent.pop_back())
            lent.back()->to_host(queue, {.name = "map", .role = Command::Role::transfer}, caller);
    };
    try {
        for (SvmBlock* block : kernel.instance->svm) {
            if (block->coarse) {
                block->to_device(queue, caller);
                lent.push_back(block);
            }
        }
        event = enqueue_shaped(kernel, grid, want_event, caller);
    } catch (...) {
        best_effort(take_back);
        throw;
    }
    if (lent.empty())
        return event;
    take_back();
    if (!want_event)
        return nullptr;
    // Waiting for the launch must mean that the memory is back, and timing it, the kernel alone.
    auto done = share(submit_nothing(queue, {}, caller));
    done->instant = false;
    done->timed_by = event;
    return done;
}

std::vector<Arg> to_args(const Arguments& list) {
    std::vector<Arg> args(list.size());
    std::ranges::transform(list, args.begin(), [](const Argument& each) { return state_of(each); });
    return args;
}

} // namespace
} // namespace detail

void choose_shapes(bool enabled) noexcept { detail::choosing() = enabled; }

std::shared_ptr<detail::EventState>
Kernel::launch(const Launch& range, std::span<const detail::Arg> args, bool want_event) const {
    const Caller caller = range.caller;
    detail::require_launch(caller);
    const detail::KernelState& kernel = *state_;
    const detail::KernelCore& core = kernel.instance->core;
    const detail::Grid grid =
        detail::resolve_range(state_of(range.range), core, queue().device(), caller);
    if (core.excess.fatal)
        detail::refuse(CL_OUT_OF_RESOURCES, caller, "kernel {}: {}", core.name, core.excess.what);
    const std::scoped_lock lock(state_of(kernel.instance->context).mutex);
    std::vector<detail::StandIn> stand_ins;
    try {
        detail::set_arguments(kernel, args, stand_ins, caller);
        if (detail::volume(grid.size) == 0)
            return want_event || !kernel.after.empty()
                       ? share(detail::submit_nothing(state_of(queue()), kernel.after, caller))
                       : nullptr;
        for (const auto& each : stand_ins)
            each.original.copy_to(each.copy, 1, caller);
        auto event = kernel.instance->svm.empty()
                         ? detail::enqueue_shaped(kernel, grid, want_event, caller)
                         : detail::enqueue_with_svm(kernel, grid, want_event, caller);
        for (const auto& each : stand_ins)
            if (each.written)
                each.copy.copy_to(each.original, 1, caller);
        return event;
    } catch (const Error& error) {
        detail::blame_limits(error, *kernel.instance, grid, queue().device(), caller);
        throw;
    }
}

void Kernel::operator()(const Launch& range, const Arguments& args) const {
    launch(range, detail::to_args(args), false);
}

Event Kernel::enqueue(const Launch& range, const Arguments& args) const {
    return Event(launch(range, detail::to_args(args), true));
}

} // namespace clinch
