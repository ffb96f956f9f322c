// Parallel primitives. Each runs on the queue of its first buffer, and compiles at its first use.
#pragma once

#include <clinch/engine.hpp>

#include <concepts>
#include <cstring>
#include <limits>
#include <optional>
#include <utility>

namespace clinch::inline v1 {

/// The most elements that an algorithm takes: 2^31 - 1.
inline constexpr std::size_t algorithm_limit = 0x7FFF'FFFF;

/// What can be reduced, scanned and sorted: an integer of any width, `float` or `double`.
template <class T>
concept Number = detail::Integer<T> || std::is_same_v<T, float> || std::is_same_v<T, double>;

/// What `reduce` returns for a built-in operation: 64 bits for integers, and else the same type.
template <Number T>
using Total = std::conditional_t<std::is_floating_point_v<T>, T,
                                 std::conditional_t<std::is_signed_v<T>, cl_long, cl_ulong>>;

/// The built-in operations. `min` and `max` skip NaN.
enum class Op : std::uint8_t { sum, min, max };

/// The direction of a sort. Floating-point keys ascend as -NaN, -inf, ..., -0, +0, ..., inf, NaN.
enum class Order : std::uint8_t { ascending, descending };

namespace detail {

// A buffer whose type is known only at run time.
struct Array {
    template <class T>
    Array(const Buffer<T>& buffer) : bytes(buffer.template as<cl_uchar>()), type(&type_of<T>) {}
    Array(Buffer<cl_uchar> memory, const TypeInfo& element)
        : bytes(std::move(memory)), type(&element) {}
    std::size_t size() const noexcept { return bytes.size() / type->size; }

    Buffer<cl_uchar> bytes;
    const TypeInfo* type;
};

// A built-in operation, or else an expression, and the value that stands before the elements.
struct Combiner {
    std::optional<Op> built_in;
    std::string expression;
    alignas(8) std::array<std::byte, 8> start;
};

// What `{"a ^ b", 0}` becomes in a call of `reduce`, so that it can return another type than an Op.
template <class T>
struct Written {
    Written(std::string_view text, T value) : expression(text), start(value) {}
    std::string_view expression;
    T start;
};

// Whether every value of `From` is one of `To`.
template <class From, class To>
inline constexpr bool fits_in =
    std::cmp_less_equal(std::numeric_limits<From>::digits, std::numeric_limits<To>::digits) &&
    (std::is_signed_v<To> || !std::is_signed_v<From>) &&
    (std::is_floating_point_v<To> || !std::is_floating_point_v<From>);

template <class T>
std::array<std::byte, 8> bytes_of(T value) {
    std::array<std::byte, 8> bytes{};
    std::memcpy(bytes.data(), &value, sizeof value);
    return bytes;
}

template <class T>
constexpr T identity_of(Op op) {
    using Limits = std::numeric_limits<T>;
    if constexpr (Limits::has_infinity)
        return op == Op::sum ? 0 : op == Op::min ? Limits::infinity() : -Limits::infinity();
    else
        return op == Op::sum ? T{} : op == Op::min ? (Limits::max)() : Limits::lowest();
}

CLINCH_API void reduce(const Array& in, const Combiner& how, const TypeInfo& type, void* result,
                       Caller caller);
CLINCH_API void scan(const Array& in, const Array& out, const Combiner& how, bool inclusive,
                     Caller caller);
CLINCH_API void sort(const Array& keys, const std::optional<Array>& values, Order order,
                     Caller caller);
CLINCH_API void transform(const Array& x, const std::optional<Array>& y, const Array& out,
                          std::string_view expression, BuildOptions declared, Caller caller);
// Without an `out`, makes one. Returns the count as well.
CLINCH_API std::pair<Buffer<cl_uchar>, std::size_t> copy_if(const Array& in,
                                                            const std::optional<Array>& out,
                                                            std::string_view condition,
                                                            BuildOptions declared, Caller caller);

template <class Result, class T>
Result reduce_as(const Buffer<T>& in, const Combiner& how, Caller caller) {
    Result result{};
    reduce(in, how, type_of<Result>, &result, caller);
    return result;
}

template <class T, class Result>
void scan_into(const Buffer<T>& in, const Buffer<Result>& out, const Combiner& how, bool inclusive,
               Caller caller) {
    static_assert(fits_in<T, Result>, "a scan's output type must hold every value of its input "
                                      "type; to convert, use transform first");
    scan(in, out, how, inclusive, caller);
}

template <class... T>
BuildOptions declaring(Caller caller) {
    BuildOptions options;
    (options.declare<T>(caller), ...);
    return options;
}

} // namespace detail

/// How two elements become one: an `Op`, or an expression and a start, as in `{"a ^ b", 0}`.
template <Number T>
class Operation {
public:
    /// A built-in operation.
    Operation(Op op) : state_{op, {}, detail::bytes_of(detail::identity_of<T>(op))} {}
    /// OpenCL C in `a` and `b`. It must be associative and need not commute: `a` is the earlier.
    /// `start` is used once, before the first element.
    Operation(std::string_view expression, T start)
        : state_{{}, std::string(expression), detail::bytes_of(start)} {}

