#pragma once

#include "compile/store.hpp"
#include "launch/grid.hpp"
#include "queue/state.hpp"

#include <deque>
#include <map>

namespace clinch::inline v1::detail {

// Learns the best group shape for a kernel that cannot tell, from the program's own launches.
// Each trial is a duel: one launch in the reigning shape and the next in a challenger's.
class Tuner {
public:
    // Below this, no shape can win back the cost of a second command.
    static constexpr std::size_t least_items = 1 << 14;

    // A launch whose time is wanted. If it never gets its event, it counts for nothing.
    struct Trial {
        EventPointer event;
    };
    struct Choice {
        Sides shape;                       // zeros for the driver's
        std::shared_ptr<Trial> trial = {}; // if set, give the launch's event to `time`
    };

    Tuner(const Device& device, std::size_t max_group, const Key& key)
        : device_(device), max_group_(max_group), key_(key) {}

    Sides first_guess(const Grid& grid) const;
    Choice choose(const Grid& grid, bool can_time);
    void time(Trial& trial, EventPointer event);

private:
    struct Sample {
        std::size_t shape;
        double items;
        std::shared_ptr<Trial> trial;
    };
    struct Duel {
        Sample champion;
        std::optional<Sample> challenger; // none if only the champion's time is wanted
    };
    // Ranges of about one size, and alike in whether the driver can divide them.
    struct Contest {
        Key key;
        std::vector<Sides> shapes;
        bool awkward = false;
        std::size_t best = 0;
        std::deque<std::size_t> waiting;
        std::vector<bool> tried, rematched;
        std::deque<Duel> duels;
        std::uint64_t launches = 0;
        double nanoseconds = 0; // of one item, in the best shape
        double speedup = 1;     // over the shape that it began with
        double credit = 0;      // what trials may cost, in launches
    };

    Sides fit(Sides shape, const Grid& grid) const;
    std::vector<Sides> candidates(const Grid& grid) const;
    Contest new_contest(const Grid& grid, std::uint32_t id, bool hard) const;
    // Lets go of the lock while it reads the cache.
    Contest& contest_for(const Grid& grid, std::unique_lock<std::mutex>& lock);
    // Returns what to keep in the cache, if there is news.
    static std::string judge(Contest& contest);
    Choice next_launch(Contest& contest, const Grid& grid) const;
    double price(const Contest& contest, const Grid& grid) const;

    Device device_;
    std::size_t max_group_;
    Key key_;
    std::mutex mutex_; // for what follows, and for each trial's event
    std::map<std::uint32_t, Contest> contests_;
    Contest* current_ = nullptr;
    Grid current_grid_{};
};

} // namespace clinch::inline v1::detail
