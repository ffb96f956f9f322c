// The cache on disk: checked blobs under hashed keys. Any trouble with it is a miss.
#pragma once

#include <compare>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace clinch::inline v1::detail {

// A 128-bit hash of a sequence of texts.
struct Key {
    std::uint64_t high = 0, low = 0;

    Key with(std::string_view text) const;
    std::string hex() const;
    auto operator<=>(const Key&) const = default;
};

// Random hex digits, different in each call and process.
std::string unique_name();

// A blob with its format and checksum in front, and the way back.
std::string seal(std::string_view blob);
std::optional<std::string_view> unseal(std::string_view sealed);

bool cache_enabled();
std::optional<std::string> cache_load(const Key& key);
void cache_store(const Key& key, std::string_view blob) noexcept;
void cache_drop(const Key& key) noexcept;

} // namespace clinch::inline v1::detail
