#pragma once

#include <clinch/driver/error.hpp>
#include <clinch/driver/time.hpp>

#include <cstdint>
#include <filesystem>
#include <functional>
#include <vector>

namespace clinch::inline v1 {

/// The sorts of work that are recorded.
enum class ActivityKind : std::uint8_t { kernel, transfer, build };

/// One finished launch, transfer or build.
struct Activity {
    ActivityKind kind;                           ///< Its sort.
    std::string_view name;                       ///< The kernel, transfer kind or source.
    std::string_view track;                      ///< The queue or host thread that it ran on.
    std::chrono::steady_clock::time_point start; ///< When it began, on the host's clock.
    std::chrono::nanoseconds duration;           ///< How long it ran.
    std::size_t bytes;                           ///< What a transfer moved.
    bool valid; ///< False if it failed or had no sane time stamps; its duration is 0.
    /// For a build: "compiled", "from the cache", "reused" or "failed". For a launch of a kernel
    /// that is tuned: which variant ran, why, and what it gains.
    std::string_view note;
};

/// The sums for one kernel, transfer kind or source.
struct ProfileRow {
    ActivityKind kind;              ///< Its sort.
    std::string name;               ///< Its name.
    std::uint64_t calls;            ///< How often it ran.
    std::uint64_t invalid;          ///< The calls that are left out of the time and the bytes.
    std::chrono::nanoseconds total; ///< The time of all calls.
    std::uint64_t bytes;            ///< The bytes of all calls.
    std::string variant = {};       ///< For a kernel, the last of its launches' notes.
};

/// Starts summing up time, from zero, as `CLINCH_PROFILE=1` does.
CLINCH_API void start_profile();
/// The sums of the commands that have ended, the longest first.
CLINCH_API std::vector<ProfileRow> profile();
/// Stops summing up, and returns the sums.
CLINCH_API std::vector<ProfileRow> stop_profile();
/// The sums as a table: calls, total and mean time, bytes and GB/s.
CLINCH_API std::string to_string(const std::vector<ProfileRow>& rows);

/// Starts writing a timeline in Chrome trace format, as `CLINCH_TRACE` does.
CLINCH_API void start_trace(const std::filesystem::path& file, Caller caller = {});
/// Ends the timeline with the commands that have ended. Throws if it could not all be written.
CLINCH_API void stop_trace(Caller caller = {});

/// Calls `hook` for each activity, one at a time, from any thread that uses Clinch; an empty
/// function removes it. The hook must not call Clinch, and what it throws is dropped.
CLINCH_API void set_log_hook(std::function<void(const Activity&)> hook);

} // namespace clinch::inline v1
