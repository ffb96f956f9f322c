// A CPU driver's memory is the host's own, and some copy with one thread, or some shapes very
// slowly. Here the memory is mapped, and copied by several.
#include "memory/crew.hpp"
#include "memory/transfer.hpp"

#include <cstring>

namespace clinch::inline v1::detail {
namespace {

constexpr std::size_t part_bytes = 1 << 20;

// The box of a transfer as the host sees it.
struct MappedBox {
    std::byte* first = nullptr;
    std::size_t row = 0, plane = 0;
};

MappedBox map_box(const Transfer& transfer, Steps& steps) {
    const Api& cl = loaded_api();
    const cl_map_flags flags =
        transfer.direction == Direction::to_host ? CL_MAP_READ : CL_MAP_WRITE;
    MappedBox box{nullptr, transfer.row, transfer.plane};
    const auto offset_of = [&](const Triple& at) {
        return at[0] + (at[1] * box.row) + (at[2] * box.plane);
    };
    const auto [width, height, depth] = transfer.extent;
    const std::size_t span = offset_of({width, height - 1, depth - 1});
    steps([&](const Slot& s) {
        cl_int code = CL_SUCCESS;
        cl_mem handle = transfer.place.handle();
        box.first = static_cast<std::byte*>(
            transfer.shape == Transfer::Shape::image
                ? cl.clEnqueueMapImage(s.queue, handle, CL_FALSE, flags, transfer.origin.data(),
                                       transfer.extent.data(), &box.row, &box.plane, s.count,
                                       s.waits, s.event, &code)
                : cl.clEnqueueMapBuffer(s.queue, handle, CL_FALSE, flags,
                                        transfer.place.offset + offset_of(transfer.origin), span,
                                        s.count, s.waits, s.event, &code));
        return code;
    });
    steps.wait(steps.last());
    // The rows of an array of one-dimensional images are its layers.
    if (transfer.has_layers_for_rows)
        box.row = box.plane;
    return box;
}

void copy_rows(const Transfer& part, const Transfer& whole, const MappedBox& box) {
    const std::size_t bytes = part.extent[0] * part.unit;
    std::byte* host = part.host;
    for (std::size_t z = 0; z < part.extent[2]; ++z)
        for (std::size_t y = 0; y < part.extent[1]; ++y, host += bytes) {
            std::byte* mapped = box.first + ((part.origin[0] - whole.origin[0]) * part.unit) +
                                ((part.origin[1] - whole.origin[1] + y) * box.row) +
                                ((part.origin[2] - whole.origin[2] + z) * box.plane);
            const auto [to, from] = part.direction == Direction::to_device
                                        ? std::pair(mapped, host)
                                        : std::pair(host, mapped);
            if (to != from) // as they are for wrapped memory that is brought back
                std::memcpy(to, from, bytes);
        }
}

void copy_directly(const Transfer& transfer, Steps& steps) {
    const std::vector<Transfer> parts = transfer.split(part_bytes);
    const MappedBox box = map_box(transfer, steps);
    std::atomic<std::size_t> next{0};
    const auto copy = [&] {
        for (std::size_t at = next++; at < parts.size(); at = next++)
            copy_rows(parts[at], transfer, box);
    };
    Crew& crew = immortal<Crew>();
    std::unique_lock turn(crew.turn, std::defer_lock);
    const bool shared = transfer.bytes() >= least_to_share && turn.try_lock() && crew.start(copy);
    copy();
    if (shared)
        crew.wait();
    if (turn)
        turn.unlock();
    steps([&](const Slot& s) {
        return loaded_api().clEnqueueUnmapMemObject(s.queue, transfer.place.handle(), box.first,
                                                    s.count, s.waits, s.event);
    });
}

} // namespace

Errand through_a_mapping(const Transfer& transfer, const Queue& queue) {
    const Habits& habits = habits_of(queue.device());
    const bool slow = transfer.shape != Transfer::Shape::run && habits.moves_boxes_slowly;
    const bool shared =
        habits.copies_with_one_thread && transfer.bytes() >= least_to_share && usable_cores() > 1;
    if (queue.device().kind() != DeviceKind::cpu || !habits.maps_bytes_alone() || !(slow || shared))
        return {};
    return [transfer](Steps& steps) { copy_directly(transfer, steps); };
}

} // namespace clinch::inline v1::detail
