#include "driver/fail.hpp"
#include "driver/query.hpp"
#include "memory/transfer.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

namespace clinch::inline v1 {
namespace {

using detail::Command;
using detail::Handle;
using detail::ImageState;
using detail::RawBuffer;
using detail::refuse;
using detail::Slot;
using detail::Steps;

struct KindRow {
    const char* name;
    cl_mem_object_type type;
};

constexpr std::array<KindRow, 6> kinds{{
    {"image1d_t", CL_MEM_OBJECT_IMAGE1D},
    {"image1d_array_t", CL_MEM_OBJECT_IMAGE1D_ARRAY},
    {"image1d_buffer_t", CL_MEM_OBJECT_IMAGE1D_BUFFER},
    {"image2d_t", CL_MEM_OBJECT_IMAGE2D},
    {"image2d_array_t", CL_MEM_OBJECT_IMAGE2D_ARRAY},
    {"image3d_t", CL_MEM_OBJECT_IMAGE3D},
}};

const KindRow& row_of(ImageKind kind) { return kinds.at(static_cast<std::size_t>(kind)); }

bool same(ImageFormat a, ImageFormat b) {
    return a.image_channel_order == b.image_channel_order &&
           a.image_channel_data_type == b.image_channel_data_type;
}

Extent largest(const ImageLimits& limits, ImageKind kind) {
    switch (kind) {
    case ImageKind::image1d: return {limits.size_2d[0]};
    case ImageKind::image1d_array: return {limits.size_2d[0], limits.array_size};
    case ImageKind::image1d_buffer: return {limits.buffer_size};
    case ImageKind::image2d: return {limits.size_2d[0], limits.size_2d[1]};
    case ImageKind::image2d_array: return {limits.size_2d[0], limits.size_2d[1], limits.array_size};
    default: return {limits.size_3d[0], limits.size_3d[1], limits.size_3d[2]};
    }
}

Image create(const Queue& queue, ImageKind kind, const Extent& size, ImageFormat format,
             MemoryFlags flags, cl_mem buffer, Caller caller) {
    const Device& device = state_of(queue, caller).device;
    const Api& cl = api(caller);
    detail::require(device.has_images(), device, "images", caller);
    if (kind == ImageKind::image1d_buffer && buffer == nullptr)
        refuse(CL_INVALID_VALUE, caller,
               "an image1d_buffer_t needs a buffer that is not empty: Image(buffer, format)");
    const Extent most = largest(device.image_limits(caller), kind);
    if (size.width - 1 >= most.width || size.height - 1 >= most.height ||
        size.depth - 1 >= most.depth)
        refuse(CL_INVALID_IMAGE_SIZE, caller, "an {} on {} is from 1x1x1 to {}x{}x{}, not {}x{}x{}",
               to_string(kind), device.name(), most.width, most.height, most.depth, size.width,
               size.height, size.depth);
    if (std::ranges::none_of(image_formats(queue.context(), kind, flags.access, caller),
                             [&](ImageFormat offered) { return same(offered, format); }))
        detail::fail(CL_IMAGE_FORMAT_NOT_SUPPORTED, caller,
                     "device {} has no {} of channel order {:#x} and type {:#x}; image_formats() "
                     "lists what it has",
                     to_string(device), to_string(kind), format.image_channel_order,
                     format.image_channel_data_type);
    cl_image_desc description{};
    description.image_type = row_of(kind).type;
    description.image_width = size.width;
    description.image_height = kind >= ImageKind::image2d ? size.height : 0;
    description.image_depth = kind == ImageKind::image3d ? size.depth : 0;
    description.image_array_size = kind == ImageKind::image1d_array   ? size.height
                                   : kind == ImageKind::image2d_array ? size.depth
                                                                      : 0;
    description.buffer = buffer;
    cl_int code = CL_SUCCESS;
    const auto attempt = [&] {
        return Handle(cl.clCreateImage(queue.context().native(), detail::flags_of(flags, caller),
                                       &format, &description, nullptr, &code));
    };
    auto handle = attempt();
    if (detail::relieve(queue.context().native(), code))
        handle = attempt();
    check(code,
          fmt::format("creating an image of {}x{}x{} on {}", size.width, size.height, size.depth,
                      device.name()),
          caller);
    return Image::adopt(queue, handle.get(), caller);
}

// A checked region of an image, in the terms of the C API.
struct Box {
    Box(const ImageState& image, const std::optional<Region>& part, Caller caller) {
        const Region region = part.value_or(Region{{}, image.size});
        bytes = detail::check_region(region, image.size, caller) * image.pixel_size;
        origin = {region.origin.x, region.origin.y, region.origin.z};
        size = {region.size.width, region.size.height, region.size.depth};
        if (image.backing && bytes != 0)
            linear = RawBuffer{image.backing}
                         .slice(origin[0] * image.pixel_size, {bytes, 1}, caller)
                         .on(image.queue, caller);
    }

