#include "queue/recorder.hpp"

#include "device/rank.hpp"
#include "driver/fail.hpp"
#include "queue/trace.hpp"

#include <algorithm>

namespace clinch {
namespace detail {
namespace {

std::atomic<bool> listening{false};

struct Recorder {
    std::mutex mutex;
    bool opened = false, profiling = false, print_at_exit = false;
    std::map<std::pair<ActivityKind, std::string>, ProfileRow> rows;
    std::optional<Trace> trace;
    std::function<void(const Activity&)> hook;

    void add(const Activity& activity) {
        if (profiling) {
            ProfileRow& row = rows[{activity.kind, std::string(activity.name)}];
            if (row.calls++ == 0) {
                row.kind = activity.kind;
                row.name = activity.name;
            }
            row.invalid += activity.valid ? 0 : 1;
            row.total += activity.duration;
            row.bytes += activity.valid ? activity.bytes : 0;
        }
        if (trace)
            trace->add(activity);
        if (hook)
            best_effort([&] { hook(activity); });
    }

    std::string close_trace() {
        std::string problem = trace ? trace->close() : "";
        trace.reset();
        return problem;
    }
};

// The recorder, locked. Letting go of it publishes whether anyone listens.
class Locked {
public:
    Locked() : lock_(recorder_.mutex) {}
    ~Locked() { listening = recorder_.profiling || recorder_.trace || recorder_.hook; }
    Recorder* operator->() const { return &recorder_; }

private:
    Recorder& recorder_ = immortal<Recorder>();
    std::scoped_lock<std::mutex> lock_;
};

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
    const Locked recorder;
    if (recorder->opened)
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
        recorder->profiling = recorder->print_at_exit = true;
    recorder->opened = true;
}

void close_recorder() {
    if (Locked()->print_at_exit)
        std::fputs(to_string(profile()).c_str(), stderr);
    const Locked recorder;
    recorder->hook = nullptr;
    if (const auto problem = recorder->close_trace(); !problem.empty())
        std::fputs(("clinch: " + problem + '\n').c_str(), stderr);
}

void record(const Pending& command, cl_int status) {
    if (!command.recorded)
        return;
    using std::chrono::nanoseconds;
    const EventState& event = *command.event;
    Activity activity{event.is_kernel ? ActivityKind::kernel : ActivityKind::transfer,
                      event.name,
                      event.track->name,
                      command.enqueued,
                      {},
                      command.bytes,
                      false,
                      {}};
    const auto span = status == CL_COMPLETE ? event.span() : std::nullopt;
    const Locked recorder;
    if (span) {
        // One offset for the whole track keeps its commands from overlapping by jitter.
        auto& offset = event.track->clock_offset;
        if (!offset) {
            cl_ulong queued = 0;
            loaded_api().clGetEventProfilingInfo(event.handle.get(), CL_PROFILING_COMMAND_QUEUED,
                                                 sizeof queued, &queued, nullptr);
            offset = command.enqueued.time_since_epoch() -
                     nanoseconds(queued != 0 ? queued : span->first);
        }
        activity.start = Clock::time_point(*offset + nanoseconds(span->first));
        activity.duration = nanoseconds(span->second - span->first);
        activity.valid = true;
    }
    recorder->add(activity);
}

void record_build(std::string_view name, Clock::time_point start, std::string_view note) {
    if (!recording())
        return;
    static std::atomic<int> threads{0};
    thread_local const int thread = ++threads;
    const auto track = fmt::format("host thread {}", thread);
    Locked()->add({ActivityKind::build, name, track, start, Clock::now() - start, 0, true, note});
}

} // namespace detail

using detail::Locked;

void start_profile() {
    detail::retire_everywhere();
    const Locked recorder;
    recorder->rows.clear();
    recorder->profiling = true;
}

std::vector<ProfileRow> profile() {
    detail::retire_everywhere();
    std::vector<ProfileRow> rows;
    const Locked recorder;
    rows.reserve(recorder->rows.size());
    for (const auto& entry : recorder->rows)
        rows.push_back(entry.second);
    std::ranges::sort(rows, std::greater(), &ProfileRow::total);
    return rows;
}

std::vector<ProfileRow> stop_profile() {
    auto rows = profile();
    Locked()->profiling = false;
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
        }
    }
    return text;
}

void start_trace(const std::filesystem::path& file, Caller caller) {
    stop_trace(caller);
    Locked()->trace.emplace(file, caller);
}

void stop_trace(Caller caller) {
    if (detail::forked())
        api(caller); // throws: the file is the parent's
    detail::retire_everywhere();
    if (const auto problem = Locked()->close_trace(); !problem.empty())
        throw Error(CL_OUT_OF_RESOURCES, problem, caller);
}

void set_log_hook(std::function<void(const Activity&)> hook) {
    detail::retire_everywhere();
    Locked()->hook.swap(hook); // the old one goes after the lock, as it may hold an engine
}

} // namespace clinch
