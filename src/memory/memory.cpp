// Allocations, and the checks that all kinds of memory share.
#include "driver/fail.hpp"
#include "driver/query.hpp"
#include "memory/pool.hpp"
#include "queue/registry.hpp"

#include <algorithm>

#ifdef __linux__
#include <sys/mman.h>
#endif

namespace clinch::detail {

std::uint64_t next_identity() noexcept {
    static std::atomic<std::uint64_t> last{0};
    return ++last;
}

Memory::~Memory() {
    if (forked())
        return;
    quietly([&] {
        if (wraps_host && !in_callback()) {
            // The device may hold the newest contents, and may still be using the user's memory.
            const Mapped all{0, bytes, false};
            const Place place{handle.get(), 0};
            unmap(*wraps_host, all, place, map(*wraps_host, all, place, {}));
            wait_for_use(state_of(context), use, {});
        }
        if (raw && use.event && driver_alive()) {
            ContextState& shared = state_of(context);
            const std::scoped_lock lock(shared.mutex);
            std::erase_if(shared.departed, [](const auto& entry) {
                return entry.second.event->status() <= CL_COMPLETE;
            });
            shared.departed[handle.get()] = use;
        }
        if (counted && driver_alive())
            state_of(context).service<BufferPool>().give_back(*this);
    });
}

void* Memory::map(const Queue& queue, const Mapped& range, const Place& place, Caller caller) {
    const std::array uses{&use};
    void* data = nullptr;
    submit(
        state_of(queue),
        {.name = "map",
         .role = Command::Role::transfer,
         .bytes = range.bytes,
         .uses = uses,
         .blocking = true},
        [&](const Slot& s) {
            cl_int code = CL_SUCCESS;
            data = api().clEnqueueMapBuffer(
                s.queue, place.handle, s.blocking,
                range.writable ? CL_MAP_READ | CL_MAP_WRITE : CL_MAP_READ, place.offset,
                range.bytes, s.count, s.waits, s.event, &code);
            return code;
        },
        caller);
    const std::scoped_lock lock(state_of(context).mutex);
    mapped.push_back(range);
    return data;
}

void Memory::unmap(const Queue& queue, const Mapped& range, const Place& place, void* data) {
    const std::array uses{&use};
    submit(state_of(queue),
           {.name = "unmap", .role = Command::Role::transfer, .bytes = range.bytes, .uses = uses},
           [&](const Slot& s) {
               return api().clEnqueueUnmapMemObject(s.queue, place.handle, data, s.count, s.waits,
                                                    s.event);
           },
           {});
    // If that failed, the range stays mapped, and later commands on it are refused.
    const std::scoped_lock lock(state_of(context).mutex);
    mapped.erase(std::ranges::find(mapped, range));
}

Place BufferState::place(std::size_t from, std::size_t count, Caller caller) const {
    const std::size_t first = offset + from;
    const Device& device = queue.device();
    const std::scoped_lock lock(state_of(memory->context).mutex);
    if (memory->mapped.empty() || count == memory->bytes || habits_of(device).needs_whole_buffers)
        return {memory->handle.get(), first};
    const std::size_t skipped = first % device.alignment();
    auto sub_buffer = create_sub_buffer(*memory, {first - skipped, skipped + count}, caller);
    return {sub_buffer.get(), skipped, std::move(sub_buffer)};
}

bool BufferState::blocked_by_mapping(std::size_t from, std::size_t count, bool writes) const {
    return std::ranges::any_of(memory->mapped, [&](const Memory::Mapped& m) {
        return (writes || m.writable) && m.offset < offset + from + count &&
               offset + from < m.offset + m.bytes;
    });
}

void BufferState::refuse_if_mapped(std::size_t from, std::size_t count, bool writes,
                                   Caller caller) const {
    api(caller);
    const std::scoped_lock lock(state_of(memory->context).mutex);
    if (blocked_by_mapping(from, count, writes))
        refuse(CL_INVALID_OPERATION, caller,
               "the buffer is still mapped; let the mapping go first");
}

cl_mem_flags flags_of(Access access) noexcept {
    if (access == Access::read_write)
        return CL_MEM_READ_WRITE;
    return access == Access::read_only ? CL_MEM_READ_ONLY : CL_MEM_WRITE_ONLY;
}

std::size_t allocation_size(const Device& device, Elements n, Caller caller) {
    api(caller);
    if (n.count > std::min<std::uint64_t>(device.max_allocation(), SIZE_MAX) / n.size)
        refuse(
            CL_INVALID_BUFFER_SIZE, caller,
            "{} elements of {} bytes are more than the {} bytes ({}) that {} allows in one buffer",
            n.count, n.size, device.max_allocation(), format_bytes(device.max_allocation()),
            device.name());
    return n.count * n.size;
}

Handle<cl_mem> create_buffer(const Queue& queue, cl_mem_flags flags, std::size_t bytes, void* host,
                             Caller caller) {
    ContextState& context = state_of(queue.context());
    cl_int code = CL_SUCCESS;
    const auto attempt = [&] {
        return Handle(api(caller).clCreateBuffer(context.handle.get(), flags, bytes, host, &code));
    };
    auto handle = attempt();
    if (relieve(context, code))
        handle = attempt();
    if (code != CL_SUCCESS)
        fail(code, caller, "allocating {} on {} failed: {}; buffers hold {} of its {}",
             format_bytes(bytes), queue.device().name(), error_meaning(code),
             format_bytes(Pool(queue.context()).stats(caller).live_bytes),
             format_bytes(queue.device().global_memory()));
    return handle;
}

Handle<cl_mem> create_sub_buffer(const Memory& whole, const cl_buffer_region& region,
                                 Caller caller) {
    return Handle<cl_mem>::create("making a slice", caller, api(caller).clCreateSubBuffer,
                                  whole.handle.get(), cl_mem_flags{0},
                                  cl_buffer_create_type{CL_BUFFER_CREATE_TYPE_REGION}, &region);
}

std::shared_ptr<Memory> adopt_memory(const Queue& queue, cl_mem raw, Caller caller) {
    auto handle = Handle<cl_mem>::retain(raw, caller);
    const auto& get = api().clGetMemObjectInfo;
    if (query<cl_context>(caller, get, raw, CL_MEM_CONTEXT) != queue.context().native())
        refuse(CL_INVALID_CONTEXT, caller, "the memory belongs to another context than the queue");
    return registry<Memory>().find_or_add(raw, [&] {
        const auto flags = query<cl_mem_flags>(caller, get, raw, CL_MEM_FLAGS);
        const Access access = (flags & CL_MEM_READ_ONLY) != 0    ? Access::read_only
                              : (flags & CL_MEM_WRITE_ONLY) != 0 ? Access::write_only
                                                                 : Access::read_write;
        auto memory =
            std::make_shared<Memory>(queue.context(), std::move(handle),
                                     query<std::size_t>(caller, get, raw, CL_MEM_SIZE), access);
        memory->raw = true;
        // An earlier object may have stood for it: with an event, or before the context had any.
        ContextState& context = state_of(queue.context());
        const std::scoped_lock lock(context.mutex);
        const auto earlier = context.departed.extract(raw);
        memory->use = earlier ? earlier.mapped() : Use{Use::unknown_queue, nullptr};
        return memory;
    });
}

void hand_out(const std::shared_ptr<Memory>& memory) {
    memory->raw = true;
    if (!forked())
        registry<Memory>().find_or_add(memory->handle.get(), [&] { return memory; });
}

void require_same_context(const Queue& a, const Queue& b, std::string_view what, Caller caller) {
    if (a.context() != b.context())
        refuse(CL_INVALID_CONTEXT, caller,
               "{} needs one context, and these are two (on {} and on {})", what, a.device().name(),
               b.device().name());
}

void check_bounds(std::size_t bytes, std::size_t offset, Elements n, std::string_view what,
                  Caller caller) {
    const std::size_t size = bytes / n.size;
    if (offset > size || n.count > size - offset)
        refuse(CL_INVALID_VALUE, caller,
               "{} of {} elements at offset {} does not fit in a buffer of {}", what, n.count,
               offset, size);
}

std::size_t check_region(const Region& region, const Extent& whole, Caller caller) {
    const auto [x, y, z] = region.origin;
    const auto [width, height, depth] = region.size;
    if (x > whole.width || width > whole.width - x || y > whole.height ||
        height > whole.height - y || z > whole.depth || depth > whole.depth - z)
        refuse(CL_INVALID_VALUE, caller,
               "a region of {}x{}x{} at ({}, {}, {}) does not fit in {}x{}x{}", width, height,
               depth, x, y, z, whole.width, whole.height, whole.depth);
    return width * height * depth;
}

void prepare_to_fill([[maybe_unused]] void* data, [[maybe_unused]] std::size_t bytes) noexcept {
#ifdef __linux__
    // Faulting in small pages takes longer than the transfer itself.
    constexpr std::size_t large_page = std::size_t{2} << 20;
    if (bytes >= 2 * large_page && std::align(large_page, large_page, data, bytes) != nullptr)
        madvise(data, bytes / large_page * large_page, MADV_HUGEPAGE);
#endif
}

} // namespace clinch::detail
