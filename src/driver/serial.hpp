#pragma once

#include <clinch/driver/api.hpp>

namespace clinch::inline v1::detail {

// Lets one thread at a time into the table's functions, for a driver that is not thread-safe.
void serialise_calls(Api& table);

} // namespace clinch::inline v1::detail
