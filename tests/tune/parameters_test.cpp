// Tuning a source's macros.
#include "support/support.hpp"

#include <cmath>
#include <map>

using namespace testing_support;
using clinch::Configuration;
using clinch::Range;

namespace {

// WAY 1 is right and slow, and 5 is right within the tolerance and quick.
const char* const ways_source = R"(
kernel void scale(global float* data, local float* scratch, int turns) {
    float x = data[get_global_id(0)];
#if WAY == 1
    for (int i = 0; i < turns; ++i)
        x = sqrt(x * x);
#elif WAY == 2
#error this way is closed
#endif
    data[get_global_id(0)] = x * (WAY == 4 ? 3 : WAY == 5 ? 2.00001f : 2);
})";

class Parameters : public OnDevice {
protected:
    clinch::TuneRequest request() {
        data = engine().upload(std::vector(n, 1.0F));
        return {
            .choices = {{"WAY", {1, 2, 3, 4, 5, 6}}},
            .constraint = [](const Configuration& c) { return c["WAY"] != 6; },
            .range = [](const Configuration& c) { return Range(n).local(c["WAY"] == 3 ? 7 : 16); },
            .arguments = {data, clinch::Argument(),
                          engine().device().kind() == clinch::DeviceKind::software ? 200 : 5000},
            .adjust =
                [](const Configuration& c, clinch::Arguments& arguments) {
                    arguments[1] = clinch::local<float>(static_cast<std::size_t>(c["WAY"]));
                },
            .progress =
                [this](const clinch::TuneProgress& step) {
                    steps[step.configuration["WAY"]] = step;
                }};
    }
    clinch::TunedKernel tune(const clinch::TuneRequest& what) const {
        return engine().tune(clinch::Source(ways_source), "scale", what);
    }

    static constexpr std::size_t n = 256;
    clinch::Buffer<float> data;
    std::map<std::int64_t, clinch::TuneProgress> steps;
};

} // namespace

TEST_F(Parameters, TheFastestRightKernelIsReturnedAndRemembered) {
    using Ended = clinch::TuneProgress::Outcome;
    const auto what = request();
    const auto fastest = tune(what);
    EXPECT_EQ(to_string(fastest.configuration), "WAY=5");
    EXPECT_EQ(fastest.trials, 5);
    EXPECT_EQ(data.download(), std::vector(n, 1.0F)) << "the caller's memory is untouched";
    ASSERT_EQ(steps.size(), 5);
    EXPECT_EQ(steps[1].outcome, Ended::timed);
    EXPECT_EQ(steps[2].outcome, Ended::not_built);
    EXPECT_TRUE(mentions(steps[2].problem, {"this way is closed"}));
    EXPECT_EQ(steps[3].outcome, Ended::not_launched);
    EXPECT_EQ(steps[4].outcome, Ended::wrong);
    EXPECT_TRUE(mentions(steps[4].problem, {"in data, element 0 is 3, not "}));

    steps.clear();
    const auto again = tune(what);
    EXPECT_TRUE(again.trials == 0 && steps.empty());
    again(again.range, data, clinch::local<float>(1), 0);
    EXPECT_EQ(data.download()[7], 2.00001F);
}

TEST_F(Parameters, ExpectedResultsOverruleTheFirstConfiguration) {
    auto what = request();
    what.expected = {{0, engine().upload(std::vector(n, 3.0F))}};
    EXPECT_EQ(tune(what).configuration["WAY"], 4);
    what.expected = {{0, engine().upload(std::vector(n, 7.0F))}};
    EXPECT_ERROR(Error, tune(what), "none of the 5", "WAY=1", "not 7");
}

TEST_F(Parameters, ItKeepsToItsBudget) {
    auto what = request();
    what.budget = std::chrono::milliseconds(0);
    EXPECT_EQ(tune(what).trials, 1);
    what.budget = std::chrono::milliseconds::max();
    what.most_trials = 2;
    EXPECT_EQ(tune(what).trials, 2);
    what.most_trials = 3;
    what.progress = [](const auto&) { throw std::runtime_error("enough"); };
    EXPECT_THROW(tune(what), std::runtime_error);
}

TEST_F(Parameters, ABadRequestIsRefused) {
    const auto changed = [&](auto change) {
        auto what = request();
        change(what);
        tune(what);
    };
    using Request = clinch::TuneRequest&;
    EXPECT_ERROR(ArgumentError, changed([](Request r) { r.choices.push_back({"A B", {1}}); }),
                 "'A B'");
    EXPECT_ERROR(ArgumentError, changed([](Request r) { r.choices.push_back({"WAY", {1}}); }),
                 "'WAY'");
    EXPECT_ERROR(ArgumentError, changed([](Request r) { r.choices[0].values.clear(); }),
                 "needs values");
    EXPECT_ERROR(ArgumentError, changed([](Request r) { r.choices[0].name = "PATH"; }),
                 "no choice named 'WAY'");
    EXPECT_ERROR(ArgumentError, changed([](Request r) { r.choices[0].values = {6}; }),
                 "allows none");
    EXPECT_ERROR(ArgumentError, changed([](Request r) { r.range = nullptr; }), "range");
    EXPECT_ERROR(ArgumentError, changed([](Request r) { r.tolerance = NAN; }), "tolerance");
    EXPECT_ERROR(ArgumentError, changed([&](Request r) { r.expected.emplace_back(2, data); }),
                 "index 2");
    EXPECT_ERROR(ArgumentError,
                 changed([](Request r) { r.adjust = nullptr, r.arguments.pop_back(); }),
                 "takes 3 arguments");
    EXPECT_ERROR(ArgumentError,
                 changed([&](Request r) { r.expected.emplace_back(0, data.as<int>()); }),
                 "Buffer<int>");
    if (!driver_is("rusticl")) { // which logs no warnings
        const clinch::Source fixed(std::string("#define WAY 9\n") + ways_source);
        EXPECT_ERROR(ArgumentError, engine().tune(fixed, "scale", request()), "#ifndef WAY");
    }
    const auto add_many = [](Request r) {
        for (char name = 'A'; name < 'J'; ++name)
            r.choices.push_back({{name}, {1, 2, 3, 4, 5, 6, 7, 8}});
    };
    EXPECT_ERROR(ArgumentError, changed(add_many), "the limit is 10000000");
}
