#pragma once

#include <clinch/device/device.hpp>

namespace clinch::inline v1 {

/// The best usable device that matches; an empty selector stands for `CLINCH_DEVICE`. No match is
/// an error that lists what exists.
CLINCH_API Device select_device(std::string_view selector = "", Caller caller = {});

/// Every usable device that matches, the best first. No match is an error.
CLINCH_API std::vector<Device> select_devices(std::string_view selector = "", Caller caller = {});

/// The same with unusable devices too, last, and an empty list for no match. It ignores
/// `CLINCH_DEVICE`.
CLINCH_API std::vector<Device> find_devices(std::string_view selector, Caller caller = {});

/// Whether `Engine(selector)` would find a device. Never throws.
CLINCH_API bool available(std::string_view selector = "") noexcept;

} // namespace clinch::inline v1
