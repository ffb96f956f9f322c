// Reads, writes, fills, copies and maps of buffers.
#include "memory/transfer.hpp"

#include "driver/fail.hpp"

#include <algorithm>
#include <bit>

namespace clinch::detail {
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
    Command command = transfer->command();
    command.blocking = true;
    transfer->enqueue(command, caller);
}

Event move_later(const RawBuffer& buffer, Direction direction, const HostMemory& host,
                 std::size_t offset, Elements n, Caller caller) {
    const auto transfer = checked(buffer, direction, host.data, offset, n, caller);
    if (!transfer)
        return submit_nothing(state_of(buffer.queue(caller)), {}, caller);
    Command command = transfer->command();
    command.keep = host.owner;
    const Event event(transfer->enqueue(command, caller));
    buffer.state->queue.flush(caller);
    return event;
}

void copy(const BufferState& from, const BufferState& to, std::size_t to_offset, std::size_t bytes,
          Caller caller) {
    const std::array uses{&from.memory->use, &to.memory->use};
    submit(
        state_of(to.queue), {.name = "copy", .role = Role::transfer, .bytes = bytes, .uses = uses},
        [&](const Slot& s) {
            return api().clEnqueueCopyBuffer(
                s.queue, from.memory->handle.get(), to.memory->handle.get(), from.offset,
                to.offset + to_offset, bytes, s.count, s.waits, s.event);
        },
        caller);
}

} // namespace

std::shared_ptr<EventState> Transfer::enqueue(Command command, Caller caller) const {
    const std::array uses{&buffer.memory->use};
    command.uses = uses;
    return submit(
        state_of(buffer.queue), command,
        [&](const Slot& s) {
            cl_mem memory = buffer.memory->handle.get();
            const std::size_t at = buffer.offset + offset;
            return direction == Direction::to_device
                       ? api().clEnqueueWriteBuffer(s.queue, memory, s.blocking, at, bytes, host,
                                                    s.count, s.waits, s.event)
                       : api().clEnqueueReadBuffer(s.queue, memory, s.blocking, at, bytes, host,
                                                   s.count, s.waits, s.event);
        },
        caller);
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

void RawBuffer::fill(const void* value, std::size_t size, Caller caller) const {
    if (bytes() == 0)
        return;
    state->refuse_if_mapped(0, bytes(), true, caller);
    const std::string_view element(static_cast<const char*>(value), size);
    std::string pattern(element);
    if (element.find_first_not_of(element[0]) == std::string_view::npos)
        pattern.assign((state->offset | bytes()) % 4 == 0 ? 4 : 1, element[0]);

    constexpr std::size_t widest_pattern = 128;
    if (std::has_single_bit(pattern.size()) && pattern.size() <= widest_pattern &&
        state->offset % pattern.size() == 0) {
        const std::array uses{&state->memory->use};
        submit(
            state_of(state->queue),
            {.name = "fill", .role = Role::transfer, .bytes = bytes(), .uses = uses},
            [&](const Slot& s) {
                return api().clEnqueueFillBuffer(s.queue, state->memory->handle.get(),
                                                 pattern.data(), pattern.size(), state->offset,
                                                 bytes(), s.count, s.waits, s.event);
            },
            caller);
        return;
    }
    // Drivers take no other sizes of pattern: write a block of elements, and keep doubling it.
    constexpr std::size_t block = 1 << 16;
    const auto seed = std::make_shared<std::string>();
    while (seed->size() < std::min(block, bytes()))
        seed->append(element);
    write_async({seed, seed->data()}, 0, {seed->size(), 1}, caller);
    for (std::size_t done = seed->size(); done < bytes(); done *= 2)
        copy(*state, *state, done, std::min(done, bytes() - done), caller);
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
    if (state->memory != to.memory || state->offset + bytes() <= to.offset ||
        to.offset + bytes() <= state->offset) {
        copy(*state, to, 0, bytes(), caller);
    } else if (state->offset != to.offset) {
        const auto between = allocate(to.queue, {bytes(), 1}, Access::read_write, false, caller);
        copy(*state, *between.state, 0, bytes(), caller);
        copy(*between.state, to, 0, bytes(), caller);
    }
}

HostMemory RawBuffer::map(bool writable, Caller caller) const {
    if (bytes() == 0)
        return {};
    state->refuse_if_mapped(0, bytes(), writable, caller);
    const Memory::Mapped range{state->offset, bytes(), writable};
    void* data = state->memory->map(state->queue, range, caller);
    const auto unmap = [buffer = state, range](void* mapped) {
        best_effort([&] { buffer->memory->unmap(buffer->queue, range, mapped); });
    };
    return {std::shared_ptr<void>(data, unmap), data};
}

} // namespace clinch::detail
