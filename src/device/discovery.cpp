// Makes the list of platforms and devices, once, and finds raw handles in it.
#include "device/state.hpp"
#include "driver/compiling.hpp"
#include "driver/fail.hpp"
#include "driver/loader.hpp"
#include "driver/query.hpp"
#include "driver/serial.hpp"
#include "driver/stacks.hpp"

#include <algorithm>

namespace clinch::inline v1 {
namespace detail {
namespace {

DeviceKind classify(const DeviceState& device) {
    // No query tells a simulator or a software rasteriser from the hardware that it plays.
    const std::string name = lower(device.name);
    for (const char* word :
         {"llvmpipe", "softpipe", "swiftshader", "basic render", "oclgrind", "simulator", "emulat"})
        if (name.contains(word))
            return DeviceKind::software;
    if ((device.type & CL_DEVICE_TYPE_GPU) != 0)
        return device.unified_memory ? DeviceKind::integrated_gpu : DeviceKind::discrete_gpu;
    return (device.type & CL_DEVICE_TYPE_CPU) != 0 ? DeviceKind::cpu : DeviceKind::accelerator;
}

Device describe(cl_device_id raw, const PlatformState& platform, std::string id,
                Handle<cl_device_id> owned = {}) {
    const auto state = std::make_shared<DeviceState>();
    DeviceState& s = *state;
    s.raw = raw;
    s.owned = std::move(owned);
    s.platform = &platform;
    s.id = std::move(id);
    const Device device(state);
    const auto get = [&]<class T>(T& field, cl_uint query, bool essential = true) {
        if (const auto value = device.try_info(query))
            field = value->template as<T>();
        else if (essential && s.problem.empty())
            s.problem =
                fmt::format("its driver does not answer {}",
                            property_table[find_property(Property::Scope::device, query)].name);
    };
    std::string version;
    std::vector<std::string> extensions;
    bool available = false;
    bool compiler = false;
    get(s.name, CL_DEVICE_NAME);
    get(s.type, CL_DEVICE_TYPE);
    get(version, CL_DEVICE_VERSION);
    get(available, CL_DEVICE_AVAILABLE);
    get(compiler, CL_DEVICE_COMPILER_AVAILABLE);
    get(s.compute_units, CL_DEVICE_MAX_COMPUTE_UNITS);
    get(s.max_group, CL_DEVICE_MAX_WORK_GROUP_SIZE);
    get(s.max_sides, CL_DEVICE_MAX_WORK_ITEM_SIZES);
    get(s.global_memory, CL_DEVICE_GLOBAL_MEM_SIZE);
    get(s.max_allocation, CL_DEVICE_MAX_MEM_ALLOC_SIZE);
    get(s.local_memory, CL_DEVICE_LOCAL_MEM_SIZE);
    get(s.alignment, CL_DEVICE_MEM_BASE_ADDR_ALIGN);
    get(s.address_bits, CL_DEVICE_ADDRESS_BITS);
    get(s.vendor, CL_DEVICE_VENDOR, false);
    get(extensions, CL_DEVICE_EXTENSIONS, false);
    s.unified_memory = (s.type & CL_DEVICE_TYPE_CPU) != 0;
    get(s.unified_memory, CL_DEVICE_HOST_UNIFIED_MEMORY, false);
    get(s.timer_resolution, CL_DEVICE_PROFILING_TIMER_RESOLUTION, false);
    s.alignment = std::max<std::size_t>(s.alignment / 8, 1);
    s.extensions = {extensions.begin(), extensions.end()};
    s.version = Version::parse(version);
    s.kind = classify(s);
    if (!s.problem.empty())
        return device;
    if (!available)
        s.problem = "its driver marks it as not available";
    else if (!compiler)
        s.problem = "it has no compiler";
    else if (s.version < Version{1, 2})
        s.problem = fmt::format("it has OpenCL {}, and 1.2 is needed", to_string(s.version));
    return device;
}

void list_devices(PlatformState& platform, std::vector<cl_device_id>& seen) {
    const auto& list = loaded_api().clGetDeviceIDs;
    cl_uint count = 0;
    cl_int code = list(platform.raw, CL_DEVICE_TYPE_ALL, 0, nullptr, &count);
    std::vector<cl_device_id> found(code == CL_SUCCESS ? std::min(count, 4096U) : 0);
    if (!found.empty())
        code = list(platform.raw, CL_DEVICE_TYPE_ALL, static_cast<cl_uint>(found.size()),
                    found.data(), nullptr);
    for (auto* raw : found) {
        if (code != CL_SUCCESS || raw == nullptr || std::ranges::count(seen, raw) != 0)
            continue;
        seen.push_back(raw);
        platform.devices.push_back(
            describe(raw, platform, fmt::format("{}:{}", platform.index, platform.devices.size())));
    }
    if (code != CL_SUCCESS && code != CL_DEVICE_NOT_FOUND)
        platform.problem = fmt::format("listing its devices failed with {}", error_name(code));
    else if (platform.devices.empty())
        platform.problem = "it has no device";
}

void guard_against_habits(const std::vector<Platform>& platforms) {
    unsigned exit_faults = 0;
    bool single_threaded = !platforms.empty();
    for (const Platform& platform : platforms) {
        const Habits& habits = state_of(platform).habits;
        exit_faults |= state_of(platform).devices.empty() ? 0 : habits.exit_faults;
        single_threaded = single_threaded && habits.single_threaded;
    }
    driver_started(exit_faults);
    if ((exit_faults & loses_compiler) != 0)
        follow_launches(changeable_api());
    if (single_threaded)
        serialise_calls(changeable_api());
}

struct Machine {
    std::vector<Platform> platforms;
    std::vector<std::string> problems;

