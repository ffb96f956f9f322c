#pragma once

#include <clinch/compile/options.hpp>
#include <clinch/compile/source.hpp>
#include <clinch/launch/kernel.hpp>

#include <functional>

namespace clinch::inline v1 {

/// A macro of a source, and the values to choose among. Give them in their natural order.
struct Choice {
    std::string name;                 ///< The macro.
    std::vector<std::int64_t> values; ///< At least one.
};

/// A value for each macro.
class CLINCH_API Configuration {
public:
    /// The value of a macro. An unknown name's error lists the known ones.
    std::int64_t operator[](std::string_view name) const;

    std::vector<std::pair<std::string, std::int64_t>> values; ///< In the order of the choices.
};

/// Such as "TILE=16 UNROLL=4".
CLINCH_API std::string to_string(const Configuration& configuration);

/// The end of one trial of `tune`.
struct TuneProgress {
    /// How it went.
    enum class Outcome : std::uint8_t { timed, not_built, not_launched, wrong };

    std::size_t trials;            ///< So far, with this one.
    std::size_t most_trials;       ///< That there will be, unless the time runs out.
    Configuration configuration;   ///< That was tried.
    Outcome outcome;               ///< Whether it is a candidate.
    std::string problem;           ///< If not, the error or the first wrong element.
    std::chrono::nanoseconds time; ///< Of one launch, if it was timed.
    std::chrono::nanoseconds best; ///< The least so far, or 0.
};

/// What `tune` is to choose, and how to try it.
struct TuneRequest {
    std::vector<Choice> choices; ///< The macros.
    /// Whether a configuration may be tried. Without it, all may.
    std::function<bool(const Configuration&)> constraint = {};
    std::function<Range(const Configuration&)> range; ///< Of a configuration's launch.
    Arguments arguments; ///< Of a typical launch. Its memory is only read.
    /// Changes the arguments that depend on the configuration, such as sizes of local memory.
    std::function<void(const Configuration&, Arguments&)> adjust = {};
    /// The right results: indices of parameters, from 0, each with a buffer. Without any, all that
    /// the kernel may write is compared with the first configuration that runs.
    std::vector<std::pair<std::size_t, Argument>> expected = {};
    /// A floating-point number may be off by this share of its own size plus its buffer's usual
    /// size.
    double tolerance = 1e-4;
    BuildOptions options = {}; ///< The macros are defined after these.
    std::chrono::milliseconds budget = std::chrono::minutes(2); ///< No trial starts after it.
    /// The most trials. If 0, a fifth of the configurations, but from 32 to 200.
    std::size_t most_trials = 0;
    /// Called on the caller's thread after each trial. What it throws ends the search.
    std::function<void(const TuneProgress&)> progress = {};
};

/// The fastest kernel that `tune` has found.
struct TunedKernel : Kernel {
    Configuration configuration;     ///< That it is built with.
    Range range{0};                  ///< What the request's function gives for that.
    std::chrono::nanoseconds time{}; ///< Of one launch with the sample arguments.
    std::size_t trials = 0;          ///< That this call has made: 0 if the answer was remembered.
};

/// Builds and times a kernel with different values of its macros, and returns the fastest whose
/// results are right. Throws if there is none.
CLINCH_API TunedKernel tune(const Queue& queue, const Source& source, std::string_view kernel,
                            const TuneRequest& request, Caller caller = {});

} // namespace clinch::inline v1
