#include "tune/campaign.hpp"

#include "driver/exit.hpp"
#include "queue/recorder.hpp"
#include "tune/candidates.hpp"
#include "tune/forms.hpp"

#include <cmath>

namespace clinch::inline v1::detail {
namespace {

// The kernel's time between two looks. Timing a launch costs NVIDIA's driver about 8 µs.
constexpr double searching_period = 4e6, settled_period = 16e6;
constexpr std::size_t most_pending = 4;
constexpr double drift = 2;            // by which the time must change for a new search
constexpr double longest_trial = 25e6; // unless it has a single challenger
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

double items_of(const PreparedLaunch& launch) {
    return static_cast<double>(volume(launch.work.grid.size));
}

} // namespace

Campaign::Campaign(Headquarters& shared, const Situation& given, const Sides& starting_shape,
                   const Standing* remembered)
    : situation(given), shared_(shared), device_(shared.kernel.module.target.device),
      contest_({{}, starting_shape}, shared.bars), champion_{contest_.written},
      understudy_(champion_) {
    if (remembered != nullptr) {
        contest_.resume(*remembered);
        runners_ready_ = false;
        if (standing().settled)
            budget_.end_search();
    }
    if (shared.kernel.module.unit() == nullptr)
        give_up("its source is not known");
    else if (habits_of(device_).sees_overruns)
        give_up("the device is a simulator");
    else if (!has_clock(device_))
        give_up("the driver gives no times");
    else if (situation.memory.sharing == Situation::Sharing::tangled)
        give_up("its arguments overlap in part or are shared memory, or its raw handle is out");
}

// Routing

std::optional<std::pair<Order<Twin>, std::chrono::nanoseconds>>
Campaign::recall(const PreparedLaunch& launch) {
    const Standing& known = standing();
    if (std::exchange(recalled_, true) || exit_begun() || known.champion.code.is_original())
        return std::nullopt;
    const Variant& wanted =
        suits(known.champion, launch.work) ? known.champion : contest_.best_with({});
    if (wanted.code.is_original())
        return std::nullopt;
    const double saving = known.usual * items_of(launch) * ((1 / known.pace) - 1);
    return std::pair(
        shared_.workshop.order(wanted.code, situation, launch.kernel.instance->program),
        std::chrono::nanoseconds(std::llround(saving)));
}

bool Campaign::suits(const Variant& variant, const LaunchWork& work) const {
    return std::ranges::all_of(variant.code.constants, [&](const Constant& constant) {
        return number_of(constant.index, situation, work) == constant.bits;
    });
}

Campaign::Runner& Campaign::runner_for(const LaunchWork& work) {
    return suits(champion_.variant, work) ? champion_ : understudy_;
}

Campaign::Errands Campaign::steer(PreparedLaunch& launch) {
    Errands errands;
    // At exit a driver may have lost its compiler, and can still run what came first.
    if (exit_begun()) {
        launch.work.route = route_of(contest_.written, nullptr, situation, launch.work);
        return errands;
    }
    // Another situation's trial may have barred this one's champion.
    if (bars_seen_ != shared_.bars.size()) {
        bars_seen_ = shared_.bars.size();
        contest_.heed_bars();
        runners_ready_ = false;
    }
    if (launches_++ >= next_look_)
        look(launch, errands);
    else if (!runners_ready_)
        update_runners(launch);
    Runner& runner = runner_for(launch.work);
    understudy_ran_ = &runner == &understudy_;
    if (runner.twin != nullptr || runner.variant.shape[0] != 0)
        launch.work.route = route_of(runner.variant, runner.twin, situation, launch.work);
    if (recording() && (launch_time_ != 0 || runner.variant != Variant())) {
        if (runner.note == nullptr) {
            const Tuning told = tuning_of(runner.variant);
            runner.note = intern(fmt::format(
                "{}: {}{}", told.variant, told.reason,
                told.gain != 1 ? fmt::format("; {:.2f} times as fast", told.gain) : ""));
        }
        launch.command.note = runner.note;
    }
    return errands;
}

std::uint64_t Campaign::take_plain_launches() {
    constexpr std::uint64_t most = 1024;
    if (standing().champion != Variant() || next_look_ <= launches_)
        return 0;
    const std::uint64_t count = std::min(next_look_ - launches_, most);
    launches_ += count;
    return count;
}

// A remembered variant must be built again, and until then the launch goes as written.
void Campaign::update_runners(const PreparedLaunch& launch) {
    runners_ready_ = true;
    const auto ready = [&](Variant variant, bool needed) -> Runner {
        if (variant.code.is_original())
            return {std::move(variant)};
        const Order<Twin> order = needed ? shared_.workshop.order(variant.code, situation,
                                                                  launch.kernel.instance->program)
                                         : shared_.workshop.find(variant.code, situation);
        const Twin* twin = order.get();
        if (twin != nullptr && twin->kernel)
            return {std::move(variant), twin->kernel.get()};
        if (twin != nullptr)
            contest_.strike(variant);
        runners_ready_ = runners_ready_ && !order.is_placed();
        return {contest_.written};
    };
    champion_ = ready(standing().champion, true);
    understudy_ = ready(contest_.best_with({}), understudy_ran_);
}

// Looking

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
    const Variant before = standing().champion;
    take_results(errands);
    steady_ = numbers_.see(integers_of(launch.work, situation));
    contest_.keep_to(steady_);
    // Before that, a number that will change has had no time to show it.
    if (age >= grace)
        watch_for_change(errands);
    if (standing().champion != before) {
        launch_times_.clear();
        item_times_.clear();
    }

