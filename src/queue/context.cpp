#include "driver/fail.hpp"
#include "driver/query.hpp"
#include "queue/registry.hpp"

#include <algorithm>

namespace clinch {
namespace {

using detail::ContextState;
using detail::Handle;

std::shared_ptr<ContextState> create(const std::vector<Device>& devices, Caller caller) {
    const Api& cl = api(caller);
    if (devices.empty())
        detail::refuse(CL_INVALID_VALUE, caller, "a context needs at least one device");
    std::vector<cl_device_id> raw;
    for (const auto& device : devices) {
        if (!device.usable())
            detail::fail(CL_DEVICE_NOT_AVAILABLE, caller, "device {} cannot be used: {}",
                         to_string(device), device.problem());
        if (device.platform() != devices[0].platform())
            detail::refuse(CL_INVALID_DEVICE, caller,
                           "devices {} and {} cannot share a context: their platforms differ",
                           to_string(devices[0]), to_string(device));
        raw.push_back(device.native());
    }
    // The platform is not named, since a loader refuses one that it did not find itself.
    const detail::SignalGuard guard;
    auto state = std::make_shared<ContextState>();
    state->devices = devices;
    state->handle = Handle<cl_context>::create(
        "creating a context on " + to_string(devices[0]), caller, cl.clCreateContext, nullptr,
        static_cast<cl_uint>(raw.size()), raw.data(), nullptr, nullptr);
    return detail::registry<ContextState>().find_or_add(state->handle.get(), [&] { return state; });
}

} // namespace

bool ContextState::gated() {
    const std::scoped_lock lock(mutex);
    std::erase_if(gates, [](const auto& gate) { return gate->status() <= CL_COMPLETE; });
    return !gates.empty();
}

Context::Context(const Device& device, Caller caller) : Object(create({device}, caller)) {}

Context::Context(const std::vector<Device>& devices, Caller caller)
    : Object(create(devices, caller)) {}

Context Context::adopt(cl_context raw, Caller caller) {
    auto state = std::make_shared<ContextState>();
    state->handle = Handle<cl_context>::retain(raw, caller);
    for (auto* device : detail::query<std::vector<cl_device_id>>(caller, api().clGetContextInfo,
                                                                 raw, CL_CONTEXT_DEVICES))
        state->devices.push_back(Device::adopt(device, caller));
    return Context(detail::registry<ContextState>().find_or_add(raw, [&] { return state; }));
}

cl_context Context::native() const noexcept { return state_->handle.get(); }
const std::vector<Device>& Context::devices() const noexcept { return state_->devices; }

} // namespace clinch
