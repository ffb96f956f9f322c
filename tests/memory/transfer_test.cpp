// Transfers that the host helps with, and small writes that do not wait.
#include "support/both.hpp"

#include <numeric>

using namespace testing_support;
using clinch::lend;

namespace {

class Transfers : public OnDevice {
protected:
    void SetUp() override {
        OnDevice::SetUp();
        if (!IsSkipped() && driver_is("Oclgrind"))
            GTEST_SKIP() << "too slow on a simulator";
    }
};
using SmallWrites = OnDevice;

constexpr std::size_t large = 2'500'003; // of ints

std::vector<int> numbers(std::size_t count, int first = 0) {
    std::vector<int> values(count);
    std::iota(values.begin(), values.end(), first);
    return values;
}

// A context stages its transfers once enough bytes have moved.
void warm_up(const clinch::Engine& engine) {
    const std::vector<char> bytes(17 << 20);
    engine.upload(bytes).write(bytes);
}

} // namespace

TEST_BOTH(Transfers, LargeAsynchronousOnesKeepTheirPlaceAmongCommands) {
    warm_up(engine);
    const auto increment = engine.build(increment_source).kernel("increment");
    const auto other = engine.new_queue();
    const auto data = engine.buffer<int>(large);
    std::vector<int> lent(large - 2);
    increment.on(other)(100, data);
    const auto written = data.write_async(numbers(large));
    increment(large, data);
    auto first = data.on(other).download_async();
    increment(large, data);
    const auto read = data.read_async(lend(lent), 1);
    data.on(other).fill(7);
    EXPECT_TRUE(first.get() == numbers(large, 1));
    read.wait();
    EXPECT_TRUE(lent == numbers(large - 2, 3));
    EXPECT_GT(written.duration().count(),
              engine.device().kind() == clinch::DeviceKind::software ? -1 : 0);
    EXPECT_EQ(std::ranges::count(data.download_pinned(), 7), large);
}

TEST_BOTH(Transfers, LargeOnesWaitForUserEventsAndFailWithThem) {
    warm_up(engine);
    const auto data = engine.buffer<int>(large);
    for (const bool fails : {false, true}) {
        const clinch::UserEvent gate(engine.context());
        engine.queue().wait_for({gate});
        const auto written = data.write_async(numbers(large, fails ? 50 : 5));
        EXPECT_FALSE(written.done());
        if (fails) {
            gate.fail();
            EXPECT_ERROR(Error, engine.finish(), "user event");
        } else {
            gate.complete();
        }
        EXPECT_TRUE(data.download() == numbers(large, 5));
    }
}

TEST_BOTH(Transfers, TheLastHandleToAQueueWaitsForALargeOne) {
    warm_up(engine);
    const auto data = engine.upload(numbers(large));
    std::vector<int> lent(large);
    data.on(engine.new_queue()).read_async(lend(lent));
    EXPECT_TRUE(lent == numbers(large));
}

TEST_BOTH(Transfers, ThreadsMoveLargeBuffersAtOnceAndBetweenContexts) {
    warm_up(engine);
    const clinch::Engine other(engine.device());
    std::vector<std::jthread> threads;
    threads.reserve(3);
    for (int i = 0; i < 3; ++i)
        threads.emplace_back([&, i] {
            const auto data =
                engine.buffer<int>(2 * large).on(i == 0 ? engine.new_queue() : engine.queue());
            const auto there = other.buffer<int>((2 * large) + 1).slice(1, 2 * large);
            const auto values = numbers(2 * large, i);
            data.write_async(lend(values));
            data.copy_to(there);
            EXPECT_TRUE(there.download() == values);
        });
}

TEST_BOTH(Transfers, LargeRectanglesOfAnyShapeKeepEveryByte) {
    warm_up(engine);
    using clinch::Extent;
    for (const Extent size :
         {Extent{1'100'001, 2, 1}, Extent{1001, 1103, 2}, Extent{7, 301, 1009}}) {
        const Extent layout{size.width + 3, size.height + 2, size.depth + 1};
        const clinch::Region region{{2, 1, 1}, size};
        std::vector<int> wanted((layout.width * layout.height * layout.depth) + 1);
        const auto whole = engine.buffer<int>(wanted.size());
        const auto grid = whole.slice(1, wanted.size() - 1);
        const auto values = numbers(size.width * size.height * size.depth, 1);
        for (std::size_t row = 0; row < size.height * size.depth; ++row)
            std::copy_n(
                &values[row * size.width], size.width,
                &wanted[3 + (layout.width * (1 + (row % size.height) +
                                             (layout.height * (1 + (row / size.height)))))]);
        grid.write_rect_async(lend(values), region, layout);
        EXPECT_TRUE(whole.download() == wanted) << size.width;
        std::vector<int> back(values.size());
        grid.read_rect(back, region, layout);
        EXPECT_TRUE(back == values) << size.width;
    }
}

