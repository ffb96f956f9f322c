#pragma once

#include "queue/state.hpp"

#include <clinch/memory/image.hpp>

#include <exception>

namespace clinch::inline v1::detail {

// Never repeats, unlike the address in a handle.
std::uint64_t next_identity() noexcept;

// A memory object of the driver's: a buffer, a sub-buffer or an image. Commands own these and never
// a Memory, so that the users' last handle still goes when they drop it.
//
// A command counts as using all of the object that it names, since the specification allows
// nothing else on a buffer while its sub-buffers are written.
//
// A buffer from the pool may be larger than was asked for. Before the user sees its handle, it
// moves to one of the exact size, by a command that writes all of it. So other commands ask for the
// handle only in their work, which runs either before that command's or after it.
class Storage : public Footprint {
public:
    Storage(Handle<cl_mem> owned, std::shared_ptr<History> uses, std::size_t bytes);
    // A view of some of another's bytes, which cannot move any more: a sub-buffer, or an image over
    // a buffer. With no handle, it is a slice whose commands use the whole.
    Storage(Handle<cl_mem> owned, std::shared_ptr<const Storage> viewed, std::size_t first,
            std::size_t bytes, const Queue& queue);
    // A slice with a new sub-buffer.
    Storage(std::shared_ptr<const Storage> viewed, std::size_t first, std::size_t bytes,
            const Queue& queue, Caller caller);
    Storage(const Storage&) = delete;
    Storage& operator=(const Storage&) = delete;
    ~Storage();

    bool has_handle() const noexcept { return current_.load(std::memory_order_relaxed) != nullptr; }
    cl_mem handle() const {
        cl_mem own = current_.load(std::memory_order_acquire);
        const bool stale = cut_from_ != nullptr && cut_from_ != whole->handle();
        return own != nullptr && !stale ? own : late_sub_buffer();
    }
    // Returns the handle that it had.
    Handle<cl_mem> move_to(Handle<cl_mem> other) const;

    const std::shared_ptr<const Storage> whole; // of a view
    const std::uint64_t identity = next_identity();

private:
    // Of this slice, and the handle that it is cut from.
    std::pair<Handle<cl_mem>, cl_mem> new_sub_buffer(Caller caller) const;
    // For a slice that has none, or one of what the whole was before it moved.
    cl_mem late_sub_buffer() const;

    mutable std::mutex mutex_; // guards `owned_` and `late_`
    mutable Handle<cl_mem> owned_, late_;
    mutable std::atomic<cl_mem> current_;
    cl_mem cut_from_ = nullptr;
    std::shared_ptr<Scheduler> keeper_; // set if the driver would free it under its commands
};

using StoragePointer = std::shared_ptr<const Storage>;

// Where a command finds some bytes.
struct Place {
    StoragePointer storage; // that it counts as using, and that keeps `through` alive
    const Storage* through; // that or its whole
    std::size_t offset;

    cl_mem handle() const { return through->handle(); }
};

// One allocation as its users hold it, shared by all slices and views of it.
class Memory {
public:
    struct Mapped {
        std::size_t offset, bytes;
        bool writable;
        bool operator==(const Mapped&) const = default;
    };

    Memory(const Context& owner, StoragePointer owned, std::size_t size, Access allowed)
        : context(owner), storage(std::move(owned)), bytes(size), access(allowed),
          may_move_(storage->end != size) {}
    Memory(const Memory&) = delete;
    Memory& operator=(const Memory&) = delete;
    ~Memory();

    // What commands on these bytes count as using. It may be more than they.
    StoragePointer slice(const cl_buffer_region& region, const Queue& queue, Caller caller) const;
    // The address of the user's memory if the driver works on that, or else 0.
    std::uintptr_t lent() const noexcept {
        return mirrors ? 0 : reinterpret_cast<std::uintptr_t>(host);
    }
    // Moves it to a buffer of its exact size, unless it is mapped or lent, or may wait for the
    // host. After this its handle never changes.
    void settle(const Queue& queue, Caller caller);
    // While the result lives, it does not move.
    [[nodiscard]] std::shared_ptr<void> hold_still();
    void note_mapped(const Mapped& range);
    void note_unmapped(const Mapped& range);
    bool has_mappings() const noexcept { return mappings_ != 0; }
    // Whether the host has mapped these bytes in a way that forbids a command.
    bool blocked_by_mapping(std::size_t offset, std::size_t count, bool writes) const;

    // Fixed before it is shared.
    Context context;
    StoragePointer storage;
    std::size_t bytes;
    Access access;
    bool host_writes = true;          // no flag forbids that
    bool counted = false;             // in the pool's live bytes
    bool pooled = false;              // goes back to the pool, unless it is `raw` or has moved
    bool is_own_image = false;        // made by Clinch, and not over a buffer
    std::byte* host = nullptr;        // the user's memory, if it wraps some
    std::shared_ptr<void> host_owner; // of that, if they gave one
    bool mirrors = false;             // it is a copy of that, of which the driver knows nothing
    std::uint64_t first_writes = 0;   // those that made the copy
    std::optional<Queue> wraps_host;  // the queue that brings results back to the user's memory

