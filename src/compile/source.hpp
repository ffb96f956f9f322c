#pragma once

#include <clinch/compile/source.hpp>

namespace clinch::inline v1::detail {

inline constexpr std::size_t source_limit = std::size_t{64} << 20;

// A string literal that holds exactly this text.
std::string string_literal(std::string_view text);
// The directive that makes the next line count as line `line` of `name`.
std::string line_marker(std::size_t line, std::string_view name);

} // namespace clinch::inline v1::detail
