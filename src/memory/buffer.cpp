// Making buffers and views of them.
#include "driver/fail.hpp"
#include "driver/query.hpp"
#include "memory/pool.hpp"
#include "memory/transfer.hpp"
#include "queue/recorder.hpp"

#include <cstdlib>

namespace clinch::inline v1::detail {
namespace {

RawBuffer view(const Queue& queue, std::shared_ptr<Memory> memory, std::size_t offset,
               std::size_t bytes, StoragePointer part = {}) {
    if (memory && !part)
        part = memory->storage;
    return {std::make_shared<BufferState>(
        BufferState{queue, std::move(memory), std::move(part), offset, bytes})};
}

RawBuffer from_pool(const Queue& queue, std::size_t bytes, MemoryFlags flags, const void* contents,
                    Caller caller) {
    if (bytes == 0)
        return view(queue, nullptr, 0, 0);
    auto& pool = state_of(queue.context()).service<BufferPool>();
    return view(queue, pool.take(queue, bytes, flags, contents, caller), 0, bytes);
}

// A copy at creation needs no trip through the queue. That is quicker for a small buffer in host
// memory, and the only way that cannot wait for a gate.
bool copy_at_creation(const Queue& queue, std::size_t bytes) {
    constexpr std::size_t small = 256 << 10;
    return (bytes <= small && queue.device().unified_memory() && !recording() &&
            state_of(queue.context()).service<BufferPool>().may_copy_ahead(bytes)) ||
           is_gated(lane_of(queue));
}

} // namespace

RawBuffer RawBuffer::allocate(const Queue& queue, Elements n, MemoryFlags flags, bool zero,
                              Caller caller) {
    const std::size_t bytes = allocation_size(queue, n, flags, caller);
    // Behind a gate that fails, some drivers would fail the zeroing too.
    if (zero && bytes != 0 && is_gated(lane_of(queue))) {
        const std::unique_ptr<void, void (*)(void*)> zeros(std::calloc(bytes, 1), std::free);
        if (!zeros)
            throw std::bad_alloc();
        return from_pool(queue, bytes, flags, zeros.get(), caller);
    }
    auto buffer = from_pool(queue, bytes, flags, nullptr, caller);
    if (zero && bytes != 0)
        fill_buffer(*buffer.state, std::string(1, '\0'), Fill::of_new_buffer, caller);
    return buffer;
}

RawBuffer RawBuffer::upload(const Queue& queue, const void* data, Elements n, MemoryFlags flags,
                            Caller caller) {
    const std::size_t bytes = allocation_size(queue, n, flags, caller);
    if (!lets_host_write(flags.extra) || copy_at_creation(queue, bytes))
        return from_pool(queue, bytes, flags, data, caller);
    auto buffer = from_pool(queue, bytes, flags, nullptr, caller);
    if (bytes != 0)
        write_buffer(*buffer.state, data, 0, bytes, Fill::of_new_buffer, caller);
    return buffer;
}

RawBuffer RawBuffer::wrap(const Queue& queue, const HostMemory& host, Elements n, MemoryFlags flags,
                          Caller caller) {
    const std::size_t bytes = allocation_size(queue, n, flags, caller);
    if (!lets_host_write(flags.extra) || (flags.extra & CL_MEM_HOST_WRITE_ONLY) != 0)
        refuse(CL_INVALID_VALUE, caller,
               "wrapped memory is the host's own, so no flag may limit the host's access to it");
    if (bytes == 0)
        return view(queue, nullptr, 0, 0);
    // A device with memory of its own works on a copy anyway. Clinch makes that itself, since
    // NVIDIA's driver corrupts the heap when threads use such buffers.
    void* data = host.data;
    const bool mirrors = queue.device().kind() == DeviceKind::discrete_gpu;
    const auto in_place = [&] {
        auto storage = std::make_shared<Storage>(
            create_buffer(queue, flags_of(flags, caller) | CL_MEM_USE_HOST_PTR, bytes, data,
                          caller),
            new_history(), bytes);
        return view(
            queue,
            std::make_shared<Memory>(queue.context(), std::move(storage), bytes, flags.access), 0,
            bytes);
    };
    RawBuffer buffer = mirrors ? upload(queue, data, n, flags, caller) : in_place();
    Memory& memory = *buffer.state->memory;
    memory.wraps_host = queue;
    memory.host = static_cast<std::byte*>(data);
    memory.host_owner = host.owner;
    memory.mirrors = mirrors;
    memory.first_writes =
        writes_so_far(*state_of(queue.context()).scheduler, *memory.storage->history);
    return buffer;
}

RawBuffer RawBuffer::adopt(const Queue& queue, cl_mem raw, Caller caller) {
    auto handle = Handle<cl_mem>::retain(raw, caller);
    const auto& get = api().clGetMemObjectInfo;
    if (query<cl_mem_object_type>(caller, get, raw, CL_MEM_TYPE) != CL_MEM_OBJECT_BUFFER)
        refuse(CL_INVALID_MEM_OBJECT, caller,
               "the handle is no buffer; for an image, use Image::adopt");
    const auto bytes = query<std::size_t>(caller, get, raw, CL_MEM_SIZE);
    auto* whole = query<cl_mem>(caller, get, raw, CL_MEM_ASSOCIATED_MEMOBJECT);
    const auto memory = adopt_memory(queue, whole != nullptr ? whole : raw, caller);
    if (whole == nullptr)
        return view(queue, memory, 0, memory->bytes);
    const auto offset = query<std::size_t>(caller, get, raw, CL_MEM_OFFSET);
    return view(
        queue, memory, offset, bytes,
        std::make_shared<Storage>(std::move(handle), memory->storage, offset, bytes, queue));
}

std::size_t RawBuffer::bytes() const noexcept { return state ? state->bytes : 0; }

Access RawBuffer::access() const noexcept {
    return bytes() != 0 ? state->memory->access : Access::read_write;
}

const Queue& RawBuffer::queue(Caller caller) const {
    if (!state)
        refuse(CL_INVALID_MEM_OBJECT, caller,
               "the buffer has no queue: it is default-made or moved from");
    return state->queue;
}

cl_mem RawBuffer::native(Caller caller) const {
    if (bytes() == 0)
        return nullptr;
    if (!state->is_aligned())
        refuse(CL_MISALIGNED_SUB_BUFFER_OFFSET, caller,
               "this slice has no raw handle: it starts at byte {}, and on {} one must start at a "
               "multiple of {}; enqueue_foreign lends one for any slice",
               state->offset, state->queue.device().name(), state->queue.device().alignment());
    hand_out(*state, caller);
    return state->storage->handle();
}

RawBuffer RawBuffer::slice(std::size_t offset, Elements n, Caller caller) const {
    check_bounds(bytes(), offset, n, "a slice", caller);
    if (n.count * n.size == bytes())
        return *this;
    if (n.count == 0)
        return view(state->queue, nullptr, 0, 0);
    const cl_buffer_region region{state->offset + (offset * n.size), n.count * n.size};
    return view(state->queue, state->memory, region.origin, region.size,
                state->memory->slice(region, state->queue, caller));
}

RawBuffer RawBuffer::on(const Queue& queue, Caller caller) const {
    state_of(queue, caller);
    if (bytes() == 0)
        return view(queue, nullptr, 0, 0);
    require_same_context(state->queue, queue, "moving a buffer to a queue", caller);
    return view(queue, state->memory, state->offset, state->bytes, state->storage);
}

std::optional<std::ptrdiff_t> RawBuffer::overlap(const RawBuffer& other) const noexcept {
    if (bytes() == 0 || other.bytes() == 0)
        return std::nullopt;
    return state->overlap(*other.state);
}

bool RawBuffer::is_aligned_to(std::size_t size) const noexcept {
    return bytes() == 0 || (state->memory->lent() | state->offset) % size == 0;
}

const RawBuffer& RawBuffer::as(std::size_t size, Caller caller) const {
    if (bytes() % size != 0)
        refuse(CL_INVALID_BUFFER_SIZE, caller,
               "a buffer of {} bytes is no whole number of {}-byte elements", bytes(), size);
    return *this;
}

} // namespace clinch::inline v1::detail
