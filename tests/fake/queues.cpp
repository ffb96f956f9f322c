// The fake's queues, and the threads that run their deferred commands.
#include "commands.hpp"

#include <algorithm>
#include <deque>
#include <random>
#include <thread>
#include <utility>

namespace fake {

// The commands of one queue. Like them, it is never freed.
struct Lane {
    bool in_order = true, closed = false;
    std::minstd_rand random;
    std::deque<Command*> waiting;
    long flushed = 0;           // the moment of the last flush
    std::vector<Command*> last; // once these have ended, all have
    Command* barrier = nullptr; // later commands follow it
};

namespace {

// One of the first few commands that may start, or null.
Command* take_ready(Lane& lane) {
    std::vector<Command*> ready;
    for (Command* command : lane.waiting) {
        if (command->made > lane.flushed)
            break;
        if (std::ranges::all_of(command->before, &Command::ended))
            ready.push_back(command);
        if (lane.in_order || ready.size() == 8)
            break;
    }
    if (ready.empty())
        return nullptr;
    Command* command = ready[lane.random() % ready.size()];
    lane.waiting.erase(std::ranges::find(lane.waiting, command));
    return command;
}

void run(Command& command) {
    cl_int status = command.job.outcome;
    for (const Command* earlier : command.before)
        command.follows = std::max(command.follows, earlier->follows);
    for (const Command* earlier : command.waits)
        if (earlier->status < 0)
            status = CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST;
    if (status == CL_COMPLETE) {
        check_uses(command);
        if (command.job.work)
            command.job.work();
    } else if (state().settings.failure_spreads) {
        for (Command* later : command.lane->waiting)
            later->job.outcome = CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST;
    }
    end(command, status);
}

void serve(Lane& lane) {
    std::unique_lock lock(state().mutex);
    for (;;) {
        Command* command = nullptr;
        wait_until([&] {
            command = take_ready(lane);
            return command != nullptr || lane.closed;
        });
        if (command == nullptr)
            return;
        const std::chrono::microseconds delay(lane.random() % 8 == 0 ? lane.random() % 200 : 0);
        lock.unlock();
        std::this_thread::sleep_for(delay);
        lock.lock();
        run(*command);
    }
}

void add_lane(Object& queue, bool in_order) {
    static auto& all = *new std::deque<Lane>;
    Lane& lane = all.emplace_back();
    lane.in_order = in_order;
    lane.random.seed((state().settings.seed * 1000) + static_cast<unsigned>(all.size()));
    queue.lane = &lane;
    queue.on_release = [&lane] {
        lane.closed = true;
        state().changed.notify_all();
    };
    std::thread(serve, std::ref(lane)).detach();
}

void place(Command& command, Lane& lane) {
    const bool is_barrier = command.job.type == CL_COMMAND_BARRIER;
    const bool follows_all =
        lane.in_order ||
        (command.waits.empty() && (is_barrier || command.job.type == CL_COMMAND_MARKER));
    command.lane = &lane;
    if (follows_all)
        command.before = std::exchange(lane.last, {});
    else if (lane.barrier != nullptr)
        command.before = {lane.barrier};
    command.before.insert(command.before.end(), command.waits.begin(), command.waits.end());
    if (is_barrier)
        lane.barrier = &command;
    lane.last.push_back(&command);
    lane.waiting.push_back(&command);
}

cl_int defer(const Request& request, Job job) {
    if ((request.count == 0) != (request.waits == nullptr) ||
        std::count(request.waits, request.waits + request.count, nullptr) != 0)
        return CL_INVALID_EVENT_WAIT_LIST;
    Object* queue = object(request.queue);
    Command& command = new_command(std::move(job));
    command.retained = {queue};
    for (cl_uint i = 0; i < request.count; ++i) {
        command.retained.push_back(object(request.waits[i]));
        command.waits.push_back(object(request.waits[i])->command);
    }
    check_wait_list(command);
    for (const Use& each : command.job.uses)
        command.retained.push_back(each.buffer);
    if (command.job.kernel != nullptr)
        command.retained.push_back(command.job.kernel);
    Object* event = request.event != nullptr ? new_event(queue, command.job, CL_QUEUED) : nullptr;
    if (event != nullptr) {
        event->command = &command;
        command.event = command.retained.emplace_back(event);
    }
    for (Object* each : command.retained)
        ++each->references;
    place(command, *queue->lane);
    const cl_int code = request.blocking != CL_FALSE ? wait_for(command) : CL_SUCCESS;
    if (event != nullptr && code == CL_SUCCESS)
        *request.event = reinterpret_cast<cl_event>(event);
    else if (event != nullptr)
        release(event);
    return code;
}

void flush_queue(cl_command_queue queue) {
    if (Lane* lane = object(queue)->lane)
        flush(*lane);
}

} // namespace

void flush(Lane& lane) {
    if (lane.waiting.empty() || lane.waiting.back()->made < lane.flushed)
        return;
    lane.flushed = next_moment();
    state().changed.notify_all();
}

cl_int enqueue(const Request& request, Job job) {
    state().counts["clock"] += 1 + job.nanoseconds;
    if (job.outcome == CL_COMPLETE)
        job.outcome = static_cast<cl_int>(state().counts["next_status"]);
    if (state().settings.deferred)
        return defer(request, std::move(job));
    if (job.work)
        job.work();
    if (request.event != nullptr)
        *request.event =
            reinterpret_cast<cl_event>(new_event(object(request.queue), job, job.outcome));
    return CL_SUCCESS;
}

void add_queue_functions(cl_icd_dispatch& table) {
    table.clCreateCommandQueue = [](cl_context context, cl_device_id device,
                                    cl_command_queue_properties properties, cl_int* code) {
        return create<cl_command_queue>("clCreateCommandQueue", context, code, [&](Object& queue) {
            queue.device = object(device);
            queue.answers.set(CL_QUEUE_DEVICE, device);
            queue.answers.set(CL_QUEUE_CONTEXT, context);
            queue.answers.set(CL_QUEUE_PROPERTIES, properties);
            if (state().settings.deferred)
                add_lane(queue, (properties & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE) == 0);
            return CL_SUCCESS;
        });
    };
    table.clReleaseCommandQueue = [](cl_command_queue queue) {
        const std::scoped_lock lock(state().mutex);
        flush_queue(queue);
        return release(object(queue));
    };
    table.clFlush = [](cl_command_queue queue) {
        FAKE_CALL(clFlush);
        flush_queue(queue);
        return CL_SUCCESS;
    };
    table.clFinish = [](cl_command_queue queue) {
        FAKE_CALL(clFinish);
        if (const Lane* lane = object(queue)->lane)
            for (Command* command : std::vector(lane->last))
                wait_for(*command);
        return CL_SUCCESS;
    };
    table.clEnqueueMarkerWithWaitList = [](cl_command_queue queue, cl_uint count,
                                           const cl_event* waits, cl_event* event) {
        FAKE_CALL(clEnqueueMarkerWithWaitList);
        return enqueue({queue, count, waits, event}, {CL_COMMAND_MARKER});
    };
    table.clEnqueueBarrierWithWaitList = [](cl_command_queue queue, cl_uint count,
                                            const cl_event* waits, cl_event* event) {
        FAKE_CALL(clEnqueueBarrierWithWaitList);
        return enqueue({queue, count, waits, event}, {CL_COMMAND_BARRIER});
    };
}

} // namespace fake
