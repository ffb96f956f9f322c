// Slows the host down to the device's pace, so that memory stays bounded.
//
// Where a queue may be waiting for the very thread that sleeps here, unseen, each second without
// progress raises the limits by their first value. So the program goes on, and a queue that is only
// slow still has a bound.
#include "queue/courier.hpp"
#include "queue/records.hpp"

#include <algorithm>
#include <thread>

namespace clinch::inline v1::detail {
namespace {

constexpr std::uint64_t most_commands = 4096;
constexpr std::size_t retire_batch = 32;
constexpr auto patience = std::chrono::seconds(1);

// The gates that the lane's oldest command waits for itself, or nothing if the host may go on.
std::optional<std::vector<EventPointer>> obstacle(Lane& lane, std::size_t own_bytes) {
    const std::scoped_lock lock(lane.scheduler->mutex);
    const std::uint64_t times = 1 + std::uint64_t{lane.timeouts};
    if (lane.pending.empty() || (lane.sent - lane.pending.front()->number < times * most_commands &&
                                 lane.kept_bytes <= (times * most_kept_bytes) + own_bytes))
        return std::nullopt;
    std::vector<EventPointer> gates;
    for (const Follow& follow : lane.pending.front()->follows)
        if (!follow.event->lane)
            gates.push_back(follow.event);
    return gates;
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
    std::uint64_t oldest = 0;
    while (const auto gates = obstacle(lane, own_bytes)) {
        if (std::ranges::any_of(*gates, [](const auto& gate) { return status_of(*gate) > 0; }))
            return;
        loaded_api().clFlush(lane.handle.get());
        std::this_thread::sleep_for(nap);
        nap = std::min(2 * nap, std::chrono::microseconds(400));
        retire(lane);
        const bool unsure = lane.exposed || is_gated(lane);
        lock.lock();
        const std::uint64_t now_oldest = lane.pending.empty() ? 0 : lane.pending.front()->number;
        const bool moved = std::exchange(oldest, now_oldest) != now_oldest;
        const bool timed_out = !moved && unsure && Clock::now() > deadline;
        lane.timeouts += timed_out ? 1 : 0;
        if (moved || timed_out)
            deadline = Clock::now() + patience;
        lock.unlock();
    }
}

} // namespace clinch::inline v1::detail
