// Filling a buffer with copies of one element.
#include "memory/transfer.hpp"

#include <algorithm>
#include <bit>

namespace clinch::inline v1::detail {
namespace {

constexpr std::size_t widest_pattern = 128;
constexpr std::size_t seed_bytes = 1 << 16;

void pattern_step(Steps& steps, cl_mem handle, std::size_t offset, std::size_t bytes,
                  std::string pattern, std::size_t quickest) {
    while (pattern.size() < quickest && (offset | bytes) % (2 * pattern.size()) == 0)
        pattern += pattern;
    in_round_pieces(steps, bytes, [&](std::size_t first, std::size_t count) {
        steps([&](const Slot& s) {
            return loaded_api().clEnqueueFillBuffer(s.queue, handle, pattern.data(), pattern.size(),
                                                    offset + first, count, s.count, s.waits,
                                                    s.event);
        });
    });
}

} // namespace

void repeat_steps(Steps& steps, const Place& place, std::size_t seed, std::size_t bytes,
                  std::size_t most) {
    for (std::size_t done = seed, step = 0; done < bytes; done += step) {
        step = std::min({done, most, bytes - done});
        copy_step(steps, place, {nullptr, place.through, place.offset + done}, step);
    }
}

void fill_buffer(const BufferState& buffer, std::string_view element, Fill kind, Caller caller) {
    const std::size_t bytes = buffer.bytes;
    const Place place = buffer.place(0, bytes, caller);
    Command command{.name = "fill",
                    .role = Command::Role::transfer,
                    .caller = caller,
                    .bytes = bytes,
                    .uses = {{place.storage, true}},
                    .essential = kind == Fill::of_new_buffer,
                    .passes_held = kind == Fill::of_new_buffer};
    const bool uniform = element.find_first_not_of(element[0]) == std::string_view::npos;
    const std::string pattern(uniform ? element.substr(0, 1) : element);
    const Device& device = buffer.queue.device();
    const bool cpu = device.kind() == DeviceKind::cpu;
    const bool slow =
        bytes > seed_bytes && cpu && habits_of(device).fills_slowly && buffer.memory->host_writes;
    if (!slow && std::has_single_bit(pattern.size()) && pattern.size() <= widest_pattern &&
        buffer.offset % pattern.size() == 0) {
        // CPU drivers copy the pattern once for each place; GPUs have instructions for up to 16
        // bytes. A large fill is quickest with a wide pattern, even if that leaves a tail.
        const std::size_t quickest = cpu ? widest_pattern : 16;
        constexpr std::size_t large = 1 << 20;
        const std::size_t tail = bytes >= large ? bytes % quickest : 0;
        command.work = [=](Steps& steps) {
            pattern_step(steps, place.handle(), place.offset, bytes - tail, pattern, quickest);
            if (tail != 0)
                pattern_step(steps, place.handle(), place.offset + bytes - tail, tail, pattern,
                             quickest);
        };
    } else if (!buffer.memory->host_writes) {
        const auto open = RawBuffer::allocate(buffer.queue, {bytes, 1}, {}, false, caller);
        fill_buffer(*open.state, element, kind, caller);
        open.copy_to({std::make_shared<BufferState>(buffer)}, 1, caller);
        return;
    } else {
        // Drivers take no other sizes of pattern: write a block of elements, and keep doubling it.
        const auto seed = std::make_shared<std::string>(element);
        while (seed->size() < seed_bytes && seed->size() < bytes)
            seed->append(*seed, 0, bytes - seed->size());
        command.keep = seed;
        command.kept_bytes = seed->size();
        command.work = [=](Steps& steps) {
            Transfer{Direction::to_device,
                     place,
                     reinterpret_cast<std::byte*>(seed->data()),
                     {seed->size(), 1, 1}}(steps);
            // On a CPU the block stops growing while it still fits in the cache.
            repeat_steps(steps, place, seed->size(), bytes, slow ? seed->size() * 64 : bytes);
        };
    }
    submit(lane_of(buffer.queue), std::move(command));
}

void RawBuffer::fill(const void* value, std::size_t size, Caller caller) const {
    if (bytes() == 0)
        return;
    state->refuse_if_mapped(0, bytes(), true, caller);
    fill_buffer(*state, {static_cast<const char*>(value), size}, Fill::ordinary, caller);
}

} // namespace clinch::inline v1::detail
