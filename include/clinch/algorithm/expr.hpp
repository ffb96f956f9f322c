// Expressions: what they are, how they change type and shape, and how they get into a buffer.
#pragma once

#include <clinch/algorithm/operands.hpp>

namespace clinch::inline v1 {

/// The most elements that an expression or an algorithm takes: 2^31 - 1.
inline constexpr std::size_t algorithm_limit = 0x7FFF'FFFF;

namespace detail::algorithm {

struct Node;
using Tree = std::shared_ptr<const Node>;

// Making a tree never throws for bad input, since an operator does not know its caller's line. The
// tree holds the complaint, and the call that evaluates it throws.
CLINCH_API Tree array_of(const RawBuffer& buffer, const TypeInfo& type);
CLINCH_API Tree number_of(const void* value, const TypeInfo& type);
CLINCH_API Tree converted(const Tree& tree, const TypeInfo& type);
CLINCH_API Tree truth_of(const Tree& tree);
// An operator or a function, computed in `type`.
CLINCH_API Tree applied(std::string_view name, const TypeInfo& type,
                        std::span<const Tree> operands);
CLINCH_API Tree part_at(const Tree& whole, std::size_t offset, const TypeInfo& type);
CLINCH_API Tree made_of(const TypeInfo& type, std::span<const Tree> parts);
CLINCH_API Tree gathered(const Tree& table, const Tree& positions);
CLINCH_API Tree shifted(const Tree& tree, std::ptrdiff_t offset, const Tree& fill); // or else zeros
CLINCH_API Tree sliced(const Tree& tree, std::size_t offset, std::size_t count);
CLINCH_API Tree placed_on(const Tree& tree, const Queue& queue, Caller caller);

CLINCH_API std::size_t length_of(const Tree& tree, std::string_view name, Caller caller);
CLINCH_API void fetch(const Tree& tree, void* value, Caller caller);
CLINCH_API void assign(const RawBuffer& out, const Tree& tree, Caller caller);
CLINCH_API RawBuffer evaluated(const Tree& tree, Caller caller);

template <class A>
Tree tree_of(const A& operand) {
    if constexpr (std::is_base_of_v<Expr<ValueOf<A>>, A>)
        return state_of(operand);
    else if constexpr (ArrayLike<A>)
        return array_of(raw_of(operand), info<ValueOf<A>>);
    else
        return number_of(&operand, info<A>);
}

template <class T, class A>
Tree tree_as(const A& operand) {
    using From = ValueOf<A>;
    if constexpr (std::is_same_v<T, From>) {
        return tree_of(operand);
    } else if constexpr (std::is_same_v<T, bool>) {
        static_assert(Plain<From>, "a condition must be a comparison or a number");
        return truth_of(tree_of(operand));
    } else {
        static_assert(Castable<From, T>,
                      "these elements do not convert to that type: use member, lane, real or make");
        return converted(tree_of(operand), info<T>);
    }
}

template <class T>
Buffer<Stored<T>> typed(RawBuffer raw) {
    return Buffer<Stored<T>>(std::move(raw));
}

} // namespace detail::algorithm

/// An array that is worked out only when an algorithm reads it, in that algorithm's own kernel.
/// It holds its buffers, and sees what they hold then. Copies share it.
template <class T>
class Expr {
public:
    /// The type of the elements.
    using value_type = T;

    /// A single value, which stands for any number of elements.
    Expr(const T& value = {})
        : tree_(detail::algorithm::number_of(&value, detail::algorithm::info<T>)) {}
    /// The elements of a buffer.
    template <std::same_as<T> U>
    Expr(const Buffer<U>& buffer) : tree_(detail::algorithm::tree_of(buffer)) {}
    /// A move copies, so that no expression is empty.
    Expr(const Expr&) = default;
    /// The same.
    Expr& operator=(const Expr&) = default;
    ~Expr() = default;

    /// The number of elements; 1 for a single value.
    std::size_t size(Caller caller = {}) const {
        return detail::algorithm::length_of(tree_, "size", caller);
    }
    /// Some of the elements.
    [[nodiscard]] Expr slice(std::size_t offset, std::size_t count) const {
        return Expr(detail::algorithm::sliced(tree_, offset, count));
    }
    /// The same elements, worked out on this queue. Otherwise that is the queue of the first
    /// buffer, or with none that of `Engine::shared()`.
    [[nodiscard]] Expr on(const Queue& queue, Caller caller = {}) const {
        return Expr(detail::algorithm::placed_on(tree_, queue, caller));
    }
    /// Waits for a single value, such as the result of a reduction.
    T get(Caller caller = {}) const {
        Stored<T> value{};
        detail::algorithm::fetch(tree_, &value, caller);
        return static_cast<T>(value);
    }

