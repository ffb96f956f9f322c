#include "queue/recorder.hpp"

#include "device/rank.hpp"
#include "driver/fail.hpp"
#include "queue/scheduler.hpp"
#include "queue/trace.hpp"

#include <algorithm>
#include <atomic>
#include <mutex>
#include <set>

namespace clinch::inline v1 {
namespace detail {
namespace {

std::atomic<bool> listening{false};

// An activity that owns its text.
struct Letter {
    Activity activity;
    std::string name, track, note;
};

// The sums, and the activities that are still to be written or handed to the hook.
struct Books {
    std::mutex mutex;
    bool profiling = false, has_outlets = false;
    std::map<std::pair<ActivityKind, std::string>, ProfileRow> rows;
    std::vector<Letter> letters;
};

// The trace and the hook. They are slow, so one thread serves them while the others go on.
struct Outlets {
    std::mutex mutex; // taken before the books'
    bool print_at_exit = false;
    std::optional<Trace> trace;
    std::function<void(const Activity&)> hook;

    void deliver() {
        auto& books = immortal<Books>();
        std::unique_lock lock(books.mutex);
        std::vector<Letter> letters = std::exchange(books.letters, {});
        lock.unlock();
        for (Letter& letter : letters) {
            Activity& activity = letter.activity;
            activity.name = letter.name;
            activity.track = letter.track;
            activity.note = letter.note;
            if (trace)
                trace->add(activity);
            if (hook)
                best_effort([&] { hook(activity); });
        }
    }

