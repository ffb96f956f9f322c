// Waiting for other threads, with limits that only a hang reaches.
#pragma once

#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <functional>
#include <future>
#include <string>
#include <thread>

namespace testing_support {

// Whether the condition comes to hold.
template <class Condition>
bool eventually(Condition condition) {
    const auto limit = std::chrono::steady_clock::now() + std::chrono::seconds(20);
    while (!condition()) {
        if (std::chrono::steady_clock::now() > limit)
            return false;
        std::this_thread::sleep_for(std::chrono::microseconds(200));
    }
    return true;
}

// Ends the process, with what `describe` gives, if it lives for too long.
class Watchdog {
public:
    Watchdog() : Watchdog([] { return std::string(); }) {}
    explicit Watchdog(std::function<std::string()> describe)
        : thread_([describe = std::move(describe), gone = gone_.get_future()] {
              if (gone.wait_for(std::chrono::seconds(60)) == std::future_status::ready)
                  return;
              std::fprintf(stderr, "The test hangs.\n%s\n", describe().c_str());
              std::fflush(nullptr);
              std::_Exit(1);
          }) {}
    ~Watchdog() { gone_.set_value(); }

private:
    std::promise<void> gone_;
    std::jthread thread_;
};

} // namespace testing_support
