#include "driver/serial.hpp"

#include "driver/process.hpp"

#include <mutex>

namespace clinch::inline v1::detail {
namespace {

// Recursive, since the driver runs callbacks inside a call and they may call it again.
struct DriverTurn : std::recursive_mutex {};

template <auto Member>
void take_turns(Api& table) {
    static const auto real = (table.*Member).pointer;
    if (real != nullptr)
        (table.*Member).pointer = [](auto... args) {
            const std::scoped_lock lock(immortal<DriverTurn>());
            return real(args...);
        };
}

} // namespace

void serialise_calls(Api& table) {
    // A thread that waits for a user event has the turn, so ending the event must not need it.
    const auto end_user_event = table.clSetUserEventStatus;
#define CLINCH_ENTRY(function, ...) take_turns<&Api::function>(table);
#include <clinch/driver/entry_points.def>
    table.clSetUserEventStatus = end_user_event;
}

} // namespace clinch::inline v1::detail
