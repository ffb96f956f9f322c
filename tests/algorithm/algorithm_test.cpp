// Sorts, transform and copy_if against the standard library, and what all algorithms refuse.
#include "fixture.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>

#ifdef HAVE_RAPIDCHECK
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wdeprecated-declarations" // it has std::aligned_storage
#include <rapidcheck.h>
#pragma GCC diagnostic pop
#endif

struct Spot {
    float weight;
    cl_int id, tag;
    bool operator==(const Spot&) const = default;
};
CLINCH_STRUCT(Spot, weight, id, tag)

// Named as the kernels' macros are, and as functions that expressions may not call.
// NOLINTBEGIN(readability-identifier-naming)
struct Record {
    cl_int T, X, GROUP, ROWS, ITEM, barrier, get_global_id;
};
// NOLINTEND(readability-identifier-naming)
CLINCH_STRUCT(Record, T, X, GROUP, ROWS, ITEM, barrier, get_global_id)

namespace {

using namespace algorithm_support;

class Algorithms : public AlgorithmFixture {
protected:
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
        for (int id = 0; Spot& spot : data)
            spot = {static_cast<float>(random() % 100), id++, static_cast<int>(random() % 7)};
        return data;
    }
};

// These run a second time with the kernels for GPUs.
using Core = Algorithms;

TEST_F(Core, ViewsOfOneBufferAreRecognised) {
    const std::size_t step = engine().device().alignment() / sizeof(int);
    const auto all = engine().upload(vector<int>(3 * step, 1));
    const auto front = all.slice(0, 2 * step);
    EXPECT_ERROR(ArgumentError, clinch::sort_by_key(front, all.slice(step, 2 * step)), "overlap");
    clinch::inclusive_scan(front, all);
    EXPECT_EQ(all.download()[(2 * step) - 1], 2 * step);
}

TEST_F(Core, AFloatIsACondition) {
    EXPECT_EQ(clinch::copy_if(engine().upload(vector<float>{0.5F, 0, -2}), "x").download(),
              (vector<float>{0.5F, -2}));
}

TEST_F(Core, SortsEveryLength) {
    for (const std::size_t n : lengths(Primitive::sort, 4))
        expect_sorts(random_bits<cl_uint>(n));
}

TEST_F(Core, SortsWidePairsOfEveryLength) {
    for (const std::size_t n : lengths(Primitive::wide_sort, 8))
        if (on_gpu() || n < long_length() / 2)
            expect_sorts_pairs(random_bits<cl_short>(n), random_bits<cl_ulong>(n),
                               Order::ascending);
}

TEST_F(Core, SortByKeyIsStableBothWays) {
    auto keys = random_bits<cl_short>(long_length());
    for (cl_short& key : keys)
        key = static_cast<cl_short>(key % 300);
    for (const Order order : {Order::ascending, Order::descending})
        expect_sorts_pairs(keys, random_bits<cl_ulong>(keys.size()), order);
}

