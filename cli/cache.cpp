// `clinch cache`.
#include "commands.hpp"
#include "driver/text.hpp"
#include "output.hpp"

#include <clinch/compile/cache.hpp>

#include <fmt/format.h>

namespace tool {

using clinch::detail::format_bytes;

int show_cache(bool clear) {
    const clinch::CacheStats before = clinch::cache_stats();
    if (before.folder.empty()) {
        write("The cache is off. Set CLINCH_CACHE_DIR to a folder to turn it on.\n");
        return exit_fine;
    }
    const clinch::CacheStats now = clear ? clinch::clear_cache() : before;
    write(fmt::format("Folder   {}\n", now.folder.string()));
    // Another process may add entries meanwhile.
    if (clear && now.entries <= before.entries && now.bytes <= before.bytes)
        write(fmt::format("Removed  {} ({})\n", before.entries - now.entries,
                          format_bytes(before.bytes - now.bytes)));
    write(fmt::format("Entries  {}\nSize     {} of at most {}\n", now.entries,
                      format_bytes(now.bytes), format_bytes(now.cap)));
    if (clear && now.entries != 0) {
        complain("some entries are left: the folder cannot be written, or a program is filling it");
        return exit_problem;
    }
    return exit_fine;
}

} // namespace tool