    void expect(std::size_t given, Caller caller) const {
        if (given != bytes)
            refuse(CL_INVALID_VALUE, caller, "{}x{}x{} pixels take {} bytes, and {} were given",
                   size[0], size[1], size[2], bytes, given);
    }

    // A command of one step, `cl_int enqueue(const Slot&)`.
    template <class Enqueue>
    Command command(const char* name, detail::Uses uses, Enqueue enqueue, Caller caller) const {
        return {.name = name,
                .role = Command::Role::transfer,
                .caller = caller,
                .bytes = bytes,
                .uses = std::move(uses),
                .work = [enqueue](Steps& steps) { steps(enqueue); }};
    }

    void submit(const ImageState& image, Command&& transfer) const {
        if (bytes != 0)
            detail::submit(detail::lane_of(image.queue), std::move(transfer));
    }

    // A copy between an image of its own and a buffer of the same size.
    Command exchange(const ImageState& image, const RawBuffer& buffer, bool to_buffer,
                     Caller caller) const {
        const detail::BufferState& other = *buffer.state;
        other.refuse_if_mapped(0, bytes, to_buffer, caller);
        const detail::Place place = other.place(0, bytes, caller);
        return command(
            "copy image", {{image.storage, !to_buffer}, {place.storage, to_buffer}},
            [place, to_buffer, pixels = image.storage->handle(), corner = origin,
             extent = size](const Slot& s) {
                return to_buffer ? api().clEnqueueCopyImageToBuffer(
                                       s.queue, pixels, place.handle(), corner.data(),
                                       extent.data(), place.offset, s.count, s.waits, s.event)
                                 : api().clEnqueueCopyBufferToImage(
                                       s.queue, place.handle(), pixels, place.offset, corner.data(),
                                       extent.data(), s.count, s.waits, s.event);
            },
            caller);
    }

