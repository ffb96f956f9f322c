// Running totals, over a whole array or over each run of equal keys.
#pragma once

#include <clinch/algorithm/operation.hpp>

#include <limits>
#include <utility>

namespace clinch::inline v1 {

/// One key for each run of equal keys, and what the run's values came to.
template <class Key, class Value>
struct Runs {
    Buffer<Key> keys;     ///< In the order of the runs.
    Buffer<Value> values; ///< One for each key.
};

namespace detail::algorithm {

// With `keys`, it starts anew at each run of equal ones.
CLINCH_API void scan(const Tree& keys, const Tree& values, const RawBuffer& out,
                     const Combiner& how, bool inclusive, Caller caller);
CLINCH_API std::pair<RawBuffer, RawBuffer> reduce_by_key(const Tree& keys, const Tree& values,
                                                         const Combiner& how, Caller caller);

// Whether every value of `From` is one of `To`.
template <class From, class To>
consteval bool fits_in() {
    if constexpr (std::is_arithmetic_v<From> && std::is_arithmetic_v<To>)
        return std::numeric_limits<From>::digits <= std::numeric_limits<To>::digits &&
               (std::is_signed_v<To> || !std::is_signed_v<From>) &&
               (std::is_floating_point_v<To> || !std::is_floating_point_v<From>);
    else
        return std::is_same_v<From, To>;
}

template <class A, class T>
void scan_into(const Tree& keys, const A& values, const Buffer<T>& out, const Operation<T>& how,
               bool inclusive, Caller caller) {
    static_assert(fits_in<ValueOf<A>, T>(), "a scan's output type must hold every value of its "
                                            "input type; to convert, use cast");
    scan(keys, tree_as<T>(values), raw_of(out), state_of(how), inclusive, caller);
}

// What the values of a run are combined in.
template <class T>
using RunType =
    std::conditional_t<sizeof(PartType<T>) < sizeof(cl_int) && Vector<T>, Total<T>, Promoted<T>>;

template <class A>
Tree keys_of(const A& keys) {
    static_assert(Numeric<ValueOf<A>> || !info<ValueOf<A>>.name.empty(),
                  "describe this struct with CLINCH_STRUCT first");
    return tree_of(keys);
}

} // namespace detail::algorithm

/// Enqueues setting `out[i]` to the start and the values up to `i` combined. `out` may be longer,
/// or have a wider type, in which the operation then computes.
template <ArrayLike A, class T>
void inclusive_scan(const A& values, const Buffer<T>& out,
                    const std::type_identity_t<Operation<T>>& operation = Op::sum,
                    Caller caller = {}) {
    detail::algorithm::scan_into({}, values, out, operation, true, caller);
}

/// The same without the value at `i` itself, so that `out[0]` is the start.
template <ArrayLike A, class T>
void exclusive_scan(const A& values, const Buffer<T>& out,
                    const std::type_identity_t<Operation<T>>& operation = Op::sum,
                    Caller caller = {}) {
    detail::algorithm::scan_into({}, values, out, operation, false, caller);
}

/// An `inclusive_scan` of each run of equal keys by itself.
template <ArrayLike K, ArrayOrValue A, class T>
void inclusive_scan_by_key(const K& keys, const A& values, const Buffer<T>& out,
                           const std::type_identity_t<Operation<T>>& operation = Op::sum,
                           Caller caller = {}) {
    using namespace detail::algorithm;
    scan_into(keys_of(keys), values, out, operation, true, caller);
}

/// An `exclusive_scan` of each run of equal keys by itself.
template <ArrayLike K, ArrayOrValue A, class T>
void exclusive_scan_by_key(const K& keys, const A& values, const Buffer<T>& out,
                           const std::type_identity_t<Operation<T>>& operation = Op::sum,
                           Caller caller = {}) {
    using namespace detail::algorithm;
    scan_into(keys_of(keys), values, out, operation, false, caller);
}

/// Combines the values of each run of equal keys, in their own type or, if that is narrower than an
/// `int`, in a wider one. Waits for the number of runs.
template <ArrayLike K, ArrayOrValue A, class T = detail::algorithm::RunType<ValueOf<A>>>
[[nodiscard]] Runs<Stored<ValueOf<K>>, T>
reduce_by_key(const K& keys, const A& values,
              const std::type_identity_t<Operation<T>>& operation = Op::sum, Caller caller = {}) {
    using namespace detail::algorithm;
    const auto [firsts, totals] = detail::algorithm::reduce_by_key(
        keys_of(keys), tree_as<T>(values), state_of(operation), caller);
    return {typed<ValueOf<K>>(firsts), typed<T>(totals)};
}

} // namespace clinch::inline v1
