// Throwing with a message that is built only on failure.
#pragma once

#include "driver/text.hpp"

#include <clinch/driver/error.hpp>

#include <fmt/format.h>

namespace clinch::inline v1::detail {

template <class... Args>
[[noreturn]] void fail(cl_int code, Caller caller, fmt::format_string<Args...> text,
                       Args&&... args) {
    throw Error(code, fmt::format(text, std::forward<Args>(args)...), caller);
}

template <class... Args>
[[noreturn]] void refuse(cl_int code, Caller caller, fmt::format_string<Args...> text,
                         Args&&... args) {
    throw ArgumentError(code, fmt::format(text, std::forward<Args>(args)...), caller);
}

// For destructors and callbacks, where an error has nobody to go to.
template <class Work>
void best_effort(Work&& work) noexcept {
    try {
        std::forward<Work>(work)();
    } catch (...) { // NOLINT(bugprone-empty-catch)
    }
}

} // namespace clinch::inline v1::detail
