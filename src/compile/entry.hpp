// An entry is a generated kernel that calls one of the user's with other arguments than it was
// given. It stands after the whole source, so it relies on none of that source's macros.
#pragma once

#include "compile/signature.hpp"

namespace clinch::inline v1::detail {

struct EntryKernel {
    std::string name;
    // The kernel's own, and then for each pointer to global memory the bytes to add to it.
    Signature signature;
    std::string text;
};

// Nothing if the kernel has no such pointer, or a parameter cannot be spelled. `symbol` is the
// driver's name for it, and `group` the size that it requires, or zeros.
std::optional<EntryKernel> entry_with_offsets(const std::string& symbol, const Signature& signature,
                                              const std::array<std::size_t, 3>& group);

} // namespace clinch::inline v1::detail
