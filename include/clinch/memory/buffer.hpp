#pragma once

#include <clinch/memory/host.hpp>
#include <clinch/memory/region.hpp>

namespace clinch::inline v1 {

/// What kernels may do with a buffer or image. The host may always read and write.
enum class Access : std::uint8_t { read_write, read_only, write_only };

/// How memory is made. An `Access` converts to it.
struct MemoryFlags {
    /// With `more` bits for the driver, such as `CL_MEM_ALLOC_HOST_PTR` or a vendor's own.
    MemoryFlags(Access allowed = Access::read_write, cl_mem_flags more = 0) noexcept
        : access(allowed), extra(more) {}
    Access access;      ///< What kernels may do with it.
    cl_mem_flags extra; ///< Bits that are passed on. Memory that has any is not pooled.
};

namespace detail {

struct BufferState;

// A count of elements and the size of one. Bounds are checked, and told, in elements.
struct Elements {
    std::size_t count, size;
};

// A buffer without its type. The state is null in one that is default-made or moved from.
class CLINCH_API RawBuffer {
public:
    static RawBuffer allocate(const Queue& queue, Elements n, MemoryFlags flags, bool zero,
                              Caller caller);
    static RawBuffer upload(const Queue& queue, const void* data, Elements n, MemoryFlags flags,
                            Caller caller);
    static RawBuffer wrap(const Queue& queue, const HostMemory& host, Elements n, MemoryFlags flags,
                          Caller caller);
    static RawBuffer adopt(const Queue& queue, cl_mem raw, Caller caller);

    std::size_t bytes() const noexcept;
    Access access() const noexcept;
    const Queue& queue(Caller caller) const;
    cl_mem native(Caller caller) const;
    RawBuffer slice(std::size_t offset, Elements n, Caller caller) const;
    RawBuffer on(const Queue& queue, Caller caller) const;
    const RawBuffer& as(std::size_t size, Caller caller) const;
    std::optional<std::ptrdiff_t> overlap(const RawBuffer& other) const noexcept;
    // Whether kernels find it at a multiple of so many bytes, a power of two up to 128.
    bool is_aligned_to(std::size_t size) const noexcept;

    void read(void* data, std::size_t offset, Elements n, Caller caller) const;
    void write(const void* data, std::size_t offset, Elements n, Caller caller) const;
    Event read_async(const HostMemory& host, std::size_t offset, Elements n, Caller caller) const;
    Event write_async(const HostMemory& host, std::size_t offset, Elements n, Caller caller) const;
    void start(bool writes, const void* data, std::size_t offset, Elements n, Caller caller) const;
    void fill(const void* value, std::size_t size, Caller caller) const;
    void copy_to(const RawBuffer& target, std::size_t size, Caller caller) const;
    HostMemory map(bool writable, std::size_t alignment, Caller caller) const;

    // The event is empty if it has `waited`.
    Event move_rect(bool writes, const void* data, Elements n, const Region& region,
                    const Extent& layout, bool waited, Caller caller) const;
    void copy_rect_to(const RawBuffer& target, std::size_t size, const Region& region,
                      const Extent& layout, const Origin& to, const Extent& target_layout,
                      Caller caller) const;

    std::shared_ptr<BufferState> state;
};

// Asks for large pages under memory that is about to be touched for the first time. Returns `data`.
CLINCH_API void* prepare_to_fill(void* data, std::size_t bytes) noexcept;

#ifdef __GLIBCXX__
inline constexpr bool may_copy_room = true; // it is the library on which that is tested
#else
inline constexpr bool may_copy_room = false;
#endif

// A vector whose elements are all about to be overwritten. Zeroing them would take several times as
// long as the transfer, so it gets its size by copying its room onto itself, which memmove skips.
template <class T>
std::vector<T> fresh_vector(std::size_t count) {
    std::vector<T> data;
    data.reserve(count);
    T* room = static_cast<T*>(prepare_to_fill(data.data(), count * sizeof(T)));
    if constexpr (may_copy_room && std::is_copy_assignable_v<T> &&
                  (std::is_trivially_default_constructible_v<T> ||
                   !std::is_default_constructible_v<T>))
        data.insert(data.end(), room, room + count);
    else
        data.resize(count);
    return data;
}

} // namespace detail

/// An array on the device. Copies share it, and its uses keep their order across queues.
template <class T>
class Buffer {
    static_assert(std::is_trivially_copyable_v<T>,
                  "this type cannot be copied byte by byte, so a buffer cannot hold it: remove its "
                  "own copy constructor, assignment, destructor and virtual functions, or those of "
                  "its members");
    static_assert(Element<T> || !std::is_trivially_copyable_v<T>,
                  "a buffer holds plain data: no bool, no pointers, nothing const");

public:
    /// The type of the elements.
    using value_type = T;

