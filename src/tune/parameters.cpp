// Tuning the macros of a user's source. Configurations are built in batches, and timed once all
// builds of their batch have ended, since a build would take a CPU's cores from the kernel.
#include "compile/program_cache.hpp"
#include "driver/fail.hpp"
#include "launch/arguments.hpp"
#include "launch/matching.hpp"
#include "queue/recorder.hpp"
#include "tune/audition.hpp"
#include "tune/space.hpp"
#include "tune/tolerance.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <future>
#include <thread>

namespace clinch::inline v1 {
namespace detail {
namespace {

using Outcome = TuneProgress::Outcome;
using Point = Search::Point;

std::chrono::nanoseconds as_duration(double time) {
    return std::chrono::nanoseconds(std::llround(time));
}

// Enough for a steady least time, unless they take long.
unsigned runs_for(double time) {
    constexpr double all = 20e6;
    return static_cast<unsigned>(std::clamp(all / std::max(time, 1.0), 1.0, 8.0));
}

const BufferState* buffer_of(const Arg& arg) {
    return arg.kind == Arg::Kind::buffer ? static_cast<const BufferState*>(arg.data) : nullptr;
}

std::size_t bytes_of(const Arg& arg) {
    return buffer_of(arg) != nullptr ? buffer_of(arg)->bytes : 0;
}

// What of an argument is part of the question: sizes and numbers, but not what memory holds.
std::string what_matters_of(const Arg& arg) {
    if (arg.kind == Arg::Kind::value && arg.type->base < Base::record && arg.type->lanes == 1)
        return literal(*arg.type, arg.data);
    if (arg.kind != Arg::Kind::image)
        return fmt::format("{} {}", bytes_of(arg), arg.count);
    const auto& image = *static_cast<const ImageState*>(arg.data);
    return fmt::format("{} {} {} {}", image.size.width, image.size.height, image.size.depth,
                       image.pixel_size);
}

class ParameterTuner {
public:
    ParameterTuner(const Queue& queue, const Source& source, std::string_view name,
                   const TuneRequest& request, Caller caller)
        : queue_(queue), source_(source), name_(name), request_(request), caller_(caller),
          space_(request, caller), search_(space_.lengths, space_.allowed) {
        if (!request.range)
            refuse(CL_INVALID_VALUE, caller,
                   "tuning kernel {} needs a function that gives the range", name);
        if (!(request.tolerance >= 0))
            refuse(CL_INVALID_VALUE, caller, "the tolerance must be 0 or more, not {}",
                   request.tolerance);
        const std::size_t count = space_.allowed.size();
        most_trials_ =
            std::min(count, request.most_trials != 0 ? request.most_trials
                                                     : std::clamp<std::size_t>(count / 5, 32, 200));
    }

    TunedKernel run() {
        read_expected();
        own_queue_ = Queue(queue_.context(), queue_.device(), QueueOrder::in_order, caller_);
        const std::optional<Key> key = key_of_request();
        if (const auto kept = key ? cache_load(*key) : std::nullopt) {
            const auto words = split(*kept, " ");
            if (const Point point = parse_number<Point>(words.at(0)).value(); is_still_right(point))
                return answer(point,
                              static_cast<double>(parse_number<std::int64_t>(words.at(1)).value()));
        }
        queue_.finish(caller_); // its work would disturb the times
        search();
        const auto [point, time] = final_round();
        if (key)
            cache_store(*key, fmt::format("{} {}", point, std::llround(time)));
        return answer(point, time);
    }

private:
    BuildOptions options_for(Point point) const {
        BuildOptions options = request_.options;
        for (const auto& [name, value] : space_.at(point).values)
            options.define(name, value < 0 ? fmt::format("({})", value) : std::to_string(value),
                           caller_);
        return options;
    }

    Kernel build(Point point, const Queue& queue) const {
        const Program program(queue, {&source_, 1}, options_for(point), caller_);
        for (const Choice& choice : request_.choices)
            if (program.log().contains(fmt::format("'{}' macro redefined", choice.name)))
                refuse(CL_INVALID_BUILD_OPTIONS, caller_,
                       "the source defines {0} too; put that under #ifndef {0}", choice.name);
        return program.kernel(name_, caller_);
    }

    TunedKernel answer(Point point, double time) const {
        const Configuration configuration = space_.at(point);
        return {build(point, queue_), configuration, request_.range(configuration),
                as_duration(time), trials_};
    }

