// What stands behind an Expr. Nodes never change, so trees share them and any thread may read them.
#pragma once

#include "algorithm/elements.hpp"
#include "driver/small_vector.hpp"

#include <clinch/algorithm.hpp>

namespace clinch::inline v1::detail::algorithm {

// The length of a single value.
inline constexpr std::size_t no_length = SIZE_MAX;
// Trees are walked and destroyed by recursion, which a thread's stack must hold.
inline constexpr unsigned most_depth = 1'000;

// Those from `constant` on have their `text` in the program, and those from `call` on are work.
enum class Kind : std::uint8_t {
    refusal,  // `text` says what is wrong, and whatever is made of it is the same refusal
    array,    // the element of `buffer`
    scalar,   // the value at `offset` bytes in `buffer`
    number,   // the bytes in `text`, as a kernel's argument
    constant, // the same, written into the program
    given,    // the parameter named `text` of the generated function
    index,
    call,    // `code` over the operands
    formula, // a user's `text` over the operands, which have the `names`
    choice,  // condition, yes, no
    check, // position, length, whether it is inside, and the value; if it is not, that is reported
    at,    // a tree's element at a position that is inside it: tree, position
    shift, // tree, offset, its length, fill
    store, // writes to `buffer`: value, and unless at its own index, position and condition
};

// OpenCL C for one element, and for several as a vector, if that can be written. In it, $0 and so
// on are the operands, $* all of them, and $F the node's text. $T is the result's type, $P that of
// its lanes, and $U and $I the unsigned and signed integers like it. It is an expression, or else a
// block in braces that sets $V.
struct Code {
    const char* one = nullptr;
    const char* lanes = nullptr;
    unsigned weight = 1; // roughly its instructions, in fours
};

struct Node {
    Kind kind = Kind::refusal;
    const TypeInfo* type = nullptr; // from element_type
    Code code = {};
    std::string text = {}, names = {};
    RawBuffer buffer = {};
    std::size_t offset = 0;
    cl_int error = CL_INVALID_VALUE; // of a refusal
    std::size_t length = no_length;

    // Set by `grown`.
    SmallVector<Tree, 3> operands = {};
    unsigned depth = 1;
    bool is_exact = true;         // every place in a program gets the same bits for it
    const Queue* queue = nullptr; // of the first buffer, which the tree keeps alive
};

// The node over these operands, all of whose lengths must be its own.
Tree grown(Node&& node, std::span<const Tree> operands = {});
inline Tree grown(Node&& node, std::initializer_list<Tree> operands) {
    return grown(std::move(node), std::span(operands));
}
Tree refusal(const TypeInfo& type, std::string why, cl_int error = CL_INVALID_VALUE);
// What two lengths that must be the same come to, unless they differ.
std::optional<std::size_t> common_length(std::size_t a, std::size_t b);
std::string length_mismatch(std::size_t a, std::size_t b);

Tree constant_of(std::string bytes, const TypeInfo& type);
inline Tree zero_of(const TypeInfo& type) {
    return constant_of(std::string(type.size, '\0'), type);
}
template <class T>
Tree constant(T value) {
    return constant_of({reinterpret_cast<const char*>(&value), sizeof value}, info<T>);
}
template <class T>
Tree number(T value) {
    return number_of(&value, info<T>);
}
Tree scalar_of(const RawBuffer& buffer, std::size_t offset, const TypeInfo& type);
Tree given(const char* name, const TypeInfo& type);

inline Tree applied(std::string_view name, const TypeInfo& type,
                    std::initializer_list<Tree> operands) {
    return applied(name, type, std::span(operands));
}
// An operator or a function, in the type of its first operand.
inline Tree binary(const Tree& a, std::string_view name, const Tree& b) {
    return applied(name, *a->type, {a, b});
}

Tree chosen(const Tree& condition, const Tree& yes, const Tree& no);

// The lanes or members, in their order.
std::vector<Tree> parts(const Tree& whole);
// One tree for several, and the way back. A single one stands for itself.
Tree packed(std::span<const Tree> trees);
std::vector<Tree> unpacked(const Tree& whole, std::size_t count);

// A position as a uint, or `otherwise` where it is not below `length`, which is reported.
Tree checked(const Tree& positions, std::size_t length, std::size_t otherwise);
Tree stored(const RawBuffer& out, const Tree& value);
Tree stored_at(const RawBuffer& out, const Tree& value, const Tree& position,
               const Tree& condition);

} // namespace clinch::inline v1::detail::algorithm
