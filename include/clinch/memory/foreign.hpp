// Commands that other code enqueues, in Clinch's order.
#pragma once

#include <clinch/memory/image.hpp>

namespace clinch::inline v1 {

/// A buffer or an image that foreign commands use; see `reads` and `writes`.
struct MemoryUse {
    detail::RawBuffer buffer; ///< Unless it is an image.
    Image image;              ///< Unless it is a buffer.
    bool writes;              ///< Whether they may change it.
};

/// Says that foreign commands only read a buffer.
template <class T>
MemoryUse reads(const Buffer<T>& buffer) {
    return {raw_of(buffer), {}, false};
}
/// Says that foreign commands may write a buffer, and read it too.
template <class T>
MemoryUse writes(const Buffer<T>& buffer) {
    return {raw_of(buffer), {}, true};
}
/// Says that foreign commands only read an image.
CLINCH_API MemoryUse reads(const Image& image, Caller caller = {});
/// Says that foreign commands may write an image, and read it too.
CLINCH_API MemoryUse writes(const Image& image, Caller caller = {});

/// The raw handles that `enqueue_foreign` lends to its function. They serve only during that call.
class CLINCH_API Foreign {
public:
    /// The queue for the commands, which runs them in order.
    cl_command_queue queue = nullptr;

    /// The memory of one of the named buffers. It starts at the first element, of a slice too, and
    /// may have spare room after the last.
    template <class T>
    cl_mem& operator[](const Buffer<T>& buffer) {
        return handle_of({raw_of(buffer), {}, false});
    }
    /// The memory of one of the named images.
    cl_mem& operator[](const Image& image) { return handle_of(reads(image, caller_)); }

    /// @cond
    Foreign(std::span<const MemoryUse> uses, std::vector<cl_mem> handles, Caller caller)
        : uses_(uses), handles_(std::move(handles)), caller_(caller) {}
    /// @endcond

private:
    cl_mem& handle_of(const MemoryUse& wanted);

    std::span<const MemoryUse> uses_;
    std::vector<cl_mem> handles_;
    Caller caller_;
};

/// Calls `enqueue` at once, on this thread, to put commands on a queue through the C API or another
/// library. They follow the earlier uses of the named memory, and later uses follow them, on any
/// queue. `name` is for messages and the profile. During
/// the call, use that memory through the lent handles alone.
CLINCH_API void enqueue_foreign(const Queue& queue, std::string_view name,
                                const std::vector<MemoryUse>& uses,
                                const std::function<void(Foreign&)>& enqueue, Caller caller = {});

} // namespace clinch::inline v1
