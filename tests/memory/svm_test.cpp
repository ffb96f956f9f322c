#include "support/fake.hpp"

using namespace testing_support;
using SharedMemory = OnDevice;

TEST_F(SharedMemory, IsAStandardAllocatorWhosePointersHoldOnTheDevice) {
    if (engine().device().svm_capabilities().bits == 0)
        GTEST_SKIP() << "no shared virtual memory";
    const auto increment = engine().build(increment_source).kernel("increment");
    auto values = engine().svm_vector<int>(0);
    increment(0, values);
    for (int i = 0; i < 100; ++i)
        values.push_back(i);
    increment(values.size(), values);
    increment.enqueue(1, clinch::svm(&values[99])).wait();
    EXPECT_EQ(values[98], 99);
    EXPECT_EQ(values[99], 101);

    auto links = engine().svm_vector<std::uint64_t>(1);
    links[0] = reinterpret_cast<std::uintptr_t>(&values[5]);
    engine()
        .build("kernel void k(global ulong* links) { *(global int*)links[0] *= -1; }")
        .kernel("k")
        .reaching({values.data()})(1, links);
    engine().finish();
    EXPECT_EQ(values[5], -6);

    EXPECT_ERROR(
        ArgumentError,
        engine().build("kernel void k(global int4* v) {}").kernel("k")(1, clinch::svm(&values[1])),
        "not aligned to the 16 bytes");
    const int outside = 0;
    EXPECT_ERROR(ArgumentError, increment(1, clinch::svm(&outside)),
                 "not in shared virtual memory");
    EXPECT_ERROR(ArgumentError, increment(1, links), "got SvmVector<ulong>");
}

TEST(FakeSharedMemory, LiesOnTheCardWhereThatHasItsOwnMemory) {
    IN_NEW_PROCESS();
    use_fake(R"({"platforms":[{"version":"OpenCL 2.0","devices":[
        {"version":"OpenCL 2.0","svm":"fine"},
        {"version":"OpenCL 2.0","svm":"fine","unified":true},
        {"version":"OpenCL 2.0","svm":"coarse","unified":true}]}]})");
    const auto bytes_on_host = [](const std::vector<clinch::Device>& devices) {
        const clinch::Engine engine(clinch::Queue(clinch::Context(devices), devices[0]));
        fake_count("svm_on_host") = 0;
        auto values = engine.svm_vector<int>(4);
        values[3] = 41;
        engine.build(increment_source).kernel("increment")(4, values);
        engine.finish();
        EXPECT_EQ(values[3], 42);
        return fake_count("svm_on_host");
    };
    const auto all = clinch::devices();
    EXPECT_EQ(bytes_on_host({all[0]}), 0);
    EXPECT_EQ(bytes_on_host({all[1]}), 16);
    EXPECT_EQ(bytes_on_host({all[2]}), 0);
    EXPECT_EQ(bytes_on_host({all[1], all[0]}), 0);
}

TEST(FakeSharedMemory, StaysOnTheCardBetweenLaunchesAndIsBackAfterAnyWait) {
    IN_NEW_PROCESS();
    use_fake(
        R"({"platforms":[{"version":"OpenCL 2.0","devices":[{"version":"OpenCL 2.0","svm":"coarse"}]}]})");
    const clinch::Engine engine;
    const auto increment = engine.build(increment_source).kernel("increment");
    const auto other = engine.new_queue();
    const auto data = engine.buffer<int>(1);
    auto values = engine.svm_vector<int>(1);
    const std::vector<std::function<void()>> waits{
        [&] { engine.finish(); },
        [&] { data.download(); },
        [&] { engine.queue().marker().wait(); },
        [&] { increment.enqueue(1, data).wait(); },
        [&] {
            increment(1, data);
            data.on(other).download();
        },
        [&] { clinch::api().clFinish(engine.queue().native()); }};
    for (const auto& wait : waits) {
        values[0] = 100;
        const auto before = fake_count("clEnqueueSVMMap");
        for (int i = 0; i < 20; ++i)
            increment(1, values);
        wait();
        EXPECT_EQ(values[0], 120);
        EXPECT_EQ(fake_count("clEnqueueSVMMap") - before, 1);
    }
}
