#include "support/fake.hpp"

#include <future>
#include <thread>

using namespace testing_support;

namespace {

class Queues : public OnDevice {
protected:
    clinch::Kernel increment() const {
        return engine().build(increment_source).kernel("increment");
    }
};

// For tests that hold a queue with a user event, or use it from several threads.
class HeldQueues : public Queues {
    Watchdog watchdog_;
};

} // namespace

TEST_F(Queues, EventsWaitTimeAndCallBack) {
    const auto data = engine().buffer<int>(1000);
    data.download();
    const auto event = increment().enqueue(1000, data);
    data.download();
    EXPECT_GT(event.duration().count(), 0);
    EXPECT_TRUE(event.done());
    EXPECT_EQ(event.info<CL_EVENT_COMMAND_TYPE>(), CL_COMMAND_NDRANGE_KERNEL);
    EXPECT_EQ(data.download(), std::vector(1000, 1));
    EXPECT_EQ(increment().enqueue(0, data).duration().count(), 0);

    const auto status = std::make_shared<std::promise<cl_int>>();
    const clinch::UserEvent gate(engine().context());
    gate.then([status](cl_int code) { status->set_value(code); });
    gate.complete();
    EXPECT_EQ(status->get_future().get(), CL_COMPLETE);
}

TEST_F(Queues, EachBuffersUsesKeepTheirOrderAcrossQueues) {
    const auto step = engine()
                          .build("kernel void step(global uint* d, uint by) { size_t i = "
                                 "get_global_id(0); d[i] = d[i] * 3 + by; }")
                          .kernel("step");
    const auto data = engine().buffer<unsigned>(512);
    step(512, data, 7);
    std::vector queues{engine().queue(), engine().new_queue(), engine().new_queue()};
    if (engine().device().queue_capabilities().has(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE))
        queues.insert(queues.end(), 2, engine().new_queue(clinch::QueueOrder::out_of_order));
    unsigned expected = 7;
    for (unsigned i = 0; i < 60; ++i) {
        step.on(queues[i % queues.size()])(512, data, i);
        expected = (expected * 3) + i;
    }
    EXPECT_EQ(data.on(queues[1]).download(), std::vector(512, expected));
}

TEST_F(HeldQueues, AHeldQueueHoldsOnlyItsOwnBuffers) {
    const auto held = engine().buffer<int>(64);
    const auto unheld = engine().buffer<int>(64);
    const auto other = engine().new_queue();
    const clinch::UserEvent gate(engine().context());
    increment().after({gate})(64, held);
    const auto second = increment().on(other).enqueue(64, held);
    const auto third = engine().new_queue();
    increment().on(third)(64, unheld);
    EXPECT_EQ(unheld.on(third).download(), std::vector(64, 1));
    other.flush();
    std::this_thread::sleep_for(std::chrono::milliseconds(20)); // room to overtake
    EXPECT_FALSE(second.done());
    gate.complete();
    EXPECT_EQ(held.on(third).download(), std::vector(64, 2));
}

TEST_F(HeldQueues, PooledMemoryIsNotReusedUnderPendingWork) {
    constexpr std::size_t count = 1 << 18;
    const auto other = engine().new_queue();
    const clinch::UserEvent gate(engine().context());
    increment().on(other).after({gate})(count, engine().buffer<int>(count));
    const auto next = engine().buffer<int>(count, clinch::uninitialized);
    next.fill(5);
    const auto uploaded = engine().upload(std::vector(count, 6));
    engine().finish();
    gate.complete();
    other.finish();
    EXPECT_EQ(next.download(), std::vector(count, 5));
    EXPECT_EQ(uploaded.download(), std::vector(count, 6));
}

