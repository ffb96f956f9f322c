#pragma once

#include "memory/state.hpp"

#include <clinch/memory/svm.hpp>

#include <map>

namespace clinch::detail {

// One allocation of shared virtual memory. A coarse-grained one is mapped, and so the host's,
// at all times except around a launch.
struct SvmBlock {
    std::byte* data;
    std::size_t bytes;
    bool coarse;
    Use use;

    void to_device(QueueState& queue, Caller caller);
    std::shared_ptr<EventState> to_host(QueueState& queue, Command command, Caller caller);
};

class SvmBlocks : public Service {
public:
    static constexpr ServiceSlot slot = ServiceSlot::svm;
    explicit SvmBlocks(ContextState& /*context*/) {}

    // The block that holds the address, or null. Call it with the context's mutex held.
    SvmBlock* find(const void* address);

    std::map<const void*, SvmBlock> blocks;
};

} // namespace clinch::detail
