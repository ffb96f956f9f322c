#pragma once

#include "compile/signature.hpp"

namespace clinch::inline v1::detail {

// A built program as the cache keeps it and as users save it. Users' files must stay readable:
// fields may be added, never changed.
struct Artifact {
    std::string device; // the platform, the device and the driver's version
    std::string flags, log;
    Signatures signatures;       // by the driver's symbol
    std::string binary;          // empty where the driver's own cache does better
    std::int64_t build_time = 0; // in nanoseconds; only the cache keeps it

    std::string encode() const;
    static std::optional<Artifact> decode(std::string_view blob);
};

} // namespace clinch::inline v1::detail
