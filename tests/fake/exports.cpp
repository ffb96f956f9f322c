// What the fake's library exports: the way in for a loader, and the controls for tests.
#include "fake.hpp"

#ifdef _WIN32
#define EXPORT extern "C" __declspec(dllexport)
#else
#define EXPORT extern "C" __attribute__((visibility("default")))
#endif

// NOLINTBEGIN(readability-identifier-naming, readability-inconsistent-declaration-parameter-name)
#ifndef AS_LOADER
namespace {

void* CL_API_CALL function_address(cl_platform_id /*platform*/, const char* wanted) {
#define CLINCH_ENTRY(name, ...)                                                                    \
    if (std::string_view(wanted) == #name)                                                         \
        return reinterpret_cast<void*>(fake::dispatch().name);
#include <clinch/driver/entry_points.def>
    return nullptr;
}

cl_int CL_API_CALL take_dispatch_data(cl_platform_id /*platform*/, void* data) {
    fake::set_dispatch_data(data);
    return CL_SUCCESS;
}

} // namespace

namespace exported {
EXPORT void* CL_API_CALL fake_lookup(const char* name) asm("clGetExtensionFunctionAddress");
void* CL_API_CALL fake_lookup(const char* name) {
    const std::string_view wanted = name;
    if (wanted == "clIcdGetPlatformIDsKHR")
        return reinterpret_cast<void*>(fake::dispatch().clGetPlatformIDs);
    if (wanted == "clIcdGetFunctionAddressForPlatformKHR")
        return reinterpret_cast<void*>(function_address);
    if (wanted == "clIcdSetPlatformDispatchDataKHR")
        return reinterpret_cast<void*>(take_dispatch_data);
    return wanted == "clGetPlatformInfo"
               ? reinterpret_cast<void*>(fake::dispatch().clGetPlatformInfo)
               : nullptr;
}
} // namespace exported
#else
// Each name through 1.2 passes on its first nine arguments, which is enough for discovery.
using Word = std::intptr_t;
#define WORDS(type) type a, type b, type c, type d, type e, type f, type g, type h, type i
#define FORWARD(name)                                                                              \
    EXPORT Word forward_##name(WORDS(Word)) asm(#name);                                            \
    Word forward_##name(WORDS(Word)) {                                                             \
        return reinterpret_cast<Word (*)(WORDS(Word))>(                                            \
            reinterpret_cast<void*>(fake::dispatch().name))(WORDS());                              \
    }
#define SINCE_0(name)
#define SINCE_100(name) FORWARD(name)
#define SINCE_110(name) FORWARD(name)
#define SINCE_120(name) FORWARD(name)
#define SINCE_200(name)
#define SINCE_210(name)
#define SINCE_220(name)
#define SINCE_300(name)
#define CLINCH_ENTRY(name, since, ...) SINCE_##since(name)
#include <clinch/driver/entry_points.def>
#endif
// NOLINTEND(readability-identifier-naming, readability-inconsistent-declaration-parameter-name)

// Lets `skip` calls of a function ("*" for any) pass, then fails `times` of them.
EXPORT void fake_fail(const char* function, long skip, long times, cl_int code) {
    fake::State& state = fake::state();
    const std::scoped_lock lock(state.mutex);
    state.failing = function;
    state.countdown = skip;
    state.repeats = times;
    state.failure = code;
}

// The calls of a function, or "live" handles, "event"s made and so on. Tests may set some.
EXPORT std::int64_t* fake_count(const char* name) {
    const std::scoped_lock lock(fake::state().mutex);
    return &fake::state().counts[name];
}

// The same under the driver's lock, for when other threads are at work.
EXPORT long fake_get(const char* name) {
    const std::scoped_lock lock(fake::state().mutex);
    return static_cast<long>(fake::state().counts[name]);
}

EXPORT void fake_set(const char* name, long value) {
    const std::scoped_lock lock(fake::state().mutex);
    fake::state().counts[name] = value;
    fake::state().changed.notify_all();
}
