#include "driver/stacks.hpp"

#include <algorithm>
#include <cstdint>
#include <fstream>
#include <thread>

#ifdef __GLIBC__
#include <pthread.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>
#endif

namespace clinch::inline v1::detail {

#ifdef __GLIBC__
namespace {

// The folder has a link for each thread, beside its own two.
std::size_t thread_links() {
    struct stat status{};
    return stat("/proc/self/task", &status) == 0 ? status.st_nlink : 0;
}

// Linux refuses one mapping that is larger than the memory. Where address space itself is limited,
// the stacks of all workers together take at most an eighth of it.
std::size_t affordable_stack() {
    constexpr std::uint64_t most = std::uint64_t{2} << 30; // no compiler makes larger frames
    constexpr int strict_accounting = 2;
    const auto memory = static_cast<std::uint64_t>(sysconf(_SC_PHYS_PAGES)) *
                        static_cast<std::uint64_t>(sysconf(_SC_PAGESIZE));
    int overcommit = 0;
    std::ifstream("/proc/sys/vm/overcommit_memory") >> overcommit;
    std::uint64_t space = overcommit == strict_accounting ? memory : SIZE_MAX;
    for (const auto resource : {RLIMIT_AS, RLIMIT_DATA})
        if (rlimit limit{}; getrlimit(resource, &limit) == 0)
            space = std::min<std::uint64_t>(space, limit.rlim_cur);
    const unsigned workers = std::max(std::thread::hardware_concurrency(), 1U);
    return static_cast<std::size_t>(std::min({most, memory / 8, space / 8 / workers}) >> 20 << 20);
}

// Raises the default to `size`, or with `lower` lowers it. Returns the size before, or 0.
std::size_t set_default_stack(std::size_t size, bool lower) {
    pthread_attr_t defaults;
    if (pthread_getattr_default_np(&defaults) != 0)
        return 0;
    std::size_t before = 0;
    pthread_attr_getstacksize(&defaults, &before);
    if ((lower || size > before) && (pthread_attr_setstacksize(&defaults, size) != 0 ||
                                     pthread_setattr_default_np(&defaults) != 0))
        before = 0;
    pthread_attr_destroy(&defaults);
    return before;
}

} // namespace

LargeStacks::LargeStacks() noexcept : threads_before_(thread_links()) {
    const std::size_t wanted = affordable_stack();
    if (const std::size_t before = set_default_stack(wanted, false); before != 0) {
        usual_ = before;
        large_ = wanted;
    }
}

LargeStacks::~LargeStacks() {
    if (large_ > usual_)
        set_default_stack(usual_, true);
}

std::size_t LargeStacks::size_for(unsigned workers) const noexcept {
    return thread_links() >= threads_before_ + workers ? std::max(large_, usual_) : usual_;
}
#else
LargeStacks::LargeStacks() noexcept = default;
LargeStacks::~LargeStacks() = default;
std::size_t LargeStacks::size_for(unsigned /*workers*/) const noexcept { return usual_; }
#endif

} // namespace clinch::inline v1::detail
