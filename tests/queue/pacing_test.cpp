// A thread that runs ahead of its queue waits, and a thread that waits holds up no other.
#include "queue/kernels.hpp"
#include "support/both.hpp"

#include <atomic>

using namespace testing_support;

namespace {

// The limit of 4096 counts from a command with an event, and is checked at another. Up to 1024
// commands lie between two of those, and the tuner's samples decide where they fall.
constexpr int most_ahead = 4096 + (2 * 1024) + 16;

// Repeats a step on a thread, behind a kernel that runs for as long as this lives.
class Runner {
public:
    Runner(const clinch::Engine& engine, int most, const std::function<void()>& step) {
        fake_set("stall", 1);
        known_kernel(engine, "stall")(1, engine.buffer<int>(1));
        thread_ = std::jthread([this, most, step](const std::stop_token& stop) {
            for (; steps_ < most && !stop.stop_requested(); ++steps_)
                step();
        });
    }
    ~Runner() {
        thread_.request_stop();
        fake_set("stall", 0);
    }
    // How far it gets.
    int steps() const {
        for (int seen = 0;;) {
            std::this_thread::sleep_for(std::chrono::milliseconds(300));
            if (const int now = steps_; now != 0 && std::exchange(seen, now) == now)
                return now;
        }
    }

private:
    std::atomic<int> steps_{0};
    std::jthread thread_;
};

// Work with its own queue and memory. If it is held up, the watchdog ends the test.
class Bystander {
public:
    explicit Bystander(const clinch::Engine& engine)
        : engine_(engine.new_queue()), increment_(known_kernel(engine_, "increment")) {}
    void work() const {
        const auto data = engine_.buffer<int>(4);
        increment_(4, data);
        EXPECT_EQ(data.download(), std::vector(4, 1));
    }

private:
    clinch::Engine engine_;
    clinch::Kernel increment_;
};

void expect_bounded_launches(const clinch::Engine& engine) {
    const auto increment = known_kernel(engine, "increment");
    const auto data = engine.buffer<int>(4);
    const Runner runner(engine, 20'000, [&] { increment(4, data); });
    EXPECT_LT(runner.steps(), most_ahead);
}

} // namespace

TEST_DEFERRED(Pacing, LaunchesWaitForALongKernel, "") { expect_bounded_launches(engine); }

TEST_DEFERRED(Pacing, LaunchesWaitWithAGateOpenOnAnotherQueue, "") {
    const auto other = engine.new_queue();
    const clinch::UserEvent gate(engine.context());
    other.wait_for({gate});
    expect_bounded_launches(engine);
    gate.complete();
}

TEST_DEFERRED(Pacing, TheBytesOfAsynchronousTransfersCount, "") {
    constexpr int mebibytes = 8;
    const auto data = engine.buffer<char>(mebibytes << 20, clinch::uninitialized);
    const Runner runner(engine, 64, [&] { data.write_async(std::vector<char>(data.size())); });
    EXPECT_LT(runner.steps() * mebibytes, 384);
}

TEST_DEFERRED(Pacing, LaunchesWaitThoughEachIsHeldAtFirst, "") {
    const auto increment = known_kernel(engine, "increment");
    const auto data = engine.buffer<int>(4);
    clinch::UserEvent last(engine.context());
    const Runner runner(engine, 20'000, [&] {
        const clinch::UserEvent next(engine.context());
        increment.after({next})(4, data);
        std::exchange(last, next).complete();
    });
    EXPECT_LT(runner.steps(), most_ahead);
}

TEST_DEFERRED(Pacing, TheBytesOfDroppedBuffersCount, "") {
    constexpr int mebibytes = 8;
    engine.pool().set_cap(0);
    const auto increment = known_kernel(engine, "increment");
    const Runner runner(engine, 64, [&] {
        increment(4, engine.buffer<int>(mebibytes << 18, clinch::uninitialized));
    });
    EXPECT_LT(runner.steps() * mebibytes, 384);
}

using NoStall = OnDevice;

TEST_BOTH(NoStall, BesideASlowLogHook) {
    const auto increment = known_kernel(engine, "increment");
    const Bystander bystander(engine);
    std::atomic<bool> entered = false;
    std::promise<void> leave;
    clinch::set_log_hook([&entered, left = leave.get_future().share()](const clinch::Activity&) {
        entered = true;
        left.wait();
    });
    {
        const std::jthread logged([&] {
            while (!entered) {
                increment(4, engine.buffer<int>(4));
                engine.finish();
            }
        });
        EXPECT_TRUE(eventually([&] { return entered.load(); }));
        bystander.work();
        leave.set_value();
    }
    clinch::set_log_hook({});
}

TEST_BOTH(NoStall, BesideAReadBehindAGate) {
    const Bystander bystander(engine);
    const auto data = engine.buffer<int>(4);
    const clinch::UserEvent gate(engine.context());
    known_kernel(engine, "increment").after({gate})(4, data);
    auto read = std::async(std::launch::async, [&] { return data.download(); });
    EXPECT_EQ(read.wait_for(std::chrono::milliseconds(50)), std::future_status::timeout);
    bystander.work();
    gate.complete();
    EXPECT_EQ(read.get(), std::vector(4, 1));
}

TEST_DEFERRED(NoStall, BesideAThrottledLaunchOfTheSameKernel, "") {
    const auto increment = known_kernel(engine, "increment");
    const Bystander bystander(engine);
    const auto data = engine.buffer<int>(4);
    const Runner runner(engine, 20'000, [&] { increment(4, data); });
    EXPECT_LT(runner.steps(), 20'000);
    bystander.work();
}

TEST_DEFERRED(NoStall, BesideAFirstBuild, "") {
    const Bystander bystander(engine);
    const long builds = fake_get("clBuildProgram");
    fake_set("stall_builds", 1);
    const std::jthread builder([&] { engine.build("kernel void another(global int* data) {}"); });
    EXPECT_TRUE(eventually([&] { return fake_get("clBuildProgram") > builds; }));
    bystander.work();
    fake_set("stall_builds", 0);
}
