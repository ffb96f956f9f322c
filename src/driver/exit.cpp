#include "driver/exit.hpp"

#include "driver/child_exit.hpp"
#include "driver/fail.hpp"

#include <atomic>
#include <cstdlib>
#include <mutex>
#include <thread>

#ifndef _WIN32
#include <pthread.h>
#endif
#ifdef __linux__
#include <dlfcn.h>
#include <sys/syscall.h>
#include <unistd.h>
#include <unwind.h>
#endif

namespace clinch::inline v1::detail {
namespace {

enum class ExitStage : std::uint8_t { running, begun, no_compiler, no_driver };

std::atomic<ExitStage> exit_stage{ExitStage::running};
std::atomic<unsigned> exit_faults{0};
std::atomic<void (*)(bool)> exit_drain{nullptr};
std::atomic<int> exit_delays{0};
std::atomic<bool> launched_late{false};
std::atomic<std::chrono::steady_clock::time_point> last_drained;
thread_local int own_exit_delays = 0;
std::atomic<bool> someone_runs_exit{false};
thread_local bool runs_exit = false;

// Held over a fork too: the C library's own lock on its handlers would stay taken in the child.
struct Renewals {
    std::mutex mutex;
    int left = 16'000; // of 32 bytes each
};

void drain_driver(bool last) noexcept {
    // A compiler that fails may call exit() on the very thread that the first caller waits for.
    if (!runs_exit && someone_runs_exit.exchange(true))
        return;
    runs_exit = true;
    // exit() may have been called in the middle of a build, by the compiler or a signal handler.
    const auto work = [&, own = own_exit_delays] {
#ifndef _WIN32 // which may have ended the other threads already
        const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds(30);
        while (exit_delays > own && std::chrono::steady_clock::now() < deadline) {
            last_drained = std::chrono::steady_clock::now();
            std::this_thread::sleep_for(std::chrono::milliseconds(1));
        }
#endif
        if (auto* drain = exit_drain.load())
            best_effort([&] { drain(last); });
    };
    last_drained = std::chrono::steady_clock::now();
#ifdef _WIN32
    work();
#else
    // On a new thread, since the driver's own thread-local objects are gone from this one.
    best_effort([&] { std::thread(work).join(); });
#endif
    last_drained = std::chrono::steady_clock::now();
}

// The work in flight may bring more, from callbacks and other threads, so it is drained once before
// anything is refused and once after.
void reach(ExitStage stage) noexcept {
    if (forked())
        return;
    const ExitStage before = exit_stage;
    if (launched_late.exchange(false) || before < std::min(stage, ExitStage::no_compiler))
        drain_driver(false);
    if (before >= stage)
        return;
    exit_stage = stage;
    if (before < ExitStage::no_compiler && stage >= ExitStage::no_compiler)
        drain_driver(false);
}

template <ExitStage Stage>
void register_stage() noexcept {
#ifdef __GLIBC__
    ::on_exit(
        [](int status, void* /*unused*/) {
            if (forked() && expects(joins_threads))
                end_child(status);
            reach(Stage);
        },
        nullptr);
#else
    std::atexit([] { reach(Stage); });
#endif
}

#ifdef __linux__
// A thread's own objects are destroyed when it ends, too. Only its stack tells the two apart.
bool inside_exit() {
    static void* const exit_function = dlsym(RTLD_NEXT, "exit");
    bool found = false;
    _Unwind_Backtrace(
        [](_Unwind_Context* frame, void* result) {
            if (exit_function != nullptr &&
                _Unwind_GetRegionStart(frame) == reinterpret_cast<std::uintptr_t>(exit_function))
                *static_cast<bool*>(result) = true;
            return _URC_NO_REASON;
        },
        &found);
    return found || syscall(SYS_gettid) == getpid(); // glibc has gettid() only from 2.30
}
#elif defined(__APPLE__)
bool inside_exit() { return pthread_main_np() != 0; }
#else
bool inside_exit() { return false; }
#endif

struct ExitWatcher {
    ~ExitWatcher() {
        if (exit_drain.load() != nullptr && !forked() && inside_exit())
            reach(ExitStage::begun);
    }
};

[[maybe_unused]] const bool watching_exit = [] {
    inside_exit(); // its first call takes the dynamic linker's lock, which an ending thread must
                   // not
    watch_this_thread();
    return true;
}();

} // namespace

bool driver_alive() noexcept { return !forked() && exit_stage == ExitStage::running; }

bool compiler_gone() noexcept {
    return exit_stage >= ExitStage::no_compiler && expects(loses_compiler);
}

bool driver_gone() noexcept { return exit_stage == ExitStage::no_driver && expects(shuts_down); }

bool exit_begun() noexcept { return someone_runs_exit; }

bool exiting_here() noexcept { return runs_exit; }

bool expects(unsigned faults) noexcept { return (exit_faults & faults) != 0; }

void expect_at_exit(unsigned faults) noexcept { exit_faults |= faults; }

void watch_this_thread() noexcept {
#ifndef _WIN32
    thread_local const ExitWatcher watcher;
#endif
}

void driver_started(unsigned faults) {
    expect_at_exit(faults & joins_threads); // it has the threads, used or not
#ifndef _WIN32
    pthread_atfork([] { immortal<Renewals>().mutex.lock(); },
                   [] { immortal<Renewals>().mutex.unlock(); },
                   [] { immortal<Renewals>().mutex.unlock(); });
    register_stage<ExitStage::no_driver>();
#endif
}

void on_exit(void (*drain)(bool last)) {
    if (exit_drain.exchange(drain) == nullptr)
        std::atexit([] {
            if (!forked())
                drain_driver(true);
            if (exit_stage == ExitStage::running)
                exit_stage = ExitStage::begun;
        });
}

void renew_exit_handler() noexcept {
#ifndef _WIN32 // where a driver's handlers come after the program's in any case
    auto& renewals = immortal<Renewals>();
    const std::scoped_lock lock(renewals.mutex);
    if (renewals.left == 0)
        return;
    --renewals.left;
    register_stage<ExitStage::no_compiler>();
#endif
}

void drain_after_this_handler() noexcept {
    if (!launched_late.exchange(true))
        renew_exit_handler();
}

void refuse_at_exit(std::string_view action, Caller caller) {
    constexpr std::chrono::seconds patience(3);
    while (!runs_exit && std::chrono::steady_clock::now() < last_drained.load() + patience)
        std::this_thread::sleep_for(std::chrono::milliseconds(10));
    fail(CL_INVALID_OPERATION, caller,
         "cannot {}: the process is exiting, and the driver has {}; do this before main returns "
         "or exit() is called, not in a global's destructor or an exit handler",
         action, driver_gone() ? "shut down" : "unloaded its compiler");
}

ExitDelay::ExitDelay() noexcept {
    ++own_exit_delays;
    ++exit_delays;
}

ExitDelay::~ExitDelay() {
    --exit_delays;
    --own_exit_delays;
}

} // namespace clinch::inline v1::detail
