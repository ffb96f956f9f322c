// What can stand in an expression, and which type a mixture of types computes in.
#pragma once

#include <clinch/engine.hpp>

#include <concepts>

namespace clinch::inline v1 {

template <class T>
class Expr;
template <class T>
class Reduction;

namespace detail::algorithm {

// These also find a class that is derived from one.
template <class T>
std::type_identity<T> elements_of(const Buffer<T>*);
template <class T>
std::type_identity<T> elements_of(const Expr<T>*);

template <class A>
struct OperandOf {
    using Value = A;
    static constexpr bool is_array = false;
};
template <class A>
    requires requires(const A* array) { algorithm::elements_of(array); }
struct OperandOf<A> {
    using Value = typename decltype(algorithm::elements_of(std::declval<const A*>()))::type;
    static constexpr bool is_array = true;
};

} // namespace detail::algorithm

/// A `Buffer` or an `Expr`.
template <class A>
concept ArrayLike = detail::algorithm::OperandOf<A>::is_array;

/// That, or a single value that stands for all elements: a number, a vector or a struct.
template <class A>
concept ArrayOrValue = ArrayLike<A> || Element<A> || std::is_same_v<A, bool>;

/// The type of an array's elements, or of a single value.
template <class A>
using ValueOf = typename detail::algorithm::OperandOf<A>::Value;

/// What a buffer holds for a type: `bool` becomes `cl_uchar`.
template <class T>
using Stored = std::conditional_t<std::is_same_v<T, bool>, cl_uchar, T>;

/// What can be sorted: an integer of any width, `float` or `double`.
template <class T>
concept Number = detail::Integer<T> || std::is_same_v<T, float> || std::is_same_v<T, double>;

namespace detail::algorithm {

template <class T>
inline constexpr const TypeInfo& info = type_of<Stored<T>>;

// Operators take these only to refuse them in one sentence.
template <class A>
inline constexpr bool is_mistaken = false;
template <class T>
inline constexpr bool is_mistaken<Reduction<T>> = true;
template <class T, class Allocator>
inline constexpr bool is_mistaken<std::vector<T, Allocator>> = true;

template <class... A>
concept SomeArray = ((ArrayOrValue<A> || is_mistaken<A>) && ...) && (ArrayLike<A> || ...);

template <class T>
concept Plain = std::is_arithmetic_v<T> || std::is_same_v<T, half>;
template <class T>
concept Vector = std::is_union_v<T> && (info<T>.lanes > 1);
template <class T>
concept ComplexNumber = Complex<T> && std::is_floating_point_v<typename T::value_type>;
template <class T>
concept Numeric = Plain<T> || Vector<T> || ComplexNumber<T>;

// The type of a vector's lanes or of a complex number's parts. A half computes as a float.
template <class T>
struct PartOf : std::conditional<std::is_same_v<T, half>, float, T> {};
template <Vector T>
struct PartOf<T> : std::remove_extent<decltype(T::s)> {};
template <ComplexNumber T>
struct PartOf<T> : std::type_identity<typename T::value_type> {};
template <class T>
using PartType = typename PartOf<T>::type;

template <class T>
concept Floating = std::is_floating_point_v<PartType<T>>;
template <class T>
concept Integral = std::is_integral_v<PartType<T>>;

template <class C, class T>
struct WithParts;
template <template <class> class C, class Old, class T>
struct WithParts<C<Old>, T> : std::type_identity<C<T>> {};

// As in C++, except that a single value takes the precision of a floating-point array.
template <class A, class B, class X = PartType<ValueOf<A>>, class Y = PartType<ValueOf<B>>>
using CommonPart = std::conditional_t<
    ArrayLike<A> && !ArrayLike<B> && Floating<X>, X,
    std::conditional_t<ArrayLike<B> && !ArrayLike<A> && Floating<Y>, Y, std::common_type_t<X, Y>>>;

struct Mismatch {};

template <class A, class B, class X = ValueOf<A>, class Y = ValueOf<B>>
auto common_of() {
    if constexpr (std::is_same_v<X, Y>)
        return std::type_identity<X>();
    else if constexpr (Plain<X> && Plain<Y>)
        return std::type_identity<CommonPart<A, B>>();
    else if constexpr (ComplexNumber<X> && (Plain<Y> || ComplexNumber<Y>))
        return std::type_identity<typename WithParts<X, CommonPart<A, B>>::type>();
    else if constexpr (Vector<X> && Plain<Y>)
        return std::conditional<Floating<X> != Floating<Y>
                                    ? Floating<X>
                                    : !ArrayLike<B> || sizeof(Y) <= sizeof(PartType<X>),
                                X, Mismatch>();
    else if constexpr (Plain<X> && Numeric<Y>)
        return common_of<B, A>();
    else
        return std::type_identity<Mismatch>();
}

template <class A, class... More>
struct CommonOf : std::type_identity<ValueOf<A>> {};
template <class A, class B, class... More>
struct CommonOf<A, B, More...> {
    using Both = typename decltype(common_of<A, B>())::type;
    using type =
        typename CommonOf<std::conditional_t<ArrayLike<A> || ArrayLike<B>, Expr<Both>, Both>,
                          More...>::type;
};

// The type that holds the values of all these operands, or else Mismatch.
template <class... A>
using Common = typename CommonOf<A...>::type;

// As in C++, arithmetic is at least as wide as an int, and functions of integers are of doubles.
template <class T>
struct PromotedOf : std::type_identity<T> {};
template <Plain T>
struct PromotedOf<T> : std::type_identity<decltype(+PartType<T>())> {};
template <class T>
using Promoted = typename PromotedOf<T>::type;
template <class T>
using Real = std::conditional_t<std::is_integral_v<T>, double, Promoted<T>>;

template <class From, class To>
concept Castable = std::is_same_v<Stored<From>, To> ||
                   ((Plain<From> || std::is_enum_v<From>) && (Numeric<To> || std::is_enum_v<To>)) ||
                   (ComplexNumber<From> && ComplexNumber<To>) ||
                   (Vector<From> && Vector<To> && info<From>.lanes == info<To>.lanes);

} // namespace detail::algorithm
} // namespace clinch::inline v1
