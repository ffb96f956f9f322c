#include "driver/process.hpp"

#include "driver/fail.hpp"

#include <atomic>
#include <cstdlib>
#include <thread>

#ifndef _WIN32
#include <dlfcn.h>
#include <pthread.h>
#include <unistd.h>
#endif
#ifdef __linux__
#include <sys/syscall.h>
#endif

namespace clinch::detail {
namespace {

std::atomic<bool> is_child{false};
std::atomic<bool> exiting{false};
std::atomic<void (*)(bool)> exit_hook{nullptr};

void begin_exit(bool last) noexcept {
    if (auto* drain = exit_hook.load(); drain != nullptr && !forked())
        best_effort([&] {
#ifdef _WIN32
            drain(last);
#else
            // On a new thread, since the driver's own thread-local objects are gone from this one.
            std::thread([&] { best_effort([&] { drain(last); }); }).join();
#endif
        });
    exiting = true;
}

#ifndef _WIN32
// Drivers register exit handlers as late as their first compilation, and those run before ours.
// Only the destructors of the exiting thread's own objects come earlier still.
struct MainThreadExit {
    ~MainThreadExit() {
#ifdef __APPLE__
        if (pthread_main_np() != 0)
#else
        if (syscall(SYS_gettid) == getpid()) // glibc has gettid() only from 2.30
#endif
            begin_exit(false);
    }
};

[[maybe_unused]] const bool watching_exit = [] {
    thread_local const MainThreadExit watcher;
    return true;
}();

void* module_of(const struct sigaction& action) {
    Dl_info info{};
    return dladdr(reinterpret_cast<void*>(action.sa_handler), &info) != 0 ? info.dli_fbase
                                                                          : nullptr;
}
#endif

} // namespace

bool forked() noexcept { return is_child.load(std::memory_order_relaxed); }

bool driver_alive() noexcept { return !forked() && !exiting.load(std::memory_order_relaxed); }

void abandon(void* handle) noexcept {
    struct Node {
        void* handle;
        Node* next;
    };
    static std::atomic<Node*> head{nullptr};
    if (auto* node = new (std::nothrow) Node{handle, nullptr})
        node->next = head.exchange(node);
}

void on_exit(void (*drain)(bool last)) {
    if (exit_hook.exchange(drain) == nullptr)
        std::atexit([] { begin_exit(true); });
}

#ifdef _WIN32
void watch_forks() {}
SignalGuard::SignalGuard() noexcept = default;
SignalGuard::~SignalGuard() = default;
#else
void watch_forks() {
    pthread_atfork(nullptr, nullptr, [] { is_child = true; });
}

SignalGuard::SignalGuard() noexcept {
    for (std::size_t number = 1; number < saved_.size(); ++number)
        sigaction(static_cast<int>(number), nullptr, &saved_[number]);
}

SignalGuard::~SignalGuard() {
    for (std::size_t number = 1; number < saved_.size(); ++number) {
        const auto& before = saved_[number];
        // CPU drivers need SIGFPE: a kernel may divide by zero.
        if (number == SIGFPE || before.sa_handler == SIG_DFL)
            continue;
        struct sigaction now{};
        sigaction(static_cast<int>(number), nullptr, &now);
        // A new handler from the same module is the application's own change of mind.
        if (now.sa_handler != before.sa_handler && module_of(now) != nullptr &&
            module_of(now) != module_of(before))
            sigaction(static_cast<int>(number), &before, nullptr);
    }
}
#endif

} // namespace clinch::detail
