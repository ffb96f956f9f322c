// Long work: its progress, and host loops on all cores.
#pragma once

#include <chrono>
#include <functional>
#include <string>

namespace example {

using Milliseconds = std::chrono::duration<double, std::milli>;

// Prints a line on standard error every two seconds, so a short run prints none.
class Progress {
public:
    Progress(std::string label, std::size_t total) : label_(std::move(label)), total_(total) {}
    void reached(std::size_t done);

private:
    std::string label_;
    std::size_t total_;
    std::chrono::steady_clock::time_point shown_ = std::chrono::steady_clock::now();
};

// Calls `work` for each index below `count`, with progress.
void parallel_for(const std::string& label, std::size_t count,
                  const std::function<void(std::size_t)>& work);

} // namespace example
