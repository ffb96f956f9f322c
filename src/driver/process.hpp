// Living in someone else's process: exit, fork and signals.
#pragma once

#include <clinch/driver/api.hpp>

#include <array>
#include <csignal>

namespace clinch::detail {

// A process-wide object that is never destroyed, so that it serves users' globals at exit.
template <class T>
T& immortal() {
    static T& object = *new T();
    return object;
}

// The entry points, for code that holds a handle and so knows that they were loaded.
const Api& loaded_api() noexcept;

// Starts noticing forks. Called just before the driver is loaded.
void watch_forks();
// Whether this is the child of a process that had loaded the driver.
bool forked() noexcept;
// False in such a child and once exit has begun: from then on nothing is released.
bool driver_alive() noexcept;
// Keeps a handle that cannot be released where leak checkers see it.
void abandon(void* handle) noexcept;

// Runs `drain` as exit begins, while the driver is whole, and once more among the exit handlers,
// then with `last` set.
void on_exit(void (*drain)(bool last));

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

} // namespace clinch::detail