TEST_F(Transfers, LargeImagesOfAnyKindKeepEveryByte) {
    if (!engine().device().has_images())
        GTEST_SKIP() << "no images";
    warm_up(engine());
    using clinch::ImageKind;
    for (const auto& [kind, size] : {std::pair(ImageKind::image2d, clinch::Extent{1001, 603}),
                                     {ImageKind::image1d_array, {2001, 301}},
                                     {ImageKind::image2d_array, {601, 503, 3}},
                                     {ImageKind::image3d, {101, 53, 121}}}) {
        const auto image = engine().image(kind, size, {CL_RGBA, CL_SIGNED_INT32});
        const auto values = numbers(4 * size.width * size.height * size.depth);
        image.write_async(lend(values));
        const auto copy = engine().buffer<int>(values.size());
        image.copy_to(copy);
        EXPECT_TRUE(copy.download() == values) << to_string(kind);
        image.fill({});
        image.copy_from(copy);
        const clinch::Extent part{size.width - 1, size.height - 1, size.depth};
        std::vector<int> back(4 * part.width * part.height * part.depth);
        image.read(back, clinch::Region{{1, 1}, part});
        EXPECT_EQ(back.front(), values[4 * (size.width + 1)]) << to_string(kind);
        EXPECT_EQ(back.back(), values.back()) << to_string(kind);
    }
}

TEST_BOTH(SmallWrites, TakeTheirBytesAndDoNotWait) {
    const auto increment = engine.build(increment_source).kernel("increment");
    const auto data = engine.buffer<int>(3000);
    const clinch::UserEvent gate(engine.context());
    for (int i = 0; i < 2000; ++i) // more than the pinned parcels hold
        data.write(numbers(300, i), 7);
    EXPECT_EQ(data.slice(7, 300).download(), numbers(300, 1999));
    for (int i = 0; i < 3000; ++i) {
        if (i == 2990)
            engine.queue().wait_for({gate});
        data.write(std::array{i}, static_cast<std::size_t>(i));
    }
    data.write_rect(std::array{0, 10}, {{}, {1, 2}}, {10, 2});
    increment(3000, data);
    gate.complete();
    EXPECT_EQ(data.on(engine.new_queue()).download(), numbers(3000, 1));
}

TEST_BOTH(SmallWrites, HaveEndedWhenTheRawHandleIsTaken) {
    const auto data = engine.buffer<int>(1);
    data.write(std::array{4});
    cl_mem raw = data.native();
    int seen = 0;
    clinch::api().clEnqueueReadBuffer(engine.new_queue().native(), raw, CL_TRUE, 0, sizeof seen,
                                      &seen, 0, nullptr, nullptr);
    EXPECT_EQ(seen, 4);
}

TEST(FakeSmallWrites, CostOneCallEach) {
    IN_NEW_PROCESS();
    use_fake();
    const auto data = clinch::Engine().buffer<int>(8);
    std::int64_t before = 0;
    for (int i = -100; i < 100; ++i) {
        before = i == 0 ? fake_count("*") : before; // by then it has pinned memory for them
        data.write(std::array{i, i});
    }
    EXPECT_EQ(fake_count("*") - before, 100);
}

TEST_DEFERRED(Transfers, OneThatWaitsHoldsUpNeitherItsCallerNorAnotherQueue, "") {
    warm_up(engine);
    const auto data = engine.buffer<int>(large),
               more = engine.buffer<int>(large).on(engine.new_queue());
    engine.finish();
    fake_set("stall", 1);
    engine.build("kernel void stall(global int* d) {}").kernel("stall")(1, data);
    const auto written = data.write_async(numbers(large));
    more.write_async(numbers(large, 1)).wait();
    EXPECT_FALSE(written.done());
    fake_set("stall", 0);
    EXPECT_TRUE(data.download() == numbers(large));
}

TEST_DEFERRED(Transfers, OneOnAnOutOfOrderQueueWaitsForNoLaterGate, "") {
    warm_up(engine);
    const auto queue = engine.new_queue(clinch::QueueOrder::out_of_order);
    const auto data = engine.buffer<int>(large).on(queue), other = engine.buffer<int>(1);
    const auto increment = engine.build(increment_source).kernel("increment").on(queue);
    engine.finish();
    const clinch::UserEvent gate(engine.context());
    gate.native();
    const auto written = data.write_async(numbers(large));
    increment.after({gate})(1, other);
    written.wait();
    gate.complete();
    EXPECT_TRUE(data.download() == numbers(large));
}

TEST_DEFERRED(Transfers, OneBehindARawGateLetsTheHostGoOn, "") {
    warm_up(engine);
    const auto& cl = clinch::api();
    const auto data = engine.buffer<int>(large);
    const auto increment = engine.build(increment_source).kernel("increment");
    cl_event gate = cl.clCreateUserEvent(engine.context().native(), nullptr);
    enqueue_foreign(engine.queue(), "gate", {}, [&](clinch::Foreign& raw) {
        cl.clEnqueueBarrierWithWaitList(raw.queue, 1, &gate, nullptr);
    });
    data.write_async(numbers(large));
    for (int i = 0; i < 400; ++i)
        increment(1, data);
    cl.clSetUserEventStatus(gate, CL_COMPLETE);
    cl.clReleaseEvent(gate);
    EXPECT_EQ(data.slice(0, 2).download(), (std::vector{400, 1}));
}

TEST_DEFERRED(Transfers, TemporariesAreReusedBehindThemAfterAUserEventToo, "") {
    warm_up(engine);
    const auto increment = engine.build(increment_source).kernel("increment");
    const auto values = numbers(large);
    const clinch::UserEvent gate(engine.context());
    engine.queue().wait_for({gate});
    const auto misses = engine.pool().stats().misses;
    for (int i = 0; i < 12; ++i) {
        const auto data = engine.buffer<int>(large, clinch::uninitialized);
        data.write_async(lend(values));
        increment(1, data);
        if (i == 1)
            gate.complete();
    }
    engine.finish();
    EXPECT_LE(engine.pool().stats().misses - misses, 2);
}
