// Random numbers by Philox 4x32 with ten rounds (Salmon, Moraes, Dror and Shaw, 2011). The seed is
// its key, and an element's place in the sequence is the low half of its counter.
#include "algorithm/tree.hpp"

#include <cmath>
#include <limits>

namespace clinch::inline v1::detail::algorithm {
namespace {

// Each word stands in 64 bits, so that one product has both halves, for vectors too.
constexpr const char* philox = R"({
const $T low = ($T)(0xFFFFFFFFul);
$T c0 = $0 & low, c1 = $0 >> 32, c2 = ($T)(0), c3 = c2, k0 = $1 & low, k1 = $1 >> 32;
_Pragma("unroll") for (int turn = 0; turn < 10; ++turn) {
    const $T first = c0 * 0xD2511F53ul, second = c2 * 0xCD9E8D57ul;
    c0 = (second >> 32) ^ c1 ^ k0;
    c1 = second & low;
    c2 = (first >> 32) ^ c3 ^ k1;
    c3 = first & low;
    k0 = (k0 + 0x9E3779B9ul) & low;
    k1 = (k1 + 0xBB67AE85ul) & low;
}
$V = $F;
})";

// The high bits of a word as a fraction of 1, with `offset` added to the last of them.
Tree fraction(const Tree& word, int bits, double offset, const TypeInfo& type) {
    const auto literal = [&](double value) {
        return constant_of(converted(number(value), type)->text, type);
    };
    const Tree high = binary(word, ">>", constant<cl_ulong>(64U - static_cast<unsigned>(bits)));
    const Tree whole = converted(converted(high, bits < 32 ? info<cl_int> : info<cl_long>), type);
    return binary(binary(whole, "+", literal(offset)), "*", literal(std::ldexp(1.0, -bits)));
}

} // namespace

Tree random_of(const TypeInfo& type, bool normal, std::size_t length, std::uint64_t seed,
               std::uint64_t first) {
    const std::array operands{applied("+", info<cl_ulong>, {index_of(length), number(first)}),
                              number(seed)};
    const auto word = [&](const char* half) {
        return grown({.kind = Kind::call,
                      .type = &builtin(Base::u64),
                      .code = {philox, philox, 24},
                      .text = half},
                     operands);
    };
    const Tree low = word("c0 | c1 << 32");
    if (!is_floating(type))
        return converted(low, type);
    const int digits = type.base == Base::f32 ? std::numeric_limits<float>::digits
                                              : std::numeric_limits<double>::digits;
    if (!normal)
        return fraction(low, digits, 0, type);
    // Box and Muller's method. The first fraction is never 0, and has all bits for the far tail.
    const Tree logarithm = applied("log", type, {fraction(low, 63, 0.5, type)});
    const Tree turn = fraction(word("c2 | c3 << 32"), digits, 0, type);
    return binary(applied("sqrt", type, {binary(logarithm, "*", constant(-2))}), "*",
                  applied("cospi", type, {binary(turn, "+", turn)}));
}

} // namespace clinch::inline v1::detail::algorithm
