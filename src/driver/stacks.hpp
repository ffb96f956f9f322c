#pragma once

#include <cstddef>

namespace clinch::inline v1::detail {

// While this lives, new threads get a large stack unless they ask for another size. PoCL's workers
// start while its devices are listed, and each must hold the private arrays of 4096 work-items.
// A stack is only address space until it is touched. Only glibc lets the default be changed.
class LargeStacks {
public:
    LargeStacks() noexcept;
    LargeStacks(const LargeStacks&) = delete;
    LargeStacks& operator=(const LargeStacks&) = delete;
    ~LargeStacks();

    // The stack of a driver's workers: the large one if as many threads have started meanwhile.
    // Otherwise the application has started the driver before, and they have the usual one.
    std::size_t size_for(unsigned workers) const noexcept;

private:
    std::size_t usual_ = std::size_t{8} << 20, large_ = 0, threads_before_ = 0;
};

} // namespace clinch::inline v1::detail
