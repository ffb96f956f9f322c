#pragma once

#include <clinch/driver/error.hpp>

#include <array>
#include <cstddef>

namespace clinch::inline v1 {

namespace detail {
template <class T>
concept Integer = std::is_integral_v<T> && !std::is_same_v<T, bool>;

// Up to three sizes of any integer types, and the first negative one among them.
struct Sizes {
    Sizes() = default;
    template <Integer... T>
        requires(sizeof...(T) >= 1 && sizeof...(T) <= 3)
    explicit constexpr Sizes(T... sizes)
        : values{static_cast<std::size_t>(sizes)...}, count(sizeof...(T)) {
        ((negative = negative == 0 && std::is_signed_v<T> && static_cast<long long>(sizes) < 0
                         ? static_cast<long long>(sizes)
                         : negative),
         ...);
    }

    std::array<std::size_t, 3> values{};
    unsigned count = 0;
    long long negative = 0;
};

struct RangeState {
    Sizes global, local = {}, offset = {};
    bool padded = false;
};
} // namespace detail

/// The work-items of a launch, in one to three dimensions. A launch refuses negative numbers.
class Range {
public:
    /// So many work-items in each dimension.
    template <detail::Integer... T>
        requires(sizeof...(T) >= 1 && sizeof...(T) <= 3)
    explicit constexpr Range(T... sizes) : state_{detail::Sizes(sizes...)} {}

    /// The same range in groups of this size. Without it, Clinch or the driver chooses.
    template <detail::Integer... T>
    [[nodiscard]] constexpr Range local(T... sizes) const {
        Range range = *this;
        range.state_.local = detail::Sizes(sizes...);
        return range;
    }
    /// The same range with ids that start here.
    template <detail::Integer... T>
    [[nodiscard]] constexpr Range offset(T... first) const {
        Range range = *this;
        range.state_.offset = detail::Sizes(first...);
        return range;
    }
    /// The same range rounded up to whole groups, for a kernel that checks its own bounds.
    [[nodiscard]] constexpr Range padded() const {
        Range range = *this;
        range.state_.padded = true;
        return range;
    }

    /// @cond
    friend constexpr const detail::RangeState& state_of(const Range& range) { return range.state_; }
    /// @endcond

private:
    detail::RangeState state_;
};

/// The first parameter of a launch: a count or a `Range`, and the caller's line.
struct Launch {
    /// A range of one dimension.
    template <detail::Integer T>
    Launch(T count, Caller from = {}) : range(count), caller(from) {}
    /// Any range.
    Launch(const Range& items, Caller from = {}) : range(items), caller(from) {}

    Range range;   ///< The work-items.
    Caller caller; ///< Where the launch stands.
};

/// Whether Clinch tunes kernels, and chooses the groups of launches that give none; it does unless
/// `CLINCH_SHAPES=off`. This holds for the whole process.
CLINCH_API void choose_shapes(bool enabled) noexcept;

} // namespace clinch::inline v1
