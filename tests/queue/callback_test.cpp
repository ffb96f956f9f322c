#include "queue/kernels.hpp"
#include "support/both.hpp"

#include <atomic>

using namespace testing_support;

namespace {

// Listens to one event.
class Listener {
public:
    explicit Listener(const clinch::Event& event) {
        event.then([heard = heard_](cl_int status) {
            heard->status = status;
            ++heard->calls;
        });
    }
    // Waits for the call.
    cl_int status() const {
        EXPECT_TRUE(eventually([&] { return heard_->calls > 0; }));
        std::this_thread::sleep_for(std::chrono::milliseconds(5)); // room for a second one
        EXPECT_EQ(heard_->calls, 1);
        return heard_->status;
    }

private:
    struct Heard {
        std::atomic<int> calls{0};
        std::atomic<cl_int> status{CL_QUEUED};
    };
    std::shared_ptr<Heard> heard_ = std::make_shared<Heard>();
};

// The failures here are the driver's to report.
void hear_the_drivers_failures(const clinch::Engine& engine) {
    const auto faulty = known_kernel(engine, "fault").enqueue(4, engine.buffer<int>(4));
    EXPECT_LT(Listener(faulty).status(), 0);
    EXPECT_ERROR(Error, engine.finish(), "fault");
    EXPECT_LT(Listener(faulty).status(), 0);

    const clinch::UserEvent gate(engine.context());
    std::ignore = gate.native();
    const Listener gated(
        known_kernel(engine, "increment").after({gate}).enqueue(4, engine.buffer<int>(4)));
    gate.fail();
    EXPECT_LT(gated.status(), 0);
    EXPECT_THROW(engine.finish(), clinch::Error);
}

} // namespace

using Callbacks = OnDevice;

TEST_BOTH(Callbacks, MayHoldTheLastHandleOfAnything) {
    const auto increment = known_kernel(engine, "increment");
    std::vector<std::weak_ptr<int>> witnesses;
    for (int i = 0; i < 200; ++i) {
        const clinch::UserEvent gate(engine.context());
        {
            const auto queue = engine.new_queue();
            const clinch::Buffer<int> data(queue, 4);
            const auto kernel = increment.on(queue);
            const auto event = kernel.after({gate}).enqueue(4, data);
            const auto witness = std::make_shared<int>();
            witnesses.emplace_back(witness);
            event.then([witness, queue, data, kernel, event](cl_int) {});
        }
        gate.complete();
    }
    EXPECT_TRUE(
        eventually([&] { return std::ranges::all_of(witnesses, &std::weak_ptr<int>::expired); }));
}

TEST_BOTH(Callbacks, MayLaunch) {
    const auto increment = known_kernel(engine, "increment");
    const auto data = engine.buffer<int>(4);
    const auto calls = std::make_shared<std::atomic<int>>();
    for (int i = 0; i < 100; ++i)
        increment.enqueue(4, data).then(
            [=](cl_int) { increment.enqueue(4, data).then([calls](cl_int) { ++*calls; }); });
    EXPECT_TRUE(eventually([&] { return *calls == 100; }));
    EXPECT_EQ(data.download(), std::vector(4, 200));
}

TEST_BOTH(Callbacks, BringWrappedMemoryBackWhenTheyDropIt) {
    const auto increment = known_kernel(engine, "increment");
    for (const bool still_held : {false, true}) {
        std::vector<int> store(4097);
        const clinch::UserEvent first(engine.context());
        const clinch::UserEvent second(engine.context());
        const auto last =
            std::make_shared<clinch::Buffer<int>>(engine.wrap(std::span(store).subspan(1)));
        const auto dropped = std::make_shared<std::atomic<bool>>();
        increment.after({first}).enqueue(4096, *last).then([last, dropped](cl_int) {
            *last = {};
            *dropped = true;
        });
        if (still_held)
            increment.after({second})(4096, *last);
        first.complete();
        EXPECT_TRUE(eventually([&] { return dropped->load(); }));
        second.complete();
        if (still_held)
            engine.finish();
        EXPECT_EQ(std::ranges::count(store, still_held ? 2 : 1), 4096);
    }
}

TEST_BOTH(Callbacks, RunOnceWithTheTrueStatus) {
    const auto increment = known_kernel(engine, "increment");
    const clinch::UserEvent gate(engine.context());
    const auto failing = increment.after({gate}).enqueue(4, engine.buffer<int>(4));
    const auto sound = increment.enqueue(4, engine.buffer<int>(4));
    const Listener of_gate(gate);
    const Listener of_failing(failing);
    const Listener of_sound(sound);
    gate.fail(CL_OUT_OF_RESOURCES);
    EXPECT_EQ(of_gate.status(), CL_OUT_OF_RESOURCES);
    EXPECT_LT(of_failing.status(), 0);
    EXPECT_EQ(of_sound.status(), CL_COMPLETE);
    EXPECT_THROW(engine.finish(), clinch::Error);
    EXPECT_LT(Listener(failing).status(), 0);
    EXPECT_EQ(Listener(sound).status(), CL_COMPLETE);
}

TEST_DEFERRED(Callbacks, HearOfFailuresThatTheDriverKeepsQuiet, R"("failed_callbacks":"never",)") {
    hear_the_drivers_failures(engine);
}

TEST_DEFERRED(Callbacks, HearOfFailuresThatTheDriverCallsSuccess,
              R"("failed_callbacks":"success",)") {
    hear_the_drivers_failures(engine);
}
