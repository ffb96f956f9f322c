#include "doctor/child.hpp"

#include "doctor/host.hpp"

#include <fmt/format.h>

#include <array>
#include <optional>
#include <system_error>
#include <thread>

#ifdef _WIN32
#include <windows.h>
#else
#include <csignal>
#include <cstring>
#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>
extern char** environ;
#endif

namespace tool {
namespace {

// A process whose output goes to a pipe. No member blocks; the destructor ends the process.
#ifdef _WIN32
class Child {
public:
    explicit Child(const std::vector<std::string>& arguments) {
        SECURITY_ATTRIBUTES inherited{sizeof inherited, nullptr, TRUE};
        STARTUPINFOW start{};
        start.cb = sizeof start;
        start.dwFlags = STARTF_USESTDHANDLES;
        CreatePipe(&pipe_, &start.hStdOutput, &inherited, 0);
        start.hStdError = start.hStdOutput;
        std::wstring line = L'"' + own_program().wstring() + L'"';
        for (const auto& argument : arguments)
            line += L" \"" + std::filesystem::path(argument).wstring() + L'"';
        // Inherited: a crash must end the child, and not wait in a dialog.
        SetErrorMode(SEM_FAILCRITICALERRORS | SEM_NOGPFAULTERRORBOX);
        PROCESS_INFORMATION made{};
        if (CreateProcessW(nullptr, line.data(), nullptr, nullptr, TRUE, 0, nullptr, nullptr,
                           &start, &made) == 0)
            throw std::system_error(static_cast<int>(GetLastError()), std::system_category(),
                                    "cannot start a process");
        CloseHandle(start.hStdOutput);
        CloseHandle(made.hThread);
        process_ = made.hProcess;
    }
    Child(const Child&) = delete;
    Child& operator=(const Child&) = delete;
    ~Child() {
        TerminateProcess(process_, 1);
        CloseHandle(process_);
        CloseHandle(pipe_);
    }

    std::string read() const {
        DWORD count = 0;
        PeekNamedPipe(pipe_, nullptr, 0, nullptr, &count, nullptr);
        std::string bytes(count, '\0');
        if (count != 0)
            ReadFile(pipe_, bytes.data(), count, &count, nullptr);
        return bytes.substr(0, count);
    }

    std::optional<std::string> ending() const {
        if (WaitForSingleObject(process_, 0) != WAIT_OBJECT_0)
            return std::nullopt;
        DWORD status = 0;
        GetExitCodeProcess(process_, &status);
        return status == 0 ? "" : fmt::format("exit status {:#x}", status);
    }

private:
    HANDLE process_ = nullptr, pipe_ = nullptr;
};
#else
class Child {
public:
    explicit Child(std::vector<std::string> arguments) {
        arguments.insert(arguments.begin(), own_program().string());
        std::vector<char*> words(arguments.size() + 1);
        for (std::size_t i = 0; i < arguments.size(); ++i)
            words[i] = arguments[i].data();
        std::array<int, 2> ends{};
        if (pipe(ends.data()) != 0)
            throw std::system_error(errno, std::generic_category(), "cannot make a pipe");
        pipe_ = ends[0];
        fcntl(pipe_, F_SETFL, O_NONBLOCK);
        // If the caller ignored this signal, the child's status would be lost.
        std::signal(SIGCHLD, SIG_DFL);
        posix_spawn_file_actions_t actions;
        posix_spawn_file_actions_init(&actions);
        posix_spawn_file_actions_addclose(&actions, pipe_);
        posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
        posix_spawn_file_actions_adddup2(&actions, ends[1], STDERR_FILENO);
        const int code = posix_spawn(&id_, words[0], &actions, nullptr, words.data(), environ);
        posix_spawn_file_actions_destroy(&actions);
        close(ends[1]);
        if (code != 0)
            throw std::system_error(code, std::generic_category(), "cannot start " + arguments[0]);
    }
    Child(const Child&) = delete;
    Child& operator=(const Child&) = delete;
    ~Child() {
        // No waiting: a process that hangs inside the kernel's driver does not die.
        if (id_ != 0)
            kill(id_, SIGKILL);
        close(pipe_);
    }

    std::string read() const {
        std::string bytes(std::size_t{1} << 16, '\0');
        const auto count = ::read(pipe_, bytes.data(), bytes.size());
        return bytes.substr(0, count > 0 ? static_cast<std::size_t>(count) : 0);
    }

    std::optional<std::string> ending() {
        int status = 0;
        if (waitpid(id_, &status, WNOHANG) != id_)
            return std::nullopt;
        id_ = 0;
        if (WIFSIGNALED(status))
            return fmt::format("signal {}, {}", WTERMSIG(status), strsignal(WTERMSIG(status)));
        return status == 0 ? "" : fmt::format("exit status {}", WEXITSTATUS(status));
    }

private:
    pid_t id_ = 0;
    int pipe_ = -1;
};
#endif

} // namespace

ChildOutcome run_self(const std::vector<std::string>& arguments, std::string_view progress,
                      std::chrono::duration<double> limit) {
    using Clock = std::chrono::steady_clock;
    Child child(arguments);
    ChildOutcome outcome;
    for (auto deadline = Clock::now() + limit; Clock::now() < deadline;) {
        // In this order, so that the last read comes after the last write.
        const auto ending = child.ending();
        const std::string news = child.read();
        outcome.output += news;
        if (ending) {
            outcome.death = *ending;
            return outcome;
        }
        if (news.contains(progress))
            deadline = Clock::now() + limit;
        std::this_thread::sleep_for(std::chrono::milliseconds(5));
    }
    outcome.hung = true;
    return outcome;
}

} // namespace tool
