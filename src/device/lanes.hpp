#pragma once

#include <clinch/device/device.hpp>

namespace clinch::inline v1::detail {

// About how many floats a GPU works on at once. Its compute units do not tell: one has 8 lanes or
// 192, by vendor and generation. For other devices it is the number of compute units.
std::uint64_t lanes_of(const Device& device);

} // namespace clinch::inline v1::detail
