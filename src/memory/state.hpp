#pragma once

#include "queue/submit.hpp"

#include <clinch/memory/image.hpp>

namespace clinch::detail {

// Never repeats, unlike the address in a handle.
std::uint64_t next_identity() noexcept;

// Where a command finds some bytes.
struct Place {
    cl_mem handle;
    std::size_t offset;
    Handle<cl_mem> owned = {}; // a sub-buffer that was made for the command
};

// One allocation of the driver's, shared by all slices and views of it.
struct Memory {
    struct Mapped {
        std::size_t offset, bytes;
        bool writable;
        bool operator==(const Mapped&) const = default;
    };

    Memory(const Context& owner, Handle<cl_mem> owned, std::size_t size, Access allowed)
        : context(owner), handle(std::move(owned)), bytes(size), access(allowed) {}
    ~Memory();

    // Maps a range, which is at `place`, and waits for it; enqueues the end of that.
    void* map(const Queue& queue, const Mapped& range, const Place& place, Caller caller);
    void unmap(const Queue& queue, const Mapped& range, const Place& place, void* data);

    Context context;
    Handle<cl_mem> handle;
    std::size_t bytes;
    Access access;
    std::uint64_t identity = next_identity();
    bool counted = false;            // in the pool's live bytes
    bool pooled = false;             // goes back to the pool, unless `raw`
    std::atomic<bool> raw{false};    // the user has its handle
    std::uintptr_t host = 0;         // the address of the user's memory, if it wraps some
    std::optional<Queue> wraps_host; // the queue that brings results back to the user's memory

    // Guarded by the context's mutex.
    Use use;
    std::vector<Mapped> mapped;
};

struct BufferState {
    Queue queue;
    std::shared_ptr<Memory> memory; // null if the buffer is empty
    std::size_t offset = 0, bytes = 0;
    // For kernels, mappings and native(), if this is less than the whole.
    Handle<cl_mem> part = {};
    std::uint64_t identity = 0;

    cl_mem handle() const noexcept { return part ? part.get() : memory->handle.get(); }
    // For a transfer. It goes to the whole allocation, which drivers handle best, unless a part of
    // that is mapped: then any use of the whole is undefined, and only other parts may be used.
    Place place(std::size_t from, std::size_t count, Caller caller) const;
    // Whether the host has mapped these bytes in a way that forbids the command.
    bool blocked_by_mapping(std::size_t from, std::size_t count, bool writes) const;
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
    ImageKind kind;
    Extent size;
    ImageFormat format;
    std::size_t pixel_size;

    Use& use() const noexcept {
        return stand_in ? stand_in->memory->use : backing ? backing->memory->use : memory->use;
    }
};

struct SamplerState {
    Context context;
    Handle<cl_sampler> handle;
};

cl_mem_flags flags_of(Access access) noexcept;
// count * size, or an error if it overflows or is more than the device allows at once.
std::size_t allocation_size(const Device& device, Elements n, Caller caller);
// clCreateBuffer, once more after emptying the pool if memory ran out.
Handle<cl_mem> create_buffer(const Queue& queue, cl_mem_flags flags, std::size_t bytes, void* host,
                             Caller caller);
Handle<cl_mem> create_sub_buffer(const Memory& whole, const cl_buffer_region& region,
                                 Caller caller);
// The one Memory of a raw handle, which must be of the queue's context.
std::shared_ptr<Memory> adopt_memory(const Queue& queue, cl_mem raw, Caller caller);
// Notes that the user holds the raw handle.
void hand_out(const std::shared_ptr<Memory>& memory);
void require_same_context(const Queue& a, const Queue& b, std::string_view what, Caller caller);
void check_bounds(std::size_t bytes, std::size_t offset, Elements n, std::string_view what,
                  Caller caller);
// Checks that the region lies in the whole, and returns its count of elements.
std::size_t check_region(const Region& region, const Extent& whole, Caller caller);

} // namespace clinch::detail
