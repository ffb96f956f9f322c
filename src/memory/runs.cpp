// Reads, writes and copies of a run of a buffer's bytes.
#include "driver/fail.hpp"
#include "memory/transfer.hpp"

#include <algorithm>

namespace clinch::inline v1::detail {
namespace {

// Returns whether there are elements to move.
bool check_run(const RawBuffer& buffer, Direction direction, std::size_t offset, Elements n,
               Caller caller) {
    const bool writes = direction == Direction::to_device;
    check_bounds(buffer.bytes(), offset, n, writes ? "a write" : "a read", caller);
    if (n.count != 0)
        buffer.state->refuse_if_mapped(offset * n.size, n.count * n.size, writes, caller);
    return n.count != 0;
}

Transfer run_of(const BufferState& buffer, Direction direction, const void* host,
                std::size_t offset, std::size_t bytes, Caller caller) {
    return {direction,
            buffer.place(offset, bytes, caller),
            static_cast<std::byte*>(const_cast<void*>(host)),
            {bytes, 1, 1}};
}

Event start_run(const RawBuffer& buffer, Direction direction, const HostMemory& host,
                std::size_t offset, Elements n, Caller caller) {
    const Queue& queue = buffer.queue(caller);
    if (!check_run(buffer, direction, offset, n, caller))
        return Event(submit_marker(lane_of(queue), {}, caller));
    return move_later(
        run_of(*buffer.state, direction, host.data, offset * n.size, n.count * n.size, caller),
        queue, host.owner, caller);
}

void copy_within(const BufferState& from, const BufferState& to, std::size_t bytes, Caller caller) {
    const Place source = from.place(0, bytes, caller);
    const Place target = to.place(0, bytes, caller);
    submit(lane_of(to.queue),
           {.name = "copy",
            .role = Command::Role::transfer,
            .caller = caller,
            .bytes = bytes,
            .uses = {{source.storage, false}, {target.storage, true}},
            .work = [=](Steps& steps) { copy_step(steps, source, target, bytes); }});
}

// Through a mapping of whichever lies in host memory. If neither does, one piece is read while the
// one before it is written.
void copy_between_contexts(const RawBuffer& from, const RawBuffer& to, Caller caller) {
    const std::size_t bytes = from.bytes();
    if (from.state->queue.device().unified_memory()) {
        to.write(from.map(false, 1, caller).data, 0, {bytes, 1}, caller);
        return;
    }
    if (to.state->queue.device().unified_memory()) {
        from.read(to.slice(0, {bytes, 1}, caller).map(true, 1, caller).data, 0, {bytes, 1}, caller);
        return;
    }
    const std::size_t piece = std::min<std::size_t>(bytes, 16 << 20);
    std::array<HostMemory, 2> room;
    const auto start_reading = [&](std::size_t at) {
        HostMemory& host = room.at(at / piece % 2);
        if (!host.owner)
            host = allocate_pinned(from.state->queue, piece, 1, 1, false, caller);
        return from.read_async(host, at, {std::min(piece, bytes - at), 1}, caller);
    };
    Event reading = start_reading(0);
    for (std::size_t at = 0; at < bytes; at += piece) {
        reading.wait(caller);
        if (at + piece < bytes)
            reading = start_reading(at + piece);
        to.write(room.at(at / piece % 2).data, at, {std::min(piece, bytes - at), 1}, caller);
    }
}

} // namespace

void write_buffer(const BufferState& buffer, const void* data, std::size_t offset,
                  std::size_t bytes, Fill kind, Caller caller) {
    write_now(run_of(buffer, Direction::to_device, data, offset, bytes, caller), buffer, kind,
              caller);
}

void RawBuffer::read(void* data, std::size_t offset, Elements n, Caller caller) const {
    if (check_run(*this, Direction::to_host, offset, n, caller))
        read_now(
            run_of(*state, Direction::to_host, data, offset * n.size, n.count * n.size, caller),
            state->queue, caller);
}

void RawBuffer::write(const void* data, std::size_t offset, Elements n, Caller caller) const {
    if (check_run(*this, Direction::to_device, offset, n, caller))
        write_buffer(*state, data, offset * n.size, n.count * n.size, Fill::ordinary, caller);
}

Event RawBuffer::read_async(const HostMemory& host, std::size_t offset, Elements n,
                            Caller caller) const {
    return start_run(*this, Direction::to_host, host, offset, n, caller);
}

Event RawBuffer::write_async(const HostMemory& host, std::size_t offset, Elements n,
                             Caller caller) const {
    return start_run(*this, Direction::to_device, host, offset, n, caller);
}

void RawBuffer::start(bool writes, const void* data, std::size_t offset, Elements n,
                      Caller caller) const {
    const Direction direction = writes ? Direction::to_device : Direction::to_host;
    if (check_run(*this, direction, offset, n, caller))
        submit(lane_of(state->queue), command_for(run_of(*state, direction, data, offset * n.size,
                                                         n.count * n.size, caller),
                                                  state->queue, caller));
}

void RawBuffer::copy_to(const RawBuffer& target, std::size_t size, Caller caller) const {
    check_bounds(target.bytes(), 0, {bytes() / size, size}, "a copy", caller);
    if (bytes() == 0)
        return;
    const BufferState& to = *target.state;
    state->refuse_if_mapped(0, bytes(), false, caller);
    to.refuse_if_mapped(0, bytes(), true, caller);
    if (state->queue.context() != to.queue.context()) {
        copy_between_contexts(*this, target, caller);
    } else if (const auto shift = overlap(target); !shift) {
        copy_within(*state, to, bytes(), caller);
    } else if (*shift != 0) {
        const auto between = allocate(to.queue, {bytes(), 1}, Access::read_write, false, caller);
        copy_within(*state, *between.state, bytes(), caller);
        copy_within(*between.state, to, bytes(), caller);
    }
}

} // namespace clinch::inline v1::detail