    /// An empty buffer on no queue.
    Buffer() = default;
    /// False if it is on no queue: default-made or moved from.
    explicit operator bool() const noexcept { return raw_.state != nullptr; }
    /// `count` zeroed elements.
    Buffer(const Queue& queue, std::size_t count, MemoryFlags flags = {}, Caller caller = {})
        : raw_(Raw::allocate(queue, {count, sizeof(T)}, flags, true, caller)) {}
    /// `count` elements with whatever the memory held.
    Buffer(const Queue& queue, std::size_t count, Uninitialized, MemoryFlags flags = {},
           Caller caller = {})
        : raw_(Raw::allocate(queue, {count, sizeof(T)}, flags, false, caller)) {}
    /// A copy of host data.
    Buffer(const Queue& queue, std::span<const T> data, MemoryFlags flags = {}, Caller caller = {})
        : raw_(Raw::upload(queue, data.data(), elements(data), flags, caller)) {}
    /// A buffer over the caller's memory, which must outlive it. The memory holds the results while
    /// it is mapped, and once the last handle has gone.
    static Buffer wrap(const Queue& queue, std::span<T> data, MemoryFlags flags = {},
                       Caller caller = {}) {
        return wrap(queue, data, nullptr, flags, caller);
    }
    /// The same, holding `owner` for as long as it may touch the memory.
    static Buffer wrap(const Queue& queue, std::span<T> data, std::shared_ptr<void> owner,
                       MemoryFlags flags = {}, Caller caller = {}) {
        return Buffer(
            Raw::wrap(queue, {std::move(owner), data.data()}, elements(data), flags, caller));
    }
    /// The buffer behind a raw handle. The caller keeps their own reference.
    static Buffer adopt(const Queue& queue, cl_mem raw, Caller caller = {}) {
        return Buffer(Raw::adopt(queue, raw, caller).as(sizeof(T), caller));
    }
    /// The raw handle, null if the buffer is empty. Its memory will not go back to the pool. A
    /// slice has one only if it starts at a multiple of `Device::alignment()` bytes.
    cl_mem native(Caller caller = {}) const { return raw_.native(caller); }

    /// The number of elements.
    std::size_t size() const noexcept { return raw_.bytes() / sizeof(T); }
    /// The number of bytes.
    std::size_t size_bytes() const noexcept { return raw_.bytes(); }
    /// Whether there are no elements.
    bool empty() const noexcept { return raw_.bytes() == 0; }
    /// What kernels may do with it; anything, if it is empty.
    Access access() const noexcept { return raw_.access(); }
    /// The queue that its transfers go on.
    const Queue& queue(Caller caller = {}) const { return raw_.queue(caller); }

    /// The same memory, with its transfers on another queue of its context.
    [[nodiscard]] Buffer on(const Queue& queue, Caller caller = {}) const {
        return Buffer(raw_.on(queue, caller));
    }
    /// Part of the same memory, from any element on. The first launch on one that no sub-buffer can
    /// serve builds the program once more.
    Buffer slice(std::size_t offset, std::size_t count, Caller caller = {}) const {
        return Buffer(raw_.slice(offset, {count, sizeof(T)}, caller));
    }
    /// The same bytes as elements of another type.
    template <class U>
    Buffer<U> as(Caller caller = {}) const {
        return Buffer<U>(raw_.as(sizeof(U), caller));
    }

    /// If the two share any bytes, how many bytes after this one's start the other starts.
    template <class U>
    std::optional<std::ptrdiff_t> overlap(const Buffer<U>& other) const noexcept {
        return raw_.overlap(other.raw_);
    }

    /// All elements, once the commands before this have ended.
    std::vector<T> download(Caller caller = {}) const {
        auto data = detail::fresh_vector<T>(size());
        read(data, 0, caller);
        return data;
    }
    /// The same in pinned memory, which is reused once it is dropped. In a loop this is the
    /// quickest.
    Pinned<T> download_pinned(Caller caller = {}) const {
        const auto data = empty() ? Pinned<T>() : Pinned<T>(queue(), size(), uninitialized, caller);
        read(data, 0, caller);
        return data;
    }
    /// Fills `data` with the elements from `offset` on.
    void read(std::span<T> data, std::size_t offset = 0, Caller caller = {}) const {
        raw_.read(data.data(), offset, elements(data), caller);
    }
    /// Stores `data` from `offset` on. The memory is the caller's again when this returns. Up to
    /// 32 KiB are copied, so that the call does not wait, unless the buffer is wrapped or its raw
    /// handle is out.
    void write(std::span<const T> data, std::size_t offset = 0, Caller caller = {}) const {
        raw_.write(data.data(), offset, elements(data), caller);
    }
    /// Enqueues setting every element.
    void fill(const T& value, Caller caller = {}) const { raw_.fill(&value, sizeof(T), caller); }
    /// Enqueues a copy to the start of `target`. To another context it goes through the host, and
    /// waits.
    void copy_to(const Buffer& target, Caller caller = {}) const {
        raw_.copy_to(target.raw_, sizeof(T), caller);
    }

