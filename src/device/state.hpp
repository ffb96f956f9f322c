#pragma once

#include "device/habits.hpp"
#include "driver/handle.hpp"

#include <clinch/device/device.hpp>

namespace clinch::inline v1::detail {

struct PlatformState {
    cl_platform_id raw = nullptr;
    std::size_t index = 0;
    std::string name, vendor, problem;
    Version version;
    Habits habits;
    std::size_t worker_stack = 0; // the bytes that each thread of a CPU driver has
    std::vector<Device> devices;
};

// What hot paths and the ranking need, asked once. Zero where the driver does not answer.
struct DeviceState {
    cl_device_id raw = nullptr;
    Handle<cl_device_id> owned; // sub-devices only
    const PlatformState* platform = nullptr;
    std::string id, name, vendor, problem;
    Version version;
    Extensions extensions;
    cl_device_type type = 0;
    DeviceKind kind = DeviceKind::accelerator;
    unsigned compute_units = 0, address_bits = 0;
    std::size_t max_group = 0, alignment = 0;
    std::array<std::size_t, 3> max_sides{};
    std::uint64_t global_memory = 0, max_allocation = 0, local_memory = 0;
    bool unified_memory = false;
    std::size_t timer_resolution = 1;
};

inline const Habits& habits_of(const Device& device) { return state_of(device).platform->habits; }

// Why the list of platforms may be short: what the loader said.
const std::vector<std::string>& discovery_problems();

// Throws unless `has`, naming the capability and the device.
void require(bool has, const Device& device, std::string_view capability, Caller caller);

} // namespace clinch::inline v1::detail
