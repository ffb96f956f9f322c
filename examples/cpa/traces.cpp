#include "traces.hpp"

#include "common/work.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <random>

namespace {

// FIPS 197, 5.1.1: the inverse in GF(256), then an affine map.
constexpr auto sbox = [] {
    std::array<std::uint8_t, 255> powers{1}; // of 3, which generates the field
    for (std::size_t i = 1; i < powers.size(); ++i) {
        const int x = powers[i - 1];
        powers[i] = static_cast<std::uint8_t>(x ^ (x << 1) ^ (x >= 0x80 ? 0x1b : 0));
    }
    std::array<std::uint8_t, byte_values> box{0x63};
    for (std::size_t i = 0; i < powers.size(); ++i) {
        const std::uint8_t inverse = powers[(powers.size() - i) % powers.size()];
        box[powers[i]] = 0x63;
        for (int shift = 0; shift <= 4; ++shift)
            box[powers[i]] ^= std::rotl(inverse, shift);
    }
    return box;
}();
static_assert(sbox[0x01] == 0x7c && sbox[0x53] == 0xed && sbox[0xff] == 0x16);

// As an oscilloscope would, with its range set to three deviations past the signal.
template <class Sample>
Sample digitise(float value, float noise) {
    if constexpr (std::is_integral_v<Sample>)
        return static_cast<Sample>(std::round(std::clamp(value / (4 + 3 * noise), -1.0F, 1.0F) *
                                              std::numeric_limits<Sample>::max()));
    else
        return value;
}

} // namespace

constexpr std::array<std::int8_t, byte_values> leakage = [] {
    std::array<std::int8_t, byte_values> weights{};
    for (std::size_t i = 0; i < byte_values; ++i)
        weights[i] = static_cast<std::int8_t>(std::popcount(sbox[i]) - 4);
    return weights;
}();

template <class Sample>
Traces<Sample> simulate(const Key& key, std::size_t count, std::size_t length, float noise) {
    Traces<Sample> traces{count, length, std::vector<std::uint8_t>(count * key_bytes),
                          std::vector<Sample>(count * length)};
    example::parallel_for("simulating", count, [&](std::size_t trace) {
        std::mt19937_64 random(trace);
        std::normal_distribution<float> normal;
        std::vector<float> power(length);
        for (std::size_t byte = 0; byte < key_bytes; ++byte) {
            const auto plain = static_cast<std::uint8_t>(random());
            traces.plaintexts[trace * key_bytes + byte] = plain;
            power[(2 * byte + 1) * length / (2 * key_bytes)] +=
                static_cast<float>(leakage[plain ^ key[byte]]);
        }
        for (std::size_t i = 0; i < length; ++i)
            traces.samples[trace * length + i] =
                digitise<Sample>(power[i] + noise * normal(random), noise);
    });
    return traces;
}

template <class Sample>
double host_correlation(const Traces<Sample>& traces, std::size_t byte, std::size_t guess,
                        std::size_t sample) {
    double sx = 0, sy = 0, sxx = 0, syy = 0, sxy = 0;
    for (std::size_t trace = 0; trace < traces.count; ++trace) {
        const double x = traces.samples[trace * traces.length + sample];
        const double y = leakage[traces.plaintexts[trace * key_bytes + byte] ^ guess];
        sx += x;
        sy += y;
        sxx += x * x;
        syy += y * y;
        sxy += x * y;
    }
    const auto n = static_cast<double>(traces.count);
    const double spread = (n * sxx - sx * sx) * (n * syy - sy * sy);
    return spread > 0 ? (n * sxy - sx * sy) / std::sqrt(spread) : 0;
}

template Traces<std::int8_t> simulate(const Key&, std::size_t, std::size_t, float);
template Traces<std::int16_t> simulate(const Key&, std::size_t, std::size_t, float);
template Traces<float> simulate(const Key&, std::size_t, std::size_t, float);
template double host_correlation(const Traces<std::int8_t>&, std::size_t, std::size_t, std::size_t);
template double host_correlation(const Traces<std::int16_t>&, std::size_t, std::size_t,
                                 std::size_t);
template double host_correlation(const Traces<float>&, std::size_t, std::size_t, std::size_t);
