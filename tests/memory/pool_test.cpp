#include "support/both.hpp"

#include <random>

using namespace testing_support;

namespace {

using Pools = OnDevice;
constexpr std::size_t mebibyte = 1 << 20;

std::size_t raw_size(cl_mem raw) {
    std::size_t bytes = 0;
    clinch::api().clGetMemObjectInfo(raw, CL_MEM_SIZE, sizeof bytes, &bytes, nullptr);
    return bytes;
}

// A zeroed buffer that lies in a larger one, which held other numbers, wherever the pool allows.
clinch::Buffer<int> roomy(const clinch::Engine& engine, std::size_t count) {
    engine.buffer<int>(count + (count / 2)).fill(9);
    return engine.buffer<int>(count);
}

} // namespace

TEST_F(Pools, ReuseZeroCapAndTrim) {
    const auto pool = engine().pool();
    engine().buffer<int>(1000).fill(9);
    EXPECT_EQ(pool.stats().idle_bytes, 4000);
    {
        const auto again = engine().buffer<int>(1000);
        EXPECT_EQ(again.download(), std::vector(1000, 0));
        EXPECT_EQ(pool.stats().hits, 1);
        EXPECT_EQ(pool.stats().live_bytes, 4000);
        EXPECT_EQ(raw_size(again.native()), 4000);
    }
    EXPECT_EQ(pool.stats().idle_bytes, 0) << "a handle that was handed out must not be reused";
    pool.set_cap(5000);
    for (const std::size_t count : {200U, 500U, 1100U})
        engine().buffer<int>(count);
    EXPECT_EQ(pool.stats().idle_bytes, 4400);
    pool.trim();
    EXPECT_EQ(pool.stats().idle_buffers, 0);
}

TEST_F(Pools, ServeSmallerBuffersExceptOnASimulator) {
    const auto data = roomy(engine(), 1000);
    EXPECT_EQ(engine().pool().stats().hits, driver_is("Oclgrind") ? 0 : 1);
    EXPECT_EQ(engine().pool().stats().live_bytes, 4000);
    EXPECT_EQ(data.download(), std::vector(1000, 0));
    EXPECT_ERROR(ArgumentError, data.slice(999, 2), "buffer of 1000");
}

TEST_BOTH(Pools, ARawHandleHasTheExactSizeAndTheContents) {
    const auto increment = engine.build(increment_source).kernel("increment");
    const std::size_t step = engine.device().alignment() / sizeof(int), count = 4 * step;
    const auto data = roomy(engine, count);
    const auto part = data.slice(step, step);
    increment(count, data);
    increment.on(engine.new_queue())(step, part);
    data.map()[0] = 5;
    cl_mem raw = data.native();
    EXPECT_EQ(raw_size(raw), count * sizeof(int));
    EXPECT_EQ(data.native(), raw);
    increment(count, data);
    increment(step, part);
    engine.finish();
    std::vector<int> got(count), wanted(count, 2);
    clinch::api().clEnqueueReadBuffer(engine.queue().native(), raw, CL_TRUE, 0, count * sizeof(int),
                                      got.data(), 0, nullptr, nullptr);
    wanted[0] = 6;
    std::ranges::fill(std::span(wanted).subspan(step, step), 4);
    EXPECT_EQ(got, wanted);
}

TEST_BOTH(Pools, TakingARawHandleLosesNoWorkOfOtherThreadsOrOfAMapping) {
    const auto increment =
        engine.build(increment_source).kernel("increment").on(engine.new_queue());
    for (int round = 0; round < 10; ++round) {
        const auto data = roomy(engine, 100);
        std::jthread other([&] {
            for (int i = 0; i < 30; ++i)
                increment(100, data);
        });
        EXPECT_EQ(raw_size(data.native()), 400);
        other.join();
        EXPECT_EQ(data.download(), std::vector(100, 30));
    }
    const auto data = roomy(engine, 100);
    {
        const auto mapped = data.map();
        EXPECT_GE(raw_size(data.native()), 400);
        mapped[7] = 3;
    }
    EXPECT_EQ(data.download()[7], 3);
}

