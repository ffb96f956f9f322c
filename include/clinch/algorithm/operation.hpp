// How two elements become one, in a reduction or a scan.
#pragma once

#include <clinch/algorithm/expr.hpp>

namespace clinch::inline v1 {

/// The built-in operations. They work on each lane of a vector and each member of a struct. `min`
/// and `max` skip NaN.
enum class Op : std::uint8_t { sum, min, max };

namespace detail::algorithm {

struct Combiner {
    // The first three are those of Op. The next two take Extremes.
    enum class Kind : std::uint8_t { sum, min, max, argmin, argmax, text };
    Kind kind;
    std::string text = {};
    Tree start = {}; // of a text
};

// What `{"a ^ b", 0}` becomes in a call of `reduce`, so that it can return another type than an Op.
template <class T>
struct Written {
    Written(std::string_view expression, const T& value) : text(expression), start(value) {}
    std::string_view text;
    T start;
};

template <class T>
struct TotalOf : std::type_identity<T> {};
template <std::integral T>
struct TotalOf<T> : std::conditional<std::is_signed_v<T>, cl_long, cl_ulong> {};
template <>
struct TotalOf<half> : std::type_identity<float> {};
template <Vector T>
    requires Integral<T>
struct TotalOf<T> {
    template <class Two, class Four, class Eight, class Sixteen>
    using Pick =
        std::conditional_t<info<T>.lanes <= 4, std::conditional_t<info<T>.lanes == 2, Two, Four>,
                           std::conditional_t<info<T>.lanes == 8, Eight, Sixteen>>;
    using type = std::conditional_t<std::is_signed_v<PartType<T>>,
                                    Pick<cl_long2, cl_long4, cl_long8, cl_long16>,
                                    Pick<cl_ulong2, cl_ulong4, cl_ulong8, cl_ulong16>>;
};

} // namespace detail::algorithm

/// The type of a sum: 64 bits for integers and each of their lanes, and else the same type.
template <class T>
using Total = typename detail::algorithm::TotalOf<T>::type;

/// How two elements become one: an `Op`, or OpenCL C and a start, as in `{"a ^ b", 0}`.
template <class T>
class Operation {
    static_assert(detail::algorithm::Numeric<T> || !detail::algorithm::info<T>.name.empty(),
                  "describe this struct with CLINCH_STRUCT first");
    using Combiner = detail::algorithm::Combiner;

public:
    /// A built-in operation.
    Operation(Op op) : state_{static_cast<Combiner::Kind>(op)} {}
    /// OpenCL C in `a` and `b`. It must be associative and need not commute: `a` is the earlier.
    /// `start` is used once, before the first element.
    Operation(std::string_view text, const T& start)
        : state_{Combiner::Kind::text, std::string(text), state_of(Expr<T>(start))} {}

    /// @cond
    friend const Combiner& state_of(const Operation& operation) { return operation.state_; }
    /// @endcond

private:
    Combiner state_;
};

} // namespace clinch::inline v1
