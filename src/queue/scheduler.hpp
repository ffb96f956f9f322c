// The scheduler: one for each context, and the only code that orders, fails or paces commands.
//
// Order. A command follows the events that it names, the earlier commands of an in-order queue,
// and the earlier uses of its bytes, unless both only read. It is *held* on the host until all
// that it follows is *issued*, which means given to the driver; then it is issued with a wait list.
// A user event counts as held until it ends, so a driver sees neither it nor its failure. That
// changes only when raw handles are in play: then the user event gets a twin in the driver, and is
// a *gate* like any adopted event.
//
// Events. A command that follows nothing but its in-order queue has no event, and is known by its
// number on that queue. If another queue must follow it later, a marker is made for the purpose,
// and the next few uses of that memory get events in advance. An event has *ended* only after the
// driver was asked to wait for it, since a status that was polled makes no memory visible.
//
// Errands. A large transfer is quicker if the host helps. When its time to be issued comes, its
// errand runs with no lock, on the thread that waits for it or on one of Clinch's own, and the
// command stays held until that is done. Behind a gate its plain work is issued instead, and so it
// is if no call waits for it and its turn has not come within a second, since raw commands can hide
// a gate. So a command is never held for long but by a user event or a blocking call.
//
// Failure. A command fails if the driver or its own report says so, or if one of these has failed:
// an event that it names, a barrier that it is held behind, or the writer of its bytes, unless that
// failure was thrown before. A marker takes the place of a held command that fails, so order is
// kept. Waiting for a failed event always throws. Waiting for a queue throws once for all its
// failures.
//
// Pace. A call that puts the host too far ahead of its queue sleeps, holding no lock. It does not
// sleep behind a gate, which the same thread may be about to open.
//
// Locks. The scheduler's mutex guards all records, and nothing but those is touched under it: no
// driver call, no file, no user's code or object. A queue's *turn* is held while its commands are
// issued, is taken before the mutex, and is never held with another turn or through a wait.
// Callbacks run on a thread of Clinch's own, with no lock.
#pragma once

#include "queue/command.hpp"

#include <clinch/queue/event.hpp>

#include <optional>

namespace clinch::inline v1::detail {

struct Scheduler;

// The one scheduler of a raw context.
std::shared_ptr<Scheduler> scheduler_of(cl_context context, std::size_t devices, Caller caller);

// Commands

// Returns the command's event if it has one, which `want_event` ensures. Throws if an event that
// it names has failed, or if the driver turns it down at once.
EventPointer submit(Lane& lane, Command&& command);
// A command that does nothing: a marker, or in the place of work of no size.
EventPointer submit_marker(Lane& lane, std::vector<EventPointer> after, Caller caller);

// Queues

// `exposed` says that others have the raw handle, and may enqueue too.
std::shared_ptr<Lane> open_lane(std::shared_ptr<Scheduler> scheduler, const Device& device,
                                Handle<cl_command_queue> handle,
                                cl_command_queue_properties properties, bool exposed);
// For the last handle to a queue: waits for what can end, and leaves the rest to end by itself.
void close_lane(Lane& lane) noexcept;
// The raw handle, with all commands so far in the driver's queue.
cl_command_queue expose(Lane& lane) noexcept;
// The raw handle, for a loan between two commands. `first` is the event of the earlier one, if it
// has any. Throws if that has failed.
cl_command_queue lend_handle(Lane& lane, EventState* first, Caller caller);
void flush(Lane& lane, Caller caller);
void finish(Lane& lane, Caller caller);
// Whether the driver keeps commands of the queue behind an open gate.
bool is_gated(Lane& lane);
// Whether that is so or they are held behind a user event, so that a wait might never end.
bool is_blocked(Lane& lane);
// Notices what has ended on every queue of the process.
void retire_everywhere();

// Events

EventPointer new_user_event(std::shared_ptr<Scheduler> scheduler);
// Returns an error code if the event has ended already.
cl_int end_user_event(EventState& event, cl_int status);
// For the last handle to a user event: fails it, unless it has ended or the raw handle is out.
void abandon_user_event(EventState& event) noexcept;
// Fails the open user events that a command is behind.
void fail_user_events_before(EventState& event);
EventPointer adopt_event(std::shared_ptr<Scheduler> scheduler, Handle<cl_event> handle);
// The driver's event. A held command is issued for it.
cl_event expose(EventState& event) noexcept;
// A reference that does not count as a handle to a user event.
EventPointer pointer_to(const Event& event);

// CL_COMPLETE or an error code if it has ended, and else a positive status. Does not wait.
cl_int status_of(EventState& event);
// Whether it is behind an open user event or gate.
bool is_blocked(EventState& event);
void wait(EventState& event, Caller caller);
// Waits until nothing that the command followed uses memory any more, and throws no failure.
void wait_quietly(EventState& event);
// The same for a caller who may be the one to open a gate. Returns false if the event is behind
// one, or if raw commands might hide one and it has not ended within a second.
bool try_to_wait(EventState& event);
void call_back(EventState& event, std::function<void(cl_int)> callback, Caller caller);
// Has its end noticed, and what it keeps let go, though nobody waits for it.
inline void see_through(EventState& event) {
    call_back(event, [](cl_int) {}, {});
}

// Memory

// Events that end after the uses so far that a new one of these bytes would follow.
std::vector<EventPointer> users_of(Scheduler& scheduler, const Footprint& footprint, bool writes);
// Until all uses so far have ended, keeps an object, if any, and counts `bytes` for the pace.
void keep_for_users(Scheduler& scheduler, const Footprint& footprint,
                    const std::shared_ptr<const void>& object, std::size_t bytes);
// How many commands so far have been accepted that may write it.
std::uint64_t writes_so_far(Scheduler& scheduler, const History& history);
// Whether all uses are known to have ended well.
bool is_idle(Scheduler& scheduler, const History& history);
// Whether a new use on this queue would have nothing but the queue itself to wait for.
bool is_free_for(Lane& lane, const History& history);

} // namespace clinch::inline v1::detail
