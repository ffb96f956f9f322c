// Hands finished activities to the profile, the trace and the log hook.
#pragma once

#include "queue/state.hpp"

namespace clinch::detail {

// Whether anyone is listening.
bool recording() noexcept;
// Starts what CLINCH_PROFILE and CLINCH_TRACE ask for, the first time.
void open_recorder(Caller caller);
// Prints the profile and ends the trace, at exit.
void close_recorder();
// A command that has ended with `status`.
void record(const Pending& command, cl_int status);
// A build on this thread, from `start` until now.
void record_build(std::string_view name, Clock::time_point start, std::string_view note);

} // namespace clinch::detail
