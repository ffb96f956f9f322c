// Routing a launch, and saying what runs.
#include "tune/campaign.hpp"

#include "driver/exit.hpp"
#include "queue/recorder.hpp"
#include "tune/forms.hpp"

#include <cmath>

namespace clinch::inline v1::detail {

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

void Campaign::give_up(std::string why) {
    obstacle_ = std::move(why);
    champion_.note = understudy_.note = nullptr;
}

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

std::string Campaign::reason_for_no_variant() const {
    if (!obstacle_.empty())
        return obstacle_;
    if (standing().champion != contest_.written)
        return "the best variant does not suit this launch, or is not loaded yet";
    if (shared_.bars.forbid(0))
        return "its results differ from run to run";
    if (standing().settled)
        return shared_.bars.size() != 0 ? "its variants gave other bytes, or were no faster"
                                        : "no variant was faster";
    if (hindrance_ != nullptr)
        return hindrance_;
    return is_blank_ ? "its results are zeros so far, which prove nothing"
                     : "it is still being tuned";
}

Tuning Campaign::tuning_of(const Variant& variant) const {
    const Standing& known = standing();
    Tuning told{name_of(variant, situation, shared_.kernel), grounds_for(variant), 1,
                known.settled || !obstacle_.empty() || hindrance_ != nullptr || is_blank_};
    if (variant != contest_.written) {
        const auto pace = known.paces.find(variant);
        told.gain = 1 / (variant == known.champion || pace == known.paces.end() ? known.pace
                                                                                : pace->second);
    } else if (variant.shape[0] != 0) {
        told.reason += ", and no good group divides its range";
    } else {
        told.reason = reason_for_no_variant();
    }
    return told;
}

Tuning Campaign::tuning() const {
    return tuning_of((understudy_ran_ ? understudy_ : champion_).variant);
}

} // namespace clinch::inline v1::detail
