// Blocking transfers of a few bytes go through a copy, so that a write need not wait for the queue,
// and a read is quicker.
#include "driver/fail.hpp"
#include "memory/pinned.hpp"
#include "memory/transfer.hpp"

#include <cstring>

namespace clinch::inline v1::detail {
namespace {

// A discrete device moves pinned bytes some microseconds sooner. Parcels are cut from
// blocks of it, one after another, and a block is used again when all its parcels have gone.
class PinnedParcels : public Service {
public:
    explicit PinnedParcels(const ContextState& /*context*/) {}

    // Null if there is no room.
    std::shared_ptr<std::byte> take(const Queue& queue, std::size_t bytes, Caller caller) {
        constexpr std::size_t cache_line = 64;
        const std::unique_lock lock(mutex_, std::try_to_lock);
        if (!lock || ++asked_ < worth_pinning ||
            (used_ + bytes > block_bytes && !next_block(queue, caller)))
            return nullptr;
        const auto& block = blocks_[current_];
        std::shared_ptr<std::byte> parcel(block, block->data + used_);
        used_ += (bytes + cache_line - 1) / cache_line * cache_line;
        return parcel;
    }

private:
    static constexpr std::size_t block_bytes = 256 << 10;
    static constexpr std::size_t worth_pinning =
        64; // so many transfers win back the time that it takes

    bool next_block(const Queue& queue, Caller caller) {
        const std::size_t next = (current_ + 1) % blocks_.size();
        if (!blocks_[next])
            best_effort([&] {
                blocks_[next] = state_of(queue.context())
                                    .service<PinnedMemory>()
                                    .pin(queue, block_bytes, caller);
            });
        if (blocks_[next].use_count() != 1)
            return false;
        // Counting a copy up and down, unlike reading the count, comes after those that have gone.
        std::shared_ptr<const PinnedBlock>(blocks_[next]).reset();
        current_ = next;
        used_ = 0;
        return true;
    }

    std::mutex mutex_;
    std::array<std::shared_ptr<const PinnedBlock>, 4> blocks_;
    std::size_t asked_ = 0, current_ = 0, used_ = block_bytes;
};

std::shared_ptr<std::byte> pinned_parcel(const Queue& queue, std::size_t bytes, Caller caller) {
    if (bytes > most_parcel_bytes || queue.device().kind() != DeviceKind::discrete_gpu)
        return nullptr;
    return state_of(queue.context()).service<PinnedParcels>().take(queue, bytes, caller);
}

std::shared_ptr<std::byte> new_parcel(const Queue& queue, std::size_t bytes, Caller caller) {
    if (auto pinned = pinned_parcel(queue, bytes, caller))
        return pinned;
    const auto own = std::make_shared_for_overwrite<std::byte[]>(bytes);
    return {own, own.get()};
}

} // namespace

void read_now(Transfer transfer, const Queue& queue, Caller caller) {
    const std::size_t bytes = transfer.bytes();
    const auto parcel = pinned_parcel(queue, bytes, caller);
    std::byte* const target = parcel ? std::exchange(transfer.host, parcel.get()) : nullptr;
    move_now(std::move(transfer), queue, caller);
    if (parcel)
        std::memcpy(target, parcel.get(), bytes);
}

void write_now(Transfer transfer, const BufferState& buffer, Fill kind, Caller caller) {
    Memory& memory = *buffer.memory;
    std::shared_ptr<std::byte> parcel;
    // Not where the user could look at the memory at once: through a raw handle, or as their own.
    if (transfer.bytes() <= most_parcel_bytes && !memory.raw && memory.host == nullptr) {
        parcel = new_parcel(buffer.queue, transfer.bytes(), caller);
        std::memcpy(parcel.get(), transfer.host, transfer.bytes());
        transfer.host = parcel.get();
        memory.written_late.store(true, std::memory_order_relaxed);
    }
    Command write = command_for(std::move(transfer), buffer.queue, caller);
    write.is_parcel = parcel != nullptr;
    write.blocking = !write.is_parcel;
    write.kept_bytes = parcel ? write.bytes : 0;
    write.keep = std::move(parcel);
    write.essential = write.passes_held = kind == Fill::of_new_buffer;
    submit(lane_of(buffer.queue), std::move(write));
}

} // namespace clinch::inline v1::detail
