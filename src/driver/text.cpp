#include "driver/text.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdlib>
#include <locale>
#include <sstream>

#ifdef __linux__
#include <sys/auxv.h>
#elif !defined(_WIN32)
#include <unistd.h>
#endif

namespace clinch::inline v1::detail {
namespace {

// Not by from_chars, which takes no double in libc++ 19, the library of Android and macOS.
std::optional<double> parse_decimal(std::string_view text) {
    std::istringstream in{std::string(text)};
    in.imbue(std::locale::classic());
    double value = 0;
    return in >> value && in.eof() ? std::optional(value) : std::nullopt;
}

} // namespace

std::string_view trim(std::string_view text) {
    const auto first = text.find_first_not_of(blanks);
    if (first == std::string_view::npos)
        return {};
    return text.substr(first, text.find_last_not_of(blanks) + 1 - first);
}

std::string lower(std::string_view text) {
    std::string result(text);
    for (char& c : result)
        if (c >= 'A' && c <= 'Z')
            c = static_cast<char>(c - 'A' + 'a');
    return result;
}

std::vector<std::string_view> split(std::string_view text, std::string_view separators) {
    std::vector<std::string_view> pieces;
    for (std::size_t at = 0; at < text.size();) {
        const auto end = std::min(text.find_first_of(separators, at), text.size());
        if (end > at)
            pieces.push_back(text.substr(at, end - at));
        at = end + 1;
    }
    return pieces;
}

void replace_all(std::string& text, std::string_view from, std::string_view to) {
    std::string result;
    std::size_t done = 0;
    for (auto at = text.find(from); at != std::string::npos; at = text.find(from, done)) {
        result.append(text, done, at - done).append(to);
        done = at + from.size();
    }
    if (done != 0)
        text = result.append(text, done);
}

std::string utf8(const std::filesystem::path& path) {
    const auto text = path.generic_u8string();
    return {text.begin(), text.end()};
}

std::filesystem::path from_utf8(std::string_view text) {
    return std::u8string(text.begin(), text.end());
}

std::string place_prefix(const std::source_location& where) {
    const std::string_view file = where.file_name();
    if (where.line() == 0)
        return "";
    const auto folder_end = file.find_last_of("/\\");
    return fmt::format(
        "{}:{}: ", folder_end == std::string_view::npos ? file : file.substr(folder_end + 1),
        where.line());
}

std::string format_bytes(std::uint64_t bytes) {
    constexpr std::array units{"B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
    auto value = static_cast<double>(bytes);
    std::size_t unit = 0;
    for (; value >= 1024; ++unit)
        value /= 1024;
    return fmt::format("{:.{}f} {}", value, value == std::floor(value) ? 0 : 1, units.at(unit));
}

std::optional<std::uint64_t> parse_bytes(std::string_view text) {
    const auto digits = std::min(text.find_first_not_of("0123456789."), text.size());
    auto value = parse_decimal(text.substr(0, digits));
    const std::string unit = lower(trim(text.substr(digits)));
    if (value && !unit.empty() && unit != "b") {
        const auto power = std::string_view("kmgt").find(unit[0]);
        const auto rest = unit.substr(1);
        if (power == std::string_view::npos || !(rest.empty() || rest == "b" || rest == "ib"))
            return std::nullopt;
        value = std::ldexp(*value, 10 * static_cast<int>(power + 1));
    }
    if (!value || *value >= 0x1p64)
        return std::nullopt;
    return static_cast<std::uint64_t>(*value);
}

std::optional<bool> environment_switch(const char* name) {
    const std::string value = lower(trim(environment(name)));
    if (value.empty())
        return std::nullopt;
    return value != "0" && value != "off" && value != "false" && value != "no";
}

std::string environment(const char* name) {
    const char* value = std::getenv(name);
    return value != nullptr ? value : "";
}

std::string trusted_environment(const char* name) {
#if defined(_WIN32)
    return environment(name);
#elif defined(__linux__)
    return getauxval(AT_SECURE) == 0 ? environment(name) : ""; // Android has no secure_getenv
#else
    return issetugid() == 0 ? environment(name) : "";
#endif
}

} // namespace clinch::inline v1::detail
