// A queue's life in the scheduler, from its making to its last handle or the program's exit.
#include "device/state.hpp"
#include "queue/courier.hpp"
#include "queue/records.hpp"
#include "queue/registry.hpp"

#include <thread>

namespace clinch::inline v1::detail {
namespace {

// Waits for the commands that the driver has, unless a gate could keep them for good.
void drain(Lane& lane, bool raw_commands_too) {
    std::unique_lock lock(lane.scheduler->mutex);
    lane.scheduler->released.wait(
        lock, [&] { return lane.held_count == 0 || lane.scheduler->errands == 0; });
    const std::uint64_t sent = lane.sent;
    const bool busy = lane.finished != lane.sent || (raw_commands_too && lane.exposed);
    lock.unlock();
    best_effort([&] {
        if (busy && !is_gated(lane) && finish_issued(lane) != CL_SUCCESS)
            finish_issued(lane);
    });
    // What is ahead of a gate has an event.
    for (;;) {
        retire(lane);
        lock.lock();
        const EventPointer oldest = lane.pending.empty() ? nullptr : lane.pending.front();
        lock.unlock();
        if (!oldest || oldest->number > sent || is_behind_gate(*oldest))
            return;
        wait_until_ended(*oldest);
    }
}

// A driver that is compiling or running a kernel while the process unloads it crashes.
void drain_at_exit(bool last) {
    constexpr auto patience = std::chrono::seconds(2);
    // If exit() was called from a signal handler, its thread may hold a scheduler for good.
    auto deadline = Clock::now() + patience;
    for (const auto& lane : registry<Lane>().all())
        while (!std::unique_lock(lane->scheduler->mutex, std::try_to_lock))
            if (std::this_thread::yield(); Clock::now() > deadline)
                return;
    const auto drain_all = [] {
        for (const auto& lane : registry<Lane>().all())
            drain(*lane, true);
    };
    drain_all();
    // Callbacks may launch more, and one of them may be what called exit().
    deadline = Clock::now() + patience;
    while (Clock::now() < deadline && wait_for_courier(deadline))
        drain_all();
    stop_courier();
    drain_all();
    if (last)
        close_recorder();
}

} // namespace

std::shared_ptr<Scheduler> scheduler_of(cl_context context, std::size_t devices, Caller caller) {
    return registry<Scheduler>().find_or_add(context, [&] {
        auto scheduler = std::make_shared<Scheduler>();
        scheduler->context = Handle<cl_context>::retain(context, caller);
        scheduler->one_device = devices == 1;
        return scheduler;
    });
}

std::shared_ptr<Lane> open_lane(std::shared_ptr<Scheduler> scheduler, const Device& device,
                                Handle<cl_command_queue> handle,
                                cl_command_queue_properties properties, bool exposed) {
    static std::atomic<std::uint64_t> made{0};
    on_exit(drain_at_exit);
    expect_at_exit(habits_of(device).exit_faults);
    // A queue that is adopted again goes on where it was.
    auto opened = registry<Lane>().find_or_add(handle.get(), [&] {
        auto lane = std::make_shared<Lane>(device);
        lane->scheduler = std::move(scheduler);
        lane->handle = std::move(handle);
        lane->in_order = (properties & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE) == 0;
        if (!lane->in_order && device.kind() == DeviceKind::cpu &&
            habits_of(device).waiting_can_deadlock)
            lane->scheduler->polls = true;
        // An event costs a GPU the time of several launches.
        lane->next_stride = lane->stride = device.kind() >= DeviceKind::cpu ? 256 : 1024;
        lane->track =
            std::make_shared<Track>(Track{fmt::format("queue {}: {}", ++made, device.name()), {}});
        lane->exposed = exposed;
        if (exposed)
            lane->scheduler->has_exposed_lane = lane->scheduler->has_raw_commands = true;
        lane->may_pause_profiling = !exposed && habits_of(device).switches_profiling;
        return lane;
    });
    const std::scoped_lock lock(opened->scheduler->mutex);
    opened->closed = false;
    return opened;
}

void close_lane(Lane& lane) noexcept {
    if (!driver_alive())
        return;
    best_effort([&] {
        if (!in_callback())
            drain(lane, false);
        std::unique_lock lock(lane.scheduler->mutex);
        lane.closed = true;
        const std::vector<EventPointer> untold = std::exchange(lane.failures, {});
        const bool idle = lane.held_count == 0 && lane.pending.empty() &&
                          (lane.finished == lane.sent || !in_callback());
        lock.unlock();
        // The marker holds the lane, which some drivers would wait for if it were released now.
        if (!idle)
            see_through(*submit_marker(lane, {}, {}));
    });
}

cl_command_queue expose(Lane& lane) noexcept {
    if (!forked() && !lane.exposed)
        best_effort([&] {
            std::unique_lock turn(lane.turn);
            lane.may_pause_profiling = false;
            pause_profiling(lane, false);
            lane.exposed = lane.scheduler->has_exposed_lane = lane.scheduler->has_raw_commands =
                true;
            catch_up(lane);
            turn.unlock();
            std::unique_lock lock(lane.scheduler->mutex);
            const std::vector<EventPointer> held = lane.held;
            lock.unlock();
            for (const EventPointer& event : held)
                force_issue(*event);
        });
    return lane.handle.get();
}

cl_command_queue lend_handle(Lane& lane, EventState* first, Caller caller) {
    lane.scheduler->has_raw_commands = true;
    if (first != nullptr) {
        force_issue(*first);
        std::unique_lock lock(lane.scheduler->mutex);
        const bool failed = first->failure.has_value();
        lock.unlock();
        if (failed)
            throw_failure(*first, caller);
    }
    catch_up_in_turn(lane);
    return lane.handle.get();
}

void flush(Lane& lane, Caller caller) {
    if (const cl_int code = api(caller).clFlush(lane.handle.get()); code != CL_SUCCESS)
        throw_failure(lane, code, "flushing the queue", caller);
}

void retire_everywhere() {
    if (forked())
        return;
    for (const auto& lane : registry<Lane>().all())
        retire(*lane);
}

} // namespace clinch::inline v1::detail
