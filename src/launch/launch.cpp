// A launch, from checked arguments and a range to commands on the queue.
#include "driver/fail.hpp"
#include "launch/state.hpp"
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

// In groups of `shape` where they fit, and the rest of each dimension one work-item thick.
EventPointer enqueue_pieces(const KernelState& kernel, const Grid& grid, const Sides& shape,
                            Command command, Caller caller) {
    std::array<Grid, 8> pieces{};
    std::size_t count = 0;
    for (unsigned tails = 0; tails < 1U << grid.dimensions; ++tails) {
        Grid piece = grid;
        piece.group = shape;
        for (unsigned d = 0; d < grid.dimensions; ++d) {
            const std::size_t rest = grid.size[d] % shape[d];
            piece.size[d] -= rest;
            if ((tails >> d & 1U) != 0) {
                piece.offset[d] += std::exchange(piece.size[d], rest);
                piece.group[d] = 1;
            }
        }
        if (volume(piece.size) != 0)
            pieces[count++] = piece;
    }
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
    if (grid.group[0] != 0 || volume(grid.size) < Tuner::least_items || !choosing() ||
        (!queue.in_order && instance.uses.empty()) || !instance.program->shape_free(core))
        return enqueue(kernel, grid, command, caller);
    const Tuner::Choice choice = core.tuner.choose(grid, queue.profiling && queue.in_order);
    command.want_event = want_event || choice.timed;
    auto event = choice.shape[0] != 0 ? enqueue_pieces(kernel, grid, choice.shape, command, caller)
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
    api(caller);
    const detail::KernelState& kernel = *state_;
    const detail::KernelCore& core = kernel.instance->core;
    const detail::Grid grid =
        detail::resolve_range(state_of(range.range), core, queue().device(), caller);
    const std::scoped_lock lock(state_of(kernel.instance->context).mutex);
    detail::set_arguments(kernel, args, caller);
    if (detail::volume(grid.size) == 0)
        return want_event || !kernel.after.empty()
                   ? share(detail::submit_nothing(state_of(queue()), kernel.after, caller))
                   : nullptr;
    try {
        return kernel.instance->svm.empty()
                   ? detail::enqueue_shaped(kernel, grid, want_event, caller)
                   : detail::enqueue_with_svm(kernel, grid, want_event, caller);
    } catch (const Error& error) {
        // Not checked beforehand, since NVIDIA runs larger groups than it reports.
        if (detail::volume(grid.group) > core.limits.max_group_size &&
            (error.code() == CL_INVALID_WORK_GROUP_SIZE || error.code() == CL_OUT_OF_RESOURCES))
            detail::refuse(
                CL_INVALID_WORK_GROUP_SIZE, caller,
                "kernel {}: the group size {} has {} work-items, and this kernel allows {} on {}",
                core.name, detail::spell(grid.group, grid.dimensions), detail::volume(grid.group),
                core.limits.max_group_size, queue().device().name());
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
