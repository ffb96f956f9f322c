// The one path of all transfers between the host and a buffer, a rectangle of one, or an image.
#pragma once

#include "memory/state.hpp"

namespace clinch::inline v1::detail {

enum class Direction : std::uint8_t { to_device, to_host };

using Triple = std::array<std::size_t, 3>;

// A box of bytes or pixels on the device, and host memory that holds the same with no gaps.
struct Transfer {
    enum class Shape : std::uint8_t { run, rect, image };

    Direction direction;
    Place place;
    std::byte* host;
    Triple extent; // in units
    Triple origin = {};
    Shape shape = Shape::run;
    std::size_t unit = 1;             // the bytes of a pixel
    std::size_t row = 0, plane = 0;   // of a rect: the pitches in bytes
    bool has_layers_for_rows = false; // of an image

    std::size_t bytes() const noexcept { return unit * extent[0] * extent[1] * extent[2]; }
    // Boxes of at most so many bytes, in the order of their host memory.
    std::vector<Transfer> split(std::size_t most) const;
    // The driver's own way.
    void operator()(Steps& steps) const;
};

// With the quickest errand that serves, if any.
Command command_for(Transfer transfer, const Queue& queue, Caller caller);
// Submits that, and waits.
void move_now(Transfer transfer, const Queue& queue, Caller caller);
// Submits it, and keeps the owner of the host memory, if any, until it has ended.
Event move_later(Transfer transfer, const Queue& queue, std::shared_ptr<const void> owner,
                 Caller caller);

// On a CPU. Below this, waking threads costs what they save.
inline constexpr std::size_t least_to_share = 8 << 20;

// These give no errand where the driver's own way is as good.
using Errand = std::function<void(Steps&)>;
Errand through_pinned_memory(const Transfer& transfer, const Queue& queue, Caller caller);
Errand through_a_mapping(const Transfer& transfer, const Queue& queue);

// A new buffer gets its contents whatever is held, or has failed, before it.
enum class Fill : bool { ordinary, of_new_buffer };

// The host's memory is the caller's again when these return.
void read_now(Transfer transfer, const Queue& queue, Caller caller);
void write_now(Transfer transfer, const BufferState& buffer, Fill kind, Caller caller);
void write_buffer(const BufferState& buffer, const void* data, std::size_t offset,
                  std::size_t bytes, Fill kind, Caller caller);
void fill_buffer(const BufferState& buffer, std::string_view element, Fill kind, Caller caller);

// Calls `step(first, count)` for all the bytes, or for a round number of them and then the rest.
template <class Step>
void in_round_pieces(const Steps& steps, std::size_t bytes, const Step& step) {
    constexpr std::size_t round = 256, least = 2048;
    const Device& device = steps.device();
    const bool cuts = bytes > least && habits_of(device).moves_odd_sizes_slowly &&
                      device.kind() == DeviceKind::cpu;
    const std::size_t rest = cuts ? bytes % round : 0;
    step(0, bytes - rest);
    if (rest != 0)
        step(bytes - rest, rest);
}

void copy_step(Steps& steps, const Place& from, const Place& to, std::size_t bytes,
               Steps::Timed timed = Steps::Timed::yes);
// Fills `bytes` with copies of the first `seed` of them, at most `most` at a time.
void repeat_steps(Steps& steps, const Place& place, std::size_t seed, std::size_t bytes,
                  std::size_t most);

} // namespace clinch::inline v1::detail
