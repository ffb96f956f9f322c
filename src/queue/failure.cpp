// How a failure spreads, and how it is told.
#include "queue/records.hpp"

#include <fmt/ranges.h>

#include <algorithm>

namespace clinch::inline v1::detail {
namespace {

std::string title_of(const EventState& event) {
    return fmt::format("{}{}", event.role == Command::Role::kernel ? "kernel " : "", event.name);
}

// The first failure of those that led to this one.
std::string cause_of(const EventState& event) {
    if (const char* why = event.why_failed)
        return why;
    const Failure& failure = *event.failure;
    return !failure.cause.empty()
               ? failure.cause
               : fmt::format("{} failed with {}", title_of(event), error_name(failure.code));
}

void mark_thrown(Failure& failure, Chores& chores) {
    failure.thrown = true;
    for (const auto& each : failure.sources) {
        if (EventPointer source = each.lock()) {
            source->failure->named = true;
            chores.dropped.push_back(std::move(source));
        }
    }
}

} // namespace

void inherit_failure(EventState& event) {
    if (event.failure)
        return;
    for (const auto& [earlier, shares_failure] : event.follows) {
        if (!shares_failure || !earlier->failure)
            continue;
        if (!event.failure)
            event.failure = {.code = CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST,
                             .cause = cause_of(*earlier)};
        event.failure->sources.push_back(earlier);
    }
}

void heed_report(EventState& event) {
    const Report& report = *event.report;
    if (report.numbers.front() == 0)
        return;
    std::string message = report.message;
    for (const cl_long number : std::span(report.numbers).subspan(1))
        if (const std::size_t at = message.find("{}"); at != std::string::npos)
            message.replace(at, 2, std::to_string(number));
    const Error error(CL_INVALID_VALUE, message, report.caller);
    event.failure = {
        .code = error.code(), .cause = error.what(), .refusal = std::make_exception_ptr(error)};
}

// Commands with no event pass no failure on, so without this a wait for a later one would return
// results that rest on the failed one's.
void throw_reported(const EventState& event, Caller caller) {
    if (!event.lane)
        return;
    Chores chores;
    std::unique_lock lock(event.scheduler->mutex);
    const auto& failures = event.lane->failures;
    const auto found = std::ranges::find_if(failures, [&](const EventPointer& each) {
        return each->report && each->number <= event.number && has_untold_failure(*each);
    });
    if (found == failures.end())
        return;
    const EventPointer failed = *found; // NOLINT(*-copy-initialization): it outlives the lock
    for (const EventPointer& each : failures)
        if (each->number <= event.number &&
            (each->report || each->failure->cause == failed->failure->cause))
            mark_thrown(*each->failure, chores);
    lock.unlock();
    throw_failure(*failed, caller);
}

bool has_untold_failure(const EventState& event) {
    return event.failure && !event.failure->thrown &&
           (event.held() || event.number > event.lane->told);
}

void note_failure(Lane& lane, const EventPointer& event, Chores& chores) {
    // One is enough for a wait to throw, and `told` covers the others.
    constexpr std::size_t most = 64;
    if (lane.closed)
        return;
    std::erase_if(lane.failures, [&](const EventPointer& each) {
        if (has_untold_failure(*each))
            return false;
        chores.dropped.push_back(each);
        return true;
    });
    if (lane.failures.size() < most)
        lane.failures.push_back(event);
    lane.last_failed = std::max(lane.last_failed, event->number);
}

void settle(Lane& lane, Caller caller) {
    Chores chores;
    std::unique_lock lock(lane.scheduler->mutex);
    drop_parcels(lane);
    if (!lane.pending.empty()) {
        lock.unlock();
        retire(lane);
        lock.lock();
    }
    if (lane.failures.empty())
        return;
    const std::vector<EventPointer> failures = std::exchange(lane.failures, {});
    const auto first = std::ranges::find_if(
        failures, [](const EventPointer& event) { return has_untold_failure(*event); });
    for (const EventPointer& event : failures)
        mark_thrown(*event->failure, chores);
    // Out of order, a command with a lower number may still be running, and fail later.
    if (lane.in_order || lane.pending.empty())
        lane.told = lane.last_failed;
    lock.unlock();
    if (first != failures.end())
        throw_failure(**first, caller);
}

void throw_failure(EventState& event, Caller caller) {
    Chores chores;
    std::unique_lock lock(event.scheduler->mutex);
    mark_thrown(*event.failure, chores);
    const Failure failure = *event.failure;
    lock.unlock();
    if (failure.refusal)
        std::rethrow_exception(failure.refusal);
    if (event.lane)
        throw_failure(*event.lane, failure.code, title_of(event), caller, failure.cause);
    if (event.why_failed != nullptr)
        throw Error(failure.code, cause_of(event), caller);
    throw_failure(failure.code, event.name, caller);
}

void throw_failure(Lane& lane, cl_int code, std::string_view tried, Caller caller,
                   std::string_view cause) {
    std::unique_lock lock(lane.scheduler->mutex);
    const auto last_kernels = lane.last_kernels;
    lock.unlock();
    constexpr cl_int nvidia_kernel_fault = -9999;
    const auto launched = std::span(last_kernels.begin(), std::ranges::find(last_kernels, nullptr));
    std::string more;
    if (!cause.empty())
        more = fmt::format("; {}", cause);
    else if (code == CL_MEM_OBJECT_ALLOCATION_FAILURE)
        more = fmt::format("; it has {} in all, and the pool is already emptied",
                           format_bytes(lane.device.global_memory()));
    else if (!launched.empty() && (code == nvidia_kernel_fault || code == CL_OUT_OF_RESOURCES ||
                                   code == CL_INVALID_COMMAND_QUEUE ||
                                   code == CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST))
        more =
            fmt::format("; the last kernels launched, newest first: {}", fmt::join(launched, ", "));
    fail(code, caller, "{} failed on {}: {}{}", tried, lane.device.name(), error_meaning(code),
         more);
}

} // namespace clinch::inline v1::detail