TEST_F(HeldQueues, AsynchronousTransfersOwnTheirMemory) {
    const auto data = engine().buffer<int>(5000);
    const clinch::UserEvent gate(engine().context());
    engine().queue().wait_for({gate});
    std::vector source(5000, 3);
    data.write_async(source);
    source.assign(5000, 4);
    std::ignore = data.download_async();
    std::ignore = data.read_async(engine().pinned<int>(5000));
    auto download = data.download_async();
    EXPECT_FALSE(download.event().done());
    gate.complete();
    EXPECT_EQ(download.get(), std::vector(5000, 3));
}

TEST_F(HeldQueues, AFailedCommandSurfacesAtTheNextWaitWithItsName) {
    const auto data = engine().buffer<int>(4);
    const auto other = engine().new_queue();
    const clinch::UserEvent gate(engine().context());
    increment().on(other).after({gate})(4, data);
    gate.fail();
    EXPECT_ERROR(Error, other.finish(), "increment");
}

TEST_F(HeldQueues, ADestructorLeavesAFailureToTheNextWait) {
    std::vector<int> host(4);
    const clinch::UserEvent gate(engine().context());
    {
        const auto wrapped = engine().wrap(std::span(host));
        increment().after({gate})(4, wrapped);
        gate.fail();
    }
    EXPECT_ERROR(Error, engine().finish(), "increment");
}

TEST_F(HeldQueues, ARawBufferKeepsItsOrderFromOneAdoptionToTheNext) {
    const auto other = engine().new_queue();
    cl_mem raw =
        clinch::api().clCreateBuffer(engine().context().native(), 0, sizeof(int), nullptr, nullptr);
    const auto on = [&](const clinch::Queue& queue) {
        return clinch::Buffer<int>::adopt(queue, raw);
    };
    on(other).write(std::array{1});
    const clinch::UserEvent gate(engine().context());
    increment().after({gate})(1, on(engine().queue()));
    auto download = on(other).download_async();
    std::this_thread::sleep_for(std::chrono::milliseconds(20)); // room to overtake
    gate.complete();
    EXPECT_EQ(download.get(), std::vector{2});
    clinch::api().clReleaseMemObject(raw);
}

