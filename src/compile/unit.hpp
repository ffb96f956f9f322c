#pragma once

#include "compile/store.hpp"

#include <clinch/compile/options.hpp>
#include <clinch/compile/source.hpp>

#include <map>

namespace clinch::detail {

inline constexpr const char* argument_info_flag = "-cl-kernel-arg-info";

// Everything that one compilation needs, with nothing left to look up where that can be had.
struct Unit {
    std::string name;
    std::string text;
    std::string flags;
    // The structs that come from C++: their sizes and declarations.
    std::map<std::string, std::pair<std::size_t, std::string>, std::less<>> declared;

    // Whether `text` and `flags` are the whole input. If not, nothing may be reused or proven.
    bool complete = true;
    // Whether files were looked for, so that the same request may give another unit next time.
    bool touched_disk = false;

    // If the driver has to follow the includes: where it looks, and the embedded files to lay out
    // for it. Relative folders are among those.
    std::vector<std::filesystem::path> folders;
    std::vector<Embedded::File> embedded;
};

// Joins the options and the sources, with their includes put in place.
Unit make_unit(std::span<const Source> sources, const Options& options, Caller caller);

// A hash of the request itself, with no file read.
Key request_key(std::span<const Source> sources, const Options& options);

} // namespace clinch::detail
