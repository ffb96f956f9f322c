// The tool's commands. Each returns the exit status.
#pragma once

#include <chrono>
#include <string>
#include <vector>

namespace tool {

inline constexpr int exit_fine = 0;
inline constexpr int exit_problem = 1;
inline constexpr int exit_usage = 2;

struct BuildRequest {
    std::vector<std::string> files, include_dirs, definitions, flags;
    std::string selector;
};

int show_devices(bool json);
int show_info(const std::string& selector, bool json);
// An empty query lists every code.
int explain_error(const std::string& query);
int build_files(const BuildRequest& request);
int show_cache(bool clear);
int run_doctor(std::chrono::duration<double> limit);

// The hidden command that the doctor runs in its child processes. With no library, it only lists
// what the loader finds.
inline constexpr const char* trial_command = "try-driver";
int perform_trial(const std::string& library);

} // namespace tool
