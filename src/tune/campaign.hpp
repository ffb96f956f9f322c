// The tuning of one kernel in one situation: it routes each launch, and decides when to time one,
// to build and to hold a trial.
//
// It has no thread of its own. Most launches only get their route. Now and then, at random so that
// no pattern of launches fools it, one is *looked at*: then what has ended is judged, and the next
// step is taken if the budget allows. So a program that stops launching stops paying.
#pragma once

#include "tune/budget.hpp"
#include "tune/contest.hpp"
#include "tune/watches.hpp"
#include "tune/workshop.hpp"

#include <random>

namespace clinch::inline v1::detail {

// What a kernel's campaigns share.
struct Headquarters {
    KernelCore& kernel; // NOLINT(*-avoid-const-or-ref-data-members)
    Workshop workshop;
    Bars bars = {};
    std::chrono::steady_clock::time_point first_launch = std::chrono::steady_clock::now();
};

// One thread at a time may call the campaigns of a kernel.
class Campaign {
public:
    // A trial that is decided on, to be set up with no lock held.
    struct Plan {
        std::vector<Variant> entrants;
        std::vector<Route> routes;
        unsigned rounds;
        KernelCore* comparison;
    };
    // What is left for the caller to do.
    struct Errands {
        std::optional<Plan> trial;
        bool has_news = false; // for the record
    };

    Campaign(Headquarters& shared, const Situation& given, const Sides& starting_shape,
             const Standing* remembered);

    // Only the first time: a champion from an earlier run that is being loaded, and the time that
    // it would save this launch.
    std::optional<std::pair<Order<Twin>, std::chrono::nanoseconds>>
    recall(const PreparedLaunch& launch);
    Errands steer(PreparedLaunch& launch);
    // How many of the next launches need not be steered, as they go as they are. They count as
    // made.
    std::uint64_t take_plain_launches();
    // For a plan: its probe, or null if the copies could not be had.
    void await(Plan plan, std::shared_ptr<Probe> probe);

    Tuning tuning() const;
    const Standing& standing() const { return contest_.standing; }

    const Situation situation; // NOLINT(*-avoid-const-or-ref-data-members)

private:
    // A variant that is ready to run.
    struct Runner {
        Variant variant;
        KernelCore* twin = nullptr;
        const char* note = nullptr; // for the profile, once that has asked
    };
    struct Pending {
        std::shared_ptr<Probe> probe;
        // These two are for a launch that is only timed.
        double items;
        Variant ran;
        std::optional<Plan> trial = {};
    };

    static double items_of(const PreparedLaunch& launch) {
        return static_cast<double>(volume(launch.work.grid.size));
    }

    // campaign.cpp
    void give_up(std::string why);
    bool suits(const Variant& variant, const LaunchWork& work) const;
    Runner& runner_for(const LaunchWork& work);
    void update_runners(const PreparedLaunch& launch);
    std::string reason_for_no_variant() const;
    Tuning tuning_of(const Variant& variant) const;

    // campaign_looks.cpp
    std::uint64_t next_gap();
    void look(PreparedLaunch& launch, Errands& errands);
    void take_results(Errands& errands);
    void judge(const Plan& plan, const Probe& probe);
    bool is_representative(double written_time);
    void watch_for_change(Errands& errands);

    // campaign_plans.cpp; `age` is the time since the kernel's first launch.
    std::optional<Plan> next_step(PreparedLaunch& launch, double age, Errands& errands);
    Leeway leeway(const Freedoms& freedoms) const;
    bool are_built(std::span<const Variant> variants, const PreparedLaunch& launch, double age);
    unsigned rounds(const PreparedLaunch& launch) const;
    double price_of_trial(std::size_t challengers, const PreparedLaunch& launch) const;
    bool is_audit_due(const PreparedLaunch& launch) const;
    std::optional<Plan> plan_trial(std::span<const Variant> challengers,
                                   const PreparedLaunch& launch, KernelCore& comparison);

    Headquarters& shared_;
    const Device& device_;
    Contest contest_;
    Budget budget_;
    // For launches that the champion's constants suit, and for the others.
    Runner champion_, understudy_;
    bool runners_ready_ = true, recalled_ = false, understudy_ran_ = false;
    bool is_blank_ = false;           // as the last trial was
    const char* hindrance_ = nullptr; // why there is no trial for now
    std::size_t bars_seen_ = 0;
    std::string obstacle_; // why there will be no more trials

    NumberWatch numbers_;
    Constants steady_;
    TimeWatch launch_times_, item_times_;    // under this champion; the second for one work-item
    double launch_time_ = 0, item_time_ = 0; // what these two say, or last said
    TimeWatch written_times_;                // of launches as written, real or in trials
    double light_time_ = 0; // of the last trials, if they were all on light launches

    std::deque<Pending> pending_;
    bool in_trial_ = false;
    unsigned failed_trials_ = 0, audits_ = 0;
    double since_trial_ = 0; // the time that launches have taken
    double last_cost_ = 0;   // of a trial
    std::uint64_t launches_ = 0, counted_ = 0, next_look_ = 0;
    std::minstd_rand random_;
};

} // namespace clinch::inline v1::detail
