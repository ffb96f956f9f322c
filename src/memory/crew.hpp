#pragma once

#include <condition_variable>
#include <functional>
#include <mutex>

namespace clinch::inline v1::detail {

// The cores that this process may use, by its affinity and its control group's quota.
unsigned usable_cores();

// Threads that start on first need and then sleep between jobs. They are never joined, so the
// object must be immortal. One job runs at a time.
class Crew {
public:
    // Runs `job` on the other cores and returns at once; false if there can be no thread.
    bool start(std::function<void()> job);
    // Waits for the threads that have taken the job up, and calls the others off.
    void wait();

    std::mutex turn; // held by whoever has the job

private:
    void serve();

    std::mutex mutex_;
    std::condition_variable work_, idle_;
    std::function<void()> job_;
    unsigned threads_ = 0, wanted_ = 0, busy_ = 0;
};

} // namespace clinch::inline v1::detail
