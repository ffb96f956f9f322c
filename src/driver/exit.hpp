// Getting through exit() before the driver falls apart.
//
// exit() destroys the calling thread's thread-local objects, and then runs the exit handlers, the
// newest first. Drivers register theirs, mostly destructors of a compiler's statics, when they
// start, while they build, and on their own threads while they compile for a launch. Work in flight
// must end before the first of those runs, so Clinch gets in front of them in two ways:
//
//  - A thread that has loaded Clinch, built or launched has a thread-local watcher.
//  - For any other thread, a handler of ours is kept the newest: it is registered anew after each
//    build, and all through builds and the first launches after them (compiling.cpp).
//
// When that handler runs, the driver's compiler is next to go. When the one from `driver_started`
// runs, the rest of the driver is. Calls that would then crash throw instead.
#pragma once

#include "driver/process.hpp"

#include <string_view>

namespace clinch::inline v1::detail {

// Called once the drivers have listed their devices, with the faults of them all.
void driver_started(unsigned faults);
// Whether a driver in use has any of these faults.
bool expects(unsigned faults) noexcept;

// Makes our exit handler the newest. A handler cannot be taken back, so their number is limited.
void renew_exit_handler() noexcept;
// For work that an exit handler enqueues: one that is registered meanwhile runs right after it.
void drain_after_this_handler() noexcept;
// Gives this thread its watcher.
void watch_this_thread() noexcept;

// Whether exit has come so far that a driver in use has lost its compiler, or has shut down.
bool compiler_gone() noexcept;
bool driver_gone() noexcept;
// Whether any thread has begun to run exit().
bool exit_begun() noexcept;
// Whether it is this thread that runs exit().
bool exiting_here() noexcept;
// Throws the error for `action` at such a time. Another thread than the exiting one would hardly
// catch it, so that first gives the process some seconds to end.
[[noreturn]] void refuse_at_exit(std::string_view action, Caller caller);

// Exit waits while one of these lives on another thread. Make it first, and then ask whether it is
// too late: either this thread sees that, or exit sees this.
class ExitDelay {
public:
    ExitDelay() noexcept;
    ExitDelay(const ExitDelay&) = delete;
    ExitDelay& operator=(const ExitDelay&) = delete;
    ~ExitDelay();
};

} // namespace clinch::inline v1::detail
