// Rectangular reads, writes and copies of buffers.
#include "driver/fail.hpp"
#include "memory/transfer.hpp"

namespace clinch::inline v1::detail {
namespace {

// A region of a grid in a buffer, in the terms of the C API.
struct Rect {
    Rect(const RawBuffer& buffer, std::size_t size, const Region& region, const Extent& layout,
         bool writes, Caller caller)
        : count(check_region(region, layout, caller)), row(layout.width * size),
          plane(row * layout.height),
          origin{region.origin.x * size, region.origin.y, region.origin.z},
          extent{region.size.width * size, region.size.height, region.size.depth} {
        if (layout.width == 0 || layout.height == 0 || layout.depth == 0)
            return;
        if (buffer.bytes() / size / layout.width / layout.height < layout.depth)
            refuse(CL_INVALID_VALUE, caller,
                   "a grid of {}x{}x{} does not fit in a buffer of {} elements", layout.width,
                   layout.height, layout.depth, buffer.bytes() / size);
        buffer.state->refuse_if_mapped(0, buffer.bytes(), writes, caller);
        place = buffer.state->place(0, buffer.bytes(), caller);
        // The origin only adds up to an offset, and may lie past a row.
        origin[0] += std::exchange(place.offset, 0);
    }

    bool is_one_run() const {
        return (extent[1] == 1 || extent[0] == row) &&
               (extent[2] == 1 || extent[0] * extent[1] == plane);
    }

    std::size_t count, row, plane;
    std::array<std::size_t, 3> origin, extent;
    Place place{};
};

} // namespace

Event RawBuffer::move_rect(bool writes, const void* data, Elements n, const Region& region,
                           const Extent& layout, bool waited, Caller caller) const {
    const Rect rect(*this, n.size, region, layout, writes, caller);
    if (n.count != rect.count)
        refuse(CL_INVALID_VALUE, caller, "the region has {} elements, and the host's range has {}",
               rect.count, n.count);
    if (rect.count == 0)
        return waited ? Event() : queue(caller).marker(caller);
    Transfer transfer{writes ? Direction::to_device : Direction::to_host,
                      rect.place,
                      static_cast<std::byte*>(const_cast<void*>(data)),
                      rect.extent,
                      rect.origin,
                      Transfer::Shape::rect,
                      1,
                      rect.row,
                      rect.plane};
    if (rect.is_one_run()) {
        transfer.origin = {rect.origin[0] + (rect.origin[1] * rect.row) +
                           (rect.origin[2] * rect.plane)};
        transfer.extent = {transfer.bytes(), 1, 1};
        transfer.shape = Transfer::Shape::run;
    }
    if (!waited)
        return move_later(std::move(transfer), state->queue, nullptr, caller);
    if (writes)
        write_now(std::move(transfer), *state, Fill::ordinary, caller);
    else
        read_now(std::move(transfer), state->queue, caller);
    return {};
}

void RawBuffer::copy_rect_to(const RawBuffer& target, std::size_t size, const Region& region,
                             const Extent& layout, const Origin& to, const Extent& target_layout,
                             Caller caller) const {
    const Rect from(*this, size, region, layout, false, caller);
    const Rect into(target, size, {to, region.size}, target_layout, true, caller);
    if (from.count == 0)
        return;
    require_same_context(state->queue, target.state->queue, "a rectangular copy", caller);
    if (state->memory == target.state->memory) {
        // Within one buffer, drivers refuse overlaps and unequal pitches.
        const auto between =
            allocate(target.state->queue, {from.count, size}, Access::read_write, false, caller);
        copy_rect_to(between, size, region, layout, {}, region.size, caller);
        between.copy_rect_to(target, size, {{}, region.size}, region.size, to, target_layout,
                             caller);
        return;
    }
    const auto work = [from, into](Steps& steps) {
        steps([&](const Slot& s) {
            return loaded_api().clEnqueueCopyBufferRect(
                s.queue, from.place.handle(), into.place.handle(), from.origin.data(),
                into.origin.data(), from.extent.data(), from.row, from.plane, into.row, into.plane,
                s.count, s.waits, s.event);
        });
    };
    submit(lane_of(target.state->queue),
           {.name = "copy",
            .role = Command::Role::transfer,
            .caller = caller,
            .bytes = from.count * size,
            .uses = {{from.place.storage, false}, {into.place.storage, true}},
            .work = work});
}

} // namespace clinch::inline v1::detail
