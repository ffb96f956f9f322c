// An entry is a generated kernel that calls one of the user's with other arguments than it was
// given. It stands after the whole source, so it relies on none of that source's macros.
#pragma once

#include "compile/signature.hpp"

namespace clinch::inline v1::detail {

// How an entry differs from its kernel.
struct EntryForm {
    std::string prefix; // of its name
    // After the kernel's own parameters it takes, for each pointer to global memory, the bytes to
    // add to it.
    bool offsets = false;
    bool restricts = false;       // those pointers
    std::string element = "char"; // that they point to, which must be this if there are offsets
    std::map<std::size_t, std::string> constants = {}; // passed in the place of these parameters
    // It calls the kernel once for each of these, with that text in front of the arguments.
    std::vector<std::string> calls = {""};
};

struct EntryKernel {
    std::string name;
    Signature signature;
    std::string text;
};

// Nothing if a parameter cannot be spelled, or there is no pointer for offsets. `symbol` is the
// driver's name for the kernel, and `group` the size that it requires, or zeros.
std::optional<EntryKernel> make_entry(const std::string& symbol, const Signature& signature,
                                      const std::array<std::size_t, 3>& group,
                                      const EntryForm& form);

} // namespace clinch::inline v1::detail