    /// @cond
    explicit Expr(detail::algorithm::Tree tree) noexcept : tree_(std::move(tree)) {}
    friend const detail::algorithm::Tree& state_of(const Expr& e) noexcept { return e.tree_; }
    /// @endcond

private:
    detail::algorithm::Tree tree_;
};

/// The elements of a buffer.
template <class T>
Expr(const Buffer<T>&) -> Expr<T>;

/// Enqueues setting all of `out`, in one kernel. Values are converted as by `cast`. The expression
/// may read `out`, at any position, and sees what it held before.
template <class T, ArrayOrValue A>
void assign(const Buffer<T>& out, const A& values, Caller caller = {}) {
    detail::algorithm::assign(raw_of(out), detail::algorithm::tree_as<T>(values), caller);
}

/// The same into a new buffer.
template <ArrayLike A>
[[nodiscard]] Buffer<Stored<ValueOf<A>>> eval(const A& values, Caller caller = {}) {
    using namespace detail::algorithm;
    return typed<ValueOf<A>>(evaluated(tree_of(values), caller));
}

/// The elements as another type. A real number that becomes an integer is cut towards 0 and held
/// within the range, and NaN becomes 0. Integers wrap around.
template <class T, ArrayOrValue A>
Expr<T> cast(const A& values) {
    return Expr<T>(detail::algorithm::tree_as<T>(values));
}

/// `yes` where the condition holds, and else `no`. A position out of range counts only on the side
/// that is taken.
template <ArrayLike C, ArrayOrValue A, ArrayOrValue B>
auto where(const C& condition, const A& yes, const B& no) {
    using namespace detail::algorithm;
    using T = Common<A, B>;
    static_assert(!std::is_same_v<T, Mismatch>, "both sides of `where` need one type: use cast");
    if constexpr (std::is_same_v<T, Mismatch>)
        return Expr<int>();
    else
        return Expr<T>(applied("where", info<T>,
                               std::array{tree_as<bool>(condition), tree_of(yes), tree_of(no)}));
}

/// `table[positions[i]]`. A position out of range is an error at the next wait.
template <ArrayLike A, ArrayOrValue P>
Expr<ValueOf<A>> gather(const A& table, const P& positions) {
    using namespace detail::algorithm;
    static_assert(std::is_integral_v<ValueOf<P>>, "positions must be integers: use cast");
    return Expr<ValueOf<A>>(gathered(tree_of(table), tree_of(positions)));
}

/// `values[i + offset]`, or `fill` where that is past either end.
template <ArrayLike A, ArrayOrValue F>
Expr<ValueOf<A>> shift(const A& values, std::ptrdiff_t offset, const F& fill) {
    using namespace detail::algorithm;
    return Expr<ValueOf<A>>(shifted(tree_of(values), offset, tree_as<ValueOf<A>>(fill)));
}

/// The same with zeros there.
template <ArrayLike A>
Expr<ValueOf<A>> shift(const A& values, std::ptrdiff_t offset) {
    using namespace detail::algorithm;
    return Expr<ValueOf<A>>(shifted(tree_of(values), offset, nullptr));
}

/// Vectors, complex numbers or `CLINCH_STRUCT` structs, from their parts in order. An array member
/// takes one part for each element.
template <class T, ArrayOrValue... A>
Expr<T> make(const A&... parts) {
    using namespace detail::algorithm;
    static_assert(Vector<T> || ComplexNumber<T> || !info<T>.fields.empty(),
                  "make takes a vector, a complex number or a struct that CLINCH_STRUCT describes");
    return Expr<T>(made_of(info<T>, std::array<Tree, sizeof...(A)>{tree_of(parts)...}));
}

/// A member of each struct, as in `member(points, &Point::x)`. Of an array member, the element at
/// `index`.
template <ArrayLike A, class M, class Owner>
auto member(const A& structs, M Owner::* which, std::size_t index = 0) {
    using namespace detail::algorithm;
    using S = ValueOf<A>;
    static_assert(!info<S>.fields.empty(), "describe this struct with CLINCH_STRUCT first");
    static_assert(std::is_base_of_v<Owner, S>, "that is a member of another struct");
    alignas(S) std::array<std::byte, sizeof(S)> room{};
    const auto& whole = reinterpret_cast<const S*>(room.data())->*which;
    const auto start =
        static_cast<std::size_t>(reinterpret_cast<const std::byte*>(&whole) - room.data());
    const auto part = [&]<class P>(const P* /*type*/) {
        const std::size_t offset = index < sizeof(M) && index * sizeof(P) < sizeof(M)
                                       ? start + (index * sizeof(P))
                                       : SIZE_MAX;
        return Expr<P>(part_at(tree_of(structs), offset, info<P>));
    };
    if constexpr (std::is_array_v<M> || requires { std::tuple_size<M>::value, whole.data(); })
        return part(std::data(whole));
    else
        return part(&whole);
}

/// One lane of each vector.
template <ArrayLike A>
auto lane(const A& vectors, unsigned index) {
    using namespace detail::algorithm;
    using T = PartType<ValueOf<A>>;
    static_assert(Vector<ValueOf<A>>, "lane takes vectors, such as cl_float4");
    return Expr<T>(part_at(tree_of(vectors), index * sizeof(T), info<T>));
}

} // namespace clinch::inline v1
