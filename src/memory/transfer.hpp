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

// Does a large transfer to or from a discrete device through pinned memory, and waits for it.
// Returns false, having done nothing, where the driver's own copy is as good.
bool stage(const Transfer& transfer, Caller caller);

} // namespace clinch::detail
