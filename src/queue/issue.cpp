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

// Returns the failure if the work throws.
template <class Work>
std::optional<Failure> attempt(const Work& work) {
    try {
        work();
        return std::nullopt;
    } catch (const Error& error) {
        return Failure{.code = error.code(), .refusal = std::current_exception()};
    } catch (...) {
        return Failure{.code = CL_OUT_OF_HOST_MEMORY, .refusal = std::current_exception()};
    }
}

void leave_held(Lane& lane, const EventPointer& event, Chores& chores) {
    for (EventPointer* last : {&lane.barrier, &lane.checkpoint})
        if (*last == event)
            last->reset();
    lane.held_bytes -= event->kept_bytes;
    if (lane.held.size() <= 2 * --lane.held_count)
        return;
    const auto gone = std::ranges::partition(lane.held, &EventState::held);
    std::ranges::move(gone, std::back_inserter(chores.dropped));
    lane.held.erase(gone.begin(), gone.end());
}

std::vector<cl_event> raw_events(const std::vector<EventPointer>& events) {
    std::vector<cl_event> raw(events.size());
    std::ranges::transform(events, raw.begin(),
                           [](const auto& each) { return each->steps.last(); });
    return raw;
}

// On an exposed lane the next raw command must come after it, so its call could not return early.
// A blocking call has waited for that lane's raw commands.
bool may_run_errand(const Lane& lane, const Command& command) {
    return !lane.scheduler->may_have_gates() &&
           (!lane.exposed || (command.blocking && lane.in_order));
}

