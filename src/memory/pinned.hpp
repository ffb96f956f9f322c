#pragma once

#include "memory/shelf.hpp"

namespace clinch::inline v1::detail {

struct PinnedArea;

// Page-locked host memory.
struct PinnedBlock : Storage {
    PinnedBlock(const Queue& queue, std::shared_ptr<PinnedArea> all, std::size_t bytes,
                Caller caller);
    PinnedBlock(const PinnedBlock&) = delete;
    PinnedBlock& operator=(const PinnedBlock&) = delete;
    ~PinnedBlock();

    std::shared_ptr<PinnedArea> area;
    std::byte* data = nullptr;
};

bool is_pinned_for(const Device& device, const std::byte* data);

// A context's pinned memory: the users' and the staging ring.
class PinnedMemory : public Service {
public:
    explicit PinnedMemory(const ContextState& context);

    std::shared_ptr<const PinnedBlock> pin(const Queue& queue, std::size_t bytes,
                                           Caller caller) const {
        return std::make_shared<PinnedBlock>(queue, area_, bytes, caller);
    }
    void relieve() override { shelf->clear(); }

    const std::shared_ptr<Shelf> shelf; // of PinnedBlocks

private:
    std::shared_ptr<PinnedArea> area_;
};

} // namespace clinch::inline v1::detail
