// Runs this program again, in a process that may crash or hang.
#pragma once

#include <chrono>
#include <string>
#include <vector>

namespace tool {

struct ChildOutcome {
    std::string output; // standard output and error together
    std::string death;  // how it ended, unless with status 0
    bool hung = false;
};

// The child has `limit` anew each time that it prints `progress`.
ChildOutcome run_self(const std::vector<std::string>& arguments, std::string_view progress,
                      std::chrono::duration<double> limit);

} // namespace tool
