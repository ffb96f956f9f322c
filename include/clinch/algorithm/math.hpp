// Operators and functions on arrays. Each gives an `Expr`; docs/expressions.md lists them.
#pragma once

#include <clinch/algorithm/expr.hpp>

namespace clinch::inline v1 {
namespace detail::algorithm {

// What an operator or a function takes.
enum class Takes : std::uint8_t {
    numbers,           // scalars, vectors and complex numbers
    reals,             // scalars and vectors
    integers,          // scalars and vectors
    floats,            // scalars and vectors
    floats_or_complex, // the same, and complex numbers
    complex_numbers,   // alone
    float_vectors,     // of up to four lanes
    scalars,           // and enumerations
    comparables,       // all that are not opaque
};

template <Takes takes, class T, class... A>
consteval bool suits() {
    constexpr bool real = Plain<T> || Vector<T>;
    constexpr bool fits = takes == Takes::numbers             ? Numeric<T>
                          : takes == Takes::reals             ? real
                          : takes == Takes::integers          ? real && Integral<T>
                          : takes == Takes::floats            ? real && Floating<T>
                          : takes == Takes::floats_or_complex ? Numeric<T> && Floating<T>
                          : takes == Takes::float_vectors
                              ? Vector<T> && Floating<T> && info<T>.lanes <= 4
                          : takes == Takes::complex_numbers ? ComplexNumber<T>
                          : takes == Takes::scalars         ? Plain<T> || std::is_enum_v<T>
                                                            : Numeric<T> || !info<T>.name.empty();
    constexpr bool mixes = !std::is_same_v<T, Mismatch>;
    constexpr bool are_operands = (ArrayOrValue<A> && ...);
    static_assert(are_operands, "pass a reduction to eval first, and a std::vector to upload");
    static_assert(mixes || !are_operands,
                  "the elements of these operands do not mix: use cast, member or make");
    static_assert(fits || !mixes || takes != Takes::integers, "this takes integers: use cast");
    static_assert(fits || !mixes || takes != Takes::scalars,
                  "this takes plain numbers: use lane, member, real or abs");
    static_assert(fits || !mixes || takes == Takes::integers || takes == Takes::scalars,
                  "this is not defined for such elements: use cast, member, lane or real");
    return fits && are_operands;
}

// Functions keep a narrow integer's width, which counts for `clz` or `add_sat`.
template <class T>
using Whole = std::conditional_t<Integer<T>, T, Promoted<T>>;
// For those, a single integer takes the type of an array of integers.
template <class A, class B>
using Kept = std::conditional_t<Integer<B>, ValueOf<A>,
                                std::conditional_t<Integer<A>, ValueOf<B>, Common<A, B>>>;

// Bits of conditions are conditions.
template <class T>
using Bitwise = std::conditional_t<std::is_same_v<T, bool>, T, Promoted<T>>;
// The less of two integers has a sign if an array of them has.
template <class A>
concept SignedArray = ArrayLike<A> && std::is_signed_v<ValueOf<A>>;
template <class A, class B, class T = Whole<Common<A, B>>>
using Least =
    typename std::conditional_t<std::is_unsigned_v<T> && (SignedArray<A> || SignedArray<B>),
                                std::make_signed<T>, std::type_identity<T>>::type;
template <class A, class B, class C>
using Clamped =
    Least<std::conditional_t<ArrayLike<A> || ArrayLike<B>, Expr<Common<A, B>>, Common<A, B>>, C>;

// Computes in `T`, and gives a `Result`.
template <Takes takes, class T, class Result = T, class... A>
auto apply(std::string_view name, const A&... operands) {
    if constexpr (suits<takes, T, A...>())
        return Expr<Result>(
            applied(name, info<T>, std::array<Tree, sizeof...(A)>{tree_of(operands)...}));
    else
        return Expr<int>();
}

// `!buffer` and `a && b` on buffers ask whether those are on a queue.
template <class A, class B>
concept Conditions =
    (ArrayLike<A> || std::is_same_v<A, bool>) && (ArrayLike<B> || std::is_same_v<B, bool>) &&
    (std::is_same_v<A, Expr<ValueOf<A>>> || std::is_same_v<B, Expr<ValueOf<B>>>);

} // namespace detail::algorithm

/// @cond
// Each definition ends with what it takes, the type that it computes in, and that of its result if
// that is another. In those, T is the operands' common type.
#define CLINCH_DETAIL_BODY(name, operands, takes, ...)                                             \
    {                                                                                              \
        using namespace detail::algorithm;                                                         \
        return detail::algorithm::apply<Takes::takes, __VA_ARGS__>(name,                           \
                                                                   CLINCH_DETAIL_LIST operands);   \
    }
#define CLINCH_DETAIL_LIST(...) __VA_ARGS__
#define CLINCH_DETAIL_UNARY(function, name, ...)                                                   \
    template <ArrayLike A, class T = ValueOf<A>>                                                   \
    auto(function)(const A& a) CLINCH_DETAIL_BODY(name, (a), __VA_ARGS__)
#define CLINCH_DETAIL_BINARY(function, name, ...)                                                  \
    template <class A, class B>                                                                    \
        requires detail::algorithm::SomeArray<A, B>                                                \
    auto(function)(const A& a, const B& b) {                                                       \
        using T [[maybe_unused]] = detail::algorithm::Common<A, B>;                                \
        CLINCH_DETAIL_BODY(name, (a, b), __VA_ARGS__)                                              \
    }
#define CLINCH_DETAIL_TERNARY(function, name, ...)                                                 \
    template <class A, class B, class C>                                                           \
        requires detail::algorithm::SomeArray<A, B, C>                                             \
    auto(function)(const A& a, const B& b, const C& c) {                                           \
        using T [[maybe_unused]] = detail::algorithm::Common<A, B, C>;                             \
        CLINCH_DETAIL_BODY(name, (a, b, c), __VA_ARGS__)                                           \
    }
#define CLINCH_DETAIL_FOR(apply, ...)                                                              \
    CLINCH_DETAIL_S4(CLINCH_DETAIL_EACH(CLINCH_DETAIL_##apply, __VA_ARGS__, ))

#define CLINCH_DETAIL_ARITHMETIC(op) CLINCH_DETAIL_BINARY(operator op, #op, numbers, Promoted<T>)
#define CLINCH_DETAIL_BITS(op) CLINCH_DETAIL_BINARY(operator op, #op, integers, Bitwise<T>)
#define CLINCH_DETAIL_SHIFT(op)                                                                    \
    CLINCH_DETAIL_BINARY(operator op, #op, integers,                                               \
                         Promoted<std::conditional_t<std::is_integral_v<T>, ValueOf<A>, T>>)
#define CLINCH_DETAIL_ORDER(op) CLINCH_DETAIL_BINARY(operator op, #op, scalars, Promoted<T>, bool)
#define CLINCH_DETAIL_EQUALITY(op)                                                                 \
    CLINCH_DETAIL_BINARY(operator op, #op, comparables, Promoted<T>, bool)
#define CLINCH_DETAIL_FLOAT1(f) CLINCH_DETAIL_UNARY(f, #f, floats, Real<T>)
#define CLINCH_DETAIL_FLOAT2(f) CLINCH_DETAIL_BINARY(f, #f, floats, Real<T>)
#define CLINCH_DETAIL_FLOAT3(f) CLINCH_DETAIL_TERNARY(f, #f, floats, Real<T>)
#define CLINCH_DETAIL_COMPLEX(f) CLINCH_DETAIL_UNARY(f, #f, floats_or_complex, Real<T>)
#define CLINCH_DETAIL_PART(f) CLINCH_DETAIL_UNARY(f, #f, complex_numbers, T, PartType<T>)
#define CLINCH_DETAIL_TEST(f) CLINCH_DETAIL_UNARY(f, #f, scalars, Real<T>, bool)
#define CLINCH_DETAIL_INTEGER1(f) CLINCH_DETAIL_UNARY(f, #f, integers, Whole<T>)
#define CLINCH_DETAIL_INTEGER2(f) CLINCH_DETAIL_BINARY(f, #f, integers, Whole<Kept<A, B>>)

CLINCH_DETAIL_FOR(ARITHMETIC, +, -, *, /)
CLINCH_DETAIL_FOR(BITS, %, &, |, ^)
CLINCH_DETAIL_FOR(SHIFT, <<, >>)
CLINCH_DETAIL_FOR(ORDER, <, <=, >, >=)
CLINCH_DETAIL_FOR(EQUALITY, ==, !=)
CLINCH_DETAIL_UNARY(operator-, "negate", numbers, Promoted<T>)
CLINCH_DETAIL_UNARY(operator~, "~", integers, Promoted<T>)

CLINCH_DETAIL_FOR(FLOAT1, acos, acosh, acospi, asin, asinh, asinpi, atan, atanh, atanpi, cbrt, ceil,
                  cosh, cospi, degrees, erf, erfc, exp10, exp2, expm1, fabs, floor, lgamma, log10,
                  log1p, log2, logb, radians, rint, round, rsqrt, sign, sinh, sinpi, tan, tanh,
                  tanpi, tgamma, trunc)
CLINCH_DETAIL_FOR(FLOAT2, atan2, atan2pi, copysign, fdim, fmax, fmin, fmod, hypot, maxmag, minmag,
                  nextafter, pow, powr, remainder, step)
CLINCH_DETAIL_FOR(FLOAT3, fma, mad, mix, smoothstep)
CLINCH_DETAIL_FOR(COMPLEX, cos, exp, log, sin, sqrt)
CLINCH_DETAIL_FOR(PART, arg, imag, norm, real)
CLINCH_DETAIL_FOR(TEST, isfinite, isinf, isnan, isnormal, signbit)
CLINCH_DETAIL_FOR(INTEGER1, clz, popcount)
CLINCH_DETAIL_FOR(INTEGER2, add_sat, hadd, mul_hi, rhadd, rotate, sub_sat)
CLINCH_DETAIL_UNARY(abs, "abs", numbers, Whole<T>,
                    std::conditional_t<ComplexNumber<T>, PartType<T>, Whole<T>>)
CLINCH_DETAIL_UNARY(conj, "conj", complex_numbers, T)
CLINCH_DETAIL_BINARY(min, "min", reals, Least<A, B>)
CLINCH_DETAIL_BINARY(max, "max", reals, Whole<T>)
CLINCH_DETAIL_TERNARY(clamp, "clamp", reals, Clamped<A, B, C>)
CLINCH_DETAIL_BINARY(ldexp, "ldexp", floats,
                     std::conditional_t<detail::Integer<ValueOf<B>>, Real<ValueOf<A>>, Mismatch>)
CLINCH_DETAIL_UNARY(length, "length", float_vectors, T, PartType<T>)
CLINCH_DETAIL_UNARY(normalize, "normalize", float_vectors, T)
CLINCH_DETAIL_BINARY(distance, "distance", float_vectors, T, PartType<T>)
CLINCH_DETAIL_BINARY(inner, "dot", float_vectors, T, PartType<T>)
CLINCH_DETAIL_BINARY(cross, "cross", float_vectors, T)
/// @endcond

/// Where the condition does not hold.
template <class T>
Expr<bool> operator!(const Expr<T>& condition) {
    return cast<bool>(condition) == 0;
}

/// The same.
template <std::same_as<bool> T>
Expr<bool> operator~(const Expr<T>& condition) {
    return !condition;
}

/// Where both hold. A position out of range in `b` counts only where `a` holds.
template <class A, class B>
    requires detail::algorithm::Conditions<A, B>
Expr<bool> operator&&(const A& a, const B& b) {
    return where(cast<bool>(a), cast<bool>(b), false);
}

/// Where either holds. A position out of range in `b` counts only where `a` does not hold.
template <class A, class B>
    requires detail::algorithm::Conditions<A, B>
Expr<bool> operator||(const A& a, const B& b) {
    return where(cast<bool>(a), true, cast<bool>(b));
}

} // namespace clinch::inline v1
