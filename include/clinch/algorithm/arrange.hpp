// Algorithms that pick elements out, move them, and find them in sorted arrays.
#pragma once

#include <clinch/algorithm/scan.hpp>
#include <clinch/algorithm/sources.hpp>

namespace clinch::inline v1 {

/// The direction of a sort. Floating-point keys ascend as -NaN, -inf, ..., -0, +0, ..., inf, NaN.
enum class Order : std::uint8_t { ascending, descending };

/// The result of `partition`.
template <class T>
struct Partition {
    Buffer<T> values;  ///< Those that met the condition, and then the others, each in their order.
    std::size_t count; ///< How many met it.
};

namespace detail::algorithm {

// A buffer whose type is known only at run time.
struct Array {
    RawBuffer bytes;
    const TypeInfo* type;
    std::size_t size() const noexcept { return bytes.bytes() / type->size; }
};

struct Selection {
    RawBuffer values;
    std::size_t count;
};

// Without an `out`, it makes one.
CLINCH_API Selection copy_if(const Tree& values, const Tree& condition, const RawBuffer* out,
                             Caller caller);
CLINCH_API Selection partition(const Tree& values, const Tree& condition, Caller caller);
CLINCH_API RawBuffer unique(const Tree& keys, Caller caller);
CLINCH_API void scatter(const Tree& values, const Tree& positions, const Tree& condition,
                        const RawBuffer& out, Caller caller);
CLINCH_API void sort(const Array& keys, const Array* values, Order order, Caller caller);
CLINCH_API RawBuffer search(const Tree& sorted, const Tree& values, bool upper, Caller caller);
CLINCH_API RawBuffer merge(const Tree& first, const Tree& second, Caller caller);

template <class T>
Array sort_keys(const Buffer<T>& keys) {
    static_assert(Number<T>, "keys must be integers, floats or doubles: sort by a member instead");
    return {raw_of(keys), &info<T>};
}

template <class A, class B>
auto bound(const A& sorted, const B& values, bool upper, Caller caller) {
    // An integer keeps its value beside those of another sign, as in a comparison.
    static_assert(Plain<ValueOf<A>> && Plain<ValueOf<B>>, "this takes plain numbers");
    const auto as_key = [](const auto& each) {
        if constexpr (Floating<Common<A, B>>)
            return tree_as<Promoted<Common<A, B>>>(each);
        else
            return tree_of(each);
    };
    auto places = typed<cl_uint>(search(as_key(sorted), as_key(values), upper, caller));
    if constexpr (ArrayLike<B>)
        return places;
    else
        return std::size_t{places.download(caller).front()};
}

} // namespace detail::algorithm

/// The values where the condition holds, in their order, in a new buffer. Waits for their number.
template <ArrayLike A, ArrayLike C>
[[nodiscard]] Buffer<Stored<ValueOf<A>>> copy_if(const A& values, const C& condition,
                                                 Caller caller = {}) {
    using namespace detail::algorithm;
    return typed<ValueOf<A>>(
        detail::algorithm::copy_if(tree_of(values), tree_as<bool>(condition), nullptr, caller)
            .values);
}

/// The same into the start of `out`. Returns their number.
template <ArrayLike A, ArrayLike C>
std::size_t copy_if(const A& values, const Buffer<Stored<ValueOf<A>>>& out, const C& condition,
                    Caller caller = {}) {
    using namespace detail::algorithm;
    return detail::algorithm::copy_if(tree_of(values), tree_as<bool>(condition), &raw_of(out),
                                      caller)
        .count;
}

/// The same with a condition in OpenCL C, in which the value is `x`.
template <ArrayLike A>
[[nodiscard]] Buffer<Stored<ValueOf<A>>> copy_if(const A& values, std::string_view condition,
                                                 Caller caller = {}) {
    return clinch::copy_if(values, formula<bool>("x", condition, values), caller);
}

/// The same into the start of `out`.
template <ArrayLike A>
std::size_t copy_if(const A& values, const Buffer<Stored<ValueOf<A>>>& out,
                    std::string_view condition, Caller caller = {}) {
    return clinch::copy_if(values, out, formula<bool>("x", condition, values), caller);
}

/// All values in a new buffer, with those first where the condition holds. Waits for their number.
template <ArrayLike A, ArrayLike C>
[[nodiscard]] Partition<Stored<ValueOf<A>>> partition(const A& values, const C& condition,
                                                      Caller caller = {}) {
    using namespace detail::algorithm;
    const Selection all =
        detail::algorithm::partition(tree_of(values), tree_as<bool>(condition), caller);
    return {typed<ValueOf<A>>(all.values), all.count};
}

/// The first of each run of equal keys, in a new buffer. Waits for their number.
template <ArrayLike A>
[[nodiscard]] Buffer<Stored<ValueOf<A>>> unique(const A& keys, Caller caller = {}) {
    using namespace detail::algorithm;
    return typed<ValueOf<A>>(detail::algorithm::unique(keys_of(keys), caller));
}

/// Enqueues setting `out[positions[i]]` to `values[i]`, where the condition holds. Of numbers for
/// one position, any one stays. A position out of range is left out, and an error at the next wait.
template <ArrayOrValue A, ArrayLike P, ArrayLike C, class T>
void scatter_if(const A& values, const P& positions, const C& condition, const Buffer<T>& out,
                Caller caller = {}) {
    using namespace detail::algorithm;
    static_assert(std::is_integral_v<ValueOf<P>>, "positions must be integers: use cast");
    detail::algorithm::scatter(tree_as<T>(values), tree_of(positions), tree_as<bool>(condition),
                               raw_of(out), caller);
}

/// The same for all values.
template <ArrayOrValue A, ArrayLike P, class T>
void scatter(const A& values, const P& positions, const Buffer<T>& out, Caller caller = {}) {
    scatter_if(values, positions, Expr<bool>(true), out, caller);
}

/// Enqueues sorting the keys in place.
template <class T>
void sort(const Buffer<T>& keys, Order order = Order::ascending, Caller caller = {}) {
    detail::algorithm::sort(detail::algorithm::sort_keys(keys), nullptr, order, caller);
}

/// The same into a new buffer.
template <ArrayLike A>
[[nodiscard]] auto sorted(const A& keys, Order order = Order::ascending, Caller caller = {}) {
    auto copy = eval(keys, caller);
    clinch::sort(copy, order, caller);
    return copy;
}

/// Enqueues sorting keys and values of any type in place. Equal keys keep their order.
template <class T, class Value>
void sort_by_key(const Buffer<T>& keys, const Buffer<Value>& values, Order order = Order::ascending,
                 Caller caller = {}) {
    using namespace detail::algorithm;
    // Any type will do for values, also one that no kernel could take.
    static constexpr detail::TypeInfo bytes{detail::Base::record, 1, sizeof(Value), {}};
    const Array moved{raw_of(values), &bytes};
    detail::algorithm::sort(sort_keys(keys), &moved, order, caller);
}

/// The same by keys that are worked out, as in `sort_by_key(abs(x), x)`.
template <class T, class Value>
void sort_by_key(const Expr<T>& keys, const Buffer<Value>& values, Order order = Order::ascending,
                 Caller caller = {}) {
    sort_by_key(eval(values.empty() ? keys : keys.on(values.queue(caller), caller), caller), values,
                order, caller);
}

/// Enqueues finding the indices that would sort the keys. Equal keys keep their order.
template <ArrayLike A>
[[nodiscard]] Buffer<cl_uint> argsort(const A& keys, Order order = Order::ascending,
                                      Caller caller = {}) {
    const auto copy = eval(keys, caller);
    if (!copy)
        return {};
    auto places = eval(cast<cl_uint>(indices(copy.size())).on(copy.queue(caller), caller), caller);
    sort_by_key(copy, places, order, caller);
    return places;
}

/// For each value, the first index in an ascending array whose element is not less. For an array of
/// values it enqueues filling a `Buffer<cl_uint>`; for a single one it waits for a `std::size_t`.
template <ArrayLike A, ArrayOrValue B>
[[nodiscard]] auto lower_bound(const A& ascending, const B& values, Caller caller = {}) {
    return detail::algorithm::bound(ascending, values, false, caller);
}

/// The same for the first whose element is greater.
template <ArrayLike A, ArrayOrValue B>
[[nodiscard]] auto upper_bound(const A& ascending, const B& values, Caller caller = {}) {
    return detail::algorithm::bound(ascending, values, true, caller);
}

/// Enqueues merging two ascending arrays into a new one. Of equal elements, those of `first` come
/// first.
template <ArrayLike A, ArrayLike B>
[[nodiscard]] Buffer<ValueOf<A>> merge(const A& first, const B& second, Caller caller = {}) {
    using namespace detail::algorithm;
    static_assert(Number<ValueOf<A>> && std::is_same_v<ValueOf<A>, ValueOf<B>>,
                  "merge takes two arrays of one type of numbers: use cast");
    return typed<ValueOf<A>>(detail::algorithm::merge(tree_of(first), tree_of(second), caller));
}

} // namespace clinch::inline v1
