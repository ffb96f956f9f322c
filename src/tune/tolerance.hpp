// Comparing results on the host, with a tolerance for floating-point numbers.
#pragma once

#include "compile/types.hpp"

namespace clinch::inline v1::detail {

// Describes the first element that differs, as in "element 7 is 1.5, not 2"; empty if none does.
// The two have one size. A floating-point number may be off by `tolerance` times its own size plus
// the usual size of the expected ones, since a sum near zero has the error of its terms. Any NaN
// matches any other. All else must be equal, but for the padding of vectors and described structs.
std::string first_difference(const TypeInfo& type, std::string_view found,
                             std::string_view expected, double tolerance);

} // namespace clinch::inline v1::detail
