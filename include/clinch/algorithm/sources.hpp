// Expressions that come from no buffer: indices, random numbers, and OpenCL C text.
#pragma once

#include <clinch/algorithm/expr.hpp>

namespace clinch::inline v1 {
namespace detail::algorithm {

CLINCH_API Tree index_of(std::size_t length, const TypeInfo& type = info<cl_uint>);
CLINCH_API Tree random_of(const TypeInfo& type, bool normal, std::size_t length, std::uint64_t seed,
                          std::uint64_t first);
// With no `result`, it is a condition.
CLINCH_API Tree formula_of(std::string_view names, std::string_view text, const TypeInfo* result,
                           std::span<const Tree> operands);
CLINCH_API void transform(const Tree& tree, const RawBuffer& out, Caller caller);

template <class T>
inline constexpr bool has_doubles = std::is_same_v<PartType<T>, double>;

} // namespace detail::algorithm

/// 0, 1, 2 and so on. They have a sign, so that `i - 1` is less than `i`.
inline Expr<cl_int> indices(std::size_t count) {
    return Expr<cl_int>(detail::algorithm::index_of(count, detail::type_of<cl_int>));
}

/// Random numbers from 0 up to but not including 1, or for an integer type random bits. They are
/// those from `first` on of the seed's sequence, which is the same on every device.
template <Number T>
Expr<T> uniform(std::size_t count, std::uint64_t seed, std::uint64_t first = 0) {
    return Expr<T>(detail::algorithm::random_of(detail::type_of<T>, false, count, seed, first));
}

/// The same from a normal distribution with mean 0 and deviation 1. Their last bits differ between
/// devices.
template <Number T>
    requires std::floating_point<T>
Expr<T> normal(std::size_t count, std::uint64_t seed, std::uint64_t first = 0) {
    return Expr<T>(detail::algorithm::random_of(detail::type_of<T>, true, count, seed, first));
}

/// An expression in OpenCL C, over operands with these names, as in
/// `formula<float>("x, gain", "native_exp(x) * gain", xs, 0.5)`. A single `double` becomes a
/// `float`, unless the result or an array has doubles.
template <class T, ArrayOrValue... A>
Expr<T> formula(std::string_view names, std::string_view text, const A&... operands) {
    using namespace detail::algorithm;
    constexpr bool precise = has_doubles<T> || ((ArrayLike<A> && has_doubles<ValueOf<A>>) || ...);
    static_assert(((Numeric<ValueOf<A>> || !info<ValueOf<A>>.name.empty()) && ...) &&
                      (Numeric<T> || !info<T>.name.empty()),
                  "describe this struct with CLINCH_STRUCT first");
    const std::array<Tree, sizeof...(A)> trees{
        tree_as<std::conditional_t<std::is_same_v<A, double> && !precise, float, ValueOf<A>>>(
            operands)...};
    return Expr<T>(formula_of(names, text, std::is_same_v<T, bool> ? nullptr : &info<T>, trees));
}

/// Enqueues setting each `out[i]` to an OpenCL C expression in `x`, which is `in[i]`. `out` may be
/// longer.
template <ArrayLike X, class Result>
void transform(const X& in, const Buffer<Result>& out, std::string_view text, Caller caller = {}) {
    detail::algorithm::transform(state_of(formula<Result>("x", text, in)), raw_of(out), caller);
}

/// The same with two inputs of one length, whose elements are `x` and `y`.
template <ArrayLike X, ArrayLike Y, class Result>
void transform(const X& first, const Y& second, const Buffer<Result>& out, std::string_view text,
               Caller caller = {}) {
    detail::algorithm::transform(state_of(formula<Result>("x, y", text, first, second)),
                                 raw_of(out), caller);
}

} // namespace clinch::inline v1
