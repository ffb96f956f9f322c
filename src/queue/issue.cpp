// Giving commands to the driver, once nothing that they follow is held.
#include "queue/courier.hpp"
#include "queue/records.hpp"
#include "queue/state.hpp"

#include <algorithm>

namespace clinch::inline v1::detail {
namespace {

using Role = Command::Role;

// The events for a command's wait list. Drivers hang or abort on a failed one, so each is asked.
std::vector<EventPointer> wait_list(const Lane& lane, EventState& event, Chores& chores) {
    for (;;) {
        std::unique_lock lock(lane.scheduler->mutex);
        inherit_failure(event);
        std::vector<EventPointer> open = unfinished_before(event);
        lock.unlock();
        std::erase_if(open, [&](const EventPointer& each) { return lane.orders(*each); });
        if (std::ranges::count_if(open, [&](auto& each) { return poll(*each, chores); }) == 0)
            return open;
    }
}

// Notes the gates among them. Returns whether the command may be stuck behind one.
bool note_gates(Scheduler& scheduler, const std::vector<EventPointer>& waits) {
    const std::scoped_lock lock(scheduler.mutex);
    for (const EventPointer& each : waits)
        if (!each->lane && !each->ended())
            each->gate_token = scheduler.gate_token;
    return scheduler.may_have_gates();
}

void enqueue_nothing(const Lane& lane, Role role, Steps& steps) {
    const Api& cl = loaded_api();
    steps([&](const Slot& s) {
        if (role != Role::barrier)
            return cl.clEnqueueMarkerWithWaitList(s.queue, s.count, s.waits, s.event);
        // With a list, a barrier waits for that list alone.
        const cl_int code = lane.in_order || s.count == 0
                                ? CL_SUCCESS
                                : cl.clEnqueueBarrierWithWaitList(s.queue, 0, nullptr, nullptr);
        return code != CL_SUCCESS
                   ? code
                   : cl.clEnqueueBarrierWithWaitList(s.queue, s.count, s.waits, s.event);
    });
}

// Runs the command's work, or if it has failed or is turned down, a marker in its place.
std::optional<Failure> run_steps(const Lane& lane, const Command& command, bool failed,
                                 Steps& steps) {
    std::optional<Failure> refused;
    try {
        if (command.work && !failed)
            command.work(steps);
        else
            enqueue_nothing(lane, command.role, steps);
        return std::nullopt;
    } catch (const Error& error) {
        refused = {.code = error.code(), .refusal = std::current_exception()};
    } catch (...) {
        refused = {.code = CL_OUT_OF_HOST_MEMORY, .refusal = std::current_exception()};
    }
    best_effort([&] { enqueue_nothing(lane, command.role, steps); });
    return refused;
}

void leave_held(Lane& lane, const EventPointer& event, Chores& chores) {
    for (EventPointer* last : {&lane.barrier, &lane.checkpoint})
        if (*last == event)
            last->reset();
    if (lane.held.size() <= 2 * --lane.held_count)
        return;
    const auto gone = std::ranges::partition(lane.held, &EventState::held);
    std::ranges::move(gone, std::back_inserter(chores.dropped));
    lane.held.erase(gone.begin(), gone.end());
}

void issue(Lane& lane, const EventPointer& event, Chores& chores) {
    Scheduler& scheduler = *lane.scheduler;
    const std::vector<EventPointer> waits = wait_list(lane, *event, chores);
    const bool behind_gate = !waits.empty() && note_gates(scheduler, waits) && lane.in_order;
    std::vector<cl_event> raw_waits;
    for (const EventPointer& each : waits) {
        raw_waits.push_back(each->steps.last());
        // A driver may sit on another queue's commands until that is flushed.
        if (each->lane && each->lane.get() != &lane)
            loaded_api().clFlush(each->lane->handle.get());
    }

    std::unique_lock lock(scheduler.mutex);
    // What is ahead of a gate gets an event now, since a later marker would be behind the gate.
    // And a command that fails with its gate may end before those ahead of it.
    if (behind_gate && lane.finished != lane.sent) {
        if (lane.pending.empty() || lane.pending.back()->number != lane.sent) {
            const EventPointer checkpoint = new_checkpoint(lane);
            lock.unlock();
            issue(lane, checkpoint, chores);
            lock.lock();
        }
        if (!lane.pending.empty())
            event->follows.push_back({lane.pending.back(), false});
    }
    const std::shared_ptr<const Command> command = std::move(event->command);
    chores.dropped.push_back(command);
    const bool failed = event->failure.has_value();
    lock.unlock();
    const auto issued_at = event->recorded ? Clock::now() : Clock::time_point();

    pause_unused_profiling(lane);
    Steps steps(lane, *command, Steps::Mode::with_events, raw_waits);
    std::optional<Failure> refused = run_steps(lane, *command, failed, steps);

    lock.lock();
    if (refused && !failed)
        event->failure = std::move(refused);
    event->steps = steps.take_events();
    event->number = ++lane.sent;
    event->issued_at = issued_at;
    event->phase = EventState::Phase::issued;
    if (!waits.empty())
        lane.last_waiting = event->number;
    lane.kept_bytes += event->kept_bytes;
    lane.pending.push_back(event);
    leave_held(lane, event, chores);
    release_followers(*event, chores);
    if (event->steps.last() == nullptr)
        end_event(*event, event->failure->code, chores);
    else if (!event->callbacks.empty())
        chores.watched.push_back(event);
}

} // namespace

Slot Steps::next() {
    return {lane_.handle.get(), static_cast<cl_bool>(mode_ == Mode::blocking),
            static_cast<cl_uint>(waits_.size()), waits_.empty() ? nullptr : waits_.data(),
            mode_ == Mode::with_events ? &made_ : nullptr};
}

bool Steps::may_retry(cl_int code) const {
    // Other codes may be an earlier kernel's crash, which a second try could hide.
    return relieve(lane_.scheduler->context.get(), code) &&
           code == CL_MEM_OBJECT_ALLOCATION_FAILURE;
}

void Steps::conclude(cl_int code, Timed timed) {
    if (code != CL_SUCCESS)
        throw_failure(lane_, code,
                      command_.role == Role::kernel
                          ? fmt::format("launching kernel {}", command_.name)
                      : command_.bytes != 0
                          ? fmt::format("{} of {}", command_.name, format_bytes(command_.bytes))
                          : command_.name,
                      command_.caller);
    if (mode_ != Mode::with_events)
        return;
    previous_ = events_.all.emplace_back(made_).get();
    waits_ = std::span(&previous_, lane_.in_order ? 0 : 1);
    if (timed == Timed::yes) {
        events_.start = events_.start != nullptr ? events_.start : previous_;
        events_.stop = previous_;
    }
}

void release_followers(EventState& event, Chores& chores) {
    for (EventPointer& follower : std::exchange(event.followers, {})) {
        if (--follower->blockers != 0)
            continue;
        if (chores.ready.empty() || chores.ready.back() != follower->lane)
            chores.ready.push_back(follower->lane);
        follower->lane->ready.push_back(std::move(follower));
    }
    event.scheduler->released.notify_all();
}

void issue_ready(Lane& lane, Chores& chores) {
    for (;;) {
        std::unique_lock lock(lane.scheduler->mutex);
        if (lane.ready.empty())
            return;
        const EventPointer event = std::move(lane.ready.front());
        lane.ready.pop_front();
        lock.unlock();
        issue(lane, event, chores);
    }
}

void pause_profiling(Lane& lane, bool paused) noexcept {
    if (paused == lane.profiling_paused)
        return;
    cl_int code = CL_INVALID_OPERATION;
    best_effort([&] {
        code = loaded_api().clSetCommandQueueProperty(lane.handle.get(), CL_QUEUE_PROFILING_ENABLE,
                                                      paused ? CL_FALSE : CL_TRUE, nullptr);
    });
    if (code == CL_SUCCESS)
        lane.profiling_paused = paused;
    else if (paused)
        lane.may_pause_profiling = false;
}

void Chores::run() noexcept {
    while (!ready.empty()) {
        const std::shared_ptr<Lane> lane = std::move(ready.back());
        ready.pop_back();
        best_effort([&] {
            std::unique_lock turn(lane->turn);
            issue_ready(*lane, *this);
            turn.unlock();
            // A flush while they were held did not reach them.
            loaded_api().clFlush(lane->handle.get());
        });
    }
    for (const EventPointer& event : watched)
        best_effort([&] { watch(event); });
    for (const auto& each : recorded)
        best_effort([&] {
            const EventState& event = *each.first;
            record({.name = event.name,
                    .is_kernel = event.role == Role::kernel,
                    .bytes = event.bytes,
                    .track = event.track.get(),
                    .submitted = event.issued_at,
                    .event = event.steps.last(),
                    .span = each.second == CL_COMPLETE ? span_of(event) : std::nullopt});
        });
    for (auto& call : calls)
        best_effort([&] { post(std::move(call)); });
}

} // namespace clinch::inline v1::detail
