// What the algorithms refuse. `name` is the algorithm's, for the message.
#pragma once

#include <clinch/algorithm.hpp>

namespace clinch::inline v1::detail::algorithm {

void check_length(std::string_view name, const Array& in, Caller caller);
void check_same_length(std::string_view name, const Array& first, const Array& second,
                       Caller caller);
void check_room(std::string_view name, std::size_t count, const Array& out, Caller caller);
// Whether the buffer's `Access` lets kernels do so. `role` says which buffer it is.
void check_readable(std::string_view name, std::string_view role, const Array& array,
                    Caller caller);
void check_writable(std::string_view name, std::string_view role, const Array& array,
                    Caller caller);
// Whether the device can compute with the elements.
void check_type(std::string_view name, const Array& in, Caller caller);

// Whether the two are the same elements. Any other overlap is refused.
bool in_place(std::string_view name, const Array& first, const Array& second, Caller caller);

} // namespace clinch::inline v1::detail::algorithm
