// What drivers do and no query tells. Only here are they told apart by name.
#pragma once

#include <clinch/device/platform.hpp>

#include <cstddef>

namespace clinch::inline v1::detail {

// How far a driver's sub-buffers can be trusted. Every driver but a `sound` one is also known to
// keep commands on different bytes of a whole buffer apart, which the specification does not
// promise.
enum class SubBuffers : std::uint8_t {
    sound,
    // It gets some of their transfers wrong, and those of the whole right beside any use of other
    // bytes but a mapping.
    last_resort,
    // It crashes on a rectangular copy of one, or refuses to fill one. A sub-buffer or a mapping is
    // only a pointer to it, so using the whole buffer beside one does no harm.
    kernels_only,
    // With several threads even a short-lived one crashes it now and then. On NVIDIA, if one lives
    // on after a kernel has used it, later launches on the same buffer can also lose data. Using
    // the whole buffer beside a mapping does no harm.
    unsafe,
};

struct Habits {
    // These steer speed.

    // It keeps source builds itself, and a binary of ours would cost more than it saves.
    bool caches_builds = false;
    // It compiles a kernel anew for each shape of work-group.
    bool compiles_per_shape = false;
    // Profiling slows its transfers down, and can be switched on a queue that is in use.
    bool switches_profiling = false;
    // For a range below a warp, choosing the group takes it as long as the rest of the launch.
    bool chooses_tiny_groups_slowly = false;
    // Its fill is many times slower than its copy.
    bool fills_slowly = false;
    // It copies or fills a count of bytes that has a large prime factor up to fifty times slower.
    bool moves_odd_sizes_slowly = false;
    // On a CPU, it reads and writes with one thread.
    bool copies_with_one_thread = false;
    // It writes rectangles and images many times slower than buffers.
    bool moves_boxes_slowly = false;

    // These are faults to go round.

    // It says that a buffer may take a quarter of its memory, and makes larger ones all the same.
    bool allocates_past_limit = false;
    // The most that a range's offset and size may add up to in one dimension, on a CPU and on any
    // other device. Drivers cut them to 32 bits, and some then take them as signed.
    std::uint64_t cpu_id_limit = UINT32_MAX, id_limit = UINT32_MAX;
    // From offset 0, the global ids of the first dimension are right past that limit too, though
    // get_global_size is not.
    bool has_long_first_dimension = false;
    // On a CPU, it keeps the private memory of a whole group on the stack of one of its threads,
    // and does not report the size.
    bool groups_share_a_stack = false;
    // It runs kernels that declare more local memory than it says it has, or fails their build.
    bool checks_local_memory = false;
    // It reports twice the local memory that a kernel declares.
    bool counts_local_memory_twice = false;
    SubBuffers sub_buffers = SubBuffers::sound;
    // It uploads a buffer that was made with a host pointer on the queue that first uses it, and
    // other queues do not wait for that.
    bool uploads_lazily = false;
    // It refuses a copy between a buffer and an array of one-dimensional images.
    bool refuses_layered_rows = false;
    // It refuses or misreads an image over a sub-buffer.
    bool images_need_whole_buffers = false;
    // It frees a sub-buffer, or an image over a buffer, though commands still use it.
    bool frees_views_early = false;
    // It refuses an image over a buffer that wraps host memory.
    bool images_need_own_memory = false;
    // It crashes on a launch whose only memory object is an image over a buffer.
    bool crashes_on_lone_buffer_image = false;
    // In a struct that is passed by value, it misreads members that are not aligned.
    bool misreads_packed_values = false;
    // On a CPU it runs 16 neighbouring work-items as one vector. For those that fill none it
    // vectorises their loops instead, and so adds up floating-point sums in another order.
    bool reorders_sums_outside_vectors = false;
    // Its compiler looks for includes in the working folder before the folders of -I.
    bool searches_working_folder_first = false;
    // It cuts a build's flags at blanks, and its compiler cuts them again at tabs.
    bool passes_flags_behind_tabs = false;
    // Its clFinish and blocking calls wait only for commands that no thread has flushed.
    bool finish_skips_flushed = false;
    // On a CPU, a thread that waits helps to run commands, and with an out-of-order queue in the
    // context it can end up waiting for itself.
    bool waiting_can_deadlock = false;
    // It reports accesses outside a buffer, which spare room would hide.
    bool sees_overruns = false;
    // It must not be called by two threads at once.
    bool single_threaded = false;
    // A sum of ExitFault.
    unsigned exit_faults = 0;

    // Whether a mapping leaves the other bytes of a whole buffer free for commands.
    bool maps_bytes_alone() const {
        return sub_buffers == SubBuffers::kernels_only || sub_buffers == SubBuffers::unsafe;
    }
};

Habits habits_of(const Platform& platform);

} // namespace clinch::inline v1::detail
