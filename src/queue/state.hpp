#pragma once

#include "device/state.hpp"
#include "driver/fail.hpp"

#include <clinch/queue/profile.hpp>
#include <clinch/queue/queue.hpp>

#include <atomic>
#include <deque>
#include <map>
#include <mutex>

namespace clinch::detail {

using Clock = std::chrono::steady_clock;

// Where a queue's activities go in a trace, and how its device's clock maps to the host's.
struct Track {
    std::string name;
    std::optional<std::chrono::nanoseconds> clock_offset;
};

struct EventState {
    Handle<cl_event> handle;
    Handle<cl_event> first; // set if the work took several commands; `handle` is then the last
    std::shared_ptr<EventState> timed_by; // set if its time is an earlier command's
    const char* name = "event";
    bool is_kernel = false;
    bool instant = false; // stands for work of no size
    cl_context context = nullptr;
    std::uint64_t queue = 0; // its number; 0 for user events and adopted ones
    std::weak_ptr<QueueState> owner;
    std::shared_ptr<Track> track;
    std::atomic<bool> reported{false}; // its failure has been thrown once

    std::atomic<cl_int> inherited{CL_SUCCESS}; // the failure of a command that it waited for

    // The unfinished commands that it was put behind. If it fails, they may still be running.
    std::vector<std::shared_ptr<EventState>> behind; // guarded by the context's mutex

    cl_int status() const noexcept;
    // The device's time stamps, if it has ended and they are sane.
    std::optional<std::pair<cl_ulong, cl_ulong>> span() const noexcept;
    [[noreturn]] void throw_failure(cl_int code, Caller caller);
};

// The last command on a buffer or image, which the next one must follow.
struct Use {
    static constexpr std::uint64_t unknown_queue = ~std::uint64_t{0};

    std::uint64_t queue = 0;           // 0 if there has been none
    std::shared_ptr<EventState> event; // none while the context had a single, in-order queue
};

// What a later layer keeps in a context. It must not hold the context or one of its queues.
struct Service {
    virtual ~Service() = default;
    // Gives device memory back, because the driver has run out.
    virtual void relieve() {}
};

enum class ServiceSlot : std::uint8_t { pool, pinned, svm, programs, count };

struct ContextState {
    Handle<cl_context> handle;
    std::vector<Device> devices;

    // Guards what follows, every Use and every kernel's arguments, and is held while a command is
    // enqueued, never while one is awaited. Recursive, as drivers may run callbacks in any call.
    std::recursive_mutex mutex;
    std::vector<QueueState*> queues;
    // From the second or an out-of-order queue on, each use of memory has an event. `epoch` ends
    // after all the uses before that.
    bool ordered_by_events = false;
    std::shared_ptr<EventState> epoch;
    std::vector<std::shared_ptr<EventState>> gates; // foreign events that commands wait for
    std::array<std::unique_ptr<Service>, static_cast<std::size_t>(ServiceSlot::count)> services;

    // The unfinished last uses of raw buffers that no object stands for any more.
    std::map<cl_mem, Use> departed;

    // Whether commands may be waiting for the host, so that waiting for them could never end.
    bool gated();

    template <class T>
    T& service() {
        const std::scoped_lock lock(mutex);
        auto& slot = services[static_cast<std::size_t>(T::slot)];
        if (!slot)
            slot = std::make_unique<T>(*this);
        return static_cast<T&>(*slot);
    }
};

// A command whose end matters: for its failure, for the record, or to let go of host memory.
struct Pending {
    std::shared_ptr<EventState> event;
    std::shared_ptr<const void> keep;
    bool recorded = false;
    std::size_t bytes = 0;
    Clock::time_point enqueued;
    std::uint64_t serial = 0; // its place among the queue's commands
};

struct QueueState : std::enable_shared_from_this<QueueState> {
    QueueState(const Context& parent, const Device& target, Handle<cl_command_queue> owned,
               cl_command_queue_properties properties, Caller caller);
    ~QueueState();

    Context context;
    Device device;
    Handle<cl_command_queue> handle;
    std::uint64_t number;
    bool in_order, profiling;
    std::shared_ptr<Track> track;

    // Guarded by the context's mutex.
    std::deque<Pending> pending;
    std::shared_ptr<EventState> failure; // the first that has not been thrown
    std::array<const char*, 4> last_kernels{};
    std::uint64_t submitted = 0, finished = 0;
    std::size_t copied_bytes = 0; // uploaded without a wait since the last one
    bool handed_out = true;       // others have the raw handle, and may enqueue too
    bool stalled = false;         // its oldest command waits for something unknown
    bool may_pause_profiling = false;
    bool profiling_paused = false;

    // Whether the queue's own order puts later commands behind this one.
    bool orders(const EventState& event) const noexcept {
        return in_order && event.queue == number;
    }
    void pause_profiling(bool paused) noexcept;

    // Retires the pending commands that have ended.
    void retire();
    // The same after a wait, throwing if one of them failed.
    void settle(Caller caller);
    [[noreturn]] void throw_failure(cl_int code, std::string_view tried, Caller caller);
};

// Retires what has ended on every queue of the process.
void retire_everywhere();

// True on a thread while it runs a user's callback, where waiting is forbidden.
bool& in_callback() noexcept;

// True on a thread while it enqueues for a destructor, which must leave failures to the next wait.
bool& in_destructor() noexcept;

template <class Work>
void quietly(Work work) noexcept {
    const bool outer = std::exchange(in_destructor(), true);
    best_effort(work);
    in_destructor() = outer;
}

// A copy of a name that lasts as long as the process.
const char* intern(std::string_view name);

} // namespace clinch::detail
