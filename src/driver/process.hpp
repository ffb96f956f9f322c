// Living in someone else's process: exit, fork and signals.
#pragma once

#include <clinch/driver/api.hpp>

#include <array>
#include <csignal>
#include <functional>

namespace clinch::inline v1::detail {

// A process-wide object that is never destroyed, so that it serves users' globals at exit.
template <class T>
T& immortal() {
    static T& object = *new T();
    return object;
}

// The entry points, for code that holds a handle and so knows that they were loaded.
const Api& loaded_api() noexcept;

// Throws unless the driver can be called: it is missing, this is a forked child, or it has shut
// down at exit.
inline void require_driver(Caller caller) { api(caller); }
// The same at the start of a launch. Call it with no lock held: once exit has taken the driver's
// compiler, it holds other threads back.
void require_launch(Caller caller);

// Starts noticing forks, and keeps the module that holds Clinch from being unloaded: its threads,
// callbacks and exit handlers outlive any handle. Called just before the driver is loaded.
void settle_in_process();
// Whether this is the child of a process that had loaded the driver.
bool forked() noexcept;
// Throws in such a child.
void refuse_in_child(Caller caller);
// False in such a child and once exit has begun: from then on nothing is released.
bool driver_alive() noexcept;
// Keeps a handle that cannot be released where leak checkers see it.
void abandon(void* handle) noexcept;

// Runs `drain` as exit begins, while the driver is whole, and again whenever more work may have
// come. One of the runs among the exit handlers has `last` set.
void on_exit(void (*drain)(bool last));

// What a driver's own exit handlers do to it. A set of these is a sum of bits.
enum ExitFault : std::uint8_t {
    // They destroy its compiler.
    loses_compiler = 1,
    // A launch needs the compiler too, on a thread of the driver's: for a new shape, or always.
    compiles_new_shapes = 2,
    compiles_every_launch = 4,
    // After those that it registered when it started, no call is safe.
    shuts_down = 8,
    // In a forked child they wait for threads that are not there, and hang or crash.
    joins_threads = 16,
};
// Says that a driver with these faults has work to do. Called when a queue is made.
void expect_at_exit(unsigned faults) noexcept;

// Starts a thread that is never joined, and that leaves the application's signals to its own
// threads.
void start_thread(std::function<void()> serve);

// Puts back the application's signal handlers that a driver replaces during its lifetime.
class SignalGuard {
public:
    SignalGuard() noexcept;
    SignalGuard(const SignalGuard&) = delete;
    SignalGuard& operator=(const SignalGuard&) = delete;
    ~SignalGuard();

private:
#ifndef _WIN32
    std::array<struct sigaction, 32> saved_{};
#endif
};

} // namespace clinch::inline v1::detail
