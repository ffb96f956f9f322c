#include "queue/submit.hpp"

#include "driver/fail.hpp"
#include "queue/recorder.hpp"

#include <algorithm>
#include <thread>

namespace clinch::detail {
namespace {

QueueState* find_queue(ContextState& context, std::uint64_t number) {
    const auto at = std::ranges::find(context.queues, number, &QueueState::number);
    return at == context.queues.end() ? nullptr : *at;
}

constexpr std::uint64_t backlog = 4096; // commands that the host may be ahead of the device

// Slows the host down to the device's pace, so that memory stays bounded. It gives up on a queue
// that does not move, which may be waiting for this very thread.
void hold_back(QueueState& queue, std::unique_lock<std::recursive_mutex>& lock) {
    const auto far_ahead = [&] {
        return !queue.pending.empty() && queue.submitted - queue.pending.front().serial >= backlog;
    };
    if (!far_ahead() || in_callback() || state_of(queue.context).gated())
        return;
    queue.retire();
    const auto deadline = Clock::now() + std::chrono::seconds(1);
    while (far_ahead() && !queue.stalled) {
        lock.unlock();
        loaded_api().clFlush(queue.handle.get());
        std::this_thread::sleep_for(std::chrono::microseconds(200));
        lock.lock();
        queue.retire();
        queue.stalled = Clock::now() > deadline;
    }
}

class WaitList {
public:
    WaitList(QueueState& queue, const Command& command, Caller caller)
        : queue_(queue), context_(state_of(queue.context)), caller_(caller) {
        for (const Use* use : command.uses)
            if (const auto& event = use->event ? use->event : context_.epoch;
                event && use->queue != 0)
                add(event, false);
        for (const Event& event : command.after) {
            if (state_of(event).context != context_.handle.get())
                refuse(CL_INVALID_CONTEXT, caller,
                       "{} cannot wait for an event of another context; call its wait() first",
                       command.name);
            add(share(event), true);
        }
    }

    std::vector<cl_event> events;
    std::vector<std::shared_ptr<EventState>> states;

private:
    void add(const std::shared_ptr<EventState>& event, bool named) {
        // Drivers hang or abort on a failed event in a list, so its failure is thrown here. Memory
        // stays usable once that has been told.
        const cl_int status = event->status();
        if (status < 0 && !in_destructor() &&
            (named || (!event->reported && !queue_.orders(*event))))
            event->throw_failure(status, caller_);
        if (status >= 0) {
            follow(event, status);
            return;
        }
        for (const auto& earlier : running_behind(*event))
            follow(earlier, CL_QUEUED);
    }

    void follow(const std::shared_ptr<EventState>& event, cl_int status) {
        if (status == CL_COMPLETE || std::ranges::count(states, event) != 0)
            return;
        states.push_back(event);
        if (queue_.orders(*event))
            return;
        events.push_back(event->handle.get());
        if (event->queue == 0) {
            context_.gated(); // forgets the open ones
            if (std::ranges::count(context_.gates, event) == 0)
                context_.gates.push_back(event);
        } else if (auto* other = find_queue(context_, event->queue); other && other != &queue_) {
            // A driver may sit on the other queue's commands until it is flushed.
            check(loaded_api().clFlush(other->handle.get()), "flushing a queue", caller_);
        }
    }

