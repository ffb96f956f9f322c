// Slows the host down to the device's pace, so that memory stays bounded.
//
// Once a raw queue is out, commands may wait unseen for the very thread that sleeps here. Then each
// second without progress raises the limits by their first value. So the program goes on, and a
// queue that is only slow still has a bound.
#include "queue/courier.hpp"
#include "queue/records.hpp"

#include <algorithm>
#include <thread>

namespace clinch::inline v1::detail {
namespace {

constexpr std::uint64_t most_commands = 4096;
constexpr std::size_t retire_batch = 32;
constexpr auto patience = std::chrono::seconds(1);

// The lane's oldest command, if the host is too far ahead of it.
EventPointer obstacle(Lane& lane, std::size_t own_bytes) {
    const std::scoped_lock lock(lane.scheduler->mutex);
    const std::uint64_t times = 1 + std::uint64_t{lane.timeouts};
    if (lane.pending.empty() || (lane.sent - lane.pending.front()->number < times * most_commands &&
                                 lane.kept_bytes <= (times * most_kept_bytes) + own_bytes))
        return nullptr;
    return lane.pending.front();
}

} // namespace

void pace(Lane& lane, std::size_t own_bytes) {
    std::unique_lock lock(lane.scheduler->mutex);
    const bool due =
        lane.kept_bytes != 0 || ++lane.unretired >= retire_batch ||
        (!lane.pending.empty() && lane.sent - lane.pending.front()->number >= lane.stride);
    lane.unretired = due ? 0 : lane.unretired;
    lock.unlock();
    if (!due)
        return;
    retire(lane);
    if (in_callback())
        return;
    auto deadline = Clock::now() + patience;
    auto nap = std::chrono::microseconds(50);
    std::uint64_t awaited = 0;
    while (const EventPointer oldest = obstacle(lane, own_bytes)) {
        if (is_behind_gate(*oldest))
            return;
        if (std::exchange(awaited, oldest->number) != oldest->number) {
            deadline = Clock::now() + patience;
        } else if (Clock::now() > deadline) {
            deadline = Clock::now() + patience;
            lock.lock();
            lane.timeouts += lane.scheduler->has_exposed_lane ? 1U : 0U;
            lock.unlock();
        }
        loaded_api().clFlush(lane.handle.get());
        std::this_thread::sleep_for(nap);
        nap = std::min(2 * nap, std::chrono::microseconds(400));
        retire(lane);
    }
}

} // namespace clinch::inline v1::detail
