// The scheduler's records, and what its files share. Nothing outside queue/ includes this.
// The protocol is in scheduler.hpp.
#pragma once

#include "driver/fail.hpp"
#include "queue/recorder.hpp"
#include "queue/scheduler.hpp"

#include <array>
#include <atomic>
#include <condition_variable>
#include <deque>
#include <exception>
#include <mutex>

namespace clinch::inline v1::detail {

struct Scheduler {
    Handle<cl_context> context;
    bool one_device = true; // memory moves between devices whole, so there slices do not overlap
    std::atomic<bool> has_exposed_lane{false};
    std::atomic<bool> has_raw_commands{false}; // it may: a lane is exposed, or has been lent
    std::atomic<bool> polls{false}; // no thread may wait in the driver for what has not ended

    std::mutex mutex;
    std::condition_variable released; // an event is no longer held, or an errand is done
    std::size_t errands = 0;          // that are under way, and that no call waits for

    // Each gate that an issued command waits for holds a copy until it has ended.
    std::shared_ptr<const int> gate_token = std::make_shared<const int>();
    bool may_have_gates() const noexcept { return gate_token.use_count() > 1; }
};

struct Follow {
    EventPointer event;
    bool shares_failure;
};

struct Failure {
    cl_int code;
    std::string cause =
        {}; // if it failed because another did, or by its report: the first, and how
    std::vector<std::weak_ptr<EventState>> sources = {}; // those that it failed with
    std::exception_ptr refusal = {}; // if the driver turned it down, or it reported this
    bool thrown = false;             // for itself, so a wait on its queue need not
    bool named = false;              // as the cause of another that was thrown
};

struct EventState : std::enable_shared_from_this<EventState> {
    enum class Phase : std::uint8_t { held, issued, ended };

    // Fixed when it is made.
    std::shared_ptr<Scheduler> scheduler;
    std::shared_ptr<Lane> lane; // null for user events and adopted ones
    const char* name = "";
    const char* note = "";
    Command::Role role = Command::Role::helper;
    std::size_t bytes = 0;
    bool is_user = false;
    bool is_bare = false; // of a blocking call that runs beside its queue's turn, with no event
    bool recorded = false;
    std::shared_ptr<Track> track; // set if anyone may ask for its time
    EventPointer started_by;

    // Written under the mutex. For a command they are fixed once it is not held.
    std::atomic<Phase> phase{Phase::held};
    StepEvents steps;
    std::uint64_t number = 0;
    Clock::time_point issued_at; // if it is recorded

    // Guarded by the mutex.
    std::shared_ptr<const Command> command; // while it is held
    std::vector<Follow> follows; // once it has ended, only those that a failure did not wait for
    std::vector<EventPointer> followers; // held behind it
    std::size_t blockers = 0;            // held events that it follows
    std::optional<Failure> failure;
    std::vector<std::shared_ptr<const void>> kept;
    std::size_t kept_bytes = 0;
    std::vector<std::function<void(cl_int)>> callbacks;
    std::shared_ptr<Observer> observer;
    std::shared_ptr<const Report> report;
    std::shared_ptr<const int> gate_token;
    std::size_t host_blockers = 0; // of its blockers, the user events and those behind one

    std::atomic<bool> exposed{false}; // the user has its raw handle, and may end it with that
    std::atomic<const char*> why_failed{nullptr}; // of a user event that Clinch has failed

    bool held() const noexcept { return phase == Phase::held; }
    bool ended() const noexcept { return phase == Phase::ended; }
    // Under the mutex.
    bool waits_for_host() const noexcept { return held() && host_blockers != 0; }
    cl_int outcome() const noexcept { return failure ? failure->code : CL_COMPLETE; }
};

struct Lane : std::enable_shared_from_this<Lane> {
    explicit Lane(const Device& target) : device(target) {}

