// Reads, writes, copies and maps of buffers.
#include "memory/transfer.hpp"

#include "driver/fail.hpp"

#include <algorithm>

namespace clinch::inline v1::detail {
namespace {

using Role = Command::Role;

// Nothing if there are no elements to move.
std::optional<Transfer> checked(const RawBuffer& buffer, Direction direction, const void* host,
                                std::size_t offset, Elements n, Caller caller) {
    const bool writes = direction == Direction::to_device;
    check_bounds(buffer.bytes(), offset, n, writes ? "a write" : "a read", caller);
    if (n.count == 0)
        return std::nullopt;
    buffer.state->refuse_if_mapped(offset * n.size, n.count * n.size, writes, caller);
    return Transfer{*buffer.state, direction, static_cast<std::byte*>(const_cast<void*>(host)),
                    offset * n.size, n.count * n.size};
}

void move_now(const std::optional<Transfer>& transfer, Caller caller) {
    if (!transfer || stage(*transfer, caller))
        return;
    Command command = transfer->command(caller);
    command.blocking = true;
    submit(lane_of(transfer->buffer.queue), std::move(command));
}

Event move_later(const RawBuffer& buffer, Direction direction, const HostMemory& host,
                 std::size_t offset, Elements n, Caller caller) {
    const auto transfer = checked(buffer, direction, host.data, offset, n, caller);
    if (!transfer)
        return Event(submit_marker(lane_of(buffer.queue(caller)), {}, caller));
    Command command = transfer->command(caller);
    command.keep = host.owner;
    command.kept_bytes = transfer->bytes;
    command.want_event = true;
    const Event event(submit(lane_of(buffer.state->queue), std::move(command)));
    buffer.state->queue.flush(caller);
    return event;
}

void copy(const BufferState& from, const BufferState& to, std::size_t bytes, Caller caller) {
    const Place source = from.place(0, bytes, caller);
    const Place target = to.place(0, bytes, caller);
    submit(lane_of(to.queue),
           {.name = "copy",
            .role = Role::transfer,
            .caller = caller,
            .bytes = bytes,
            .uses = {{source.storage, false}, {target.storage, true}},
            .work = [=](Steps& steps) { copy_step(steps, source, target, bytes); }});
}

Place place_to_map(const BufferState& buffer) {
    if (!buffer.storage->handle)
        return {buffer.storage, buffer.memory->storage->handle.get(), buffer.offset};
    return {buffer.storage, buffer.storage->handle.get(), 0};
}

// If the driver turns it down, the range stays mapped, and later commands on it are refused.
void unmap(const BufferState& buffer, const Memory::Mapped& range, void* data) {
    const auto work = [handle = place_to_map(buffer).handle, data](Steps& steps) {
        steps([&](const Slot& s) {
            return loaded_api().clEnqueueUnmapMemObject(s.queue, handle, data, s.count, s.waits,
                                                        s.event);
        });
    };
    submit(lane_of(buffer.queue), {.name = "unmap",
                                   .role = Role::transfer,
                                   .bytes = range.bytes,
                                   .uses = {{buffer.storage, range.writable}},
                                   .work = work,
                                   .essential = true});
    buffer.memory->note_unmapped(range);
}

} // namespace

void copy_step(Steps& steps, const Place& from, const Place& to, std::size_t bytes,
               Steps::Timed timed) {
    steps(
        [&](const Slot& s) {
            return loaded_api().clEnqueueCopyBuffer(s.queue, from.handle, to.handle, from.offset,
                                                    to.offset, bytes, s.count, s.waits, s.event);
        },
        timed);
}

Command Transfer::command(Caller caller) const {
    const bool writes = direction == Direction::to_device;
    Place place = buffer.place(offset, bytes, caller);
    const auto work = [writes, handle = place.handle, first = place.offset, count = bytes,
                       data = host](Steps& steps) {
        const Api& cl = loaded_api();
        steps([&](const Slot& s) {
            return writes ? cl.clEnqueueWriteBuffer(s.queue, handle, s.blocking, first, count, data,
                                                    s.count, s.waits, s.event)
                          : cl.clEnqueueReadBuffer(s.queue, handle, s.blocking, first, count, data,
                                                   s.count, s.waits, s.event);
        });
    };
    return {.name = writes ? "write" : "read",
            .role = Role::transfer,
            .caller = caller,
            .bytes = bytes,
            .uses = {{std::move(place.storage), writes}},
            .work = work};
}

void RawBuffer::read(void* data, std::size_t offset, Elements n, Caller caller) const {
    move_now(checked(*this, Direction::to_host, data, offset, n, caller), caller);
}

void RawBuffer::write(const void* data, std::size_t offset, Elements n, Caller caller) const {
    move_now(checked(*this, Direction::to_device, data, offset, n, caller), caller);
}

Event RawBuffer::read_async(const HostMemory& host, std::size_t offset, Elements n,
                            Caller caller) const {
    return move_later(*this, Direction::to_host, host, offset, n, caller);
}

Event RawBuffer::write_async(const HostMemory& host, std::size_t offset, Elements n,
                             Caller caller) const {
    return move_later(*this, Direction::to_device, host, offset, n, caller);
}

void RawBuffer::copy_to(const RawBuffer& target, std::size_t size, Caller caller) const {
    check_bounds(target.bytes(), 0, {bytes() / size, size}, "a copy", caller);
    if (bytes() == 0)
        return;
    const BufferState& to = *target.state;
    if (state->queue.context() != to.queue.context()) {
        const HostMemory host = map(false, caller);
        target.write(host.data, 0, {bytes(), 1}, caller);
        return;
    }
    state->refuse_if_mapped(0, bytes(), false, caller);
    to.refuse_if_mapped(0, bytes(), true, caller);
    if (const auto shift = overlap(target); !shift) {
        copy(*state, to, bytes(), caller);
    } else if (*shift != 0) {
        const auto between = allocate(to.queue, {bytes(), 1}, Access::read_write, false, caller);
        copy(*state, *between.state, bytes(), caller);
        copy(*between.state, to, bytes(), caller);
    }
}

HostMemory RawBuffer::map(bool writable, Caller caller) const {
    if (bytes() == 0)
        return {};
    state->refuse_if_mapped(0, bytes(), writable, caller);
    const Memory::Mapped range{state->offset, bytes(), writable};
    const Place place = place_to_map(*state);
    void* data = nullptr;
    const auto work = [&](Steps& steps) {
        steps([&](const Slot& s) {
            cl_int code = CL_SUCCESS;
            data = loaded_api().clEnqueueMapBuffer(
                s.queue, place.handle, s.blocking,
                writable ? CL_MAP_READ | CL_MAP_WRITE : CL_MAP_READ, place.offset, range.bytes,
                s.count, s.waits, s.event, &code);
            return code;
        });
    };
    const auto own = [&] {
        state->memory->note_mapped(range);
        return std::shared_ptr<void>(data, [buffer = state, range](void* mapped) {
            best_effort([&] { unmap(*buffer, range, mapped); });
        });
    };
    try {
        submit(lane_of(state->queue), {.name = "map",
                                       .role = Role::transfer,
                                       .caller = caller,
                                       .bytes = range.bytes,
                                       .uses = {{state->storage, writable}},
                                       .work = work,
                                       .blocking = true});
    } catch (...) {
        if (data != nullptr) // an earlier command's failure is thrown; this unmaps again
            own();
        throw;
    }
    return {own(), data};
}

} // namespace clinch::inline v1::detail
