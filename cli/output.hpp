// How the tool spells things.
#pragma once

#include <cstdint>
#include <cstdio>
#include <exception>
#include <string>
#include <string_view>

namespace tool {

// The values are the terminal's codes.
enum class Style : std::uint8_t { bold = 1, dim = 2, red = 31, green = 32, yellow = 33 };

bool wants_colour(std::FILE* stream = stdout);
std::string paint(std::string_view text, Style style, std::FILE* stream = stdout);
void write(std::string_view text, std::FILE* stream = stdout);
// Writes "clinch: message" on standard error, after what is pending on standard output.
void complain(std::string_view message);

// An error's message without the place in the tool's own source, which means nothing to its user.
std::string message_of(const std::exception& error);

} // namespace tool
