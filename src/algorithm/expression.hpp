// How a user's OpenCL C text gets into a program.
#pragma once

#include <clinch/algorithm.hpp>

namespace clinch::detail::algorithm {

struct Operand {
    std::string_view name;
    const TypeInfo* type;
};

// Defines the function `clinch_expression` of the operands, whose types get the names
// `clinch_type_of_x` and so on. Without a `result` it is a condition. Call this before anything
// else is added to `options`, so that the text sees no macro or function of the kernels.
void define_expression(BuildOptions& options, std::string_view expression,
                       std::span<const Operand> operands, const TypeInfo* result, Caller caller);

} // namespace clinch::detail::algorithm
