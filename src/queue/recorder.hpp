// Hands finished activities to the profile, the trace and the log hook.
#pragma once

#include <clinch/queue/profile.hpp>

#include <optional>

namespace clinch::inline v1::detail {

using Clock = std::chrono::steady_clock;

// Where a queue's activities go in a trace, and how its device's clock maps to the host's.
struct Track {
    std::string name;
    std::optional<std::chrono::nanoseconds> clock_offset; // guarded by the recorder
};

struct EndedCommand {
    const char* name;
    const char* note;
    bool is_kernel;
    std::size_t bytes;
    Track* track;
    Clock::time_point submitted;
    cl_event event;
    std::optional<std::pair<cl_ulong, cl_ulong>> span; // the device's time stamps, if it has any
};

// A copy of a name that lasts as long as the process.
const char* intern(std::string_view name);

// Whether anyone is listening.
bool recording() noexcept;
// Starts what CLINCH_PROFILE and CLINCH_TRACE ask for, the first time.
void open_recorder(Caller caller);
// Prints the profile and ends the trace, at exit.
void close_recorder();
void record(const EndedCommand& command);
// A build on this thread, from `start` until now.
void record_build(std::string_view name, Clock::time_point start, std::string_view note);

} // namespace clinch::inline v1::detail
