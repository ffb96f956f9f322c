// A launch, from checked arguments and a range to a command.
#include "driver/fail.hpp"
#include "launch/arguments.hpp"
#include "launch/limits.hpp"

#include <algorithm>

namespace clinch::inline v1 {
namespace detail {
namespace {

std::atomic<bool>& choosing() {
    static std::atomic<bool> enabled{environment_switch("CLINCH_SHAPES").value_or(true)};
    return enabled;
}

// The work of a launch's command. It can be run at any time, and more than once.
struct LaunchWork {
    LaunchWork(std::shared_ptr<KernelInstance> kernel, const Grid& range, Caller from)
        : instance(std::move(kernel)), grid(range), caller(from) {}

    std::shared_ptr<KernelInstance> instance;
    Settings settings;
    Grid grid;
    std::vector<Grid> pieces; // if the range is cut or regrouped
    Caller caller;
    bool shared = false; // the user had the raw kernel when this was made

    void operator()(Steps& steps) const try {
        if (settings.extras)
            run_with(*settings.extras, steps);
        else
            run_kernel(steps);
    } catch (const Error& error) {
        blame_limits(error, instance->core, settings.largest_constant, grid,
                     instance->program->module.target.device, caller);
        throw;
    }

    void run_with(const Extras& extras, Steps& steps) const {
        std::size_t lent = 0;
        const auto take_back = [&] {
            while (lent != 0)
                return_to_host(extras.coarse_blocks[--lent], steps);
        };
        try {
            for (; lent < extras.coarse_blocks.size(); ++lent)
                extras.coarse_blocks[lent]->to_device(steps);
            extras.stand_ins.copy_in(steps);
            run_kernel(steps);
            extras.stand_ins.copy_back(steps);
        } catch (...) {
            best_effort(take_back);
            throw;
        }
        take_back();
    }

    // A spare kernel serves while another queue has the instance's, or if the user has taken that
    // since. One that they had before may have a state of their own, and must be used.
    void run_kernel(Steps& steps) const {
        std::unique_lock lock(instance->mutex, std::defer_lock);
        // An entry is chosen only before the user has the raw kernel.
        if (settings.entry == nullptr) {
            if (shared)
                lock.lock();
            if (shared ||
                (!instance->handed_out.load(std::memory_order_relaxed) && lock.try_lock())) {
                enqueue(steps, instance->core, instance->raw, !shared);
                return;
            }
        }
        KernelCore& core = settings.entry != nullptr ? *settings.entry : instance->core;
        RawKernel spare = core.take_raw(caller);
        enqueue(steps, core, spare, true);
        if (!settings.reaches()) // or else it keeps the list
            core.give_back(std::move(spare));
    }

    void enqueue(Steps& steps, const KernelCore& core, RawKernel& raw, bool remember) const {
        set_arguments(settings, core, raw, remember, caller);
        for (const Grid& piece : pieces.empty() ? std::span(&grid, 1) : std::span(pieces))
            steps([&](const Slot& s) {
                return loaded_api().clEnqueueNDRangeKernel.pointer(
                    s.queue, raw.handle.get(), piece.dimensions,
                    piece.offset == Sides{} ? nullptr : piece.offset.data(), piece.size.data(),
                    piece.group[0] != 0 ? piece.group.data() : nullptr, s.count, s.waits, s.event);
            });
    }
};

// Chooses the groups. Returns the tuner's trial, if this launch is one.
std::shared_ptr<Tuner::Trial> shape(const KernelState& kernel, LaunchWork& work) {
    const Grid& grid = work.grid;
    KernelCore& core = kernel.instance->core;
    ProgramCore& program = *kernel.instance->program;
    const auto cut = [&](const Pieces& pieces) {
        work.pieces.assign(pieces.grids().begin(), pieces.grids().end());
    };
    if (is_vast(grid)) {
        cut(plan_vast(grid, core, kernel.queue.device(), program.shape_free(core), choosing(),
                      work.caller));
        return nullptr;
    }
    constexpr std::size_t warp = 32;
    const std::size_t items = volume(grid.size);
    if (grid.group[0] == 0 && items <= warp &&
        habits_of(kernel.queue.device()).chooses_tiny_groups_slowly && choosing() &&
        (items == 1 || program.shape_free(core)))
        work.grid.group = grid.size;
    if (grid.group[0] != 0 || items < Tuner::least_items || !choosing() ||
        !program.shape_free(core))
        return nullptr;
    const QueueState& queue = state_of(kernel.queue);
    Tuner::Choice choice = core.tuner->choose(grid, queue.profiling && queue.in_order);
    if (choice.shape[0] != 0)
        cut({grid, choice.shape, Pieces::Rest::last});
    return std::move(choice.trial);
}

std::vector<Arg> to_args(const Arguments& list) {
    std::vector<Arg> args(list.size());
    std::ranges::transform(list, args.begin(), [](const Argument& each) { return state_of(each); });
    return args;
}

} // namespace
} // namespace detail

void choose_shapes(bool enabled) noexcept { detail::choosing() = enabled; }

std::shared_ptr<detail::EventState>
Kernel::launch(const Launch& range, std::span<const detail::Arg> args, bool want_event) const {
    const Caller caller = range.caller;
    detail::require_launch(caller);
    const detail::KernelState& kernel = state_.follow(caller);
    detail::KernelCore& core = kernel.instance->core;
    const detail::Grid grid =
        detail::resolve_range(state_of(range.range), core, state_of(kernel.queue).device, caller);
    if (core.excess.fatal)
        detail::refuse(CL_OUT_OF_RESOURCES, caller, "kernel {}: {}", core.name, core.excess.what);
    detail::LaunchWork work(kernel.instance, grid, caller);
    detail::Command command{
        .name = core.name, .role = detail::Command::Role::kernel, .caller = caller};
    std::vector<detail::RawBuffer> copies;
    detail::check_arguments(kernel, args, {work.settings, command.uses, copies}, caller);
    detail::Lane& lane = detail::lane_of(kernel.queue);
    if (detail::volume(grid.size) == 0)
        return want_event || !kernel.after.empty() ? submit_marker(lane, kernel.after, caller)
                                                   : nullptr;
    work.shared = kernel.instance->handed_out.load(std::memory_order_relaxed);
    const auto trial = shape(kernel, work);
    if (!kernel.after.empty())
        command.after = kernel.after;
    // PoCL frees a sampler under the commands that use it.
    if (const auto& extras = work.settings.extras; extras && !extras->samplers.empty())
        command.keep = std::make_shared<const decltype(extras->samplers)>(extras->samplers);
    command.want_event = want_event || trial;
    command.beside_raw = work.shared && kernel.reached.empty();
    command.lend(work);
    auto event = submit(lane, std::move(command));
    if (trial)
        core.tuner->time(*trial, event);
    return event;
}

void Kernel::operator()(const Launch& range, const Arguments& args) const {
    launch(range, detail::to_args(args), false);
}

Event Kernel::enqueue(const Launch& range, const Arguments& args) const {
    return Event(launch(range, detail::to_args(args), true));
}

} // namespace clinch::inline v1
