#pragma once

#include "memory/state.hpp"

#include <clinch/memory/svm.hpp>

#include <map>

namespace clinch::inline v1::detail {

// One allocation of shared virtual memory. A coarse-grained one is mapped, and so the host's,
// at all times except around a launch.
struct SvmBlock : Footprint {
    std::byte* data;
    bool coarse;

    void to_device(Steps& steps) const;
    void to_host(Steps& steps) const;
};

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
