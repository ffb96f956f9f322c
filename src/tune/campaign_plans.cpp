// Choosing the next build or trial.
#include "tune/campaign.hpp"
#include "tune/candidates.hpp"
#include "tune/forms.hpp"

namespace clinch::inline v1::detail {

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
    if (!Copies::fit(size.read + (2 * size.written), launch.kernel.queue))
        hindrance_ = "copies of its memory do not fit";
    else if (is_out_of_proportion(overhead_of_run(size, device_), launch_time_ / standing().pace))
        hindrance_ = "copying its memory would take far longer than it runs";
    if (hindrance_ != nullptr)
        return std::nullopt;

    std::vector<Variant> challengers;
    if (!standing().settled) {
        challengers = contest_.challengers(leeway(freedoms));
        if (challengers.empty() && standing().confirmed) {
            contest_.standing.settled = errands.has_news = true;
            contest_.standing.steady = steady_;
            budget_.end_search();
        }
        // A build that may not start for a long while does not hold up the variants that there are.
        const auto is_missing = [&](const Variant& each) {
            return !each.code.is_original() && !workshop.find(each.code, situation).is_placed();
        };
        if (!may_start_build(workshop.likely_build_time(), age) &&
            !std::ranges::all_of(challengers, is_missing))
            std::erase_if(challengers, is_missing);
    }
    if ((standing().settled || is_blank_) && !is_audit_due(launch))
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
                                      item_time_ * standing().champion.code.ids.count);
        leeway.shape_first = situation.range.fit == Situation::Fit::awkward;
    }
    if (freedoms.may_merge_ids)
        leeway.ids = ids_to_try(situation, shared_.kernel, item_time_);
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
unsigned Campaign::rounds(const PreparedLaunch& launch) const {
    const double time =
        (launch_time_ / standing().pace) + (overhead_of_run(Copies::size_for(launch), device_) / 2);
    return time < 2e6 ? 3 : time < 20e6 ? 2 : 1;
}

double Campaign::price_of_trial(std::size_t challengers, const PreparedLaunch& launch) const {
    const double overhead = overhead_of_run(Copies::size_for(launch), device_);
    const auto others =
        static_cast<double>(challengers + (standing().champion != contest_.written ? 1 : 0));
    return (rounds(launch) *
            ((launch_time_ / standing().pace) + overhead + (others * (launch_time_ + overhead)))) +
           (static_cast<double>(challengers) * overhead_of_novelty(device_));
}

// A settled champion is tried against the original again, on whatever data the program has by
// then; and after a blank trial, so is a challenger. That costs a fortieth of the time at first,
// and soon far less.
bool Campaign::is_audit_due(const PreparedLaunch& launch) const {
    return (standing().champion != contest_.written || is_blank_) &&
           since_trial_ >=
               (40U << std::min(audits_, 3U)) * std::max(price_of_trial(0, launch), last_cost_);
}

std::optional<Campaign::Plan> Campaign::plan_trial(std::span<const Variant> challengers,
                                                   const PreparedLaunch& launch,
                                                   KernelCore& comparison) {
    // The more share a trial, the fewer runs of the original are paid for.
    constexpr double longest_trial = 25e6; // unless it has a single challenger
    std::size_t count = std::min(challengers.size(), is_blank_ ? 1 : SIZE_MAX);
    const double longest = std::max(longest_trial, 3 * price_of_trial(0, launch));
    while (count > 1 && price_of_trial(count, launch) > longest)
        --count;
    if (standing().settled || is_blank_)
        ++audits_;
    else if (!budget_.affords(price_of_trial(count, launch)))
        return std::nullopt;
    Plan plan{contest_.entrants(challengers.first(count)), {}, rounds(launch), &comparison};
    for (const Variant& variant : plan.entrants) {
        const Twin* twin = shared_.workshop.find(variant.code, situation).get();
        plan.routes.push_back(route_of(variant, twin != nullptr ? twin->kernel.get() : nullptr,
                                       situation, launch.work));
    }
    return plan;
}

} // namespace clinch::inline v1::detail
