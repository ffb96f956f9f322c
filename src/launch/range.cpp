#include "driver/fail.hpp"
#include "launch/limits.hpp"

#include <algorithm>

namespace clinch::inline v1::detail {

Grid resolve_range(const RangeState& range, const KernelCore& kernel, const Device& device,
                   Caller caller) {
    const DeviceState& limits = state_of(device);
    const unsigned n = range.global.count;
    for (const Sizes* part : {&range.global, &range.local, &range.offset}) {
        const char* what = part == &range.global  ? "range"
                           : part == &range.local ? "group size"
                                                  : "offset";
        if (part->negative != 0)
            refuse(CL_INVALID_GLOBAL_WORK_SIZE, caller, "kernel {}: the {} is negative ({})",
                   kernel.name, what, part->negative);
        if (part->count != 0 && part->count != n)
            refuse(CL_INVALID_WORK_DIMENSION, caller,
                   "kernel {}: the range has {} dimensions and its {} has {}", kernel.name, n, what,
                   part->count);
    }
    Grid grid{n, range.global.values, range.offset.values, range.local.values};
    std::fill(grid.size.begin() + n, grid.size.end(), 1);
    const auto bad_group = [&](std::string_view why) {
        refuse(CL_INVALID_WORK_GROUP_SIZE, caller, "kernel {}: the group size {} {}", kernel.name,
               spell(grid.group, n), why);
    };

    const Sides& required = kernel.limits.required_group;
    const bool grouped = range.local.count != 0 || required[0] != 0;
    if (grouped) {
        grid.group = range.local.count != 0 ? grid.group : required;
        std::fill(grid.group.begin() + n, grid.group.end(), 1);
        if (required[0] != 0 && grid.group != required)
            bad_group("is not the kernel's reqd_work_group_size of " + spell(required, 3));
        for (unsigned d = 0; d < n; ++d)
            if (grid.group[d] == 0 || grid.group[d] > limits.max_sides[d])
                bad_group(fmt::format("must be from 1 to {} in dimension {} on {}",
                                      limits.max_sides[d], d, limits.name));
        // ROCm reports 256 for the device, and runs a kernel that requires up to 1024.
        const std::size_t most_items =
            std::max(limits.max_group, required[0] != 0 ? kernel.limits.max_group_size : 0);
        if (volume(grid.group) > most_items)
            bad_group(fmt::format("has {} work-items, and {} allows {}", volume(grid.group),
                                  limits.name, most_items));
    }

    const Sides step = !range.padded ? Sides{1, 1, 1}
                       : grouped     ? grid.group
                                     : usual_shape(grid, kernel.limits, device);
    const std::size_t most = limits.address_bits < 64 ? UINT32_MAX : PTRDIFF_MAX;
    std::size_t items = 1;
    for (unsigned d = 0; d < n; ++d) {
        std::size_t& size = grid.size[d];
        if (range.padded && size <= most)
            size = (size + step[d] - 1) / step[d] * step[d];
        if (size > most || grid.offset[d] > most - size ||
            (d != 0 && size != 0 && items > PTRDIFF_MAX / size))
            refuse(CL_INVALID_GLOBAL_WORK_SIZE, caller,
                   "kernel {}: the range {} at offset {} goes past {}, the most on {}", kernel.name,
                   spell(grid.size, n), spell(grid.offset, n), most, limits.name);
        items *= size;
        if (grouped && kernel.uniform_groups && size % grid.group[d] != 0 && volume(grid.size) != 0)
            bad_group(fmt::format(
                "does not divide the range {}; if the kernel checks its bounds, padded() rounds up",
                spell(grid.size, n)));
    }
    return grid;
}

} // namespace clinch::inline v1::detail