TEST_DEFERRED(Pools, TakingARawHandleNeitherHangsBehindARawGateNorHidesAFailure, "") {
    const auto& cl = clinch::api();
    const auto increment = engine.build(increment_source).kernel("increment");
    const auto failed = roomy(engine, 100);
    const clinch::UserEvent broken(engine.context());
    increment.after({broken})(100, failed);
    broken.fail();
    failed.native();
    EXPECT_ERROR(Error, failed.on(engine.new_queue()).download(), "user event");

    const auto data = roomy(engine, 1000);
    cl_event gate = cl.clCreateUserEvent(engine.context().native(), nullptr);
    cl.clEnqueueBarrierWithWaitList(engine.queue().native(), 1, &gate, nullptr);
    increment(1000, data);
    EXPECT_GE(raw_size(data.native()), 4000);
    cl.clSetUserEventStatus(gate, CL_COMPLETE);
    cl.clReleaseEvent(gate);
    EXPECT_EQ(data.on(engine.new_queue()).download(), std::vector(1000, 1));
}

TEST_F(Pools, PinnedMemoryIsAlignedForItsType) {
    struct alignas(4096) Page {
        int first;
    };
    const auto pages = engine().buffer<Page>(3).download_pinned();
    EXPECT_EQ(reinterpret_cast<std::uintptr_t>(pages.data()) % alignof(Page), 0);
    EXPECT_EQ(pages[2].first, 0);
}

TEST(FakePools, HoldNothingIdleWhenMoreIsNeededThanEver) {
    IN_NEW_PROCESS();
    use_fake();
    const clinch::Engine engine;
    for (std::size_t size = 4; size <= 64; size *= 2) {
        const auto data = engine.buffer<char>(size * mebibyte, clinch::uninitialized);
        EXPECT_EQ(fake_count("bytes"), size * mebibyte);
    }
}

TEST(FakePools, ChangingSizesSettleOnAFewBuffers) {
    IN_NEW_PROCESS();
    use_fake();
    const clinch::Engine engine;
    std::mt19937 random(1);
    for (std::size_t i = 0; i < 300; ++i) {
        engine.buffer<char>((16 * mebibyte) + (i < 100 ? i * 1000 : random() % (4 * mebibyte)),
                            clinch::uninitialized);
        ASSERT_LE(fake_count("bytes"), 41 * mebibyte);
    }
    EXPECT_LE(fake_count("clCreateBuffer"), 3);
    for (std::size_t bytes = 1000; bytes < 32 * mebibyte; bytes += bytes / 7) {
        engine.buffer<char>(bytes, clinch::uninitialized);
        ASSERT_LE(fake_count("bytes"), 66 * mebibyte);
    }
}

TEST(FakePools, GiveBackWhatGoesUnusedWithNoCall) {
    IN_NEW_PROCESS();
    use_fake();
    const clinch::Engine engine;
    engine.buffer<char>(8 * mebibyte);
    const auto* first = engine.buffer<char>(2 * mebibyte).download_pinned().data();
    EXPECT_EQ(engine.pinned<char>(2 * mebibyte).data(), first);
    EXPECT_GE(fake_get("bytes"), 10 * mebibyte);
    EXPECT_TRUE(eventually([] { return fake_get("bytes") == 0; }));
}

TEST(FakePools, OfAllContextsAreEmptiedWhenTheDeviceRunsOut) {
    IN_NEW_PROCESS();
    use_fake_devices(R"({"memory":1048576})");
    const clinch::Engine first, second;
    first.buffer<char>(100'000);
    EXPECT_EQ(second.buffer<char>(1'000'000).size(), 1'000'000);
    EXPECT_EQ(first.pool().stats().idle_bytes, 0);
}
