#pragma once

#include "memory/state.hpp"

#include <clinch/memory/pool.hpp>

#include <list>
#include <map>

namespace clinch::inline v1::detail {

// Keeps released buffers by their exact size, so that no overrun hides in spare room.
class BufferPool : public Service {
public:
    explicit BufferPool(const ContextState& context);

    // A buffer from the pool, or else from the driver. With `contents` or extra flags, always from
    // the driver.
    std::shared_ptr<Memory> take(const Queue& queue, std::size_t bytes, MemoryFlags flags,
                                 const void* contents, Caller caller);
    // Returns what the pool does not keep: this, or older buffers that make room for it.
    std::vector<StoragePointer> give_back(const Memory& memory);
    void relieve() override;
    void set_cap(std::size_t bytes);
    PoolStats stats();
    // Whether a small upload may be copied as its buffer is made. Now and then one may not, and
    // waits for its queue, to bound memory.
    bool may_copy_ahead(std::size_t bytes);

private:
    using Key = std::pair<std::size_t, Access>;
    struct Idle {
        Key key;
        StoragePointer storage;
    };
    using Index = std::multimap<Key, std::list<Idle>::iterator>;
    StoragePointer remove(Index::iterator at);
    // Returns what it removed, to be released after the lock.
    std::vector<StoragePointer> shrink_to(std::size_t bytes);

    std::mutex mutex_;
    PoolStats stats_{};
    std::list<Idle> idle_; // the oldest first
    Index by_size_;
    std::size_t copied_ahead_ = 0;
};

} // namespace clinch::inline v1::detail