    QueueState& queue_;
    ContextState& context_;
    Caller caller_;
};

} // namespace

std::vector<std::shared_ptr<EventState>> running_behind(const EventState& failed) {
    std::vector<std::shared_ptr<EventState>> running;
    std::set<const EventState*> seen;
    for (std::vector todo{&failed}; !todo.empty();) {
        const EventState* event = todo.back();
        todo.pop_back();
        for (const auto& earlier : event->behind) {
            const cl_int status =
                seen.insert(earlier.get()).second ? earlier->status() : CL_COMPLETE;
            if (status < 0)
                todo.push_back(earlier.get());
            else if (status != CL_COMPLETE)
                running.push_back(earlier);
        }
    }
    return running;
}

bool relieve(ContextState& context, cl_int code) {
    if (code != CL_MEM_OBJECT_ALLOCATION_FAILURE && code != CL_OUT_OF_RESOURCES &&
        code != CL_OUT_OF_HOST_MEMORY)
        return false;
    const std::scoped_lock lock(context.mutex);
    for (const auto& service : context.services)
        if (service)
            service->relieve();
    return true;
}

std::shared_ptr<EventState> submit(QueueState& queue, const Command& command, Enqueue enqueue,
                                   Caller caller) {
    const Api& cl = api(caller);
    ContextState& context = state_of(queue.context);
    std::unique_lock lock(context.mutex);
    WaitList waits(queue, command, caller);
    const bool recorded = command.role != Command::Role::helper && recording();
    const bool with_event = command.want_event || recorded || command.keep ||
                            !waits.events.empty() ||
                            (context.ordered_by_events && !command.uses.empty()) ||
                            (!context.gates.empty() && context.gated());
    const auto enqueued = recorded ? Clock::now() : Clock::time_point();
    ++queue.submitted;

    // Each living event holds the track, and may yet be asked for its time.
    if (queue.may_pause_profiling)
        queue.pause_profiling(!with_event && queue.track.use_count() == 1);
    cl_event raw = nullptr;
    const Slot slot{queue.handle.get(), static_cast<cl_bool>(command.blocking && !with_event),
                    static_cast<cl_uint>(waits.events.size()),
                    waits.events.empty() ? nullptr : waits.events.data(),
                    with_event ? &raw : nullptr};
    const auto note_uses = [&] {
        for (Use* use : command.uses)
            use->queue = queue.number;
    };
    if (slot.blocking == CL_TRUE) {
        note_uses(); // now, since newer ones may come during the wait
        lock.unlock();
    }
    cl_int code = enqueue(slot);
    // Other codes may be an earlier kernel's crash, which a second try could hide.
    if (relieve(context, code) && code == CL_MEM_OBJECT_ALLOCATION_FAILURE)
        code = enqueue(slot);
    if (slot.blocking == CL_TRUE)
        lock.lock();
    if (code != CL_SUCCESS)
        queue.throw_failure(code,
                            command.role == Command::Role::kernel
                                ? fmt::format("launching kernel {}", command.name)
                            : command.bytes != 0
                                ? fmt::format("{} of {}", command.name, format_bytes(command.bytes))
                                : command.name,
                            caller);

    if (slot.blocking == CL_FALSE)
        note_uses();
    if (command.role == Command::Role::kernel && queue.last_kernels[0] != command.name) {
        std::shift_right(queue.last_kernels.begin(), queue.last_kernels.end(), 1);
        queue.last_kernels[0] = command.name;
    }
    if (!with_event) {
        if (command.blocking) {
            queue.settle(caller);
        } else if ((queue.submitted - queue.finished) % (backlog / 2) == 0 &&
                   queue.device.kind() == DeviceKind::cpu) {
            // A CPU driver's queue has no end, so now and then a marker tells how far it has got.
            lock.unlock();
            best_effort([&] { submit_nothing(queue, {}, caller); });
        }
        return nullptr;
    }

    Handle<cl_event> owned(raw);
    auto event = std::make_shared<EventState>();
    event->handle = std::move(owned);
    event->name = command.name;
    event->is_kernel = command.role == Command::Role::kernel;
    event->context = context.handle.get();
    event->queue = queue.number;
    event->owner = queue.weak_from_this();
    event->track = queue.track;
    event->behind = std::move(waits.states);
    for (Use* use : command.uses)
        use->event = context.ordered_by_events ? event : nullptr;
    queue.pending.push_back(
        {event, command.keep, recorded, command.bytes, enqueued, queue.submitted});
    if (command.first != nullptr && cl.clRetainEvent(command.first) == CL_SUCCESS)
        event->first = Handle(command.first);

    constexpr std::size_t batch = 32;
    if (command.keep || queue.pending.size() % batch == 0)
        queue.retire();
    hold_back(queue, lock);
    lock.unlock();
    if (command.blocking)
        Event(event).wait(caller);
    return event;
}

Event submit_nothing(QueueState& queue, std::span<const Event> after, Caller caller) {
    const auto event = submit(
        queue, {.name = "marker", .after = after, .want_event = true},
        [](const Slot& s) {
            return api().clEnqueueMarkerWithWaitList(s.queue, s.count, s.waits, s.event);
        },
        caller);
    event->instant = true;
    return Event(event);
}

void wait_for_use(ContextState& context, const Use& use, Caller caller) {
    std::unique_lock lock(context.mutex);
    const auto last = use.event ? use.event : context.epoch;
    std::vector<std::shared_ptr<EventState>> events;
    std::shared_ptr<QueueState> queue;
    if (last && use.queue != 0)
        events = last->reported ? running_behind(*last) : std::vector{last};
    else if (auto* found = find_queue(context, use.queue))
        queue = found->weak_from_this().lock();
    lock.unlock();
    for (const auto& event : events)
        Event(event).wait(caller);
    if (queue)
        Queue(queue).finish(caller);
}

} // namespace clinch::detail
