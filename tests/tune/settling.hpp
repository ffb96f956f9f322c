// Getting a kernel through its tuning.
#pragma once

#include "support/fake.hpp"

#include <thread>

namespace testing_support {

// Nothing is tuned in the first second after a kernel's first launch.
inline void wait_out_the_grace() { std::this_thread::sleep_for(std::chrono::milliseconds(950)); }

// Calls `launch` and waits for it, until the condition holds. Returns whether it does in time.
template <class Launch, class Condition>
bool launch_until(const clinch::Kernel& kernel, Launch launch, Condition condition) {
    const auto limit = std::chrono::steady_clock::now() + std::chrono::seconds(120);
    do {
        launch();
        kernel.queue().finish();
    } while (!condition() && std::chrono::steady_clock::now() < limit);
    return condition();
}

template <class Launch>
bool settles(const clinch::Kernel& kernel, Launch launch) {
    return launch_until(kernel, launch, [&] { return kernel.tuning().settled; });
}

// A device on which kernels are tuned.
class OnTunedDevice : public OnDevice {
protected:
    void SetUp() override {
        OnDevice::SetUp();
        if (!IsSkipped() && (driver_is("Oclgrind") ||
                             engine().device().info<CL_DEVICE_PROFILING_TIMER_RESOLUTION>() == 0))
            GTEST_SKIP() << "nothing is tuned on a simulator, or without a clock";
    }
};

} // namespace testing_support