    std::optional<RawBuffer> linear; // its bytes, if the image lies over a buffer
    std::size_t bytes;
    std::array<std::size_t, 3> origin{}, size{};
};

// Of an image of its own.
Command fill_command(const ImageState& image, const std::array<cl_uint, 4>& channels,
                     Caller caller) {
    const Box box(image, {}, caller);
    return box.command(
        "fill image", {{image.storage, true}},
        [channels, pixels = image.storage->handle(), corner = box.origin,
         extent = box.size](const Slot& s) {
            return api().clEnqueueFillImage(s.queue, pixels, channels.data(), corner.data(),
                                            extent.data(), s.count, s.waits, s.event);
        },
        caller);
}

// Whether the driver can make an image over the buffer itself.
bool can_carry_image(const RawBuffer& buffer) {
    constexpr std::size_t widest_pixel = 16;
    if (buffer.bytes() == 0)
        return true; // to be refused as such
    const detail::BufferState& state = *buffer.state;
    const detail::Habits& habits = detail::habits_of(state.queue.device());
    return state.memory->lent() % widest_pixel == 0 && state.has_handle() &&
           !(state.memory->lent() != 0 && habits.images_need_own_memory) &&
           !(state.storage->whole && habits.images_need_whole_buffers);
}

Image create_over(const RawBuffer& buffer, ImageFormat format, Caller caller) {
    const Queue& queue = buffer.queue(caller);
    const bool direct = can_carry_image(buffer);
    const RawBuffer carrier =
        direct ? buffer
               : RawBuffer::allocate(queue, {buffer.bytes(), 1}, buffer.access(), false, caller);
    const auto make = [&](std::size_t width) {
        return create(queue, ImageKind::image1d_buffer, {width}, format, buffer.access(),
                      carrier.native(caller), caller);
    };
    // Only an image can say how large a pixel of its format is.
    const std::size_t pixel = make(1).pixel_size();
    const Image image = make(buffer.as(pixel, caller).bytes() / pixel);
    state_of(image).backing = buffer.state;
    state_of(image).stand_in = direct ? nullptr : carrier.state;
    return image;
}

} // namespace

std::string to_string(ImageKind kind) { return row_of(kind).name; }

std::vector<ImageFormat> image_formats(const Context& context, ImageKind kind, Access access,
                                       Caller caller) {
    const auto ask = [&](cl_uint room, ImageFormat* formats, cl_uint* count) {
        check(api(caller).clGetSupportedImageFormats(state_of(context, caller).handle.get(),
                                                     detail::flags_of(access), row_of(kind).type,
                                                     room, formats, count),
              "listing image formats", caller);
    };
    cl_uint count = 0;
    ask(0, nullptr, &count);
    std::vector<ImageFormat> formats(count);
    if (count != 0)
        ask(count, formats.data(), nullptr);
    return formats;
}

Image::Image(const Queue& queue, ImageKind kind, const Extent& size, ImageFormat format,
             MemoryFlags flags, Caller caller)
    : Image(create(queue, kind, size, format, flags, nullptr, caller)) {
    Command zero = fill_command(*state_, {}, caller);
    zero.essential = zero.passes_held = true;
    state_->memory->is_own_image = true;
    detail::submit(detail::lane_of(queue), std::move(zero));
}

Image::Image(const detail::RawBuffer& buffer, ImageFormat format, Caller caller)
    : Image(create_over(buffer, format, caller)) {}

Image Image::adopt(const Queue& queue, cl_mem raw, Caller caller) {
    auto memory = detail::adopt_memory(queue, raw, caller);
    const auto type =
        detail::query<cl_mem_object_type>(caller, api().clGetMemObjectInfo, raw, CL_MEM_TYPE);
    const auto row = std::ranges::find(kinds, type, &KindRow::type) - kinds.begin();
    if (row == std::ssize(kinds))
        refuse(CL_INVALID_MEM_OBJECT, caller,
               "the handle is no image; for a buffer, use Buffer<T>::adopt");
    const auto kind = static_cast<ImageKind>(row);
    const auto ask = [&](cl_uint what) {
        return detail::query<std::size_t>(caller, api().clGetImageInfo, raw, what);
    };
    Extent size{ask(CL_IMAGE_WIDTH)};
    if (kind == ImageKind::image1d_array || kind >= ImageKind::image2d)
        size.height = ask(kind == ImageKind::image1d_array ? CL_IMAGE_ARRAY_SIZE : CL_IMAGE_HEIGHT);
    if (kind > ImageKind::image2d)
        size.depth = ask(kind == ImageKind::image2d_array ? CL_IMAGE_ARRAY_SIZE : CL_IMAGE_DEPTH);
    RawBuffer backing;
    if (kind == ImageKind::image1d_buffer)
        if (auto* buffer =
                detail::query<cl_mem>(caller, api().clGetImageInfo, raw, CL_IMAGE_BUFFER))
            backing = RawBuffer::adopt(queue, buffer, caller);
    auto storage = memory->storage;
    if (const auto& under = backing.state)
        storage =
            std::make_shared<detail::Storage>(Handle<cl_mem>::retain(raw, caller), under->storage,
                                              under->offset, under->bytes, queue);
    return Image(std::make_shared<ImageState>(
        ImageState{queue, backing.state, nullptr, std::move(memory), std::move(storage), kind, size,
                   detail::query<ImageFormat>(caller, api().clGetImageInfo, raw, CL_IMAGE_FORMAT),
                   ask(CL_IMAGE_ELEMENT_SIZE)}));
}

cl_mem Image::native() const noexcept { return state_ ? state_->storage->handle() : nullptr; }
ImageKind Image::kind() const { return state_->kind; }
Extent Image::size() const { return state_->size; }
ImageFormat Image::format() const { return state_->format; }
std::size_t Image::pixel_size() const { return state_->pixel_size; }
const Queue& Image::queue() const { return state_->queue; }

Image Image::on(const Queue& queue, Caller caller) const {
    detail::require_same_context(state_.follow(caller).queue, queue, "moving an image to a queue",
                                 caller);
    auto moved = std::make_shared<ImageState>(*state_);
    moved->queue = queue;
    return Image(std::move(moved));
}

Event Image::move(bool writes, std::span<const std::byte> data, const std::optional<Region>& region,
                  bool waited, Caller caller) const {
    const ImageState& image = state_.follow(caller);
    const Box box(image, region, caller);
    box.expect(data.size(), caller);
    if (box.bytes == 0)
        return waited ? Event() : image.queue.marker(caller);
    if (const Extent all{box.bytes}; box.linear)
        return box.linear->move_rect(writes, data.data(), {box.bytes, 1}, {{}, all}, all, waited,
                                     caller);
    detail::Transfer transfer{.direction = writes ? detail::Direction::to_device
                                                  : detail::Direction::to_host,
                              .place = {image.storage, image.storage.get(), 0},
                              .host = const_cast<std::byte*>(data.data()),
                              .extent = box.size,
                              .origin = box.origin,
                              .shape = detail::Transfer::Shape::image,
                              .unit = image.pixel_size,
                              .has_layers_for_rows = image.kind == ImageKind::image1d_array};
    if (!waited)
        return move_later(std::move(transfer), image.queue, nullptr, caller);
    move_now(std::move(transfer), image.queue, caller);
    return {};
}

void Image::fill(const std::array<double, 4>& colour, Caller caller) const {
    const cl_channel_type type = state_.follow(caller).format.image_channel_data_type;
    const bool integers = type >= CL_SIGNED_INT8 && type <= CL_UNSIGNED_INT32;
    std::array<cl_uint, 4> channels{};
    std::ranges::transform(colour, channels.begin(), [&](double value) {
        if (!integers)
            return std::bit_cast<cl_uint>(static_cast<float>(value));
        const bool is_signed = type <= CL_SIGNED_INT32;
        const double count =
            std::ldexp(1, 8 << (type - (is_signed ? CL_SIGNED_INT8 : CL_UNSIGNED_INT8)));
        const double least = is_signed ? -count / 2 : 0;
        if (value != std::trunc(value) || value < least || value >= least + count)
            refuse(CL_INVALID_VALUE, caller,
                   "the image's channels hold whole numbers from {} to {}, not {}", least,
                   least + count - 1, value);
        return static_cast<cl_uint>(static_cast<std::int64_t>(value));
    });
    const Box box(state_.follow(caller), {}, caller);
    if (!box.linear) {
        box.submit(*state_, fill_command(*state_, channels, caller));
        return;
    }
    // The driver converts the colour, into an image of one pixel.
    const detail::BufferState& linear = *box.linear->state;
    linear.refuse_if_mapped(0, box.bytes, true, caller);
    const Image pixel =
        create(queue(), ImageKind::image1d, {1}, format(), state_->memory->access, nullptr, caller);
    pixel.fill(colour, caller);
    pixel.exchange(box.linear->slice(0, {pixel_size(), 1}, caller), true, caller);
    if (box.bytes == pixel_size())
        return;
    const detail::Place place = linear.place(0, box.bytes, caller);
    box.submit(*state_, {.name = "fill image",
                         .role = Command::Role::transfer,
                         .caller = caller,
                         .bytes = box.bytes,
                         .uses = {{place.storage, true}},
                         .work = [place, seed = pixel_size(), bytes = box.bytes](Steps& steps) {
                             detail::repeat_steps(steps, place, seed, bytes, bytes);
                         }});
}

void Image::copy_to(const Image& target, const std::optional<Region>& region, const Origin& to,
                    Caller caller) const {
    detail::require_same_context(state_.follow(caller).queue, state_of(target, caller).queue,
                                 "a copy between images", caller);
    if (!same(format(), target.format()))
        refuse(CL_IMAGE_FORMAT_MISMATCH, caller,
               "a copy between images needs them to have one format");
    const Box from(*state_, region, caller);
    const Box into(*target.state_, Region{to, region ? region->size : size()}, caller);
    if (from.linear && into.linear)
        from.linear->copy_to(*into.linear, 1, caller);
    else if (from.linear)
        into.submit(*target.state_, into.exchange(*target.state_, *from.linear, false, caller));
    else if (into.linear)
        from.submit(*state_, from.exchange(*state_, *into.linear, true, caller));
    else
        into.submit(*target.state_,
                    into.command(
                        "copy image", {{state_->storage, false}, {target.state_->storage, true}},
                        [source = native(), pixels = target.native(), start = from.origin,
                         corner = into.origin, extent = from.size](const Slot& s) {
                            return api().clEnqueueCopyImage(s.queue, source, pixels, start.data(),
                                                            corner.data(), extent.data(), s.count,
                                                            s.waits, s.event);
                        },
                        caller));
}

void Image::exchange(const detail::RawBuffer& buffer, bool to_buffer, Caller caller) const {
    const Box box(state_.follow(caller), {}, caller);
    box.expect(buffer.bytes(), caller);
    detail::require_same_context(queue(), buffer.state->queue,
                                 "a copy between an image and a buffer", caller);
    if (kind() == ImageKind::image1d_array &&
        detail::habits_of(queue().device()).refuses_layered_rows) {
        const Image plane =
            create(queue(), ImageKind::image2d, size(), format(), {}, nullptr, caller);
        if (!to_buffer)
            plane.exchange(buffer, false, caller);
        for (std::size_t row = 0; row < size().height; ++row)
            (to_buffer ? *this : plane)
                .copy_to(to_buffer ? plane : *this, Region{{0, row}, {size().width}}, {0, row},
                         caller);
        if (to_buffer)
            plane.exchange(buffer, true, caller);
    } else if (!box.linear)
        box.submit(*state_, box.exchange(*state_, buffer, to_buffer, caller));
    else if (to_buffer)
        box.linear->copy_to(buffer.on(queue(), caller), 1, caller);
    else
        buffer.copy_to(*box.linear, 1, caller);
}

} // namespace clinch::inline v1
