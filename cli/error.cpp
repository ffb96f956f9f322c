// `clinch error`.
#include "commands.hpp"
#include "driver/text.hpp"
#include "output.hpp"

#include <clinch/driver/error.hpp>

#include <fmt/format.h>

#include <algorithm>
#include <cctype>

namespace tool {

namespace {

// Logs also show a code without its sign, or as an unsigned number.
bool spells(const std::string& query, const clinch::ErrorCode& row) {
    const auto bits = static_cast<std::uint32_t>(row.code);
    return query == row.name || "CL_" + query == row.name || query == std::to_string(row.code) ||
           query == std::to_string(-row.code) || query == std::to_string(bits) ||
           query == fmt::format("0X{:X}", bits);
}

std::string summary_of(const clinch::ErrorCode& row) {
    return fmt::format("{:>5}  {}: {}\n", row.code, paint(row.name, Style::bold), row.meaning);
}

} // namespace

int explain_error(const std::string& query) {
    std::string upper = query;
    std::ranges::transform(upper, upper.begin(),
                           [](unsigned char c) { return static_cast<char>(std::toupper(c)); });
    std::string similar;
    for (const auto& row : clinch::error_codes()) {
        if (spells(upper, row)) {
            write(fmt::format("{} ({}): {}\nUsual causes: {}\n", paint(row.name, Style::bold),
                              row.code, row.meaning, row.causes));
            return exit_fine;
        }
        if (row.name.contains(upper))
            similar += summary_of(row);
    }
    if (query.empty()) {
        write(similar);
        return exit_fine;
    }
    complain(fmt::format("'{}' is no OpenCL error code; {}", query,
                         similar.empty() ? "`clinch error` lists them" : "these are like it"));
    write(similar, stderr);
    return exit_problem;
}

} // namespace tool
