#include "device/habits.hpp"

#include "driver/process.hpp"

#include <algorithm>

namespace clinch::inline v1::detail {

Habits habits_of(const Platform& platform) {
    const auto suffix = platform.try_info<CL_PLATFORM_ICD_SUFFIX_KHR>();
    if (suffix == "POCL") {
        // "OpenCL 3.0 PoCL 3.1+debian ...", or with "pocl" before release 3.
        const std::string text = platform.try_info<CL_PLATFORM_VERSION>().value_or("");
        const Version release =
            Version::parse(text.substr(std::min(text.find("PoCL"), text.size())));
        return {.caches_builds = true,
                .compiles_per_shape = true,
                .copies_with_one_thread = true,
                .cpu_id_limit = PTRDIFF_MAX,
                .groups_share_a_stack = true,
                .sub_buffers =
                    release < Version{7, 0} ? SubBuffers::kernels_only : SubBuffers::unsafe,
                .images_need_whole_buffers = true,
                .frees_views_early = true,
                .crashes_on_lone_buffer_image = release < Version{7, 0},
                .searches_working_folder_first = true,
                .passes_flags_behind_tabs = true,
                .exit_faults = loses_compiler | compiles_new_shapes};
    }
    if (suffix == "NV")
        return {.caches_builds = true,
                .switches_profiling = bool(loaded_api().clSetCommandQueueProperty),
                .chooses_tiny_groups_slowly = true,
                .allocates_past_limit = true,
                .id_limit = INT32_MAX,
                .has_long_first_dimension = true,
                .checks_local_memory = true,
                .sub_buffers = SubBuffers::unsafe,
                .uploads_lazily = true,
                .refuses_layered_rows = true,
                .searches_working_folder_first = true};
    if (suffix == "INTEL")
        return {.fills_slowly = true,
                .moves_odd_sizes_slowly = true,
                .moves_boxes_slowly = true,
                .cpu_id_limit = std::uint64_t{1} << 31,
                .sub_buffers = SubBuffers::kernels_only,
                .reorders_sums_outside_vectors = true,
                .waiting_can_deadlock = true,
                .exit_faults = loses_compiler | shuts_down | joins_threads};
    if (suffix == "MESA")
        return {.counts_local_memory_twice = true,
                .sub_buffers = SubBuffers::last_resort,
                .images_need_whole_buffers = true,
                .images_need_own_memory = true,
                .misreads_packed_values = true,
                .finish_skips_flushed = true,
                .exit_faults = loses_compiler | compiles_every_launch | shuts_down | joins_threads};
    if (platform.try_info<CL_PLATFORM_NAME>() == "Oclgrind")
        return {.sees_overruns = true, .single_threaded = true};
    return {};
}

} // namespace clinch::inline v1::detail
