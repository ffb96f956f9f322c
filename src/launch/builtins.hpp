// What the names of OpenCL C mean for what can be proved of a kernel.
#pragma once

#include <string_view>

namespace clinch::inline v1::detail {

// A keyword or a built-in type that tells nothing of groups.
bool is_plain_keyword(std::string_view word);
// A keyword that an expression may follow, so that the next name is not being declared.
bool starts_expression(std::string_view word);
// A built-in function, constant or attribute that tells nothing of groups.
bool is_harmless_builtin(std::string_view word);
// A name that belongs to the compiler and may tell, whatever the source says of it.
bool is_reserved(std::string_view word);
// A name by which work-items can order or exchange what they do.
bool synchronises(std::string_view word);
// A name that may tell of groups, and reaches nothing outside of the launch and its arguments.
bool concerns_work_items_alone(std::string_view word);
// A name that the compiler's own macros and functions may use, so that a source which defines it
// changes what they do.
bool compiler_may_use(std::string_view word);

} // namespace clinch::inline v1::detail
