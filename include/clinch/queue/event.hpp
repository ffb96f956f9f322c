#pragma once

#include <clinch/queue/context.hpp>

#include <functional>

namespace clinch::inline v1 {

namespace detail {
struct EventState;
} // namespace detail

/// A command that was enqueued: something to wait for and to time.
class CLINCH_API Event : public detail::Object<detail::EventState, CL_INVALID_EVENT>,
                         public Queries<Event, Property::Scope::event> {
public:
    using Object::Object;
    /// An empty handle, which tests false.
    Event() = default;
    /// The event behind a raw handle. The caller keeps their own reference.
    static Event adopt(cl_event raw, Caller caller = {});
    /// The raw handle.
    cl_event native() const noexcept;

    /// Waits for the command. If it failed, throws with its name.
    void wait(Caller caller = {}) const;
    /// Whether the command has ended, well or not. Does not wait.
    bool done(Caller caller = {}) const;
    /// Waits, then gives the command's time on the device.
    std::chrono::nanoseconds duration(Caller caller = {}) const;
    /// Calls `callback` with `CL_COMPLETE` or an error code when the command ends. Callbacks run
    /// one at a time on a thread of Clinch's own, and what they throw is dropped.
    void then(std::function<void(cl_int status)> callback, Caller caller = {}) const;

private:
    friend Queries;
    cl_int ask(cl_uint query, std::size_t room, void* out, std::size_t* size) const;
};

/// An event that the host ends: a gate for commands that wait for it. If its last handle goes
/// while it is open, it fails.
class CLINCH_API UserEvent : public Event {
public:
    /// An empty handle, which tests false.
    UserEvent() = default;
    /// An event that is open until it is completed or failed.
    explicit UserEvent(const Context& context, Caller caller = {});
    /// Lets the waiting commands run.
    void complete(Caller caller = {}) const;
    /// Fails the waiting commands; the code must be negative.
    void fail(cl_int code = CL_INVALID_OPERATION, Caller caller = {}) const;
};

} // namespace clinch::inline v1
