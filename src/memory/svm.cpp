#include "memory/svm.hpp"

#include "driver/fail.hpp"

namespace clinch::detail {

void SvmBlock::to_device(QueueState& queue, Caller caller) {
    const std::array uses{&use};
    submit(
        queue, {.name = "unmap", .role = Command::Role::transfer, .bytes = bytes, .uses = uses},
        [&](const Slot& s) {
            return api().clEnqueueSVMUnmap(s.queue, data, s.count, s.waits, s.event);
        },
        caller);
}

std::shared_ptr<EventState> SvmBlock::to_host(QueueState& queue, Command command, Caller caller) {
    const std::array uses{&use};
    command.uses = uses;
    command.bytes = bytes;
    return submit(
        queue, command,
        [&](const Slot& s) {
            return api().clEnqueueSVMMap(s.queue, s.blocking, CL_MAP_READ | CL_MAP_WRITE, data,
                                         bytes, s.count, s.waits, s.event);
        },
        caller);
}

SvmBlock* SvmBlocks::find(const void* address) {
    const auto after = blocks.upper_bound(address);
    if (after == blocks.begin())
        return nullptr;
    SvmBlock& block = std::prev(after)->second;
    return std::less<>()(block.data + block.bytes, address) ? nullptr : &block;
}

void* allocate_svm(const Queue& queue, std::size_t count, std::size_t size, std::size_t alignment,
                   Caller caller) {
    const Device& device = queue.device();
    const std::size_t bytes =
        std::max<std::size_t>(allocation_size(device, {count, size}, caller), 1);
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
    if (data == nullptr && relieve(context, CL_MEM_OBJECT_ALLOCATION_FAILURE))
        data = attempt();
    if (data == nullptr)
        fail(CL_MEM_OBJECT_ALLOCATION_FAILURE, caller,
             "allocating {} of shared virtual memory on {} failed; it has {} in all",
             format_bytes(bytes), device.name(), format_bytes(device.global_memory()));
    SvmBlock block{static_cast<std::byte*>(data), bytes, coarse, {}};
    try {
        if (coarse)
            block.to_host(state_of(queue), {.name = "map", .blocking = true}, caller);
    } catch (...) {
        api().clSVMFree(context.handle.get(), data);
        throw;
    }
    const std::scoped_lock lock(context.mutex);
    context.service<SvmBlocks>().blocks.emplace(data, std::move(block));
    return data;
}

void free_svm(const Queue& queue, void* data) noexcept {
    if (!driver_alive())
        return;
    quietly([&] {
        ContextState& context = state_of(queue.context());
        std::unique_lock lock(context.mutex);
        auto entry = context.service<SvmBlocks>().blocks.extract(data);
        lock.unlock();
        SvmBlock& block = entry.mapped();
        if (block.coarse)
            block.to_device(state_of(queue), {});
        // Freed in its turn on the queue, so that the host need not wait for the launches on it.
        const std::array uses{&block.use};
        submit(state_of(queue), {.name = "free", .uses = uses},
               [&](const Slot& s) {
                   return api().clEnqueueSVMFree(s.queue, 1, &data, nullptr, nullptr, s.count,
                                                 s.waits, s.event);
               },
               {});
        queue.flush();
    });
}

} // namespace clinch::detail