    // Fixed when it is made.
    std::shared_ptr<Scheduler> scheduler;
    Device device;
    Handle<cl_command_queue> handle;
    bool in_order = true;
    std::uint64_t stride = 0; // one command in so many gets an event, to tell how far it has got
    std::shared_ptr<Track> track;

    // Written under the turn.
    std::mutex turn;
    std::atomic<std::uint64_t> sent{0}; // the number of the last command that the driver has
    std::atomic<bool> exposed{false};
    bool may_pause_profiling = false, profiling_paused = false;
    std::uint64_t next_stride = 0;
    std::vector<std::pair<const void*, std::function<void(Steps&)>>> put_off;
    std::atomic<bool> has_put_off{false};

    // Guarded by the scheduler's mutex.
    std::uint64_t finished = 0;     // all commands up to this number have ended
    std::uint64_t last_waiting = 0; // the last command that was given a wait list
    std::uint64_t last_failed = 0;
    std::uint64_t told = 0;           // failures up to this number have been thrown
    std::vector<EventPointer> held;   // those that the next marker must follow; empty if none is
    std::size_t held_count = 0;       // of all its held commands
    std::size_t held_bytes = 0;       // that those keep
    EventPointer barrier, checkpoint; // the last of each, while it is held
    std::deque<EventPointer> ready;   // held, but only until someone has the turn
    std::deque<EventPointer> pending; // issued, by number
    std::size_t kept_bytes = 0;       // of those
    // The host memory of commands that have no event, by their numbers.
    std::deque<std::pair<std::uint64_t, std::shared_ptr<const void>>> parcels;
    std::vector<EventPointer> failures;
    std::array<const char*, 4> last_kernels{};
    bool closed = false;       // no Queue stands for it, so no wait will ask for its failures
    std::size_t unretired = 0; // commands with events since the last look at the oldest
    unsigned timeouts = 0;     // of pacing, since a command last ended

    // Whether the queue's own order puts later commands behind this one.
    bool orders(const EventState& event) const noexcept {
        return in_order && event.lane.get() == this && !event.held();
    }
};

// Which bytes a command uses, and how.
struct Claim {
    std::size_t begin, end;
    bool writes;
};

struct PastUse {
    Claim claim;
    std::shared_ptr<Lane> lane;
    std::uint64_t number; // on the lane, if it has no event
    EventPointer event;
};

// Guarded by the scheduler's mutex.
struct History {
    std::vector<PastUse> entries;
    std::uint64_t writes = 0;
    bool first_use_writes = false;
    bool crowded = false;      // the next use counts as a write of all of it, and replaces them all
    unsigned wants_events = 0; // for so many more uses, since it has crossed queues
};

// A command at the moment that its steps can be given to the driver.
struct Departure {
    EventPointer event;
    std::shared_ptr<const Command> command;
    std::vector<EventPointer> waits;
    Clock::time_point at;     // if it is recorded
    std::uint64_t sent = 0;   // of its lane, by then
    bool has_to_wait = false; // for anything in the driver
};

// What is found under the mutex and must be done outside it and every turn. Declare it before the
// locks: its destructor does the work.
class Chores {
public:
    Chores() = default;
    Chores(const Chores&) = delete;
    Chores& operator=(const Chores&) = delete;
    ~Chores() {
        if (!ready.empty() || !watched.empty() || !ended.empty() || !calls.empty() ||
            !errands.empty())
            run();
    }

