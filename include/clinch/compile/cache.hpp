#pragma once

#include <clinch/export.hpp>

#include <cstdint>
#include <filesystem>

namespace clinch::inline v1 {

/// The state of the cache of binaries and launch shapes on disk.
struct CacheStats {
    std::filesystem::path folder; ///< Where it is; empty if it is off.
    std::size_t entries;          ///< Its files.
    std::uint64_t bytes;          ///< Their size.
    std::uint64_t cap;            ///< The size past which the least recently used are dropped.
};

/// What the cache holds now.
CLINCH_API CacheStats cache_stats();
/// Removes the cache's own files and no others. Returns what is left.
CLINCH_API CacheStats clear_cache();

} // namespace clinch::inline v1
