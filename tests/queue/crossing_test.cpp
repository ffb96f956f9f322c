// What passes between queues, and what need not.
#include "queue/kernels.hpp"
#include "support/both.hpp"

using namespace testing_support;

using Crossing = OnDevice;

TEST_BOTH(Crossing, TwoReadsOverlapAndAWriteFollowsBoth) {
    const auto blend = known_kernel(engine, "blend");
    const auto other = engine.new_queue();
    const auto input = engine.upload(std::vector(64, 7));
    const auto held = engine.buffer<int>(64);
    const clinch::Buffer<int> unheld(other, 64);
    const clinch::UserEvent gate(engine.context());
    blend.after({gate})(64, held, input, 1);
    blend.on(other)(64, unheld, input, 2);
    EXPECT_EQ(unheld.download(), std::vector(64, 9));
    EXPECT_EQ(input.on(other).download(), std::vector(64, 7));
    const auto write = input.on(other).write_async(std::vector(64, 0));
    EXPECT_FALSE(write.done());
    gate.complete();
    EXPECT_EQ(held.download(), std::vector(64, 8));
}

TEST_BOTH(Crossing, DisjointSlicesOverlapAndTheWholeFollowsBoth) {
    const auto increment = known_kernel(engine, "increment");
    const auto other = engine.new_queue();
    const std::size_t half = engine.device().alignment();
    const auto whole = engine.buffer<int>(2 * half);
    const auto upper = whole.slice(half, half).on(other);
    const clinch::UserEvent gate(engine.context());
    increment.after({gate})(half, whole.slice(0, half));
    increment.on(other)(half, upper);
    EXPECT_EQ(upper.download(), std::vector(half, 1));
    auto download = whole.on(other).download_async();
    EXPECT_FALSE(download.event().done());
    gate.complete();
    EXPECT_EQ(download.get(), std::vector(2 * half, 1));
}

TEST_DEFERRED(Crossing, MemoryThatStaysOnItsQueueCostsNoEvents, "") {
    const auto other = engine.new_queue();
    const auto here = known_kernel(engine, "increment");
    const auto there = here.on(other);
    const auto mine = engine.buffer<int>(4);
    const clinch::Buffer<int> theirs(other, 4);
    const long before = fake_get("event");
    for (int i = 0; i < 1000; ++i) {
        here(4, mine);
        there(4, theirs);
    }
    EXPECT_EQ(mine.on(other).download(), std::vector(4, 1000));
    EXPECT_EQ(theirs.on(engine.queue()).download(), std::vector(4, 1000));
    EXPECT_LT(fake_get("event") - before, 40);
}

TEST_DEFERRED(Crossing, AnAdoptedEventsQueueIsFlushed, "") {
    const auto& api = clinch::api();
    const auto data = engine.buffer<int>(4);
    cl_command_queue queue =
        api.clCreateCommandQueue(engine.context().native(), engine.device().native(), 0, nullptr);
    const auto unflushed = [&] {
        cl_event raw = nullptr;
        api.clEnqueueMarkerWithWaitList(queue, 0, nullptr, &raw);
        const auto event = clinch::Event::adopt(raw);
        api.clReleaseEvent(raw);
        return event;
    };
    known_kernel(engine, "increment").after({unflushed()})(4, data);
    EXPECT_EQ(data.download(), std::vector(4, 1));
    engine.queue().wait_for({unflushed()});
    engine.finish();
    const auto called = std::make_shared<std::promise<void>>();
    unflushed().then([called](cl_int) { called->set_value(); });
    called->get_future().wait();
    api.clReleaseCommandQueue(queue);
}

// The fake counts a fault if nothing but the polling orders the two launches.
TEST_DEFERRED(Crossing, APolledEndIsNoSynchronisation, "") {
    const auto increment = known_kernel(engine, "increment");
    const auto other = engine.new_queue();
    const auto data = engine.buffer<int>(4);
    const auto event = increment.enqueue(4, data);
    engine.queue().flush();
    EXPECT_TRUE(eventually([&] { return event.done(); }));
    increment.on(other)(4, data);
    EXPECT_EQ(data.on(other).download(), std::vector(4, 2));
}
