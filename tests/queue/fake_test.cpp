// The deferred fake is as strict as the other tests take it to be.
#include "support/both.hpp"

using namespace testing_support;

TEST_DEFERRED(Strictness, OnlyAFlushStartsAQueueAndOnlyWaitsOrderTwo, "") {
    const auto& api = clinch::api();
    const auto other = engine.new_queue();
    const auto data = engine.buffer<int>(1, clinch::uninitialized);
    const auto fill = [&](const clinch::Queue& queue) {
        const int value = 1;
        cl_event event = nullptr;
        api.clEnqueueFillBuffer(queue.native(), data.native(), &value, sizeof value, 0,
                                sizeof value, 0, nullptr, &event);
        return event;
    };
    const auto has_ended = [&](cl_event event) {
        cl_int status = CL_QUEUED;
        api.clGetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status, &status,
                           nullptr);
        return status == CL_COMPLETE;
    };
    cl_event first = fill(engine.queue());
    api.clFinish(other.native());
    std::this_thread::sleep_for(std::chrono::milliseconds(20)); // room to start
    EXPECT_FALSE(has_ended(first));
    api.clFlush(engine.queue().native());
    EXPECT_TRUE(eventually([&] { return has_ended(first); }));

    cl_event second = fill(other);
    api.clWaitForEvents(1, &second);
    EXPECT_EQ(fake_get("faults"), 1);
    fake_set("faults", 0);
    cl_event third = fill(engine.queue());
    api.clWaitForEvents(1, &third);
    for (cl_event event : {first, second, third})
        api.clReleaseEvent(event);
}
