#include "launch/limits.hpp"

#include "driver/fail.hpp"
#include "driver/query.hpp"

#include <algorithm>

namespace clinch::inline v1::detail {
namespace {

// No query tells how much private memory a work-item may have. This is NVIDIA's limit, and about
// what llvmpipe's stack holds.
constexpr std::uint64_t private_limit = 512 << 10;

// PoCL and llvmpipe count a command's groups in 32 bits, and NVIDIA cuts more into commands with
// offsets that it cannot hold.
constexpr std::size_t group_count_limit = INT32_MAX;

std::size_t parameter_bytes(const Signature& signature, const Device& device) {
    std::size_t bytes = 0;
    for (const Parameter& p : signature)
        bytes += p.kind == Parameter::Kind::value ? p.size : device.address_bits() / 8;
    return bytes;
}

// Empty if the device allows as many images and samplers.
std::string excess_of_images(const Signature& signature, const Device& device) {
    std::size_t read = 0, written = 0, both = 0, samplers = 0;
    for (const Parameter& p : signature) {
        if (p.kind == Parameter::Kind::image)
            ++(!p.writes ? read : p.reads ? both : written);
        if (p.kind == Parameter::Kind::sampler)
            ++samplers;
    }
    struct Count {
        const char* what;
        std::size_t has;
        std::optional<cl_uint> most;
    };
    for (const auto& [what, has, most] :
         {Count{"read_only images", read, device.try_info<CL_DEVICE_MAX_READ_IMAGE_ARGS>()},
          Count{"write_only images", written, device.try_info<CL_DEVICE_MAX_WRITE_IMAGE_ARGS>()},
          Count{"write_only and read_write images", both == 0 ? 0 : written + both,
                device.try_info<CL_DEVICE_MAX_READ_WRITE_IMAGE_ARGS>()},
          Count{"samplers", samplers, device.try_info<CL_DEVICE_MAX_SAMPLERS>()}})
        if (most.value_or(0) != 0 && has > *most)
            return fmt::format("it has {} {}, and {} allows {}", has, what, device.name(), *most);
    return "";
}

// As a driver would choose it.
Sides dividing_group(const Grid& grid, std::size_t most, const Device& device) {
    Sides group{1, 1, 1};
    for (unsigned d = 0; d < grid.dimensions; ++d)
        group[d] = largest_divisor(grid.size[d],
                                   std::min(most / volume(group), device.max_work_item_sizes()[d]));
    return group;
}

void check_ids(const Grid& grid, const KernelCore& kernel, const Device& device, bool free,
               Caller caller) {
    const Habits& habits = habits_of(device);
    const std::uint64_t most =
        device.kind() == DeviceKind::cpu ? habits.cpu_id_limit : habits.id_limit;
    for (unsigned d = 0; d < grid.dimensions; ++d) {
        const bool exempt =
            habits.has_long_first_dimension && free && d == 0 && grid.offset[0] == 0;
        if (grid.offset[d] + grid.size[d] > most && !exempt)
            refuse(CL_INVALID_GLOBAL_WORK_SIZE, caller,
                   "kernel {}: the range {} at offset {} goes past {}, the limit of right ids in "
                   "one dimension on {}; use two dimensions, or launch parts and pass each one's "
                   "start as an argument",
                   kernel.name, spell(grid.size, grid.dimensions),
                   spell(grid.offset, grid.dimensions), most, device.name());
    }
}

std::size_t group_count(const Grid& grid) {
    std::size_t count = 1;
    for (unsigned d = 0; d < grid.dimensions; ++d)
        count *= (grid.size[d] + grid.group[d] - 1) / grid.group[d];
    return count;
}

} // namespace

KernelLimits read_limits(cl_kernel kernel, const Device& device, Caller caller) {
    KernelLimits limits{};
    const auto ask = [&]<class T>(T& field, cl_uint what) {
        field = query<T>(caller, api().clGetKernelWorkGroupInfo, kernel, device.native(), what);
    };
    ask(limits.max_group_size, CL_KERNEL_WORK_GROUP_SIZE);
    ask(limits.preferred_multiple, CL_KERNEL_PREFERRED_WORK_GROUP_SIZE_MULTIPLE);
    ask(limits.required_group, CL_KERNEL_COMPILE_WORK_GROUP_SIZE);
    ask(limits.local_memory, CL_KERNEL_LOCAL_MEM_SIZE);
    ask(limits.private_memory, CL_KERNEL_PRIVATE_MEM_SIZE);
    if (habits_of(device).counts_local_memory_twice)
        limits.local_memory /= 2;
    return limits;
}

std::uint64_t own_local_memory(const KernelLimits& limits) {
    // NVIDIA reports a few bytes for every kernel, which take no room.
    return limits.local_memory > sizeof(cl_ulong) ? limits.local_memory : 0;
}

Excess excess_of(const Signature& signature, const KernelLimits& limits, const Device& device) {
    if (own_local_memory(limits) > device.local_memory() && !habits_of(device).checks_local_memory)
        return {fmt::format("it declares {} bytes of local memory, and {} has {}",
                            limits.local_memory, device.name(), device.local_memory()),
                true};
    if (std::string images = excess_of_images(signature, device); !images.empty())
        return {std::move(images), true};
    if (limits.private_memory > private_limit && device.kind() != DeviceKind::cpu)
        return {fmt::format("it needs {} bytes of private memory for each work-item, and {} allows "
                            "about {}",
                            limits.private_memory, device.name(), private_limit),
                device.kind() == DeviceKind::software};
    // CPU drivers take far larger parameters than they say.
    const std::size_t bytes = parameter_bytes(signature, device);
    if (const auto most = device.try_info<CL_DEVICE_MAX_PARAMETER_SIZE>(); most && bytes > *most)
        return {fmt::format("its parameters take {} bytes, and {} allows {}; pass large structs in "
                            "a buffer",
                            bytes, device.name(), *most),
                device.kind() != DeviceKind::cpu};
    const auto constants =
        std::ranges::count(signature, Parameter::Kind::constant, &Parameter::kind);
    if (const auto most = device.try_info<CL_DEVICE_MAX_CONSTANT_ARGS>(); most && constants > *most)
        return {fmt::format("it has {} pointers to constant memory, and {} allows {}", constants,
                            device.name(), *most),
                false};
    return {};
}

std::size_t largest_chosen_group(const KernelLimits& limits, const Device& device) {
    if (device.kind() != DeviceKind::cpu || !habits_of(device).groups_share_a_stack)
        return limits.max_group_size;
    const auto fitting =
        static_cast<std::size_t>(state_of(device).platform->worker_stack / private_limit);
    return std::min(limits.max_group_size, std::max<std::size_t>(fitting, 1));
}

Sides fit_shape(Sides shape, const Grid& grid, const KernelLimits& limits, const Device& device) {
    const std::size_t items = std::min(volume(shape), largest_chosen_group(limits, device));
    const Sides longest = device.max_work_item_sizes();
    const auto room = [&](unsigned d) {
        return std::max<std::size_t>(std::min(grid.size[d], longest[d]), 1);
    };
    for (unsigned d = 0; d < 3; ++d)
        shape[d] = std::min(shape[d], room(d));
    while (volume(shape) > std::max<std::size_t>(items, 1))
        *std::ranges::max_element(shape) /= 2;
    // What a short side cannot use goes to the others.
    for (unsigned d = 0; d < 3; ++d)
        while (2 * volume(shape) <= items && 2 * shape[d] <= room(d))
            shape[d] *= 2;
    return shape;
}

Sides usual_shape(const Grid& grid, const KernelLimits& limits, const Device& device) {
    return fit_shape(grid.dimensions == 1 ? Sides{256, 1, 1} : Sides{16, 16, 1}, grid, limits,
                     device);
}

Pieces plan_vast(const Grid& grid, const KernelCore& kernel, const Device& device, bool free,
                 bool may_cut, Caller caller) {
    check_ids(grid, kernel, device, free, caller);
    if (volume(grid.size) <= group_count_limit)
        return Pieces(grid);
    // The driver is not left to choose the group, since it would not say how many it made.
    Grid grouped = grid;
    const bool open = grid.group[0] == 0;
    if (open)
        grouped.group = dividing_group(grid, largest_chosen_group(kernel.limits, device), device);
    const Pieces pieces =
        open && free && may_cut
            ? Pieces(grid, usual_shape(grid, kernel.limits, device), Pieces::Rest::first)
            : Pieces(grouped);
    for (const Grid& piece : pieces.grids())
        if (group_count(piece) > group_count_limit)
            refuse(CL_INVALID_GLOBAL_WORK_SIZE, caller,
                   "kernel {}: the range {} makes {} groups of {}, and the limit is {}; give a "
                   "larger group, with padded() if it does not divide the range",
                   kernel.name, spell(grid.size, grid.dimensions), group_count(piece),
                   spell(piece.group, grid.dimensions), group_count_limit);
    return pieces;
}

void blame_limits(const Error& error, const KernelCore& core, std::size_t largest_constant,
                  const Grid& grid, const Device& device, Caller caller) {
    // Clinch's own refusals have said what is wrong.
    const bool resources = error.code() == CL_OUT_OF_RESOURCES &&
                           dynamic_cast<const ArgumentError*>(&error) == nullptr;
    if (volume(grid.group) > core.limits.max_group_size &&
        (resources || error.code() == CL_INVALID_WORK_GROUP_SIZE))
        refuse(CL_INVALID_WORK_GROUP_SIZE, caller,
               "kernel {}: the group size {} has {} work-items, and this kernel allows {} on {}",
               core.name, spell(grid.group, grid.dimensions), volume(grid.group),
               core.limits.max_group_size, device.name());
    if (!core.excess.what.empty() && (resources || error.code() == CL_INVALID_ARG_SIZE))
        refuse(error.code(), caller, "kernel {}: {}", core.name, core.excess.what);
    if (const auto most = device.try_info<CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE>();
        resources && most && largest_constant > *most)
        refuse(error.code(), caller,
               "kernel {}: it is given {} bytes of constant memory, and {} allows {}; make the "
               "pointer `global const`",
               core.name, largest_constant, device.name(), *most);
}

} // namespace clinch::inline v1::detail
