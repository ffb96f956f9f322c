// The public calls that launch, which join the launch layer and the tuner.
#include "driver/text.hpp"
#include "launch/arguments.hpp"
#include "launch/limits.hpp"
#include "tune/tuner.hpp"

namespace clinch::inline v1 {
namespace {

std::atomic<bool>& choosing() {
    static std::atomic<bool> enabled{detail::environment_switch("CLINCH_SHAPES").value_or(true)};
    return enabled;
}

bool may_tune(const detail::KernelState& kernel) {
    return !kernel.as_written && choosing().load(std::memory_order_relaxed);
}

} // namespace

void choose_shapes(bool enabled) noexcept { choosing() = enabled; }

std::shared_ptr<detail::EventState>
Kernel::launch(const Launch& range, std::span<const detail::Arg> args, bool want_event) const {
    detail::require_launch(range.caller);
    const detail::KernelState& kernel = state_.follow(range.caller);
    const bool tunes = may_tune(kernel);
    detail::PreparedLaunch launch(kernel, range, args, tunes);
    if (tunes && !launch.is_empty() && !is_vast(launch.work.grid))
        kernel.instance->core.companion<detail::Tuner>().steer(launch);
    return launch.submit(want_event);
}

void Kernel::operator()(const Launch& range, const Arguments& args) const {
    launch(range, detail::to_args(args), false);
}

Event Kernel::enqueue(const Launch& range, const Arguments& args) const {
    return Event(launch(range, detail::to_args(args), true));
}

Tuning Kernel::tuning() const {
    detail::require_driver({});
    if (!may_tune(*state_))
        return {"as written", "tuning is turned off", 1, true};
    return state_->instance->core.companion<detail::Tuner>().tuning();
}

} // namespace clinch::inline v1
