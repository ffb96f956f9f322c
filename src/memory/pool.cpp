#include "memory/pool.hpp"

#include "memory/pinned.hpp"

#include <algorithm>

namespace clinch::inline v1 {
namespace detail {
namespace {

std::size_t cap_for(const ContextState& context) {
    constexpr std::uint64_t most = std::uint64_t{4} << 30;
    std::uint64_t cap = std::min<std::uint64_t>(most, SIZE_MAX / 4);
    for (const auto& device : context.devices)
        cap = std::min(cap, device.global_memory() / 8);
    return static_cast<std::size_t>(cap);
}

} // namespace

BufferPool::BufferPool(const ContextState& context)
    : shelf(std::make_shared<Shelf>(cap_for(context))) {
    for (const auto& device : context.devices) {
        exact_ = exact_ || habits_of(device).sees_overruns;
        limits_.push_back(device.max_allocation());
        limits_.push_back(device.try_info<CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE>().value_or(0));
    }
}

std::size_t BufferPool::largest_for(std::size_t bytes) const {
    std::size_t most = exact_ || bytes > SIZE_MAX / 2 ? bytes : 2 * bytes;
    for (const std::uint64_t limit : limits_)
        if (bytes <= limit && limit < most)
            most = static_cast<std::size_t>(limit);
    return most;
}

std::shared_ptr<Memory> BufferPool::take(const Queue& queue, std::size_t bytes, MemoryFlags flags,
                                         const void* contents, Caller caller) {
    const auto make = [&](std::size_t size) {
        const cl_mem_flags bits =
            flags_of(flags, caller) | (contents != nullptr ? CL_MEM_COPY_HOST_PTR : 0);
        return std::make_shared<Storage>(
            create_buffer(queue, bits, size, const_cast<void*>(contents), caller),
            new_history(contents != nullptr && habits_of(queue.device()).uploads_lazily), size);
    };
    // Work that is pending elsewhere, held or failed would hold up or fail the new owner.
    const auto ready = [&](const Storage& idle) {
        return is_free_for(lane_of(queue), *idle.history);
    };
    const bool pooled = contents == nullptr && flags.extra == 0;
    auto memory = std::make_shared<Memory>(
        queue.context(),
        pooled ? shelf->take({flags.access, bytes, largest_for(bytes)}, ready, std::ref(make))
               : make(bytes),
        bytes, flags.access);
    live_bytes_ += bytes;
    if (!pooled)
        ++unshelved_;
    memory->counted = true;
    memory->pooled = pooled;
    memory->host_writes = lets_host_write(flags.extra);
    return memory;
}

std::vector<StoragePointer> BufferPool::give_back(const Memory& memory) {
    live_bytes_ -= memory.bytes;
    if (!memory.pooled)
        return {memory.storage};
    return shelf->give_back(memory.access, memory.storage,
                            !memory.raw && !memory.moved && !memory.has_mappings());
}

PoolStats BufferPool::stats() const {
    PoolStats stats = shelf->stats();
    stats.live_bytes = live_bytes_;
    stats.misses += unshelved_;
    return stats;
}

bool BufferPool::may_copy_ahead(std::size_t bytes) {
    constexpr std::size_t most = 16 << 20;
    const bool may = copied_ahead_.fetch_add(bytes) < most;
    if (!may)
        copied_ahead_ = 0;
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

void Pool::trim(Caller caller) const {
    detail::require_driver(caller);
    state_of(context_, caller).relieve();
}

void Pool::set_cap(std::size_t bytes, Caller caller) const {
    pool_of(context_, caller).shelf->set_cap(bytes);
    state_of(context_).service<detail::PinnedMemory>().shelf->set_cap(bytes);
}

} // namespace clinch::inline v1