TEST_F(HeldQueues, AWaitingReadDoesNotHideANewerUse) {
    const auto data = engine().buffer<int>(1);
    // rusticl's llvmpipe ends a loop after 65,535 turns.
    const auto slow = engine()
                          .build("kernel void k(volatile global int* d) { for (int i = 0; i < "
                                 "60000; ++i) { *d += 1; *d += 1; *d += 1; *d += 1; *d += 1; } }")
                          .kernel("k");
    slow(1, data);
    std::jthread reader([&] { data.download(); });
    std::this_thread::sleep_for(std::chrono::milliseconds(2));
    const auto other = engine().new_queue();
    slow.on(other)(1, data);
    reader.join();
    EXPECT_EQ(data.download(), std::vector{600'000});
}

TEST_F(HeldQueues, OneKernelServesSixteenThreads) {
    const auto add =
        engine()
            .build("kernel void add(global int* d, int by) { d[get_global_id(0)] += by; }")
            .kernel("add");
    std::vector<std::jthread> threads;
    for (int by = 1; by <= 16; ++by)
        threads.emplace_back([&, by] {
            const auto data = engine().buffer<int>(32);
            for (int i = 0; i < 50; ++i)
                add(32, data, by);
            EXPECT_EQ(data.download(), std::vector(32, 50 * by));
        });
}

TEST(FakeQueues, MemoryServesAgainOnceAFailureIsTold) {
    IN_NEW_PROCESS();
    use_fake();
    const clinch::Engine engine;
    const auto other = engine.new_queue();
    const std::vector values(2'000'000, 1);
    const auto data = engine.upload(values);
    engine.finish();
    fake_count("next_status") = CL_OUT_OF_RESOURCES;
    engine.build(increment_source).kernel("increment").on(other).enqueue(1, data);
    fake_count("next_status") = CL_COMPLETE;
    EXPECT_ERROR(Error, data.write(values), "kernel increment");
    data.write(values);
    EXPECT_TRUE(data.download() == values);
}

TEST(FakeQueues, AFailureIsThrownOnceAndLateFaultsNameTheLastKernels) {
    IN_NEW_PROCESS();
    use_fake();
    const clinch::Engine engine;
    const auto data = engine.buffer<int>(4);
    const auto increment = engine.build(increment_source).kernel("increment");
    fake_count("next_status") = CL_OUT_OF_RESOURCES;
    increment.enqueue(4, data);
    fake_count("next_status") = CL_COMPLETE;
    EXPECT_ERROR(Error, data.download(), "kernel increment failed", "CL_OUT_OF_RESOURCES");
    EXPECT_NO_THROW(engine.finish());
    fake_fail("clFinish", -9999);
    EXPECT_ERROR(Error, engine.finish(), "a kernel failed while running", "last kernels launched",
                 "increment");
    EXPECT_ERROR(Error, engine.new_queue(clinch::QueueOrder::out_of_order), "Fake GPU",
                 "out-of-order");
}

// The raw handles that these take leave user events to the driver.
class RawQueues : public Queues {
protected:
    void SetUp() override {
        Queues::SetUp();
        if (!IsSkipped() && (driver_is("Oclgrind") || driver_is("rusticl")))
            GTEST_SKIP() << "this driver's flush waits for open user events";
    }

private:
    Watchdog watchdog_;
};

TEST_F(RawQueues, ALaunchDoesNotWaitForAnotherThreadsGatedRead) {
    const auto data = engine().buffer<int>(4);
    ASSERT_NE(engine().queue().native(), nullptr);
    const clinch::UserEvent gate(engine().context());
    increment().after({gate})(4, data);
    std::jthread reader([&] { data.download(); });
    std::this_thread::sleep_for(std::chrono::milliseconds(20)); // room to block
    increment()(4, data);
    gate.complete();
    EXPECT_EQ(data.download(), std::vector(4, 2));
}

TEST_F(RawQueues, AFailureSpreadsThroughTwoQueues) {
    const auto data = engine().buffer<int>(4);
    const auto other = engine().new_queue();
    const clinch::UserEvent gate(engine().context());
    ASSERT_NE(gate.native(), nullptr);
    increment().after({gate})(4, data);
    const auto second = increment().on(other).enqueue(4, data);
    gate.fail();
    EXPECT_ERROR(Error, second.wait(), "increment");
}

TEST_F(RawQueues, AnExceptionDoesNotLeaveWrappedMemoryWaiting) {
    ASSERT_NE(engine().queue().native(), nullptr);
    std::vector<int> store(16);
    const auto abort_halfway = [&] {
        const clinch::UserEvent gate(engine().context());
        const auto wrapped = engine().wrap(std::span(store));
        increment().after({gate})(16, wrapped);
        throw std::runtime_error("halfway");
    };
    EXPECT_THROW(abort_halfway(), std::runtime_error);
    EXPECT_ERROR(Error, engine().finish(), "increment");
}

TEST_F(Queues, AHeldLaunchLeavesTheRawKernelsArgumentsAlone) {
    const auto ours = engine().buffer<int>(1), theirs = engine().upload(std::vector{10});
    const auto kernel = increment();
    const clinch::UserEvent gate(engine().context());
    kernel.after({gate})(1, ours);
    cl_mem raw = theirs.native();
    const clinch::Api& cl = clinch::api();
    clinch::check(cl.clSetKernelArg(kernel.native(), 0, sizeof(cl_mem), static_cast<void*>(&raw)),
                  "setting");
    gate.complete();
    const std::size_t size = 1;
    clinch::check(cl.clEnqueueNDRangeKernel(engine().queue().native(), kernel.native(), 1, nullptr,
                                            &size, nullptr, 0, nullptr, nullptr),
                  "launching");
    EXPECT_EQ(ours.download(), std::vector{1});
    EXPECT_EQ(theirs.download(), std::vector{11});
}
