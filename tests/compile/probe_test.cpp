#include "support/support.hpp"

#include <atomic>
#include <future>

using namespace testing_support;

namespace {

// Stands in front of the driver's clBuildProgram, and holds each build until it is let go.
struct HeldBuilds {
    static inline decltype(clinch::Api::clBuildProgram.pointer) real = nullptr;
    static inline std::atomic<int> begun{0};
    static inline std::atomic<bool> held{true};

    static void start() {
        auto& entry = const_cast<clinch::Api&>(clinch::api()).clBuildProgram;
        real = entry.pointer;
        entry.pointer = [](auto... args) {
            ++begun;
            held.wait(true);
            return real(args...);
        };
    }
};

} // namespace

using Probes = OnDevice;

TEST_F(Probes, OnlyThoseWhoNeedTheAnswerWaitAndItIsCompiledOnce) {
    IN_NEW_PROCESS();
    const auto program = engine().build("typedef float real;\n"
                                        "kernel void typed(global real* x) { *x = 1; }\n"
                                        "kernel void plain(global int* x) { *x = 1; }");
    HeldBuilds::start();
    auto saver = std::async(std::launch::async, [&] { return program.binary(); });
    while (HeldBuilds::begun == 0)
        if (saver.wait_for(std::chrono::milliseconds(1)) == std::future_status::ready)
            GTEST_SKIP() << "this driver resolves typedefs itself";
    auto plain = std::async(std::launch::async, [&] { return program.kernel("plain"); });
    EXPECT_EQ(plain.wait_for(std::chrono::seconds(10)), std::future_status::ready);
    auto typed = std::async(std::launch::async, [&] { return program.kernel("typed"); });
    EXPECT_EQ(typed.wait_for(std::chrono::milliseconds(50)), std::future_status::timeout);
    HeldBuilds::held = false;
    HeldBuilds::held.notify_all();
    EXPECT_ERROR(ArgumentError, typed.get()(1, engine().buffer<int>(1)), "real");
    EXPECT_FALSE(saver.get().empty());
    EXPECT_EQ(HeldBuilds::begun, 1);
}
