// Events that are no commands of Clinch's: user events and adopted ones.
#include "queue/records.hpp"

#include <set>

namespace clinch::inline v1::detail {
namespace {

void give_handle(EventState& event, Handle<cl_event> handle) {
    event.steps.start = event.steps.stop = handle.get();
    event.steps.all.push_back(std::move(handle));
}

// The open user events that a held command is behind; for such an event, itself.
std::vector<EventPointer> user_events_before(EventState& event) {
    std::vector<EventPointer> found;
    std::set<const EventState*> seen;
    const std::scoped_lock lock(event.scheduler->mutex);
    for (std::vector todo{&event}; !todo.empty();) {
        EventState& next = *todo.back();
        todo.pop_back();
        if (!next.held() || !seen.insert(&next).second)
            continue;
        if (next.is_user)
            found.push_back(next.shared_from_this());
        for (const Follow& follow : next.follows)
            todo.push_back(follow.event.get());
    }
    return found;
}

// Gives a user event its twin in the driver, which from then on holds the commands behind it.
void make_gate(EventState& event) {
    const Api& cl = loaded_api();
    auto twin = Handle<cl_event>::create("creating a user event", {}, cl.clCreateUserEvent,
                                         event.scheduler->context.get());
    cl_event raw = twin.get();
    Chores chores;
    std::unique_lock lock(event.scheduler->mutex);
    if (event.steps.last() == nullptr)
        give_handle(event, std::move(twin));
    if (event.held()) {
        event.phase = EventState::Phase::issued;
        release_followers(event, chores);
        if (!event.callbacks.empty())
            chores.watched.push_back(event.shared_from_this());
        return;
    }
    const cl_int status = event.failure ? event.failure->code : CL_COMPLETE;
    lock.unlock();
    cl.clSetUserEventStatus(raw, status);
}

// Drops the oldest gates that have ended. Returns whether any are left.
bool has_open_gates(Scheduler& scheduler) {
    for (;;) {
        Chores chores;
        std::unique_lock lock(scheduler.mutex);
        if (scheduler.gates.empty())
            return false;
        const EventPointer oldest = scheduler.gates.front().lock();
        if (!oldest) {
            scheduler.gates.pop_front();
            continue;
        }
        lock.unlock();
        if (!poll(*oldest, chores))
            return true;
        lock.lock();
        if (!scheduler.gates.empty() && !scheduler.gates.front().owner_before(oldest) &&
            !oldest.owner_before(scheduler.gates.front()))
            scheduler.gates.pop_front();
        lock.unlock();
    }
}

} // namespace

EventPointer new_user_event(std::shared_ptr<Scheduler> scheduler) {
    auto event = std::make_shared<EventState>();
    event->scheduler = std::move(scheduler);
    event->name = "a user event";
    event->is_user = true;
    return event;
}

cl_int end_user_event(EventState& event, cl_int status) {
    Chores chores;
    std::unique_lock lock(event.scheduler->mutex);
    if (event.ended())
        return CL_INVALID_OPERATION;
    if (!event.held()) {
        lock.unlock();
        if (const cl_int code = loaded_api().clSetUserEventStatus(event.steps.last(), status);
            code != CL_SUCCESS)
            return code;
        lock.lock();
    }
    end_event(event, status, chores);
    return CL_SUCCESS;
}

void abandon_user_event(EventState& event) noexcept {
    if (!driver_alive() || event.exposed || event.ended())
        return;
    best_effort([&] {
        event.abandoned = true;
        end_user_event(event, CL_INVALID_EVENT);
    });
}

void fail_user_events_before(EventState& event) {
    for (const EventPointer& user_event : user_events_before(event))
        end_user_event(*user_event, CL_INVALID_OPERATION);
}

EventPointer adopt_event(std::shared_ptr<Scheduler> scheduler, Handle<cl_event> handle) {
    auto event = std::make_shared<EventState>();
    event->scheduler = std::move(scheduler);
    event->name = "an adopted event's command";
    give_handle(*event, std::move(handle));
    event->phase = EventState::Phase::issued;
    return event;
}

void force_issue(EventState& event) {
    if (!event.held())
        return;
    for (const EventPointer& user_event : user_events_before(event))
        make_gate(*user_event);
    std::unique_lock lock(event.scheduler->mutex);
    event.scheduler->released.wait(lock, [&] { return !event.held(); });
}

cl_event expose(EventState& event) noexcept {
    if (forked())
        return event.steps.last();
    const auto handle = [&] {
        const std::scoped_lock lock(event.scheduler->mutex);
        return event.steps.last();
    };
    best_effort([&] {
        if (event.is_user && handle() == nullptr)
            make_gate(event);
        force_issue(event);
    });
    return handle();
}

bool is_gated(Lane& lane) {
    if (!has_open_gates(*lane.scheduler))
        return false;
    retire(lane);
    const std::scoped_lock lock(lane.scheduler->mutex);
    return !lane.pending.empty() && lane.pending.front()->number <= lane.last_waiting;
}

bool is_blocked(Lane& lane) {
    if (const std::scoped_lock lock(lane.scheduler->mutex); lane.held_count != 0)
        return true;
    return is_gated(lane);
}

} // namespace clinch::inline v1::detail
