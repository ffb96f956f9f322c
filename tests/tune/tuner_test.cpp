// The tuner's decisions, on the fake driver, whose times are exact. fake/launches.cpp has them.
#include "tune/settling.hpp"

using namespace testing_support;
using clinch::Range;

namespace {

constexpr int items = 1024, heavy = 40, light = 1;

// A kernel that counts its launches.
struct Toiler {
    explicit Toiler(const std::string& name = "toil", const std::string& body = "")
        : kernel(engine
                     .build("kernel void " + name +
                            "(global uint* data, global const uint* other, int weight) {" + body +
                            " data[get_global_id(0)] += 1; }")
                     .kernel(name)) {}

    void launch(int weight = heavy) {
        kernel(range, data, other, weight);
        ++launches;
    }
    void launch_many(int count, int weight = heavy) {
        for (int i = 0; i < count; ++i) {
            launch(weight);
            engine.finish();
        }
    }
    bool settle(int weight = heavy) {
        return settles(kernel, [&] { launch(weight); });
    }
    bool each_ran_once() const { return data.download() == std::vector(items, launches); }

    clinch::Engine engine;
    clinch::Kernel kernel;
    Range range{items};
    clinch::Buffer<cl_uint> data = engine.buffer<cl_uint>(items),
                            other = engine.buffer<cl_uint>(items);
    cl_uint launches = 0;
};

} // namespace

TEST(FakeTuner, FindsTheFastestVariantAndTheNextRunStartsWithIt) {
    IN_NEW_PROCESS();
    use_deferred_fake();
    {
        Toiler first;
        ASSERT_TRUE(first.settle());
        const clinch::Tuning tuning = first.kernel.tuning();
        EXPECT_TRUE(mentions(tuning.variant, {"restrict", "groups of 8"}));
        EXPECT_NEAR(tuning.gain, 8, 0.1);
        EXPECT_TRUE(first.each_ran_once());
    }
    {
        Toiler second;
        const auto before = fake_get("clEnqueueNDRangeKernel");
        second.launch_many(1);
        EXPECT_EQ(fake_get("group_width"), 8);
        EXPECT_EQ(fake_get("restricted"), 1);
        EXPECT_EQ(fake_get("clEnqueueNDRangeKernel"), before + 1);
        EXPECT_TRUE(second.kernel.tuning().settled);

        second.kernel.as_written()(items, second.data, second.other, heavy);
        EXPECT_EQ(fake_get("group_width") + fake_get("restricted"), 0);
        clinch::choose_shapes(false);
        second.launch_many(1);
        EXPECT_EQ(fake_get("group_width") + fake_get("restricted"), 0);
    }
    expect_clean_fake();
}

TEST(FakeTuner, AFirstLaunchDuringExitGoesAsWritten) {
    IN_NEW_PROCESS();
    use_fake();
    ASSERT_TRUE(Toiler().settle());
    static Toiler* late = new Toiler(); // NOLINT(*-owning-memory)
    std::atexit([] {
        late->launch();
        if (!late->each_ran_once())
            std::_Exit(1);
#ifndef _WIN32 // where nothing tells this early that exit has begun
        if (fake_get("restricted") != 0)
            std::_Exit(2);
#endif
    });
}

TEST(FakeTuner, ASourceThatBuildsSlowlyGetsNoEarlyBuildInAnyRun) {
    IN_NEW_PROCESS();
    use_fake();
    fake_set("stall_builds", 1);
    const std::jthread releaser([] {
        std::this_thread::sleep_for(std::chrono::milliseconds(1300));
        fake_set("stall_builds", 0);
    });
    std::array<Toiler, 2> runs; // the second comes from the cache
    for (Toiler& run : runs)
        run.launch();
    wait_out_the_grace();
    for (Toiler& run : runs) {
        run.launch_many(2000);
        EXPECT_EQ(fake_get("restricted"), 0);
        EXPECT_FALSE(run.kernel.tuning().settled);
    }
}

TEST(FakeTuner, TheVariableTurnsItOff) {
    IN_NEW_PROCESS();
    use_fake();
    set_env("CLINCH_SHAPES", "off");
    Toiler toiler;
    toiler.launch();
    wait_out_the_grace();
    const auto builds = fake_get("clBuildProgram");
    toiler.launch_many(500);
    EXPECT_EQ(fake_get("clEnqueueNDRangeKernel"), 501);
    EXPECT_EQ(fake_get("clBuildProgram"), builds);
    EXPECT_EQ(toiler.kernel.tuning().reason, "tuning is turned off");
}

TEST(FakeTuner, AShortProgramPaysNothing) {
    IN_NEW_PROCESS();
    use_fake();
    Toiler toiler;
    const auto builds = fake_get("clBuildProgram");
    const auto start = std::chrono::steady_clock::now();
    toiler.launch_many(200);
    if (std::chrono::steady_clock::now() - start > std::chrono::milliseconds(800))
        GTEST_SKIP() << "this machine is too busy for a short program";
    EXPECT_EQ(fake_get("clEnqueueNDRangeKernel"), 200);
    EXPECT_EQ(fake_get("clBuildProgram"), builds);
}

