// The fake must answer as ROCm does, or tests of its group sizes show nothing.
#include "support/fake.hpp"

using namespace testing_support;

TEST(FakeRocm, RunsARequiredGroupThatIsLargerThanItReports) {
    IN_NEW_PROCESS();
    use_fake_devices(R"({"max_group":256,"max_group_amd":1024,"address_bits":32})");
    const clinch::Engine engine;
    EXPECT_EQ(engine.device().info<CL_DEVICE_MAX_WORK_GROUP_SIZE>(), 256);
    EXPECT_EQ(engine.device().info<CL_DEVICE_MAX_WORK_GROUP_SIZE_AMD>(), 1024);
    EXPECT_EQ(engine.device().info<CL_DEVICE_ADDRESS_BITS>(), 32);
    const auto program = engine.build(
        "kernel __attribute__((reqd_work_group_size(1024, 1, 1))) void wide(int n) {}\n"
        "kernel void plain(int n) {}");
    EXPECT_EQ(program.kernel("wide").limits().max_group_size, 1024);
    EXPECT_EQ(program.kernel("plain").limits().max_group_size, 256);
    const auto launch = [&](const char* name, std::size_t size, std::size_t group) {
        return clinch::api().clEnqueueNDRangeKernel(engine.queue().native(),
                                                    program.kernel(name).native(), 1, nullptr,
                                                    &size, &group, 0, nullptr, nullptr);
    };
    EXPECT_EQ(launch("wide", 2048, 1024), CL_SUCCESS);
    EXPECT_EQ(launch("wide", 2048, 256), CL_INVALID_WORK_GROUP_SIZE);
    EXPECT_EQ(launch("plain", 2048, 512), CL_INVALID_WORK_GROUP_SIZE);
}