    // Nothing if the source's whole text cannot be known.
    std::optional<Key> key_of_request() const {
        const Point first = space_.allowed.front();
        const Unit unit = make_unit({&source_, 1}, state_of(options_for(first)), caller_);
        if (!unit.complete)
            return std::nullopt;
        Key key = CachedProgram::key_of(queue_.device(), unit, caller_)
                      .with(fmt::format("parameters 1 {} {} {} {} {}", name_, most_trials_,
                                        request_.budget.count(), request_.tolerance,
                                        request_.expected.size()))
                      .with({reinterpret_cast<const char*>(space_.allowed.data()),
                             space_.allowed.size() * sizeof(Point)});
        for (const Choice& choice : request_.choices)
            key = key.with(fmt::format("{}", fmt::join(choice.values, " ")));
        for (const Point point : {first, space_.allowed.back()}) {
            const Range range = request_.range(space_.at(point));
            key = key.with(spell(state_of(range).global.values, 3))
                      .with(spell(state_of(range).local.values, 3));
        }
        for (const Argument& argument : request_.arguments) {
            std::string facts = what_matters_of(state_of(argument));
            for (const Argument& other : request_.arguments)
                if (bytes_of(state_of(argument)) != 0 && bytes_of(state_of(other)) != 0)
                    facts += buffer_of(state_of(argument))->overlap(*buffer_of(state_of(other)))
                                 ? '+'
                                 : '-';
            key = key.with(facts);
        }
        return key;
    }

    void read_expected() {
        for (const auto& [index, argument] : request_.expected) {
            if (index >= request_.arguments.size())
                refuse(CL_INVALID_VALUE, caller_,
                       "results are expected at index {}, and there are {} arguments", index,
                       request_.arguments.size());
            const Arg &right = state_of(argument), &given = state_of(request_.arguments[index]);
            const std::size_t bytes = bytes_of(right);
            if (bytes == 0 || bytes != bytes_of(given) || right.type->name != given.type->name)
                refuse(CL_INVALID_VALUE, caller_,
                       "the expected results at index {} must be a buffer like that argument; they "
                       "are {} of {} bytes, and it is {} of {}",
                       index, describe(right), bytes, describe(given), bytes_of(given));
            const RawBuffer buffer{std::make_shared<BufferState>(*buffer_of(right))};
            expected_[index].resize(bytes);
            buffer.read(expected_[index].data(), 0, {bytes, 1}, caller_);
        }
    }

    // The data are no part of the key, so that a program may have new ones in each run.
    bool is_still_right(Point point) try {
        if (expected_.empty())
            return true;
        const Kernel kernel = build(point, own_queue_);
        auto results = launch(point, kernel, 1, true).results;
        return check(results, kernel).empty();
    } catch (const Error&) {
        return false;
    }

    bool has_time(Clock::duration needed = {}) const {
        return std::chrono::duration_cast<std::chrono::milliseconds>(Clock::now() + needed -
                                                                     start_) < request_.budget;
    }

    void search() {
        // More at once would learn too little from one another.
        const std::size_t batch = std::clamp(std::thread::hardware_concurrency(), 2U, 4U);
        Clock::duration build_time{};
        while (trials_ < most_trials_ && (trials_ == 0 || has_time(build_time))) {
            const auto start = Clock::now();
            const std::vector<Point> points =
                search_.propose(std::min(batch, most_trials_ - trials_));
            std::vector<std::future<Kernel>> kernels;
            kernels.reserve(points.size());
            for (const Point point : points)
                kernels.push_back(std::async(std::launch::async,
                                             [this, point] { return build(point, own_queue_); }));
            std::ranges::for_each(kernels, &std::future<Kernel>::wait);
            build_time = Clock::now() - start;
            for (std::size_t i = 0; i < points.size() && (trials_ == 0 || has_time()); ++i)
                try_one(points[i], kernels[i]);
        }
    }

    Audition launch(Point point, const Kernel& kernel, unsigned runs, bool wants_results) const {
        const Configuration configuration = space_.at(point);
        Arguments arguments = request_.arguments;
        if (request_.adjust)
            request_.adjust(configuration, arguments);
        return audition(kernel, {request_.range(configuration), caller_}, to_args(arguments), runs,
                        wants_results);
    }

