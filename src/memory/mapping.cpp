// Showing a buffer's bytes in host memory: through the driver's mapping, or as a copy.
#include "driver/fail.hpp"
#include "memory/stand_ins.hpp"
#include "memory/transfer.hpp"

#include <new>

namespace clinch::inline v1::detail {
namespace {

using Role = Command::Role;

// `undo` runs when the last copy of the mapping goes. If it throws, the range stays mapped, and
// later commands on it are refused.
template <class Undo>
HostMemory own_mapping(const RawBuffer& buffer, bool writable, void* data, Undo undo) {
    const Memory::Mapped range{buffer.state->offset, buffer.bytes(), writable};
    buffer.state->memory->note_mapped(range);
    const auto end = [state = buffer.state, range, undo](void*) {
        best_effort([&] {
            undo(*state);
            state->memory->note_unmapped(range);
        });
    };
    return {std::shared_ptr<void>(data, end), data};
}

HostMemory map_in_driver(const RawBuffer& buffer, bool writable, Caller caller) {
    const BufferState& state = *buffer.state;
    const bool has_own = state.has_handle();
    const auto still = state.memory->hold_still();
    cl_mem handle = (has_own ? state.storage : state.memory->storage)->handle();
    void* data = nullptr;
    const auto map = [&](const Slot& s) {
        cl_int code = CL_SUCCESS;
        data = loaded_api().clEnqueueMapBuffer(
            s.queue, handle, s.blocking, writable ? CL_MAP_READ | CL_MAP_WRITE : CL_MAP_READ,
            has_own ? 0 : state.offset, state.bytes, s.count, s.waits, s.event, &code);
        return code;
    };
    const auto own = [&] {
        const auto unmap = [handle, data](const Slot& s) {
            return loaded_api().clEnqueueUnmapMemObject(s.queue, handle, data, s.count, s.waits,
                                                        s.event);
        };
        return own_mapping(buffer, writable, data, [unmap, writable](const BufferState& mapped) {
            submit(lane_of(mapped.queue), {.name = "unmap",
                                           .role = Role::transfer,
                                           .bytes = mapped.bytes,
                                           .uses = {{mapped.storage, writable}},
                                           .work = [unmap](Steps& steps) { steps(unmap); },
                                           .essential = true});
        });
    };
    try {
        submit(lane_of(state.queue), {.name = "map",
                                      .role = Role::transfer,
                                      .caller = caller,
                                      .bytes = state.bytes,
                                      .uses = {{state.storage, writable}},
                                      .work = [&](Steps& steps) { steps(map); },
                                      .blocking = true});
    } catch (...) {
        if (data != nullptr) // an earlier command's failure is thrown; this unmaps again
            own();
        throw;
    }
    return own();
}

std::shared_ptr<void> allocate_aligned(std::size_t bytes) {
    static constexpr std::align_val_t widest_type{widest_alignment};
    return {::operator new(bytes, widest_type),
            [](void* data) { ::operator delete(data, widest_type); }};
}

// `in_place` puts the copy of wrapped memory where it is in the user's.
HostMemory map_as_copy(const RawBuffer& buffer, bool writable, bool in_place, Caller caller) {
    const BufferState& state = *buffer.state;
    const auto owner = in_place ? nullptr : allocate_aligned(state.bytes);
    auto* data =
        in_place ? state.memory->host + state.offset : static_cast<std::byte*>(owner.get());
    Command read = command_for(
        {Direction::to_host, state.place(0, state.bytes, caller), data, {state.bytes, 1, 1}},
        state.queue, caller);
    read.uses[0].writes = writable && in_place; // the driver's readers may be using that memory
    read.blocking = true;
    submit(lane_of(state.queue), std::move(read));
    return own_mapping(buffer, writable, data, [=](const BufferState& mapped) {
        if (!writable)
            return;
        Command write = command_for(
            {Direction::to_device, mapped.place(0, mapped.bytes, {}), data, {mapped.bytes, 1, 1}},
            mapped.queue, {});
        write.keep = owner;
        write.kept_bytes = mapped.bytes;
        write.essential = true;
        submit(lane_of(mapped.queue), std::move(write));
    });
}

} // namespace

HostMemory RawBuffer::map(bool writable, std::size_t alignment, Caller caller) const {
    if (bytes() == 0)
        return {};
    state->refuse_if_mapped(0, bytes(), writable, caller);
    const Memory& memory = *state->memory;
    const bool aligned = state->address().first % alignment == 0;
    // Without a sub-buffer the whole is mapped, and on most drivers its other bytes are then lost
    // to commands.
    const bool can_map = state->is_aligned() || habits_of(state->queue.device()).maps_bytes_alone();
    return aligned && can_map && !memory.mirrors
               ? map_in_driver(*this, writable, caller)
               : map_as_copy(*this, writable, aligned && memory.host != nullptr, caller);
}

} // namespace clinch::inline v1::detail
