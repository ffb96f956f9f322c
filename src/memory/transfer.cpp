#include "memory/transfer.hpp"

#include <algorithm>

namespace clinch::inline v1::detail {

std::vector<Transfer> Transfer::split(std::size_t most) const {
    // Whole planes if one fits, or else whole rows, or else pieces of a row.
    const Triple strides{unit, unit * extent[0], unit * extent[0] * extent[1]};
    Triple step{};
    for (std::size_t d = 0; d < step.size(); ++d)
        step[d] = std::clamp<std::size_t>(most / strides[d], 1, extent[d]);
    std::vector<Transfer> parts;
    Transfer part = *this;
    for (std::size_t z = 0; z < extent[2]; z += step[2])
        for (std::size_t y = 0; y < extent[1]; y += step[1])
            for (std::size_t x = 0; x < extent[0]; x += step[0]) {
                part.origin = {origin[0] + x, origin[1] + y, origin[2] + z};
                part.extent = {std::min(step[0], extent[0] - x), std::min(step[1], extent[1] - y),
                               std::min(step[2], extent[2] - z)};
                parts.push_back(part);
                part.host += part.bytes();
            }
    return parts;
}

void Transfer::operator()(Steps& steps) const {
    const Api& cl = loaded_api();
    const bool writes = direction == Direction::to_device;
    cl_mem handle = place.handle();
    // A rect's origin only adds up to an offset, and may lie past a row.
    const Triple start{place.offset + origin[0], origin[1], origin[2]};
    constexpr Triple corner{};
    const auto step = [&](const auto& write, const auto& read, std::byte* data, auto... where) {
        steps([&](const Slot& s) {
            return writes ? write(s.queue, handle, s.blocking, where..., data, s.count, s.waits,
                                  s.event)
                          : read(s.queue, handle, s.blocking, where..., data, s.count, s.waits,
                                 s.event);
        });
    };
    constexpr std::size_t no_gaps = 0;
    if (shape == Shape::run)
        in_round_pieces(steps, extent[0], [&](std::size_t first, std::size_t count) {
            step(cl.clEnqueueWriteBuffer, cl.clEnqueueReadBuffer, host + first, start[0] + first,
                 count);
        });
    else if (shape == Shape::image)
        step(cl.clEnqueueWriteImage, cl.clEnqueueReadImage, host, start.data(), extent.data(),
             no_gaps, no_gaps);
    else
        step(cl.clEnqueueWriteBufferRect, cl.clEnqueueReadBufferRect, host, start.data(),
             corner.data(), extent.data(), row, plane, no_gaps, no_gaps);
}

Command command_for(Transfer transfer, const Queue& queue, Caller caller) {
    const bool writes = transfer.direction == Direction::to_device;
    const bool image = transfer.shape == Transfer::Shape::image;
    Command command{.name = writes ? (image ? "write image" : "write")
                                   : (image ? "read image" : "read"),
                    .role = Command::Role::transfer,
                    .caller = caller,
                    .bytes = transfer.bytes()};
    command.uses.push_back({std::move(transfer.place.storage), writes});
    if (command.bytes > most_parcel_bytes)
        command.errand = queue.device().unified_memory()
                             ? through_a_mapping(transfer, queue)
                             : through_pinned_memory(transfer, queue, caller);
    command.work = std::move(transfer);
    return command;
}

void move_now(Transfer transfer, const Queue& queue, Caller caller) {
    Command command = command_for(std::move(transfer), queue, caller);
    command.blocking = true;
    submit(lane_of(queue), std::move(command));
}

Event move_later(Transfer transfer, const Queue& queue, std::shared_ptr<const void> owner,
                 Caller caller) {
    Command command = command_for(std::move(transfer), queue, caller);
    command.kept_bytes = owner ? command.bytes : 0;
    // On a CPU, freeing a vector takes longer than sending it, and an errand's thread does that.
    if (owner && !command.errand && command.bytes >= least_to_share &&
        queue.device().kind() == DeviceKind::cpu)
        command.errand = command.work;
    command.keep = std::move(owner);
    command.want_event = true;
    const Event event(submit(lane_of(queue), std::move(command)));
    queue.flush(caller);
    return event;
}

void copy_step(Steps& steps, const Place& from, const Place& to, std::size_t bytes,
               Steps::Timed timed) {
    in_round_pieces(steps, bytes, [&](std::size_t first, std::size_t count) {
        steps(
            [&](const Slot& s) {
                return loaded_api().clEnqueueCopyBuffer(s.queue, from.handle(), to.handle(),
                                                        from.offset + first, to.offset + first,
                                                        count, s.count, s.waits, s.event);
            },
            timed);
    });
}

} // namespace clinch::inline v1::detail
