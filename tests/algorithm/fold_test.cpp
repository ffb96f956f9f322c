// Reductions and scans: their values, types and accuracy.
#include "fixture.hpp"

#include <cmath>
#include <numeric>

namespace {

using namespace algorithm_support;

template <class T>
using Reduced = decltype(clinch::reduce(clinch::Buffer<T>()));
static_assert(std::is_same_v<Reduced<cl_uchar>, cl_ulong>);
static_assert(std::is_same_v<Reduced<cl_int>, cl_long>);
static_assert(std::is_same_v<Reduced<float>, float>);
static_assert(
    std::is_same_v<decltype(clinch::reduce(clinch::Buffer<cl_short>(), Op::max)), cl_long>);
static_assert(
    std::is_same_v<decltype(clinch::reduce(clinch::Buffer<cl_short>(), {"a ^ b", 0})), cl_short>);

class Folds : public AlgorithmFixture {
protected:
    std::set<std::size_t> fold_lengths(std::size_t size) const {
        auto all = lengths(Primitive::scan, size);
        all.merge(lengths(Primitive::reduce, size));
        return all;
    }

    template <class T, class Result, class Combine>
    void expect_scans(const vector<T>& data, const clinch::Operation<Result>& operation,
                      Result start, Combine combine) {
        // The element after the output must stay as it is.
        vector<Result> wanted(data.size() + 1, Result{42});
        const auto in = engine().upload(data);
        auto out = engine().upload(wanted);
        std::inclusive_scan(data.begin(), data.end(), wanted.begin(), combine, start);
        clinch::inclusive_scan(in, out, operation);
        EXPECT_TRUE(same_bits(out.download(), wanted));

        wanted.insert(wanted.begin(), start);
        wanted.resize(data.size());
        if constexpr (std::is_same_v<T, Result>)
            out = in;
        clinch::exclusive_scan(in, out, operation);
        EXPECT_TRUE(same_bits(out.slice(0, data.size()).download(), wanted));
    }

    template <class T, class Combine>
    void expect_folds(const vector<T>& data, const clinch::Operation<T>& operation, T start,
                      Combine combine) {
        EXPECT_EQ(clinch::reduce(engine().upload(data), operation),
                  std::accumulate(data.begin(), data.end(), start, combine))
            << data.size();
        expect_scans(data, operation, start, combine);
    }

    template <class T, class Result = T>
    void expect_sums(std::size_t n) {
        SCOPED_TRACE(clinch::type_name<T>());
        using Total = clinch::Total<T>;
        const auto data = random_summands<T>(n);
        EXPECT_EQ(clinch::reduce(engine().upload(data)),
                  std::accumulate(data.begin(), data.end(), Total{}, wrapping_sum<Total>))
            << n;
        expect_scans<T, Result>(data, Op::sum, 0, wrapping_sum<Result>);
    }

