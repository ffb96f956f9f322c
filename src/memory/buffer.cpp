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

RawBuffer from_pool(const Queue& queue, std::size_t bytes, Access access, const void* contents,
                    Caller caller) {
    if (bytes == 0)
        return view(queue, nullptr, 0, 0);
    auto& pool = state_of(queue.context()).service<BufferPool>();
    return view(queue, pool.take(queue, bytes, access, contents, caller), 0, bytes);
}

// A copy at creation needs no trip through the queue. That is quicker for a small buffer in host
// memory, and the only way that cannot wait for a gate.
bool copy_at_creation(const Queue& queue, std::size_t bytes) {
    constexpr std::size_t small = 256 << 10;
    return (bytes <= small && queue.device().unified_memory() && !recording() &&
            state_of(queue.context()).service<BufferPool>().may_copy_ahead(bytes)) ||
           is_gated(lane_of(queue));
}

void upload_now(const Queue& queue, const StoragePointer& storage, Caller caller) {
    const auto work = [handle = storage->handle.get()](Steps& steps) {
        steps([&](const Slot& s) {
            return loaded_api().clEnqueueMigrateMemObjects(s.queue, 1, &handle, 0, s.count, s.waits,
                                                           s.event);
        });
    };
    submit(lane_of(queue), {.name = "migrate",
                            .caller = caller,
                            .uses = {{storage, true}},
                            .work = work,
                            .essential = true,
                            .passes_held = true});
}

} // namespace

RawBuffer window(const BufferState& buffer, const Queue& queue, std::size_t offset,
                 std::size_t bytes) {
    return view(queue, buffer.memory, buffer.offset + offset, bytes, buffer.storage);
}

RawBuffer RawBuffer::allocate(const Queue& queue, Elements n, Access access, bool zero,
                              Caller caller) {
    const std::size_t bytes = allocation_size(queue.device(), n, caller);
    // Behind a gate that fails, some drivers would fail the zeroing too.
    if (zero && bytes != 0 && is_gated(lane_of(queue))) {
        const std::unique_ptr<void, void (*)(void*)> zeros(std::calloc(bytes, 1), std::free);
        if (!zeros)
            throw std::bad_alloc();
        return from_pool(queue, bytes, access, zeros.get(), caller);
    }
    auto buffer = from_pool(queue, bytes, access, nullptr, caller);
    if (zero && bytes != 0)
        fill_buffer(*buffer.state, std::string(1, '\0'), Fill::of_new_buffer, caller);
    return buffer;
}

RawBuffer RawBuffer::upload(const Queue& queue, const void* data, Elements n, Access access,
                            Caller caller) {
    const std::size_t bytes = allocation_size(queue.device(), n, caller);
    if (copy_at_creation(queue, bytes))
        return from_pool(queue, bytes, access, data, caller);
    auto buffer = from_pool(queue, bytes, access, nullptr, caller);
    if (bytes == 0)
        return buffer;
    const Transfer transfer{*buffer.state, Direction::to_device,
                            static_cast<std::byte*>(const_cast<void*>(data)), 0, bytes};
    if (!stage(transfer, caller)) {
        Command write = transfer.command(caller);
        write.blocking = write.essential = write.passes_held = true;
        submit(lane_of(queue), std::move(write));
    }
    return buffer;
}

RawBuffer RawBuffer::wrap(const Queue& queue, void* data, Elements n, Access access,
                          Caller caller) {
    const std::size_t bytes = allocation_size(queue.device(), n, caller);
    if (bytes == 0)
        return view(queue, nullptr, 0, 0);
    auto memory = std::make_shared<Memory>(
        queue.context(),
        std::make_shared<Storage>(
            create_buffer(queue, flags_of(access) | CL_MEM_USE_HOST_PTR, bytes, data, caller),
            new_history(), bytes),
        access);
    memory->wraps_host = queue;
    memory->host = reinterpret_cast<std::uintptr_t>(data);
    if (habits_of(queue.device()).uploads_lazily)
        upload_now(queue, memory->storage, caller);
    return view(queue, std::move(memory), 0, bytes);
}

RawBuffer RawBuffer::adopt(const Queue& queue, cl_mem raw, Caller caller) {
    auto handle = Handle<cl_mem>::retain(raw, caller);
    const auto& get = api().clGetMemObjectInfo;
    if (query<cl_mem_object_type>(caller, get, raw, CL_MEM_TYPE) != CL_MEM_OBJECT_BUFFER)
        refuse(CL_INVALID_MEM_OBJECT, caller,
               "the handle is no buffer; for an image, use Image::adopt");
    const auto bytes = query<std::size_t>(caller, get, raw, CL_MEM_SIZE);
    auto* whole = query<cl_mem>(caller, get, raw, CL_MEM_ASSOCIATED_MEMOBJECT);
    if (whole == nullptr)
        return view(queue, adopt_memory(queue, raw, caller), 0, bytes);
    const auto memory = adopt_memory(queue, whole, caller);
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

cl_mem RawBuffer::native() const {
    if (bytes() == 0)
        return nullptr;
    hand_out(state->memory);
    return state->storage->native();
}

RawBuffer RawBuffer::slice(std::size_t offset, Elements n, Caller caller) const {
    check_bounds(bytes(), offset, n, "a slice", caller);
    if (n.count * n.size == bytes())
        return *this;
    if (n.count == 0)
        return view(state->queue, nullptr, 0, 0);
    const cl_buffer_region region{state->offset + (offset * n.size), n.count * n.size};
    if (const Device& device = state->queue.device(); region.origin % device.alignment() != 0)
        refuse(CL_MISALIGNED_SUB_BUFFER_OFFSET, caller,
               "a slice on {} must be aligned to {} bytes, and this one starts at byte {} (element "
               "{}); read and write take any offset",
               device.name(), device.alignment(), region.origin, offset);
    return view(state->queue, state->memory, region.origin, region.size,
                state->memory->slice(region, state->queue, caller));
}

RawBuffer RawBuffer::on(const Queue& queue, Caller caller) const {
    if (bytes() == 0)
        return view(queue, nullptr, 0, 0);
    require_same_context(state->queue, queue, "moving a buffer to a queue", caller);
    return view(queue, state->memory, state->offset, state->bytes, state->storage);
}

std::optional<std::ptrdiff_t> RawBuffer::overlap(const RawBuffer& other) const noexcept {
    if (bytes() == 0 || other.bytes() == 0)
        return std::nullopt;
    // Two buffers over the user's memory may share it.
    const Memory& mine = *state->memory;
    const Memory& theirs = *other.state->memory;
    const auto shift = static_cast<std::ptrdiff_t>((theirs.host + other.state->offset) -
                                                   (mine.host + state->offset));
    if ((&mine != &theirs && (mine.host == 0 || theirs.host == 0)) ||
        (shift < 0 ? static_cast<std::size_t>(-shift) >= other.bytes()
                   : static_cast<std::size_t>(shift) >= bytes()))
        return std::nullopt;
    return shift;
}

const RawBuffer& RawBuffer::as(std::size_t size, Caller caller) const {
    if (bytes() % size != 0)
        refuse(CL_INVALID_BUFFER_SIZE, caller,
               "a buffer of {} bytes is no whole number of {}-byte elements", bytes(), size);
    return *this;
}

} // namespace clinch::inline v1::detail