// Under the turn and the mutex, once the driver has the steps.
void note_issued(Lane& lane, const Departure& departure, Steps& steps,
                 std::optional<Failure> refused, Chores& chores) {
    const EventPointer& event = departure.event;
    if (refused && !event->failure)
        event->failure = std::move(refused);
    event->steps = steps.take_events();
    event->number = ++lane.sent;
    event->issued_at = departure.at;
    event->phase = EventState::Phase::issued;
    if (!departure.waits.empty())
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

void issue(Lane& lane, const EventPointer& event, Chores& chores) {
    Scheduler& scheduler = *lane.scheduler;
    if (auto refused = attempt([&] { catch_up(lane); })) {
        const std::scoped_lock lock(scheduler.mutex);
        if (!event->command->essential)
            event->failure = std::move(refused);
    }
    Departure departure{event, nullptr, wait_list(lane, *event, chores), {}};
    const std::vector<EventPointer>& waits = departure.waits;
    const bool behind_gate = !waits.empty() && note_gates(scheduler, waits) && lane.in_order;
    // A driver may sit on another queue's commands until that is flushed.
    for (const EventPointer& each : waits)
        if (each->lane && each->lane.get() != &lane)
            loaded_api().clFlush(each->lane->handle.get());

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
    departure.command = std::move(event->command);
    const Command& command = *departure.command;
    const bool failed = event->failure.has_value();
    const bool on_errand = command.errand && !failed && may_run_errand(lane, command);
    departure.sent = lane.sent;
    departure.has_to_wait =
        !waits.empty() || (lane.in_order && (lane.finished != lane.sent || lane.exposed));
    if (on_errand && !command.blocking)
        ++scheduler.errands;
    lock.unlock();
    if (event->recorded)
        departure.at = Clock::now();
    pause_unused_profiling(lane);
    if (on_errand) {
        chores.errands.push_back(std::move(departure));
        return;
    }

    chores.dropped.push_back(departure.command);
    const std::vector<cl_event> raw_waits = raw_events(waits);
    Steps steps(lane, command, Steps::Mode::with_events, raw_waits);
    // A marker takes the place of a command that has failed or is turned down.
    const auto nothing = [&] { enqueue_nothing(lane, command.role, steps); };
    auto refused = attempt([&] { command.work && !failed ? command.work(steps) : nothing(); });
    if (refused)
        best_effort(nothing);
    lock.lock();
    note_issued(lane, departure, steps, std::move(refused), chores);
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

void Steps::fail(cl_int code) const {
    throw_failure(lane_, code,
                  command_.role == Role::kernel ? fmt::format("launching kernel {}", command_.name)
                  : command_.bytes != 0
                      ? fmt::format("{} of {}", command_.name, format_bytes(command_.bytes))
                      : command_.name,
                  command_.caller);
}

void Steps::wait(cl_event step) const {
    if (const cl_int status = wait_in_driver(*lane_.scheduler, &lane_, step); status != CL_COMPLETE)
        fail(status);
}

void Steps::flush() const { detail::flush(lane_, command_.caller); }

const Device& Steps::device() const noexcept { return lane_.device; }

void Steps::put_off(const void* key, std::function<void(Steps&)> step) {
    if (mode_ != Mode::plain || lane_.exposed) {
        step(*this);
        return;
    }
    lane_.put_off.emplace_back(key, std::move(step));
    lane_.has_put_off = true;
}

bool Steps::call_off(const void* key) {
    return mode_ == Mode::plain &&
           std::erase_if(lane_.put_off, [&](const auto& each) { return each.first == key; }) != 0;
}

void catch_up(Lane& lane) {
    if (!lane.has_put_off)
        return;
    const Command command{.name = "map"};
    Steps steps(lane, command, Steps::Mode::plain);
    std::exception_ptr refusal;
    for (const auto& each : std::exchange(lane.put_off, {})) {
        try {
            each.second(steps);
        } catch (...) {
            refusal = std::current_exception();
        }
    }
    lane.has_put_off = false;
    if (refusal)
        std::rethrow_exception(refusal);
}

void Steps::mark(Timed timed) {
    (*this)(
        [](const Slot& s) {
            return loaded_api().clEnqueueMarkerWithWaitList(s.queue, s.count, s.waits, s.event);
        },
        timed);
}

void Steps::conclude(cl_int code, Timed timed) {
    if (code != CL_SUCCESS)
        fail(code);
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
    // Some may stay held behind an errand, but no longer for the host's sake.
    for (auto freed = event.is_user ? std::vector{&event} : std::vector<EventState*>();
         !freed.empty();) {
        const EventState* next = freed.back();
        freed.pop_back();
        for (const EventPointer& follower : next->followers)
            if (--follower->host_blockers == 0)
                freed.push_back(follower.get());
    }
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

void run_errand(const Departure& departure) noexcept {
    EventState& event = *departure.event;
    Lane& lane = *event.lane;
    Scheduler& scheduler = *lane.scheduler;
    const Command& command = *departure.command;
    // Freeing a large vector takes as long as sending it, so whoever waits is spared that.
    std::vector<std::shared_ptr<const void>> kept;
    best_effort([&] {
        const std::vector<cl_event> raw_waits = raw_events(departure.waits);
        Steps steps(lane, command, Steps::Mode::with_events, raw_waits);
        bool in_time = true;
        auto refused = attempt([&] {
            if (departure.has_to_wait) {
                steps.mark(Steps::Timed::no);
                in_time = command.blocking || ends_in_time(&lane, steps.last());
                if (in_time)
                    steps.wait(steps.last());
            }
            (in_time ? command.errand : command.work)(steps);
        });
        if (in_time && steps.last() != nullptr)
            wait_in_driver(scheduler, &lane, steps.last());
        Chores chores;
        const std::scoped_lock turn(lane.turn);
        // Its number must not be above that of a command which the driver got after its last step.
        if (steps.last() == nullptr || (lane.in_order && lane.sent != departure.sent))
            best_effort([&] { steps.mark(Steps::Timed::no); });
        std::unique_lock lock(scheduler.mutex);
        if (in_time) {
            kept.swap(event.kept);
            lane.held_bytes -= std::exchange(event.kept_bytes, 0);
        }
        note_issued(lane, departure, steps, std::move(refused), chores);
        lock.unlock();
        issue_ready(lane, chores);
        loaded_api().clFlush(lane.handle.get()); // one while they were held did not reach them
    });
    const std::scoped_lock lock(scheduler.mutex);
    scheduler.errands -= command.blocking ? 0 : 1;
    scheduler.released.notify_all();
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
    for (Departure& departure : errands)
        send_on_errand(std::move(departure));
    for (const EventPointer& event : watched)
        best_effort([&] { watch(event); });
    for (const Ended& each : ended) {
        const EventState& event = *each.event;
        const bool complete = each.outcome == CL_COMPLETE;
        if (each.observer)
            each.observer->ended(complete ? time_between(first_timed(event), event.steps.stop)
                                          : std::nullopt);
        if (event.recorded)
            best_effort([&] {
                record({.name = event.name,
                        .note = event.note,
                        .is_kernel = event.role == Role::kernel,
                        .bytes = event.bytes,
                        .track = event.track.get(),
                        .submitted = event.issued_at,
                        .event = event.steps.last(),
                        .span = complete ? span_of(event) : std::nullopt});
            });
    }
    for (auto& call : calls)
        best_effort([&] { post(std::move(call)); });
}

} // namespace clinch::inline v1::detail
