#pragma once

#include <clinch/queue/queue.hpp>

namespace clinch::inline v1 {

namespace detail {
CLINCH_API void* allocate_svm(const Queue& queue, std::size_t count, std::size_t size,
                              std::size_t alignment, Caller caller);
CLINCH_API void free_svm(const Queue& queue, void* data) noexcept;
} // namespace detail

/// A standard allocator of shared virtual memory, whose addresses hold on the device too. The host
/// may use the memory except between a launch on it and the next wait.
template <class T>
class SvmAllocator {
public:
    /// @cond
    using value_type = T;
    using propagate_on_container_move_assignment = std::true_type;
    using propagate_on_container_swap = std::true_type;
    /// @endcond

    /// An allocator for the queue's context.
    explicit SvmAllocator(const Queue& queue, Caller caller = {})
        : queue_(queue), caller_(caller) {}
    /// The same allocator for another type.
    template <class U>
    SvmAllocator(const SvmAllocator<U>& other) noexcept
        : queue_(other.queue_), caller_(other.caller_) {}

    /// Memory for `count` elements. Throws `Error` if the device has no shared virtual memory.
    T* allocate(std::size_t count) {
        return static_cast<T*>(detail::allocate_svm(queue_, count, sizeof(T), alignof(T), caller_));
    }
    /// Frees the memory once the launches on it have ended.
    void deallocate(T* data, std::size_t) noexcept { detail::free_svm(queue_, data); }
    /// Whether each can free what the other allocated.
    template <class U>
    bool operator==(const SvmAllocator<U>& other) const noexcept {
        return queue_.context() == other.queue_.context();
    }

private:
    template <class>
    friend class SvmAllocator;
    Queue queue_;
    Caller caller_;
};

/// A vector that a kernel takes for a `global T*`.
template <class T>
using SvmVector = std::vector<T, SvmAllocator<T>>;

/// A pointer into memory from an `SvmAllocator`, as a kernel argument.
template <class T>
struct SvmPointer {
    const T* address; ///< Where it points.
};

/// Marks a pointer as one into shared virtual memory. A launch checks that it is.
template <class T>
SvmPointer<T> svm(const T* address) noexcept {
    return {address};
}

} // namespace clinch::inline v1