    std::string close_trace() {
        std::string problem = trace ? trace->close() : "";
        trace.reset();
        return problem;
    }
};

// The books, locked. Letting go of them publishes whether anyone listens.
class LockedBooks {
public:
    LockedBooks() : lock_(books_.mutex) {}
    ~LockedBooks() { listening = books_.profiling || books_.has_outlets; }
    Books* operator->() const { return &books_; }

private:
    Books& books_ = immortal<Books>();
    std::scoped_lock<std::mutex> lock_;
};

// The outlets, locked, with all activities so far delivered.
class LockedOutlets {
public:
    LockedOutlets() : lock_(outlets_.mutex) { outlets_.deliver(); }
    ~LockedOutlets() { LockedBooks()->has_outlets = outlets_.trace || outlets_.hook; }
    Outlets* operator->() const { return &outlets_; }

private:
    Outlets& outlets_ = immortal<Outlets>();
    std::scoped_lock<std::mutex> lock_;
};

void add(const Activity& activity) {
    constexpr std::size_t most_letters = 1 << 14;
    std::size_t letters = 0;
    {
        const LockedBooks books;
        if (books->profiling) {
            ProfileRow& row = books->rows[{activity.kind, std::string(activity.name)}];
            if (row.calls++ == 0) {
                row.kind = activity.kind;
                row.name = activity.name;
            }
            if (activity.kind == ActivityKind::kernel && !activity.note.empty())
                row.variant = activity.note;
            row.invalid += activity.valid ? 0 : 1;
            row.total += activity.duration;
            row.bytes += activity.valid ? activity.bytes : 0;
        }
        if (!books->has_outlets)
            return;
        books->letters.push_back({activity, std::string(activity.name), std::string(activity.track),
                                  std::string(activity.note)});
        letters = books->letters.size();
    }
    // If another thread is delivering, this one's letter goes with the next delivery.
    auto& outlets = immortal<Outlets>();
    std::unique_lock lock(outlets.mutex, std::try_to_lock);
    if (!lock && letters > most_letters)
        lock.lock();
    if (lock)
        outlets.deliver();
}

struct Names {
    std::mutex mutex;
    std::set<std::string, std::less<>> all;
};

} // namespace

const char* intern(std::string_view name) {
    auto& names = immortal<Names>();
    const std::scoped_lock lock(names.mutex);
    return names.all.emplace(name).first->c_str();
}

bool recording() noexcept { return listening.load(std::memory_order_relaxed); }

void open_recorder(Caller caller) {
    static std::atomic<bool> opened{false};
    if (opened)
        return;
    const LockedOutlets recorder;
    if (opened)
        return;
    if (std::filesystem::path file = trusted_environment("CLINCH_TRACE");
        !file.empty() && !recorder->trace) {
        // The only task of a job has a rank too. A size of 1 beside a higher rank is that of an
        // outer launcher.
        if (const auto rank = world_rank(); rank && (rank != 0U || world_size() != 1U))
            file.replace_extension(fmt::format(".rank{}{}", *rank, file.extension().string()));
        recorder->trace.emplace(file, caller);
    }
    if (environment_switch("CLINCH_PROFILE").value_or(false))
        LockedBooks()->profiling = recorder->print_at_exit = true;
    opened = true;
}

void close_recorder() {
    if (LockedOutlets()->print_at_exit)
        std::fputs(to_string(profile()).c_str(), stderr);
    const LockedOutlets recorder;
    recorder->hook = nullptr;
    if (const auto problem = recorder->close_trace(); !problem.empty())
        std::fputs(("clinch: " + problem + '\n').c_str(), stderr);
}

void record(const EndedCommand& command) {
    using std::chrono::nanoseconds;
    Activity activity{command.is_kernel ? ActivityKind::kernel : ActivityKind::transfer,
                      command.name,
                      command.track->name,
                      command.submitted,
                      {},
                      command.bytes,
                      false,
                      command.note};
    if (const auto& span = command.span) {
        // One offset for the whole track keeps its commands from overlapping by jitter.
        const auto known_offset = [&] {
            const LockedBooks books;
            return command.track->clock_offset;
        };
        std::optional<nanoseconds> offset = known_offset();
        if (!offset) {
            cl_ulong queued = 0;
            loaded_api().clGetEventProfilingInfo(command.event, CL_PROFILING_COMMAND_QUEUED,
                                                 sizeof queued, &queued, nullptr);
            const LockedBooks books;
            offset = command.track->clock_offset = command.track->clock_offset.value_or(
                command.submitted.time_since_epoch() -
                nanoseconds(queued != 0 ? queued : span->first));
        }
        activity.start = Clock::time_point(*offset + nanoseconds(span->first));
        activity.duration = nanoseconds(span->second - span->first);
        activity.valid = true;
    }
    add(activity);
}

void record_build(std::string_view name, Clock::time_point start, std::string_view note) {
    if (!recording())
        return;
    static std::atomic<int> threads{0};
    thread_local const int thread = ++threads;
    const auto track = fmt::format("host thread {}", thread);
    add({ActivityKind::build, name, track, start, Clock::now() - start, 0, true, note});
}

} // namespace detail

using detail::LockedBooks;
using detail::LockedOutlets;

void start_profile() {
    detail::retire_everywhere();
    const LockedBooks recorder;
    recorder->rows.clear();
    recorder->profiling = true;
}

std::vector<ProfileRow> profile() {
    detail::retire_everywhere();
    std::vector<ProfileRow> rows;
    const LockedBooks recorder;
    rows.reserve(recorder->rows.size());
    for (const auto& entry : recorder->rows)
        rows.push_back(entry.second);
    std::ranges::sort(rows, std::greater(), &ProfileRow::total);
    return rows;
}

std::vector<ProfileRow> stop_profile() {
    auto rows = profile();
    LockedBooks()->profiling = false;
    return rows;
}

std::string to_string(const std::vector<ProfileRow>& rows) {
    std::size_t width = 10;
    for (const auto& row : rows)
        width = std::max(width, row.name.size());
    std::string text;
    for (const auto& [kind, title] : {std::pair(ActivityKind::kernel, "Kernel"),
                                      {ActivityKind::transfer, "Transfer"},
                                      {ActivityKind::build, "Build"}}) {
        const bool moves = kind == ActivityKind::transfer;
        if (std::ranges::count(rows, kind, &ProfileRow::kind) != 0)
            text += fmt::format("{:{}} {:>9} {:>12} {:>12}{}\n", title, width + 2, "calls",
                                "total ms", "mean us", moves ? "         bytes     GB/s" : "");
        for (const auto& row : rows) {
            if (row.kind != kind)
                continue;
            const auto total = static_cast<double>(row.total.count());
            const auto timed = std::max<std::uint64_t>(row.calls - row.invalid, 1);
            text += fmt::format("  {:{}} {:9} {:12.3f} {:12.1f}", row.name, width, row.calls,
                                total / 1e6, total / 1e3 / static_cast<double>(timed));
            if (moves)
                text += fmt::format(" {:13} {:8.2f}", row.bytes,
                                    total > 0 ? static_cast<double>(row.bytes) / total : 0);
            text += row.invalid == 0 ? "\n" : fmt::format("  ({} not timed)\n", row.invalid);
            if (!row.variant.empty())
                text += fmt::format("      {}\n", row.variant);
        }
    }
    return text;
}

void start_trace(const std::filesystem::path& file, Caller caller) {
    stop_trace(caller);
    LockedOutlets()->trace.emplace(file, caller);
}

void stop_trace(Caller caller) {
    if (detail::forked())
        detail::require_driver(caller); // throws: the file is the parent's
    detail::retire_everywhere();
    if (const auto problem = LockedOutlets()->close_trace(); !problem.empty())
        throw Error(CL_OUT_OF_RESOURCES, problem, caller);
}

void set_log_hook(std::function<void(const Activity&)> hook) {
    detail::retire_everywhere();
    LockedOutlets()->hook.swap(hook); // the old one goes after the lock, as it may hold an engine
}

} // namespace clinch::inline v1
