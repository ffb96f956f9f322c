// The promises that hold for a whole program: under failing calls, many threads and long runs.
#include "support/fake.hpp"

#include <fstream>
#include <thread>

using namespace testing_support;

namespace {

// Returns whether its result is right.
bool whole_program() {
    const clinch::Engine engine;
    const auto increment = engine.build(increment_source).kernel("increment");
    const auto data = engine.upload(std::vector(20'011, 1));
    const auto copy = engine.buffer<int>(data.size());
    increment(data.size(), data);
    increment.on(engine.new_queue()).enqueue(32, data.slice(32, 32)).wait();
    data.copy_to(copy);
    copy.map()[0] = 9;
    const auto pinned = engine.pinned<int>(64);
    copy.read_async(pinned).wait();
    const auto saved =
        clinch::Program::from_binary(engine.queue(), engine.build(increment_source).binary());
    saved.kernel("increment")(1, copy);
    const auto result = copy.download();
    return pinned[0] == 9 && result[0] == 10 && result[32] == 3 && result.back() == 2;
}

} // namespace

TEST(FakeFaults, FailingEachCallInTurnGivesAnErrorOrTheRightResultAndLeaksNothing) {
    IN_NEW_PROCESS();
    use_fake();
    clinch::devices();
    for (const bool warm : {false, true}) {
        for (const cl_int code : {CL_OUT_OF_HOST_MEMORY, CL_INVALID_VALUE}) {
            int errors = 0;
            for (long skip = 0;; ++skip) {
                if (!warm)
                    clinch::clear_cache();
                const long before = fake_get("*");
                fake_fail("*", code, 1, skip);
                try {
                    EXPECT_TRUE(whole_program()) << "call " << skip;
                } catch (const clinch::Error&) {
                    ++errors;
                }
                const long calls = fake_get("*") - before;
                fake_fail("", code);
                clinch::profile(); // retires what a queue left behind
                ASSERT_TRUE(eventually([] { return fake_get("live") == 0; })) << "call " << skip;
                if (calls <= skip)
                    break;
            }
            EXPECT_GT(errors, 40);
            EXPECT_TRUE(whole_program());
        }
    }
}

TEST(FakeThreads, SixteenShareOneEngine) {
    IN_NEW_PROCESS();
    use_fake();
    clinch::start_profile();
    const auto common = clinch::Engine::shared().buffer<int>(8);
    {
        std::vector<std::jthread> threads(16);
        for (auto& thread : threads)
            thread = std::jthread([&] {
                const auto engine = clinch::Engine::shared();
                const auto queue = engine.new_queue();
                for (int i = 0; i < 20; ++i) {
                    const auto increment = engine.build(increment_source).kernel("increment");
                    const auto own = engine.upload(std::vector(i == 0 ? 1'100'000 : 20'011, i));
                    increment(20'011, own);
                    increment.on(queue).enqueue(8, common).wait();
                    EXPECT_EQ(own.download()[20'010], i + 1);
                }
            });
    }
    EXPECT_EQ(common.download(), std::vector(8, 320));
    EXPECT_EQ(fake_count("clBuildProgram"), 1);
}

#if defined(__linux__) && !defined(__SANITIZE_ADDRESS__) && !defined(__SANITIZE_THREAD__)
TEST(FakeSoak, AMillionTracedLaunchesAndAllocationsHoldMemoryFlat) {
    IN_NEW_PROCESS();
    use_fake();
    const auto resident_pages = [] {
        long size = 0;
        long resident = 0;
        std::ifstream("/proc/self/statm") >> size >> resident;
        return resident;
    };
    const clinch::Engine engine;
    const auto increment = engine.build(increment_source).kernel("increment");
    clinch::start_trace("/dev/null");
    clinch::start_profile();
    long early = 0;
    for (std::size_t i = 0; i < 1'000'000; ++i) {
        increment(1, engine.buffer<int>(1 + (i % 100), clinch::uninitialized));
        early = i == 10'000 ? resident_pages() : early;
    }
    EXPECT_LT(resident_pages() - early, 256);
    EXPECT_EQ(clinch::stop_profile().at(0).calls, 1'000'000);
}

using Soak = OnDevice;

TEST_F(Soak, TheHostDoesNotRunFarAheadOfTheDevice) {
    if (engine().device().kind() != clinch::DeviceKind::cpu)
        GTEST_SKIP() << "only a CPU driver's queue has no end";
    const auto slow =
        engine()
            .build(
                "kernel void k(volatile global int* d) { for (int i = 0; i < 5000; ++i) *d += 1; }")
            .kernel("k");
    const auto data = engine().buffer<int>(1);
    const auto launch = [&](int times) {
        for (int i = 0; i < times; ++i)
            slow(1, data);
    };
    launch(5000);
    const auto earlier = engine().queue().marker();
    launch(9000);
    EXPECT_TRUE(earlier.done());
}
#endif
