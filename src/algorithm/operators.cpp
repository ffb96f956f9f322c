// Conversions, operators and functions, as OpenCL C. tree.hpp explains the placeholders.
#include "algorithm/tree.hpp"
#include "compile/types.hpp"
#include "driver/text.hpp"

#include <fmt/format.h>

#include <cmath>
#include <cstring>
#include <limits>

namespace clinch::inline v1::detail::algorithm {
namespace {

enum class Domain : std::uint8_t { signed_integers, integers, floats, complex, any };
enum class Gives : std::uint8_t { same, truth, part };

struct Rule {
    std::string_view name;
    Domain domain;
    Code code; // `lanes` also serves for users' vectors
    Gives gives = Gives::same;
};

constexpr Code either(const char* code, unsigned weight = 1) { return {code, code, weight}; }

constexpr Code infix = either("$0 $F $1"), light_call = either("$F($*)"),
               heavy_call = either("$F($*)", 8);
// Signed integers may not overflow in OpenCL C, and unsigned ones give the same bits.
constexpr Code wrapping{"($T)(($U)$0 $F ($U)$1)", "as_$T(as_$U($0) $F as_$U($1))"};
// A test of vectors gives -1 in each lane where it holds.
constexpr Code comparison{"$0 $F $1", "convert_$T($0 $F $1) & ($T)(1)"};
constexpr Code test{"$F($0) != 0", "convert_$T($F($0)) & ($T)(1)"};

// The first that fits counts. Any other name is a heavy function of OpenCL C's.
constexpr std::array rules{
    Rule{"+", Domain::integers, wrapping},
    Rule{"-", Domain::integers, wrapping},
    Rule{"*", Domain::integers, wrapping},
    Rule{"*", Domain::complex,
         either("($T)($0.x * $1.x - $0.y * $1.y, $0.x * $1.y + $0.y * $1.x)")},
    Rule{"+", Domain::any, infix},
    Rule{"-", Domain::any, infix},
    Rule{"*", Domain::any, infix},
    // CPUs trap on a divisor of 0, and on the least integer divided by -1. Vectors work out both
    // sides of a choice, so the divisor itself must be safe.
    Rule{"/", Domain::signed_integers,
         either("$1 == ($T)(0) ? $1 : $1 == ($T)(-1) ? as_$T(($U)(0) - as_$U($0)) : "
                "$0 / ($1 == ($T)(0) || $1 == ($T)(-1) ? ($T)(1) : $1)",
                6)},
    Rule{"/", Domain::integers, either("$1 == ($T)(0) ? $1 : $0 / max($1, ($T)(1))", 6)},
    Rule{"%", Domain::signed_integers,
         either("$1 == ($T)(0) ? $0 : $0 % ($1 == ($T)(0) || $1 == ($T)(-1) ? ($T)(1) : $1)", 6)},
    Rule{"%", Domain::integers, either("$1 == ($T)(0) ? $0 : $0 % max($1, ($T)(1))", 6)},
    // Scaled, so that the divisor's square neither overflows nor vanishes.
    Rule{"/", Domain::complex,
         either("{ const $P scale = fmax(fabs($1.x), fabs($1.y)); const $T by = $1 / scale; "
                "$V = ($T)($0.x * by.x + $0.y * by.y, $0.y * by.x - $0.x * by.y) / "
                "(by.x * by.x + by.y * by.y) / scale; }",
                12)},
    Rule{"/", Domain::any, either("$0 / $1", 2)},
    Rule{"&", Domain::any, infix},
    Rule{"|", Domain::any, infix},
    Rule{"^", Domain::any, infix},
    Rule{"<<", Domain::any, infix},
    Rule{">>", Domain::any, infix},
    Rule{"~", Domain::any, either("~$0")},
    Rule{"negate", Domain::integers, either("as_$T(($U)(0) - as_$U($0))")},
    Rule{"negate", Domain::any, either("-$0")},
    Rule{"min", Domain::floats, either("fmin($*)")},
    Rule{"max", Domain::floats, either("fmax($*)")},
    Rule{"min", Domain::integers, light_call},
    Rule{"max", Domain::integers, light_call},
    Rule{"abs", Domain::integers, either("as_$T(abs($0))")},
    Rule{"abs", Domain::floats, either("fabs($0)")},
    Rule{"fabs", Domain::floats, light_call},
    Rule{"fma", Domain::floats, light_call},
    Rule{"isfinite", Domain::any, test, Gives::truth},
    Rule{"isinf", Domain::any, test, Gives::truth},
    Rule{"isnan", Domain::any, test, Gives::truth},
    Rule{"isnormal", Domain::any, test, Gives::truth},
    Rule{"signbit", Domain::any, test, Gives::truth},
    Rule{"dot", Domain::any, light_call, Gives::part},
    Rule{"length", Domain::any, heavy_call, Gives::part},
    Rule{"distance", Domain::any, heavy_call, Gives::part},
    Rule{"real", Domain::complex, either("$0.x", 0), Gives::part},
    Rule{"imag", Domain::complex, either("$0.y", 0), Gives::part},
    Rule{"norm", Domain::complex, either("$0.x * $0.x + $0.y * $0.y"), Gives::part},
    Rule{"abs", Domain::complex, either("hypot($0.x, $0.y)", 8), Gives::part},
    Rule{"arg", Domain::complex, either("atan2($0.y, $0.x)", 8), Gives::part},
    Rule{"conj", Domain::complex, either("($T)($0.x, -$0.y)")},
    Rule{"exp", Domain::complex, either("exp($0.x) * ($T)(cos($0.y), sin($0.y))", 24)},
    Rule{"log", Domain::complex, either("($T)(log(hypot($0.x, $0.y)), atan2($0.y, $0.x))", 24)},
    Rule{"sin", Domain::complex,
         either("($T)(sin($0.x) * cosh($0.y), cos($0.x) * sinh($0.y))", 32)},
    Rule{"cos", Domain::complex,
         either("($T)(cos($0.x) * cosh($0.y), -sin($0.x) * sinh($0.y))", 32)},
    Rule{"sqrt", Domain::complex,
         either("{ const $P large = sqrt(hypot($0.x, $0.y) / 2 + fabs($0.x) / 2), "
                "small = large == 0 ? 0 : fabs($0.y) / large / 2; "
                "$V = $0.x >= 0 ? ($T)(large, copysign(small, $0.y)) : "
                "($T)(small, copysign(large, $0.y)); }",
                16)},
};

bool is_in(Domain domain, const TypeInfo& type) {
    switch (domain) {
    case Domain::signed_integers: return !is_floating(type) && is_signed(type);
    case Domain::integers: return !is_floating(type);
    case Domain::floats: return is_floating(type) && !type.is_complex;
    case Domain::complex: return type.is_complex;
    default: return true;
    }
}

// `of` is the type of the operands.
Tree call(const Code& code, std::string_view name, const TypeInfo& of, const TypeInfo& result,
          std::span<const Tree> operands) {
    return grown({.kind = Kind::call,
                  .type = &result,
                  .code = of.lanes > 1 ? Code{code.lanes, nullptr, code.weight} : code,
                  .text = std::string(name)},
                 operands);
}

// As the device would do it.
template <class To, class From>
To converted_number(From value) {
    if constexpr (std::is_same_v<From, half>) {
        return converted_number<To>(static_cast<float>(value));
    } else if constexpr (std::is_integral_v<To> && !std::is_integral_v<From>) {
        using Limits = std::numeric_limits<To>;
        if (std::isnan(value))
            return 0;
        return value >= std::ldexp(From{1}, Limits::digits) ? Limits::max()
               : value <= static_cast<From>(Limits::min())  ? Limits::min()
                                                            : static_cast<To>(value);
    } else if constexpr (std::is_same_v<To, half>) {
        return half(static_cast<double>(value));
    } else {
        return static_cast<To>(value); // NOLINT(bugprone-signed-char-misuse)
    }
}

bool may_be_negative(const Node& node) {
    if (node.kind != Kind::number)
        return node.kind != Kind::index && is_signed(*node.type);
    return with_value(node.type->base, node.text.data(),
                      [](auto value) { return static_cast<double>(value) < 0; });
}

bool fits(const Tree& number, const TypeInfo& type) {
    const Tree narrowed = converted(number, type);
    return converted(narrowed, *number->type)->text == number->text &&
           may_be_negative(*narrowed) == may_be_negative(*number);
}

// Whether a number would lose its value. Other operations on scalars compute in a type that is wide
// enough, or wrap around as C++ does.
bool is_too_wide(std::string_view name, const Tree& operand, const TypeInfo& common) {
    return operand->kind == Kind::number && is_scalar(*operand->type) && !is_record(common) &&
           !is_floating(common) &&
           (common.lanes > 1 ||
            is_one_of(name, {"add_sat", "sub_sat", "hadd", "rhadd", "mul_hi"}) ||
            (name == "min" && !is_signed(common))) &&
           !fits(operand, builtin(common.base));
}

// The nearest integer of a type with another sign, which is no narrower.
Tree held_within(const Tree& x, const TypeInfo& type) {
    const TypeInfo& own = *x->type;
    if (!is_scalar(type) || is_floating(type) || is_floating(own) ||
        (x->kind == Kind::number && fits(x, type)))
        return x;
    if (may_be_negative(*x) && !is_signed(type))
        return binary(x, "max", zero_of(own));
    if (!is_signed(own) && is_signed(type) && own.size == type.size)
        return binary(x, "min", converted(constant(UINT64_MAX >> (65 - (8 * own.size))), own));
    return x;
}

Tree structs_equal(const Tree& a, const Tree& b) {
    const std::vector<Tree> left = parts(a), right = parts(b);
    Tree all = constant(true);
    for (std::size_t i = 0; i < left.size(); ++i)
        all = binary(all, "&", binary(left[i], "==", right[i]));
    return all;
}

// Unlike in C++, integers of two signs are compared by their values.
Tree compared(std::string_view name, const TypeInfo& type, const Tree& a, const Tree& b) {
    const TypeInfo& truth = builtin(Base::u8);
    if (is_record(type))
        return binary(structs_equal(a, b), name, constant(true));
    const auto in = [&](const TypeInfo& common) {
        const Code whole = either(name == "==" ? "all($0 == $1)" : "any($0 != $1)");
        return call(is_scalar(common) ? comparison : whole, name, common, truth,
                    std::array{converted(a, common), converted(b, common)});
    };
    if (!is_scalar(type) || is_signed(type) || !(may_be_negative(*a) || may_be_negative(*b)))
        return in(type);
    if (type.base != Base::u64)
        return in(builtin(Base::i64));
    const bool is_first = may_be_negative(*a);
    const Tree& doubtful = is_first ? a : b;
    const bool holds_if_negative = name == "!=" || name.front() == (is_first ? '<' : '>');
    return chosen(binary(doubtful, "<", zero_of(*doubtful->type)), constant(holds_if_negative),
                  in(type));
}

// No device divides vectors of integers quickly. For x and d below 2^32, x / d is the top of the 96
// bits of (x + 1) * ((2^64 - 1) / d), since that falls short of (x + 1) / d by less than 1 / d.
// Returns nothing for other operands.
Tree divided_by_number(const Tree& x, const Tree& by, const TypeInfo& common, bool wants_rest) {
    if (by->kind != Kind::number || !is_scalar(common) || is_floating(common) ||
        x->type->size > sizeof(cl_uint) ||
        (may_be_negative(*x) && !is_signed(common) && common.size > sizeof(cl_uint)))
        return nullptr;
    cl_ulong divisor = 0;
    std::memcpy(&divisor, converted(converted(by, common), info<cl_ulong>)->text.data(),
                sizeof divisor);
    if (divisor > UINT32_MAX)
        return nullptr;
    constexpr Code product = either("{ const $T high = $1 >> 32, low = $1 & 0xFFFFFFFFul; "
                                    "$V = (high * $0 + high + ((low * $0 + low) >> 32)) >> 32; }",
                                    3);
    // Lanes of indices follow each other, so they pass at most one multiple of a divisor that is no
    // less than their number.
    constexpr Code quotient_of_indices{"mul_hi((ulong)$0 + 1, $1)",
                                       "{ const uint least = mul_hi((ulong)$0.s0 + 1, $1.s0); "
                                       "$V = least - as_$T($0 - least * $2.s0 >= $2); }",
                                       3};
    constexpr Code rest_of_indices{"$0 - (uint)mul_hi((ulong)$0 + 1, $1) * $2",
                                   "{ $V = $0 - (uint)mul_hi((ulong)$0.s0 + 1, $1.s0) * $2.s0; "
                                   "$V = min($V, $V - $2); }",
                                   3};
    constexpr cl_ulong most_lanes = 16;
    const bool has_sign = may_be_negative(*x) && is_signed(common);
    const Tree size = converted(has_sign ? applied("abs", info<cl_int>, {x}) : x, info<cl_uint>);
    const Tree factor = number<cl_ulong>(divisor == 0 ? 0 : UINT64_MAX / divisor);
    const TypeInfo& word = *factor->type;
    if (x->kind == Kind::index && divisor >= most_lanes)
        return converted(call(wants_rest ? rest_of_indices : quotient_of_indices, "", word,
                              *size->type,
                              std::array{size, factor, number(static_cast<cl_uint>(divisor))}),
                         common);
    Tree quotient =
        converted(call(product, "", word, word, std::array{converted(size, word), factor}), common);
    if (has_sign)
        quotient = chosen(binary(x, "<", zero_of(*x->type)), applied("negate", common, {quotient}),
                          quotient);
    return wants_rest ? applied("-", common, {x, binary(quotient, "*", by)}) : quotient;
}

} // namespace

Tree converted(const Tree& tree, const TypeInfo& type) {
    const TypeInfo &from = *tree->type, &to = element_type(type);
    if (&from == &to || (is_record(from) && from.name == to.name))
        return tree;
    if (tree->kind == Kind::refusal)
        return refusal(to, tree->text, tree->error);
    if (is_record(from) || is_record(to) || (from.lanes != to.lanes && from.lanes != 1))
        return refusal(to, fmt::format("a {} does not convert to a {}", from.name, to.name));
    if (from.lanes == 1 && to.is_complex)
        return made_of(to, std::array{tree, zero_of(builtin(to.base))});
    if (from.lanes != to.lanes)
        return call(either("($T)($0)", 0), "", to, to,
                    std::array{converted(tree, builtin(to.base))});
    // A single value is converted here, so that a double needs no device that has them.
    if (tree->kind == Kind::number && from.lanes != 1)
        return made_of(to, parts(tree));
    if (tree->kind == Kind::number)
        return with_value(from.base, tree->text.data(), [&](auto value) {
            return with_scalar(to.base,
                               [&]<class To>(To) { return number(converted_number<To>(value)); });
        });
    if (!is_floating(from) || is_floating(to))
        return call({"($T)$0", "convert_$T($0)", 0}, "", to, to, {&tree, 1});
    // Some drivers do not make 0 of NaN, as they should.
    const Tree no_nan = call(either("$0 == $0 ? $0 : ($T)(0)"), "", from, from, {&tree, 1});
    return call(either("convert_$T_sat($0)"), "", to, to, {&no_nan, 1});
}

Tree truth_of(const Tree& tree) { return binary(tree, "!=", zero_of(*tree->type)); }

Tree applied(std::string_view name, const TypeInfo& type, std::span<const Tree> operands) {
    const TypeInfo& common = element_type(type);
    for (const Tree& each : operands)
        if (is_too_wide(name, each, common))
            return refusal(common, fmt::format("'{}' got a number that does not fit in a {}", name,
                                               builtin(common.base).name));
    if (name == "where")
        return chosen(operands[0], converted(operands[1], common), converted(operands[2], common));
    if (is_one_of(name, {"<", "<=", ">", ">=", "==", "!="}))
        return compared(name, common, operands[0], operands[1]);
    if (name == "clamp") // OpenCL's own is undefined if the bounds are the wrong way round
        return applied("min", common, {applied("max", common, operands.first(2)), operands[2]});
    // A real factor scales both parts, which keeps an infinite part from spoiling the other.
    if (common.is_complex && name == "*" && is_scalar(*operands[0]->type))
        return applied(name, common, {operands[1], operands[0]});
    if (common.is_complex && is_one_of(name, {"*", "/"}) && is_scalar(*operands[1]->type))
        return call(infix, name, common, common,
                    std::array{converted(operands[0], common),
                               converted(operands[1], builtin(common.base))});

    if (is_one_of(name, {"/", "%"}))
        if (Tree result = divided_by_number(operands[0], operands[1], common, name == "%"))
            return result;

    SmallVector<Tree, 3> all;
    const bool by_value = name == "min" || name == "max";
    for (const Tree& each : operands)
        all.push_back(converted(by_value ? held_within(each, common) : each,
                                name == "ldexp" && all.size() == 1 ? builtin(Base::i32) : common));
    const auto* rule = std::ranges::find_if(
        rules, [&](const Rule& each) { return each.name == name && is_in(each.domain, common); });
    const Rule& found = rule != rules.end() ? *rule : Rule{name, Domain::any, heavy_call};
    const TypeInfo& result = found.gives == Gives::truth  ? builtin(Base::u8)
                             : found.gives == Gives::part ? builtin(common.base)
                                                          : common;
    return call(found.code, name, common, result, {all.begin(), all.end()});
}

} // namespace clinch::inline v1::detail::algorithm
