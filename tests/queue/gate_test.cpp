#include "queue/kernels.hpp"
#include "support/both.hpp"

#include <optional>

using namespace testing_support;

namespace {

void expect_zero_behind_a_failure(const clinch::Engine& engine) {
    for (int i = 0; i < 8; ++i)
        engine.upload(std::vector(4096, 77)).download();
    const clinch::UserEvent gate(engine.context());
    known_kernel(engine, "increment").after({gate})(16, engine.buffer<int>(16));
    const auto behind_launch = engine.buffer<int>(4096);
    engine.queue().wait_for({gate});
    const auto behind_wait = engine.buffer<int>(4096);
    const auto uploaded = engine.upload(std::vector(1 << 18, 5));
    gate.fail();
    EXPECT_THROW(engine.finish(), clinch::Error);
    EXPECT_TRUE(behind_launch.download() == std::vector(4096, 0));
    EXPECT_TRUE(behind_wait.download() == std::vector(4096, 0));
    EXPECT_TRUE(uploaded.download() == std::vector(1 << 18, 5));
}

} // namespace

using Gates = OnDevice;

TEST_BOTH(Gates, FailWhenTheirLastHandleGoes) {
    const auto data = engine.buffer<int>(4);
    std::optional<clinch::Event> copy = clinch::UserEvent(engine.context());
    const auto gated = known_kernel(engine, "increment").after({*copy});
    const auto event = gated.enqueue(4, data);
    EXPECT_FALSE(event.done());
    copy.reset();
    EXPECT_ERROR(Error, engine.finish(), "increment");
    EXPECT_THROW(event.wait(), clinch::Error);
    EXPECT_EQ(data.download(), std::vector(4, 0));
}

TEST_BOTH(Gates, AreLeftToWhoeverTookTheRawHandle) {
    const auto data = engine.buffer<int>(4);
    cl_event raw = nullptr;
    {
        const clinch::UserEvent gate(engine.context());
        raw = gate.native();
        clinch::api().clRetainEvent(raw);
        known_kernel(engine, "increment").after({gate})(4, data);
    }
    EXPECT_EQ(clinch::api().clSetUserEventStatus(raw, CL_COMPLETE), CL_SUCCESS);
    EXPECT_EQ(data.download(), std::vector(4, 1));
    clinch::api().clReleaseEvent(raw);
}

TEST_BOTH(Gates, ThatHaveFailedAreRefusedAtTheCall) {
    const auto data = engine.buffer<int>(4);
    const clinch::UserEvent gate(engine.context());
    gate.fail();
    EXPECT_THROW(known_kernel(engine, "increment").after({gate})(4, data), clinch::Error);
    EXPECT_THROW(engine.queue().wait_for({gate}), clinch::Error);
    engine.finish();
    EXPECT_EQ(data.download(), std::vector(4, 0));
}

TEST_BOTH(Gates, LeaveNewBuffersRightWhenTheyFail) { expect_zero_behind_a_failure(engine); }

TEST_DEFERRED(Gates, LeaveNewBuffersRightWhenTheDriverSpreadsTheFailure,
              R"("failure_spreads":true,)") {
    std::ignore = engine.queue().native();
    expect_zero_behind_a_failure(engine);
}

TEST_DEFERRED(Gates, CostTheDriverAFewCallsEachWhenTenThousandAreOpen, "") {
    constexpr int count = 10'000;
    const auto increment = known_kernel(engine, "increment");
    const auto data = engine.buffer<int>(4);
    const long before = fake_get("*");
    std::vector<clinch::UserEvent> gates;
    gates.reserve(count);
    for (int i = 0; i < count; ++i)
        increment.after({gates.emplace_back(engine.context())})(4, data);
    for (const auto& gate : gates)
        gate.complete();
    EXPECT_EQ(data.download(), std::vector(4, count));
    EXPECT_LT(fake_get("*") - before, 50 * count);
}