TEST(FakeTuner, AGivenGroupIsKept) {
    IN_NEW_PROCESS();
    use_fake();
    Toiler toiler;
    toiler.range = Range(items).local(16);
    ASSERT_TRUE(settles(toiler.kernel, [&] {
        toiler.launch();
        EXPECT_EQ(fake_get("group_width"), 16);
    }));
    EXPECT_EQ(fake_get("restricted"), 1);
}

TEST(FakeTuner, HeavyLaunchesDecideAmongLightOnes) {
    IN_NEW_PROCESS();
    use_fake();
    std::vector<Toiler> toilers;
    for (const char* name : {"toil_a", "toil_b", "toil_c"})
        toilers.emplace_back(name);
    const std::array periods{2U, 3U, 7U};
    const auto launch_all = [&] {
        for (std::size_t i = 0; i < toilers.size(); ++i)
            toilers[i].launch_many(1, toilers[i].launches % periods.at(i) == 0 ? heavy : light);
    };
    for (const Toiler& toiler : toilers) {
        ASSERT_TRUE(settles(toiler.kernel, launch_all));
        EXPECT_EQ(toiler.kernel.tuning().variant, "restrict, groups of 8") << toiler.kernel.name();
        EXPECT_TRUE(toiler.each_ran_once());
    }
}

TEST(FakeTuner, LooksAgainWhenTheTimeDrifts) {
    IN_NEW_PROCESS();
    use_fake();
    Toiler toiler;
    // The weight is never steady, so only the time can tell of the change.
    const auto launch_about = [&](int weight) {
        toiler.launch(weight + static_cast<int>(toiler.launches % 2));
    };
    ASSERT_TRUE(settles(toiler.kernel, [&] { launch_about(8); }));
    EXPECT_EQ(toiler.kernel.tuning().variant, "restrict, groups of 256");
    EXPECT_TRUE(launch_until(
        toiler.kernel, [&] { launch_about(heavy); },
        [&] { return toiler.kernel.tuning().variant == "restrict, groups of 8"; }));
}

TEST(FakeTuner, OverlappingArgumentsNeverGetRestrict) {
    IN_NEW_PROCESS();
    use_fake(R"({"platforms":[{"suffix":"POCL"}]})");
    Toiler toiler;
    const auto whole = toiler.engine.buffer<cl_uint>(3 * items);
    toiler.data = whole.slice(0, items);
    toiler.other = whole.slice(items, items);
    ASSERT_TRUE(toiler.settle());
    EXPECT_EQ(fake_get("restricted"), 1);

    toiler.other = whole.slice(items / 2, items);
    toiler.launch_many(50);
    EXPECT_EQ(fake_get("restricted") + fake_get("group_width"), 0);
    EXPECT_TRUE(mentions(toiler.kernel.tuning().reason, {"overlap"}));

    toiler.other = toiler.data;
    ASSERT_TRUE(settles(toiler.kernel, [&] {
        toiler.launch();
        EXPECT_EQ(fake_get("restricted"), 0);
    }));
    EXPECT_EQ(toiler.kernel.tuning().variant, "groups of 8");
    EXPECT_TRUE(toiler.each_ran_once());
}

TEST(FakeTuner, OtherBytesBarAVariantForGood) {
    IN_NEW_PROCESS();
    use_fake();
    Toiler first("toil_rounding");
    ASSERT_TRUE(first.settle());
    EXPECT_EQ(first.kernel.tuning().variant, "groups of 8");
    EXPECT_TRUE(first.each_ran_once());

    // In another run and another situation, it is not even built.
    Toiler second("toil_rounding");
    second.range = Range(items).local(16);
    clinch::start_profile();
    ASSERT_TRUE(second.settle());
    for (const clinch::ProfileRow& row : clinch::stop_profile()) {
        const bool is_build = row.kind == clinch::ActivityKind::build;
        EXPECT_EQ(row.calls, is_build ? 2 : second.launches) << "the comparison, and the constants";
    }
    EXPECT_TRUE(mentions(second.kernel.tuning().reason, {"other bytes"}));
}

TEST(FakeTuner, CodeThatDiffersInOneShapeNeverRunsInIt) {
    IN_NEW_PROCESS();
    use_fake();
    Toiler toiler("toil_narrow");
    ASSERT_TRUE(toiler.settle());
    EXPECT_EQ(toiler.kernel.tuning().variant.find("groups of 8"), std::string::npos);
    EXPECT_TRUE(toiler.each_ran_once());
}

