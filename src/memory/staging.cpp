// A driver copies pageable memory through a pinned buffer with one thread, at a fraction of the
// bus's speed. Here several threads copy between the user's memory and a ring of pinned slots,
// while the errand's own thread moves the slots over the bus, in order.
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

class Pipeline {
public:
    Pipeline(const Transfer& transfer, std::byte* ring)
        : ring_(ring), upload_(transfer.direction == Direction::to_device),
          slot_bytes_(std::clamp(std::bit_floor(transfer.bytes() / least_chunks), piece_bytes,
                                 largest_chunk)),
          slots_(ring_bytes / slot_bytes_), chunks_(transfer.split(slot_bytes_)),
          copied_(chunks_.size()), open_(upload_ ? slots_ : 0) {}

    // The copying threads' part.
    void copy() {
        if (!upload_)
            touch_pages();
        for (;;) {
            const std::size_t at = next_.fetch_add(piece_bytes);
            const std::size_t chunk = at / slot_bytes_, skipped = at % slot_bytes_;
            if (chunk >= chunks_.size())
                return;
            if (skipped >= chunks_[chunk].bytes())
                continue;
            while (chunk >= open_.load(std::memory_order_acquire) && !failed_)
                std::this_thread::yield();
            if (failed_)
                return;
            const std::size_t bytes = std::min(piece_bytes, chunks_[chunk].bytes() - skipped);
            if (upload_)
                stream(slot_of(chunk) + skipped, chunks_[chunk].host + skipped, bytes);
            else
                std::memcpy(chunks_[chunk].host + skipped, slot_of(chunk) + skipped, bytes);
            copied_[chunk].fetch_add(bytes, std::memory_order_release);
        }
    }

    // The errand's own part.
    void drive(Steps& steps) {
        for (std::size_t i = 0; i < chunks_.size() + in_flight; ++i) {
            if (i < chunks_.size()) {
                if (upload_ || i >= slots_)
                    await(upload_ ? i : i - slots_);
                Transfer chunk = chunks_[i];
                chunk.host = slot_of(i);
                chunk(steps);
                events_.push_back(steps.last());
                steps.flush();
            }
            if (i >= in_flight) {
                steps.wait(events_[i - in_flight]);
                open_.fetch_add(1, std::memory_order_release);
            }
        }
        for (std::size_t i = 0; i < chunks_.size(); ++i)
            await(i);
    }

    // Calls the threads off, and waits until the device has let go of the ring.
    void abort(const Steps& steps) {
        failed_ = true;
        for (cl_event event : events_)
            best_effort([&] { steps.wait(event); });
    }

private:
    // Threads that fault on one large page each clear a page, and all but one in vain. So each
    // takes its own pages first.
    void touch_pages() {
        constexpr std::size_t large_page = 2 * mebibyte;
        const auto bytes = static_cast<std::size_t>(chunks_.back().host + chunks_.back().bytes() -
                                                    chunks_[0].host);
        for (std::size_t at = untouched_.fetch_add(large_page); at < bytes;
             at = untouched_.fetch_add(large_page)) {
            std::atomic_ref(reinterpret_cast<unsigned char&>(chunks_[0].host[at])).fetch_or(0);
            touched_.fetch_add(large_page, std::memory_order_release);
        }
        while (touched_.load(std::memory_order_acquire) < bytes)
            std::this_thread::yield();
    }

    std::byte* slot_of(std::size_t chunk) const { return ring_ + (chunk % slots_ * slot_bytes_); }

    void await(std::size_t chunk) const {
        while (copied_[chunk].load(std::memory_order_acquire) != chunks_[chunk].bytes())
            std::this_thread::yield();
    }

    std::byte* ring_;
    bool upload_;
    std::size_t slot_bytes_, slots_;
    std::vector<Transfer> chunks_;
    std::vector<std::atomic<std::size_t>> copied_; // bytes of each chunk
    std::atomic<std::size_t> open_;                // chunks that the threads may work on
    std::atomic<std::size_t> next_{0}; // the first byte that no thread has taken, by whole slots
    std::atomic<std::size_t> untouched_{0}, touched_{0};
    std::atomic<bool> failed_{false};
    std::vector<cl_event> events_; // of the chunks that are enqueued
};

void stage(const Transfer& transfer, std::byte* ring, Steps& steps) {
    Crew& crew = immortal<Crew>();
    std::unique_lock turn(crew.turn);
    Pipeline pipeline(transfer, ring);
    if (!crew.start([&] { pipeline.copy(); })) {
        turn.unlock();
        transfer(steps);
        return;
    }
    try {
        pipeline.drive(steps);
    } catch (...) {
        pipeline.abort(steps);
        crew.wait();
        throw;
    }
    crew.wait();
}

// A context's ring. The crew's turn guards its contents.
class Ring : public Service {
public:
    explicit Ring(const ContextState& /*context*/) {}

    // Pinning takes time too, which a program with one modest transfer would not win back. So this
    // is null until enough bytes have gone without.
    std::shared_ptr<const PinnedBlock> for_transfer(const Queue& queue, std::size_t bytes,
                                                    Caller caller) {
        std::unique_lock lock(mutex_);
        const bool first = unstaged_bytes_ == 0;
        unstaged_bytes_ += bytes;
        if (block_ || unstaged_bytes_ < (first ? 8 : 1) * ring_bytes)
            return block_;
        lock.unlock(); // running out of memory calls `relieve`
        std::shared_ptr<const PinnedBlock> made;
        best_effort([&] {
            made = state_of(queue.context()).service<PinnedMemory>().pin(queue, ring_bytes, caller);
        });
        lock.lock();
        return block_ ? block_ : block_ = made;
    }

    void relieve() override {
        std::shared_ptr<const PinnedBlock> dropped;
        const std::scoped_lock lock(mutex_);
        dropped.swap(block_);
    }

private:
    std::mutex mutex_;
    std::size_t unstaged_bytes_ = 0;
    std::shared_ptr<const PinnedBlock> block_;
};

} // namespace

Errand through_pinned_memory(const Transfer& transfer, const Queue& queue, Caller caller) {
    ContextState& context = state_of(queue.context());
    if (transfer.bytes() < least_bytes || queue.device().kind() == DeviceKind::software ||
        usable_cores() < 2 || is_pinned_for(queue.device(), transfer.host))
        return {};
    const auto ring = context.service<Ring>().for_transfer(queue, transfer.bytes(), caller);
    if (!ring)
        return {};
    return [transfer, ring](Steps& steps) { stage(transfer, ring->data, steps); };
}

} // namespace clinch::inline v1::detail