    std::vector<std::shared_ptr<Lane>> ready; // that have commands to issue
    std::vector<EventPointer> watched;        // issued, with callbacks
    struct Ended {
        EventPointer event;
        cl_int outcome;
        std::shared_ptr<Observer> observer;
    };
    std::vector<Ended> ended; // that are recorded or observed
    std::vector<std::function<void()>> calls;
    std::vector<Departure> errands;
    std::vector<std::shared_ptr<const void>> dropped;

private:
    void run() noexcept;
};

// Under the mutex.

// A held event for a command of the lane.
EventPointer new_event(Lane& lane, const Command& command, bool recorded);
// A marker that goes ahead of the lane's held commands, to end after all that the driver has.
EventPointer new_checkpoint(Lane& lane);
// Lets go of those that were held behind an event which no longer is.
void release_followers(EventState& event, Chores& chores);
void end_event(EventState& event, cl_int status, Chores& chores);
// Takes over the failures of those that it follows and shares failure with.
void inherit_failure(EventState& event);
// Whether it has failed, and no call has thrown that.
bool has_untold_failure(const EventState& event);
// Keeps an ended command's failure for the next wait on its queue.
void note_failure(Lane& lane, const EventPointer& event, Chores& chores);
// What has yet to end of those that it follows, looking through the failed ones.
std::vector<EventPointer> unfinished_before(const EventState& event);

// Lets go of the parcels whose commands have ended. They hold nothing but bytes.
inline void drop_parcels(Lane& lane) noexcept {
    while (!lane.parcels.empty() && lane.parcels.front().first <= lane.finished)
        lane.parcels.pop_front();
}

// Under the turn.

void issue_ready(Lane& lane, Chores& chores);
// Gives the driver the steps that were put off. Throws if it turns one down.
void catch_up(Lane& lane);
void pause_profiling(Lane& lane, bool paused) noexcept;
// Each event that holds the track may yet be asked for its time.
inline void pause_unused_profiling(Lane& lane) noexcept {
    if (lane.may_pause_profiling)
        pause_profiling(lane, lane.track.use_count() == 1);
}

// Outside the mutex.

inline void catch_up_in_turn(Lane& lane) {
    if (!lane.has_put_off)
        return;
    const std::scoped_lock turn(lane.turn);
    catch_up(lane);
}
// Runs the errand, and issues its command and those that were held behind it.
void run_errand(const Departure& departure) noexcept;
// The same on another thread.
void send_on_errand(Departure departure) noexcept;
// Waits for a driver's event, and returns its final status. The lane is null if it has none.
cl_int wait_in_driver(const Scheduler& scheduler, const Lane* lane, cl_event event);
// Polls a driver's event. Returns false if it has not ended within a second.
bool ends_in_time(const Lane* lane, cl_event event);
// Asks the driver, and ends the event if it is over. Returns whether it has ended.
// `waited_for` says that a wait in the driver has covered it already.
bool poll(EventState& event, Chores& chores, bool waited_for = false);
// Ends the lane's commands from the oldest on, as far as they are over.
void retire(Lane& lane);
void wait_until_ended(EventState& event);
// Retires, and throws if a command has failed and that was not yet thrown.
void settle(Lane& lane, Caller caller);
// Fails a command that has run, if its report says so. Under the mutex.
void heed_report(EventState& event);
// Throws if a command up to this one on its queue has failed by its report, and that was not yet
// thrown.
void throw_reported(const EventState& event, Caller caller);
// Whether neither clFinish nor a blocking call will do on this driver.
bool waits_by_event(const Lane& lane);
// Waits for all that the driver has of the lane. Returns the driver's code.
cl_int finish_issued(Lane& lane);
// Makes gates of the user events that it is held behind, and waits until it is issued.
void force_issue(EventState& event);
// Whether the driver keeps an issued command behind a gate that is open.
bool is_behind_gate(EventState& event);
// Sleeps while the host is too far ahead. `own_bytes` are kept for the newest command.
void pace(Lane& lane, std::size_t own_bytes);
[[noreturn]] void throw_failure(EventState& event, Caller caller);
[[noreturn]] void throw_failure(Lane& lane, cl_int code, std::string_view tried, Caller caller,
                                std::string_view cause = {});
// The device's time stamps, if the command has ended and they are sane.
std::optional<std::pair<cl_ulong, cl_ulong>> span_of(const EventState& event) noexcept;
cl_event first_timed(const EventState& event) noexcept;

// What a queue may keep of host memory for its commands before the host must wait.
inline constexpr std::size_t most_kept_bytes = std::size_t{256} << 20;

} // namespace clinch::inline v1::detail