    const QueueState& queue = state_of(launch.kernel.queue);
    queue_times_ = queue.profiling && queue.in_order;
    const bool can_time = queue_times_ && obstacle_.empty();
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
        planned_items_ = items_of(launch);
    } else if (can_time && age >= grace / 2 && pending_.size() < most_pending) {
        pending_.push_back(
            {Probe::sample(launch), items_of(launch), runner_for(launch.work).variant});
    }
    next_look_ = obstacle_.empty() ? launches_ + next_gap() : UINT64_MAX;
}

void Campaign::await(Plan plan, std::shared_ptr<Probe> probe) {
    if (probe)
        pending_.push_back({std::move(probe), planned_items_, {}, std::move(plan)});
    else
        judge(plan, Probe());
}

void Campaign::take_results(Errands& errands) {
    std::erase_if(pending_, [&](const Pending& each) {
        // Nothing else holds the probe of a launch that was refused.
        const bool abandoned = each.probe.use_count() == 1;
        if (!each.probe->is_over()) {
            in_trial_ = in_trial_ && !(abandoned && each.trial);
            return abandoned;
        }
        if (each.trial) {
            judge(*each.trial, *each.probe);
            errands.has_news = true;
        } else if (each.probe->time && each.ran == standing().champion) {
            launch_times_.add(*each.probe->time);
            item_times_.add(*each.probe->time / each.items);
            if (standing().champion == contest_.written)
                written_times_.add(*each.probe->time);
            launch_time_ = launch_times_.mean();
            item_time_ = item_times_.typical();
        }
        return true;
    });
}

void Campaign::judge(const Plan& plan, const Probe& probe) {
    constexpr unsigned most_failures = 3;
    in_trial_ = false;
    since_trial_ = 0;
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
    if (getenv("DBG")) {
        fmt::print(stderr, "  t={:.2f} cost={:.0f}us lt={:.0f} pace={:.2f}:",
                   std::chrono::duration<double>(Clock::now() - shared_.first_launch).count(),
                   probe.cost / 1e3, launch_time_ / 1e3, standing().pace);
        for (std::size_t i = 0; i < runs.size(); ++i) {
            auto& v = plan.entrants[i];
            fmt::print(stderr, " [{}{}{} {}]={:.1f}{}", v.code.restricts ? "R" : "",
                       v.code.constants.empty() ? "" : "C", v.code.ids, spell(v.shape, 2),
                       runs[i].time.value_or(-1e3) / 1e3, runs[i].differs ? "!" : "");
        }
        fmt::print(stderr, "\n");
    } // DBG
    contest_.judge_bytes(plan.entrants, runs);
    if (!is_representative(*runs[0].time))
        return;
    const Standing before = standing();
    contest_.judge_times(plan.entrants, runs);
    if (standing().champion != before.champion) {
        launch_time_ *= standing().pace / before.pace;
        item_time_ *= standing().pace / before.pace;
    }
    // If an audit surprises, what is known of the others is stale too.
    if (before.settled && (!standing().settled || standing().pace > before.pace * std::sqrt(drift)))
        contest_.reopen();
}

