// Reads, writes and copies of buffers.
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
    command.kept_bytes = host.owner ? transfer->bytes : 0;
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

void move_step(Steps& steps, Direction direction, const Place& place, std::byte* host,
               std::size_t bytes) {
    const auto call = [&](const auto& function, const Slot& s) {
        return function(s.queue, place.handle, s.blocking, place.offset, bytes, host, s.count,
                        s.waits, s.event);
    };
    steps([&](const Slot& s) {
        return direction == Direction::to_device ? call(loaded_api().clEnqueueWriteBuffer, s)
                                                 : call(loaded_api().clEnqueueReadBuffer, s);
    });
}

Command Transfer::command(Caller caller) const {
    const bool writes = direction == Direction::to_device;
    Place place = buffer.place(offset, bytes, caller);
    const auto work = [way = direction, bare = Place{nullptr, place.handle, place.offset},
                       data = host,
                       count = bytes](Steps& steps) { move_step(steps, way, bare, data, count); };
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

} // namespace clinch::inline v1::detail
