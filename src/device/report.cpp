// Lays out the table of properties as text and as JSON.
#include "driver/text.hpp"

#include <clinch/device/report.hpp>
#include <clinch/device/select.hpp>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <algorithm>

namespace clinch::inline v1 {
namespace {

using Json = nlohmann::ordered_json;
using Type = Property::Type;
using Unit = Property::Unit;

// Calls `visit(row, value)` for each answer. Handles are left out: they mean nothing elsewhere.
template <class Object, class Visit>
void each_answer(const Object& object, Visit visit) {
    constexpr auto scope =
        std::is_same_v<Object, Device> ? Property::Scope::device : Property::Scope::platform;
    for (const Property& row : properties())
        if (row.scope == scope && row.type < Type::platform)
            if (const auto value = object.try_info(row.code))
                visit(row, *value);
}

Json to_json(const Property& row, const Value& value) {
    const bool named = row.unit >= Unit::cache_type;
    switch (row.type) {
    case Type::boolean: return value.number() != 0;
    case Type::uint: return named ? Json(value.text()) : Json(value.number());
    case Type::ulong:
    case Type::size: return named ? Json(value.names()) : Json(value.number());
    case Type::uints:
    case Type::ulongs:
    case Type::sizes:
    case Type::intptrs: return named ? Json(value.names()) : Json(value.numbers());
    case Type::strings:
    case Type::queue_families: return value.names();
    case Type::named_versions: {
        Json list = Json::array();
        for (const auto& entry : value.named_versions())
            list.push_back({{"name", entry.name}, {"version", to_string(entry.version)}});
        return list;
    }
    default: return value.text();
    }
}

template <class Object>
Json entry_of(const Object& object, Json entry) {
    if (!object.problem().empty())
        entry["problem"] = object.problem();
    Json& answers = entry["properties"] = Json::object();
    each_answer(object, [&](const Property& row, const Value& value) {
        answers[row.name] = to_json(row, value);
    });
    return entry;
}

// "CL_DEVICE_WARP_SIZE_NV" becomes "Warp size (NV)".
std::string label_of(std::string_view name) {
    std::string label;
    auto words = detail::split(name.substr(3), "_");
    if (words[0] == "DEVICE" || words[0] == "PLATFORM")
        words.erase(words.begin());
    for (const auto word : words) {
        if (detail::is_one_of(word, {"NV", "AMD", "INTEL", "EXT"}))
            label += fmt::format(" ({})", word);
        else if (detail::is_one_of(word, {"ID", "IL", "FP", "SVM", "UUID", "LUID", "PCI", "ICD",
                                          "SPIR", "SPIRV", "C", "GPU", "SIMD"}))
            label += fmt::format(" {}", word);
        else if (word == "IMAGE2D" || word == "IMAGE3D")
            label += fmt::format(" {} image", word.substr(5));
        else if (word == "ILS")
            label += " ILs";
        else if (word != "KHR")
            label += word == "OPENCL" ? " OpenCL" : " " + detail::lower(word);
    }
    if (label[1] >= 'a')
        label[1] = static_cast<char>(label[1] - 'a' + 'A');
    return label.substr(1);
}

template <class Object>
std::string section(const Object& object, const std::string& title, bool colour) {
    constexpr std::size_t column = 50;
    const auto bold = [&](std::string_view text, int code) {
        return colour ? fmt::format("\x1b[{}m{}\x1b[0m", code, text) : std::string(text);
    };
    std::string out = bold(title, 1) + '\n';
    if (!object.problem().empty())
        out += "  " + bold("Not usable: " + object.problem(), 31) + '\n';
    if constexpr (std::is_same_v<Object, Device>)
        out += fmt::format("{:{}}{}\n", "  Selector", column, object.selector());
    std::string_view group;
    each_answer(object, [&](const Property& row, const Value& value) {
        if (std::string_view(value.property()->name) != row.name)
            return; // another name for a query that is listed already
        if (group != row.group) {
            group = row.group;
            out += "  " + bold(label_of(fmt::format("CL_{}", group)), 36) + '\n';
        }
        const bool list = row.unit >= Unit::device_type || row.unit == Unit::words ||
                          row.unit == Unit::partition || row.type == Type::named_versions ||
                          row.type == Type::strings;
        auto lines = list ? value.names() : std::vector{value.text()};
        if (lines.empty() || lines[0].empty())
            lines = {"none"};
        std::string head = "    " + label_of(row.name) + ' ';
        for (const auto& line : lines)
            out += fmt::format("{:{}}{}\n", std::exchange(head, ""), column, line);
    });
    return out + '\n';
}

std::string section(const Device& device, bool colour) {
    return section(device, "Device " + to_string(device), colour);
}

} // namespace

std::string report(const Device& device) { return section(device, false); }

std::string report(std::string_view selector, ReportFormat format, Caller caller) {
    const bool all = detail::trim(selector).empty();
    const bool colour = format == ReportFormat::colour;
    auto chosen = find_devices(selector, caller);
    if (!all && chosen.empty())
        chosen = select_devices(selector, caller); // throws, with what exists
    std::string text;
    Json list = Json::array();
    for (const auto& platform : platforms(caller)) {
        auto shown = platform.devices();
        std::erase_if(shown, [&](const Device& d) { return std::ranges::count(chosen, d) == 0; });
        if (shown.empty() && !all)
            continue;
        if (format == ReportFormat::json) {
            Json entry = entry_of(platform, Json::object());
            entry["devices"] = Json::array();
            for (const auto& device : shown)
                entry["devices"].push_back(
                    entry_of(device, {{"id", device.id()}, {"selector", device.selector()}}));
            list.push_back(std::move(entry));
        } else {
            text += section(platform,
                            fmt::format("Platform {} {}", platform.index(), to_string(platform)),
                            colour);
            for (const auto& device : shown)
                text += section(device, colour);
        }
    }
    if (format == ReportFormat::json)
        return Json{{"platforms", list}}.dump(2, ' ', false, Json::error_handler_t::replace) + '\n';
    return text;
}

} // namespace clinch::inline v1
