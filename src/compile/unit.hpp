#pragma once

#include "compile/store.hpp"

#include <clinch/compile/options.hpp>
#include <clinch/compile/source.hpp>

#include <map>
#include <optional>

namespace clinch::inline v1::detail {

inline constexpr const char* argument_info_flag = "-cl-kernel-arg-info";

// Where a driver follows the includes, this macro is the number of the source that it is in.
inline constexpr const char* source_number_macro = "CLINCH_SOURCE_NUMBER";

// What a driver needs to follow the includes itself. Relative paths are among the embedded files.
struct DriverIncludes {
    std::vector<std::filesystem::path> folders; // to include from, in the order of search
    std::vector<std::filesystem::path> homes;   // the folder of each source
    std::vector<Embedded::File> embedded;
    // The sources that it can read from their files, so that it also looks beside those.
    std::vector<Source> files;
};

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
    std::optional<DriverIncludes> driver_includes;
};

// Program-scope variables, generic pointers and non-uniform groups came with OpenCL C 2.0.
bool asks_for_2_0(std::string_view flags);

// Joins the options and the sources, with their includes put in place if that can be done.
Unit make_unit(std::span<const Source> sources, const Options& options, Caller caller);
// The same, with all includes left to the driver.
Unit make_driver_unit(std::span<const Source> sources, const Options& options, Caller caller);
// How a source stands in the text of such a unit.
std::string marked_text(const Source& source);

// A hash of the request itself, with no file read.
Key request_key(std::span<const Source> sources, const Options& options);

} // namespace clinch::inline v1::detail
