// Putting the fake driver in, and steering it. Use it only after IN_NEW_PROCESS().
#pragma once

#include "support/support.hpp"
#include "support/waiting.hpp"

#ifdef _WIN32
#include <windows.h>
#else
#include <dlfcn.h>
#endif

namespace testing_support {

inline constexpr std::string_view increment_source =
    "kernel void increment(global int* data) { data[get_global_id(0)] += 1; }";

inline void use_fake(const std::string& machine = "{}") {
    set_env("CLINCH_DRIVER", FAKE_DRIVER);
    set_env("CLINCH_DEVICE", "");
    set_env("FAKE_OPENCL", machine);
}

// Commands run later, on the driver's threads. `keys` are more keys, each with a comma after it.
inline void use_deferred_fake(const std::string& keys = "") {
    use_fake('{' + keys + R"("deferred":true})");
}

// One platform with these devices.
inline void use_fake_devices(const std::string& devices) {
    use_fake(R"({"platforms":[{"devices":[)" + devices + "]}]}");
}

template <class Function>
Function* fake_function(const char* name) {
#ifdef _WIN32
    return reinterpret_cast<Function*>(
        reinterpret_cast<void*>(GetProcAddress(LoadLibraryA(FAKE_DRIVER), name)));
#else
    return reinterpret_cast<Function*>(dlsym(dlopen(FAKE_DRIVER, RTLD_LAZY), name));
#endif
}

inline std::int64_t& fake_count(const char* name) {
    return *fake_function<std::int64_t*(const char*)>("fake_count")(name);
}

// A count, while other threads are at work.
inline long fake_get(const char* name) {
    return fake_function<long(const char*)>("fake_get")(name);
}

inline void fake_set(const char* name, long value) {
    fake_function<void(const char*, long)>("fake_set")(name, value);
}

inline void fake_fail(const char* function, cl_int code, long times = 1, long skip = 0) {
    fake_function<void(const char*, long, long, cl_int)>("fake_fail")(function, skip, times, code);
}

// Call it once all handles have gone.
inline void expect_clean_fake() {
    EXPECT_TRUE(eventually([] { return fake_get("live") == 0; }))
        << fake_get("live") << " handles are alive";
    EXPECT_EQ(fake_get("faults"), 0);
}

} // namespace testing_support
