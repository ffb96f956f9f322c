// A small OpenCL driver for tests. Commands run on the host: at once, unless they are deferred.
//
// FAKE_OPENCL describes its machine in JSON; every key is optional:
//   {"on_list": "crash" | "hang", "icd": "1" | "1 and 2" | "2",
//    "platforms": [{"name", "version", "suffix", "list_error": code,
//     "devices": [{"name", "vendor", "type": "gpu" | "cpu" | "accelerator", "units", "memory",
//       "unified", "available", "compiler", "linker", "spirv", "svm": "coarse" | "fine", "version",
//       "driver", "extensions", "uuid": byte, "bus": number, "address_bits", "max_group",
//       "twice": listed twice, "silent": [queries that it does not answer],
//       "context_error": code, "build_error": code, "launch_error": code}]}]}
// Without it there is one platform with one discrete GPU. More keys make a device play a vendor's:
//   "capability": [major, minor]  NVIDIA's compute capability
//   "simds": [count, width]       what AMD says that a compute unit has
//   "sub_groups": [sizes]         Intel's sub-group sizes
//   "max_group_amd": size         ROCm's true limit, which only a kernel that requires its group
//                                 may reach; with a group given, a range must fit 32 bits
//   "lists_first_device": true    a program lists the kernels of its first device, as on Intel GPUs
//   "renames": [names]            kernels of these names get the prefix _cl_, as on PoCL
//
// Its compiler reads `kernel void name(...)` headers of built-in types, and reqd_work_group_size
// with three numbers before the name. SPIR-V is read as such text too. launches.cpp has the kernels
// that it knows by name; others do nothing. A build waits while the count "stall_builds" is set,
// and variants are not launched while "refuse_variants" is.
//
// These keys go beside "platforms":
//   "deferred": true              a thread for each queue runs its commands, once they are flushed;
//                                 queues may be out of order
//   "seed": number                for those threads' delays and choices
//   "failed_callbacks": "never" | "success"   what the callbacks of a failed event hear
//   "failure_spreads": true       a failed command fails all that its queue then holds
//   "keeps_bytes_apart": true     a command uses only its own bytes of a buffer, not all of it
// With deferred commands, it prints and counts as "faults": conflicting uses of the same bytes that
// nothing orders, and an event in a wait list that the host knows to have failed.
#pragma once

#define CL_TARGET_OPENCL_VERSION 300
#define CL_USE_DEPRECATED_OPENCL_1_2_APIS
#include <CL/cl_icd.h>

#include <condition_variable>
#include <cstdint>
#include <cstring>
#include <functional>
#include <map>
#include <mutex>
#include <set>
#include <string>
#include <string_view>
#include <vector>

namespace fake {

const cl_icd_dispatch& dispatch();

// What a driver of cl_khr_icd 2 puts in two slots of its table.
constexpr auto icd2_tag =
    static_cast<std::intptr_t>(sizeof(void*) == 4 ? 0x434C3331 : 0x4F50454E434C3331);

// Every handle points to one of these. A loader jumps through the table, or if that has the tag,
// through what it has given as the data.
struct Head {
    const cl_icd_dispatch* table;
    void* dispatch_data;
};
// What new objects start with.
Head& head();
void set_dispatch_data(void* data);

// The answers to an object's queries.
struct Answers : std::map<cl_uint, std::string> {
    template <class T>
    void set(cl_uint query, const T& value) {
        // NOLINTNEXTLINE(bugprone-sizeof-expression): T may be a handle
        (*this)[query].assign(reinterpret_cast<const char*>(&value), sizeof(T));
    }
    void text(cl_uint query, const std::string& value) { (*this)[query] = value + '\0'; }
    template <class T>
    T get(cl_uint query) const {
        T value{};
        // NOLINTNEXTLINE(bugprone-sizeof-expression)
        at(query).copy(reinterpret_cast<char*>(&value), sizeof(T));
        return value;
    }
    cl_int answer(cl_uint query, std::size_t room, void* out, std::size_t* size) const;
};

struct Command;
struct Lane;

struct Object {
    Head start = head();
    Answers answers;
    long references = 1;
    std::vector<Object*> children;        // the devices of a platform, a context or a program
    Object* parent = nullptr;             // retained
    Object* device = nullptr;             // of a program: the one that it was built for
    std::map<std::string, cl_int> errors; // and habits, of a platform or device
    std::string bytes;                    // a buffer's contents, or a program's text
    char* data = nullptr;
    std::vector<Answers> parameters; // a kernel's
    std::vector<Object*> arguments;
    std::vector<cl_uint> numbers;
    char* host = nullptr;       // of a buffer: the user's memory, of which `data` is a copy
    Command* command = nullptr; // of an event that need not have ended when it was made
    Lane* lane = nullptr;       // of a queue whose commands are deferred
    std::function<void()> on_release;
};

struct Settings {
    bool deferred = false, failure_spreads = false;
    unsigned seed = 0;
    std::string failed_callbacks;
    bool keeps_bytes_apart = false;
};

struct State {
    std::recursive_mutex mutex;
    std::condition_variable_any changed;
    Settings settings;
    std::map<std::string, std::int64_t, std::less<>> counts; // of calls, and of what else happened
    std::set<const Object*> mapped;                          // for writing
    std::string failing;                                     // a function, or "*" for any
    long countdown = 0, repeats = 0;
    cl_int failure = CL_SUCCESS;
};
State& state();

// Lets go of the driver's lock meanwhile, which the caller must hold just once.
template <class Condition>
void wait_until(Condition condition) {
    state().changed.wait(state().mutex, condition);
}

// Counts a call, and holds the driver's lock for it. `code` is set if it is to fail.
struct Call {
    explicit Call(std::string_view name);
    std::scoped_lock<std::recursive_mutex> lock;
    cl_int code = CL_SUCCESS;
};

inline Object* object(const void* handle) {
    return static_cast<Object*>(const_cast<void*>(handle));
}

// Runs `fill` on a new object. It returns the code of the call.
template <class Handle, class Fill>
Handle create(const char* function, const void* parent, cl_int* code_out, Fill fill) {
    const Call call(function);
    Object made;
    made.parent = object(parent);
    made.device = parent != nullptr ? made.parent->device : nullptr;
    const cl_int code = call.code != CL_SUCCESS ? call.code : fill(made);
    if (code_out != nullptr)
        *code_out = code;
    if (code != CL_SUCCESS)
        return nullptr;
    ++state().counts["live"];
    if (parent != nullptr)
        ++made.parent->references;
    auto* kept = new Object(std::move(made));
    kept->data = kept->data != nullptr ? kept->data : kept->bytes.data();
    return reinterpret_cast<Handle>(kept);
}

cl_int release(Object* o);

void add_machine_functions(cl_icd_dispatch& table);
void add_object_functions(cl_icd_dispatch& table);
void add_queue_functions(cl_icd_dispatch& table);
void add_event_functions(cl_icd_dispatch& table);
void add_buffer_functions(cl_icd_dispatch& table);
void add_svm_functions(cl_icd_dispatch& table);
void add_launch_functions(cl_icd_dispatch& table);

} // namespace fake

// Starts a function of the table that returns a code.
#define FAKE_CALL(name)                                                                            \
    const fake::Call call(#name);                                                                  \
    if (call.code != CL_SUCCESS)                                                                   \
    return call.code
