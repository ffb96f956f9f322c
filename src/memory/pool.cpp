#include "memory/pool.hpp"

#include <algorithm>

namespace clinch::inline v1 {
namespace detail {

BufferPool::BufferPool(const ContextState& context) {
    constexpr std::uint64_t most = std::uint64_t{4} << 30;
    std::uint64_t cap = std::min<std::uint64_t>(most, SIZE_MAX);
    for (const auto& device : context.devices)
        cap = std::min(cap, device.global_memory() / 8);
    stats_.cap = static_cast<std::size_t>(cap);
}

StoragePointer BufferPool::remove(Index::iterator at) {
    StoragePointer taken = std::move(at->second->storage);
    stats_.idle_bytes -= at->first.first;
    --stats_.idle_buffers;
    idle_.erase(at->second);
    by_size_.erase(at);
    return taken;
}

std::shared_ptr<Memory> BufferPool::take(const Queue& queue, std::size_t bytes, MemoryFlags flags,
                                         const void* contents, Caller caller) {
    const Access access = flags.access;
    const bool pooled = contents == nullptr && flags.extra == 0;
    std::unique_lock lock(mutex_);
    // Work that is pending elsewhere, held or failed would hold up or fail the new owner.
    const auto ready = [&](const Index::value_type& entry) {
        return is_free_for(lane_of(queue), *entry.second->storage->history);
    };
    const auto [first, last] = by_size_.equal_range({bytes, access});
    const auto found = pooled ? std::find_if(first, last, ready) : last;

    StoragePointer storage;
    if (found != last) {
        storage = remove(found);
        ++stats_.hits;
    } else {
        lock.unlock();
        const cl_mem_flags bits =
            flags_of(flags, caller) | (contents != nullptr ? CL_MEM_COPY_HOST_PTR : 0);
        storage = std::make_shared<Storage>(
            create_buffer(queue, bits, bytes, const_cast<void*>(contents), caller),
            new_history(contents != nullptr && habits_of(queue.device()).uploads_lazily), bytes);
        lock.lock();
        ++stats_.misses;
    }
    auto memory = std::make_shared<Memory>(queue.context(), std::move(storage), access);
    stats_.live_bytes += bytes;
    memory->counted = true;
    memory->pooled = pooled;
    memory->host_writes = lets_host_write(flags.extra);
    return memory;
}

std::vector<StoragePointer> BufferPool::give_back(const Memory& memory) {
    const std::scoped_lock lock(mutex_);
    stats_.live_bytes -= memory.bytes;
    if (!memory.pooled || memory.raw || memory.bytes > stats_.cap || memory.has_mappings())
        return {memory.storage};
    const Key key{memory.bytes, memory.access};
    idle_.push_back({key, memory.storage});
    by_size_.emplace(key, std::prev(idle_.end()));
    stats_.idle_bytes += memory.bytes;
    ++stats_.idle_buffers;
    return shrink_to(stats_.cap);
}

std::vector<StoragePointer> BufferPool::shrink_to(std::size_t bytes) {
    constexpr std::size_t most_buffers = 256;
    std::vector<StoragePointer> removed;
    // Equal keys keep the order of their insertion, so the first of them is the oldest.
    while (stats_.idle_bytes > bytes || stats_.idle_buffers > most_buffers)
        removed.push_back(remove(by_size_.lower_bound(idle_.front().key)));
    return removed;
}

void BufferPool::relieve() {
    std::vector<StoragePointer> removed;
    const std::scoped_lock lock(mutex_);
    removed = shrink_to(0);
}

void BufferPool::set_cap(std::size_t bytes) {
    std::vector<StoragePointer> removed;
    const std::scoped_lock lock(mutex_);
    stats_.cap = bytes;
    removed = shrink_to(bytes);
}

PoolStats BufferPool::stats() {
    const std::scoped_lock lock(mutex_);
    return stats_;
}

bool BufferPool::may_copy_ahead(std::size_t bytes) {
    constexpr std::size_t most = 16 << 20;
    const std::scoped_lock lock(mutex_);
    const bool may = copied_ahead_ < most;
    copied_ahead_ = may ? copied_ahead_ + bytes : 0;
    return may;
}

} // namespace detail

namespace {

detail::BufferPool& pool_of(const Context& context, Caller caller) {
    detail::require_driver(caller);
    return state_of(context, caller).service<detail::BufferPool>();
}

} // namespace

PoolStats Pool::stats(Caller caller) const { return pool_of(context_, caller).stats(); }
void Pool::trim(Caller caller) const { pool_of(context_, caller).relieve(); }

void Pool::set_cap(std::size_t bytes, Caller caller) const {
    pool_of(context_, caller).set_cap(bytes);
}

} // namespace clinch::inline v1
