#include "memory/pool.hpp"

#include <algorithm>

namespace clinch {
namespace detail {

BufferPool::BufferPool(ContextState& context) : context_(context) {
    constexpr std::uint64_t most = std::uint64_t{4} << 30;
    std::uint64_t cap = std::min<std::uint64_t>(most, SIZE_MAX);
    for (const auto& device : context.devices)
        cap = std::min(cap, device.global_memory() / 8);
    stats.cap = static_cast<std::size_t>(cap);
}

BufferPool::Idle BufferPool::remove(Index::iterator at) {
    Idle taken = std::move(*at->second);
    idle_.erase(at->second);
    by_size_.erase(at);
    stats.idle_bytes -= taken.key.first;
    --stats.idle_buffers;
    return taken;
}

std::shared_ptr<Memory> BufferPool::take(const Queue& queue, std::size_t bytes, Access access,
                                         const void* contents, Caller caller) {
    const QueueState& target = state_of(queue);
    std::unique_lock lock(context_.mutex);
    // Work that is pending elsewhere, or held by a gate, would hold up the new owner.
    const bool gated = !context_.gates.empty() && context_.gated();
    const auto ready = [&](const Index::value_type& entry) {
        const Use& use = entry.second->use;
        if (use.queue == 0 || (use.queue == target.number && target.in_order && !gated))
            return true;
        const auto& event = use.event ? use.event : context_.epoch;
        return event ? event->status() == CL_COMPLETE : !gated;
    };
    const auto [first, last] = by_size_.equal_range({bytes, access});
    const auto found = contents != nullptr ? last : std::find_if(first, last, ready);

    std::shared_ptr<Memory> memory;
    if (found != last) {
        Idle idle = remove(found);
        memory = std::make_shared<Memory>(queue.context(), std::move(idle.handle), bytes, access);
        memory->use = std::move(idle.use);
        memory->identity = idle.identity;
        ++stats.hits;
    } else {
        lock.unlock();
        const cl_mem_flags flags =
            flags_of(access) | (contents != nullptr ? CL_MEM_COPY_HOST_PTR : 0);
        memory = std::make_shared<Memory>(
            queue.context(),
            create_buffer(queue, flags, bytes, const_cast<void*>(contents), caller), bytes, access);
        lock.lock();
        ++stats.misses;
    }
    stats.live_bytes += bytes;
    memory->counted = true;
    memory->pooled = contents == nullptr;
    return memory;
}

void BufferPool::give_back(Memory& memory) {
    const std::scoped_lock lock(context_.mutex);
    stats.live_bytes -= memory.bytes;
    // After a failure the memory is suspect, and its next owner has no part in that failure.
    if (!memory.pooled || memory.raw || memory.bytes > stats.cap || !memory.mapped.empty() ||
        (memory.use.event && memory.use.event->status() < 0))
        return;
    const Key key{memory.bytes, memory.access};
    idle_.push_back({key, std::move(memory.handle), std::move(memory.use), memory.identity});
    by_size_.emplace(key, std::prev(idle_.end()));
    stats.idle_bytes += memory.bytes;
    ++stats.idle_buffers;
    shrink_to(stats.cap);
}

void BufferPool::shrink_to(std::size_t bytes) {
    constexpr std::size_t most_buffers = 256;
    // Equal keys keep the order of their insertion, so the first of them is the oldest.
    while (stats.idle_bytes > bytes || stats.idle_buffers > most_buffers)
        remove(by_size_.lower_bound(idle_.front().key));
}

} // namespace detail

namespace {

template <class Work>
auto with_pool(const Context& context, Caller caller, Work work) {
    api(caller);
    const std::scoped_lock lock(state_of(context).mutex);
    return work(state_of(context).service<detail::BufferPool>());
}

} // namespace

PoolStats Pool::stats(Caller caller) const {
    return with_pool(context_, caller, [](auto& pool) { return pool.stats; });
}

void Pool::trim(Caller caller) const {
    with_pool(context_, caller, [](auto& pool) { pool.shrink_to(0); });
}

void Pool::set_cap(std::size_t bytes, Caller caller) const {
    with_pool(context_, caller, [&](auto& pool) { pool.shrink_to(pool.stats.cap = bytes); });
}

} // namespace clinch
