#include "compile/log.hpp"

#include "driver/text.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

namespace clinch::inline v1::detail {
namespace {

// The length of "file:line:column" at the start of a text that goes on with ": ", or 0.
std::size_t place_length(std::string_view text) {
    constexpr std::string_view digits = "0123456789";
    for (auto colon = text.find(':'); colon != std::string_view::npos;
         colon = text.find(':', colon + 1)) {
        const auto line_end = text.find_first_not_of(digits, colon + 1);
        if (line_end == std::string_view::npos || line_end == colon + 1 || text[line_end] != ':')
            continue;
        const auto end = text.find_first_not_of(digits, line_end + 1);
        if (end != std::string_view::npos && end != line_end + 1)
            return end;
    }
    return 0;
}

struct Marker {
    std::size_t line;
    std::string name;
};

// The directives that `line_marker` wrote and the user's like them, by the line that follows each.
std::map<std::size_t, Marker> markers_in(std::string_view text) {
    std::map<std::size_t, Marker> markers;
    for (std::size_t at = 0, number = 1; at < text.size(); ++number) {
        const auto line = text.substr(at, text.find('\n', at) - at);
        at += line.size() + 1;
        if (line.starts_with("#line ") && !markers.empty())
            if (const auto alone = parse_number<std::size_t>(trim(line.substr(6))))
                markers[number + 1] = {*alone, markers.rbegin()->second.name};
        const auto quote = line.starts_with("#line ") && line.ends_with('"')
                               ? line.find(" \"", 6)
                               : std::string_view::npos;
        if (quote == std::string_view::npos)
            continue;
        Marker& marker = markers[number + 1];
        marker.line = parse_number<std::size_t>(line.substr(6, quote - 6)).value_or(1);
        for (auto i = quote + 2; i + 1 < line.size(); ++i) {
            const bool octal =
                line[i] == '\\' && i + 4 < line.size() && line[i + 1] >= '0' && line[i + 1] <= '3';
            marker.name += octal ? static_cast<char>(((line[i + 1] & 7) << 6) |
                                                     ((line[i + 2] & 7) << 3) | (line[i + 3] & 7))
                                 : line[i];
            i += octal ? 3 : 0;
        }
    }
    return markers;
}

} // namespace

std::string tidy_log(std::string_view log) {
    std::string tidy;
    for (const auto line : split(log, "\n")) {
        // NVIDIA says this of every kernel.
        if (line.contains("is a kernel, so overriding noinline attribute"))
            continue;
        // PoCL puts the severity first, and a macro's own place after the use's.
        const auto severity = line.substr(0, line.find(": "));
        const auto rest = line.substr(std::min(severity.size() + 2, line.size()));
        const auto place = severity == "error" || severity == "warning" || severity == "note"
                               ? place_length(rest)
                               : 0;
        const auto message = place != 0 ? rest.find(": ", place) : std::string_view::npos;
        if (message != std::string_view::npos)
            tidy +=
                fmt::format("{}: {}{}\n", rest.substr(0, place), severity, rest.substr(message));
        else
            tidy.append(line) += '\n';
    }
    return std::string(trim(tidy));
}

std::string relocate(std::string_view log, std::string_view text) {
    const std::string_view whole = log.contains("<kernel>:") ? "<kernel>:" : "input.cl:";
    if (!log.contains(whole))
        return std::string(log);
    const auto markers = markers_in(text);
    if (std::ranges::any_of(
            markers, [&](const auto& entry) { return (entry.second.name + ':').ends_with(whole); }))
        return std::string(log); // it may be the user's own file
    std::string result;
    for (auto at = log.find(whole); at != std::string_view::npos; at = log.find(whole)) {
        const auto end =
            std::min(log.find_first_not_of("0123456789", at + whole.size()), log.size());
        const auto line =
            parse_number<std::size_t>(log.substr(at + whole.size(), end - at - whole.size()))
                .value_or(0);
        if (const auto after = markers.upper_bound(line); after != markers.begin()) {
            const auto& [start, marker] = *std::prev(after);
            result +=
                fmt::format("{}{}:{}", log.substr(0, at), marker.name, marker.line + line - start);
        } else {
            result += log.substr(0, end);
        }
        log.remove_prefix(end);
    }
    return result.append(log);
}

} // namespace clinch::inline v1::detail
