#pragma once

#include "driver/handle.hpp"

#include <clinch/device/device.hpp>

namespace clinch::detail {

// What a driver does and no query tells. These steer speed only, never results.
struct Habits {
    // It keeps source builds itself, and a binary of ours would cost more than it saves.
    bool caches_builds = false;
    // It compiles a kernel anew for each shape of work-group.
    bool compiles_per_shape = false;
    // It keeps the private arrays of a whole group on one stack, and does not report their size.
    bool little_stack = false;
    // Profiling slows its transfers down, and can be switched on a queue that is in use.
    bool switches_profiling = false;
    // Its fill is many times slower than its copy.
    bool fills_slowly = false;
};

struct PlatformState {
    cl_platform_id raw = nullptr;
    std::size_t index = 0;
    std::string name, vendor, problem;
    Version version;
    Habits habits;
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
};

// Why the list of platforms may be short: what the loader said.
const std::vector<std::string>& discovery_problems();

// Throws unless `has`, naming the capability and the device.
void require(bool has, const Device& device, std::string_view capability, Caller caller);

} // namespace clinch::detail
