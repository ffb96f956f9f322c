// What stands behind a Context and a Queue.
#pragma once

#include "device/state.hpp"
#include "driver/fail.hpp"
#include "queue/scheduler.hpp"

#include <clinch/queue/queue.hpp>

#include <atomic>
#include <mutex>

namespace clinch::inline v1::detail {

// What a later layer keeps in a context. It has its own lock, and holds neither the context nor
// one of its queues.
struct Service {
    virtual ~Service() = default;
    // Gives device memory back, because the driver has run out.
    virtual void relieve() {}
};

struct ContextState {
    ContextState(Handle<cl_context> owned, std::vector<Device> all, Caller caller)
        : handle(std::move(owned)), devices(std::move(all)),
          scheduler(scheduler_of(handle.get(), devices.size(), caller)) {}

    // The context's one T, which is made from the context when it is first asked for.
    template <class T>
    T& service() {
        static const char key = 0;
        const std::scoped_lock lock(mutex_);
        for (const auto& [known, service] : services_)
            if (known == &key)
                return static_cast<T&>(*service);
        return static_cast<T&>(*services_.emplace_back(&key, std::make_unique<T>(*this)).second);
    }
    void relieve();

    const Handle<cl_context> handle;
    const std::vector<Device> devices;
    const std::shared_ptr<Scheduler> scheduler;

private:
    std::mutex mutex_;
    std::vector<std::pair<const void*, std::unique_ptr<Service>>> services_;
};

// If the code says that memory ran out, empties the pools of all contexts that share a device with
// this one. Returns whether it does.
bool relieve(cl_context context, cl_int code);

struct QueueState {
    QueueState(const Context& parent, const Device& target, Handle<cl_command_queue> owned,
               cl_command_queue_properties properties, bool adopted, Caller caller);
    QueueState(const QueueState&) = delete;
    QueueState& operator=(const QueueState&) = delete;
    ~QueueState() { close_lane(*lane); }

    // Another queue to the same device, which is in order and is made when it is first asked for.
    const Queue& twin_in_order(Caller caller);

    const Context context;
    const Device device;
    const bool in_order, profiling;
    std::shared_ptr<Lane> lane;

private:
    std::mutex mutex_;
    Queue twin_;
};

inline Lane& lane_of(const Queue& queue) { return *state_of(queue).lane; }

} // namespace clinch::inline v1::detail
