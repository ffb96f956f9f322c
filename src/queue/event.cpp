#include "driver/query.hpp"
#include "queue/records.hpp"
#include "queue/state.hpp"

#include <cstring>

namespace clinch::inline v1 {
namespace detail {

EventPointer pointer_to(const Event& event) { return state_of(event).shared_from_this(); }

namespace {

// The users' handles have a count of their own, so that the last of them is noticed.
EventPointer new_handle_to_user_event(const Context& context, Caller caller) {
    require_driver(caller);
    const EventPointer event = new_user_event(state_of(context, caller).scheduler);
    return {event.get(), [event](EventState* state) { abandon_user_event(*state); }};
}

} // namespace
} // namespace detail

Event Event::adopt(cl_event raw, Caller caller) {
    auto handle = detail::Handle<cl_event>::retain(raw, caller);
    const auto& get = api().clGetEventInfo;
    const auto context =
        Context::adopt(detail::query<cl_context>(caller, get, raw, CL_EVENT_CONTEXT), caller);
    // Until its queue is flushed, the command may never start. Later that queue may be gone.
    if (detail::query<cl_int>(caller, get, raw, CL_EVENT_COMMAND_EXECUTION_STATUS) > CL_RUNNING)
        if (auto* queue = detail::query<cl_command_queue>(caller, get, raw, CL_EVENT_COMMAND_QUEUE))
            check(api().clFlush(queue), "flushing the queue of an adopted event", caller);
    return Event(detail::adopt_event(state_of(context).scheduler, std::move(handle)));
}

cl_event Event::native() const noexcept {
    if (!state_)
        return nullptr;
    state_->exposed = true;
    return detail::expose(*state_);
}

cl_int Event::ask(cl_uint query, std::size_t room, void* out, std::size_t* size) const {
    if (detail::forked())
        return CL_INVALID_OPERATION;
    // The driver knows neither a held command nor a failure that Clinch has passed on.
    if (query == CL_EVENT_COMMAND_EXECUTION_STATUS) {
        if (const cl_int status = detail::status_of(*state_);
            status <= CL_COMPLETE || state_->held()) {
            if (size != nullptr)
                *size = sizeof status;
            if (out != nullptr)
                std::memcpy(out, &status, std::min(room, sizeof status));
            return CL_SUCCESS;
        }
    }
    const Api& cl = detail::loaded_api();
    if (query < CL_PROFILING_COMMAND_QUEUED || query > CL_PROFILING_COMMAND_COMPLETE)
        return cl.clGetEventInfo(detail::expose(*state_), query, room, out, size);
    if (state_->held() || state_->is_user || state_->steps.stop == nullptr)
        return CL_PROFILING_INFO_NOT_AVAILABLE;
    return cl.clGetEventProfilingInfo(
        query <= CL_PROFILING_COMMAND_START ? detail::first_timed(*state_) : state_->steps.stop,
        query, room, out, size);
}

void Event::wait(Caller caller) const { detail::wait(state_.follow(caller), caller); }

bool Event::done(Caller caller) const {
    detail::require_driver(caller);
    // Without a flush, a command that is polled might never start.
    if (state_.follow(caller).lane && !state_->ended())
        detail::flush(*state_->lane, caller);
    detail::status_of(*state_);
    return state_->ended();
}

std::chrono::nanoseconds Event::duration(Caller caller) const {
    wait(caller);
    if (state_->role == detail::Command::Role::marker)
        return {};
    const auto span = state_->is_user ? std::nullopt : detail::span_of(*state_);
    if (!span)
        detail::fail(CL_PROFILING_INFO_NOT_AVAILABLE, caller,
                     "{} has no valid time stamps: its queue was made without profiling, or the "
                     "device's clock ran backwards",
                     state_->name);
    return std::chrono::nanoseconds(span->second - span->first);
}

void Event::then(std::function<void(cl_int)> callback, Caller caller) const {
    detail::call_back(state_.follow(caller), std::move(callback), caller);
}

UserEvent::UserEvent(const Context& context, Caller caller)
    : Event(detail::new_handle_to_user_event(context, caller)) {}

void UserEvent::complete(Caller caller) const {
    detail::require_driver(caller);
    check(detail::end_user_event(state_.follow(caller), CL_COMPLETE),
          "completing a user event, which can end only once,", caller);
}

void UserEvent::fail(cl_int code, Caller caller) const {
    detail::require_driver(caller);
    if (code >= 0)
        detail::refuse(CL_INVALID_VALUE, caller, "a failure's code is negative, not {}", code);
    check(detail::end_user_event(state_.follow(caller), code),
          "failing a user event, which can end only once,", caller);
}

} // namespace clinch::inline v1
