#pragma once

#include <clinch/device/device.hpp>

namespace clinch::inline v1 {

/// The form of a report.
enum class ReportFormat : std::uint8_t {
    text,   ///< Grouped, with readable units.
    colour, ///< The same with a terminal's escape codes.
    json,   ///< With the specification's names as keys.
};

/// Every property of every platform and device, or of the devices that a selector matches.
CLINCH_API std::string report(std::string_view selector = "",
                              ReportFormat format = ReportFormat::text, Caller caller = {});

/// Every property of one device, as text.
CLINCH_API std::string report(const Device& device);

} // namespace clinch::inline v1