// What is best for a light launch says nothing of the heavy ones, which take the time. But if none
// of those comes while light ones take several times as long, they were chance.
bool Campaign::is_representative(double written_time) {
    written_times_.add(written_time);
    const double typical = written_times_.typical();
    light_time_ = written_time < typical / 2 ? light_time_ + written_time : 0;
    if (light_time_ > 4 * typical) {
        written_times_.clear();
        light_time_ = 0;
    }
    return light_time_ == 0;
}

void Campaign::watch_for_change(Errands& errands) {
    Standing& known = contest_.standing;
    if (!known.settled)
        return;
    if (steady_ != known.steady) {
        known.settled = false;
    } else if (known.usual == 0 && item_times_.size() >= 4) {
        known.usual = item_time_;
        errands.has_news = true;
    } else if (item_times_.is_full() &&
               (item_time_ > known.usual * drift || item_time_ < known.usual / drift)) {
        contest_.reopen();
        written_times_.clear();
    }
}

// Searching

std::optional<Campaign::Plan> Campaign::next_step(PreparedLaunch& launch, double age,
                                                  Errands& errands) {
    Workshop& workshop = shared_.workshop;
    if (!workshop.groundwork().is_placed()) {
        const double price = price_of_build(workshop.likely_build_time());
        if (standing().settled ? is_audit_due(launch) : budget_.affords(price)) {
            budget_.pay(price);
            workshop.order_groundwork(launch.kernel.instance->program);
        }
    }
    const Groundwork* groundwork = workshop.groundwork().get();
    if (groundwork == nullptr)
        return std::nullopt;
    const Freedoms& freedoms = groundwork->freedoms;
    if (!freedoms.obstacle.empty())
        give_up(freedoms.obstacle);
    else if (!groundwork->comparison.kernel)
        give_up("the kernel that compares results does not build");
    else if (situation.memory.lent && !freedoms.is_solitary)
        give_up("it may wait for the host");
    if (!obstacle_.empty())
        return std::nullopt;

    for (Operand& each : launch.operands)
        each.writes = each.writes || (freedoms.casts_pointers && each.image == nullptr);
    const Copies::Size size = Copies::size_for(launch);
    lacks_room_ = !Copies::fit(size.read + (2 * size.written), launch.kernel.queue);
    if (lacks_room_)
        return std::nullopt;

    std::vector<Variant> challengers;
    if (!standing().settled) {
        challengers = contest_.challengers(leeway(freedoms));
        if (challengers.empty() && standing().confirmed) {
            contest_.standing.settled = errands.has_news = true;
            contest_.standing.steady = steady_;
            budget_.end_search();
        }
    }
    if (standing().settled && !is_audit_due(launch))
        return std::nullopt;
    // On a CPU, a build would take a core from some runs and not from others.
    if (!are_built(contest_.entrants(challengers), launch, age) ||
        (device_.kind() >= DeviceKind::cpu && Workshop::is_busy()))
        return std::nullopt;
    return plan_trial(challengers, launch, *groundwork->comparison.kernel);
}

Leeway Campaign::leeway(const Freedoms& freedoms) const {
    Leeway leeway{freedoms.is_solitary && situation.memory.sharing == Situation::Sharing::none,
                  steady_};
    // These are the values from which a divisor of 0 commonly comes.
    if (freedoms.divides)
        std::erase_if(leeway.constants, [](const Constant& each) { return each.bits <= 1; });
    if (freedoms.may_regroup && situation.range.group[0] == 0) {
        leeway.shapes = shapes_to_try(situation, shared_.kernel, standing().champion.shape,
                                      item_time_ * standing().champion.code.ids);
        leeway.shape_first = situation.range.fit == Situation::Fit::awkward;
    }
    if (freedoms.may_merge_ids)
        leeway.ids = ids_to_try(situation, device_, item_time_);
    return leeway;
}

