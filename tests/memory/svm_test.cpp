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

    const int outside = 0;
    EXPECT_ERROR(ArgumentError, increment(1, clinch::svm(&outside)),
                 "not in shared virtual memory");
    EXPECT_ERROR(ArgumentError, increment(1, links), "got SvmVector<ulong>");
}
