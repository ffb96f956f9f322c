#pragma once

#include <cstdint>
#include <string>

namespace tool {

enum class Severity : std::uint8_t {
    note,
    idle, // a driver without a device: a problem only if nothing works and nothing says why
    problem,
};

// Something that the doctor has to say about a file.
struct Finding {
    Severity severity;
    std::string cause, cure;
};

} // namespace tool
