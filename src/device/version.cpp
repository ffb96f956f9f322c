#include "driver/text.hpp"

#include <clinch/device/version.hpp>

#include <fmt/format.h>

#include <ostream>

namespace clinch::inline v1 {

Version Version::parse(std::string_view text) {
    constexpr std::string_view digits = "0123456789.";
    for (auto at = text.find_first_of(digits); at < text.size();) {
        const auto end = text.find_first_not_of(digits, at);
        const auto parts = detail::split(text.substr(at, end - at), ".");
        const auto part = [&](std::size_t i) {
            return i < parts.size() ? detail::parse_number<unsigned>(parts[i]).value_or(0) : 0;
        };
        if (parts.size() >= 2)
            return {part(0), part(1), part(2)};
        at = text.find_first_of(digits, end);
    }
    return {};
}

std::string to_string(const Version& version) {
    if (version.patch != 0)
        return fmt::format("{}.{}.{}", version.major, version.minor, version.patch);
    return fmt::format("{}.{}", version.major, version.minor);
}

std::ostream& operator<<(std::ostream& out, const Version& version) {
    return out << to_string(version);
}

} // namespace clinch::inline v1
