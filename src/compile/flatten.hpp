// Puts includes into the text, in every conditional branch, so that the driver and each cache see
// the whole input and no folder's name has to survive a command line.
//
// The text may have gaps: an #error in the place of a file that was not found, or that was left out
// on trust in a guard. A gap counts only if the compiler gets there, and the driver then has to
// follow the includes itself.
#pragma once

#include "compile/finder.hpp"

#include <optional>

namespace clinch::inline v1::detail {

// The prelude and the sources as one text, or nothing if the driver has to follow the includes.
std::optional<std::string> flatten(Finder& finder, const Source& prelude,
                                   std::span<const Source> sources, Caller caller);

// Whether a failed build's log tells of a gap.
bool reached_a_gap(std::string_view log);

} // namespace clinch::inline v1::detail
