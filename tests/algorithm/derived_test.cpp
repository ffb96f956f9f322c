// The algorithms that are built from the primitives, against the standard library.
#include "fixture.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

// x -> scale * x + offset. Composing these does not commute.
struct Affine {
    cl_uint scale, offset, steps;
    bool operator==(const Affine&) const = default;
};
CLINCH_STRUCT(Affine, scale, offset, steps)

// Too large for a tile in local memory.
struct Tally {
    std::array<cl_int, 20> counts;
};
CLINCH_STRUCT(Tally, counts)

namespace {

using namespace algorithm_support;
using clinch::indices;

class CoreDerived : public AlgorithmFixture {
protected:
    vector<std::size_t> sizes() const {
        if (on_gpu())
            return {1, 257, long_length(), shapes::longest_short + 40'001};
        return {1, 257, long_length()};
    }
    template <class T>
    vector<T> random_below(std::size_t n, unsigned limit) {
        vector<T> data(n);
        std::ranges::generate(data, [&] { return static_cast<T>(random() % limit); });
        return data;
    }
    // Short runs, and one that is longer than a span.
    vector<cl_short> random_runs(std::size_t n) {
        auto keys = random_below<cl_short>(n, 2);
        std::fill_n(keys.begin() + std::ptrdiff_t(n / 8), n * 3 / 4, cl_short{-7});
        return keys;
    }
};

TEST_F(CoreDerived, SumsCountsAndSearches) {
    for (const std::size_t n : sizes()) {
        const auto data = random_bits<cl_int>(n);
        const auto x = engine().upload(data);
        cl_long squares = 0;
        for (const cl_int each : data)
            squares = wrapping_sum(squares, cl_long{each} * each);
        EXPECT_EQ(dot(x, x), squares);
        EXPECT_EQ(count(x > 0), std::ranges::count_if(data, [](cl_int each) { return each > 0; }));
        EXPECT_TRUE(any(x > std::ranges::max(data) - 1));
        EXPECT_FALSE(any(x > std::ranges::max(data)));
        EXPECT_TRUE(all(x > std::ranges::min(data) - 1));
        EXPECT_FALSE(all(x > std::ranges::min(data)));
        EXPECT_EQ(find(x == data.back()), std::ranges::find(data, data.back()) - data.begin());
        EXPECT_EQ(find(x == 12'345), n);
    }
    const std::size_t n = in_software() ? 100 : shapes::first_searched * shapes::search_growth;
    for (const std::size_t place : {std::size_t{7}, n / 2})
        EXPECT_EQ(find(indices(n).on(engine().queue()) >= place), place);
    if (engine().device().has_fp64()) {
        EXPECT_EQ(clinch::sum<double>(engine().upload(vector<float>{1e10F, 1, -1e10F})), 1);
    }
}

TEST_F(CoreDerived, ExtremesHaveTheirFirstIndexAndSkipNan) {
    for (const std::size_t n : sizes()) {
        auto data = random_below<float>(n, 5'000);
        const auto shorts = random_bits<cl_short>(n);
        const auto [least, greatest] =
            reduce(argmin_of(engine().upload(data)), argmax_of(engine().upload(shorts)));
        EXPECT_EQ(least.index, std::ranges::min_element(data) - data.begin());
        EXPECT_EQ(least.value, std::ranges::min(data));
        EXPECT_EQ(greatest.index, std::ranges::max_element(shorts) - shorts.begin());
        EXPECT_EQ(greatest.value, std::ranges::max(shorts));

        std::ranges::fill(data, NAN);
        const auto none = argmax(engine().upload(data));
        EXPECT_TRUE(std::isnan(none.value) && none.index == 0);
        data[n / 2] = data.back() = -INFINITY;
        EXPECT_EQ(argmax(engine().upload(data)).index, n / 2);
    }
    EXPECT_ERROR(ArgumentError, (void)argmin(engine().buffer<float>(0)), "argmin", "no element");
}

TEST_F(CoreDerived, StructsThatStartWithAByteAreRightOrRefused) {
    const auto data = random_bits<cl_char>(long_length());
    const auto x = engine().upload(data);
    if (driver_is("rusticl") && engine().device().driver_version().starts_with("22."))
        EXPECT_ERROR(ArgumentError, (void)argmax(x), "starts with a byte");
    else
        EXPECT_EQ(argmax(x).index, std::ranges::max_element(data) - data.begin());
}

TEST_F(CoreDerived, ResultsStayOnTheDevice) {
    for (const std::size_t n : sizes()) {
        auto data = random_summands<float>(n);
        const auto x = engine().upload(data), doubled = engine().buffer<float>(n);
        // Nothing can run yet, so nothing below may wait.
        const clinch::UserEvent gate(engine().context());
        engine().queue().wait_for({gate});
        const auto [low, high] = eval(min_of(x), into(doubled, 2 * x), max_of(x));
        assign(x, doubled - (low + high));
        gate.complete();
        const auto [least, greatest] = std::ranges::minmax(data);
        for (float& each : data)
            each = 2 * each - (least + greatest);
        EXPECT_TRUE(x.download() == data);
        EXPECT_EQ(high.get(), greatest);
        EXPECT_EQ((high - low).get(), greatest - least);
    }
    EXPECT_EQ(eval(max_of(clinch::Buffer<cl_int>())).get(), INT32_MIN);
}

TEST_F(CoreDerived, StructsAreFoldedInOrder) {
    const char* compose =
        "(Affine){a.scale * b.scale, a.offset * b.scale + b.offset, a.steps + b.steps}";
    const Affine start{3, 4, 0};
    for (const std::size_t n : sizes()) {
        const auto data = random_bits<cl_uint>(n);
        const auto x = engine().upload(data);
        const auto maps = clinch::make<Affine>(x | 1, x, 1);
        vector<Affine> wanted;
        wanted.reserve(n);
        Affine all = start;
        for (const cl_uint each : data)
            wanted.push_back(
                all = {all.scale * (each | 1), all.offset * (each | 1) + each, all.steps + 1});
        EXPECT_EQ(clinch::reduce(maps, {compose, start}), all);
        const auto out = engine().buffer<Affine>(n);
        inclusive_scan(maps, out, {compose, start});
        EXPECT_TRUE(same_bits(out.download(), wanted));
        EXPECT_EQ(reduce_rows(reduction(maps, {compose, start}), n).download(), vector{all});
    }
    Tally one{};
    std::iota(one.counts.begin(), one.counts.end(), 0);
    EXPECT_EQ(sum(engine().upload(vector(300, one))).counts.back(), 19 * 300);
}

TEST_F(CoreDerived, RowsAndColumnsAreReduced) {
    const std::size_t many = simulated() ? 70 : 1'100;
    for (const auto& [rows, columns] : vector<std::pair<std::size_t, std::size_t>>{
             {1, 1}, {3, many}, {many, 5}, {33, 64}, {many / 8, many / 2}}) {
        const auto data = random_below<cl_int>(rows * columns, 50);
        const auto matrix = engine().upload(data);
        vector<cl_long> row_sums(rows), column_sums(columns);
        vector<cl_uint> row_least(rows), column_least(columns);
        for (std::size_t r = 0; r < rows; ++r)
            for (std::size_t c = 0; c < columns; ++c) {
                const cl_int each = data[r * columns + c];
                row_sums[r] += each;
                column_sums[c] += each;
                row_least[r] = each < data[r * columns + row_least[r]] ? cl_uint(c) : row_least[r];
                column_least[c] =
                    each < data[column_least[c] * columns + c] ? cl_uint(r) : column_least[c];
            }
        EXPECT_EQ(reduce_rows(sum_of(matrix), columns).download(), row_sums);
        EXPECT_EQ(reduce_columns(sum_of(matrix), columns).download(), column_sums);
        const auto index_of = [](const auto& extremes) {
            vector<cl_uint> all;
            for (const auto& each : extremes.download())
                all.push_back(each.index);
            return all;
        };
        EXPECT_EQ(index_of(reduce_rows(argmin_of(matrix), columns)), row_least);
        EXPECT_EQ(index_of(reduce_columns(argmin_of(matrix), columns)), column_least);
    }
    const auto tenths = engine().upload(vector<float>(2'000, 0.1F));
    EXPECT_NEAR(reduce_rows(sum_of(tenths), 1'000).download()[1], 100, 1e-4);
    EXPECT_EQ(reduce_columns(sum_of(engine().buffer<float>(0)), 2).download(), vector<float>(2));
    EXPECT_ERROR(ArgumentError, (void)reduce_rows(sum_of(engine().buffer<float>(7)), 2),
                 "7 elements", "2 columns");
}

TEST_F(CoreDerived, ExpressionsWithNoBufferRunBesideTheOthers) {
    const auto out = engine().buffer<cl_int>(2);
    EXPECT_EQ(copy_if(indices(4), out, indices(4) % 2 == 1), 2U);
    EXPECT_EQ(out.download(), (vector<cl_int>{1, 3}));
    EXPECT_EQ(eval(eval(sum_of(out.slice(0, 0))) + 1).queue(), engine().queue());
    // Together these are 6 bytes, of which no vector has a whole number.
    const auto u = clinch::cast<cl_ushort>(indices(sizes().back()).on(engine().queue()) % 7);
    const auto [least, greatest, again] = reduce(min_of(u), max_of(u), max_of(u));
    EXPECT_EQ(std::tuple(least, greatest, again), std::tuple(0, 6, 6));
}

TEST_F(CoreDerived, HistogramsCount) {
    for (const std::size_t n : sizes())
        for (const unsigned bins : {1U, 200U, unsigned{shapes::most_local_bins} + 1}) {
            const auto data = random_below<cl_ushort>(n, bins);
            vector<cl_uint> wanted(bins);
            for (const cl_ushort each : data)
                ++wanted[each];
            EXPECT_TRUE(same_bits(histogram(engine().upload(data), bins).download(), wanted));
        }
    const auto reals = engine().upload(vector<float>{-1, 0, 0.9F, 1.1F, 4, 4.1F, NAN, 3.5F});
    EXPECT_EQ(histogram(reals, 4, 0, 4).download(), (vector<cl_uint>{2, 1, 0, 2}));
    const std::size_t many = simulated() ? 41 : 100'000;
    const auto each_once =
        histogram(clinch::cast<float>(indices(many).on(engine().queue())), many, 0, double(many));
    EXPECT_TRUE(same_bits(each_once.download(), vector<cl_uint>(many, 1)));
    EXPECT_EQ(histogram(reals * 1e37, 2, -3e38, 3e38).download(), (vector<cl_uint>{1, 6}));
    EXPECT_EQ(histogram(engine().buffer<cl_int>(0), 2).download(), vector<cl_uint>(2));
    EXPECT_ERROR(ArgumentError, (void)histogram(reals, 4, 1, 1), "from 1 to 1");
}

TEST_F(CoreDerived, PartitionAndUniqueKeepTheOrder) {
    for (const std::size_t n : sizes()) {
        auto data = random_bits<cl_int>(n);
        const auto x = engine().upload(data);
        const auto [values, kept] = partition(x, x % 3 == 0);
        const auto rest =
            std::ranges::stable_partition(data, [](cl_int each) { return each % 3 == 0; });
        EXPECT_EQ(kept, n - rest.size());
        EXPECT_TRUE(same_bits(values.download(), data));

        auto keys = random_runs(n);
        const auto firsts = unique(engine().upload(keys));
        keys.erase(std::unique(keys.begin(), keys.end()), keys.end());
        EXPECT_TRUE(same_bits(firsts.download(), keys));
    }
    EXPECT_TRUE(unique(clinch::Buffer<float>()).empty());
}

TEST_F(CoreDerived, RunsOfKeysAreReducedAndScanned) {
    for (const std::size_t n : sizes()) {
        const auto keys = random_runs(n);
        const auto values = random_summands<float>(n);
        vector<cl_short> firsts;
        vector<float> totals, inclusive, previous;
        for (std::size_t i = 0; i < n; ++i) {
            const bool begins = i == 0 || keys[i] != keys[i - 1];
            if (begins) {
                firsts.push_back(keys[i]);
                totals.push_back(0);
            }
            inclusive.push_back(totals.back() += values[i]);
            previous.push_back(begins ? 0.5F : values[i - 1]);
        }
        const auto k = engine().upload(keys);
        const auto v = engine().upload(values), out = engine().buffer<float>(n);
        const auto runs = reduce_by_key(k, v);
        EXPECT_TRUE(same_bits(runs.keys.download(), firsts));
        EXPECT_TRUE(runs.values.download() == totals);
        exclusive_scan_by_key(k, v, out, {"b", 0.5F});
        EXPECT_TRUE(out.download() == previous);
        inclusive_scan_by_key(k, v, v);
        EXPECT_TRUE(v.download() == inclusive);
    }
    const auto lengths = reduce_by_key(indices(7).on(engine().queue()) / 3, cl_uchar{200});
    EXPECT_EQ(lengths.values.download(), (vector<int>{600, 600, 200}));
    const auto colours = reduce_by_key(engine().buffer<cl_int>(3), cl_uchar2{{200, 1}});
    EXPECT_EQ(colours.values.download()[0].s[0], 600U);
}

TEST_F(CoreDerived, RunsAreFoldedInOrderFromTheStart) {
    const char* compose =
        "(Affine){a.scale * b.scale, a.offset * b.scale + b.offset, a.steps + b.steps}";
    const Affine start{3, 4, 0};
    const std::size_t n = long_length();
    const auto data = random_bits<cl_uint>(n);
    const auto x = engine().upload(data);
    // Runs that end with a word of marks, with a span, and with neither.
    for (const std::size_t length : {std::size_t{64}, std::size_t{100}, n}) {
        vector<Affine> wanted(shapes::divide_up(n, length), start);
        for (std::size_t i = 0; i < n; ++i) {
            Affine& all = wanted[i / length];
            all = {all.scale * (data[i] | 1), all.offset * (data[i] | 1) + data[i], all.steps + 1};
        }
        const auto runs =
            reduce_by_key(indices(n) / length, clinch::make<Affine>(x | 1, x, 1), {compose, start});
        EXPECT_TRUE(same_bits(runs.values.download(), wanted)) << length;
    }
    const auto tenths = reduce_by_key(x * 0, 0.1F).values.download();
    EXPECT_NEAR(tenths.at(0) / (0.1F * static_cast<float>(n)), 1, 1e-5);
}

TEST_F(CoreDerived, AscendingArraysAreSearchedAndMerged) {
    for (const std::size_t n : sizes()) {
        auto first = random_summands<float>(n), second = random_summands<float>(n / 3 + 2);
        const auto wanted_of = [&](auto bound) {
            vector<cl_uint> places;
            places.reserve(second.size());
            for (const float each : second)
                places.push_back(static_cast<cl_uint>(bound(first, each) - first.begin()));
            return places;
        };
        first[0] = -0.0F; // which is as large as 0, and so tells which array came first
        std::ranges::sort(first);
        const auto a = engine().upload(first), b = engine().upload(second);
        EXPECT_TRUE(same_bits(lower_bound(a, b).download(), wanted_of(std::ranges::lower_bound)));
        EXPECT_TRUE(same_bits(upper_bound(a, b).download(), wanted_of(std::ranges::upper_bound)));

        std::ranges::sort(second);
        vector<float> merged;
        std::ranges::merge(second, first, std::back_inserter(merged));
        EXPECT_TRUE(same_bits(merge(engine().upload(second), a).download(), merged));
    }
    const auto whole = engine().upload(vector<cl_ulong>{0, 5, UINT64_MAX});
    EXPECT_EQ(lower_bound(whole, -1), 0U);
    EXPECT_EQ(lower_bound(whole, 6), 2U);
    EXPECT_EQ(lower_bound(whole.slice(0, 0), 6), 0U);
    EXPECT_EQ(merge(whole.slice(0, 0), whole).download(), whole.download());
    EXPECT_EQ(lower_bound(engine().upload(vector<float>{-NAN, 1, NAN}), 1), 1U);
}

TEST_F(CoreDerived, ExpressionsAreSorted) {
    const std::size_t n = simulated() ? 300 : long_length();
    const auto data = random_below<cl_int>(n, 1'000);
    const auto x = engine().upload(data);
    vector<cl_uint> order(n);
    std::iota(order.begin(), order.end(), 0U);
    std::ranges::stable_sort(order, {}, [&](cl_uint i) { return -data[i]; });
    vector<cl_int> falling;
    falling.reserve(n);
    for (const cl_uint i : order)
        falling.push_back(data[i]);
    EXPECT_TRUE(same_bits(argsort(-x).download(), order));
    EXPECT_TRUE(same_bits(sorted(x, Order::descending).download(), falling));
    sort_by_key(-x, x);
    EXPECT_TRUE(same_bits(x.download(), falling));
}

} // namespace
