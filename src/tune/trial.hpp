// A trial runs several variants on copies of one real launch's memory, times them, and compares
// their bytes with those of the first. It is the prologue of that launch's command, so it has the
// same inputs and follows the same events, and the host never waits for it. Whatever the driver
// turns down in it, the launch goes on.
#pragma once

#include "tune/copies.hpp"

#include <atomic>

namespace clinch::inline v1::detail {

// The source of the kernel that compares, and its name.
extern const char* const comparison_source;
inline constexpr const char* comparison_name = "clinch_compare";

// Whether its events' times mean anything. Those of rusticl 22.3 are made up.
inline bool has_clock(const Device& device) { return state_of(device).timer_resolution != 0; }

// How one entrant did.
struct Run {
    std::optional<double> time; // its least nanoseconds; nothing if the driver turned it down
    bool differs = false;
    bool is_steady = false; // another of its runs took nearly the same
};

// What is learned from one launch. Its members are for reading once it is over.
class Probe : public Observer {
public:
    // Has the launch timed.
    static std::shared_ptr<Probe> sample(PreparedLaunch& launch);
    // Gives it a trial too, in which each route runs `rounds` times. Throws if memory runs out.
    static std::shared_ptr<Probe> trial(PreparedLaunch& launch, std::vector<Route> routes,
                                        unsigned rounds, KernelCore& comparison);

    void ended(std::optional<double> launch_time) noexcept override;
    bool is_over() const noexcept { return over_.load(std::memory_order_acquire); }

    std::optional<double> time; // of the launch itself
    std::vector<Run> runs;      // one for each route; none if the trial could not be held
    double cost = 0;            // the nanoseconds that the trial took
    bool is_blank = false;      // the large ones of its results were all zeros

private:
    class Steward;
    struct Lap {
        std::size_t entrant;
        cl_event first, last;
    };

    // The events are the command's, which keeps them until `ended` has returned.
    std::vector<Lap> laps_;
    cl_event first_ = nullptr, last_ = nullptr;
    // The driver writes these: whether each entrant differs, and then whether the large results,
    // and the others, hold anything but zeros. Empty unless it has every step.
    std::vector<cl_uint> flags_;
    static constexpr std::size_t other_flags = 2;
    std::atomic<bool> over_{false};
};

} // namespace clinch::inline v1::detail
