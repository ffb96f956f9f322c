#include "common/work.hpp"

#include <atomic>
#include <cstdio>
#include <future>
#include <thread>
#include <vector>

namespace example {

void Progress::reached(std::size_t done) {
    const auto now = std::chrono::steady_clock::now();
    if (now - shown_ < std::chrono::seconds(2))
        return;
    shown_ = now;
    std::fprintf(stderr, "%s: %.0f%%\n", label_.c_str(),
                 100 * static_cast<double>(done) / static_cast<double>(total_));
}

void parallel_for(const std::string& label, std::size_t count,
                  const std::function<void(std::size_t)>& work) {
    Progress progress(label, count);
    std::atomic<std::size_t> next = 0;
    const auto take = [&](bool reports) {
        for (std::size_t index = next++; index < count; index = next++) {
            work(index);
            if (reports)
                progress.reached(index + 1);
        }
    };
    std::vector<std::future<void>> others;
    for (unsigned core = 1; core < std::thread::hardware_concurrency(); ++core)
        others.push_back(std::async(std::launch::async, take, false));
    take(true);
    for (auto& other : others)
        other.get();
}

} // namespace example
