#pragma once

#include "memory/state.hpp"

#include <clinch/memory/pool.hpp>

#include <list>
#include <map>

namespace clinch::inline v1::detail {

// Memory that is slow to allocate and is kept for reuse. It keeps no more than twice what has
// lately been in use at once, and nothing for long. Make it with make_shared.
class Shelf : public std::enable_shared_from_this<Shelf> {
public:
    struct Request {
        Access access;
        std::size_t bytes, most; // the size of what may serve
    };

    explicit Shelf(std::size_t cap) { stats_.cap = cap; }

    // One that is kept and `ready`: of the exact size, or else the one that was used last, which
    // caches may still hold. Failing that, what `make` gives for a size. That is rounded
    // up if sizes seem to be changing.
    StoragePointer take(const Request& request, const std::function<bool(const Storage&)>& ready,
                        const std::function<StoragePointer(std::size_t)>& make);
    // For all that `take` gave. Returns what is not kept: this, or older ones that make room for
    // it.
    std::vector<StoragePointer> give_back(Access access, StoragePointer storage, bool reusable);
    void clear();
    void set_cap(std::size_t bytes);
    PoolStats stats();

private:
    using Time = std::chrono::steady_clock::time_point;
    using Key = std::pair<Access, std::size_t>;
    struct Idle {
        Key key;
        StoragePointer storage;
        Time since;
    };
    using Index = std::multimap<Key, std::list<Idle>::iterator>;

    // Under the mutex. What they return is to be released after it.
    StoragePointer remove(Index::iterator at);
    StoragePointer remove_oldest();
    std::vector<StoragePointer> shrink_to(std::size_t bytes);
    void lower_peak(std::size_t unused);
    void plan_ageing();

    void age();

    std::mutex mutex_;
    PoolStats stats_{};
    std::size_t peak_ = 0; // of the live bytes, less what has since gone unused
    std::list<Idle> idle_; // the oldest first
    Index by_size_;
    bool ageing_ = false;
};

} // namespace clinch::inline v1::detail
