// A small OpenCL driver for tests. Commands run at once, on the host.
//
// FAKE_OPENCL describes its machine in JSON; every key is optional:
//   {"on_list": "crash" | "hang", "platforms": [{"name", "version", "suffix", "list_error": code,
//     "devices": [{"name", "type": "gpu" | "cpu" | "accelerator", "units", "memory", "unified",
//       "available", "compiler", "version", "driver", "extensions", "uuid": byte, "bus": number,
//       "twice": listed twice, "silent": [queries that it does not answer],
//       "context_error": code, "build_error": code, "launch_error": code}]}]}
// Without it there is one platform with one discrete GPU.
//
// Its compiler reads `kernel void name(...)` headers of built-in types. A kernel named `increment`
// adds 1 to the ints of its first argument; others do nothing.
#pragma once

#define CL_TARGET_OPENCL_VERSION 300
#define CL_USE_DEPRECATED_OPENCL_1_2_APIS
#include <CL/cl_icd.h>

#include <cstring>
#include <map>
#include <mutex>
#include <string>
#include <string_view>
#include <vector>

namespace fake {

const cl_icd_dispatch& dispatch();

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

// Every handle points to one of these, whose first member the loader jumps through.
struct Object {
    const cl_icd_dispatch* table = &dispatch();
    Answers answers;
    long references = 1;
    std::vector<Object*> children; // a platform's devices
    Object* parent = nullptr;      // retained
    Object* device = nullptr;
    std::map<std::string, cl_int> errors; // of a platform or device
    std::string bytes;                    // a buffer's contents, or a program's text
    char* data = nullptr;
    std::vector<Answers> parameters; // a kernel's
    std::vector<Object*> arguments;
};

struct State {
    std::recursive_mutex mutex;
    std::map<std::string, long, std::less<>> counts; // of calls, and of what else happened
    std::string failing;                             // a function, or "*" for any
    long countdown = 0, repeats = 0;
    cl_int failure = CL_SUCCESS;
};
State& state();

// Counts a call, and holds the driver's lock for it. `code` is set if it is to fail.
struct Call {
    explicit Call(std::string_view name);
    std::scoped_lock<std::recursive_mutex> lock;
    cl_int code = CL_SUCCESS;
};

inline Object* object(const void* handle) {
    return static_cast<Object*>(const_cast<void*>(handle));
}

void add_machine_functions(cl_icd_dispatch& table);
void add_object_functions(cl_icd_dispatch& table);

} // namespace fake

// Starts a function of the table that returns a code.
#define FAKE_CALL(name)                                                                            \
    const fake::Call call(#name);                                                                  \
    if (call.code != CL_SUCCESS)                                                                   \
    return call.code