TEST(FakeTuner, AKernelWithOtherEffectsNeverRunsTwice) {
    IN_NEW_PROCESS();
    use_fake();
    Toiler toiler("toil", R"(printf("!");)");
    ASSERT_TRUE(toiler.settle());
    toiler.launch_many(100);
    EXPECT_EQ(toiler.kernel.tuning().reason, "it uses printf");
    EXPECT_EQ(fake_get("clEnqueueNDRangeKernel"), toiler.launches);
}

TEST(FakeTuner, ThereIsNoTrialIfTheCopiesDoNotFit) {
    IN_NEW_PROCESS();
    use_fake_devices(R"({"memory":1048576})");
    Toiler toiler;
    toiler.other = toiler.engine.buffer<cl_uint>(1 << 16);
    ASSERT_TRUE(toiler.settle());
    EXPECT_TRUE(mentions(toiler.kernel.tuning().reason, {"do not fit"}));
    EXPECT_EQ(fake_get("clEnqueueNDRangeKernel"), toiler.launches);
}

TEST(FakeTuner, ThereIsNoTrialOfAShortKernelOnVastMemory) {
    IN_NEW_PROCESS();
    use_fake_devices(R"({"type":"cpu","unified":true})");
    Toiler toiler;
    toiler.other = toiler.engine.buffer<cl_uint>(1 << 24, clinch::uninitialized);
    ASSERT_TRUE(toiler.settle(light));
    EXPECT_TRUE(mentions(toiler.kernel.tuning().reason, {"far longer"}));
    EXPECT_EQ(fake_get("clEnqueueNDRangeKernel"), toiler.launches);
}

TEST(FakeTuner, WhatFailsInTuningIsSilent) {
    IN_NEW_PROCESS();
    use_fake();
    const std::vector<std::pair<const char*, long>> faults{{"clBuildProgram", 0},
                                                           {"clBuildProgram", 1},
                                                           {"clCreateBuffer", 1},
                                                           {"clEnqueueCopyBuffer", 2},
                                                           {"clEnqueueReadBuffer", 0}};
    std::vector<Toiler> toilers;
    for (std::size_t i = 0; i < faults.size(); ++i)
        toilers.emplace_back("toil_" + std::to_string(i)).launch();
    wait_out_the_grace();
    for (std::size_t i = 0; i < faults.size(); ++i) {
        fake_fail(faults[i].first, CL_OUT_OF_HOST_MEMORY, 1'000'000, faults[i].second);
        EXPECT_TRUE(toilers[i].settle()) << faults[i].first;
        fake_fail("", CL_SUCCESS, 0);
        EXPECT_TRUE(toilers[i].each_ran_once()) << faults[i].first;
    }
}

TEST(FakeTuner, AChampionThatTheDriverRefusesGivesWay) {
    IN_NEW_PROCESS();
    use_fake();
    Toiler toiler;
    ASSERT_TRUE(toiler.settle());
    fake_set("refuse_variants", 1);
    EXPECT_TRUE(launch_until(
        toiler.kernel, [&] { toiler.launch(); },
        [&] { return toiler.kernel.tuning().variant == "groups of 8"; }));
    EXPECT_TRUE(toiler.each_ran_once());
}

TEST(FakeTuner, NoCallWaitsForABuild) {
    IN_NEW_PROCESS();
    use_fake();
    const Watchdog watchdog;
    {
        Toiler toiler;
        const auto builds = fake_get("clBuildProgram");
        fake_set("stall_builds", 1);
        ASSERT_TRUE(launch_until(
            toiler.kernel, [&] { toiler.launch(); },
            [&] { return fake_get("clBuildProgram") > builds; }));
        toiler.launch_many(100);
        EXPECT_TRUE(toiler.each_ran_once());
    }
    fake_set("stall_builds", 0);
    expect_clean_fake();
}

TEST(FakeTuner, ThreadsShareOneTuning) {
    IN_NEW_PROCESS();
    use_deferred_fake();
    {
        const Toiler shared;
        std::vector<std::jthread> threads;
        threads.reserve(3);
        for (int thread = 0; thread < 3; ++thread)
            threads.emplace_back([&] {
                Toiler own = shared;
                const clinch::Queue queue = shared.engine.new_queue();
                own.kernel = shared.kernel.on(queue);
                own.data = shared.engine.buffer<cl_uint>(items);
                EXPECT_TRUE(own.settle());
                EXPECT_TRUE(own.each_ran_once());
            });
    }
    expect_clean_fake();
}

TEST(FakeTuner, TheProfileSaysWhatRunsWhyAndWhatItGains) {
    IN_NEW_PROCESS();
    use_fake();
    Toiler toiler;
    clinch::start_profile();
    ASSERT_TRUE(toiler.settle());
    toiler.launch_many(1);
    EXPECT_TRUE(mentions(to_string(clinch::stop_profile()),
                         {"restrict, groups of 8: its buffers do not overlap, it cannot see its "
                          "groups; 8.00 times as fast"}));
}
