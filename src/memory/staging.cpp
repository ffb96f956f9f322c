// A driver copies pageable memory through a pinned buffer with one thread, at a fraction of the
// bus's speed. Here several threads copy between the user's memory and a ring of pinned slots,
// while the calling thread moves the slots over the bus, in order, on the buffer's queue.
#include "driver/fail.hpp"
#include "memory/crew.hpp"
#include "memory/pinned.hpp"
#include "memory/transfer.hpp"

#include <algorithm>
#include <bit>
#include <cstring>
#include <thread>

#ifdef __SSE2__
#include <emmintrin.h>
#endif

namespace clinch::inline v1::detail {
namespace {

constexpr std::size_t mebibyte = std::size_t{1} << 20;
constexpr std::size_t least_bytes = 4 * mebibyte;
constexpr std::size_t ring_bytes = 32 * mebibyte;
constexpr std::size_t largest_chunk = 4 * mebibyte;
constexpr std::size_t least_chunks = 8;           // so that copying and moving overlap
constexpr std::size_t piece_bytes = mebibyte / 4; // what one thread copies at a time
constexpr std::size_t in_flight = 2; // chunks on the queue, so that the bus never idles
constexpr unsigned most_threads = 10;

// Copies past the caches: the bus reads memory much faster than lines that some core still holds.
void stream(std::byte* to, const std::byte* from, std::size_t bytes) {
    std::size_t done = 0;
#ifdef __SSE2__
    constexpr std::size_t step = sizeof(__m128i);
    for (; reinterpret_cast<std::uintptr_t>(to) % step == 0 && done + step <= bytes; done += step)
        _mm_stream_si128(reinterpret_cast<__m128i*>(to + done),
                         _mm_loadu_si128(reinterpret_cast<const __m128i*>(from + done)));
    _mm_sfence();
#endif
    std::memcpy(to + done, from + done, bytes - done);
}

struct Stager {
    std::mutex turn;
    Crew crew;
};

class Pipeline {
public:
    Pipeline(const Transfer& transfer, std::byte* ring)
        : transfer_(transfer), ring_(ring), upload_(transfer.direction == Direction::to_device),
          chunk_(std::clamp(std::bit_floor(transfer.bytes / least_chunks), piece_bytes,
                            largest_chunk)),
          slots_(ring_bytes / chunk_), chunks_((transfer.bytes + chunk_ - 1) / chunk_),
          copied_(chunks_), open_(upload_ ? slots_ : 0) {}

    // The copying threads' part.
    void copy() {
        for (;;) {
            const std::size_t at = next_.fetch_add(piece_bytes);
            if (at >= transfer_.bytes)
                return;
            const std::size_t chunk = at / chunk_;
            while (chunk >= open_.load(std::memory_order_acquire) && !failed_)
                std::this_thread::yield();
            if (failed_)
                return;
            const std::size_t bytes = std::min(piece_bytes, transfer_.bytes - at);
            std::byte* const slot = ring_ + (at % (slots_ * chunk_));
            if (upload_)
                stream(slot, transfer_.host + at, bytes);
            else
                std::memcpy(transfer_.host + at, slot, bytes);
            copied_[chunk].fetch_add(bytes, std::memory_order_release);
        }
    }

    // The calling thread's part.
    void drive(Caller caller) {
        for (std::size_t i = 0; i < chunks_ + in_flight; ++i) {
            if (i < chunks_) {
                if (upload_ || i >= slots_)
                    await(upload_ ? i : i - slots_);
                // The last chunk stands for the whole transfer in the profile.
                Command command =
                    Transfer{transfer_.buffer, transfer_.direction, ring_ + (i % slots_ * chunk_),
                             transfer_.offset + (i * chunk_), size_of(i)}
                        .command(caller);
                command.want_event = true;
                command.bytes = transfer_.bytes;
                if (i + 1 < chunks_)
                    command.role = Command::Role::helper;
                else
                    command.started_by = events_[0];
                events_.push_back(submit(lane_of(transfer_.buffer.queue), std::move(command)));
                transfer_.buffer.queue.flush(caller);
            }
            if (i >= in_flight) {
                wait(*events_[i - in_flight], caller);
                open_.fetch_add(1, std::memory_order_release);
            }
        }
        for (std::size_t i = 0; i < chunks_; ++i)
            await(i);
    }

    // Calls the threads off, and waits until the device has let go of the ring.
    void abort() {
        failed_ = true;
        for (const EventPointer& event : events_)
            wait_quietly(*event);
    }

private:
    std::size_t size_of(std::size_t chunk) const {
        return std::min(chunk_, transfer_.bytes - (chunk * chunk_));
    }

    void await(std::size_t chunk) const {
        while (copied_[chunk].load(std::memory_order_acquire) != size_of(chunk))
            std::this_thread::yield();
    }

    const Transfer& transfer_;
    std::byte* ring_;
    bool upload_;
    std::size_t chunk_, slots_, chunks_;
    std::vector<std::atomic<std::size_t>> copied_; // bytes of each chunk
    std::atomic<std::size_t> open_;                // chunks that the threads may work on
    std::atomic<std::size_t> next_{0};             // the first byte that no thread has taken
    std::atomic<bool> failed_{false};
    std::vector<EventPointer> events_; // of the chunks that are submitted
};

} // namespace

bool stage(const Transfer& transfer, Caller caller) {
    const Queue& queue = transfer.buffer.queue;
    if (transfer.bytes < least_bytes || queue.device().unified_memory() ||
        queue.device().kind() == DeviceKind::software || transfer.buffer.memory->lent() != 0)
        return false;
    ContextState& context = state_of(queue.context());
    auto& pinned = context.service<PinnedMemory>();
    const unsigned cores = usable_cores();
    if (cores < 2 || pinned.contains(transfer.host))
        return false;

    // The threads spin between chunks, so they start only when nothing else is in the way.
    if (is_blocked(lane_of(queue)))
        return false;
    const bool writes = transfer.direction == Direction::to_device;
    for (const EventPointer& event : users_of(*context.scheduler, *transfer.buffer.storage, writes))
        wait_quietly(*event);
    if (queue.order() == QueueOrder::in_order)
        queue.finish(caller);
    auto& stager = immortal<Stager>();
    const std::unique_lock turn(stager.turn, std::try_to_lock);
    if (!turn || is_blocked(lane_of(queue)))
        return false;
    // Pinning takes time too, which a program with one modest transfer would not win back.
    const bool first = pinned.unstaged_bytes == 0;
    pinned.unstaged_bytes += transfer.bytes;
    if (pinned.staging == nullptr && pinned.unstaged_bytes >= (first ? 8 : 1) * ring_bytes)
        best_effort([&] { pinned.staging = pinned.allocate(queue, ring_bytes, caller); });
    if (pinned.staging == nullptr)
        return false;

    Pipeline pipeline(transfer, pinned.staging);
    if (!stager.crew.start(std::min(cores - 1, most_threads), [&] { pipeline.copy(); }))
        return false;
    try {
        pipeline.drive(caller);
    } catch (...) {
        pipeline.abort();
        stager.crew.wait();
        throw;
    }
    stager.crew.wait();
    return true;
}

} // namespace clinch::inline v1::detail
