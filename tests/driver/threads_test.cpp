// Threads that call the real driver at once. Oclgrind bears that only behind Clinch's lock.
#include "support/fake.hpp"

#include <thread>

using namespace testing_support;

using DriverThreads = OnDevice;

TEST_F(DriverThreads, TwoLaunchAndWaitOnOneEngine) {
    const auto increment = engine().build(increment_source).kernel("increment");
    const auto work = [&] {
        const auto data = engine().buffer<int>(64);
        for (int i = 1; i <= 100; ++i) {
            increment(64, data);
            ASSERT_EQ(data.download().back(), i);
        }
    };
    const std::jthread first(work);
    const std::jthread second(work);
}

TEST_F(DriverThreads, OneEndsTheUserEventThatAnotherWaitsFor) {
    const auto increment = engine().build(increment_source).kernel("increment");
    const auto data = engine().upload(std::vector{1});
    const clinch::UserEvent gate(engine().context());
    increment.after({gate})(1, data);
    const std::jthread opener([&] {
        std::this_thread::sleep_for(std::chrono::milliseconds(50));
        gate.complete();
    });
    EXPECT_EQ(data.download(), std::vector{2});
}
