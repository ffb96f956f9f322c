#include "memory/svm.hpp"

#include "driver/fail.hpp"

namespace clinch::inline v1::detail {

void SvmBlock::to_device(Steps& steps) const {
    if (steps.call_off(this))
        return;
    steps(
        [&](const Slot& s) {
            return api().clEnqueueSVMUnmap(s.queue, data, s.count, s.waits, s.event);
        },
        Steps::Timed::no);
}

void SvmBlock::to_host(Steps& steps) const {
    steps(
        [&](const Slot& s) {
            return api().clEnqueueSVMMap(s.queue, s.blocking, CL_MAP_READ | CL_MAP_WRITE, data, end,
                                         s.count, s.waits, s.event);
        },
        Steps::Timed::no);
}

void SvmBlocks::add(std::shared_ptr<const SvmBlock> block) {
    const std::scoped_lock lock(mutex_);
    blocks_.emplace(block->data, std::move(block));
}

std::shared_ptr<const SvmBlock> SvmBlocks::remove(const void* data) {
    const std::scoped_lock lock(mutex_);
    return blocks_.extract(data).mapped();
}

std::shared_ptr<const SvmBlock> SvmBlocks::find(const void* address) {
    const std::scoped_lock lock(mutex_);
    const auto after = blocks_.upper_bound(address);
    if (after == blocks_.begin())
        return nullptr;
    const auto& block = std::prev(after)->second;
    return std::less<>()(block->data + block->end, address) ? nullptr : block;
}

void* allocate_svm(const Queue& queue, std::size_t count, std::size_t size, std::size_t alignment,
                   Caller caller) {
    const Device& device = state_of(queue, caller).device;
    const std::size_t bytes =
        std::max<std::size_t>(allocation_size(queue, {count, size}, {}, caller), 1);
    // Fine-grained memory needs no mapping, but a card with memory of its own keeps it on the host,
    // where each access of a kernel crosses the bus.
    bool coarse = false;
    for (const auto& each : queue.context().devices()) {
        require(each.svm_capabilities().has(CL_DEVICE_SVM_COARSE_GRAIN_BUFFER), each,
                "shared virtual memory", caller);
        coarse = coarse || !each.unified_memory() ||
                 !each.svm_capabilities().has(CL_DEVICE_SVM_FINE_GRAIN_BUFFER);
    }
    ContextState& context = state_of(queue.context());
    const auto attempt = [&] {
        constexpr std::size_t default_alignment = 128;
        return api().clSVMAlloc(
            context.handle.get(), CL_MEM_READ_WRITE | (coarse ? 0 : CL_MEM_SVM_FINE_GRAIN_BUFFER),
            bytes, alignment > default_alignment ? static_cast<cl_uint>(alignment) : 0, caller);
    };
    void* data = attempt();
    if (data == nullptr && relieve(context.handle.get(), CL_MEM_OBJECT_ALLOCATION_FAILURE))
        data = attempt();
    if (data == nullptr)
        fail(CL_MEM_OBJECT_ALLOCATION_FAILURE, caller,
             "allocating {} of shared virtual memory on {} failed; it has {} in all",
             format_bytes(bytes), device.name(), format_bytes(device.global_memory()));
    const auto block = std::make_shared<const SvmBlock>(
        SvmBlock{{new_history(), 0, bytes}, static_cast<std::byte*>(data), coarse});
    try {
        if (coarse)
            submit(lane_of(queue), {.name = "map",
                                    .caller = caller,
                                    .bytes = bytes,
                                    .work = [&](Steps& steps) { block->to_host(steps); },
                                    .blocking = true,
                                    .essential = true,
                                    .passes_held = true});
    } catch (...) {
        api().clSVMFree(context.handle.get(), data);
        throw;
    }
    context.service<SvmBlocks>().add(block);
    return data;
}

// In its turn on the queue, so that the host need not wait for the launches on it.
void free_svm(const Queue& queue, void* data) noexcept {
    if (!driver_alive())
        return;
    best_effort([&] {
        const auto block = state_of(queue.context()).service<SvmBlocks>().remove(data);
        const auto work = [block](Steps& steps) {
            if (block->coarse)
                block->to_device(steps);
            void* address = block->data;
            steps([&](const Slot& s) {
                return api().clEnqueueSVMFree(s.queue, 1, &address, nullptr, nullptr, s.count,
                                              s.waits, s.event);
            });
        };
        submit(lane_of(queue),
               {.name = "free", .uses = {{block, true}}, .work = work, .essential = true});
        queue.flush();
    });
}

} // namespace clinch::inline v1::detail
