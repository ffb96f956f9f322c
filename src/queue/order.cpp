// Accepting a command: what it must follow, and the notes for those that come after it.
#include "queue/courier.hpp"
#include "queue/records.hpp"

#include <algorithm>

namespace clinch::inline v1::detail {
namespace {

using Role = Command::Role;

constexpr std::size_t most_entries = 64;
constexpr std::size_t most_held = 256;
constexpr unsigned events_after_crossing = 16;

Claim claim_of(const Use& use, const Scheduler& scheduler) {
    const Footprint& bytes = *use.footprint;
    if (bytes.history->crowded)
        return {0, SIZE_MAX, true};
    return scheduler.one_device ? Claim{bytes.begin, bytes.end, use.writes}
                                : Claim{0, SIZE_MAX, use.writes};
}

bool conflict(const Claim& a, const Claim& b) {
    return (a.writes || b.writes) && a.begin < b.end && b.begin < a.end;
}

bool spoils(const PastUse& entry) {
    return entry.claim.writes && entry.event && has_untold_failure(*entry.event) &&
           !entry.event->failure->named;
}

bool is_over(const PastUse& entry) {
    if (!entry.event)
        return entry.number <= entry.lane->finished;
    return entry.event->ended() && !spoils(entry) && unfinished_before(*entry.event).empty();
}

// Whether a new command of the lane comes after the entry's with no help.
bool is_ahead_on(const Lane& lane, const PastUse& entry) {
    return entry.event ? lane.orders(*entry.event) && !entry.event->failure
                       : entry.lane.get() == &lane;
}

template <class Predicate>
void forget(History& history, const Lane& lane, Chores& chores, Predicate predicate) {
    std::erase_if(history.entries, [&](const PastUse& entry) {
        if (!predicate(entry))
            return false;
        if (entry.event)
            chores.dropped.push_back(entry.event);
        else if (entry.lane.get() != &lane)
            chores.dropped.push_back(entry.lane);
        return true;
    });
}

// An event that ends no earlier than the entry's command.
EventPointer event_after(const PastUse& entry, Chores& chores) {
    if (entry.event)
        return entry.event;
    Lane& lane = *entry.lane;
    const auto later =
        std::find_if(std::ranges::lower_bound(lane.pending, entry.number, {}, &EventState::number),
                     lane.pending.end(), [](const EventPointer& event) { return !event->failure; });
    if (later != lane.pending.end())
        return *later;
    if (!lane.checkpoint) {
        lane.checkpoint = new_checkpoint(lane);
        lane.ready.push_front(lane.checkpoint);
        chores.ready.push_back(entry.lane);
    }
    return lane.checkpoint;
}

// The one unfinished use of the memory, if that is a command of the lane's with no event. A loop of
// launches on one queue only counts on in this.
PastUse* lone_plain_use(History& history, const Lane& lane) {
    PastUse* only = history.entries.data();
    return history.entries.size() == 1 && !only->event && only->lane.get() == &lane ? only
                                                                                    : nullptr;
}

// Forgets the uses that are over. Returns whether the command's memory lets it go with no event.
bool tidy_uses(const Lane& lane, const Command& command, Chores& chores) {
    bool plain = true;
    for (const Use& use : command.uses) {
        History& history = *use.footprint->history;
        if (history.wants_events == 0 && lone_plain_use(history, lane) != nullptr) {
            history.crowded = false;
            continue;
        }
        forget(history, lane, chores, is_over);
        history.crowded = history.first_use_writes || history.entries.size() > most_entries;
        const Claim claim = claim_of(use, *lane.scheduler);
        for (const PastUse& entry : history.entries) {
            if (!conflict(claim, entry.claim) || is_ahead_on(lane, entry))
                continue;
            plain = false;
            if (entry.lane.get() != &lane)
                history.wants_events = events_after_crossing;
        }
        // A blocking read has ended before another queue can come to it.
        if (history.wants_events != 0 && (!command.blocking || use.writes)) {
            --history.wants_events;
            plain = false;
        }
    }
    return plain;
}

void note_uses(Lane& lane, const Command& command, const EventPointer& event, Chores& chores) {
    for (const Use& use : command.uses) {
        History& history = *use.footprint->history;
        const Claim claim = claim_of(use, *lane.scheduler);
        history.first_use_writes = false;
        history.writes += use.writes ? 1 : 0;
        // Whoever would follow an entry that goes now follows this command, and so that one too.
        const auto is_replaced = [&](const PastUse& entry) {
            const bool earlier_read = !entry.claim.writes && lane.in_order &&
                                      entry.lane.get() == &lane &&
                                      !(entry.event && entry.event->is_bare);
            return claim.begin <= entry.claim.begin && entry.claim.end <= claim.end &&
                   (claim.writes || earlier_read);
        };
        // Whoever follows a command with no event follows all that its queue has anyway, unless a
        // gate came between. So neighbouring slices can share an entry.
        const auto is_extended = [&](const PastUse& entry) {
            return claim.writes == entry.claim.writes && claim.begin <= entry.claim.end &&
                   entry.claim.begin <= claim.end && entry.number > lane.last_waiting;
        };
        if (PastUse* only = event ? nullptr : lone_plain_use(history, lane);
            only != nullptr && (is_replaced(*only) || is_extended(*only))) {
            only->claim = {std::min(claim.begin, only->claim.begin),
                           std::max(claim.end, only->claim.end), claim.writes};
            only->number = lane.sent + 1;
            continue;
        }
        forget(history, lane, chores, is_replaced);
        history.entries.push_back({claim, lane.shared_from_this(), lane.sent + 1, event});
    }
}

void put_behind(const EventPointer& event, const EventPointer& earlier, bool shares_failure) {
    event->follows.push_back({earlier, shares_failure});
    if (earlier->held()) {
        earlier->followers.push_back(event);
        ++event->blockers;
        if (earlier->is_user || earlier->waits_for_host())
            ++event->host_blockers;
    }
}

void follow_uses(Lane& lane, const Command& command, const EventPointer& event, Chores& chores) {
    for (const Use& use : command.uses) {
        const Claim claim = claim_of(use, *lane.scheduler);
        for (const PastUse& entry : use.footprint->history->entries) {
            if (!conflict(claim, entry.claim) || (!entry.event && entry.lane.get() == &lane))
                continue;
            // A checkpoint fails only with its queue, and so for the commands that have no event.
            const EventPointer earlier = event_after(entry, chores);
            const bool may_spoil = entry.event ? !earlier->failure || spoils(entry)
                                               : earlier == entry.lane->checkpoint;
            put_behind(event, earlier, entry.claim.writes && may_spoil && !command.essential);
        }
    }
}

// Puts the event among the lane's held commands, or makes it ready.
void line_up(Lane& lane, const Command& command, const EventPointer& event, Chores& chores) {
    if (lane.barrier && !command.passes_held)
        put_behind(event, lane.barrier, !command.essential);
    if ((lane.in_order && !command.passes_held) || command.role == Role::marker ||
        command.role == Role::barrier) {
        for (const EventPointer& earlier : lane.held)
            if (earlier->held())
                put_behind(event, earlier, false);
        std::ranges::move(lane.held, std::back_inserter(chores.dropped));
        lane.held.clear();
    }
    ++lane.held_count;
    lane.held_bytes += event->kept_bytes;
    lane.held.push_back(event);
    if (command.role == Role::barrier)
        lane.barrier = event;
    if (event->blockers == 0)
        lane.ready.push_back(event);
}

void note_kernel(Lane& lane, const Command& command) {
    if (command.role == Role::kernel && lane.last_kernels[0] != command.name) {
        std::shift_right(lane.last_kernels.begin(), lane.last_kernels.end(), 1);
        lane.last_kernels[0] = command.name;
    }
}

void check_named_events(const Lane& lane, const Command& command) {
    for (const EventPointer& event : command.after) {
        if (event->scheduler != lane.scheduler)
            refuse(CL_INVALID_CONTEXT, command.caller,
                   "{} cannot wait for an event of another context; call its wait() first",
                   command.name);
        if (status_of(*event) < 0)
            throw_failure(*event, command.caller);
    }
}

void send_plain(Lane& lane, const Command& command) {
    struct Count {
        Lane& lane; // NOLINT(*-avoid-const-or-ref-data-members)
        ~Count() { lane.sent.store(lane.sent + 1, std::memory_order_release); }
    } const even_if_refused{lane};
    pause_unused_profiling(lane);
    Steps steps(lane, command, Steps::Mode::plain);
    command.work(steps);
}

bool writes_any(const Command& command) { return std::ranges::any_of(command.uses, &Use::writes); }

// Whether the driver's own blocking call may be used. Commands are held behind such a call, so it
// must not be one that waits for the host.
bool may_block_in_driver(const Lane& lane) {
    return !lane.exposed && !lane.scheduler->may_have_gates() && !waits_by_event(lane);
}

void end_bare(EventState& event, Chores& chores) {
    event.phase = EventState::Phase::ended;
    release_followers(event, chores);
}

// A blocking write may return as soon as the driver has a copy of the data, so from here on it
// counts as a command that is still to end.
void leave_running(Lane& lane, const Command& command, const EventPointer& event) {
    Chores chores;
    const std::scoped_lock turn(lane.turn);
    std::unique_lock lock(lane.scheduler->mutex);
    if (!event->followers.empty()) {
        event->is_bare = false;
        event->command = new_checkpoint(lane)->command;
        lane.ready.push_front(event);
        lock.unlock();
        issue_ready(lane, chores);
        return;
    }
    const std::uint64_t number = ++lane.sent;
    for (const Use& use : command.uses)
        for (PastUse& entry : use.footprint->history->entries)
            if (entry.event == event)
                entry = {entry.claim, entry.lane, number, nullptr};
    end_bare(*event, chores);
}

// The driver's own blocking call is quicker than an event and a wait. Other threads go on
// meanwhile; those of their commands that need the same bytes are held behind `event`.
void run_blocking(Lane& lane, const Command& command, const EventPointer& event,
                  std::uint64_t behind) {
    std::exception_ptr refusal;
    try {
        Steps steps(lane, command, Steps::Mode::blocking);
        command.work(steps);
    } catch (...) {
        refusal = std::current_exception();
    }
    // Its entries may have replaced those of commands that are running, even if it was refused.
    if (refusal || writes_any(command)) {
        leave_running(lane, command, event);
    } else {
        Chores chores;
        const std::scoped_lock lock(lane.scheduler->mutex);
        lane.finished = std::max(lane.finished, behind);
        end_bare(*event, chores);
    }
    if (refusal)
        std::rethrow_exception(refusal);
    settle(lane, command.caller);
}

// What is left for the caller of `submit` to do, with no lock, once its command has an event.
void see_off(Lane& lane, EventState& event, bool blocking, bool beside_raw, Caller caller) {
    // If that fails, the command stays held, and runs in its time all the same.
    if (beside_raw || lane.exposed)
        best_effort([&] { force_issue(event); });
    std::unique_lock lock(lane.scheduler->mutex);
    const std::size_t own_bytes = event.kept_bytes;
    // Behind an errand or another thread's blocking call, only so much is held.
    if (!event.waits_for_host() && !in_callback())
        lane.scheduler->released.wait(lock, [&] {
            return !event.held() ||
                   (lane.held_count <= most_held &&
                    lane.held_bytes + lane.kept_bytes <= most_kept_bytes + own_bytes);
        });
    const bool refused = event.failure && event.failure->refusal;
    lock.unlock();
    if (refused)
        throw_failure(event, caller);
    if (blocking) {
        wait_quietly(event);
        settle(lane, caller);
        wait(event, caller);
    } else {
        pace(lane, own_bytes);
    }
}

} // namespace

std::shared_ptr<History> new_history(bool first_use_writes) {
    auto history = std::make_shared<History>();
    history->first_use_writes = first_use_writes;
    return history;
}

EventPointer new_event(Lane& lane, const Command& command, bool recorded) {
    auto event = std::make_shared<EventState>();
    event->scheduler = lane.scheduler;
    event->lane = lane.shared_from_this();
    event->name = command.name;
    event->note = command.note;
    event->observer = command.observer;
    event->report = command.report;
    event->role = command.role;
    event->bytes = command.bytes;
    event->started_by = command.started_by;
    event->recorded = recorded;
    if (command.want_event || event->recorded)
        event->track = lane.track;
    if (command.keep) {
        event->kept.push_back(command.keep);
        event->kept_bytes = command.kept_bytes;
    }
    return event;
}

EventPointer new_checkpoint(Lane& lane) {
    auto marker = std::make_shared<const Command>(Command{.name = "marker", .role = Role::marker});
    EventPointer event = new_event(lane, *marker, false);
    event->command = std::move(marker);
    ++lane.held_count;
    return event;
}

EventPointer submit(Lane& lane, Command&& command) {
    const Caller caller = command.caller;
    const bool blocking = command.blocking;
    const bool beside_raw = command.beside_raw;
    const bool recorded = command.role >= Role::transfer && recording();
    require_driver(caller);
    check_named_events(lane, command);
    // Raw commands may wait for the host unseen, and nothing must be held behind those.
    if (command.errand && blocking && lane.in_order && lane.exposed && !is_blocked(lane))
        finish_issued(lane);
    EventPointer event;
    std::optional<Departure> own_errand;
    {
        Chores chores;
        std::unique_lock turn(lane.turn);
        if (blocking && !command.essential)
            catch_up(lane);
        std::unique_lock lock(lane.scheduler->mutex);
        note_kernel(lane, command);
        const bool plain = tidy_uses(lane, command, chores) && lane.in_order &&
                           lane.held_count == 0 && command.work && command.after.empty() &&
                           !command.want_event && !command.errand && !recorded &&
                           (!command.keep || command.is_parcel) &&
                           (!blocking || may_block_in_driver(lane));
        if (plain && blocking) {
            event = new_event(lane, command, false);
            event->is_bare = true;
            note_uses(lane, command, event, chores);
            lock.unlock();
            pause_unused_profiling(lane);
            const std::uint64_t behind = lane.sent;
            if (!writes_any(command))
                lane.next_stride = behind + lane.stride;
            turn.unlock();
            run_blocking(lane, command, event, behind);
            return nullptr;
        }
        if (plain && lane.sent < lane.next_stride && lane.kept_bytes <= most_kept_bytes) {
            note_uses(lane, command, nullptr, chores);
            if (command.keep) {
                drop_parcels(lane);
                lane.parcels.emplace_back(lane.sent + 1, std::move(command.keep));
            }
            lock.unlock();
            send_plain(lane, command);
            return nullptr;
        }
        lane.next_stride = lane.sent + lane.stride;
        if (command.own_work != nullptr)
            command.own_work(command);
        event = new_event(lane, command, recorded);
        for (const EventPointer& named : command.after)
            put_behind(event, named, true);
        follow_uses(lane, command, event, chores);
        note_uses(lane, command, event, chores);
        line_up(lane, command, event, chores);
        event->command = std::make_shared<const Command>(std::move(command));
        lock.unlock();
        issue_ready(lane, chores);
        if (blocking && !chores.errands.empty() && chores.errands.back().event == event) {
            own_errand = std::move(chores.errands.back());
            chores.errands.pop_back();
        }
    }
    if (own_errand)
        run_errand(*own_errand);
    see_off(lane, *event, blocking, beside_raw, caller);
    return event;
}

EventPointer submit_marker(Lane& lane, std::vector<EventPointer> after, Caller caller) {
    return submit(lane, {.name = "marker",
                         .role = Role::marker,
                         .caller = caller,
                         .after = std::move(after),
                         .want_event = true});
}

std::vector<EventPointer> users_of(Scheduler& scheduler, const Footprint& footprint, bool writes) {
    std::vector<EventPointer> events;
    Chores chores;
    const std::scoped_lock lock(scheduler.mutex);
    for (const PastUse& entry : footprint.history->entries)
        if (conflict({footprint.begin, footprint.end, writes}, entry.claim) && !is_over(entry))
            events.push_back(event_after(entry, chores));
    return events;
}

void keep_for_users(Scheduler& scheduler, const Footprint& footprint,
                    const std::shared_ptr<const void>& object, std::size_t bytes) {
    const auto events = users_of(scheduler, footprint, true);
    const std::scoped_lock lock(scheduler.mutex);
    for (const EventPointer& event : events) {
        if (event->ended())
            continue;
        if (object)
            event->kept.push_back(object);
        if (event->is_bare)
            continue;
        event->kept_bytes += bytes;
        (event->held() ? event->lane->held_bytes : event->lane->kept_bytes) += bytes;
    }
}

std::uint64_t writes_so_far(Scheduler& scheduler, const History& history) {
    const std::scoped_lock lock(scheduler.mutex);
    return history.writes;
}

bool is_idle(Scheduler& scheduler, const History& history) {
    const std::scoped_lock lock(scheduler.mutex);
    return std::ranges::all_of(history.entries, is_over);
}

bool is_free_for(Lane& lane, const History& history) {
    const std::scoped_lock lock(lane.scheduler->mutex);
    // Behind a gate, a use may yet fail, and its memory's next owner has no part in that.
    const bool gated = lane.scheduler->may_have_gates() && lane.finished < lane.last_waiting;
    return std::ranges::all_of(history.entries, [&](const PastUse& entry) {
        const EventState* event = entry.event.get();
        const bool behind_errand = event != nullptr && event->held() && !event->waits_for_host() &&
                                   !event->is_bare && lane.in_order && event->lane.get() == &lane;
        return is_over(entry) || (!gated && (behind_errand || is_ahead_on(lane, entry)));
    });
}

} // namespace clinch::inline v1::detail
