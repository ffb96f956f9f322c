#include "driver/query.hpp"
#include "queue/recorder.hpp"
#include "queue/registry.hpp"
#include "queue/state.hpp"

#include <algorithm>

namespace clinch::inline v1 {
namespace detail {
namespace {

std::shared_ptr<QueueState> create(const Context& context, const Device& device, QueueOrder order,
                                   Caller caller) {
    const Api& cl = api(caller);
    if (std::ranges::count(state_of(context, caller).devices, device) == 0)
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
        return std::make_shared<QueueState>(context, device, std::move(handle), properties, false,
                                            caller);
    });
}

} // namespace

QueueState::QueueState(const Context& parent, const Device& target, Handle<cl_command_queue> owned,
                       cl_command_queue_properties properties, bool adopted, Caller caller)
    : context(parent), device(target),
      in_order((properties & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE) == 0),
      profiling((properties & CL_QUEUE_PROFILING_ENABLE) != 0),
      lane(open_lane(state_of(parent).scheduler, target, std::move(owned), properties, adopted)) {
    open_recorder(caller);
}

const Queue& QueueState::twin_in_order(Caller caller) {
    const std::scoped_lock lock(mutex_);
    if (!twin_)
        twin_ = Queue(context, device, QueueOrder::in_order, caller);
    return twin_;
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
            detail::query<cl_command_queue_properties>(caller, get, raw, CL_QUEUE_PROPERTIES), true,
            caller);
    }));
}

cl_command_queue Queue::native() const noexcept {
    return state_ ? detail::expose(*state_->lane) : nullptr;
}
const Context& Queue::context() const { return state_->context; }
const Device& Queue::device() const { return state_->device; }

QueueOrder Queue::order() const {
    return state_->in_order ? QueueOrder::in_order : QueueOrder::out_of_order;
}

void Queue::flush(Caller caller) const { detail::flush(*state_.follow(caller).lane, caller); }
void Queue::finish(Caller caller) const { detail::finish(*state_.follow(caller).lane, caller); }

Event Queue::marker(Caller caller) const {
    return Event(detail::submit_marker(*state_.follow(caller).lane, {}, caller));
}

void Queue::wait_for(const std::vector<Event>& events, Caller caller) const {
    detail::Command barrier{
        .name = "barrier", .role = detail::Command::Role::barrier, .caller = caller};
    for (const Event& event : events) {
        state_of(event, caller);
        barrier.after.push_back(detail::pointer_to(event));
    }
    detail::submit(*state_.follow(caller).lane, std::move(barrier));
}

} // namespace clinch::inline v1
