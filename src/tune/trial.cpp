#include "tune/trial.hpp"

#include "driver/fail.hpp"
#include "memory/transfer.hpp"
#include "queue/recorder.hpp"

#include <algorithm>

namespace clinch::inline v1::detail {

const char* const comparison_source = R"(
kernel void clinch_compare(global const uint4* a, global const uint4* b, ulong bytes,
                           global uint* flags, uint if_differs, uint if_not_zero, ulong start) {
    a += start / 16;
    const size_t i = get_global_id(0);
    uint4 x = 0, y = 0;
    if (i < bytes / 16) {
        x = a[i];
        y = b[i];
    } else if (i == bytes / 16) {
        for (ulong at = i * 16; at < bytes; ++at) {
            x.y |= ((global const uchar*)a)[at] ^ ((global const uchar*)b)[at];
            x.x = y.x |= ((global const uchar*)b)[at];
        }
    }
    if (any(x != y) && !flags[if_differs])
        atomic_or(flags + if_differs, 1);
    if (any((y & 0x7fffffff) != 0) && !flags[if_not_zero])
        atomic_or(flags + if_not_zero, 1);
})";

// Gives a trial's steps to the driver. It owns the copies, and goes once the command is issued.
class Probe::Steward {
public:
    Steward(PreparedLaunch& launch, std::vector<Route> routes, unsigned rounds,
            KernelCore& comparison)
        : copies_(launch), routes_(std::move(routes)), rounds_(rounds), comparison_(comparison),
          flags_(borrow(launch, flag_count() * sizeof(cl_uint))) {
        for (const Copies::Result& result : copies_.results) {
            expected_.push_back(borrow(launch, result.bytes));
            largest_ = std::max(largest_, result.bytes);
        }
    }

    void hold(const LaunchWork& work, Steps& steps, Probe& probe) const {
        const std::size_t flag_bytes = flag_count() * sizeof(cl_uint);
        zero_step(steps, flags_.handle(), 0, flag_bytes);
        probe.first_ = steps.last();
        for (std::size_t turn = 0; turn < rounds_ * routes_.size(); ++turn) {
            const std::size_t entrant = turn % routes_.size();
            turn == 0 ? copies_.fill(steps) : copies_.restore(steps);
            try {
                cl_event first =
                    work.run(steps, copies_.settings, routes_[entrant], Steps::Timed::no);
                probe.laps_.push_back({entrant, first, steps.last()});
            } catch (const Error&) {
                if (entrant == 0)
                    throw;
                continue;
            }
            copies_.collect(steps);
            for (std::size_t i = 0; i < expected_.size(); ++i) {
                const Copies::Result& result = copies_.results[i];
                if (turn == 0)
                    copy_step(steps, result.place, expected_[i], result.bytes, Steps::Timed::no);
                else
                    compare(work, steps, result, expected_[i], entrant);
            }
        }
        std::vector<cl_uint> flags(flag_count());
        steps(
            [&](const Slot& s) {
                return loaded_api().clEnqueueReadBuffer(s.queue, flags_.handle(), CL_FALSE, 0,
                                                        flag_bytes, flags.data(), s.count, s.waits,
                                                        s.event);
            },
            Steps::Timed::no);
        probe.flags_ = std::move(flags);
        probe.last_ = steps.last();
    }

private:
    std::size_t flag_count() const { return routes_.size() + Probe::other_flags; }

    void compare(const LaunchWork& work, Steps& steps, const Copies::Result& result,
                 const Place& expected, std::size_t entrant) const {
        Settings settings;
        const auto pass_memory = [&](const Place& place) {
            settings.each.push_back({Arg::Kind::buffer, &type_of<cl_uint>, sizeof(cl_mem), 0,
                                     place.storage.get(), false});
        };
        const auto pass_number = [&]<class T>(T number) {
            Setting setting{Arg::Kind::value, &type_of<T>, sizeof number, 0, nullptr, false};
            std::memcpy(&setting.word, &number, sizeof number);
            settings.each.push_back(setting);
        };
        pass_memory(result.place);
        pass_memory(expected);
        pass_number(cl_ulong{result.bytes});
        pass_memory(flags_);
        pass_number(static_cast<cl_uint>(entrant));
        pass_number(static_cast<cl_uint>(routes_.size() + (result.bytes >= largest_ / 2 ? 0 : 1)));
        pass_number(cl_ulong{result.place.offset});
        const std::size_t group = std::min<std::size_t>(256, comparison_.limits.max_group_size);
        const std::size_t groups = (result.bytes / sizeof(cl_uint4) / group) + 1;
        const Part part{{1, {groups * group, 1, 1}, {}, {group, 1, 1}}, &comparison_};
        work.run(steps, settings, {&part, 1}, Steps::Timed::no);
    }

    Copies copies_;
    std::vector<Route> routes_;
    unsigned rounds_;
    KernelCore& comparison_;
    Place flags_;
    std::vector<Place> expected_; // the first run's results
    std::size_t largest_ = 0;
};

std::shared_ptr<Probe> Probe::sample(PreparedLaunch& launch) {
    auto probe = std::make_shared<Probe>();
    launch.command.observer = probe;
    return probe;
}

std::shared_ptr<Probe> Probe::trial(PreparedLaunch& launch, std::vector<Route> routes,
                                    unsigned rounds, KernelCore& comparison) {
    const auto start = Clock::now();
    auto steward = std::make_shared<const Steward>(launch, std::move(routes), rounds, comparison);
    auto probe = sample(launch);
    probe->cost = std::chrono::duration<double, std::nano>(Clock::now() - start).count();
    launch.work.prologue = [steward, probe](const LaunchWork& work, Steps& steps) {
        best_effort([&] { steward->hold(work, steps, *probe); });
    };
    return probe;
}

void Probe::ended(std::optional<double> launch_time) noexcept {
    time = launch_time;
    if (time && !flags_.empty())
        best_effort([&] {
            runs.resize(flags_.size() - other_flags);
            is_blank = flags_[runs.size()] == 0;
            std::vector<std::vector<double>> times(runs.size());
            for (const Lap& lap : laps_)
                if (const auto taken = time_between(lap.first, lap.last))
                    times[lap.entrant].push_back(*taken);
            for (std::size_t i = 0; i < runs.size(); ++i) {
                constexpr double steady = 1.01;
                std::ranges::sort(times[i]);
                if (!times[i].empty())
                    runs[i] = {times[i][0], flags_[i] != 0,
                               times[i].size() > 1 && times[i][1] <= steady * times[i][0]};
            }
            cost += time_between(first_, last_).value_or(0);
        });
    over_.store(true, std::memory_order_release);
}

} // namespace clinch::inline v1::detail
