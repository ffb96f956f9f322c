// What the compilers of software devices get wrong in generated code.
#pragma once

#include "driver/text.hpp"

#include <clinch/device/platform.hpp>

namespace clinch::inline v1::detail::algorithm {

struct Faults {
    // llvmpipe silently ends a work-item's loops after 65,535 turns; see shapes.hpp.
    bool ends_loops = false;
    // rusticl 22 loses copies of a struct with padding and members of one that starts with a byte.
    bool loses_small_values = false;
    // Oclgrind cannot run what inlining and optimising make of `restrict`, and of some structs.
    bool runs_little_optimised_code = false;
};

inline Faults faults_of(const Device& device) {
    if (device.kind() != DeviceKind::software)
        return {};
    const std::string platform = device.platform().name();
    return {device.name().contains("llvmpipe"),
            platform == "rusticl" && device.driver_version().starts_with("22."),
            platform == "Oclgrind"};
}

} // namespace clinch::inline v1::detail::algorithm
