#pragma once

#include <clinch/driver/khronos.hpp>
#include <clinch/export.hpp>

#include <source_location>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>

namespace clinch::inline v1 {

/// The file and line of a call. Leave this last parameter out and it fills itself in.
struct Caller {
    /// The place of the call that this is an argument of.
    Caller(std::source_location at = std::source_location::current()) noexcept : where(at) {}
    std::source_location where; ///< Where the call stands.
};

/// The base of every exception that the library throws.
class CLINCH_API Error : public std::runtime_error {
public:
    /// An error whose `what()` is the caller's place, the message and the code's name.
    Error(cl_int code, std::string_view message, Caller caller = {});
    /// The OpenCL code that fits best, such as `CL_INVALID_VALUE`.
    cl_int code() const noexcept { return code_; }
    /// The call in the user's program that led here.
    const std::source_location& where() const noexcept { return where_; }

private:
    cl_int code_;
    std::source_location where_;
};

/// A value that Clinch refused before it reached the driver. Nothing was enqueued.
class CLINCH_API ArgumentError : public Error {
public:
    using Error::Error;
};

/// A program that did not compile or link. The log is part of `what()`.
class CLINCH_API BuildError : public Error {
public:
    /// An error whose `what()` ends with the log.
    BuildError(cl_int code, std::string_view message, std::string_view log, Caller caller = {});
    /// The compiler's diagnostics, as `file:line:column: message`.
    std::string log() const { return what() + log_start_; }

private:
    std::size_t log_start_;
};

/// One row of the table of error codes.
struct ErrorCode {
    cl_int code;              ///< The number.
    std::string_view name;    ///< The specification's name.
    std::string_view meaning; ///< One line on what it means.
    std::string_view causes;  ///< What usually leads to it.
};

/// Every core and Khronos code, and NVIDIA's -9999.
CLINCH_API std::span<const ErrorCode> error_codes() noexcept;
/// The name of a code, or its number if it is unknown.
CLINCH_API std::string error_name(cl_int code);
/// One line on what a code means.
CLINCH_API std::string_view error_meaning(cl_int code) noexcept;

namespace detail {
[[noreturn]] CLINCH_API void throw_failure(cl_int code, std::string_view tried, Caller caller);
} // namespace detail

/// Throws an `Error` that says what was tried, unless the code is `CL_SUCCESS`.
inline void check(cl_int code, std::string_view tried, Caller caller = {}) {
    if (code != CL_SUCCESS)
        detail::throw_failure(code, tried, caller);
}

} // namespace clinch::inline v1
