// A command as a value: what it does, and which memory it does it to.
#pragma once

#include "driver/handle.hpp"
#include "driver/small_vector.hpp"

#include <clinch/device/device.hpp>

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <vector>

namespace clinch::inline v1::detail {

// The scheduler's own records, which other layers hold and do not look into.
struct EventState; // one command, or an event that is no command of Clinch's
struct History;    // the unfinished uses of one allocation
struct Lane;       // the commands of one queue

using EventPointer = std::shared_ptr<EventState>;

// With `first_use_writes`, that use counts as a write of all of it, whatever it does.
std::shared_ptr<History> new_history(bool first_use_writes = false);

// Some bytes of an allocation. The memory layer derives from it what a command must keep alive.
struct Footprint {
    std::shared_ptr<History> history;
    std::size_t begin = 0, end = SIZE_MAX;
};

struct Use {
    std::shared_ptr<const Footprint> footprint;
    bool writes;
};

using Uses = SmallVector<Use, 6>;

// So few that pacing by the number of commands bounds them.
inline constexpr std::size_t most_parcel_bytes = 32 << 10;

class Steps;

// Hears of a command's end, on whichever thread notices it and with no lock held. The driver's
// events of its steps can be asked for their times during the call, and no longer.
struct Observer {
    virtual ~Observer() = default;
    // With the nanoseconds of its timed steps, unless it has failed or has no sane time stamps.
    virtual void ended(std::optional<double> time) noexcept = 0;
};

// Numbers that a command's last step brings to the host. It fails if the first is not 0.
struct Report {
    std::vector<cl_long> numbers;
    std::string message; // with `{}` for each of the others
    Caller caller;
};

// The nanoseconds from the start of one ended step to the end of another, if they are sane.
std::optional<double> time_between(cl_event first, cl_event last) noexcept;

// It owns all that its work needs, since it may be held long after the call that made it. Only a
// blocking one may refer to its caller's variables.
struct Command {
    enum class Role : std::uint8_t {
        helper,  // is not recorded
        marker,  // ends after all earlier commands of its queue
        barrier, // does so too, and all later ones wait for it
        transfer,
        kernel,
    };

    const char* name;
    Role role = Role::helper;
    Caller caller = {};
    std::size_t bytes = 0; // that it moves
    Uses uses = {};
    std::vector<EventPointer> after = {};
    std::function<void(Steps&)> work = {}; // none for a marker or a barrier
    void (*own_work)(Command&) = nullptr;  // see `lend`
    // A quicker way to do the same, in which the host takes part and may wait for its own steps. It
    // starts once all that the command follows has ended.
    std::function<void(Steps&)> errand = {};

    bool blocking = false; // each step of its work can block, and `submit` waits for it
    bool want_event = false;
    bool essential = false;  // it runs whatever failed before it, as zeroing and unmapping must
    bool beside_raw = false; // the user's next raw call must come after it, so it is not held
    // It writes, and need follow only its memory: it passes the held commands of its queue.
    bool passes_held = false;
    EventPointer started_by = {};          // the first of several commands that make one activity
    std::shared_ptr<const void> keep = {}; // what must live until it has ended
    std::size_t kept_bytes = 0;
    std::shared_ptr<Observer> observer = {};   // it needs `want_event`
    std::shared_ptr<const Report> report = {}; // so does this
    const char* note = "";                     // for the profile
    bool is_parcel =
        false; // it keeps only bytes, at most `most_parcel_bytes`, which takes no event

    // Sets `work` without allocating. It is moved in only if the command outlasts `submit`.
    template <class Work>
    void lend(Work& lent) {
        work = std::ref(lent);
        own_work = [](Command& self) {
            self.work = std::move(self.work.target<std::reference_wrapper<Work>>()->get());
        };
    }
};

// The arguments that every clEnqueue function takes.
struct Slot {
    cl_command_queue queue;
    cl_bool blocking;
    cl_uint count;
    const cl_event* waits;
    cl_event* event;
};

// The driver's events of a command's steps.
struct StepEvents {
    std::vector<Handle<cl_event>> all;
    cl_event start = nullptr, stop = nullptr; // of the first and the last step that is timed

    cl_event last() const noexcept { return all.empty() ? nullptr : all.back().get(); }
};

// Gives a command's steps to the driver, each behind the one before.
class Steps {
public:
    enum class Timed : bool { no, yes };
    enum class Mode : std::uint8_t { plain, blocking, with_events };

    Steps(Lane& lane, const Command& command, Mode mode, std::span<const cl_event> waits = {})
        : lane_(lane), command_(command), mode_(mode), waits_(waits) {}

    // Calls `cl_int enqueue(const Slot&)`, and throws if the driver turns the step down.
    template <class Enqueue>
    void operator()(const Enqueue& enqueue, Timed timed = Timed::yes) {
        const Slot slot = next();
        cl_int code = enqueue(slot);
        if (code != CL_SUCCESS && may_retry(code))
            code = enqueue(slot);
        conclude(code, timed);
    }

    // For errands: the last step's event, and a wait for one that throws if it has failed.
    cl_event last() const noexcept { return previous_; }
    void wait(cl_event step) const;
    void flush() const;
    // A step that only waits for what the command follows.
    void mark(Timed timed);

    // Leaves a last step until something could notice that it is missing: a wait, or a command that
    // has an event. If this command has one itself, it takes the step now.
    void put_off(const void* key, std::function<void(Steps&)> step);
    // Calls off the step with this key. Returns whether there was one.
    bool call_off(const void* key);

    bool has_events() const noexcept { return mode_ == Mode::with_events; }
    const Device& device() const noexcept;
    StepEvents take_events() noexcept { return std::move(events_); }

private:
    Slot next();
    bool may_retry(cl_int code) const;
    void conclude(cl_int code, Timed timed);
    [[noreturn]] void fail(cl_int code) const;

    Lane& lane_;
    const Command& command_;
    Mode mode_;
    std::span<const cl_event> waits_;
    cl_event previous_ = nullptr, made_ = nullptr;
    StepEvents events_;
};

} // namespace clinch::inline v1::detail
