#pragma once

#include <clinch/driver/error.hpp>

#include <cstdint>
#include <string>
#include <vector>

namespace clinch::inline v1 {

/// How far loading OpenCL got.
enum class DriverState : std::uint8_t {
    loaded,    ///< A library is open. It may still have no device.
    not_found, ///< There is no library.
    unusable,  ///< A library is there and cannot be used.
};

/// The outcome of loading OpenCL.
struct DriverStatus {
    DriverState state = DriverState::not_found; ///< How far it got.
    std::string path;                           ///< The library that was opened or refused.
    std::string message;                        ///< Each attempt, one a line.
};

/// Loads OpenCL if that has not happened yet, and says how it went. Never throws for a driver.
CLINCH_API const DriverStatus& driver_status();

namespace detail {
CLINCH_API cl_platform_id platform_of(cl_device_id object);
CLINCH_API cl_platform_id platform_of(cl_context object);
CLINCH_API cl_platform_id platform_of(cl_command_queue object);
CLINCH_API cl_platform_id platform_of(cl_mem object);
CLINCH_API cl_platform_id platform_of(cl_program object);
CLINCH_API cl_platform_id platform_of(cl_kernel object);
CLINCH_API void require_version(cl_platform_id platform, int since, const char* name,
                                Caller caller);
[[noreturn]] CLINCH_API void throw_missing(const char* name, Caller caller);
} // namespace detail

/// One function of the C API. Calling one that the library or the platform lacks is an `Error`.
template <int Since, class Signature>
struct EntryPoint;

/// @copydoc EntryPoint
template <int Since, class Result, class... Args>
struct EntryPoint<Since, Result(Args...)> {
    const char* name;                                ///< The function's name.
    Result(CL_API_CALL* pointer)(Args...) = nullptr; ///< Its address, or null.

    /// Whether the library has the function.
    explicit operator bool() const noexcept { return pointer != nullptr; }

    /// Calls the function.
    Result operator()(Args... args, Caller caller = {}) const {
        if (pointer == nullptr)
            detail::throw_missing(name, caller);
        // A loader jumps through the platform's table unchecked, and an old table is too short.
        if constexpr (Since > 120)
            detail::require_version(
                [](auto object, auto...) { return detail::platform_of(object); }(args...), Since,
                name, caller);
        return pointer(args...);
    }
};

/// Every core entry point through OpenCL 3.0, under its own name.
struct Api {
/// @cond
#define CLINCH_ENTRY(function, since, ...) EntryPoint<since, __VA_ARGS__> function{#function};
#include <clinch/driver/entry_points.def>
    /// @endcond
};

/// The C API, loaded on first use. Throws if there is no usable library.
CLINCH_API const Api& api(Caller caller = {});

} // namespace clinch::inline v1
