// Reductions: to the host or on the device, alone or several in one pass.
#pragma once

#include <clinch/algorithm/math.hpp>
#include <clinch/algorithm/operation.hpp>

#include <optional>
#include <tuple>

namespace clinch::inline v1 {

/// The least or the greatest element, and where it first stands.
template <Number T>
struct Extreme {
    T value;       ///< NaN only if all elements are.
    cl_uint index; ///< Counted from the start of the array, row or column.
};

namespace detail {

template <class T>
struct Describe<Extreme<T>> {
    static constexpr std::array names{
        "clinch_extreme_char",   "clinch_extreme_uchar", "clinch_extreme_short",
        "clinch_extreme_ushort", "clinch_extreme_int",   "clinch_extreme_uint",
        "clinch_extreme_long",   "clinch_extreme_ulong", "clinch_extreme_half",
        "clinch_extreme_float",  "clinch_extreme_double"};
    static constexpr std::array fields{
        Member<T>::describe("value", offsetof(Extreme<T>, value)),
        Member<cl_uint>::describe("index", offsetof(Extreme<T>, index))};
    static constexpr TypeInfo value{Base::record, 1, sizeof(Extreme<T>),
                                    names[static_cast<std::size_t>(type_of<T>.base)], fields};
};

namespace algorithm {

// One result of a pass: a reduction, or else the values for a buffer.
struct Job {
    const char* name;
    Tree values;
    std::optional<Combiner> how;
    RawBuffer out;
    Caller caller;
};

enum class Lines : bool { rows, columns };

// Each element with its index.
CLINCH_API Tree numbered(const Tree& tree, const TypeInfo& extreme);
// Returns a single value on the device for each reduction.
CLINCH_API std::vector<Tree> run(std::span<const Job* const> jobs);
CLINCH_API void reduce(std::span<const Job* const> jobs, std::span<void* const> results);
CLINCH_API RawBuffer reduce_lines(const Job& job, Lines lines, std::size_t columns, Caller caller);
CLINCH_API std::size_t find(const Tree& condition, std::string_view name, Caller caller);
CLINCH_API RawBuffer histogram(const Tree& keys, std::size_t bins, Caller caller);
CLINCH_API RawBuffer histogram(const Tree& values, std::size_t bins, double low, double high,
                               Caller caller);

} // namespace algorithm
} // namespace detail

/// A reduction that has not run yet. `eval` leaves its result on the device, and `reduce` waits for
/// it. `Reduction<void>`, from `into`, only fills a buffer.
template <class T>
class [[nodiscard]] Reduction {
public:
    /// @cond
    explicit Reduction(detail::algorithm::Job job) : job_(std::move(job)) {}
    friend const detail::algorithm::Job& state_of(const Reduction& each) { return each.job_; }
    /// @endcond

private:
    detail::algorithm::Job job_;
};

namespace detail::algorithm {

template <class T, class A>
Reduction<T> reduction(const char* name, const A& values, const Operation<T>& how, Caller caller) {
    return Reduction<T>({name, tree_as<T>(values), state_of(how), {}, caller});
}

template <class A>
auto extreme(const char* name, const A& values, Combiner::Kind kind, Caller caller) {
    using T = Stored<ValueOf<A>>;
    static_assert(Number<T>, "this takes integers, floats or doubles: use member, lane or abs");
    using Result = Extreme<std::conditional_t<Number<T>, T, int>>;
    return Reduction<Result>(
        {name, numbered(tree_of(values), info<Result>), Combiner{kind}, {}, caller});
}

template <class T>
auto scalars_of(const Tree*& next) {
    if constexpr (std::is_void_v<T>)
        return std::tuple<>();
    else
        return std::tuple<Expr<T>>(Expr<T>(*next++));
}

template <class... T>
auto unwrapped(std::tuple<T...> all) {
    if constexpr (sizeof...(T) == 1)
        return std::get<0>(all);
    else if constexpr (sizeof...(T) > 1)
        return all;
}

template <class T>
Total<T> widened(const T& value) {
    Total<T> total{};
    if constexpr (Vector<T>)
        std::copy(std::begin(value.s), std::end(value.s), total.s);
    else
        total = value; // NOLINT(bugprone-signed-char-misuse)
    return total;
}

template <class T, class A>
using SumType = std::conditional_t<std::is_void_v<T>, Total<ValueOf<A>>, T>;

} // namespace detail::algorithm

/// The elements combined by any operation, in their own type.
template <ArrayLike A, class T = Stored<ValueOf<A>>>
Reduction<T> reduction(const A& values, const std::type_identity_t<Operation<T>>& operation,
                       Caller caller = {}) {
    return detail::algorithm::reduction<T>("reduce", values, operation, caller);
}

/// The sum, in `T` or else in the elements' `Total`.
template <class T = void, ArrayLike A>
auto sum_of(const A& values, Caller caller = {}) {
    using Sum = detail::algorithm::SumType<T, A>;
    return detail::algorithm::reduction<Sum>("sum", values, Op::sum, caller);
}

/// The least element.
template <ArrayLike A>
auto min_of(const A& values, Caller caller = {}) {
    return detail::algorithm::reduction<Stored<ValueOf<A>>>("min", values, Op::min, caller);
}

/// The greatest element.
template <ArrayLike A>
auto max_of(const A& values, Caller caller = {}) {
    return detail::algorithm::reduction<Stored<ValueOf<A>>>("max", values, Op::max, caller);
}

/// The least element and its first index, as an `Extreme`. There must be an element.
template <ArrayLike A>
auto argmin_of(const A& values, Caller caller = {}) {
    using namespace detail::algorithm;
    return extreme("argmin", values, Combiner::Kind::argmin, caller);
}

/// The same for the greatest.
template <ArrayLike A>
auto argmax_of(const A& values, Caller caller = {}) {
    using namespace detail::algorithm;
    return extreme("argmax", values, Combiner::Kind::argmax, caller);
}

/// An `assign` that has not run yet, for `eval` to do in one pass with others.
template <class T, ArrayOrValue A>
Reduction<void> into(const Buffer<T>& out, const A& values, Caller caller = {}) {
    return Reduction<void>(
        {"into", detail::algorithm::tree_as<T>(values), std::nullopt, raw_of(out), caller});
}

/// Enqueues one pass that does all these, each on what the buffers held before. Returns the results
/// of the reductions as single values on the device: an `Expr`, or for several a tuple of them.
template <class First, class... T>
auto eval(const Reduction<First>& first, const Reduction<T>&... more) {
    using namespace detail::algorithm;
    const std::vector<Tree> results = run(std::array{&state_of(first), &state_of(more)...});
    const Tree* next = results.data();
    // Braces keep the order of the calls.
    const std::tuple each{std::tuple<>(), scalars_of<First>(next), scalars_of<T>(next)...};
    return unwrapped(std::apply([](const auto&... all) { return std::tuple_cat(all...); }, each));
}

/// Runs these reductions in one pass, and waits. Returns the result, or for several a tuple.
template <class First, class... T>
[[nodiscard]] auto reduce(const Reduction<First>& first, const Reduction<T>&... more) {
    static_assert(!std::is_void_v<First> && (!std::is_void_v<T> && ...),
                  "`into` belongs in eval, whose results have get()");
    std::tuple<First, T...> results{};
    std::apply(
        [&](auto&... each) {
            detail::algorithm::reduce(std::array{&state_of(first), &state_of(more)...},
                                      std::array{static_cast<void*>(&each)...});
        },
        results);
    return detail::algorithm::unwrapped(results);
}

/// All elements combined into one by an `Op` or an `Operation`. Waits for the result. `Op::sum`
/// adds in the `Total`, and the others compute in the elements' type.
template <ArrayLike A, class T = Stored<ValueOf<A>>, std::convertible_to<Operation<T>> How = Op>
[[nodiscard]] Total<T> reduce(const A& values, const How& operation = Op::sum, Caller caller = {}) {
    using namespace detail::algorithm;
    const Operation<T> how = operation;
    if (state_of(how).kind == Combiner::Kind::sum)
        return clinch::reduce(
            detail::algorithm::reduction<Total<T>>("reduce", values, Op::sum, caller));
    return widened(clinch::reduce(clinch::reduction(values, how, caller)));
}

/// The same for OpenCL C and its start in braces, whose result has the type of the elements.
template <ArrayLike A, class T = Stored<ValueOf<A>>>
[[nodiscard]] T reduce(const A& values,
                       const std::type_identity_t<detail::algorithm::Written<T>>& operation,
                       Caller caller = {}) {
    return reduce(reduction(values, {operation.text, operation.start}, caller));
}

/// Waits for `sum_of`, as in `sum(x)` or `sum<double>(x)`.
template <class T = void, ArrayLike A>
[[nodiscard]] auto sum(const A& values, Caller caller = {}) {
    return reduce(sum_of<T>(values, caller));
}

/// Waits for the sum of the products. Integers are multiplied in 64 bits, and nothing is
/// conjugated.
template <class T = void, ArrayLike A, ArrayLike B>
[[nodiscard]] auto dot(const A& a, const B& b, Caller caller = {}) {
    using Sum = detail::algorithm::SumType<T, decltype(a * b)>;
    return sum<Sum>(cast<Sum>(a) * cast<Sum>(b), caller);
}

/// Waits for `min_of`.
template <ArrayLike A>
[[nodiscard]] auto(min)(const A& values, Caller caller = {}) {
    return reduce(min_of(values, caller));
}

/// Waits for `max_of`.
template <ArrayLike A>
[[nodiscard]] auto(max)(const A& values, Caller caller = {}) {
    return reduce(max_of(values, caller));
}

/// Waits for `argmin_of`.
template <ArrayLike A>
[[nodiscard]] auto argmin(const A& values, Caller caller = {}) {
    return reduce(argmin_of(values, caller));
}

/// Waits for `argmax_of`.
template <ArrayLike A>
[[nodiscard]] auto argmax(const A& values, Caller caller = {}) {
    return reduce(argmax_of(values, caller));
}

/// Waits for the number of places where the condition holds.
template <ArrayLike A>
[[nodiscard]] std::size_t count(const A& condition, Caller caller = {}) {
    return reduce(
        detail::algorithm::reduction<cl_uint>("count", cast<bool>(condition), Op::sum, caller));
}

/// Waits to tell whether it holds anywhere.
template <ArrayLike A>
[[nodiscard]] bool any(const A& condition, Caller caller = {}) {
    const Expr<bool> holds = cast<bool>(condition);
    const std::size_t first = detail::algorithm::find(state_of(holds), "any", caller);
    return first < holds.size(caller);
}

/// Waits to tell whether it holds everywhere.
template <ArrayLike A>
[[nodiscard]] bool all(const A& condition, Caller caller = {}) {
    const Expr<bool> fails = !Expr(condition);
    const std::size_t first = detail::algorithm::find(state_of(fails), "all", caller);
    return first == fails.size(caller);
}

/// Waits for the first index where it holds, or else the number of elements.
template <ArrayLike A>
[[nodiscard]] std::size_t find(const A& condition, Caller caller = {}) {
    return detail::algorithm::find(detail::algorithm::tree_as<bool>(condition), "find", caller);
}

/// Enqueues a reduction of each row of a matrix whose rows follow each other, as in
/// `reduce_rows(sum_of(matrix), columns)`.
template <class T>
[[nodiscard]] Buffer<T> reduce_rows(const Reduction<T>& each, std::size_t columns,
                                    Caller caller = {}) {
    using namespace detail::algorithm;
    return typed<T>(reduce_lines(state_of(each), Lines::rows, columns, caller));
}

/// The same for each column.
template <class T>
[[nodiscard]] Buffer<T> reduce_columns(const Reduction<T>& each, std::size_t columns,
                                       Caller caller = {}) {
    using namespace detail::algorithm;
    return typed<T>(reduce_lines(state_of(each), Lines::columns, columns, caller));
}

/// Enqueues counting how often each integer from 0 to `bins - 1` occurs. Any other is an error at
/// the next wait.
template <ArrayLike A>
[[nodiscard]] Buffer<cl_uint> histogram(const A& keys, std::size_t bins, Caller caller = {}) {
    using namespace detail::algorithm;
    static_assert(std::is_integral_v<ValueOf<A>> || std::is_enum_v<ValueOf<A>>,
                  "a histogram of real numbers needs a range: histogram(x, bins, low, high)");
    return typed<cl_uint>(detail::algorithm::histogram(tree_of(keys), bins, caller));
}

/// The same for bins of equal width from `low` to `high`, both included. Other values and NaN are
/// left out.
template <ArrayLike A>
[[nodiscard]] Buffer<cl_uint> histogram(const A& values, std::size_t bins, double low, double high,
                                        Caller caller = {}) {
    using namespace detail::algorithm;
    static_assert(Plain<ValueOf<A>>, "this takes plain numbers: use lane, member, real or abs");
    return typed<cl_uint>(detail::algorithm::histogram(tree_of(values), bins, low, high, caller));
}

} // namespace clinch::inline v1
