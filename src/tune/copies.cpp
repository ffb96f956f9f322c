#include "tune/copies.hpp"

#include "memory/transfer.hpp"

#include <clinch/memory/pool.hpp>

#include <algorithm>

namespace clinch::inline v1::detail {
namespace {

constexpr Sides corner{};

bool is_same_buffer(const Operand& a, const Operand& b) {
    return a.image == nullptr && b.image == nullptr && a.buffer->memory == b.buffer->memory &&
           a.buffer->offset == b.buffer->offset;
}

// The operands that need a copy. One that stands for several writes if any of them does.
std::vector<Operand> distinct(const Operands& operands) {
    std::vector<Operand> found;
    for (const Operand& each : operands) {
        const auto same = std::ranges::find_if(
            found, [&](const Operand& other) { return is_same_buffer(each, other); });
        if (same != found.end())
            same->writes = same->writes || each.writes;
        else if (each.image == nullptr || each.writes)
            found.push_back(each);
    }
    return found;
}

Sides sides_of(const ImageState& image) {
    return {image.size.width, image.size.height, image.size.depth};
}

std::size_t bytes_of(const Operand& operand) {
    return operand.image != nullptr ? volume(sides_of(*operand.image)) * operand.image->pixel_size
                                    : operand.buffer->bytes;
}

} // namespace

Place borrow(PreparedLaunch& launch, std::size_t bytes) {
    // Many a kernel strays a little past its buffer and gets away with it.
    std::size_t margin = 4096;
    const Device& device = launch.kernel.queue.device();
    for (const std::uint64_t limit :
         {device.max_allocation(),
          device.try_info<CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE>().value_or(0)})
        margin = bytes <= limit && limit < bytes + margin ? 0 : margin;
    const Caller caller = launch.work.caller;
    const RawBuffer& buffer = launch.borrowed.emplace_back(
        RawBuffer::allocate(launch.kernel.queue, {bytes + margin, 1}, {}, false, caller));
    Place place = buffer.state->place(0, bytes, caller);
    launch.command.uses.push_back({place.storage, true});
    return place;
}

Copies::Size Copies::size_for(const PreparedLaunch& launch) {
    Size size;
    for (const Operand& each : distinct(launch.operands))
        (each.writes ? size.written : size.read) +=
            (each.image != nullptr ? 2 : 1) * bytes_of(each);
    return size;
}

bool Copies::fit(std::size_t bytes, const Queue& queue) {
    const std::uint64_t all = queue.device().global_memory();
    // The host's memory has other users.
    return bytes <= all / (queue.device().unified_memory() ? 8 : 4) &&
           bytes + Pool(queue.context()).stats().live_bytes <= all / 4 * 3;
}

Copies::Copies(PreparedLaunch& launch) : settings(launch.work.settings) {
    for (const Operand& each : distinct(launch.operands))
        each.image != nullptr ? add_image(launch, each) : add_buffer(launch, each);
    // Each copy starts where its handle does, so an entry has nothing to add.
    for (std::size_t i = launch.kernel.instance->core.signature.size(); i < settings.each.size();
         ++i)
        settings.each[i].word = 0;
}

void Copies::add_buffer(PreparedLaunch& launch, const Operand& first) {
    const std::size_t bytes = first.buffer->bytes;
    const OfBuffer& added =
        buffers_.emplace_back(OfBuffer{first.buffer->place(0, bytes, launch.work.caller),
                                       borrow(launch, bytes), bytes, first.writes});
    launch.command.uses.push_back({added.original.storage, false});
    for (const Operand& each : launch.operands)
        if (is_same_buffer(each, first))
            settings.each[each.index].storage = added.copy.storage.get();
    if (first.writes)
        results.push_back({first.index, added.copy, bytes});
}

void Copies::add_image(PreparedLaunch& launch, const Operand& operand) {
    const ImageState& image = *operand.image;
    const Image copy(launch.kernel.queue, image.kind, image.size, image.format,
                     image.memory->access, launch.work.caller);
    const OfImage& added = images_.emplace_back(OfImage{
        image.storage, state_of(copy).storage, sides_of(image), borrow(launch, bytes_of(operand))});
    launch.command.uses.push_back({added.copy, true});
    settings.each[operand.index].storage = added.copy.get();
    results.push_back({operand.index, added.pixels, bytes_of(operand)});
}

void Copies::fill(Steps& steps) const {
    for (const OfBuffer& each : buffers_)
        if (!each.written)
            copy_step(steps, each.original, each.copy, each.bytes, Steps::Timed::no);
    restore(steps);
}

void Copies::restore(Steps& steps) const {
    for (const OfBuffer& each : buffers_)
        if (each.written)
            copy_step(steps, each.original, each.copy, each.bytes, Steps::Timed::no);
    for (const OfImage& each : images_)
        steps(
            [&](const Slot& s) {
                return loaded_api().clEnqueueCopyImage(
                    s.queue, each.original->handle(), each.copy->handle(), corner.data(),
                    corner.data(), each.size.data(), s.count, s.waits, s.event);
            },
            Steps::Timed::no);
}

void Copies::collect(Steps& steps) const {
    for (const OfImage& each : images_)
        steps(
            [&](const Slot& s) {
                return loaded_api().clEnqueueCopyImageToBuffer(
                    s.queue, each.copy->handle(), each.pixels.handle(), corner.data(),
                    each.size.data(), each.pixels.offset, s.count, s.waits, s.event);
            },
            Steps::Timed::no);
}

} // namespace clinch::inline v1::detail
