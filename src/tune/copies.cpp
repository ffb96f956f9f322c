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

// Kernels read the ghost cells around a slice, and get away with it. So its copy has zeros around
// it, as far as the slice has neighbours and some times its own size.
struct Margins {
    std::size_t before, after;
};

Margins margins_of(const BufferState& buffer) {
    const std::size_t most = std::max<std::size_t>(4 * buffer.bytes, 64 << 10);
    const std::size_t step =
        std::max<std::size_t>(buffer.queue.device().alignment(), widest_alignment);
    return {(std::min(buffer.offset, most) + step - 1) / step * step,
            std::min(buffer.memory->bytes - buffer.offset - buffer.bytes, most)};
}

RawBuffer allocate(PreparedLaunch& launch, std::size_t bytes) {
    // Many a kernel strays a little past its buffer, too.
    std::size_t spare = 4096;
    const Device& device = launch.kernel.queue.device();
    for (const std::uint64_t limit :
         {device.max_allocation(),
          device.try_info<CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE>().value_or(0)})
        spare = bytes <= limit && limit < bytes + spare ? 0 : spare;
    RawBuffer buffer =
        RawBuffer::allocate(launch.kernel.queue, {bytes + spare, 1}, {}, false, launch.work.caller);
    launch.command.uses.push_back({buffer.state->storage, true});
    launch.borrowed.push_back(buffer);
    return buffer;
}

// Where an entry's settings have the offset for a parameter.
std::size_t place_of_offset(std::size_t index, const Signature& signature) {
    return signature.size() +
           static_cast<std::size_t>(std::ranges::count(std::span(signature).first(index),
                                                       Parameter::Kind::global, &Parameter::kind));
}

} // namespace

Place borrow(PreparedLaunch& launch, std::size_t bytes) {
    return allocate(launch, bytes).state->place(0, bytes, launch.work.caller);
}

void zero_step(Steps& steps, cl_mem buffer, std::size_t offset, std::size_t bytes) {
    if (bytes == 0)
        return;
    in_round_pieces(steps, bytes, [&](std::size_t first, std::size_t count) {
        steps(
            [&](const Slot& s) {
                constexpr cl_uchar zero = 0;
                return loaded_api().clEnqueueFillBuffer(s.queue, buffer, &zero, sizeof zero,
                                                        offset + first, count, s.count, s.waits,
                                                        s.event);
            },
            Steps::Timed::no);
    });
}

Copies::Size Copies::size_for(const PreparedLaunch& launch) {
    Size size;
    for (const Operand& each : distinct(launch.operands)) {
        (each.writes ? size.written : size.read) += bytes_of(each);
        const auto [before, after] =
            each.image != nullptr ? Margins{0, bytes_of(each)} : margins_of(*each.buffer);
        size.read += before + after;
    }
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
}

void Copies::add_buffer(PreparedLaunch& launch, const Operand& first) {
    const Caller caller = launch.work.caller;
    const Signature& signature = launch.kernel.instance->core.signature;
    const std::size_t bytes = first.buffer->bytes;
    // Constant memory is small, and a slice's handle ends where it does.
    const bool is_constant = std::ranges::any_of(launch.operands, [&](const Operand& each) {
        return is_same_buffer(each, first) &&
               signature[each.index].kind == Parameter::Kind::constant;
    });
    const auto [before, after] = is_constant ? Margins{} : margins_of(*first.buffer);
    const RawBuffer whole = allocate(launch, before + bytes + after);
    const StoragePointer& storage = whole.state->storage;
    const OfBuffer& added = buffers_.emplace_back(OfBuffer{first.buffer->place(0, bytes, caller),
                                                           {storage, storage.get(), before},
                                                           bytes,
                                                           after,
                                                           first.writes});
    launch.command.uses.push_back({added.original.storage, false});

    // The kernel gets at it in the way that it gets at the real one.
    StoragePointer passed = storage;
    if (before != 0 && settings.entry == nullptr) {
        passed = with_handle(*whole.slice(before, {bytes, 1}, caller).state, caller);
        launch.command.uses.push_back({passed, true});
    }
    for (const Operand& each : launch.operands) {
        if (!is_same_buffer(each, first))
            continue;
        settings.each[each.index].storage = passed.get();
        if (settings.entry != nullptr && signature[each.index].kind == Parameter::Kind::global)
            settings.each[place_of_offset(each.index, signature)].word = before;
    }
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
    for (const OfBuffer& each : buffers_) {
        zero_step(steps, each.copy.handle(), 0, each.copy.offset);
        zero_step(steps, each.copy.handle(), each.copy.offset + each.bytes, each.margin_after);
        if (!each.written)
            copy_step(steps, each.original, each.copy, each.bytes, Steps::Timed::no);
    }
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
