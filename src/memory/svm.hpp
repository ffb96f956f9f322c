#pragma once

#include "memory/state.hpp"

#include <clinch/memory/svm.hpp>

#include <map>

namespace clinch::inline v1::detail {

// One allocation of shared virtual memory. A coarse-grained one is mapped, and so the host's,
// whenever the host can know that the launches on it have ended.
struct SvmBlock : Footprint {
    std::byte* data;
    bool coarse;

    void to_device(Steps& steps) const;
    void to_host(Steps& steps) const;
};

// Moving it back is put off, since another launch on it may follow.
inline void return_to_host(const std::shared_ptr<const SvmBlock>& block, Steps& steps) {
    steps.put_off(block.get(), [block](Steps& later) { block->to_host(later); });
}

class SvmBlocks : public Service {
public:
    explicit SvmBlocks(const ContextState& /*context*/) {}

    void add(std::shared_ptr<const SvmBlock> block);
    std::shared_ptr<const SvmBlock> remove(const void* data);
    // The block that holds the address, or null.
    std::shared_ptr<const SvmBlock> find(const void* address);

private:
    std::mutex mutex_;
    std::map<const void*, std::shared_ptr<const SvmBlock>> blocks_;
};

} // namespace clinch::inline v1::detail
