// What tuning may cost, and what it is expected to. All times are nanoseconds.
#pragma once

#include "tune/copies.hpp"

#include <algorithm>

namespace clinch::inline v1::detail {

// Nothing is built or tried for so long after a kernel's first launch, and nothing is timed for the
// first half of it. So a short program pays nothing.
inline constexpr double grace = 0.9e9;

class Budget {
public:
    // For launches that took this long, and would have taken `1 / pace` times that as written.
    void earn(double time, double pace) {
        const double saved = searches_ == 0 ? time * std::max((1 / pace) - 1, 0.0) : 0;
        credit_ += (share() * time) + (share_of_savings * saved);
    }
    bool affords(double price) const { return credit_ >= price; }
    // It may go into debt, since a price is known only afterwards.
    void pay(double cost) { credit_ -= cost; }
    // What a search leaves is not kept, and each new one goes at half the pace of the last.
    void end_search() {
        credit_ = std::min(credit_, 0.0);
        searches_ = std::min(searches_ + 1, 5U);
    }

private:
    static constexpr double first_share = 0.3, share_of_savings = 0.5;

    double share() const { return first_share / (1U << searches_); }

    double credit_ = 0;
    unsigned searches_ = 0;
};

// A build runs beside the launches. On a CPU it takes a core from them, and NVIDIA's driver holds
// them up for a third of it.
inline double price_of_build(double build_time) { return build_time / 3; }

// Exit has to wait for a build that is under way. So a long one starts only once the kernel has
// been in use for far longer.
inline bool may_start_build(double build_time, double age) {
    return build_time <= std::max(1e9, age / 20);
}

// A guess at what one run in a trial costs besides the kernel: restoring and comparing its memory.
inline double overhead_of_run(const Copies::Size& size, const Device& device) {
    constexpr double commands = 30e3;
    const double bytes_in_a_nanosecond = device.unified_memory() ? 5 : 500;
    return commands + (static_cast<double>(size.read + (2 * size.written)) / bytes_in_a_nanosecond);
}

// Such a trial would be a pause that the program never has otherwise.
inline bool is_out_of_proportion(double overhead, double launch_time) {
    return overhead > std::max(10e6, 20 * launch_time);
}

// Of a new variant's first launch.
inline double overhead_of_novelty(const Device& device) {
    return habits_of(device).compiles_per_shape ? 80e6 : 0;
}

} // namespace clinch::inline v1::detail
