// The algorithms against the standard library, on seeded random data.
#include "support/support.hpp"

#include <clinch/algorithm.hpp>

#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>
#include <random>

#ifdef HAVE_RAPIDCHECK
#include <rapidcheck.h>
#endif

struct Spot {
    float weight;
    cl_int id, tag;
    bool operator==(const Spot&) const = default;
};
CLINCH_STRUCT(Spot, weight, id, tag)

namespace {

using clinch::Op;
using clinch::Order;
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

class Algorithms : public testing_support::OnDevice {
protected:
    bool simulated() const { return engine().device().kind() == clinch::DeviceKind::software; }
    bool on_gpu() const { return engine().device().kind() == clinch::DeviceKind::discrete_gpu; }

    // Long enough for several groups or cores, and no multiple of anything.
    std::size_t long_length() const { return simulated() ? 2'311 : on_gpu() ? 300'007 : 140'009; }

    // Around the edges of vectors, tiles and spans.
    vector<std::size_t> lengths() const {
        if (simulated())
            return {0, 1, 2, 33, 2'048, 4'100};
        vector<std::size_t> all{0, 1, 2, 3, 1'000, 1'792, 5'120, long_length()};
        for (const std::size_t edge : {16U, 64U, 2'048U, 7'936U})
            all.insert(all.end(), {edge - 1, edge, edge + 1});
        return all;
    }

    // Any bits at all, so for floating-point types NaN of both signs too.
    template <class T>
    vector<T> random_bits(std::size_t n) {
        vector<T> data(n);
        for (T& each : data) {
            const std::uint64_t bits = random_();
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
        std::ranges::generate(data, [&] { return static_cast<T>(int(random_() % 201) - 100); });
        return data;
    }

    template <class T, class Combine>
    void expect_folds(const vector<T>& data, const clinch::Operation<T>& operation, T identity,
                      Combine combine) {
        const auto in = engine().upload(data);
        EXPECT_EQ(clinch::reduce(in, operation),
                  std::accumulate(data.begin(), data.end(), identity, combine))
            << data.size();

        // The element after the output must stay as it is.
        vector<T> wanted(data.size() + 1, T{42});
        const auto out = engine().upload(wanted);
        std::partial_sum(data.begin(), data.end(), wanted.begin(), combine);
        clinch::inclusive_scan(in, out, operation);
        EXPECT_TRUE(same_bits(out.download(), wanted));

        wanted.insert(wanted.begin(), identity);
        wanted.resize(data.size());
        clinch::exclusive_scan(in, in, operation);
        EXPECT_TRUE(same_bits(in.download(), wanted));
    }

    template <class T>
    void expect_sums(std::size_t n) {
        SCOPED_TRACE(clinch::type_name<T>());
        expect_folds<T>(random_summands<T>(n), Op::sum, 0, wrapping_sum<T>);
    }

    template <class T>
    static vector<std::size_t> sorted_positions(const vector<T>& keys, Order order) {
        vector<std::size_t> positions(keys.size());
        std::iota(positions.begin(), positions.end(), 0);
        const auto less = [&](std::size_t a, std::size_t b) {
            if (order == Order::descending)
                std::swap(a, b);
            if constexpr (std::is_floating_point_v<T>) {
                // Sign and magnitude, as IEEE 754's total order has it.
                using Bits = std::conditional_t<sizeof(T) == 4, std::uint32_t, std::uint64_t>;
                const auto x = std::bit_cast<Bits>(keys[a]), y = std::bit_cast<Bits>(keys[b]);
                return std::signbit(keys[a]) || std::signbit(keys[b]) ? x > y : x < y;
            }
            return keys[a] < keys[b];
        };
        std::sort(positions.begin(), positions.end(),
                  [&](std::size_t a, std::size_t b) { return a < b ? !less(b, a) : less(a, b); });
        return positions;
    }

    template <class T>
    static vector<T> picked(const vector<T>& data, const vector<std::size_t>& positions) {
        vector<T> result(positions.size());
        std::ranges::transform(positions, result.begin(), [&](std::size_t i) { return data[i]; });
        return result;
    }

    template <class T>
    void expect_sorts(const vector<T>& data, Order order = Order::ascending) {
        const auto keys = engine().upload(data);
        clinch::sort(keys, order);
        EXPECT_TRUE(same_bits(keys.download(), picked(data, sorted_positions(data, order))))
            << clinch::type_name<T>();
    }

    template <class T, class Value>
    void expect_sorts_pairs(const vector<T>& data, const vector<Value>& payload, Order order) {
        const auto keys = engine().upload(data);
        const auto values = engine().upload(payload);
        clinch::sort_by_key(keys, values, order);
        const auto positions = sorted_positions(data, order);
        EXPECT_TRUE(same_bits(keys.download(), picked(data, positions)));
        EXPECT_TRUE(same_bits(values.download(), picked(payload, positions)));
    }

    vector<Spot> spots(std::size_t n) {
        vector<Spot> data(n);
        for (int id = 0; Spot & spot : data)
            spot = {static_cast<float>(random_() % 100), id++, static_cast<int>(random_() % 7)};
        return data;
    }

private:
    std::mt19937_64 random_{20'240'607};
};

// These run a second time with the kernels for GPUs.
using Core = Algorithms;

TEST_F(Core, ViewsOfOneBufferAreRecognised) {
    const std::size_t step = engine().device().alignment() / sizeof(int);
    const auto all = engine().upload(vector<int>(3 * step, 1));
    const auto front = all.slice(0, 2 * step);
    EXPECT_ERROR(ArgumentError, clinch::inclusive_scan(front, all.slice(step, 2 * step)),
                 "overlap");
    EXPECT_ERROR(ArgumentError, clinch::sort_by_key(front, all.slice(step, 2 * step)), "overlap");
    clinch::inclusive_scan(front, all);
    EXPECT_EQ(all.download()[(2 * step) - 1], 2 * step);
}

TEST_F(Core, AFloatIsACondition) {
    EXPECT_EQ(clinch::copy_if(engine().upload(vector<float>{0.5F, 0, -2}), "x").download(),
              (vector<float>{0.5F, -2}));
}

TEST_F(Core, SumsOfEveryLength) {
    for (const std::size_t n : lengths())
        expect_sums<cl_uint>(n);
}

TEST_F(Core, AnExpressionNeedNotCommute) {
    // Each element is the map x -> high * x + low on 16 bits, and they are composed.
    const auto compose = [](cl_uint a, cl_uint b) {
        return ((a >> 16) * (b >> 16)) << 16 | ((a * (b >> 16) + b) & 0xFFFF);
    };
    auto maps = random_bits<cl_uint>(long_length());
    for (cl_uint& map : maps)
        map |= 1U << 16;
    expect_folds<cl_uint>(
        maps, {"((a >> 16) * (b >> 16)) << 16 | ((a * (b >> 16) + b) & 0xFFFF)", 1U << 16},
        1U << 16, compose);
}

TEST_F(Core, SortsEveryLength) {
    for (const std::size_t n : lengths())
        expect_sorts(random_bits<cl_uint>(n));
}

TEST_F(Core, SortByKeyIsStableBothWays) {
    auto keys = random_bits<cl_short>(long_length());
    for (cl_short& key : keys)
        key = static_cast<cl_short>(key % 300);
    for (const Order order : {Order::ascending, Order::descending})
        expect_sorts_pairs(keys, random_bits<cl_ulong>(keys.size()), order);
}

TEST_F(Core, TransformsEveryLength) {
    for (const std::size_t n : lengths()) {
        const auto x = random_bits<cl_short>(n);
        const auto y = random_bits<cl_uchar>(n);
        vector<cl_int> wanted(n + 1, 42);
        const auto out = engine().upload(wanted);
        std::ranges::transform(x, y, wanted.begin(), [](int a, int b) { return a * 3 - b; });
        clinch::transform(engine().upload(x), engine().upload(y), out, "x * 3 - y");
        EXPECT_TRUE(same_bits(out.download(), wanted));
    }
}

TEST_F(Core, CopyIfKeepsTheOrderAndTouchesNoMore) {
    for (const std::size_t n : lengths()) {
        const auto data = random_bits<cl_uint>(n);
        vector<cl_uint> wanted(n, 42);
        const auto in = engine().upload(data), out = engine().upload(wanted);
        const auto end =
            std::ranges::copy_if(data, wanted.begin(), [](cl_uint x) { return (x & 6) != 0; }).out;
        EXPECT_EQ(clinch::copy_if(in, out, "x & 6"), std::size_t(end - wanted.begin()));
        EXPECT_TRUE(same_bits(out.download(), wanted));

        wanted.erase(end, wanted.end());
        EXPECT_TRUE(same_bits(clinch::copy_if(in, "x & 6").download(), wanted));
        auto in_place = data;
        std::ranges::copy(wanted, in_place.begin());
        EXPECT_EQ(clinch::copy_if(in, in, "x & 6"), wanted.size());
        EXPECT_TRUE(same_bits(in.download(), in_place));
    }
}

TEST_F(Algorithms, SumsOfEveryType) {
    expect_sums<cl_char>(long_length());
    expect_sums<cl_ushort>(long_length());
    expect_sums<cl_int>(long_length());
    expect_sums<cl_long>(long_length());
    expect_sums<float>(long_length());
    if (engine().device().has_fp64())
        expect_sums<double>(long_length());
}

TEST_F(Algorithms, MinAndMax) {
    expect_folds<cl_long>(random_bits<cl_long>(long_length()), Op::min, INT64_MAX,
                          [](cl_long a, cl_long b) { return std::min(a, b); });
    expect_folds<cl_char>(random_bits<cl_char>(long_length()), Op::max, INT8_MIN,
                          [](cl_char a, cl_char b) { return std::max(a, b); });
}

TEST_F(Algorithms, MinSkipsNan) {
    auto data = random_summands<float>(long_length());
    for (std::size_t i = 1; i < data.size(); i += 7)
        data[i] = NAN;
    expect_folds<float>(data, Op::min, INFINITY, [](float a, float b) { return std::fmin(a, b); });
    EXPECT_EQ(clinch::reduce(engine().upload(vector{NAN, NAN}), Op::min), INFINITY);
}

TEST_F(Algorithms, FloatSumsAreTheSameEveryTime) {
    const auto bits = random_bits<cl_int>(on_gpu() ? 20'000'003 : long_length());
    const vector<float> data(bits.begin(), bits.end());
    const auto in = engine().upload(data), out = engine().buffer<float>(data.size());
    const float total = clinch::reduce(in);
    clinch::inclusive_scan(in, out);
    const auto first = out.download();
    const double exact = std::accumulate(data.begin(), data.end(), 0.0);
    const double tolerance = 1e-4 * INT32_MAX * std::sqrt(static_cast<double>(data.size()));
    EXPECT_NEAR(total, exact, tolerance);
    EXPECT_NEAR(first.back(), exact, tolerance);
    for (int run = 0; run < (simulated() ? 1 : 5); ++run) {
        EXPECT_EQ(clinch::reduce(in), total);
        clinch::inclusive_scan(in, out);
        EXPECT_TRUE(same_bits(out.download(), first));
    }
}

TEST_F(Algorithms, SortsEveryType) {
    const std::size_t n = simulated() ? 300 : long_length();
    expect_sorts(random_bits<cl_char>(n));
    expect_sorts(random_bits<cl_uchar>(n), Order::descending);
    expect_sorts(random_bits<cl_ushort>(n));
    expect_sorts(random_bits<cl_int>(n), Order::descending);
    expect_sorts(random_bits<cl_long>(n));
    expect_sorts(random_bits<float>(n));
    expect_sorts(random_bits<double>(n), Order::descending);
}

TEST_F(Algorithms, FloatsSortInTheDocumentedOrder) {
    vector<float> wanted{-NAN, -INFINITY, -1, -1e-42F, -0.0F, 0, 1e-42F, 1, INFINITY, NAN};
    const auto keys = engine().upload(picked(wanted, {5, 9, 4, 0, 8, 2, 7, 1, 6, 3}));
    clinch::sort(keys);
    EXPECT_TRUE(same_bits(keys.download(), wanted));
    clinch::sort(keys, Order::descending);
    std::ranges::reverse(wanted);
    EXPECT_TRUE(same_bits(keys.download(), wanted));
}

TEST_F(Algorithms, SortsKeysWithPatterns) {
    for (const std::size_t n : {std::size_t{100}, simulated() ? 257 : long_length()}) {
        // Bytes that never differ are skipped, which leaves an odd or even number of passes.
        for (const cl_uint mask : {0U, 0xFF00U, 0x10000001U, 0xFFFF00FFU}) {
            auto keys = random_bits<cl_uint>(n);
            for (cl_uint& key : keys)
                key |= ~mask;
            expect_sorts_pairs(keys, random_bits<cl_uint>(n), Order::ascending);
        }
        vector<cl_uint> rising(n);
        std::iota(rising.begin(), rising.end(), 0U);
        expect_sorts(rising);
        rising.back() = 0;
        expect_sorts(rising);
    }
}

TEST_F(Algorithms, ValuesMayBeOfAnyType) {
    const std::size_t n = simulated() ? 300 : long_length();
    expect_sorts_pairs(random_bits<cl_uint>(n), spots(n), Order::descending);
    expect_sorts_pairs(random_bits<cl_uchar>(n), random_bits<cl_char>(n), Order::ascending);
    if (on_gpu())
        expect_sorts_pairs(random_bits<double>(n), random_bits<cl_ulong>(n), Order::ascending);
}

TEST_F(Algorithms, ExpressionsTakeStructs) {
    auto data = spots(long_length());
    const auto buffer = engine().upload(data);
    clinch::transform(buffer, buffer, "(Spot){x.weight + 1, x.id, x.tag}");
    for (Spot& spot : data)
        ++spot.weight;
    std::erase_if(data, [](const Spot& spot) { return spot.tag != 3; });
    EXPECT_TRUE(same_bits(clinch::copy_if(buffer, "x.tag == 3").download(), data));
    EXPECT_TRUE(clinch::copy_if(engine().buffer<Spot>(100), "x.tag == 3").empty());
}

TEST_F(Algorithms, WorkOnSlicesAndOnAnOutOfOrderQueue) {
    if (!engine().device().queue_capabilities().has(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE))
        GTEST_SKIP() << "the device has no out-of-order queues";
    auto data = random_bits<cl_uint>(long_length());
    const auto whole =
        engine().upload(data).on(engine().new_queue(clinch::QueueOrder::out_of_order));
    const std::size_t first = engine().device().alignment(), count = data.size() - first - 5;
    const auto part = whole.slice(first, count);
    clinch::sort(part);
    clinch::inclusive_scan(part, part);
    const auto inside = std::span(data).subspan(first, count);
    std::ranges::sort(inside);
    std::partial_sum(inside.begin(), inside.end(), inside.begin());
    EXPECT_TRUE(same_bits(whole.download(), data));
}

TEST_F(Algorithms, EmptyBuffersNeedNoQueue) {
    const clinch::Buffer<cl_int> none;
    clinch::sort(none);
    clinch::inclusive_scan(none, none);
    clinch::transform(none, none, "x");
    EXPECT_EQ(clinch::reduce(none, Op::max), INT32_MIN);
    EXPECT_EQ(clinch::reduce(none, {"a * b", 1}), 1);
    EXPECT_EQ(clinch::copy_if(none, none, "x"), 0U);
}

TEST_F(Algorithms, RefuseBuffersThatDoNotFit) {
    const auto five = engine().upload(vector<cl_uint>{2, 3, 4, 5, 6});
    const auto four = engine().buffer<cl_uint>(4);
    EXPECT_ERROR(ArgumentError, clinch::inclusive_scan(five, four), "algorithm_test.cpp",
                 "5 results", "room for 4");
    EXPECT_ERROR(ArgumentError, clinch::sort_by_key(five, four), "sort_by_key", "5 and 4");
    EXPECT_ERROR(ArgumentError, clinch::transform(four, five, five, "x + y"), "4 and 5");
    EXPECT_ERROR(ArgumentError, clinch::transform(four, four.as<cl_uchar>(), "x"), "in place");
    EXPECT_ERROR(ArgumentError, clinch::copy_if(five, four, "x & 6"), "5 results", "room for 4");
    EXPECT_EQ(four.download(), vector<cl_uint>(4));
    const clinch::Engine other(engine().device());
    EXPECT_ERROR(ArgumentError, clinch::sort_by_key(four, other.buffer<cl_uint>(4)), "contexts");
}

TEST_F(Algorithms, AnExpressionCannotBreakOut) {
    const auto data = engine().buffer<cl_int>(4);
    for (const char* text : {"", "x) + (x", "(x", "x); return (1"})
        EXPECT_ERROR(ArgumentError, clinch::transform(data, data, text), "not one expression");
    EXPECT_ERROR(ArgumentError, clinch::transform(data, data, "x // + 1"), "comment");
    EXPECT_ERROR(BuildError, (void)clinch::reduce(data, {"a + nonesuch", 0}), "algorithm_test.cpp",
                 "nonesuch");
}

TEST_F(Algorithms, AnUnknownSetOfKernelsIsRefused) {
    IN_NEW_PROCESS();
    testing_support::set_env("CLINCH_ALGORITHMS", "quick");
    EXPECT_ERROR(ArgumentError, clinch::sort(engine().buffer<cl_int>(4)), "CLINCH_ALGORITHMS",
                 "quick", "serial or groups");
}

TEST_F(Algorithms, TheLongestBufferWorksAndOneMoreIsRefused) {
    constexpr std::size_t n = clinch::algorithm_limit;
    if (!on_gpu() || engine().device().max_allocation() < 4 * (n + 1) ||
        engine().device().global_memory() < 24 * n)
        GTEST_SKIP() << "needs a discrete GPU with 48 GiB";
    const auto one_more = engine().buffer<cl_uint>(n + 1, clinch::uninitialized);
    EXPECT_ERROR(ArgumentError, clinch::sort(one_more), "2147483647", "2147483648");
    EXPECT_ERROR(ArgumentError, (void)clinch::reduce(one_more), "2147483647", "2147483648");

    const auto index = one_more.slice(0, n), keys = engine().buffer<cl_uint>(n);
    index.fill(1);
    EXPECT_EQ(clinch::reduce(index), n);
    clinch::exclusive_scan(index, index);
    EXPECT_EQ(clinch::copy_if(index, "x % 1000000000 == 7").download(),
              (vector<cl_uint>{7, 1'000'000'007, 2'000'000'007}));

    // The length is a prime, so this shuffles the indices.
    const auto shuffle = "(uint)(x * 1234567891ul % 2147483647)";
    clinch::transform(index, keys, shuffle);
    clinch::sort_by_key(keys, index);
    clinch::transform(index, keys, index, shuffle + std::string(" != y"));
    EXPECT_EQ(clinch::reduce(index), 0U) << "values that left their keys";
    index.fill(1);
    clinch::exclusive_scan(index, index);
    clinch::transform(index, keys, index, "x != y");
    EXPECT_EQ(clinch::reduce(index), 0U) << "keys out of place";
}

#ifdef HAVE_RAPIDCHECK
TEST_F(Algorithms, AgreeWithTheStandardLibraryOnGeneratedInput) {
    rc::detail::TestParams params;
    params.seed = 7;
    params.maxSuccess = simulated() ? 3 : 100;
    const auto result = rc::detail::checkTestable(
        [&](vector<cl_int> data) {
            const auto buffer = engine().upload(data);
            clinch::sort(buffer);
            clinch::inclusive_scan(buffer, buffer);
            std::ranges::sort(data);
            std::partial_sum(data.begin(), data.end(), data.begin(), wrapping_sum<cl_int>);
            RC_ASSERT(buffer.download() == data);
        },
        rc::detail::TestMetadata{}, params);
    EXPECT_TRUE(result.is<rc::detail::SuccessResult>()) << testing::PrintToString(result);
}
#endif

} // namespace
