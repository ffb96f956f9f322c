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
    const Place source = from.place(0, bytes, caller);
    const Place target = to.place(to_offset, bytes, caller);
    submit(
        state_of(to.queue), {.name = "copy", .role = Role::transfer, .bytes = bytes, .uses = uses},
        [&](const Slot& s) {
            return api().clEnqueueCopyBuffer(s.queue, source.handle, target.handle, source.offset,
                                             target.offset, bytes, s.count, s.waits, s.event);
        },
        caller);
}

constexpr std::size_t widest_pattern = 128;

// CPU drivers copy the pattern once for each place; GPUs have instructions for up to 16 bytes.
std::size_t quickest_pattern(const BufferState& buffer) {
    return buffer.queue.device().kind() == DeviceKind::cpu ? widest_pattern : 16;
}

void fill_with(const BufferState& buffer, std::string pattern, std::size_t offset,
               std::size_t bytes, Caller caller) {
    const Place place = buffer.place(offset, bytes, caller);
    while (pattern.size() < quickest_pattern(buffer) &&
           (place.offset | bytes) % (2 * pattern.size()) == 0)
        pattern += pattern;
    const std::array uses{&buffer.memory->use};
    submit(
        state_of(buffer.queue),
        {.name = "fill", .role = Role::transfer, .bytes = bytes, .uses = uses},
        [&](const Slot& s) {
            return api().clEnqueueFillBuffer(s.queue, place.handle, pattern.data(), pattern.size(),
                                             place.offset, bytes, s.count, s.waits, s.event);
        },
        caller);
}

} // namespace

void repeat(const BufferState& buffer, std::size_t seed, std::size_t most, Caller caller) {
    for (std::size_t done = seed, step = 0; done < buffer.bytes; done += step) {
        step = std::min({done, most, buffer.bytes - done});
        copy(buffer, buffer, done, step, caller);
    }
}

std::shared_ptr<EventState> Transfer::enqueue(Command command, Caller caller) const {
    const std::array uses{&buffer.memory->use};
    command.uses = uses;
    const Place place = buffer.place(offset, bytes, caller);
    return submit(
        state_of(buffer.queue), command,
        [&](const Slot& s) {
            return direction == Direction::to_device
                       ? api().clEnqueueWriteBuffer(s.queue, place.handle, s.blocking, place.offset,
                                                    bytes, host, s.count, s.waits, s.event)
                       : api().clEnqueueReadBuffer(s.queue, place.handle, s.blocking, place.offset,
                                                   bytes, host, s.count, s.waits, s.event);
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
    const bool uniform = element.find_first_not_of(element[0]) == std::string_view::npos;
    const std::string pattern(uniform ? element.substr(0, 1) : element);
    constexpr std::size_t block = 1 << 16;
    const Device& device = state->queue.device();
    const bool slow =
        bytes() > block && device.kind() == DeviceKind::cpu && habits_of(device).fills_slowly;
    if (!slow && std::has_single_bit(pattern.size()) && pattern.size() <= widest_pattern &&
        state->offset % pattern.size() == 0) {
        // A large fill is quickest with a wide pattern, even if that leaves a tail.
        constexpr std::size_t large = 1 << 20;
        const std::size_t tail = bytes() >= large ? bytes() % quickest_pattern(*state) : 0;
        fill_with(*state, pattern, 0, bytes() - tail, caller);
        if (tail != 0)
            fill_with(*state, pattern, bytes() - tail, tail, caller);
        return;
    }
    // Drivers take no other sizes of pattern: write a block of elements, and keep doubling it.
    const auto seed = std::make_shared<std::string>(element);
    while (seed->size() < block && seed->size() < bytes())
        seed->append(*seed, 0, bytes() - seed->size());
    write_async({seed, seed->data()}, 0, {seed->size(), 1}, caller);
    // On a CPU the block stops growing while it still fits in the cache.
    repeat(*state, seed->size(), slow ? seed->size() * 64 : bytes(), caller);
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
        copy(*state, to, 0, bytes(), caller);
    } else if (*shift != 0) {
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
    void* data = state->memory->map(state->queue, range, {state->handle(), 0}, caller);
    const auto unmap = [buffer = state, range](void* mapped) {
        quietly(
            [&] { buffer->memory->unmap(buffer->queue, range, {buffer->handle(), 0}, mapped); });
    };
    return {std::shared_ptr<void>(data, unmap), data};
}

} // namespace clinch::detail
