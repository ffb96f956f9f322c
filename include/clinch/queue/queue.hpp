#pragma once

#include <clinch/queue/event.hpp>

namespace clinch::inline v1 {

namespace detail {
struct QueueState;
} // namespace detail

/// Whether a queue runs its commands one after another.
enum class QueueOrder : std::uint8_t {
    in_order,     ///< One after another.
    out_of_order, ///< In any order that respects writes to memory and the wait lists.
};

/// A stream of commands to one device. The last handle to go waits for them.
class CLINCH_API Queue : public detail::Object<detail::QueueState, CL_INVALID_COMMAND_QUEUE> {
public:
    using Object::Object;
    /// An empty handle, which tests false.
    Queue() = default;
    /// A new queue to one of the context's devices.
    Queue(const Context& context, const Device& device, QueueOrder order = QueueOrder::in_order,
          Caller caller = {});
    /// The queue behind a raw handle. The caller keeps their own reference.
    static Queue adopt(cl_command_queue raw, Caller caller = {});
    /// The raw handle.
    cl_command_queue native() const noexcept;
    /// Whether both are the same queue.
    bool operator==(const Queue& other) const noexcept { return state_ == other.state_; }

    /// Its context.
    const Context& context() const;
    /// Its device.
    const Device& device() const;
    /// Whether it keeps the order of its commands.
    QueueOrder order() const;

    /// Sends what is enqueued to the device, without waiting.
    void flush(Caller caller = {}) const;
    /// Waits for all commands. If one failed, throws with its name.
    void finish(Caller caller = {}) const;
    /// An event that ends when all commands so far have.
    [[nodiscard]] Event marker(Caller caller = {}) const;
    /// Holds later commands until these events, and all commands so far, have ended.
    void wait_for(const std::vector<Event>& events, Caller caller = {}) const;
};

} // namespace clinch::inline v1
