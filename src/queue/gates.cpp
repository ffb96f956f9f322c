// Events that are no commands of Clinch's: user events and adopted ones.
#include "queue/records.hpp"

#include <algorithm>
#include <map>
#include <set>

namespace clinch::inline v1::detail {
namespace {

void give_handle(EventState& event, Handle<cl_event> handle) {
    event.steps.start = event.steps.stop = handle.get();
    event.steps.all.push_back(std::move(handle));
}

enum class Through : bool { held, held_and_issued };

// Up to `most` of the open user events and gates that an event is behind; for one of those, itself.
// An issued command counts as being behind all earlier ones of its queue.
std::vector<EventPointer> foreign_before(EventState& event, Through through,
                                         std::size_t most = SIZE_MAX) {
    std::vector<EventPointer> found;
    std::set<const EventState*> seen;
    std::map<const Lane*, std::size_t> scanned; // how many of each lane's pending commands
    std::vector todo{&event};
    const auto visit = [&](EventState& each) {
        if (each.ended() || (through == Through::held && !each.held()) ||
            !seen.insert(&each).second)
            return;
        if (!each.lane)
            found.push_back(each.shared_from_this());
        for (const Follow& follow : each.follows)
            todo.push_back(follow.event.get());
    };
    const std::scoped_lock lock(event.scheduler->mutex);
    while (!todo.empty() && found.size() < most) {
        EventState& next = *todo.back();
        // The oldest first, since what holds a queue up is mostly at its front.
        if (through == Through::held_and_issued && next.lane && !next.ended()) {
            const auto& pending = next.lane->pending;
            if (std::size_t& count = scanned[next.lane.get()];
                count < pending.size() && (next.held() || pending[count]->number < next.number)) {
                visit(*pending[count++]);
                continue;
            }
        }
        todo.pop_back();
        visit(next);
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
    const cl_int status = event.outcome();
    lock.unlock();
    cl.clSetUserEventStatus(raw, status);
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
        event.why_failed = "the last handle to a user event went before it was completed";
        end_user_event(event, CL_INVALID_EVENT);
    });
}

void fail_user_events_before(EventState& event) {
    for (const EventPointer& each : foreign_before(event, Through::held_and_issued))
        if (each->is_user && !each->exposed) {
            each->why_failed = "an exception dropped wrapped memory that waited for a user event";
            end_user_event(*each, CL_INVALID_EVENT);
        }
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
    for (const EventPointer& user_event : foreign_before(event, Through::held))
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

bool is_behind_gate(EventState& event) {
    while (event.scheduler->may_have_gates()) {
        const auto gates = foreign_before(event, Through::held_and_issued, 1);
        if (gates.empty())
            break;
        if (Chores chores; !poll(*gates[0], chores))
            return true;
    }
    return false;
}

bool is_gated(Lane& lane) {
    if (!lane.scheduler->may_have_gates())
        return false;
    std::unique_lock lock(lane.scheduler->mutex);
    if (lane.pending.empty() || lane.pending.front()->number > lane.last_waiting)
        return false;
    // Unless the driver has failed it ahead of the others, this is the newest.
    const EventPointer last =
        *std::find_if(lane.pending.rbegin(), lane.pending.rend(),
                      [](const EventPointer& each) { return !each->ended(); });
    lock.unlock();
    return is_behind_gate(*last);
}

bool is_blocked(EventState& event) {
    if (const std::scoped_lock lock(event.scheduler->mutex); event.waits_for_host())
        return true;
    return is_behind_gate(event);
}

bool is_blocked(Lane& lane) {
    if (const std::scoped_lock lock(lane.scheduler->mutex);
        std::ranges::any_of(lane.held, &EventState::waits_for_host))
        return true;
    return is_gated(lane);
}

} // namespace clinch::inline v1::detail
