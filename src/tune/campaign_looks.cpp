// Looking at a launch, and judging what has ended.
#include "queue/recorder.hpp"
#include "tune/campaign.hpp"
#include "tune/forms.hpp"

#include <cmath>

namespace clinch::inline v1::detail {
namespace {

// The kernel's time between two looks. Timing a launch costs NVIDIA's driver about 8 µs.
constexpr double searching_period = 4e6, settled_period = 16e6;
constexpr std::size_t most_pending = 4;
constexpr std::size_t least_samples = 16; // to tell a drift from
constexpr double drift = 2;               // by which the time must change for a new search
// What a variant must gain before anything, and what the host pays for each further part of a
// route.
constexpr double handicap = 1e3, extra_command = 3e3;

Constants integers_of(const LaunchWork& work, const Situation& situation) {
    Constants numbers;
    const Signature& signature = work.instance->core.signature;
    for (std::size_t i = 0; i < signature.size(); ++i)
        if (const Parameter& p = signature[i];
            p.kind == Parameter::Kind::value && p.base <= Base::u64 && p.lanes == 1)
            numbers.push_back({i, number_of(i, situation, work)});
    numbers.push_back({Constant::outer_size, number_of(Constant::outer_size, situation, work)});
    return numbers;
}

} // namespace

std::uint64_t Campaign::next_gap() {
    constexpr double before_any_time = 8, widest = 1024;
    const double period = standing().settled ? settled_period : searching_period;
    const double gap = launch_time_ == 0
                           ? std::min(before_any_time, static_cast<double>(launches_) / 8)
                           : std::min(period / launch_time_, widest);
    return random_() % (static_cast<std::uint64_t>(2 * gap) + 1);
}

void Campaign::look(PreparedLaunch& launch, Errands& errands) {
    const double age =
        std::chrono::duration<double, std::nano>(Clock::now() - shared_.first_launch).count();
    const Variant champion = standing().champion;
    const double pace = standing().pace;
    take_results(errands);
    steady_ = numbers_.see(integers_of(launch.work, situation));
    contest_.keep_to(steady_);
    // Before that, a number that will change has had no time to show it.
    if (age >= grace)
        watch_for_change(errands);
    if (standing().champion != champion) {
        launch_times_.clear();
        launch_time_ *= standing().pace / pace;
        item_times_.clear();
        item_time_ *= standing().pace / pace;
    }

    const QueueState& queue = state_of(launch.kernel.queue);
    hindrance_ = queue.profiling && queue.in_order
                     ? nullptr
                     : "its queue is out of order or has no profiling";
    const bool can_time = hindrance_ == nullptr && obstacle_.empty();
    const double spent =
        launch_time_ * static_cast<double>(launches_ - std::exchange(counted_, launches_));
    if (can_time && age >= grace) {
        since_trial_ += spent;
        if (!standing().settled)
            budget_.earn(spent, standing().pace);
        if (!in_trial_ && launch_time_ != 0)
            errands.trial = next_step(launch, age, errands);
    }
    update_runners(launch);
    if (errands.trial) {
        in_trial_ = true;
    } else if (can_time && age >= grace / 2 && pending_.size() < most_pending) {
        pending_.push_back(
            {Probe::sample(launch), items_of(launch), runner_for(launch.work).variant});
    }
    next_look_ = obstacle_.empty() ? launches_ + next_gap() : UINT64_MAX;
}

void Campaign::await(Plan plan, std::shared_ptr<Probe> probe) {
    if (probe)
        pending_.push_back({std::move(probe), 0, {}, std::move(plan)});
    else
        judge(plan, Probe());
}

void Campaign::take_results(Errands& errands) {
    const Variant champion = standing().champion;
    std::erase_if(pending_, [&](const Pending& each) {
        // Nothing else holds the probe of a launch that was refused.
        const bool abandoned = each.probe.use_count() == 1;
        if (!each.probe->is_over()) {
            in_trial_ = in_trial_ && !(abandoned && each.trial);
            return abandoned;
        }
        if (each.probe->time && !each.trial && each.ran == champion) {
            if (champion == contest_.written)
                written_times_.add(*each.probe->time);
            launch_times_.add(*each.probe->time);
            launch_time_ = launch_times_.mean();
            item_times_.add(*each.probe->time / each.items);
            item_time_ = item_times_.typical();
        }
        if (each.trial) {
            const bool was_settled = standing().settled;
            const std::size_t bars = shared_.bars.size();
            judge(*each.trial, *each.probe);
            errands.has_news = errands.has_news || bars != shared_.bars.size() ||
                               (!is_blank_ && !(was_settled && standing().settled));
        }
        return true;
    });
}

void Campaign::judge(const Plan& plan, const Probe& probe) {
    constexpr unsigned most_failures = 3;
    in_trial_ = false;
    since_trial_ = 0;
    last_cost_ = probe.cost;
    budget_.pay(standing().settled ? 0 : probe.cost);
    if (probe.runs.empty() || !probe.runs[0].time) {
        if (++failed_trials_ == most_failures)
            give_up("its trials have failed");
        return;
    }
    failed_trials_ = 0;
    std::vector<Run> runs = probe.runs;
    for (std::size_t i = 0; i < runs.size(); ++i)
        if (runs[i].time)
            *runs[i].time += (i != 0 ? handicap : 0) +
                             (extra_command * static_cast<double>(plan.routes[i].size() - 1));
    const Standing before = standing();
    contest_.judge_bytes(plan.entrants, runs);
    // Zeros come out the same however a variant rounds.
    is_blank_ = probe.is_blank && shared_.workshop.groundwork().get()->freedoms.may_round;
    if (!is_blank_ && is_representative(*runs[0].time))
        contest_.judge_times(plan.entrants, runs);
    // If an audit surprises, what is known of the others is stale too.
    if (before.settled && (!standing().settled || standing().pace > before.pace * std::sqrt(drift)))
        contest_.reopen();
}

// What is best for a light launch says nothing of the heavy ones, which take the time. But if none
// of those comes while light ones take several times as long, they were chance, or are over.
bool Campaign::is_representative(double written_time) {
    written_times_.add(written_time);
    const double typical = written_times_.typical();
    light_time_ += written_time;
    if (written_time >= typical / 2 || light_time_ > 4 * typical)
        light_time_ = 0;
    return light_time_ == 0;
}

void Campaign::watch_for_change(Errands& errands) {
    Standing& known = contest_.standing;
    if (!known.settled)
        return;
    if (steady_ != known.steady) {
        known.settled = false;
    } else if (known.usual == 0 && item_times_.size() >= least_samples) {
        known.usual = item_time_;
        errands.has_news = true;
    } else if (item_times_.size() >= least_samples &&
               (item_time_ > known.usual * drift || item_time_ < known.usual / drift)) {
        written_times_.scale(item_time_ / known.usual);
        contest_.reopen();
    }
}

} // namespace clinch::inline v1::detail
