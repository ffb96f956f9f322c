#pragma once

#include "memory/shelf.hpp"

namespace clinch::inline v1::detail {

// Where a context's buffers come from and go back to.
class BufferPool : public Service {
public:
    explicit BufferPool(const ContextState& context);

    // A buffer from the shelf, or else from the driver. With `contents` or extra flags, always from
    // the driver.
    std::shared_ptr<Memory> take(const Queue& queue, std::size_t bytes, MemoryFlags flags,
                                 const void* contents, Caller caller);
    // Returns what is not kept.
    std::vector<StoragePointer> give_back(const Memory& memory);
    void relieve() override { shelf->clear(); }
    PoolStats stats() const;
    // Whether a small upload may be copied as its buffer is made. Now and then one may not, and
    // waits for its queue, to bound memory.
    bool may_copy_ahead(std::size_t bytes);

    const std::shared_ptr<Shelf> shelf;

private:
    std::size_t largest_for(std::size_t bytes) const;

    std::vector<std::uint64_t>
        limits_; // sizes that a buffer must not pass for its spare room alone
    bool exact_ = false;
    std::atomic<std::size_t> live_bytes_{0}, copied_ahead_{0};
    std::atomic<std::uint64_t> unshelved_{0};
};

} // namespace clinch::inline v1::detail