    Machine() {
        if (driver_status().state != DriverState::loaded)
            return;
        const SignalGuard guard;
        const LargeStacks stacks;
        std::vector<cl_device_id> seen;
        for (auto* raw : list_platforms(problems)) {
            const auto state = std::make_shared<PlatformState>();
            state->raw = raw;
            state->index = platforms.size();
            const Platform& platform = platforms.emplace_back(state);
            state->name = platform.try_info<CL_PLATFORM_NAME>().value_or("(unnamed)");
            state->vendor = platform.try_info<CL_PLATFORM_VENDOR>().value_or("");
            state->version = Version::parse(platform.try_info<CL_PLATFORM_VERSION>().value_or(""));
            state->habits = habits_of(platform);
            if (loaded_api().clGetDeviceIDs)
                list_devices(*state, seen);
            unsigned workers = 0;
            for (const Device& device : state->devices)
                workers += device.kind() == DeviceKind::cpu ? device.compute_units() : 0;
            state->worker_stack = stacks.size_for(workers);
        }
        guard_against_habits(platforms);
    }
};

} // namespace

const std::vector<std::string>& discovery_problems() { return immortal<Machine>().problems; }

} // namespace detail

std::vector<Platform> platforms(Caller caller) {
    detail::refuse_in_child(caller);
    return detail::immortal<detail::Machine>().platforms;
}

std::vector<Device> devices(Caller caller) {
    std::vector<Device> all;
    for (const auto& platform : platforms(caller))
        all.append_range(state_of(platform).devices);
    return all;
}

Platform Platform::adopt(cl_platform_id raw, Caller caller) {
    for (const auto& platform : platforms(caller))
        if (platform.native() == raw)
            return platform;
    detail::refuse(CL_INVALID_PLATFORM, caller, "the handle is not one of the platforms of {}",
                   driver_status().path);
}

Device Device::adopt(cl_device_id raw, Caller caller) {
    for (const auto& device : devices(caller))
        if (device.native() == raw)
            return device;
    auto owned = detail::Handle<cl_device_id>::retain(raw, caller);
    const Platform platform = Platform::adopt(detail::platform_of(raw), caller);
    cl_device_id parent = nullptr;
    api(caller).clGetDeviceInfo(raw, CL_DEVICE_PARENT_DEVICE, sizeof(void*),
                                static_cast<void*>(&parent), nullptr);
    return detail::describe(raw, state_of(platform),
                            parent != nullptr ? adopt(parent, caller).id()
                                              : fmt::format("{}:?", platform.index()),
                            std::move(owned));
}

} // namespace clinch::inline v1
