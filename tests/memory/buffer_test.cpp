#include "support/fake.hpp"

#include <fstream>
#include <numeric>
#include <thread>

using namespace testing_support;

namespace {

using Buffers = OnDevice;

std::vector<int> counting(std::size_t count) {
    std::vector<int> values(count);
    std::iota(values.begin(), values.end(), 0);
    return values;
}

// By the machine, the process's affinity and its control group's quota.
bool has_two_cores() {
    long time = 0;
    long period = 0;
    std::ifstream("/sys/fs/cgroup/cpu.max") >> time >> period;
#ifdef __linux__
    if (cpu_set_t allowed;
        sched_getaffinity(0, sizeof allowed, &allowed) == 0 && CPU_COUNT(&allowed) < 2)
        return false;
#endif
    return std::thread::hardware_concurrency() >= 2 && time >= 2 * period;
}

} // namespace

TEST_F(Buffers, ReadWriteFillAndCopy) {
    const auto data = engine().upload(counting(10));
    data.write(std::array{-1, -2}, 7);
    std::array<int, 4> part{};
    data.read(part, 6);
    EXPECT_EQ(part, (std::array{6, -1, -2, 9}));
    const auto copy = engine().buffer<int>(11);
    data.copy_to(copy);
    data.fill(0x01020304);
    EXPECT_EQ(copy.download(), (std::vector{0, 1, 2, 3, 4, 5, 6, -1, -2, 9, 0}));
    EXPECT_EQ(data.download(), std::vector(10, 0x01020304));

    const auto bytes = engine().buffer<char>(2'000'003);
    bytes.fill('x');
    EXPECT_TRUE(bytes.download() == std::vector(2'000'003, 'x'));

    using Odd = std::array<short, 3>;
    const auto odd = engine().buffer<Odd>(40'001);
    odd.fill({1, 2, 3});
    EXPECT_EQ(odd.download(), std::vector(40'001, Odd{1, 2, 3}));
}

TEST_F(Buffers, BoundsAndOverflowAreChecked) {
    const auto data = engine().buffer<int>(10);
    std::vector<int> host(11);
    EXPECT_ERROR(ArgumentError, data.read(host), "11 elements", "buffer of 10", "buffer_test.cpp");
    EXPECT_ERROR(ArgumentError, data.write(std::array{1, 2}, SIZE_MAX), "does not fit");
    EXPECT_ERROR(ArgumentError, data.slice(1, SIZE_MAX), "does not fit");
    EXPECT_ERROR(ArgumentError, data.copy_to(engine().buffer<int>(9)), "does not fit");
    EXPECT_ERROR(ArgumentError, data.as<cl_int4>(), "40 bytes", "16-byte");
    EXPECT_ERROR(ArgumentError, engine().buffer<double>((SIZE_MAX / 8) + 2),
                 "allows in one buffer");
}

TEST_F(Buffers, EmptyOnesAreValid) {
    auto moved = engine().buffer<int>(3);
    const auto taken = std::move(moved);
    const auto left = moved; // NOLINT(bugprone-use-after-move)
    for (const auto& data :
         {engine().upload(std::vector<int>()), taken.slice(3, 0), clinch::Buffer<int>(), left}) {
        data.fill(1);
        data.copy_to(taken);
        engine().build(increment_source).kernel("increment")(data.size(), data);
        EXPECT_TRUE(data.download().empty() && data.map().empty());
    }
}

TEST_F(Buffers, SlicesShareMemoryAndOutliveTheWhole) {
    const std::size_t step = engine().device().alignment() / sizeof(int);
    auto whole = engine().upload(counting(4 * step));
    const auto inner = whole.slice(step, 3 * step).slice(step, 2);
    engine().build(increment_source).kernel("increment")(2, inner);
    auto expected = counting(4 * step);
    ++expected[2 * step];
    ++expected[(2 * step) + 1];
    EXPECT_EQ(whole.download(), expected);
    EXPECT_ERROR(ArgumentError, whole.slice(1, 2).native(), "enqueue_foreign",
                 std::to_string(engine().device().alignment()));

    whole.slice(0, 3 * step).copy_to(whole.slice(step, 3 * step));
    std::shift_right(expected.begin(), expected.end(), static_cast<long>(step));
    EXPECT_EQ(whole.download(), expected);
    whole = {};
    engine().buffer<int>(4 * step).fill(-1);
    EXPECT_EQ(inner.download(), (std::vector{expected[2 * step], expected[(2 * step) + 1]}));
}

TEST_F(Buffers, MappingsShowTheDataAndBlockCommands) {
    const auto data = engine().upload(counting(8));
    const auto increment = engine().build(increment_source).kernel("increment");
    {
        const auto mapped = data.map();
        mapped[3] *= 10;
        EXPECT_ERROR(ArgumentError, increment(8, data), "still mapped");
        EXPECT_ERROR(ArgumentError, data.download(), "still mapped");
    }
    increment(8, data);
    const auto mapped = data.map_read();
    EXPECT_EQ(mapped[3], 31);
    EXPECT_EQ(data.download()[3], 31);
}

TEST_F(Buffers, RectanglesAreReadWrittenAndCopied) {
    const auto grid = engine().upload(counting(24));
    std::array<int, 4> part{};
    grid.read_rect(part, {{1, 1, 1}, {2, 2}}, {4, 3, 2});
    EXPECT_EQ(part, (std::array{17, 18, 21, 22}));
    const auto small = engine().buffer<int>(9);
    small.write_rect(part, {{1, 0}, {2, 2}}, {3, 3});
    grid.copy_rect_to(small, {{3, 0}, {1, 3}}, {4, 6}, {0, 0}, {3, 3});
    small.copy_rect_to(small, {{0, 0}, {3, 2}}, {3, 3}, {0, 1}, {3, 3});
    EXPECT_EQ(small.download(), (std::vector{3, 17, 18, 3, 17, 18, 7, 21, 22}));
    EXPECT_ERROR(ArgumentError, grid.read_rect(part, {{3, 0}, {2, 2}}, {4, 6}), "does not fit");
    EXPECT_ERROR(ArgumentError, grid.read_rect(part, {{}, {2, 2}}, {5, 5}), "grid of 5x5x1");
}

TEST_F(Buffers, WrappedMemoryHoldsTheResultAfterwards) {
    auto host = counting(1000);
    engine().build(increment_source).kernel("increment")(1000, engine().wrap(host));
    EXPECT_EQ(host[999], 1000);
    const auto front = engine().wrap(std::span(host).first(500));
    EXPECT_EQ(front.overlap(engine().wrap(std::span(host).subspan(32))), 128);
    EXPECT_FALSE(front.overlap(engine().wrap(std::span(host).subspan(500))));
}

TEST_F(Buffers, DataMovesBetweenEngines) {
    const auto there = clinch::Engine(engine().device()).buffer<int>(100);
    engine().upload(counting(100)).copy_to(there);
    EXPECT_EQ(there.download(), counting(100));
}

TEST_F(Buffers, LargeAndPinnedTransfersKeepEveryByte) {
    for (const std::size_t count : {1'048'577U, 2'000'003U, 19'000'001U}) {
        const auto values = counting(count);
        const auto data = engine().upload(values);
        data.write(std::span(values).first(count - 3), 3);
        const auto back = data.download();
        EXPECT_TRUE(std::equal(back.begin() + 3, back.end(), values.begin())) << count;
    }
    const auto pinned = engine().pinned<int>(2'000'000);
    pinned[1'999'999] = 7;
    const auto data = engine().upload(pinned);
    pinned[1'999'999] = 0;
    data.read_async(pinned).wait();
    EXPECT_EQ(pinned[1'999'999], 7);
}

TEST(FakeBuffers, StagingIsBoundedAndSurvivesAFailure) {
    if (!has_two_cores())
        GTEST_SKIP() << "staging needs two cores";
    IN_NEW_PROCESS();
    use_fake();
    const clinch::Engine engine;
    const auto values = counting(20'000'003);
    const auto data = engine.upload(values);
    EXPECT_TRUE(data.download() == values);
    EXPECT_GT(fake_count("pinned"), 0);
    EXPECT_GT(fake_count("clEnqueueReadBuffer"), 8) << "it goes in chunks";
    EXPECT_LE(fake_count("pinned"), 128 << 20);
    fake_fail("clEnqueueWriteBuffer", CL_OUT_OF_RESOURCES, 1, 3);
    EXPECT_THROW(data.write(values), clinch::Error);
    data.fill(0);
    data.write(values);
    EXPECT_TRUE(data.download() == values);
}

TEST(FakeBuffers, SmallUploadsWaitNowAndThen) {
    IN_NEW_PROCESS();
    use_fake_devices(R"({"type":"cpu"})");
    const clinch::Engine engine;
    const std::vector<char> data(256 << 10);
    for (int i = 0; i < 200; ++i)
        engine.upload(data);
    EXPECT_EQ(fake_count("clEnqueueWriteBuffer"), 3);
}

TEST(FakeBuffers, RunningOutOfMemoryEmptiesThePoolAndLeavesTheEngineUsable) {
    IN_NEW_PROCESS();
    use_fake_devices(R"({"memory":1048576})");
    const clinch::Engine engine;
    engine.buffer<char>(100'000);
    const auto large = engine.buffer<char>(1'000'000);
    EXPECT_EQ(engine.pool().stats().idle_bytes, 0);
    EXPECT_ERROR(Error, engine.buffer<char>(512 << 10), "512 KiB", "976.6 KiB", "1 MiB");
    const auto data = engine.upload(std::vector{1});
    const auto increment = engine.build(increment_source).kernel("increment");
    engine.buffer<char>(100);
    fake_fail("clEnqueueNDRangeKernel", CL_MEM_OBJECT_ALLOCATION_FAILURE);
    increment(1, data);
    EXPECT_EQ(engine.pool().stats().idle_bytes, 0);
    EXPECT_EQ(data.download(), std::vector{2});
    EXPECT_ERROR(Error, engine.image(clinch::ImageKind::image2d, {2, 2}, {CL_R, CL_FLOAT}),
                 "Fake GPU", "no images");
    EXPECT_ERROR(Error, engine.svm_vector<int>(2), "Fake GPU", "no shared virtual memory");
}
