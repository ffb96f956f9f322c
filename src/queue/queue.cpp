// Queues: their life from creation to exit, and the commands that they still watch.
#include "driver/fail.hpp"
#include "driver/query.hpp"
#include "queue/recorder.hpp"
#include "queue/registry.hpp"
#include "queue/submit.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <thread>

namespace clinch {
namespace detail {
namespace {

// The commands of queues that went away while they could not be waited for.
struct Orphans {
    std::mutex mutex;
    std::vector<Pending> pending;
};

void retire_orphans() {
    auto& orphans = immortal<Orphans>();
    std::vector<Pending> ended;
    {
        const std::scoped_lock lock(orphans.mutex);
        const auto rest = std::ranges::partition(
            orphans.pending, [](const Pending& p) { return p.event->status() > CL_COMPLETE; });
        std::ranges::move(rest, std::back_inserter(ended));
        orphans.pending.erase(rest.begin(), rest.end());
    }
    for (const auto& command : ended)
        record(command, command.event->status());
}

// Waits for a queue's commands if that is allowed and can end. Returns whether it is idle.
bool drain(QueueState& queue, bool raw_commands_too) {
    ContextState& context = state_of(queue.context);
    std::unique_lock lock(context.mutex);
    const auto waits_for_others = [&](const Pending& command) {
        return std::ranges::any_of(command.event->behind, [&](const auto& e) {
            return e->queue != queue.number && e->status() > CL_COMPLETE;
        });
    };
    if (queue.finished != queue.submitted || (raw_commands_too && queue.handed_out)) {
        if (in_callback() ||
            (context.gated() && std::ranges::any_of(queue.pending, waits_for_others)))
            return false;
        const auto serial = queue.submitted;
        lock.unlock();
        if (habits_of(queue.device).finish_skips_flushed)
            loaded_api().clEnqueueMarkerWithWaitList(queue.handle.get(), 0, nullptr, nullptr);
        loaded_api().clFinish(queue.handle.get());
        lock.lock();
        queue.finished = serial;
    }
    queue.retire();
    return true;
}

// A driver that is compiling or running a kernel while the process unloads it crashes.
void drain_at_exit(bool last) {
    const auto queues = registry<QueueState>().all();
    // If exit() was called from a signal handler, its thread may hold a context for good.
    const auto deadline = Clock::now() + std::chrono::seconds(2);
    for (const auto& queue : queues)
        while (!std::unique_lock(state_of(queue->context).mutex, std::try_to_lock))
            if (std::this_thread::yield(); Clock::now() > deadline)
                return;
    for (const auto& queue : queues)
        drain(*queue, true);
    retire_everywhere();
    if (last)
        close_recorder();
}

// From now on, uses of memory are ordered by events. Those so far were all on `sole`.
void order_by_events(ContextState& context, QueueState* sole, Caller caller) {
    if (sole != nullptr && !context.ordered_by_events && sole->finished != sole->submitted)
        context.epoch = share(submit_nothing(*sole, {}, caller));
    context.ordered_by_events = true;
}

std::shared_ptr<QueueState> create(const Context& context, const Device& device, QueueOrder order,
                                   Caller caller) {
    const Api& cl = api(caller);
    if (std::ranges::count(context.devices(), device) == 0)
        refuse(CL_INVALID_DEVICE, caller, "device {} is not in this context", to_string(device));
    cl_command_queue_properties properties = CL_QUEUE_PROFILING_ENABLE;
    if (order == QueueOrder::out_of_order) {
        properties |= CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE;
        require(device.queue_capabilities(caller).has(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE),
                device, "out-of-order queues", caller);
    }
    auto handle = Handle<cl_command_queue>::create("creating a queue on " + to_string(device),
                                                   caller, cl.clCreateCommandQueue,
                                                   context.native(), device.native(), properties);
    return registry<QueueState>().find_or_add(handle.get(), [&] {
        auto state =
            std::make_shared<QueueState>(context, device, std::move(handle), properties, caller);
        state->handed_out = false;
        state->may_pause_profiling = habits_of(device).switches_profiling;
        return state;
    });
}

std::atomic<std::uint64_t> queues_made{0};

} // namespace

QueueState::QueueState(const Context& parent, const Device& target, Handle<cl_command_queue> owned,
                       cl_command_queue_properties properties, Caller caller)
    : context(parent), device(target), handle(std::move(owned)), number(++queues_made),
      in_order((properties & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE) == 0),
      profiling((properties & CL_QUEUE_PROFILING_ENABLE) != 0),
      track(
          std::make_shared<Track>(Track{fmt::format("queue {}: {}", number, target.name()), {}})) {
    on_exit(drain_at_exit);
    expect_at_exit(habits_of(device).exit_faults);
    open_recorder(caller);
    retire_orphans();
    ContextState& shared = state_of(context);
    const std::scoped_lock lock(shared.mutex);
    if (!shared.queues.empty() || !in_order)
        order_by_events(shared, shared.queues.empty() ? nullptr : shared.queues[0], caller);
    shared.queues.push_back(this);
}

QueueState::~QueueState() {
    if (forked())
        return;
    ContextState& shared = state_of(context);
    best_effort([&] {
        if (driver_alive() && !drain(*this, false)) {
            const std::scoped_lock lock(shared.mutex);
            order_by_events(shared, this, {});
            // Some drivers wait for a queue when it is released.
            auto last = share(submit_nothing(*this, {}, {}));
            pending.push_back({std::move(last),
                               std::make_shared<Handle<cl_command_queue>>(
                                   Handle<cl_command_queue>::retain(handle.get(), {})),
                               false,
                               0,
                               {}});
        }
    });
    {
        const std::scoped_lock lock(shared.mutex);
        std::erase(shared.queues, this);
    }
    best_effort([&] {
        auto& orphans = immortal<Orphans>();
        const std::scoped_lock lock(shared.mutex, orphans.mutex);
        for (Pending& command : pending) {
            command.event->behind.clear(); // nothing will retire them in turn
            orphans.pending.push_back(std::move(command));
        }
    });
    if (driver_alive())
        best_effort(retire_orphans);
}

void QueueState::pause_profiling(bool paused) noexcept {
    if (paused == profiling_paused)
        return;
    cl_int code = CL_INVALID_OPERATION;
    best_effort([&] {
        code = loaded_api().clSetCommandQueueProperty(handle.get(), CL_QUEUE_PROFILING_ENABLE,
                                                      paused ? CL_FALSE : CL_TRUE, nullptr);
    });
    if (code == CL_SUCCESS)
        profiling_paused = paused;
    else if (paused)
        may_pause_profiling = false;
}

void QueueState::retire() {
    while (!pending.empty()) {
        cl_int status = pending.front().event->status();
        if (status > CL_COMPLETE)
            break;
        // Off the list first: letting go of what it keeps may come back here.
        const Pending ended = std::move(pending.front());
        pending.pop_front();
        stalled = false;
        // Some drivers call a command complete although what it waited for has failed.
        if (status == CL_COMPLETE && std::ranges::any_of(ended.event->behind, [&](const auto& e) {
                return !orders(*e) && e->status() < 0;
            }))
            ended.event->inherited = status = CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST;
        ended.event->behind =
            status < 0 ? running_behind(*ended.event) : decltype(EventState::behind)();
        if (status < 0 && !ended.event->reported && (!failure || failure->reported))
            failure = ended.event;
        record(ended, status);
    }
}

void QueueState::settle(Caller caller) {
    const std::scoped_lock lock(state_of(context).mutex);
    retire();
    if (in_destructor())
        return;
    if (const auto failed = std::exchange(failure, nullptr); failed && !failed->reported)
        failed->throw_failure(failed->status(), caller);
}

void QueueState::throw_failure(cl_int code, std::string_view tried, Caller caller) {
    const std::scoped_lock lock(state_of(context).mutex);
    constexpr cl_int nvidia_kernel_fault = -9999;
    const auto launched = std::span(last_kernels.begin(), std::ranges::find(last_kernels, nullptr));
    std::string more;
    if (code == CL_MEM_OBJECT_ALLOCATION_FAILURE)
        more = fmt::format("; it has {} in all, and the pool is already emptied",
                           format_bytes(device.global_memory()));
    else if (!launched.empty() && (code == nvidia_kernel_fault || code == CL_OUT_OF_RESOURCES ||
                                   code == CL_INVALID_COMMAND_QUEUE ||
                                   code == CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST))
        more =
            fmt::format("; the last kernels launched, newest first: {}", fmt::join(launched, ", "));
    fail(code, caller, "{} failed on {}: {}{}", tried, device.name(), error_meaning(code), more);
}

void retire_everywhere() {
    if (forked())
        return;
    for (const auto& queue : registry<QueueState>().all()) {
        const std::scoped_lock lock(state_of(queue->context).mutex);
        queue->retire();
    }
    retire_orphans();
}

} // namespace detail

Queue::Queue(const Context& context, const Device& device, QueueOrder order, Caller caller)
    : Object(detail::create(context, device, order, caller)) {}

Queue Queue::adopt(cl_command_queue raw, Caller caller) {
    auto handle = detail::Handle<cl_command_queue>::retain(raw, caller);
    return Queue(detail::registry<detail::QueueState>().find_or_add(raw, [&] {
        const auto& get = api().clGetCommandQueueInfo;
        return std::make_shared<detail::QueueState>(
            Context::adopt(detail::query<cl_context>(caller, get, raw, CL_QUEUE_CONTEXT), caller),
            Device::adopt(detail::query<cl_device_id>(caller, get, raw, CL_QUEUE_DEVICE), caller),
            std::move(handle),
            detail::query<cl_command_queue_properties>(caller, get, raw, CL_QUEUE_PROPERTIES),
            caller);
    }));
}

cl_command_queue Queue::native() const noexcept {
    if (!detail::forked()) {
        const std::scoped_lock lock(state_of(context()).mutex);
        state_->handed_out = true;
        state_->may_pause_profiling = false;
        state_->pause_profiling(false);
    }
    return state_->handle.get();
}

const Context& Queue::context() const noexcept { return state_->context; }
const Device& Queue::device() const noexcept { return state_->device; }

QueueOrder Queue::order() const noexcept {
    return state_->in_order ? QueueOrder::in_order : QueueOrder::out_of_order;
}

void Queue::flush(Caller caller) const {
    if (const cl_int code = api(caller).clFlush(state_->handle.get()); code != CL_SUCCESS)
        state_->throw_failure(code, "flushing the queue", caller);
}

void Queue::finish(Caller caller) const {
    const Api& cl = api(caller);
    std::unique_lock lock(state_of(context()).mutex);
    const auto serial = state_->submitted;
    lock.unlock();
    const cl_int code = cl.clFinish(state_->handle.get());
    lock.lock();
    if (code == CL_SUCCESS)
        state_->finished = std::max(state_->finished, serial);
    state_->settle(caller);
    if (code != CL_SUCCESS)
        state_->throw_failure(code, "waiting for the queue", caller);
}

Event Queue::marker(Caller caller) const { return detail::submit_nothing(*state_, {}, caller); }

void Queue::wait_for(const std::vector<Event>& events, Caller caller) const {
    const auto barrier = [](const detail::Slot& s) {
        return api().clEnqueueBarrierWithWaitList(s.queue, s.count, s.waits, s.event);
    };
    // With a list, a barrier waits for that list alone.
    if (!state_->in_order)
        detail::submit(*state_, {.name = "barrier"}, barrier, caller);
    detail::submit(*state_, {.name = "barrier", .after = events}, barrier, caller);
}

} // namespace clinch
