#include "driver/process.hpp"

#include <atomic>
#include <thread>

#ifdef _WIN32
#include <windows.h>
#else
#include <dlfcn.h>
#include <pthread.h>
#endif

namespace clinch::inline v1::detail {
namespace {

std::atomic<bool> is_child{false};

#ifndef _WIN32
void* module_of(const struct sigaction& action) {
    Dl_info info{};
    return dladdr(reinterpret_cast<void*>(action.sa_handler), &info) != 0 ? info.dli_fbase
                                                                          : nullptr;
}
#endif

} // namespace

bool forked() noexcept { return is_child.load(std::memory_order_relaxed); }

void abandon(void* handle) noexcept {
    struct Node {
        void* handle;
        Node* next;
    };
    static std::atomic<Node*> head{nullptr};
    if (auto* node = new (std::nothrow) Node{handle, nullptr})
        node->next = head.exchange(node);
}

#ifdef _WIN32
void settle_in_process() {
    HMODULE own = nullptr;
    GetModuleHandleExW(GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS | GET_MODULE_HANDLE_EX_FLAG_PIN,
                       reinterpret_cast<LPCWSTR>(&is_child), &own);
}

SignalGuard::SignalGuard() noexcept = default;
SignalGuard::~SignalGuard() = default;
#else
void settle_in_process() {
    pthread_atfork(nullptr, nullptr, [] { is_child = true; });
    // This fails for the program itself, which needs no pin; that is no error of the application's.
    if (Dl_info own{}; dladdr(&is_child, &own) != 0 &&
                       dlopen(own.dli_fname, RTLD_LAZY | RTLD_NOLOAD | RTLD_NODELETE) == nullptr)
        dlerror();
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

void start_thread(std::function<void()> serve) {
    std::thread([work = std::move(serve)] {
#ifndef _WIN32
        // Faults have to stay with this thread.
        sigset_t blocked;
        sigfillset(&blocked);
        for (const int fault : {SIGSEGV, SIGBUS, SIGFPE})
            sigdelset(&blocked, fault);
        pthread_sigmask(SIG_BLOCK, &blocked, nullptr);
#endif
        work();
    }).detach();
}

} // namespace clinch::inline v1::detail
