#include "launch/work.hpp"

#include "driver/fail.hpp"
#include "launch/limits.hpp"

namespace clinch::inline v1::detail {

void append(Route& route, const Pieces& pieces, KernelCore* twin) {
    for (const Grid& piece : pieces.grids())
        route.push_back({piece, twin});
}

void LaunchWork::operator()(Steps& steps) const try {
    if (settings.extras)
        run_with(*settings.extras, steps);
    else
        run_kernel(steps);
    if (epilogue)
        epilogue(steps);
} catch (const Error& error) {
    blame_limits(error, instance->core, settings.largest_constant, grid,
                 instance->program->module.target.device, caller);
    throw;
}

void LaunchWork::run_with(const Extras& extras, Steps& steps) const {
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

void LaunchWork::run_kernel(Steps& steps) const {
    if (prologue)
        prologue(*this, steps);
    // If the driver turns the first part down, nothing has run, so the launch can go as written.
    const auto starts = [&] {
        try {
            run_part(steps, settings, route.front(), Steps::Timed::yes);
            return true;
        } catch (const Error&) {
            if (is_vast(grid))
                throw;
            return false;
        }
    };
    if (!route.empty() && starts())
        run(steps, settings, std::span(route).subspan(1), Steps::Timed::yes);
    else
        run_part(steps, settings, {grid}, Steps::Timed::yes);
}

cl_event LaunchWork::run(Steps& steps, const Settings& given, std::span<const Part> parts,
                         Steps::Timed timed) const {
    cl_event first = nullptr;
    for (const Part& part : parts) {
        run_part(steps, given, part, timed);
        first = first != nullptr ? first : steps.last();
    }
    return first;
}

// A spare kernel serves while another queue has the instance's, or if the user has taken that
// since. One that they had before may have a state of their own, and must be used.
void LaunchWork::run_part(Steps& steps, const Settings& given, const Part& part,
                          Steps::Timed timed) const {
    const auto enqueue = [&](const KernelCore& core, RawKernel& raw, bool remember) {
        set_arguments(given, core, raw, remember, caller);
        const Grid& piece = part.grid;
        steps(
            [&](const Slot& s) {
                return loaded_api().clEnqueueNDRangeKernel.pointer(
                    s.queue, raw.handle.get(), piece.dimensions,
                    piece.offset == Sides{} ? nullptr : piece.offset.data(), piece.size.data(),
                    piece.group[0] != 0 ? piece.group.data() : nullptr, s.count, s.waits, s.event);
            },
            timed);
    };
    // Twins and entries are chosen only before the user has the raw kernel.
    KernelCore* other = part.twin != nullptr ? part.twin : given.entry;
    if (std::unique_lock lock(instance->mutex, std::defer_lock); other == nullptr) {
        if (shared)
            lock.lock();
        if (shared || (!instance->handed_out.load(std::memory_order_relaxed) && lock.try_lock())) {
            enqueue(instance->core, instance->raw, !shared);
            return;
        }
    }
    KernelCore& core = other != nullptr ? *other : instance->core;
    RawKernel spare = core.take_raw(caller);
    enqueue(core, spare, true);
    if (!given.reaches()) // or else it keeps the list
        core.give_back(std::move(spare));
}

} // namespace clinch::inline v1::detail
