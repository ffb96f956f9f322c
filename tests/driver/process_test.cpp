// Exit, fork and signals, on the real driver.
#ifndef _WIN32
#include "support/fake.hpp"

#include <csignal>
#include <sys/wait.h>
#include <unistd.h>

using namespace testing_support;

namespace {

struct UsersGlobals {
    std::optional<clinch::Engine> engine;
    clinch::Buffer<int> data;
    std::optional<clinch::Kernel> kernel;
} users_globals;

volatile std::sig_atomic_t signals_seen = 0;

} // namespace

using Process = OnDevice;

TEST_F(Process, ExitIsCleanWithWorkInFlightAndGlobalsAlive) {
    IN_NEW_PROCESS();
    users_globals.engine = clinch::Engine::shared();
    users_globals.data = users_globals.engine->buffer<int>(4096);
    // A fresh text, so that the driver is still compiling when the process ends.
    const auto options = clinch::BuildOptions().define("N", getpid());
    users_globals.kernel =
        users_globals.engine
            ->build("kernel void k(global int* d) { d[get_global_id(0)] += N; }", options)
            .kernel("k");
    for (int group = 1; group <= 8; group *= 2)
        (*users_globals.kernel)(clinch::Range(4096).local(group), users_globals.data);
    users_globals.engine->buffer<int>(16).map_read().size();
    // The result is this process's exit status.
}

TEST_F(Process, ExitDoesNotWaitForAGateThatNeverOpens) {
    IN_NEW_PROCESS();
    static std::optional<clinch::UserEvent> gate;
    const auto shared = clinch::Engine::shared();
    shared.queue().wait_for({gate.emplace(shared.context())});
    EXPECT_FALSE(shared.queue().marker().done());
    // Oclgrind runs commands only in a thread that waits for them.
    if (!driver_is("Oclgrind")) {
        EXPECT_NE(shared.queue().native(), nullptr) << "which leaves the gate to the driver";
    }
}

TEST_F(Process, AForkedChildGetsAnErrorAndExitsCleanly) {
    IN_NEW_PROCESS();
    auto data = engine().upload(std::vector{1});
    const auto increment = engine().build(increment_source).kernel("increment");
    std::fflush(nullptr);
    const pid_t child = fork();
    if (child == 0) {
        alarm(20);
        EXPECT_ERROR(Error, increment(1, data), "fork");
        EXPECT_ERROR(Error, data.download(), "fork");
        EXPECT_ERROR(Error, clinch::Engine(), "fork");
        EXPECT_FALSE(clinch::available());
        data = {};
        std::exit(HasFailure() ? 1 : 0);
    }
    int status = -1;
    waitpid(child, &status, 0);
    EXPECT_EQ(status, 0);
    increment(1, data);
    EXPECT_EQ(data.download(), std::vector{2});
}

TEST(Signals, TheApplicationsHandlersSurviveTheDriver) {
    IN_NEW_PROCESS();
    const std::array signals{SIGINT, SIGTERM, SIGHUP, SIGUSR1, SIGUSR2, SIGSEGV};
    for (const int number : signals)
        std::signal(number, [](int) { signals_seen = signals_seen + 1; });
    if (!clinch::available())
        GTEST_SKIP() << "no OpenCL device";
    const clinch::Engine engine;
    const auto data = engine.buffer<int>(1);
    engine
        .build("kernel void k(global int* d) { *d = N; }",
               clinch::BuildOptions().define("N", getpid()))
        .kernel("k")(1, data);
    engine.finish();
    for (const int number : signals)
        std::raise(number);
    EXPECT_EQ(signals_seen, signals.size());
}
#endif
