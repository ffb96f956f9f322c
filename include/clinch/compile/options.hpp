#pragma once

#include <clinch/compile/struct.hpp>
#include <clinch/driver/error.hpp>

#include <filesystem>
#include <vector>

namespace clinch::inline v1 {

namespace detail {
struct Options {
    std::string prelude; // goes in front of the sources
    std::string flags;   // for the driver
    std::vector<std::filesystem::path> include_dirs;
    std::vector<const TypeInfo*> declared;
};
CLINCH_API std::string literal(const TypeInfo& type, const void* value);
} // namespace detail

/// What a build needs besides its source. Definitions take effect in the order given.
class CLINCH_API BuildOptions {
public:
    /// Defines a macro as OpenCL C text; by default as 1.
    BuildOptions& define(std::string_view name, std::string_view text = "1", Caller caller = {});
    /// Defines a macro as a literal with exactly this value and type.
    template <class T>
        requires(std::is_arithmetic_v<T> || std::is_enum_v<T> || std::is_same_v<T, half>)
    BuildOptions& define(std::string_view name, T value, Caller caller = {}) {
        if constexpr (std::is_same_v<T, bool>)
            return define(name, value ? 1 : 0, caller);
        else
            return define(name, detail::literal(detail::type_of<T>, &value), caller);
    }
    /// Defines a macro as a string literal, whatever the text holds.
    BuildOptions& define_string(std::string_view name, std::string_view text, Caller caller = {});
    /// Defines a macro as the type's name, and declares the type if it is a struct.
    template <class T>
    BuildOptions& type(std::string_view name, Caller caller = {}) {
        return declare<T>(caller).define(name, type_name<T>(), caller);
    }
    /// Declares a `CLINCH_STRUCT` type, and those in it, with the host's layout.
    template <class T>
    BuildOptions& declare(Caller caller = {}) {
        static_assert(!type_name<T>().empty());
        return declare(detail::type_of<T>, caller);
    }
    /// Puts OpenCL C in front of the sources.
    BuildOptions& preamble(std::string_view text, Caller caller = {});
    /// Adds a folder to look for includes in.
    BuildOptions& include_dir(const std::filesystem::path& path);
    /// Adds compiler flags, split at blanks outside quotes. `-D`, `-U` and `-I` work as above.
    BuildOptions& flag(std::string_view flags, Caller caller = {});

    /// @cond
    friend const detail::Options& state_of(const BuildOptions& options) { return options.state_; }
    BuildOptions& declare(const detail::TypeInfo& type, Caller caller, bool spells_padding = false);
    /// @endcond

private:
    detail::Options state_;
};

} // namespace clinch::inline v1