    /// @cond
    friend const detail::Combiner& state_of(const Operation& operation) { return operation.state_; }
    /// @endcond

private:
    detail::Combiner state_;
};

/// All elements combined into one by an `Op` or an `Operation<T>`. Waits for the result. `Op::sum`
/// adds integers in 64 bits, and an expression computes in `T`.
template <Number T, std::convertible_to<Operation<T>> How = Op>
[[nodiscard]] Total<T> reduce(const Buffer<T>& in, const How& operation = Op::sum,
                              Caller caller = {}) {
    const Operation<T> how = operation;
    // A sum starts at 0, which has the same bytes in every type.
    if (state_of(how).built_in == Op::sum)
        return detail::reduce_as<Total<T>>(in, state_of(how), caller);
    return detail::reduce_as<T>(in, state_of(how), caller); // NOLINT(bugprone-signed-char-misuse)
}

/// The same for an expression and its start in braces, whose result has the type of the elements.
template <Number T>
[[nodiscard]] T reduce(const Buffer<T>& in,
                       const std::type_identity_t<detail::Written<T>>& operation,
                       Caller caller = {}) {
    return detail::reduce_as<T>(in, state_of(Operation<T>(operation.expression, operation.start)),
                                caller);
}

/// Enqueues setting `out[i]` to the start and `in[0]` to `in[i]` combined. `out` may be `in`, or
/// have a wider type, in which the operation then computes.
template <Number T, Number Result>
void inclusive_scan(const Buffer<T>& in, const Buffer<Result>& out,
                    const std::type_identity_t<Operation<Result>>& operation = Op::sum,
                    Caller caller = {}) {
    detail::scan_into(in, out, state_of(operation), true, caller);
}

/// The same without `in[i]` itself, so that `out[0]` is the start.
template <Number T, Number Result>
void exclusive_scan(const Buffer<T>& in, const Buffer<Result>& out,
                    const std::type_identity_t<Operation<Result>>& operation = Op::sum,
                    Caller caller = {}) {
    detail::scan_into(in, out, state_of(operation), false, caller);
}

/// Enqueues sorting the keys in place.
template <Number T>
void sort(const Buffer<T>& keys, Order order = Order::ascending, Caller caller = {}) {
    detail::sort(keys, std::nullopt, order, caller);
}

/// The same, with a value of any type that moves with each key. Equal keys keep their order.
template <Number T, class Value>
void sort_by_key(const Buffer<T>& keys, const Buffer<Value>& values, Order order = Order::ascending,
                 Caller caller = {}) {
    detail::sort(keys, values, order, caller);
}

/// Enqueues setting each `out[i]` to an OpenCL C expression in `x`, which is `in[i]`. `out` may be
/// `in`.
template <class X, class Result>
void transform(const Buffer<X>& in, const Buffer<Result>& out, std::string_view expression,
               Caller caller = {}) {
    detail::transform(in, std::nullopt, out, expression, detail::declaring<X, Result>(caller),
                      caller);
}

/// The same with two inputs of one length, whose elements are `x` and `y`.
template <class X, class Y, class Result>
void transform(const Buffer<X>& first, const Buffer<Y>& second, const Buffer<Result>& out,
               std::string_view expression, Caller caller = {}) {
    detail::transform(first, second, out, expression, detail::declaring<X, Y, Result>(caller),
                      caller);
}

/// Copies the elements `x` that meet an OpenCL C condition to the start of `out`, in their order.
/// Waits for their number and returns it. `out` may be `in`.
template <class T>
std::size_t copy_if(const Buffer<T>& in, const Buffer<T>& out, std::string_view condition,
                    Caller caller = {}) {
    return detail::copy_if(in, out, condition, detail::declaring<T>(caller), caller).second;
}

/// The same into a new buffer of just the right size.
template <class T>
[[nodiscard]] Buffer<T> copy_if(const Buffer<T>& in, std::string_view condition,
                                Caller caller = {}) {
    return detail::copy_if(in, std::nullopt, condition, detail::declaring<T>(caller), caller)
        .first.template as<T>();
}

} // namespace clinch::inline v1
