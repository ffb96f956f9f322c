#include "compile/unit.hpp"

#include "compile/flatten.hpp"
#include "compile/source.hpp"
#include "compile/types.hpp"
#include "driver/fail.hpp"

#include <algorithm>

namespace clinch::inline v1::detail {
namespace {

// Drivers add these to every build.
std::string flags_from_environment() {
    std::string flags;
    for (const char* name :
         {"POCL_EXTRA_BUILD_FLAGS", "OCLGRIND_BUILD_OPTIONS", "AMD_OCL_BUILD_OPTIONS",
          "AMD_OCL_BUILD_OPTIONS_APPEND", "CLOVER_EXTRA_BUILD_OPTIONS"})
        flags += environment(name);
    return flags;
}

// Any other flag may bring in text of its own, as -include does.
bool brings_no_text(std::string_view flag) {
    constexpr std::array starts{"-cl-", "-w", "-W", "-g", "-O", "-f"};
    return !flag.starts_with("-Wp,") &&
           std::ranges::any_of(starts, [&](const char* start) { return flag.starts_with(start); });
}

Unit unit_without_text(std::span<const Source> sources, const Options& options, Caller caller) {
    if (sources.empty())
        refuse(CL_INVALID_VALUE, caller, "a program needs at least one source");
    Unit unit;
    unit.name = sources[0].name();
    unit.flags = argument_info_flag + options.flags;
    for (const auto* type : options.declared)
        unit.declared.emplace(type->name, std::pair(type->size, declaration_of(*type)));
    return unit;
}

void mark_incomplete(Unit& unit) {
    unit.complete = false;
    // A driver's own cache may key on the text alone.
    unit.text += "// " + unique_name() + '\n';
}

// Whether including the source's file is the same as putting its text in.
bool can_be_included(const Source& source) {
    bool same = !source.embedded().files.empty();
    // A pipe cannot be read a second time.
    if (std::error_code ignored; is_from_disk(source) && is_regular_file(source.path(), ignored))
        best_effort([&] { same = Source::file(source.path()).text() == source.text(); });
    return same && read_directives(source.text()).self_contained;
}

} // namespace

bool asks_for_2_0(std::string_view flags) {
    return flags.contains("-cl-std=") && !flags.contains("-cl-std=CL1");
}

Unit make_unit(std::span<const Source> sources, const Options& options, Caller caller) {
    Unit unit = unit_without_text(sources, options, caller);
    Finder finder(sources, options, caller);
    auto text = flatten(finder, Source(options.prelude, "<options>", caller), sources, caller);
    if (!text)
        return make_driver_unit(sources, options, caller);
    unit.text = std::move(*text);
    unit.touched_disk = finder.touched_disk();
    if (!std::ranges::all_of(split(options.flags, " "), brings_no_text) ||
        !flags_from_environment().empty())
        mark_incomplete(unit);
    return unit;
}

Unit make_driver_unit(std::span<const Source> sources, const Options& options, Caller caller) {
    Unit unit = unit_without_text(sources, options, caller);
    DriverIncludes& includes = unit.driver_includes.emplace();
    includes.folders = include_folders(sources, options);
    unit.text = line_marker(1, "<options>") + options.prelude;
    for (const Source& source : sources) {
        if (!includes.homes.empty()) // undefined, it counts as 0
            unit.text += fmt::format("#undef {0}\n#define {0} {1}\n", source_number_macro,
                                     includes.homes.size());
        includes.homes.push_back(home_of(source));
        unit.text += marked_text(source);
        includes.embedded.append_range(source.embedded().files);
        if (can_be_included(source))
            includes.files.push_back(source);
    }
    mark_incomplete(unit);
    return unit;
}

std::string marked_text(const Source& source) {
    return line_marker(1, source.name()) + source.text() + "\n\n";
}

Key request_key(std::span<const Source> sources, const Options& options) {
    Key key = Key().with(options.prelude).with(options.flags).with(flags_from_environment());
    for (const Source& source : sources) {
        key = key.with(source.name()).with(source.text());
        for (const auto& file : source.embedded().files)
            key = key.with(file.name).with(file.text);
        for (const auto folder : source.embedded().include_dirs)
            key = key.with(folder);
    }
    return key;
}

} // namespace clinch::inline v1::detail
