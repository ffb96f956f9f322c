// Noticing that commands have ended, and waiting until they have.
#include "device/state.hpp"
#include "queue/courier.hpp"
#include "queue/records.hpp"

#include <algorithm>
#include <thread>

namespace clinch::inline v1::detail {
namespace {

// A driver that has lost its device answers no query, and says so with the code.
cl_int driver_status(cl_event event) noexcept {
    cl_int status = CL_QUEUED;
    const auto ask = [&] {
        return loaded_api().clGetEventInfo.pointer(event, CL_EVENT_COMMAND_EXECUTION_STATUS,
                                                   sizeof status, &status, nullptr);
    };
    const cl_int code = ask() == CL_SUCCESS ? CL_SUCCESS : ask();
    return code != CL_SUCCESS ? code : status;
}

// The same, and if it is complete, its results are visible too.
cl_int settled_status(cl_event event) noexcept {
    const cl_int status = driver_status(event);
    if (status == CL_COMPLETE)
        loaded_api().clWaitForEvents.pointer(1, &event);
    return status;
}

std::optional<std::pair<cl_ulong, cl_ulong>> stamps_of(cl_event first, cl_event last) noexcept {
    const auto get = loaded_api().clGetEventProfilingInfo.pointer;
    cl_ulong start = 0;
    cl_ulong end = 0;
    if (first == nullptr || last == nullptr ||
        get(first, CL_PROFILING_COMMAND_START, sizeof start, &start, nullptr) != CL_SUCCESS ||
        get(last, CL_PROFILING_COMMAND_END, sizeof end, &end, nullptr) != CL_SUCCESS || end < start)
        return std::nullopt;
    return std::pair(start, end);
}

// It naps for a small share of the time gone by. Returns whether the event is over.
bool poll_until_over(cl_event event, const Lane* lane, Clock::duration patience) {
    if (lane != nullptr)
        loaded_api().clFlush(lane->handle.get());
    constexpr std::chrono::microseconds spin{50}, longest_nap{500};
    for (const auto start = Clock::now(); driver_status(event) > CL_COMPLETE;) {
        const auto waited = Clock::now() - start;
        if (waited > patience)
            return false;
        if (waited < spin)
            std::this_thread::yield();
        else
            std::this_thread::sleep_for(std::min<Clock::duration>(waited / 16, longest_nap));
    }
    return true;
}

// Waits for an event, and returns its final status.
cl_int driver_wait(cl_event event) noexcept {
    const auto wait = loaded_api().clWaitForEvents.pointer;
    cl_int code = wait(1, &event);
    const cl_int status = driver_status(event);
    if (status < 0)
        return status;
    // The command may still be using the caller's memory.
    return code == CL_SUCCESS ? code : wait(1, &event);
}

cl_int finish_with_marker(const Lane& lane) {
    const Api& cl = loaded_api();
    cl_event marker = nullptr;
    if (const cl_int code = cl.clEnqueueMarkerWithWaitList(lane.handle.get(), 0, nullptr, &marker);
        code != CL_SUCCESS)
        return code;
    const Handle<cl_event> owned(marker);
    // A marker that fails behind a failed command says nothing new.
    return wait_in_driver(*lane.scheduler, &lane, marker) == CL_COMPLETE
               ? CL_SUCCESS
               : cl.clFinish(lane.handle.get());
}

// Ends an event that is over. Some drivers call a command complete although what it waited for has
// failed, so those whose failure it would share are ended first, as far as they are over.
void conclude(EventState& event, cl_int status, Chores& chores) {
    struct Frame {
        EventPointer event;
        cl_int status;
        std::size_t next = 0; // of those that it follows
    };
    std::vector<Frame> outer;
    Frame frame{event.shared_from_this(), status};
    std::unique_lock lock(event.scheduler->mutex);
    for (;;) {
        if (frame.next < frame.event->follows.size()) {
            const Follow& follow = frame.event->follows[frame.next++];
            if (!follow.shares_failure || follow.event->ended())
                continue;
            Frame cause{follow.event, CL_QUEUED};
            chores.dropped.push_back(cause.event);
            lock.unlock();
            cause.status = settled_status(cause.event->steps.last());
            lock.lock();
            if (cause.status <= CL_COMPLETE)
                outer.push_back(std::exchange(frame, std::move(cause)));
            continue;
        }
        // PoCL's status for any failed command is -1, which as a code means something else.
        const bool vague = frame.status == -1 && frame.event->lane;
        end_event(*frame.event, vague ? CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST : frame.status,
                  chores);
        if (outer.empty())
            return;
        frame = std::move(outer.back());
        outer.pop_back();
    }
}

} // namespace

cl_int wait_in_driver(const Scheduler& scheduler, const Lane* lane, cl_event event) {
    if (scheduler.polls)
        poll_until_over(event, lane, Clock::duration::max());
    return driver_wait(event);
}

bool ends_in_time(const Lane* lane, cl_event event) {
    return poll_until_over(event, lane, std::chrono::seconds(1));
}

bool try_to_wait(EventState& event) {
    if (is_blocked(event))
        return false;
    if (event.scheduler->has_raw_commands) {
        force_issue(event);
        if (!event.ended() && !ends_in_time(event.lane.get(), event.steps.last()))
            return false;
    }
    wait_quietly(event);
    return true;
}

void wait_until_ended(EventState& event) {
    std::unique_lock lock(event.scheduler->mutex);
    event.scheduler->released.wait(lock, [&] { return !event.held(); });
    lock.unlock();
    if (event.ended())
        return;
    const cl_int status = wait_in_driver(*event.scheduler, event.lane.get(), event.steps.last());
    if (Lane* lane = event.lane.get()) {
        lock.lock();
        if (status == CL_COMPLETE && lane->in_order)
            lane->finished = std::max(lane->finished, event.number);
        lock.unlock();
        retire(*lane); // so that commands end in their order
    }
    if (event.ended())
        return;
    Chores chores;
    conclude(event, status, chores);
}

bool waits_by_event(const Lane& lane) {
    return lane.scheduler->polls || habits_of(lane.device).finish_skips_flushed;
}

std::vector<EventPointer> unfinished_before(const EventState& event) {
    std::vector<EventPointer> open;
    if (event.follows.empty())
        return open;
    for (std::vector todo{&event}; !todo.empty();) {
        const EventState* next = todo.back();
        todo.pop_back();
        for (const Follow& follow : next->follows) {
            if (!follow.event->ended())
                open.push_back(follow.event);
            else if (!follow.event->follows.empty())
                todo.push_back(follow.event.get());
        }
    }
    std::ranges::sort(open);
    open.erase(std::unique(open.begin(), open.end()), open.end());
    return open;
}

void end_event(EventState& event, cl_int status, Chores& chores) {
    if (event.ended())
        return;
    const EventPointer self = event.shared_from_this();
    chores.dropped.push_back(self);
    inherit_failure(event);
    if (status < 0 && !event.failure)
        event.failure = {.code = status};
    if (event.report && !event.failure)
        heed_report(event);
    // What the driver failed may have ended ahead of what it followed, which is still to wait for.
    const auto running = status < 0 ? unfinished_before(event) : std::vector<EventPointer>();
    for (Follow& follow : std::exchange(event.follows, {}))
        chores.dropped.push_back(std::move(follow.event));
    for (const EventPointer& earlier : running)
        if (earlier->lane)
            event.follows.push_back({earlier, false});
    event.gate_token.reset();
    const bool was_held = event.held();
    event.phase = EventState::Phase::ended;
    if (was_held)
        release_followers(event, chores);

    const cl_int outcome = event.outcome();
    for (auto& callback : std::exchange(event.callbacks, {}))
        chores.calls.emplace_back([callback = std::move(callback), outcome] { callback(outcome); });
    std::ranges::move(std::exchange(event.kept, {}), std::back_inserter(chores.dropped));
    if (event.recorded || event.observer)
        chores.ended.push_back({self, outcome, std::move(event.observer)});
    if (!event.lane)
        return;

    Lane& lane = *event.lane;
    lane.kept_bytes -= event.kept_bytes;
    lane.timeouts = 0;
    if (status == CL_COMPLETE && lane.in_order)
        lane.finished = std::max(lane.finished, event.number);
    for (; !lane.pending.empty() && lane.pending.front()->ended(); lane.pending.pop_front())
        chores.dropped.push_back(std::move(lane.pending.front()));
    if (has_untold_failure(event))
        note_failure(lane, self, chores);
}

bool poll(EventState& event, Chores& chores, bool waited_for) {
    if (event.phase != EventState::Phase::issued)
        return event.ended();
    cl_event raw = event.steps.last();
    cl_int status = waited_for ? driver_status(raw) : settled_status(raw);
    // NVIDIA's status of a marker can lag behind clFinish.
    if (waited_for && status > CL_COMPLETE)
        status = driver_wait(raw);
    if (status > CL_COMPLETE)
        return false;
    conclude(event, status, chores);
    return true;
}

void retire(Lane& lane) {
    for (;;) {
        Chores chores;
        std::unique_lock lock(lane.scheduler->mutex);
        if (lane.pending.empty())
            return;
        const EventPointer oldest = lane.pending.front();
        const bool waited_for = oldest->number <= lane.finished;
        lock.unlock();
        if (!poll(*oldest, chores, waited_for))
            return;
    }
}

cl_int finish_issued(Lane& lane) {
    const std::uint64_t sent = lane.sent;
    catch_up_in_turn(lane);
    const cl_int code =
        waits_by_event(lane) ? finish_with_marker(lane) : loaded_api().clFinish(lane.handle.get());
    const std::scoped_lock lock(lane.scheduler->mutex);
    if (code == CL_SUCCESS)
        lane.finished = std::max(lane.finished, sent);
    return code;
}

void finish(Lane& lane, Caller caller) {
    require_driver(caller);
    std::unique_lock lock(lane.scheduler->mutex);
    const std::vector<EventPointer> held = lane.held;
    for (const EventPointer& event : held)
        lane.scheduler->released.wait(lock, [&] { return !event->held(); });
    lock.unlock();
    const cl_int code = finish_issued(lane);
    settle(lane, caller);
    if (code != CL_SUCCESS)
        throw_failure(lane, code, "waiting for the queue", caller);
}

cl_int status_of(EventState& event) {
    {
        Chores chores;
        poll(event, chores);
    }
    const std::scoped_lock lock(event.scheduler->mutex);
    if (event.failure)
        return event.failure->code;
    return event.ended() ? CL_COMPLETE : event.is_user ? CL_SUBMITTED : CL_QUEUED;
}

void wait(EventState& event, Caller caller) {
    require_driver(caller);
    wait_until_ended(event);
    if (status_of(event) < 0)
        throw_failure(event, caller);
    throw_reported(event, caller);
}

void wait_quietly(EventState& event) {
    wait_until_ended(event);
    for (;;) {
        std::unique_lock lock(event.scheduler->mutex);
        const std::vector<EventPointer> running = unfinished_before(event);
        lock.unlock();
        if (running.empty())
            return;
        for (const EventPointer& earlier : running)
            wait_until_ended(*earlier);
    }
}

void call_back(EventState& event, std::function<void(cl_int)> callback, Caller caller) {
    require_driver(caller);
    start_courier();
    wait_for_room();
    Chores chores;
    const std::scoped_lock lock(event.scheduler->mutex);
    if (event.ended()) {
        const cl_int outcome = event.outcome();
        chores.calls.emplace_back([callback = std::move(callback), outcome] { callback(outcome); });
        return;
    }
    if (event.callbacks.empty() && !event.held())
        chores.watched.push_back(event.shared_from_this());
    event.callbacks.push_back(std::move(callback));
}

cl_event first_timed(const EventState& event) noexcept {
    return (event.started_by ? *event.started_by : event).steps.start;
}

std::optional<std::pair<cl_ulong, cl_ulong>> span_of(const EventState& event) noexcept {
    return stamps_of(first_timed(event), event.steps.stop);
}

std::optional<double> time_between(cl_event first, cl_event last) noexcept {
    const auto stamps = stamps_of(first, last);
    if (!stamps)
        return std::nullopt;
    return static_cast<double>(stamps->second - stamps->first);
}

} // namespace clinch::inline v1::detail
