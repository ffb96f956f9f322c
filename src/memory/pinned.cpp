#include "memory/pinned.hpp"

#include "driver/fail.hpp"

#include <cstring>

namespace clinch::inline v1::detail {

PinnedMemory::~PinnedMemory() {
    if (staging != nullptr && driver_alive())
        best_effort([&] { free(staging); });
}

// OpenCL has no call for pinned memory. Drivers pin what is allocated and mapped like this.
std::byte* PinnedMemory::allocate(const Queue& queue, std::size_t bytes, Caller caller) {
    const Api& cl = api(caller);
    Block block{
        create_buffer(queue, CL_MEM_READ_WRITE | CL_MEM_ALLOC_HOST_PTR, bytes, nullptr, caller),
        bytes};
    std::unique_lock lock(mutex_);
    if (!queue_)
        queue_ = Handle<cl_command_queue>::create(
            "creating a queue", caller, cl.clCreateCommandQueue, queue.context().native(),
            queue.device().native(), cl_command_queue_properties{0});
    lock.unlock();
    cl_int code = CL_SUCCESS;
    auto* data = static_cast<std::byte*>(cl.clEnqueueMapBuffer(
        queue_.get(), block.handle.get(), CL_TRUE, CL_MAP_WRITE_INVALIDATE_REGION, 0, bytes, 0,
        nullptr, nullptr, &code));
    check(code, fmt::format("pinning {} of host memory", format_bytes(bytes)), caller);
    lock.lock();
    blocks_.emplace(data, std::move(block));
    return data;
}

void PinnedMemory::free(const std::byte* data) {
    std::unique_lock lock(mutex_);
    const auto block = blocks_.extract(data);
    lock.unlock();
    api().clEnqueueUnmapMemObject(queue_.get(), block.mapped().handle.get(),
                                  const_cast<std::byte*>(data), 0, nullptr, nullptr);
    api().clFinish(queue_.get());
}

bool PinnedMemory::contains(const std::byte* data) {
    const std::scoped_lock lock(mutex_);
    const auto after = blocks_.upper_bound(data);
    return after != blocks_.begin() &&
           std::less()(data, std::prev(after)->first + std::prev(after)->second.bytes);
}

HostMemory allocate_pinned(const Queue& queue, std::size_t count, std::size_t size, Caller caller) {
    const std::size_t bytes = allocation_size(queue, {count, size}, {}, caller);
    if (bytes == 0)
        return {};
    std::byte* data =
        state_of(queue.context()).service<PinnedMemory>().allocate(queue, bytes, caller);
    std::memset(data, 0, bytes);
    const auto release = [context = queue.context()](const std::byte* block) {
        if (driver_alive())
            best_effort([&] { state_of(context).service<PinnedMemory>().free(block); });
    };
    return {std::shared_ptr<std::byte>(data, release), data};
}

} // namespace clinch::inline v1::detail
