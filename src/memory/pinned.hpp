#pragma once

#include "memory/state.hpp"

#include <map>

namespace clinch::inline v1::detail {

// A context's page-locked host memory: the users' and the staging area.
class PinnedMemory : public Service {
public:
    explicit PinnedMemory(const ContextState& /*context*/) {}
    ~PinnedMemory() override;

    std::byte* allocate(const Queue& queue, std::size_t bytes, Caller caller);
    void free(const std::byte* data);
    bool contains(const std::byte* data);

    // Guarded by the one staged transfer that runs at a time.
    std::byte* staging = nullptr;
    std::size_t unstaged_bytes = 0;

private:
    struct Block {
        Handle<cl_mem> handle;
        std::size_t bytes;
    };

    std::mutex mutex_;
    Handle<cl_command_queue> queue_; // of its own, so that mapping never waits for users' work
    std::map<const std::byte*, Block> blocks_;
};

} // namespace clinch::inline v1::detail
