#pragma once

#include "memory/state.hpp"

namespace clinch::inline v1::detail {

enum class Direction : std::uint8_t { to_device, to_host };

// A run of a buffer's bytes and the host memory that it is copied from or to.
struct Transfer {
    const BufferState& buffer;
    Direction direction;
    std::byte* host;
    std::size_t offset, bytes; // within the buffer

    Command command(Caller caller) const;
};

// A new buffer is zeroed whatever is held, or has failed, before it.
enum class Fill : bool { ordinary, of_new_buffer };

void fill_buffer(const BufferState& buffer, std::string_view element, Fill kind, Caller caller);

void move_step(Steps& steps, Direction direction, const Place& place, std::byte* host,
               std::size_t bytes);
void copy_step(Steps& steps, const Place& from, const Place& to, std::size_t bytes,
               Steps::Timed timed = Steps::Timed::yes);
// Fills `bytes` with copies of the first `seed` of them, at most `most` at a time.
void repeat_steps(Steps& steps, const Place& place, std::size_t seed, std::size_t bytes,
                  std::size_t most);

// Does a large transfer to or from a discrete device through pinned memory, and waits for it.
// Returns false, having done nothing, where the driver's own copy is as good.
bool stage(const Transfer& transfer, Caller caller);

} // namespace clinch::inline v1::detail
