// What the algorithms' tests share: seeded random data, and lengths at the edges of each method.
#pragma once

#include "algorithm/shapes.hpp"
#include "support/support.hpp"

#include <clinch/algorithm.hpp>

#include <cstring>
#include <random>
#include <set>

namespace algorithm_support {

namespace shapes = clinch::detail::algorithm;
using clinch::Op;
using clinch::Order;
using shapes::Method;
using shapes::Primitive;
using std::vector;

template <class T>
testing::AssertionResult same_bits(const vector<T>& got, const vector<T>& wanted) {
    if (got.size() != wanted.size())
        return testing::AssertionFailure() << got.size() << " elements, not " << wanted.size();
    for (std::size_t i = 0; i < got.size(); ++i)
        // NOLINTNEXTLINE(bugprone-suspicious-memory-comparison): NaN and -0 count by their bits
        if (std::memcmp(&got[i], &wanted[i], sizeof(T)) != 0)
            return testing::AssertionFailure() << "element " << i << " of " << got.size() << " is "
                                               << testing::PrintToString(got[i]) << ", not "
                                               << testing::PrintToString(wanted[i]);
    return testing::AssertionSuccess();
}

template <class T>
T wrapping_sum(T a, T b) {
    if constexpr (std::is_integral_v<T>)
        return static_cast<T>(static_cast<std::uint64_t>(a) + static_cast<std::uint64_t>(b));
    else
        return a + b;
}

class AlgorithmFixture : public testing_support::OnDevice {
protected:
    bool simulated() const { return driver_is("Oclgrind"); }
    bool in_software() const { return engine().device().kind() == clinch::DeviceKind::software; }
    bool on_gpu() const { return engine().device().kind() == clinch::DeviceKind::discrete_gpu; }

    // Long enough for several groups or cores, and no multiple of anything.
    std::size_t long_length() const { return simulated() ? 2'311 : on_gpu() ? 300'007 : 140'009; }

    // Lengths around the vectors, blocks, tiles and spans of each method that the device may use.
    std::set<std::size_t> lengths(Primitive primitive, std::size_t size) const {
        const auto shape_of = [&](Method method, std::size_t length = SIZE_MAX) {
            return shapes::shape_for(primitive, method, {size, size, 0, true, true, true}, length);
        };
        const shapes::Shape serial = shape_of(Method::serial), groups = shape_of(Method::groups),
                            warps = shape_of(Method::warps);
        if (simulated())
            return {0, 1, 33, groups.tile(), groups.tile() + 1};
        // From here on a span has several tiles.
        const std::size_t busy = std::min(
            shapes::groups_for_a_unit * engine().device().compute_units(), shapes::most_spans);
        vector<std::size_t> edges{1,
                                  serial.width,
                                  4 * serial.width,
                                  serial.tile(),
                                  groups.rows,
                                  groups.group,
                                  groups.tile(),
                                  2 * groups.tile(),
                                  busy * groups.tile(),
                                  2 * shapes::least_bytes_for_a_core / serial.cost};
        for (const std::size_t step : {std::size_t{1}, serial.width, 4 * serial.width})
            edges.insert(edges.end(),
                         {step * shapes::chain_length, 3 * step * shapes::chain_length});
        if (in_software()) // from here on the totals are scanned
            for (const shapes::Shape& shape : {serial, groups})
                edges.push_back(shapes::few_short_spans * shapes::short_span_tiles * shape.tile());
        if (on_gpu()) // a warp's share of a tile, and the levels of the look-back
            edges.insert(edges.end(), {warps.rows, 32 * warps.rows, warps.tile(), 2 * warps.tile(),
                                       32 * warps.tile(), 33 * warps.tile()});
        if (on_gpu()) // the shapes for short arrays end, and the first whole tile of the others
            edges.insert(edges.end(),
                         {shapes::longest_short,
                          ((shapes::longest_short / warps.tile()) + 1) * warps.tile()});
        if (const std::size_t tile = shape_of(Method::warps, 1).tile(); on_gpu())
            edges.insert(edges.end(), {tile, 32 * tile});
        std::set<std::size_t> all;
        for (const std::size_t edge : edges)
            all.insert({edge - 1, edge, edge + 1});
        return all;
    }

    // Any bits at all, so for floating-point types NaN of both signs too.
    template <class T>
    vector<T> random_bits(std::size_t n) {
        vector<T> data(n);
        for (T& each : data) {
            const std::uint64_t bits = random();
            std::memcpy(&each, &bits, sizeof(T));
        }
        return data;
    }

    // Numbers whose sums are exact in any order.
    template <class T>
    vector<T> random_summands(std::size_t n) {
        if constexpr (std::is_integral_v<T>)
            return random_bits<T>(n);
        vector<T> data(n);
        std::ranges::generate(data, [&] { return static_cast<T>(int(random() % 201) - 100); });
        return data;
    }

    std::mt19937_64 random{20'240'607};
};

} // namespace algorithm_support
