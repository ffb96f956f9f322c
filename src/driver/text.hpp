// Small text helpers that ignore the locale. The tool uses them too.
#pragma once

#include <algorithm>
#include <charconv>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <source_location>
#include <string>
#include <string_view>
#include <vector>

namespace clinch::inline v1::detail {

inline constexpr std::string_view blanks = " \t\r\n\v\f";

std::string_view trim(std::string_view text);
std::string lower(std::string_view text);
// The non-empty pieces between any of the separators.
std::vector<std::string_view> split(std::string_view text, std::string_view separators);
void replace_all(std::string& text, std::string_view from, std::string_view to);
std::string utf8(const std::filesystem::path& path);
std::filesystem::path from_utf8(std::string_view text);
// "main.cpp:12: ", with which an error's text begins.
std::string place_prefix(const std::source_location& where);
// "512 B", "48 KiB", "79.2 GiB"
std::string format_bytes(std::uint64_t bytes);
// "8G", "1.5 GiB", "4096"
std::optional<std::uint64_t> parse_bytes(std::string_view text);
// Empty if the variable is not set.
std::string environment(const char* name);
// For a variable that names code to load or a place to write. It is also empty in a process with
// more rights than whoever set its environment: a set-user-ID one, say.
std::string trusted_environment(const char* name);

// Whether a variable turns something on or off, if it is set.
std::optional<bool> environment_switch(const char* name);

inline bool is_one_of(std::string_view word, std::initializer_list<std::string_view> words) {
    return std::ranges::contains(words, word);
}

template <class T>
std::optional<T> parse_number(std::string_view text) {
    T value{};
    const char* const end = std::to_address(text.end());
    const auto result = std::from_chars(std::to_address(text.begin()), end, value);
    if (result.ec != std::errc() || result.ptr != end)
        return std::nullopt;
    return value;
}

} // namespace clinch::inline v1::detail