    std::atomic<bool> raw{false}; // the user has its handle
    std::atomic<bool> moved{false};
    std::atomic<bool> written_late{false}; // a write has returned before its command had ended

private:
    void bring_back() const;

    int exceptions_at_birth_ = std::uncaught_exceptions();
    std::atomic<bool> may_move_;
    std::mutex moving_; // guards `holds_`, and is held through a move
    std::size_t holds_ = 0;
    mutable std::mutex mutex_;
    std::vector<Mapped> mapped_;
    std::atomic<std::size_t> mappings_{0};
};

// Where a buffer starts, in a form that tells which buffers share bytes.
struct Address {
    const Memory* space; // null for all that wrap the user's memory, which two of them may share
    std::uintptr_t first;
};

struct BufferState {
    Queue queue;
    std::shared_ptr<Memory> memory; // null if the buffer is empty
    StoragePointer storage;         // the memory's, or for a slice that of Memory::slice
    std::size_t offset = 0, bytes = 0;

    Address address() const noexcept {
        return {memory->host != nullptr ? nullptr : memory.get(),
                reinterpret_cast<std::uintptr_t>(memory->host) + offset};
    }
    // If the two share any bytes, how many bytes after this one's start the other starts.
    std::optional<std::ptrdiff_t> overlap(const BufferState& other) const noexcept;
    // Whether a memory object of the driver's can start where it does.
    bool is_aligned() const { return offset == 0 || offset % queue.device().alignment() == 0; }
    // Whether its storage's handle starts where it does.
    bool has_handle() const { return storage->has_handle() && storage->begin == offset; }
    // Whether a command may reach it through the handle of the whole memory.
    bool may_use_whole() const;
    // For a transfer. While other bytes of the storage are mapped, any use of it is undefined, so
    // then a sub-buffer is made for the purpose.
    Place place(std::size_t from, std::size_t count, Caller caller) const;
    bool blocked_by_mapping(std::size_t from, std::size_t count, bool writes) const {
        return memory->has_mappings() && memory->blocked_by_mapping(offset + from, count, writes);
    }
    void refuse_if_mapped(std::size_t from, std::size_t count, bool writes, Caller caller) const;
};

struct ImageState {
    Queue queue;
    // Of an image over a buffer. All transfers are that buffer's, since drivers get the image's
    // wrong.
    std::shared_ptr<BufferState> backing;
    // What the driver's image lies over instead, if it cannot lie over `backing`.
    std::shared_ptr<BufferState> stand_in;
    std::shared_ptr<Memory> memory;
    StoragePointer storage; // the memory's, or for an image over a buffer a view of that
    ImageKind kind;
    Extent size;
    ImageFormat format;
    std::size_t pixel_size;
};

struct SamplerState : std::enable_shared_from_this<SamplerState> {
    SamplerState(const Context& owner, Handle<cl_sampler> owned)
        : context(owner), handle(std::move(owned)) {}

    Context context;
    Handle<cl_sampler> handle;
};

cl_mem_flags flags_of(Access access) noexcept;
inline bool lets_host_write(cl_mem_flags flags) noexcept {
    return (flags & (CL_MEM_HOST_READ_ONLY | CL_MEM_HOST_NO_ACCESS)) == 0;
}
// Refuses extra bits that Clinch sets itself.
cl_mem_flags flags_of(MemoryFlags flags, Caller caller);
// count * size, or an error if it overflows or is more than the device allows at once. Extra flags
// may lift that limit, as one of Intel's does, so with those it is the driver's to refuse.
std::size_t allocation_size(const Queue& queue, Elements n, MemoryFlags flags, Caller caller);
// clCreateBuffer, once more after emptying the pool if memory ran out.
Handle<cl_mem> create_buffer(const Queue& queue, cl_mem_flags flags, std::size_t bytes, void* host,
                             Caller caller);
// The one Memory of a raw handle, which must be of the queue's context.
std::shared_ptr<Memory> adopt_memory(const Queue& queue, cl_mem raw, Caller caller);
// Readies the memory for a user who takes its raw handle.
void hand_out(const BufferState& buffer, Caller caller);
void require_same_context(const Queue& a, const Queue& b, std::string_view what, Caller caller);
void check_bounds(std::size_t bytes, std::size_t offset, Elements n, std::string_view what,
                  Caller caller);
// Checks that the region lies in the whole, and returns its count of elements.
std::size_t check_region(const Region& region, const Extent& whole, Caller caller);

} // namespace clinch::inline v1::detail
