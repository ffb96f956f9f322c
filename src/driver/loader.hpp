#pragma once

#include <clinch/driver/api.hpp>

#include <string>
#include <vector>

namespace clinch::inline v1::detail {

// The platforms of the loaded library and of the drivers that it missed, each once. What went
// wrong on the way is added to `problems`. Call it once, serialised.
std::vector<cl_platform_id> list_platforms(std::vector<std::string>& problems);

// The entry points, for discovery to put guards in front of before it hands out a device.
Api& changeable_api() noexcept;

} // namespace clinch::inline v1::detail
