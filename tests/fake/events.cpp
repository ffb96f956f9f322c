// The fake's events: their ends, their callbacks and waits for them.
#include "commands.hpp"

#include <deque>
#include <utility>

namespace fake {
namespace {

void call_back(const std::function<void(cl_int)>& callback, Command* command, cl_int status) {
    const std::string& habit = state().settings.failed_callbacks;
    if (status < 0 && habit == "never")
        return;
    const cl_int told = habit == "success" ? CL_COMPLETE : status;
    if (command != nullptr && told == status)
        synchronise_with(*command);
    state().mutex.unlock();
    callback(told);
    state().mutex.lock();
}

cl_int CL_API_CALL set_callback(cl_event event, cl_int /*type*/,
                                void(CL_CALLBACK* function)(cl_event, cl_int, void*), void* data) {
    FAKE_CALL(clSetEventCallback);
    const auto callback = [=](cl_int status) { function(event, status, data); };
    Command* command = object(event)->command;
    if (command != nullptr && !command->ended())
        command->callbacks.emplace_back(callback);
    else
        call_back(callback, command,
                  object(event)->answers.get<cl_int>(CL_EVENT_COMMAND_EXECUTION_STATUS));
    return CL_SUCCESS;
}

void describe(Object& event, Object* context, Object* queue, cl_command_type type, cl_int status) {
    event.answers.set(CL_EVENT_CONTEXT, context);
    event.answers.set(CL_EVENT_COMMAND_QUEUE, queue);
    event.answers.set(CL_EVENT_COMMAND_TYPE, type);
    event.answers.set(CL_EVENT_COMMAND_EXECUTION_STATUS, status);
}

cl_event CL_API_CALL create_user_event(cl_context context, cl_int* code) {
    const std::scoped_lock lock(state().mutex);
    auto* event = create<cl_event>("clCreateUserEvent", context, code, [](Object& made) {
        describe(made, made.parent, nullptr, CL_COMMAND_USER, CL_SUBMITTED);
        made.command = &new_command({});
        return CL_SUCCESS;
    });
    if (event != nullptr)
        object(event)->command->event = object(event);
    return event;
}

cl_int CL_API_CALL end_user_event(cl_event event, cl_int status) {
    FAKE_CALL(clSetUserEventStatus);
    Command* command = object(event)->command;
    if (command == nullptr || command->lane != nullptr)
        return CL_INVALID_EVENT;
    if (status > CL_COMPLETE)
        return CL_INVALID_VALUE;
    if (command->ended())
        return CL_INVALID_OPERATION;
    command->follows = command->known = next_moment();
    end(*command, status);
    return CL_SUCCESS;
}

} // namespace

Command& new_command(Job job) {
    static auto& all = *new std::deque<Command>;
    Command& command = all.emplace_back();
    command.job = std::move(job);
    command.made = command.follows = next_moment();
    return command;
}

Object* new_event(Object* queue, const Job& job, cl_int status) {
    const std::string failing = std::exchange(state().failing, "");
    auto* event = create<Object*>("event", queue, nullptr, [&](Object& made) {
        const auto stop = static_cast<cl_ulong>(state().counts["clock"]);
        const cl_ulong start = stop - static_cast<cl_ulong>(job.nanoseconds);
        describe(made, queue->parent, queue, job.type, status);
        made.answers.set(CL_PROFILING_COMMAND_QUEUED, start);
        made.answers.set(CL_PROFILING_COMMAND_START, start);
        made.answers.set(CL_PROFILING_COMMAND_END,
                         state().counts["clock_runs_backwards"] != 0 ? start - 1 : stop);
        return CL_SUCCESS;
    });
    state().failing = failing;
    return event;
}

void end(Command& command, cl_int status) {
    command.status = status;
    state().changed.notify_all();
    Object* event = std::exchange(command.event, nullptr);
    if (event != nullptr) {
        event->answers.set(CL_EVENT_COMMAND_EXECUTION_STATUS, status);
        ++event->references;
    }
    for (Object* each : std::exchange(command.retained, {}))
        release(each);
    for (const auto& callback : std::exchange(command.callbacks, {}))
        call_back(callback, &command, status);
    if (event != nullptr)
        release(event);
}

cl_int wait_for(Command& command) {
    if (command.lane != nullptr)
        flush(*command.lane);
    wait_until([&] { return command.ended(); });
    synchronise_with(command);
    return command.status < 0 ? CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST : CL_SUCCESS;
}

void add_event_functions(cl_icd_dispatch& table) {
    table.clCreateUserEvent = create_user_event;
    table.clSetUserEventStatus = end_user_event;
    table.clSetEventCallback = set_callback;
    table.clGetEventInfo = [](cl_event event, cl_uint query, size_t room, void* out, size_t* size) {
        FAKE_CALL(clGetInfo);
        Command* command = object(event)->command;
        if (query == CL_EVENT_COMMAND_EXECUTION_STATUS && command != nullptr && command->ended())
            command->polled = true;
        return object(event)->answers.answer(query, room, out, size);
    };
    table.clWaitForEvents = [](cl_uint count, const cl_event* events) {
        FAKE_CALL(clWaitForEvents);
        std::vector<Command*> commands;
        for (cl_uint i = 0; i < count; ++i)
            if (Command* command = object(events[i])->command)
                commands.push_back(command);
        for (const Command* command : commands)
            if (command->lane != nullptr)
                flush(*command->lane);
        cl_int code = CL_SUCCESS;
        for (Command* command : commands)
            if (const cl_int each = wait_for(*command); each != CL_SUCCESS)
                code = each;
        return code;
    };
}

} // namespace fake
