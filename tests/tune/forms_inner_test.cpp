// Every form of variant on a real driver, whether or not it would win there.
#include "tune/settling.hpp"

#include "launch/arguments.hpp"
#include "tune/forms.hpp"
#include "tune/workshop.hpp"

#include <numeric>

using namespace testing_support;
using clinch::Range;
using Forms = OnDevice;
namespace inner = clinch::detail;

namespace {

constexpr const char* count_source = R"(
#define X get_global_id(0)
typedef int number;
kernel void unrelated(global int* d) {
#pragma unroll
    for (int i = 0; i < 4; ++i) d[i] = get_local_id(0);
}
number twice(number x) { return 2 * x; }
kernel void count(global number hits[], constant int* one, global const int* base, const int width,
                  char low, long
                  high) {
    if (X >= width)
        return;
    const size_t at = get_global_id(1) * width + X;
    hits[at] += twice(*one) + base[at] + low + (int)(high >> 40) + __LINE__;
})";

// Launches it in one form. Returns whether that could be built.
bool launch_as(const inner::Variant& wanted, const clinch::Kernel& kernel, const Range& range,
               const clinch::Arguments& arguments, inner::Workshop& workshop) {
    const auto& instance = *state_of(kernel).instance;
    inner::PreparedLaunch launch(state_of(kernel), range, inner::to_args(arguments), false);
    const inner::Situation situation{situation_of(launch.work.grid, kernel.queue().device()),
                                     situation_of(launch)};
    inner::Variant variant = wanted;
    for (inner::Constant& constant : variant.code.constants)
        constant.bits = number_of(constant.index, situation, launch.work);
    const inner::Twin* twin =
        workshop.order(variant.code, situation, instance.program).get(std::chrono::minutes(1));
    if (twin == nullptr || !twin->kernel)
        return false;
    launch.work.route = route_of(variant, twin->kernel.get(), situation, launch.work);
    launch.submit(false);
    kernel.queue().finish();
    return true;
}

} // namespace

TEST_F(Forms, EachRunsEveryIdOnceWithTheRightArguments) {
    const auto count = engine().build(count_source).kernel("count");
    inner::Workshop workshop(state_of(count).instance->core);
    const auto one = engine().upload(std::vector{1});
    const inner::Constants numbers{{3, 0}, {4, 0}, {5, 0}, {inner::Constant::outer_size, 0}};
    struct Case {
        inner::Variant variant;
        Range range;
        std::size_t width, height = 1, offset = 0;
    };
    for (const auto& [variant, range, width, height, offset] : {
             Case{{{true, numbers, {8, true}}, {32, 1, 1}}, Range(2503), 2500},
             Case{{{true, numbers, {16}}}, Range(8192 + 64), 8200},
             Case{{{true, {}, {4, true}}}, Range(4096 + 96).local(32), 4190},
             Case{{{true, {}, {4, true}}}, Range(4096 + 33), 4100},
             Case{{{true, {}, {4}}, {8, 2, 1}}, Range(21, 37), 20, 37},
             Case{{{true, {}, {4}}}, Range(24, 18).local(8, 2), 24, 18},
             Case{{{true, {{3, 0}}}, {16, 1, 1}}, Range(100), 100, 1, 3},
         }) {
        const std::size_t n = width * height;
        std::vector<int> base(n + offset);
        std::iota(base.begin(), base.end(), 0);
        const auto hits = engine().buffer<int>(n + offset + 1);
        ASSERT_TRUE(launch_as(variant, count, range,
                              {hits.slice(offset, n), one, engine().upload(base).slice(offset, n),
                               width, -3, std::int64_t{5} << 40},
                              workshop));
        constexpr int line = 15;
        std::vector<int> expected(n + offset + 1);
        for (std::size_t i = offset; i < n + offset; ++i)
            expected[i] = 2 + base[i] - 3 + 5 + line;
        EXPECT_EQ(hits.download(), expected) << width << 'x' << height;
    }
}

TEST_F(Forms, ExitInTheMiddleOfABuildIsClean) {
    if (!is_rerun()) {
        const Outcome outcome = rerun({{"POCL_KERNEL_CACHE", "0"}, {"CUDA_CACHE_DISABLE", "1"}});
        EXPECT_EQ(outcome.status, 0) << outcome.err;
        return;
    }
    const auto count = engine().build(count_source).kernel("count");
    const auto& instance = *state_of(count).instance;
    inner::Workshop workshop(instance.core);
    for (std::uint64_t width = 1; width <= 20; ++width)
        workshop.order({true, {{3, width}}}, {}, instance.program);
    std::this_thread::sleep_for(std::chrono::milliseconds(15));
    std::exit(0); // NOLINT(concurrency-mt-unsafe)
}

TEST(TrimmedText, KeepsDirectivesAndLinesOfWhatItLeavesOut) {
    const std::string text =
        "int gone(void) { int lo\\\nng_name;\n#define KEPT 1\nreturn 0; }\n"
        "int used(void) { return KEPT; }\nkernel void k(global int* d) { *d = used(); }";
    const std::string trimmed = inner::text_for(text, *inner::outline_of(text, ""), "k", false);
    EXPECT_EQ(trimmed.find("gone"), std::string::npos);
    EXPECT_TRUE(mentions(trimmed, {"\n#define KEPT 1\n", "int used(void) { return KEPT; }"}));
    EXPECT_EQ(std::ranges::count(trimmed, '\n'), std::ranges::count(text, '\n'));
}