    void try_one(Point point, std::future<Kernel>& built) {
        TuneProgress step{++trials_, most_trials_, space_.at(point), Outcome::not_built, "", {},
                          {}};
        try {
            const Kernel kernel = built.get();
            step.outcome = Outcome::not_launched;
            Audition first = launch(point, kernel, 1, true);
            step.problem = check(first.results, kernel);
            step.outcome = step.problem.empty() ? Outcome::timed : Outcome::wrong;
            if (step.problem.empty()) {
                // A first run is cold, so only one that is far behind is not repeated.
                double time = first.time;
                if (time < (2 * best_time_) + 1e6)
                    time = std::min(time, launch(point, kernel, runs_for(time), false).time);
                search_.report(point, time);
                best_time_ = std::min(best_time_, time);
                step.time = as_duration(time);
            }
        } catch (const Error& error) {
            // These are faults of the request, which no other configuration would mend.
            if (dynamic_cast<const ArgumentError*>(&error) != nullptr &&
                (error.code() == CL_INVALID_BUILD_OPTIONS ||
                 error.code() == CL_INVALID_KERNEL_NAME ||
                 (error.code() == CL_INVALID_KERNEL_ARGS && !request_.adjust)))
                throw;
            step.outcome = step.outcome == Outcome::timed ? Outcome::not_launched : step.outcome;
            step.problem = error.what();
        }
        if (first_problem_.empty() && !step.problem.empty())
            first_problem_ =
                fmt::format("with {}: {}", to_string(step.configuration), step.problem);
        step.best = as_duration(std::isinf(best_time_) ? 0 : best_time_);
        if (request_.progress)
            request_.progress(step);
    }

    // Returns what is wrong, if anything.
    std::string check(std::map<std::size_t, std::string>& results, const Kernel& kernel) {
        if (expected_.empty()) {
            expected_ = std::move(results);
            return "";
        }
        for (const auto& [index, right] : expected_) {
            const std::string& name = state_of(kernel).instance->core.signature.at(index).name;
            if (results[index].size() != right.size())
                return fmt::format("the kernel does not write {} bytes through {}", right.size(),
                                   name);
            const TypeInfo type = element_type(index, kernel);
            if (const std::string difference =
                    first_difference(type, results[index], right, request_.tolerance);
                !difference.empty())
                return fmt::format("in {}, {}", name, difference);
        }
        return "";
    }

    // As the kernel sees it, or for a struct as the host has described it.
    TypeInfo element_type(std::size_t index, const Kernel& kernel) const {
        const Arg& arg = state_of(request_.arguments.at(index));
        const Parameter& parameter = state_of(kernel).instance->core.signature[index];
        if (arg.kind == Arg::Kind::image) {
            const cl_channel_type type =
                static_cast<const ImageState*>(arg.data)->format.image_channel_data_type;
            return builtin_type(type == CL_FLOAT        ? Base::f32
                                : type == CL_HALF_FLOAT ? Base::f16
                                                        : Base::u8,
                                1);
        }
        return parameter.base < Base::record ? builtin_type(parameter.base, parameter.lanes)
                                             : *arg.type;
    }

    // One measurement can be lucky, so the best few are timed again, in turn.
    std::pair<Point, double> final_round() {
        constexpr std::size_t finalists = 5;
        constexpr int rounds = 3;
        const std::vector<Point> points = search_.best(finalists);
        if (points.empty())
            fail(CL_INVALID_KERNEL, caller_,
                 "none of the {} configurations that were tried for kernel {} works; {}", trials_,
                 name_, first_problem_);
        std::vector<double> times(points.size(), std::numeric_limits<double>::infinity());
        for (int round = 0;
             round < rounds && points.size() > 1 && has_time(as_duration(finalists * best_time_));
             ++round)
            for (std::size_t i = 0; i < points.size(); ++i)
                best_effort([&] {
                    const Kernel kernel = build(points[i], own_queue_);
                    times[i] = std::min(
                        times[i], launch(points[i], kernel, runs_for(best_time_), false).time);
                });
        const auto best = static_cast<std::size_t>(std::ranges::min_element(times) - times.begin());
        return {points[best], std::isinf(times[best]) ? best_time_ : times[best]};
    }

    const Clock::time_point start_ = Clock::now();
    const Queue& queue_;
    const Source& source_;
    std::string_view name_;
    const TuneRequest& request_;
    Caller caller_;
    Space space_;
    Search search_;
    Queue own_queue_; // in order and with profiling, whatever the caller's is
    std::size_t most_trials_ = 0, trials_ = 0;
    std::map<std::size_t, std::string> expected_;
    double best_time_ = std::numeric_limits<double>::infinity();
    std::string first_problem_;
};

} // namespace
} // namespace detail

TunedKernel tune(const Queue& queue, const Source& source, std::string_view kernel,
                 const TuneRequest& request, Caller caller) {
    detail::require_driver(caller);
    state_of(queue, caller);
    return detail::ParameterTuner(queue, source, kernel, request, caller).run();
}

} // namespace clinch::inline v1
