#pragma once

#include <clinch/export.hpp>

#include <compare>
#include <iosfwd>
#include <string>
#include <string_view>

namespace clinch::inline v1 {

/// A version that can be compared: `device.version() >= Version{2, 1}`.
struct Version {
    unsigned major = 0; ///< The first number.
    unsigned minor = 0; ///< The second.
    unsigned patch = 0; ///< The third.

    /// The first `major.minor[.patch]` in a text such as "OpenCL 3.0 CUDA", or 0.0 if none.
    CLINCH_API static Version parse(std::string_view text);
    /// Orders by number.
    auto operator<=>(const Version&) const = default;
};

/// An extension, feature or language, with its version.
struct NamedVersion {
    std::string name; ///< Its name.
    Version version;  ///< Its version.
};

/// "3.0", or "3.0.1" if there is a patch number.
CLINCH_API std::string to_string(const Version& version);
/// Writes `to_string(version)`.
CLINCH_API std::ostream& operator<<(std::ostream& out, const Version& version);

} // namespace clinch::inline v1
