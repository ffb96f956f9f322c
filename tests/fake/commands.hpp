// The fake's commands. All of this is used under the driver's lock.
#pragma once

#include "fake.hpp"

#include <climits>

namespace fake {

struct Use {
    Object* buffer;
    std::size_t at, size;
    bool writes;
};

// What a command does.
struct Job {
    cl_command_type type = CL_COMMAND_USER;
    std::vector<Use> uses{};
    std::function<void()> work{};
    Object* kernel = nullptr;
    long nanoseconds = 1000; // on the fake's clock
    cl_int outcome = CL_COMPLETE;
};

// The arguments that every clEnqueue function has.
struct Request {
    cl_command_queue queue;
    cl_uint count;
    const cl_event* waits;
    cl_event* event;
    cl_bool blocking = CL_FALSE;
};

// A deferred command or a user event. None is ever freed, so that order can be traced through them.
struct Command {
    static constexpr long never = LONG_MAX;

    Job job;
    Lane* lane = nullptr;
    Object* event = nullptr;
    cl_int status = CL_QUEUED;
    std::vector<Command*> waits;  // its wait list
    std::vector<Command*> before; // those, and what its queue puts first
    std::vector<Object*> retained;
    std::vector<std::function<void(cl_int)>> callbacks;

    // Moments, from `next_moment()`.
    long made = 0;
    long follows = 0;    // it starts after all that the host had synchronised with by this one
    long known = never;  // when the host synchronised with its end
    bool polled = false; // a query has told of its end, which is no synchronisation

    bool ended() const { return status <= CL_COMPLETE; }
};

// queues.cpp
cl_int enqueue(const Request& request, Job job);
void flush(Lane& lane);

// events.cpp
Command& new_command(Job job);
Object* new_event(Object* queue, const Job& job, cl_int status);
// Sets the status, and calls back without the lock.
void end(Command& command, cl_int status);
// Flushes the command's own queue and no other. Returns the code for a blocking call.
cl_int wait_for(Command& command);

// order.cpp
long next_moment();
void synchronise_with(Command& command);
void check_wait_list(const Command& command);
// Call it as the command starts.
void check_uses(Command& command);

// buffers.cpp
// The specification leaves it undefined to use a buffer while it, its parent or one of its
// sub-buffers is mapped for writing. Such uses are counted. Returns its bytes.
char* use(const void* handle);

} // namespace fake
