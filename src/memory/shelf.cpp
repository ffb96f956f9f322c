#include "memory/shelf.hpp"

#include "driver/fail.hpp"
#include "queue/courier.hpp"

#include <algorithm>
#include <bit>

namespace clinch::inline v1::detail {
namespace {

constexpr std::size_t most_kept = 256;
constexpr std::size_t trifle = 1 << 20; // so much may stay whatever the program uses
constexpr std::chrono::seconds shelf_life{2};

// One of four sizes between two powers of two.
std::size_t rounded_up(std::size_t bytes) {
    const std::size_t step = std::max<std::size_t>(std::bit_floor(bytes) / 4, 1);
    return std::max(bytes, (bytes + step - 1) / step * step);
}

} // namespace

StoragePointer Shelf::take(const Request& request, const std::function<bool(const Storage&)>& ready,
                           const std::function<StoragePointer(std::size_t)>& make) {
    const auto& [access, bytes, most] = request;
    std::unique_lock lock(mutex_);
    const auto first = by_size_.lower_bound({access, bytes});
    const auto last = by_size_.upper_bound({access, most});
    auto found = last;
    for (auto at = first; at != last && (found == last || found->first.second != bytes); ++at)
        if ((found == last || at->second->since > found->second->since) &&
            ready(*at->second->storage))
            found = at;
    StoragePointer storage;
    if (found != last) {
        storage = remove(found);
        ++stats_.hits;
    } else {
        const bool growing = by_size_.lower_bound({access, bytes - (bytes / 3)}) != first;
        // A program that needs more than ever may need all that there is, and some drivers abort.
        auto removed = shrink_to(stats_.live_bytes + bytes > peak_ ? trifle : SIZE_MAX);
        lock.unlock();
        removed.clear();
        if (const std::size_t roomy = std::min(rounded_up(bytes), most); growing && roomy != bytes)
            best_effort([&] { storage = make(roomy); });
        if (!storage)
            storage = make(bytes);
        lock.lock();
        ++stats_.misses;
    }
    stats_.live_bytes += storage->end;
    peak_ = std::max(peak_, stats_.live_bytes);
    return storage;
}

std::vector<StoragePointer> Shelf::give_back(Access access, StoragePointer storage, bool reusable) {
    const std::scoped_lock lock(mutex_);
    const Key key{access, storage->end};
    stats_.live_bytes -= key.second;
    if (!reusable || key.second > stats_.cap) {
        lower_peak(key.second);
        return {std::move(storage)};
    }
    idle_.push_back({key, std::move(storage), std::chrono::steady_clock::now()});
    by_size_.emplace(key, std::prev(idle_.end()));
    stats_.idle_bytes += key.second;
    ++stats_.idle_buffers;
    plan_ageing();
    return shrink_to(std::min(stats_.cap, (2 * std::min(peak_, stats_.cap)) + trifle));
}

StoragePointer Shelf::remove(Index::iterator at) {
    StoragePointer taken = std::move(at->second->storage);
    stats_.idle_bytes -= at->first.second;
    --stats_.idle_buffers;
    idle_.erase(at->second);
    by_size_.erase(at);
    return taken;
}

// Equal keys keep the order of their insertion, so the first of them is the oldest.
StoragePointer Shelf::remove_oldest() { return remove(by_size_.lower_bound(idle_.front().key)); }

std::vector<StoragePointer> Shelf::shrink_to(std::size_t bytes) {
    std::vector<StoragePointer> removed;
    while (stats_.idle_bytes > bytes || stats_.idle_buffers > most_kept)
        removed.push_back(remove_oldest());
    return removed;
}

void Shelf::lower_peak(std::size_t unused) {
    peak_ = std::max(peak_ - std::min(peak_, unused), stats_.live_bytes);
}

void Shelf::plan_ageing() {
    if (ageing_ || stats_.idle_bytes <= trifle)
        return;
    best_effort([&] {
        post_at(idle_.front().since + shelf_life, [weak = weak_from_this()] {
            if (const auto shelf = weak.lock())
                shelf->age();
        });
        ageing_ = true;
    });
}

void Shelf::age() {
    std::vector<StoragePointer> removed;
    const std::scoped_lock lock(mutex_);
    while (!idle_.empty() && idle_.front().since + shelf_life <= std::chrono::steady_clock::now())
        lower_peak(removed.emplace_back(remove_oldest())->end);
    ageing_ = false;
    plan_ageing();
}

void Shelf::clear() {
    std::vector<StoragePointer> removed;
    const std::scoped_lock lock(mutex_);
    removed = shrink_to(0);
}

void Shelf::set_cap(std::size_t bytes) {
    std::vector<StoragePointer> removed;
    const std::scoped_lock lock(mutex_);
    stats_.cap = bytes;
    removed = shrink_to(bytes);
}

PoolStats Shelf::stats() {
    const std::scoped_lock lock(mutex_);
    return stats_;
}

} // namespace clinch::inline v1::detail
