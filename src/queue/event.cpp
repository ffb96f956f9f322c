#include "driver/fail.hpp"
#include "driver/query.hpp"
#include "queue/state.hpp"

namespace clinch {
namespace detail {

bool& in_callback() noexcept {
    thread_local bool inside = false;
    return inside;
}

bool& in_destructor() noexcept {
    thread_local bool inside = false;
    return inside;
}

cl_int EventState::status() const noexcept {
    cl_int status = CL_QUEUED;
    loaded_api().clGetEventInfo.pointer(handle.get(), CL_EVENT_COMMAND_EXECUTION_STATUS,
                                        sizeof status, &status, nullptr);
    return inherited != CL_SUCCESS ? inherited.load() : status;
}

std::optional<std::pair<cl_ulong, cl_ulong>> EventState::span() const noexcept {
    if (timed_by)
        return timed_by->span();
    const auto get = loaded_api().clGetEventProfilingInfo.pointer;
    cl_ulong start = 0;
    cl_ulong end = 0;
    if (get((first ? first : handle).get(), CL_PROFILING_COMMAND_START, sizeof start, &start,
            nullptr) != CL_SUCCESS ||
        get(handle.get(), CL_PROFILING_COMMAND_END, sizeof end, &end, nullptr) != CL_SUCCESS ||
        end < start)
        return std::nullopt;
    return std::pair(start, end);
}

void EventState::throw_failure(cl_int code, Caller caller) {
    reported = true;
    // PoCL's status for any failed command is -1, which as a code means something else.
    code = code == -1 ? CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST : code;
    const auto what = fmt::format("{}{}", is_kernel ? "kernel " : "", name);
    if (const auto state = owner.lock())
        state->throw_failure(code, what, caller);
    detail::throw_failure(code, what, caller);
}

} // namespace detail

namespace {

using detail::EventState;
using detail::Handle;

std::shared_ptr<EventState> foreign(Handle<cl_event> handle, const char* name, Caller caller) {
    auto state = std::make_shared<EventState>();
    state->context =
        detail::query<cl_context>(caller, api().clGetEventInfo, handle.get(), CL_EVENT_CONTEXT);
    state->handle = std::move(handle);
    state->name = name;
    return state;
}

// Without this, a command that is polled or has a callback might never start.
void flush_queue_of(const EventState& event, Caller caller) {
    api(caller);
    if (const auto queue = event.owner.lock())
        Queue(queue).flush(caller);
}

} // namespace

Event Event::adopt(cl_event raw, Caller caller) {
    return Event(
        foreign(Handle<cl_event>::retain(raw, caller), "an adopted event's command", caller));
}

cl_event Event::native() const noexcept { return state_->handle.get(); }

cl_int Event::ask(cl_uint query, std::size_t room, void* out, std::size_t* size) const {
    if (detail::forked())
        return CL_INVALID_OPERATION;
    const Api& cl = detail::loaded_api();
    if (query < CL_PROFILING_COMMAND_QUEUED || query > CL_PROFILING_COMMAND_COMPLETE)
        return cl.clGetEventInfo(native(), query, room, out, size);
    const bool early = state_->first && query <= CL_PROFILING_COMMAND_START;
    return cl.clGetEventProfilingInfo(early ? state_->first.get() : native(), query, room, out,
                                      size);
}

void Event::wait(Caller caller) const {
    cl_event raw = native();
    const cl_int code = api(caller).clWaitForEvents(1, &raw);
    if (detail::in_destructor())
        return;
    if (const cl_int status = state_->status(); status < 0)
        state_->throw_failure(status, caller);
    const auto queue = state_->owner.lock();
    if (code != CL_SUCCESS) {
        // The command may still be using the caller's memory, which is about to be unwound.
        api().clWaitForEvents(1, &raw);
        state_->throw_failure(code, caller);
    }
    if (queue)
        queue->settle(caller);
}

bool Event::done(Caller caller) const {
    flush_queue_of(*state_, caller);
    return info<CL_EVENT_COMMAND_EXECUTION_STATUS>(caller) <= CL_COMPLETE;
}

std::chrono::nanoseconds Event::duration(Caller caller) const {
    wait(caller);
    if (state_->instant)
        return {};
    const auto span = state_->span();
    if (!span)
        detail::fail(CL_PROFILING_INFO_NOT_AVAILABLE, caller,
                     "{} has no valid time stamps: its queue was made without profiling, or the "
                     "device's clock ran backwards",
                     state_->name);
    return std::chrono::nanoseconds(span->second - span->first);
}

void Event::then(std::function<void(cl_int)> callback, Caller caller) const {
    using Callback = std::function<void(cl_int)>;
    struct Trampoline {
        static void CL_CALLBACK run(cl_event, cl_int status, void* data) {
            const bool outer = std::exchange(detail::in_callback(), true);
            detail::best_effort(
                [&] { (*std::unique_ptr<Callback>(static_cast<Callback*>(data)))(status); });
            detail::in_callback() = outer;
        }
    };
    auto owned = std::make_unique<Callback>(std::move(callback));
    check(api(caller).clSetEventCallback(native(), CL_COMPLETE, Trampoline::run, owned.get()),
          "setting an event's callback", caller);
    std::ignore = owned.release();
    flush_queue_of(*state_, caller);
}

UserEvent::UserEvent(const Context& context, Caller caller)
    : Event(foreign(Handle<cl_event>::create("creating a user event", caller,
                                             api(caller).clCreateUserEvent, context.native()),
                    "a user event", caller)) {}

void UserEvent::complete(Caller caller) const {
    check(api(caller).clSetUserEventStatus(native(), CL_COMPLETE),
          "completing a user event, which can end only once,", caller);
}

void UserEvent::fail(cl_int code, Caller caller) const {
    if (code >= 0)
        detail::refuse(CL_INVALID_VALUE, caller, "a failure's code is negative, not {}", code);
    check(api(caller).clSetUserEventStatus(native(), code),
          "failing a user event, which can end only once,", caller);
}

} // namespace clinch
