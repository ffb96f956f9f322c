#include "device/lanes.hpp"

#include "driver/text.hpp"

#include <algorithm>

namespace clinch::inline v1::detail {
namespace {

// In one multiprocessor, by compute capability.
std::uint64_t nvidia_lanes(Version capability) {
    if (capability.major == 3)
        return 192;
    const bool half =
        capability == Version{6, 0} || capability.major == 7 || capability == Version{8, 0};
    return half ? 64 : 128;
}

// Each vendor's driver answers only its own queries.
std::uint64_t lanes_in_a_unit(const Device& gpu) {
    const auto number = [&](cl_uint query) {
        const auto value = gpu.try_info(query);
        return value ? value->as<unsigned>() : 0;
    };
    if (const unsigned major = number(CL_DEVICE_COMPUTE_CAPABILITY_MAJOR_NV); major != 0)
        return nvidia_lanes({major, number(CL_DEVICE_COMPUTE_CAPABILITY_MINOR_NV)});
    if (const auto lanes = std::uint64_t{number(CL_DEVICE_SIMD_PER_COMPUTE_UNIT_AMD)} *
                           number(CL_DEVICE_SIMD_WIDTH_AMD);
        lanes != 0)
        return lanes;
    // Intel's unit is one vector engine, as wide as the smallest sub-group.
    if (const auto sizes = gpu.try_info<CL_DEVICE_SUB_GROUP_SIZES_INTEL>();
        sizes && !sizes->empty())
        return std::ranges::min(*sizes);
    // Apple's and Mesa's drivers answer none of these, so only the vendor's name is left.
    return lower(gpu.vendor()).contains("intel") ? 8 : 64;
}

} // namespace

std::uint64_t lanes_of(const Device& device) {
    const bool gpu =
        device.kind() == DeviceKind::discrete_gpu || device.kind() == DeviceKind::integrated_gpu;
    return device.compute_units() * (gpu ? lanes_in_a_unit(device) : 1);
}

} // namespace clinch::inline v1::detail