// Orders those that are missing, as far as they are affordable.
bool Campaign::are_built(std::span<const Variant> variants, const PreparedLaunch& launch,
                         double age) {
    Workshop& workshop = shared_.workshop;
    bool all = true;
    for (const Variant& variant : variants) {
        if (variant.code.is_original())
            continue;
        Order<Twin> order = workshop.find(variant.code, situation);
        if (const double time = workshop.likely_build_time();
            !order.is_placed() && budget_.affords(price_of_build(time)) &&
            may_start_build(time, age)) {
            budget_.pay(price_of_build(time));
            order = workshop.order(variant.code, situation, launch.kernel.instance->program);
        }
        const Twin* twin = order.get();
        if (twin != nullptr && !twin->kernel)
            contest_.strike(variant);
        all = all && twin != nullptr && twin->kernel;
    }
    return all;
}

// A short run is repeated, since a single time of it means little.
unsigned Campaign::rounds() const {
    const double time = launch_time_ / standing().pace;
    return time < 2e6 ? 3 : time < 20e6 ? 2 : 1;
}

double Campaign::price_of_trial(std::size_t challengers, const PreparedLaunch& launch) const {
    const double overhead = overhead_of_run(Copies::size_for(launch), device_);
    const auto others =
        static_cast<double>(challengers + (standing().champion != contest_.written ? 1 : 0));
    return (rounds() *
            ((launch_time_ / standing().pace) + overhead + (others * (launch_time_ + overhead)))) +
           (static_cast<double>(challengers) * overhead_of_novelty(device_));
}

// A settled champion is tried against the original again, on whatever data the program has by
// then. That costs a fortieth of the time at first, and soon far less.
bool Campaign::is_audit_due(const PreparedLaunch& launch) const {
    return standing().champion != contest_.written &&
           since_trial_ >= (40U << std::min(audits_, 3U)) * price_of_trial(0, launch);
}

std::optional<Campaign::Plan> Campaign::plan_trial(std::span<const Variant> challengers,
                                                   const PreparedLaunch& launch,
                                                   KernelCore& comparison) {
    // The more share a trial, the fewer runs of the original are paid for.
    std::size_t count = challengers.size();
    const double longest = std::max(longest_trial, 3 * price_of_trial(0, launch));
    while (count > 1 && price_of_trial(count, launch) > longest)
        --count;
    if (standing().settled)
        ++audits_;
    else if (!budget_.affords(price_of_trial(count, launch)))
        return std::nullopt;
    Plan plan{contest_.entrants(challengers.first(count)), {}, rounds(), &comparison};
    for (const Variant& variant : plan.entrants) {
        const Twin* twin = shared_.workshop.find(variant.code, situation).get();
        plan.routes.push_back(route_of(variant, twin != nullptr ? twin->kernel.get() : nullptr,
                                       situation, launch.work));
    }
    return plan;
}

void Campaign::give_up(std::string why) {
    obstacle_ = std::move(why);
    champion_.note = understudy_.note = nullptr;
}

// Telling

Tuning Campaign::tuning_of(const Variant& variant) const {
    const Standing& known = standing();
    Tuning told{name_of(variant, situation, shared_.kernel), grounds_for(variant), 1,
                known.settled || !obstacle_.empty() || !queue_times_ || lacks_room_};
    if (variant != contest_.written) {
        const auto pace = known.paces.find(variant);
        told.gain = 1 / (variant == known.champion || pace == known.paces.end() ? known.pace
                                                                                : pace->second);
    } else if (variant.shape[0] != 0) {
        told.reason += ", and no good group divides its range";
    } else {
        told.reason =
            !obstacle_.empty() ? obstacle_
            : variant != known.champion
                ? "the best variant does not suit this launch, or is not loaded yet"
            : shared_.bars.forbid(0)          ? "its results differ from run to run"
            : lacks_room_ && !known.settled   ? "copies of its memory do not fit"
            : !known.settled && !queue_times_ ? "its queue is out of order or has no profiling"
            : !known.settled                  ? "it is still being tuned"
            : shared_.bars.size() != 0        ? "its variants gave other bytes, or were no faster"
                                              : "no variant was faster";
    }
    return told;
}

Tuning Campaign::tuning() const {
    return tuning_of((understudy_ran_ ? understudy_ : champion_).variant);
}

} // namespace clinch::inline v1::detail
