// How a user's OpenCL C text gets into a program.
#pragma once

#include <clinch/algorithm.hpp>

namespace clinch::inline v1::detail::algorithm {

struct Operand {
    std::string_view name;
    const TypeInfo* type;
};

// The text of a function `clinch_expression` of the operands, whose types get the names
// `clinch_type_of_x` and so on. Without a `result` it is a condition. It goes first in a prelude,
// so that the expression sees no macro or function of the kernels.
std::string function_of(std::string_view expression, std::span<const Operand> operands,
                        const TypeInfo* result, Caller caller);

// Refuses a text with such a function if it has a loop, and the device would cut that short.
void check_loops(std::string_view text, const Device& device, Caller caller);

} // namespace clinch::inline v1::detail::algorithm