    /// The elements in host memory, with no copy where the device shares it. Until the mapping
    /// goes, commands on these elements are refused.
    [[nodiscard]] Mapping<T> map(Caller caller = {}) const {
        return {raw_.map(true, alignof(T), caller), size()};
    }
    /// The same for reading only; commands that only read are still allowed.
    [[nodiscard]] Mapping<const T> map_read(Caller caller = {}) const {
        return {raw_.map(false, alignof(T), caller), size()};
    }

    /// Starts a download and returns at once.
    [[nodiscard]] Download<T> download_async(Caller caller = {}) const {
        auto data = std::make_shared<std::vector<T>>(detail::fresh_vector<T>(size()));
        return {data, raw_.read_async({data, data->data()}, 0, elements(*data), caller)};
    }
    /// Starts a read into pinned memory, which it keeps alive. Wait before looking at that.
    [[nodiscard]] Event read_async(const Pinned<T>& data, std::size_t offset = 0,
                                   Caller caller = {}) const {
        return raw_.read_async(data.memory_, offset, elements(data), caller);
    }
    /// Starts a write from pinned memory, which it keeps alive. Wait before changing that.
    [[nodiscard]] Event write_async(const Pinned<T>& data, std::size_t offset = 0,
                                    Caller caller = {}) const {
        return raw_.write_async(data.memory_, offset, elements(data), caller);
    }
    /// Starts a read into memory that the caller lends: `read_async(lend(data))`.
    Event read_async(Loan<T> data, std::size_t offset = 0, Caller caller = {}) const {
        return raw_.read_async({nullptr, data.memory.data()}, offset, elements(data.memory),
                               caller);
    }
    /// Starts a write from memory that the caller lends: `write_async(lend(data))`.
    Event write_async(Loan<const T> data, std::size_t offset = 0, Caller caller = {}) const {
        return raw_.write_async({nullptr, const_cast<T*>(data.memory.data())}, offset,
                                elements(data.memory), caller);
    }
    /// `read_async` with no event, which spares a GPU some microseconds. The loan lasts until a
    /// wait for the queue returns.
    void start_read(Loan<T> data, std::size_t offset = 0, Caller caller = {}) const {
        raw_.start(false, data.memory.data(), offset, elements(data.memory), caller);
    }
    /// `write_async` with no event, likewise.
    void start_write(Loan<const T> data, std::size_t offset = 0, Caller caller = {}) const {
        raw_.start(true, data.memory.data(), offset, elements(data.memory), caller);
    }
    /// Starts a write from a vector that it owns: move one in, or it is copied.
    Event write_async(std::vector<T> data, std::size_t offset = 0, Caller caller = {}) const {
        const auto owned = std::make_shared<std::vector<T>>(std::move(data));
        return raw_.write_async({owned, owned->data()}, offset, elements(*owned), caller);
    }

    /// Reads a region of this buffer, seen as a grid of size `layout`, into `data` without gaps.
    void read_rect(std::span<T> data, const Region& region, const Extent& layout,
                   Caller caller = {}) const {
        raw_.move_rect(false, data.data(), elements(data), region, layout, true, caller);
    }
    /// Writes `data` to a region of this buffer, seen as a grid of size `layout`.
    void write_rect(std::span<const T> data, const Region& region, const Extent& layout,
                    Caller caller = {}) const {
        raw_.move_rect(true, data.data(), elements(data), region, layout, true, caller);
    }
    /// Starts such a read, into memory that the caller lends.
    Event read_rect_async(Loan<T> data, const Region& region, const Extent& layout,
                          Caller caller = {}) const {
        return raw_.move_rect(false, data.memory.data(), elements(data.memory), region, layout,
                              false, caller);
    }
    /// Starts such a write, from memory that the caller lends.
    Event write_rect_async(Loan<const T> data, const Region& region, const Extent& layout,
                           Caller caller = {}) const {
        return raw_.move_rect(true, data.memory.data(), elements(data.memory), region, layout,
                              false, caller);
    }
    /// Enqueues a copy of a region to the position `to` in another grid.
    void copy_rect_to(const Buffer& target, const Region& region, const Extent& layout,
                      const Origin& to, const Extent& target_layout, Caller caller = {}) const {
        raw_.copy_rect_to(target.raw_, sizeof(T), region, layout, to, target_layout, caller);
    }

    /// @cond
    explicit Buffer(detail::RawBuffer raw) noexcept : raw_(std::move(raw)) {}
    friend const detail::RawBuffer& raw_of(const Buffer& buffer) noexcept { return buffer.raw_; }
    /// @endcond

private:
    template <class>
    friend class Buffer;
    using Raw = detail::RawBuffer;
    static detail::Elements elements(const auto& range) { return {range.size(), sizeof(T)}; }

    Raw raw_;
};

} // namespace clinch::inline v1
