#pragma once

#include "memory/state.hpp"

namespace clinch::detail {

enum class Direction : std::uint8_t { to_device, to_host };

// A run of a buffer's bytes and the host memory that it is copied from or to.
struct Transfer {
    const BufferState& buffer;
    Direction direction;
    std::byte* host;
    std::size_t offset, bytes; // within the buffer

    // A command for all of it, to be adjusted and given to `enqueue`.
    Command command() const {
        return {.name = direction == Direction::to_device ? "write" : "read",
                .role = Command::Role::transfer,
                .bytes = bytes};
    }
    std::shared_ptr<EventState> enqueue(Command command, Caller caller) const;
};

// Bytes of a buffer from any offset, on any queue of its context. It has no sub-buffer, so it
// serves transfers alone: no kernel, mapping or copy to another context.
RawBuffer window(const BufferState& buffer, const Queue& queue, std::size_t offset,
                 std::size_t bytes);

// Enqueues filling a buffer with copies of its first `seed` bytes, at most `most` bytes at a time.
void repeat(const BufferState& buffer, std::size_t seed, std::size_t most, Caller caller);

// Does a large transfer to or from a discrete device through pinned memory, and waits for it.
// Returns false, having done nothing, where the driver's own copy is as good.
bool stage(const Transfer& transfer, Caller caller);

} // namespace clinch::detail
