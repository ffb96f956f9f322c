#pragma once

#include "memory/state.hpp"

#include <clinch/memory/pool.hpp>

#include <list>
#include <map>

namespace clinch::detail {

// Keeps released buffers by their exact size, so that no overrun hides in spare room.
class BufferPool : public Service {
public:
    static constexpr ServiceSlot slot = ServiceSlot::pool;
    explicit BufferPool(ContextState& context);

    // A buffer from the pool, or else from the driver. With `contents`, always from the driver.
    std::shared_ptr<Memory> take(const Queue& queue, std::size_t bytes, Access access,
                                 const void* contents, Caller caller);
    void give_back(Memory& memory);
    void relieve() override { shrink_to(0); }
    void shrink_to(std::size_t bytes);

    PoolStats stats{}; // guarded by the context's mutex

private:
    using Key = std::pair<std::size_t, Access>;
    struct Idle {
        Key key;
        Handle<cl_mem> handle;
        Use use;
        std::uint64_t identity;
    };
    using Index = std::multimap<Key, std::list<Idle>::iterator>;
    Idle remove(Index::iterator at);

    ContextState& context_;
    std::list<Idle> idle_; // the oldest first
    Index by_size_;
};

} // namespace clinch::detail
