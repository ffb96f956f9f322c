#include "memory/crew.hpp"

#include "driver/fail.hpp"
#include "driver/process.hpp"

#include <algorithm>
#include <fstream>
#include <thread>

#ifdef __linux__
#include <sched.h>
#endif

namespace clinch::inline v1::detail {

unsigned usable_cores() {
    static const unsigned machine = [] {
        unsigned time = 0;
        unsigned period = 0;
        std::ifstream("/sys/fs/cgroup/cpu.max") >> time >> period;
        return std::min(std::thread::hardware_concurrency(),
                        period != 0 ? std::max(time / period, 1U) : ~0U);
    }();
#ifdef __linux__
    if (cpu_set_t allowed; sched_getaffinity(0, sizeof allowed, &allowed) == 0)
        return std::min(machine, static_cast<unsigned>(CPU_COUNT(&allowed)));
#endif
    return machine;
}

bool Crew::start(std::function<void()> job) {
    constexpr unsigned most_threads = 10;
    const unsigned threads = std::min(std::max(usable_cores(), 1U) - 1, most_threads);
    const std::scoped_lock lock(mutex_);
    best_effort([&] {
        for (; threads_ < threads; ++threads_)
            start_thread([this] { serve(); });
    });
    job_ = std::move(job);
    wanted_ = std::min(threads, threads_);
    work_.notify_all();
    return wanted_ != 0;
}

void Crew::wait() {
    std::unique_lock lock(mutex_);
    wanted_ = 0;
    idle_.wait(lock, [&] { return busy_ == 0; });
}

void Crew::serve() {
    std::unique_lock lock(mutex_);
    for (;;) {
        work_.wait(lock, [&] { return wanted_ != 0; });
        --wanted_;
        ++busy_;
        lock.unlock();
        job_();
        lock.lock();
        if (--busy_ == 0)
            idle_.notify_one();
    }
}

} // namespace clinch::inline v1::detail
