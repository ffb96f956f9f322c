#include "driver/fail.hpp"
#include "driver/query.hpp"
#include "queue/registry.hpp"
#include "queue/state.hpp"

#include <algorithm>

namespace clinch::inline v1 {
namespace {

using detail::ContextState;
using detail::Handle;

std::shared_ptr<ContextState> create_context(const std::vector<Device>& devices,
                                             std::vector<cl_context_properties> properties,
                                             Caller caller) {
    const Api& cl = api(caller);
    if (devices.empty())
        detail::refuse(CL_INVALID_VALUE, caller, "a context needs at least one device");
    if (properties.size() % 2 == 0)
        properties.push_back(0);
    if (properties.back() != 0)
        detail::refuse(CL_INVALID_PROPERTY, caller, "the context property {:#x} has no value",
                       properties.back());
    std::vector<cl_device_id> raw;
    for (const auto& device : devices) {
        if (!state_of(device, caller).problem.empty())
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
    auto state = std::make_shared<ContextState>(
        Handle<cl_context>::create("creating a context on " + to_string(devices[0]), caller,
                                   cl.clCreateContext,
                                   properties[0] != 0 ? properties.data() : nullptr,
                                   static_cast<cl_uint>(raw.size()), raw.data(), nullptr, nullptr),
        devices, caller);
    return detail::registry<ContextState>().find_or_add(state->handle.get(), [&] { return state; });
}

} // namespace

void ContextState::relieve() {
    std::vector<Service*> all;
    std::unique_lock lock(mutex_);
    all.reserve(services_.size());
    for (const auto& entry : services_)
        all.push_back(entry.second.get());
    lock.unlock();
    for (Service* service : all)
        service->relieve();
}

bool detail::relieve(cl_context context, cl_int code) {
    if (code != CL_MEM_OBJECT_ALLOCATION_FAILURE && code != CL_OUT_OF_RESOURCES &&
        code != CL_OUT_OF_HOST_MEMORY)
        return false;
    const auto own = registry<ContextState>().find(context);
    for (const auto& other : registry<ContextState>().all())
        if (own && std::ranges::find_first_of(own->devices, other->devices, {}, &Device::id,
                                              &Device::id) != own->devices.end())
            other->relieve();
    return true;
}

Context::Context(const Device& device, Caller caller)
    : Object(create_context({device}, {}, caller)) {}

Context::Context(const std::vector<Device>& devices, Caller caller)
    : Object(create_context(devices, {}, caller)) {}

Context::Context(const std::vector<Device>& devices, std::vector<cl_context_properties> properties,
                 Caller caller)
    : Object(create_context(devices, std::move(properties), caller)) {}

Context Context::adopt(cl_context raw, Caller caller) {
    auto handle = Handle<cl_context>::retain(raw, caller);
    return Context(detail::registry<ContextState>().find_or_add(raw, [&] {
        std::vector<Device> devices;
        for (auto* device : detail::query<std::vector<cl_device_id>>(caller, api().clGetContextInfo,
                                                                     raw, CL_CONTEXT_DEVICES))
            devices.push_back(Device::adopt(device, caller));
        return std::make_shared<ContextState>(std::move(handle), std::move(devices), caller);
    }));
}

cl_context Context::native() const noexcept { return state_ ? state_->handle.get() : nullptr; }
const std::vector<Device>& Context::devices() const { return state_->devices; }

} // namespace clinch::inline v1
