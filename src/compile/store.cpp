#include "compile/store.hpp"

#include "driver/fail.hpp"
#include "driver/text.hpp"

#include <clinch/compile/cache.hpp>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <algorithm>
#include <array>
#include <fstream>
#include <random>

#ifndef _WIN32
#include <sys/stat.h>
#include <unistd.h>
#endif

namespace clinch::inline v1 {
namespace detail {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view magic = "clinch 1";
constexpr std::size_t key_digits = 32;

fs::path cache_folder() {
    if (const auto chosen = trusted_environment("CLINCH_CACHE_DIR"); !chosen.empty())
        return lower(chosen) == "off" ? "" : chosen;
#if defined(_WIN32)
    const fs::path home = trusted_environment("LOCALAPPDATA");
    const fs::path below = "clinch";
#elif defined(__APPLE__)
    const fs::path home = trusted_environment("HOME");
    const fs::path below = "Library/Caches/clinch";
#else
    const bool xdg = trusted_environment("XDG_CACHE_HOME").starts_with('/');
    const fs::path home = trusted_environment(xdg ? "XDG_CACHE_HOME" : "HOME");
    const fs::path below = xdg ? "clinch" : ".cache/clinch";
#endif
    return home.empty() ? home : home / below;
}

std::uint64_t cache_cap() {
    constexpr std::uint64_t usual = std::uint64_t{512} << 20;
    return parse_bytes(trim(environment("CLINCH_CACHE_SIZE"))).value_or(usual);
}

void make_private(const fs::path& folder) {
#ifdef _WIN32
    fs::create_directories(folder);
#else
    if (folder.has_relative_path() && !fs::exists(folder)) {
        make_private(folder.parent_path());
        mkdir(folder.c_str(), S_IRWXU);
    }
#endif
}

// Where the entries are, or nothing. Binaries are code, so nobody else may be able to write there.
std::optional<fs::path> entries_folder(bool create) {
    if (cache_folder().empty())
        return std::nullopt;
    fs::path folder = cache_folder() / "entries";
    if (create)
        make_private(folder);
#ifndef _WIN32
    if (struct stat status{}; lstat(folder.c_str(), &status) != 0 || !S_ISDIR(status.st_mode) ||
                              status.st_uid != geteuid() ||
                              (status.st_mode & (S_IWGRP | S_IWOTH)) != 0)
        return std::nullopt;
#endif
    return folder;
}

fs::path entry_name(const Key& key) { return key.hex() + ".clinch"; }

struct Entry {
    fs::file_time_type used;
    std::uint64_t bytes;
    fs::path path;
};

// The cache's own files, those that killed writers left included.
std::vector<Entry> list_entries() {
    std::vector<Entry> entries;
    const auto folder = entries_folder(false);
    std::error_code error;
    for (auto at = folder ? fs::directory_iterator(*folder, error) : fs::directory_iterator();
         at != fs::directory_iterator(); at.increment(error)) {
        const std::string name = utf8(at->path().filename());
        if (name.find_first_not_of("0123456789abcdef") != key_digits ||
            (name.substr(key_digits) != ".clinch" && name.substr(key_digits) != ".clinch-part"))
            continue;
        if (const auto bytes = at->file_size(error); !error)
            entries.push_back({at->last_write_time(error), bytes, at->path()});
    }
    return entries;
}

void evict() {
    constexpr std::size_t most_entries = 4096;
    auto entries = list_entries();
    std::ranges::sort(entries, std::greater(), &Entry::used);
    const std::uint64_t cap = cache_cap();
    const auto abandoned = fs::file_time_type::clock::now() - std::chrono::hours(1);
    std::uint64_t bytes = 0;
    std::error_code ignored;
    for (std::size_t i = 0; i < entries.size(); ++i) {
        bytes += entries[i].bytes;
        if (bytes > cap || i >= most_entries ||
            (entries[i].used < abandoned && entries[i].path.extension() != ".clinch"))
            fs::remove(entries[i].path, ignored);
    }
}

} // namespace

Key Key::with(std::string_view text) const {
    const auto part = XXH3_128bits(text.data(), text.size());
    const std::array<std::uint64_t, 4> both{high, low, part.high64, part.low64};
    const auto hash = XXH3_128bits(both.data(), sizeof both);
    return {hash.high64, hash.low64};
}

std::string Key::hex() const { return fmt::format("{:016x}{:016x}", high, low); }

std::string unique_name() {
    std::random_device random;
    return fmt::format("{:08x}{:08x}{:08x}{:08x}", random(), random(), random(), random());
}

std::string seal(std::string_view blob) {
    return fmt::format("{}{}{}", magic, Key().with(blob).hex(), blob);
}

std::optional<std::string_view> unseal(std::string_view sealed) {
    if (!sealed.starts_with(magic) || sealed.size() < magic.size() + key_digits)
        return std::nullopt;
    const auto blob = sealed.substr(magic.size() + key_digits);
    if (sealed.substr(magic.size(), key_digits) != Key().with(blob).hex())
        return std::nullopt;
    return blob;
}

bool cache_enabled() {
    bool enabled = false;
    best_effort([&] { enabled = entries_folder(true).has_value(); });
    return enabled;
}

std::optional<std::string> cache_load(const Key& key) {
    const auto folder = entries_folder(false);
    if (!folder)
        return std::nullopt;
    const fs::path path = *folder / entry_name(key);
    std::error_code error;
    const auto size = fs::file_size(path, error);
    if (error || size > cache_cap())
        return std::nullopt;
    std::string sealed(size, '\0');
    std::ifstream(path, std::ios::binary).read(sealed.data(), static_cast<std::streamsize>(size));
    // The key is inside too, so that a file under another's name is a miss.
    const auto blob = unseal(sealed);
    if (!blob || !blob->starts_with(key.hex()))
        return std::nullopt;
    fs::last_write_time(path, fs::file_time_type::clock::now(), error);
    return std::string(blob->substr(key_digits));
}

void cache_store(const Key& key, std::string_view blob) noexcept {
    best_effort([&] {
        const auto folder = entries_folder(true);
        if (!folder || blob.size() >= cache_cap())
            return;
        const std::string sealed = seal(key.hex().append(blob));
        const fs::path part = *folder / (unique_name() + ".clinch-part");
        const fs::path path = *folder / entry_name(key);
        std::ofstream out(part, std::ios::binary);
        out.write(sealed.data(), static_cast<std::streamsize>(sealed.size()));
        out.close();
        std::error_code error;
        const bool is_new = !fs::exists(path, error);
        fs::permissions(part, fs::perms::owner_read | fs::perms::owner_write, error);
        fs::last_write_time(part, fs::file_time_type::clock::now(), error);
        if (out)
            fs::rename(part, path, error);
        fs::remove(part, error);
        if (is_new)
            evict();
    });
}

void cache_drop(const Key& key) noexcept {
    best_effort([&] {
        if (const auto folder = entries_folder(false))
            fs::remove(*folder / entry_name(key));
    });
}

} // namespace detail

CacheStats cache_stats() {
    CacheStats stats{detail::cache_folder(), 0, 0, detail::cache_cap()};
    for (const auto& entry : detail::list_entries()) {
        ++stats.entries;
        stats.bytes += entry.bytes;
    }
    return stats;
}

CacheStats clear_cache() {
    std::error_code ignored;
    for (const auto& entry : detail::list_entries())
        std::filesystem::remove(entry.path, ignored);
    return cache_stats();
}

} // namespace clinch::inline v1
