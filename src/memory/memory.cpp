// Allocations, and the checks that all kinds of memory share.
#include "driver/fail.hpp"
#include "driver/query.hpp"
#include "memory/pool.hpp"
#include "memory/transfer.hpp"
#include "queue/courier.hpp"
#include "queue/registry.hpp"

#include <algorithm>

#ifdef __linux__
#include <sys/mman.h>
#endif

namespace clinch::inline v1::detail {
namespace {

// The histories of raw memory, which must outlast the objects that stand for it: it may be adopted
// again while it is still in use.
class RawHistories : public Service {
public:
    explicit RawHistories(const ContextState& context) : scheduler_(*context.scheduler) {}

    std::shared_ptr<History> of(cl_mem raw, bool first_use_writes) {
        const std::scoped_lock lock(mutex_);
        const auto known = histories_.find(raw);
        return known != histories_.end() ? known->second : new_history(first_use_writes);
    }

    void keep(cl_mem raw, std::shared_ptr<History> history) {
        std::vector<std::shared_ptr<History>> dropped;
        const std::scoped_lock lock(mutex_);
        if (histories_.size() >= 2 * swept_size_) {
            std::erase_if(histories_, [&](const auto& entry) {
                const bool over =
                    entry.second.use_count() == 1 && is_idle(scheduler_, *entry.second);
                if (over)
                    dropped.push_back(entry.second);
                return over;
            });
            swept_size_ = histories_.size() + 1;
        }
        dropped.push_back(std::exchange(histories_[raw], std::move(history)));
    }

private:
    Scheduler& scheduler_;
    std::mutex mutex_;
    std::map<cl_mem, std::shared_ptr<History>> histories_;
    std::size_t swept_size_ = 1;
};

} // namespace

Memory::~Memory() {
    if (forked())
        return;
    if (wraps_host)
        best_effort([&] { bring_back(); });
    if (!driver_alive())
        return;
    best_effort([&] {
        ContextState& owner = state_of(context);
        std::vector<StoragePointer> released;
        if (counted)
            released = owner.service<BufferPool>().give_back(*this);
        else if (is_own_image)
            released = {storage};
        // The driver keeps them for their commands, so they count for the pace of those.
        constexpr std::size_t worth_counting = 64 << 10;
        for (const StoragePointer& each : released)
            if (each->end > worth_counting)
                keep_for_users(*owner.scheduler, *each, nullptr, each->end);
    });
}

// The device may hold the newest contents, and may still be using the user's memory. The
// specification allows a read into the very memory that a buffer lies over.
void Memory::bring_back() const {
    const bool changed =
        raw || writes_so_far(*state_of(context).scheduler, *storage->history) != first_writes;
    Command read = [&] {
        if (!changed)
            return Command{.name = "read", .uses = {{storage, true}}};
        return command_for({Direction::to_host, {storage, storage.get(), 0}, host, {bytes, 1, 1}},
                           *wraps_host, {});
    }();
    read.uses[0].writes = true; // so that it follows the readers too
    read.keep = host_owner;
    read.want_event = read.essential = read.passes_held = true;
    const EventPointer event = submit(lane_of(*wraps_host), std::move(read));
    // A later callback may be the one to open the gate.
    if (in_callback() && is_blocked(*event)) {
        see_through(*event);
        return;
    }
    // The code that would have opened it may be what the exception skips.
    if (std::uncaught_exceptions() > exceptions_at_birth_)
        fail_user_events_before(*event);
    wait_quietly(*event);
}

void Memory::settle(const Queue& queue, Caller caller) {
    if (!may_move_)
        return;
    const std::scoped_lock lock(moving_);
    // If the device has no room for it, the larger buffer serves.
    best_effort([&] {
        if (!may_move_ || holds_ != 0 || has_mappings())
            return;
        // A queue of its own, so that it waits for nothing but this memory.
        Lane& lane = lane_of(state_of(queue).twin_in_order(caller));
        const auto ends_well = [](const EventPointer& event) {
            return try_to_wait(*event) && status_of(*event) == CL_COMPLETE;
        };
        if (!ends_well(submit_marker(lane, {}, caller)) ||
            !std::ranges::all_of(users_of(*state_of(context).scheduler, *storage, true), ends_well))
            return;
        Handle<cl_mem> other = create_buffer(queue, flags_of(access), bytes, nullptr, caller);
        const Storage target(Handle<cl_mem>::retain(other.get(), caller), nullptr, bytes);
        const auto move = [&](Steps& steps) {
            copy_step(steps, {nullptr, storage.get(), 0}, {nullptr, &target, 0}, bytes);
            steps.wait(steps.last());
            other = storage->move_to(std::move(other));
            moved = true;
        };
        // Where the errand cannot run, it stays as it is.
        submit(lane, {.name = "copy",
                      .caller = caller,
                      .uses = {{storage, true}},
                      .errand = move,
                      .blocking = true,
                      .essential = true});
    });
    may_move_ = false;
}

std::shared_ptr<void> Memory::hold_still() {
    if (!may_move_)
        return nullptr;
    std::unique_lock lock(moving_);
    ++holds_;
    lock.unlock();
    return {this, [](Memory* memory) {
                const std::scoped_lock again(memory->moving_);
                --memory->holds_;
            }};
}

void Memory::note_mapped(const Mapped& range) {
    const std::scoped_lock lock(mutex_);
    mapped_.push_back(range);
    mappings_ = mapped_.size();
}

void Memory::note_unmapped(const Mapped& range) {
    const std::scoped_lock lock(mutex_);
    mapped_.erase(std::ranges::find(mapped_, range));
    mappings_ = mapped_.size();
}

bool Memory::blocked_by_mapping(std::size_t offset, std::size_t count, bool writes) const {
    const std::scoped_lock lock(mutex_);
    return std::ranges::any_of(mapped_, [&](const Mapped& m) {
        return (writes || m.writable) && m.offset < offset + count && offset < m.offset + m.bytes;
    });
}

StoragePointer Memory::slice(const cl_buffer_region& region, const Queue& queue,
                             Caller caller) const {
    const SubBuffers trust = habits_of(queue.device()).sub_buffers;
    const bool aligned = region.origin % queue.device().alignment() == 0;
    if (!aligned && trust == SubBuffers::sound)
        return storage;
    if (aligned && trust != SubBuffers::unsafe)
        return std::make_shared<Storage>(storage, region.origin, region.size, queue, caller);
    return std::make_shared<Storage>(Handle<cl_mem>(), storage, region.origin, region.size, queue);
}

std::optional<std::ptrdiff_t> BufferState::overlap(const BufferState& other) const noexcept {
    const Address mine = address();
    const Address theirs = other.address();
    if (mine.space != theirs.space || mine.first >= theirs.first + other.bytes ||
        theirs.first >= mine.first + bytes)
        return std::nullopt;
    return static_cast<std::ptrdiff_t>(theirs.first - mine.first);
}

bool BufferState::may_use_whole() const {
    return !memory->has_mappings() || habits_of(queue.device()).maps_bytes_alone();
}

Place BufferState::place(std::size_t from, std::size_t count, Caller caller) const {
    const std::size_t first = offset + from;
    const Device& device = queue.device();
    if (habits_of(device).sub_buffers != SubBuffers::sound && may_use_whole())
        return {storage, memory->storage.get(), first};
    const std::size_t all = storage->end - storage->begin;
    if (storage->has_handle() && (count == all || !memory->has_mappings() ||
                                  !memory->blocked_by_mapping(storage->begin, all, true)))
        return {storage, storage.get(), first - storage->begin};
    const std::size_t skipped = first % device.alignment();
    const auto part = memory->slice({first - skipped, skipped + count}, queue, caller);
    return {part, part.get(), skipped};
}

void BufferState::refuse_if_mapped(std::size_t from, std::size_t count, bool writes,
                                   Caller caller) const {
    require_driver(caller);
    if (blocked_by_mapping(from, count, writes))
        refuse(CL_INVALID_OPERATION, caller,
               "the buffer is still mapped; let the mapping go first");
}

cl_mem_flags flags_of(Access access) noexcept {
    if (access == Access::read_write)
        return CL_MEM_READ_WRITE;
    return access == Access::read_only ? CL_MEM_READ_ONLY : CL_MEM_WRITE_ONLY;
}

cl_mem_flags flags_of(MemoryFlags flags, Caller caller) {
    if ((flags.extra & (CL_MEM_READ_WRITE | CL_MEM_READ_ONLY | CL_MEM_WRITE_ONLY)) != 0)
        refuse(
            CL_INVALID_VALUE, caller,
            "the extra flags {:#x} say what kernels may do; say that with the Access beside them",
            flags.extra);
    if ((flags.extra & (CL_MEM_USE_HOST_PTR | CL_MEM_COPY_HOST_PTR)) != 0)
        refuse(CL_INVALID_VALUE, caller,
               "the extra flags {:#x} need a host pointer; use wrap in the place of "
               "CL_MEM_USE_HOST_PTR, and upload in that of CL_MEM_COPY_HOST_PTR",
               flags.extra);
    return flags_of(flags.access) | flags.extra;
}

std::size_t allocation_size(const Queue& queue, Elements n, MemoryFlags flags, Caller caller) {
    require_driver(caller);
    const Device& device = state_of(queue, caller).device;
    const std::uint64_t most = flags.extra != 0 || habits_of(device).allocates_past_limit
                                   ? std::max(device.global_memory(), device.max_allocation())
                                   : device.max_allocation();
    if (n.count > std::min<std::uint64_t>(most, SIZE_MAX) / n.size)
        refuse(
            CL_INVALID_BUFFER_SIZE, caller,
            "{} elements of {} bytes are more than the {} bytes ({}) that {} allows in one buffer",
            n.count, n.size, most, format_bytes(most), device.name());
    return n.count * n.size;
}

Handle<cl_mem> create_buffer(const Queue& queue, cl_mem_flags flags, std::size_t bytes, void* host,
                             Caller caller) {
    const ContextState& context = state_of(queue.context());
    cl_int code = CL_SUCCESS;
    const auto attempt = [&] {
        return Handle(api(caller).clCreateBuffer(context.handle.get(), flags, bytes, host, &code));
    };
    auto handle = attempt();
    if (relieve(context.handle.get(), code))
        handle = attempt();
    if (code == CL_INVALID_VALUE)
        fail(code, caller, "{} does not take the memory flags {:#x}", queue.device().name(), flags);
    if (code != CL_SUCCESS)
        fail(code, caller, "allocating {} on {} failed: {}; buffers hold {} of its {}",
             format_bytes(bytes), queue.device().name(), error_meaning(code),
             format_bytes(Pool(queue.context()).stats(caller).live_bytes),
             format_bytes(queue.device().global_memory()));
    return handle;
}

std::shared_ptr<Memory> adopt_memory(const Queue& queue, cl_mem raw, Caller caller) {
    auto handle = Handle<cl_mem>::retain(raw, caller);
    const auto& get = api().clGetMemObjectInfo;
    if (query<cl_context>(caller, get, raw, CL_MEM_CONTEXT) !=
        state_of(queue, caller).context.native())
        refuse(CL_INVALID_CONTEXT, caller, "the memory belongs to another context than the queue");
    return registry<Memory>().find_or_add(raw, [&] {
        const auto flags = query<cl_mem_flags>(caller, get, raw, CL_MEM_FLAGS);
        const Access access = (flags & CL_MEM_READ_ONLY) != 0    ? Access::read_only
                              : (flags & CL_MEM_WRITE_ONLY) != 0 ? Access::write_only
                                                                 : Access::read_write;
        auto& histories = state_of(queue.context()).service<RawHistories>();
        const auto bytes = query<std::size_t>(caller, get, raw, CL_MEM_SIZE);
        auto memory = std::make_shared<Memory>(
            queue.context(),
            std::make_shared<Storage>(std::move(handle),
                                      histories.of(raw, habits_of(queue.device()).uploads_lazily),
                                      bytes),
            bytes, access);
        memory->raw = true;
        memory->host_writes = lets_host_write(flags);
        histories.keep(raw, memory->storage->history);
        return memory;
    });
}

void hand_out(const BufferState& buffer, Caller caller) {
    const std::shared_ptr<Memory>& memory = buffer.memory;
    if (forked() || memory->raw)
        return;
    memory->settle(buffer.queue, caller);
    // To its caller a write is over, and they may now use the memory on any queue.
    if (memory->written_late && driver_alive())
        for (const EventPointer& event :
             users_of(*state_of(memory->context).scheduler, *memory->storage, false))
            try_to_wait(*event);
    cl_mem raw = memory->storage->handle();
    state_of(memory->context).service<RawHistories>().keep(raw, memory->storage->history);
    registry<Memory>().find_or_add(raw, [&] { return memory; });
    memory->raw = true;
}

void require_same_context(const Queue& a, const Queue& b, std::string_view what, Caller caller) {
    if (state_of(a, caller).context != state_of(b, caller).context)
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

void* prepare_to_fill(void* data, [[maybe_unused]] std::size_t bytes) noexcept {
#ifdef __linux__
    // Faulting in small pages takes longer than the transfer itself.
    constexpr std::size_t large_page = std::size_t{2} << 20;
    if (void* first = data;
        bytes >= 2 * large_page && std::align(large_page, large_page, first, bytes) != nullptr)
        madvise(first, bytes / large_page * large_page, MADV_HUGEPAGE);
#endif
    return data;
}

} // namespace clinch::inline v1::detail
