// The one way onto a queue: it orders, enqueues, retries and records.
#pragma once

#include "queue/state.hpp"

#include <span>

namespace clinch::detail {

struct Command {
    enum class Role : std::uint8_t { helper, transfer, kernel }; // helpers are not recorded

    const char* name;
    Role role = Role::helper;
    std::size_t bytes = 0;
    std::span<Use* const> uses = {};
    std::span<const Event> after = {};
    bool blocking = false;
    bool want_event = false;
    cl_event first = nullptr;              // the first of several commands that make one activity
    std::shared_ptr<const void> keep = {}; // lives until the command has ended
};

// The arguments that every clEnqueue function takes.
struct Slot {
    cl_command_queue queue;
    cl_bool blocking;
    cl_uint count;
    const cl_event* waits;
    cl_event* event;
};

// A borrowed `cl_int(const Slot&)`.
class Enqueue {
public:
    template <class Function>
    Enqueue(const Function& function)
        : function_(&function), call_([](const void* f, const Slot& slot) -> cl_int {
              return (*static_cast<const Function*>(f))(slot);
          }) {}
    cl_int operator()(const Slot& slot) const { return call_(function_, slot); }

private:
    const void* function_;
    cl_int (*call_)(const void*, const Slot&);
};

// Returns the command's event if one was made, which `want_event` ensures.
std::shared_ptr<EventState> submit(QueueState& queue, const Command& command, Enqueue enqueue,
                                   Caller caller);

// A command that does nothing, in the place of work of no size.
Event submit_nothing(QueueState& queue, std::span<const Event> after, Caller caller);

// What a failed command was put behind and is still to end.
std::vector<std::shared_ptr<EventState>> running_behind(const EventState& failed);

// Waits for the last command on a piece of memory.
void wait_for_use(ContextState& context, const Use& use, Caller caller);

// Empties the context's pools if the code says that memory ran out. Returns whether it does.
bool relieve(ContextState& context, cl_int code);

} // namespace clinch::detail
