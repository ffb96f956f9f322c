#include "memory/pinned.hpp"

#include "driver/fail.hpp"

#include <cstring>

namespace clinch::inline v1::detail {

// What a context's blocks share.
struct PinnedArea {
    std::mutex mutex;
    Handle<cl_command_queue> queue; // of its own, so that mapping never waits for users' work
};

namespace {

// Memory that one context has pinned is pinned for the others of its driver too.
struct AllPinned {
    std::mutex mutex;
    std::map<const std::byte*, std::pair<std::size_t, const PlatformState*>> blocks;
};

} // namespace

// OpenCL has no call for pinned memory. Drivers pin what is allocated and mapped like this.
PinnedBlock::PinnedBlock(const Queue& queue, std::shared_ptr<PinnedArea> all, std::size_t bytes,
                         Caller caller)
    : Storage(
          create_buffer(queue, CL_MEM_READ_WRITE | CL_MEM_ALLOC_HOST_PTR, bytes, nullptr, caller),
          nullptr, bytes),
      area(std::move(all)) {
    const Api& cl = api(caller);
    std::unique_lock lock(area->mutex);
    if (!area->queue)
        area->queue = Handle<cl_command_queue>::create(
            "creating a queue", caller, cl.clCreateCommandQueue, queue.context().native(),
            queue.device().native(), cl_command_queue_properties{0});
    lock.unlock();
    cl_int code = CL_SUCCESS;
    data = static_cast<std::byte*>(cl.clEnqueueMapBuffer(area->queue.get(), handle(), CL_TRUE,
                                                         CL_MAP_WRITE_INVALIDATE_REGION, 0, bytes,
                                                         0, nullptr, nullptr, &code));
    check(code, fmt::format("pinning {} of host memory", format_bytes(bytes)), caller);
    auto& pinned = immortal<AllPinned>();
    const std::scoped_lock listing(pinned.mutex);
    pinned.blocks[data] = {bytes, state_of(queue.device()).platform};
}

PinnedBlock::~PinnedBlock() {
    if (!driver_alive())
        return;
    best_effort([&] {
        auto& pinned = immortal<AllPinned>();
        std::unique_lock lock(pinned.mutex);
        pinned.blocks.erase(data);
        lock.unlock();
        api().clEnqueueUnmapMemObject(area->queue.get(), handle(), data, 0, nullptr, nullptr);
        api().clFinish(area->queue.get());
    });
}

PinnedMemory::PinnedMemory(const ContextState& /*context*/)
    : shelf(std::make_shared<Shelf>(std::min<std::uint64_t>(std::uint64_t{4} << 30, SIZE_MAX / 4))),
      area_(std::make_shared<PinnedArea>()) {}

bool is_pinned_for(const Device& device, const std::byte* data) {
    auto& pinned = immortal<AllPinned>();
    const std::scoped_lock lock(pinned.mutex);
    const auto after = pinned.blocks.upper_bound(data);
    if (after == pinned.blocks.begin())
        return false;
    const auto& [first, block] = *std::prev(after);
    return std::less()(data, first + block.first) && block.second == state_of(device).platform;
}

HostMemory allocate_pinned(const Queue& queue, std::size_t count, std::size_t size,
                           std::size_t alignment, bool zero, Caller caller) {
    const std::size_t bytes = allocation_size(queue, {count, size}, {}, caller);
    if (bytes == 0)
        return {};
    const auto& pinned = state_of(queue.context()).service<PinnedMemory>();
    const std::size_t needed = bytes + (alignment > alignof(std::max_align_t) ? alignment : 0);
    const StoragePointer block = pinned.shelf->take(
        {Access::read_write, needed, std::max(needed, 2 * needed)},
        [](const Storage&) { return true; },
        [&](std::size_t room) { return pinned.pin(queue, room, caller); });
    std::byte* data = static_cast<const PinnedBlock&>(*block).data;
    data += (alignment - (reinterpret_cast<std::uintptr_t>(data) % alignment)) % alignment;
    const auto give_back = [block, context = queue.context()](const std::byte*) {
        if (driver_alive())
            best_effort([&] {
                state_of(context).service<PinnedMemory>().shelf->give_back(Access::read_write,
                                                                           block, true);
            });
    };
    HostMemory host{std::shared_ptr<std::byte>(data, give_back), data};
    if (zero)
        std::memset(data, 0, bytes);
    return host;
}

} // namespace clinch::inline v1::detail