TEST_F(Core, TransformsEveryLength) {
    for (const std::size_t n : lengths(Primitive::assign, 2)) {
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
    for (const std::size_t n : lengths(Primitive::select, 4)) {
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

TEST_F(Core, MembersMayHaveAnyName) {
    const auto records = engine().upload(vector<Record>{{1, 2, 3, 4, 5, 6, 7}, {}});
    const auto sums = engine().buffer<cl_int>(2);
    const std::string sum =
        "x.T + x.X + x.GROUP + x.ROWS + x.ITEM + x.barrier + (&x)->get_global_id";
    clinch::transform(records, sums, sum + R"( + sizeof "get_local_id(0) // ## (")");
    EXPECT_EQ(sums.download(), (vector<cl_int>{28 + 24, 24}));
    EXPECT_EQ(clinch::copy_if(records, sum + " == 28").size(), 1U);
}

// Mesa's llvmpipe ends a work-item's loops after 65,535 turns.
TEST_F(Algorithms, NeedNoLongLoop) {
    if (simulated())
        GTEST_SKIP() << "too long for a simulator";
    constexpr cl_uint n = 1'000'003; // a prime
    const auto index = engine().upload(vector<cl_uint>(n, 1)), keys = engine().buffer<cl_uint>(n);
    EXPECT_EQ(clinch::reduce(index), n);
    clinch::exclusive_scan(index, index);
    vector<cl_uint> rising(n);
    std::iota(rising.begin(), rising.end(), 0U);
    EXPECT_TRUE(same_bits(index.download(), rising));
    EXPECT_EQ(clinch::copy_if(index, "x % 400000 == 7").download(),
              (vector<cl_uint>{7, 400'007, 800'007}));
    clinch::transform(index, keys, "(uint)(x * 123457ul % 1000003)");
    clinch::sort(keys);
    EXPECT_TRUE(same_bits(keys.download(), rising));

    using Large = std::array<cl_uchar, 70'001>;
    vector<Large> values(3);
    for (Large& value : values)
        std::ranges::copy(random_bits<cl_uchar>(value.size()), value.begin());
    expect_sorts_pairs(vector<cl_uint>{2, 0, 1}, values, Order::ascending);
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
    EXPECT_ERROR(ArgumentError, clinch::sort_by_key(five.slice(0, 4), five.slice(1, 4)), "overlap");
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

TEST_F(Algorithms, AnExpressionCannotAskForItsWorkItem) {
    const auto data = engine().buffer<cl_int>(4);
    for (const std::string name :
         {"get_global_id", "get_local_size", "get_num_groups", "get_work_dim", "barrier",
          "mem_fence", "work_group_reduce_add", "get_sub_group_local_id", "intel_sub_group_shuffle",
          "_Z13get_global_idj", "__nvvm_read_ptx_sreg_tid_x", "__builtin_amdgcn_workitem_id_x",
          "__asm__"}) {
        EXPECT_ERROR(ArgumentError, clinch::transform(data, data, name + "(0)"), name);
        EXPECT_ERROR(ArgumentError, (void)clinch::copy_if(data, "1. + " + name + " (0)"), name);
        EXPECT_ERROR(ArgumentError, (void)clinch::reduce(data, {name + "(0)", 0}), name);
        EXPECT_ERROR(ArgumentError, clinch::exclusive_scan(data, data, {name + "(0)", 0}), name);
    }
    for (const auto& [text, cause] : vector<std::pair<std::string, std::string>>{
             {"(get_global_id)(0)", "get_global_id"},
             {"ge\\\nt_global_id(0)", "get_global_id"},
             {"ge\\\r\nt_global_id(0)", "get_global_id"},
             {"ge\\ \nt_global_id(0)", "\\"},
             {"ge?\?/\nt_global_id(0)", "trigraph"},
             {"ge ?\\\n?=?\\\n?= t_global_id(0)", "trigraph"},
             {"ge ## t_global_id(0)", "##"},
             {"ge %:%: t_global_id(0)", "##"},
             {"x\n#define y\n", "#"}})
        EXPECT_ERROR(ArgumentError, clinch::transform(data, data, text), cause);
}

TEST_F(Algorithms, ALoopInAnExpressionIsRightOrRefused) {
    const std::string loop =
        "({ uint s = 0; for (uint j = 0; j < 5000; j++) s += x; s == 15000; })";
    const auto data = engine().upload(vector<cl_uint>(simulated() ? 2 : 20'000, 3));
    if (!engine().device().name().contains("llvmpipe")) {
        EXPECT_EQ(clinch::copy_if(data, loop).size(), data.size());
        return;
    }
    EXPECT_ERROR(ArgumentError, (void)clinch::copy_if(data, loop), "loop", "'for'", "65535");
    EXPECT_ERROR(ArgumentError, clinch::transform(data, data, "({ l: if (--x) goto l; x; })"),
                 "'goto'");
    EXPECT_ERROR(ArgumentError, (void)clinch::reduce(data, {"({ while (b--) ++a; a; })", 0U}),
                 "'while'");
}

TEST_F(Algorithms, WorkOnSlicesAtAnyOffset) {
    for (const std::size_t first : {1U, 6U}) {
        const std::size_t n = long_length() + (on_gpu() && first == 1 ? shapes::longest_short : 0);
        auto bytes = random_bits<cl_uchar>(n + 9);
        auto words = random_bits<cl_uint>(n + 9);
        const auto all_bytes = engine().upload(bytes);
        const auto all_words = engine().upload(words);
        const auto keys = all_bytes.slice(first, n);
        const auto values = all_words.slice(first + 1, n);
        const auto host_keys = std::span(bytes).subspan(first, n);
        const auto host_values = std::span(words).subspan(first + 1, n);
        EXPECT_EQ(clinch::reduce(keys),
                  std::accumulate(host_keys.begin(), host_keys.end(), cl_ulong{}));
        EXPECT_EQ(clinch::reduce(values, Op::max), std::ranges::max(host_values));
        EXPECT_EQ(clinch::copy_if(values, "x % 3 == 0").size(),
                  std::ranges::count_if(host_values, [](cl_uint x) { return x % 3 == 0; }));
        clinch::transform(keys, values, "x * 2");
        clinch::sort_by_key(keys, values);
        clinch::inclusive_scan(values, values);
        std::ranges::sort(host_keys);
        std::transform_inclusive_scan(host_keys.begin(), host_keys.end(), host_values.begin(),
                                      std::plus(), [](cl_uchar x) { return x * 2U; });
        EXPECT_TRUE(same_bits(all_bytes.download(), bytes));
        EXPECT_TRUE(same_bits(all_words.download(), words));
    }
    const auto packed = engine().upload(vector<cl_uchar>(4099, 1)).slice(3, 4096).as<cl_uint>();
    EXPECT_EQ(clinch::reduce(packed), cl_ulong{0x01010101} * 1024);
}

TEST_F(Algorithms, DoNotCopyWrappedMemoryThatIsAlignedAsAVector) {
    const std::size_t n = simulated() ? 1000 : 1'000'000;
    vector<cl_int> host(n + 32, 1);
    auto part = std::span(host);
    while (reinterpret_cast<std::uintptr_t>(part.data()) % 128 != 16)
        part = part.subspan(1);
    const auto own = engine().upload(vector<cl_int>(n, 1));
    const auto wrapped = engine().wrap(part.first(n));
    const auto temporaries = [&](const clinch::Buffer<cl_int>& data) {
        const auto before = engine().pool().stats();
        EXPECT_EQ(clinch::reduce(data), static_cast<cl_long>(data.size()));
        const auto after = engine().pool().stats();
        return after.hits + after.misses - before.hits - before.misses;
    };
    EXPECT_EQ(temporaries(wrapped), temporaries(own));
}

TEST_F(Algorithms, AnExpressionSeesNothingOfTheKernels) {
    const auto data = engine().buffer<cl_int>(4);
    EXPECT_ERROR(BuildError, clinch::transform(data, data, "span_begin(1)"), "span_begin");
    EXPECT_ERROR(BuildError, (void)clinch::reduce(data, {"a + b + GROUP", 0}), "GROUP");
}

TEST_F(Algorithms, RespectTheAccessOfBuffers) {
    const vector<cl_int> data{3, 1, 2};
    const auto open = engine().upload(data),
               fixed = engine().upload(data, clinch::Access::read_only),
               blind = engine().upload(data, clinch::Access::write_only);
    EXPECT_ERROR(ArgumentError, clinch::inclusive_scan(open, fixed), "inclusive_scan", "read_only");
    EXPECT_ERROR(ArgumentError, clinch::exclusive_scan(blind, open), "exclusive_scan",
                 "write_only");
    EXPECT_ERROR(ArgumentError, (void)clinch::reduce(blind), "reduce", "write_only");
    EXPECT_ERROR(ArgumentError, clinch::transform(open, fixed, "0"), "transform", "read_only");
    EXPECT_ERROR(ArgumentError, clinch::transform(blind, open, "0"), "transform", "write_only");
    EXPECT_ERROR(ArgumentError, clinch::transform(open, blind, open, "y"), "transform",
                 "write_only");
    EXPECT_ERROR(ArgumentError, clinch::copy_if(fixed, fixed, "x < 3"), "copy_if", "read_only");
    EXPECT_ERROR(ArgumentError, (void)clinch::copy_if(blind, "x"), "copy_if", "write_only");
    for (const auto& [buffer, access] :
         {std::pair(fixed, "read_only"), std::pair(blind, "write_only")}) {
        const auto& refused = buffer;
        EXPECT_ERROR(ArgumentError, clinch::sort(refused), "sort", access);
        EXPECT_ERROR(ArgumentError, clinch::sort_by_key(open, refused), "sort_by_key", "values",
                     access);
    }
    for (const auto& buffer : {open, fixed, blind})
        EXPECT_EQ(buffer.download(), data);

    clinch::inclusive_scan(fixed, blind);
    EXPECT_EQ(blind.download(), (vector<cl_int>{3, 4, 6}));
    clinch::transform(fixed, blind, "-x");
    EXPECT_EQ(clinch::copy_if(fixed, blind, "x < 3"), 2U);
    EXPECT_EQ(blind.download(), (vector<cl_int>{1, 2, -2}));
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
