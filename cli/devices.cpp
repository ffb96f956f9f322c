// `clinch devices` and `clinch info`.
#include "commands.hpp"
#include "driver/text.hpp"
#include "output.hpp"

#include <clinch/device/report.hpp>
#include <clinch/device/select.hpp>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <algorithm>

namespace tool {

using clinch::detail::format_bytes;

namespace {

std::string devices_as_json(std::string_view default_id) {
    using Json = nlohmann::ordered_json;
    const auto with_problem = [](const auto& object, Json entry) {
        if (!object.problem().empty())
            entry["problem"] = object.problem();
        return entry;
    };
    Json platforms = Json::array();
    for (const auto& platform : clinch::platforms()) {
        Json devices = Json::array();
        for (const auto& device : platform.devices())
            devices.push_back(with_problem(device, {{"id", device.id()},
                                                    {"name", device.name()},
                                                    {"vendor", device.vendor()},
                                                    {"kind", to_string(device.kind())},
                                                    {"version", to_string(device.version())},
                                                    {"compute_units", device.compute_units()},
                                                    {"memory", device.global_memory()},
                                                    {"selector", device.selector()},
                                                    {"default", device.id() == default_id},
                                                    {"usable", device.usable()}}));
        platforms.push_back(with_problem(platform, {{"name", platform.name()},
                                                    {"version", to_string(platform.version())},
                                                    {"devices", devices}}));
    }
    return Json{{"platforms", platforms}}.dump(2, ' ', false, Json::error_handler_t::replace) +
           '\n';
}

struct Row {
    std::array<std::string, 8> cells;
    std::optional<Style> style;
    std::string remark;
};

std::string lay_out(const std::vector<Row>& rows) {
    std::array<std::size_t, 8> widths{};
    for (const Row& row : rows)
        for (std::size_t i = 0; i < widths.size(); ++i)
            widths[i] = std::max(widths[i], row.cells[i].size());
    std::string text;
    for (const Row& row : rows) {
        std::string line;
        for (std::size_t i = 0; i < widths.size(); ++i)
            line += row.cells[i] + std::string(widths[i] - row.cells[i].size() + 2, ' ');
        line.erase(line.find_last_not_of(' ') + 1);
        text += (row.style ? paint(line, *row.style) : line) + '\n';
        if (!row.remark.empty())
            text += std::string(widths[0] + widths[1] + 4, ' ') + row.remark + '\n';
    }
    return text;
}

std::string devices_as_table(std::string_view default_id) {
    std::vector<Row> rows{
        {{" ", "ID", "Device", "Kind", "OpenCL", "Units", "Memory", "Platform"}, Style::bold, ""}};
    for (const auto& platform : clinch::platforms()) {
        if (!platform.problem().empty())
            rows.push_back(
                {{"", fmt::format("{}:-", platform.index()),
                  fmt::format("({})", platform.problem()), "", "", "", "", platform.name()},
                 Style::dim,
                 ""});
        for (const auto& device : platform.devices()) {
            const bool chosen = device.id() == default_id;
            rows.push_back(
                {{chosen ? "*" : "", device.id(), device.name(), to_string(device.kind()),
                  to_string(device.version()), std::to_string(device.compute_units()),
                  format_bytes(device.global_memory()), platform.name()},
                 chosen ? std::optional(Style::green) : std::nullopt,
                 device.usable() ? "" : paint("not usable: " + device.problem(), Style::red)});
        }
    }
    if (rows.size() == 1)
        return "";
    return lay_out(rows) + (default_id.empty() ? "" : "\n* the default\n");
}

} // namespace

int show_devices(bool json) {
    const std::string default_id = clinch::available() ? clinch::select_device().id() : "";
    write(json ? devices_as_json(default_id) : devices_as_table(default_id));
    clinch::select_device(); // throws, with the reason, if there is no default
    return exit_fine;
}

int show_info(const std::string& selector, bool json) {
    using clinch::ReportFormat;
    const auto for_people = wants_colour() ? ReportFormat::colour : ReportFormat::text;
    write(clinch::report(selector, json ? ReportFormat::json : for_people));
    if (clinch::devices().empty())
        clinch::select_device(); // throws, with the reason
    return exit_fine;
}

} // namespace tool