    // Sums and scans copies of one value, whose rounding errors all have one sign.
    template <class T>
    void expect_accurate(std::size_t n, T value, const clinch::Operation<T>& operation) {
        // 1e-5 for a float.
        const double error = 167 * static_cast<double>(std::numeric_limits<T>::epsilon()) / 2;
        const auto data = engine().buffer<T>(n, clinch::uninitialized);
        data.fill(value);
        const double exact = static_cast<double>(n) * value;
        EXPECT_NEAR(clinch::reduce(data, operation), exact, error * exact);
        clinch::inclusive_scan(data, data, operation);
        const auto sums = data.map_read();
        const T* sum = sums.data();
        for (std::size_t i = 0; i < n; i += 61) {
            const double wanted = static_cast<double>(i + 1) * value;
            ASSERT_NEAR(sum[i], wanted, error * wanted) << i;
        }
    }
};

// These run a second time with the kernels for GPUs.
using CoreFolds = Folds;

TEST_F(CoreFolds, SumsOfEveryLength) {
    for (const std::size_t n : fold_lengths(4)) {
        expect_sums<cl_uint>(n);
        expect_sums<float>(n);
    }
}

TEST_F(CoreFolds, WiderSumsOfEveryLength) {
    for (const std::size_t n : fold_lengths(8))
        expect_sums<cl_int, cl_long>(n);
}

TEST_F(CoreFolds, AnExpressionNeedNotCommuteAndItsStartComesOnce) {
    // Each element is the map x -> high * x + low on 16 bits, and they are composed.
    const auto compose = [](cl_uint a, cl_uint b) {
        return ((a >> 16) * (b >> 16)) << 16 | ((a * (b >> 16) + b) & 0xFFFF);
    };
    const cl_uint start = 0x1235'6789;
    const clinch::Operation<cl_uint> operation(
        "((a >> 16) * (b >> 16)) << 16 | ((a * (b >> 16) + b) & 0xFFFF)", start);
    auto all = lengths(Primitive::scan, 4);
    // The third level of the look-back; under a simulator, spans of several tiles, and many spans.
    const std::size_t tile =
        shapes::shape_for(Primitive::scan, on_gpu() ? Method::warps : Method::groups, {}).tile();
    all.insert(1 + tile * (on_gpu() ? 1057 : shapes::few_short_spans * shapes::short_span_tiles));
    for (const std::size_t n : all) {
        auto maps = random_bits<cl_uint>(n);
        for (cl_uint& map : maps)
            map |= 1U << 16;
        expect_folds(maps, operation, start, compose);
    }
}

TEST_F(CoreFolds, FloatsKeepTheirOrderToo) {
    for (const std::size_t n : lengths(Primitive::scan, 4)) {
        auto data = random_summands<float>(n);
        for (float& each : data)
            each = each > 98 ? static_cast<float>(random() % 100'000) : 0;
        expect_folds<float>(data, {"b != 0 ? b : a", -1}, -1,
                            [](float a, float b) { return b != 0 ? b : a; });
    }
}

TEST_F(CoreFolds, LongSumsAreAccurate) {
    if (simulated())
        GTEST_SKIP() << "too long for a simulator";
    const std::size_t n = on_gpu() ? 100'000'000 : in_software() ? 500'000 : 8'000'000;
    expect_accurate<float>(n, 0.1F, Op::sum);
    expect_accurate<float>(n, 0.1F, {"a + b", 0});
}

TEST_F(Folds, LongSumsOfDoublesAreAccurate) {
    if (simulated() || !engine().device().has_fp64())
        GTEST_SKIP() << "needs fp64, and no simulator";
    expect_accurate<double>(4'000'000, 0.1, Op::sum);
    expect_accurate<double>(4'000'000, 0.1, {"a + b", 0});
}

TEST_F(Folds, SumsOfEveryType) {
    expect_sums<cl_char>(long_length());
    expect_sums<cl_uchar, cl_uint>(long_length());
    expect_sums<cl_ushort>(long_length());
    expect_sums<cl_long>(long_length());
}

TEST_F(Folds, SumsInDoubles) {
    if (!engine().device().has_fp64())
        GTEST_SKIP() << "the device has no fp64";
    expect_sums<double>(long_length());
    // No float holds these sums.
    vector<float> data(long_length(), 1);
    data[0] = 1e9F;
    expect_scans<float, double>(data, Op::sum, 0, std::plus<double>());
}

TEST_F(Folds, OnlyAnExpressionComputesInTheTypeOfTheElements) {
    const vector<cl_uchar> data(1'000, 255);
    const auto bytes = engine().upload(data);
    const clinch::Operation<cl_uchar> sum = Op::sum;
    EXPECT_EQ(clinch::reduce(bytes, sum), 255'000U);
    EXPECT_EQ(clinch::reduce(bytes, {"a + b", 7}), 255'007 % 256);
    expect_scans<cl_uchar, cl_long>(data, {"a + b", -7}, -7, std::plus<cl_long>());
}

TEST_F(Folds, MinAndMax) {
    expect_folds<cl_long>(random_bits<cl_long>(long_length()), Op::min, INT64_MAX,
                          [](cl_long a, cl_long b) { return std::min(a, b); });
    // Random bytes would reach the greatest one within the first vectors.
    auto rising = random_bits<cl_char>(long_length());
    std::ranges::sort(rising);
    expect_folds<cl_char>(rising, Op::max, INT8_MIN,
                          [](cl_char a, cl_char b) { return std::max(a, b); });
}

TEST_F(Folds, MinSkipsNan) {
    vector<float> data(long_length());
    for (std::size_t i = 0; i < data.size(); ++i)
        data[i] = i % 7 == 0 ? NAN : -static_cast<float>(i);
    expect_folds<float>(data, Op::min, INFINITY, [](float a, float b) { return std::fmin(a, b); });
    EXPECT_EQ(clinch::reduce(engine().upload(vector{NAN, NAN}), Op::min), INFINITY);
}

TEST_F(Folds, InfinityAndNanSpreadAsInAPlainSum) {
    vector<float> data(long_length(), 1);
    data[data.size() / 3] = INFINITY;
    expect_folds<float>(data, Op::sum, 0, std::plus<>());
    data[data.size() - 2] = -INFINITY;
    EXPECT_TRUE(std::isnan(clinch::reduce(engine().upload(data))));
}

TEST_F(Folds, FloatSumsAreTheSameEveryTime) {
    const auto bits = random_bits<cl_uint>(on_gpu() ? 20'000'003 : long_length());
    const vector<float> data(bits.begin(), bits.end());
    const auto in = engine().upload(data), out = engine().buffer<float>(data.size());
    const float total = clinch::reduce(in);
    clinch::inclusive_scan(in, out);
    const auto first = out.download();
    const double exact = std::accumulate(data.begin(), data.end(), 0.0);
    EXPECT_NEAR(total, exact, 1e-5 * exact);
    EXPECT_NEAR(first.back(), exact, 1e-5 * exact);
    for (int run = 0; run < (simulated() ? 1 : 5); ++run) {
        EXPECT_EQ(clinch::reduce(in), total);
        clinch::inclusive_scan(in, out);
        EXPECT_TRUE(same_bits(out.download(), first));
    }
}

} // namespace
