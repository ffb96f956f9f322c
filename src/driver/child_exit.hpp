#pragma once

namespace clinch::inline v1::detail {

// Ends a forked child from within exit(), without the drivers' exit handlers. The handlers of the
// program itself and of the module that holds Clinch run, and output is flushed. Only with glibc.
[[noreturn]] void end_child(int status) noexcept;

} // namespace clinch::inline v1::detail
