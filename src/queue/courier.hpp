// The one thread that runs users' callbacks. A driver's own threads only wake it: they may not
// wait, release or enqueue, and for a failed command some never call, or report success.
#pragma once

#include "queue/command.hpp"

#include <chrono>

namespace clinch::inline v1::detail {

// Throws if the system has no thread to give.
void start_courier();
// Sleeps while the thread is far behind, unless it is stuck, perhaps waiting for this very one.
void wait_for_room();
// Runs a job on the thread, after those posted before, and drops what it throws.
void post(std::function<void()> job);
// The same at a later time, unless the program has exited by then.
void post_at(std::chrono::steady_clock::time_point time, std::function<void()> job);
// Sees to it that an issued event's end is noticed, though nobody waits for it.
void watch(const EventPointer& event);
// Whether this is that thread.
bool in_callback() noexcept;
// Waits until the jobs so far have run. Returns whether there were any.
bool wait_for_courier(std::chrono::steady_clock::time_point deadline);
// At exit: no job starts after this.
void stop_courier();

} // namespace clinch::inline v1::detail
