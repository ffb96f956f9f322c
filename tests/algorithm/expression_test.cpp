// What expressions compute, in which types, and what they refuse.
#include "fixture.hpp"

#include <cmath>
#include <complex>
#include <numeric>

#if __has_include(<Random123/philox.h>)
#include <Random123/philox.h>
#endif

// Named as types of the kernels are.
struct Lanes {
    float mass;
    cl_short id;
    std::array<cl_int, 2> cell;
    std::complex<float> phase;
};
CLINCH_STRUCT(Lanes, mass, id, cell, phase)

namespace {

using namespace algorithm_support;
using clinch::Buffer;
using clinch::cast;
using clinch::Expr;
using clinch::indices;
using Complex = std::complex<float>;
using Expressions = AlgorithmFixture;

template <class T>
Buffer<T> some();
template <class T, class E>
constexpr bool is_of = std::is_same_v<E, Expr<T>>;

static_assert(is_of<float, decltype(0.5 * some<float>() + 1)>);
static_assert(is_of<float, decltype(where(some<int>() > 0, some<float>(), 0.5))>);
static_assert(is_of<float, decltype(pow(some<float>(), 2.5))>);
static_assert(is_of<double, decltype(some<float>() * some<double>())>);
static_assert(is_of<double, decltype(some<int>() * 0.5)>);
static_assert(is_of<int, decltype(some<cl_uchar>() + some<cl_uchar>())>);
static_assert(is_of<cl_uchar, decltype(add_sat(some<cl_uchar>(), 1))>);
static_assert(is_of<int, decltype(some<int>() >> 1ULL)>);
static_assert(is_of<bool, decltype(some<cl_float4>() == some<cl_float4>())>);
static_assert(is_of<cl_float4, decltype(some<cl_float4>() * 0.5)>);
static_assert(is_of<Complex, decltype(some<float>() * std::complex(0.0, 1.0))>);
static_assert(is_of<float, decltype(abs(some<Complex>()))>);
static_assert(is_of<bool, decltype(~(some<int>() > 0) & (some<int>() > 0 && true))>);
static_assert(is_of<cl_uint, decltype(clamp(some<cl_uint>(), 0, 255))>);
static_assert(is_of<float, decltype(clamp(0.5, 0.25, some<float>()))>);
static_assert(std::is_same_v<bool, decltype(!some<int>() && some<int>())>);

// How often a compiler or the cache was asked for a program.
template <class Work>
std::size_t builds_in(Work work) {
    clinch::start_profile();
    work();
    std::size_t count = 0;
    for (const clinch::ProfileRow& row : clinch::stop_profile())
        count += row.kind == clinch::ActivityKind::build ? row.calls : 0;
    return count;
}

TEST_F(Expressions, NewNumbersBuffersAndLengthsCompileNothing) {
    const auto step = [&](double a, std::size_t n) {
        const auto x = engine().upload(vector<float>(n, 2)),
                   y = engine().upload(vector<float>(n, 1));
        assign(y, a * x + y);
        EXPECT_EQ(y.download(), vector<float>(n, static_cast<float>(2 * a + 1)));
    };
    step(3, 100);
    EXPECT_EQ(builds_in([&] { step(0.25, 777); }), 0U);
    const auto x = engine().buffer<float>(5);
    EXPECT_NE(builds_in([&] { assign(x, x - x * x * 17); }), 0U);
}

TEST_F(Expressions, MathFunctionsAgreeWithTheHost) {
    constexpr std::size_t n = 37;
    const auto x = (cast<float>(indices(n).on(engine().queue())) + 1) / 40;
    const auto got =
        eval(clinch::make<cl_float8>(sin(x) + exp(x), log(x) * sqrt(x), atan2(x, 0.3), pow(2, x),
                                     ldexp(x, indices(n) % 5), fma(x, x, 1), mix(1, 3, x),
                                     isnan(sqrt(x - 0.51)) + 2 * signbit(x - 0.26)))
            .download();
    const auto wide = eval(tanh(x) + hypot(x, 2) + isfinite(x)).download();
    for (std::size_t i = 0; i < n; ++i) {
        const double v = static_cast<double>(i + 1) / 40;
        const std::array wanted{std::sin(v) + std::exp(v),
                                std::log(v) * std::sqrt(v),
                                std::atan2(v, 0.3),
                                std::pow(2, v),
                                std::ldexp(v, int(i % 5)),
                                v * v + 1,
                                1 + 2 * v,
                                (v < 0.51 ? 1.0 : 0.0) + (v < 0.26 ? 2 : 0)};
        for (std::size_t k = 0; k < wanted.size(); ++k)
            EXPECT_NEAR(got[i].s[k], wanted[k], 1e-5) << i << ' ' << k;
        EXPECT_NEAR(wide[i], std::tanh(v) + std::hypot(v, 2) + 1, 1e-5);
    }
}

TEST_F(Expressions, RealNumbersBecomeIntegersTheSameWayEverywhere) {
    vector<float> data{NAN, INFINITY, -INFINITY, 3e9F, -2.9F, 2.9F, 2147483520.0F};
    vector<cl_int> wanted{0, INT32_MAX, INT32_MIN, INT32_MAX, -2, 2, 2147483520};
    for (int twice = 0; twice < 2; ++twice) { // so that lanes meet each of them
        data.insert(data.end(), data.begin(), data.end());
        wanted.insert(wanted.end(), wanted.begin(), wanted.end());
    }
    EXPECT_EQ(eval(cast<cl_int>(engine().upload(data))).download(), wanted);
    for (std::size_t i = 0; i < 7; ++i)
        EXPECT_EQ(cast<cl_int>(data[i]).get(), wanted[i]);
}

TEST_F(Expressions, DivisionByANumberIsExact) {
    auto data = random_bits<cl_int>(100);
    data.insert(data.begin(), {0, 1, -1, 6, 7, -7, INT32_MIN, INT32_MAX, INT32_MIN + 1, -2});
    const auto expect = [&]<class X, class D>(X /*type*/, D divisor) {
        using T = decltype(X{} / divisor);
        const auto x = engine().upload(data).as<X>();
        const auto quotients = eval(x / divisor).download(), rests = eval(x % divisor).download();
        for (std::size_t i = 0; i < data.size(); ++i) {
            const auto value = static_cast<T>(static_cast<X>(data[i])),
                       by = static_cast<T>(divisor);
            EXPECT_EQ(quotients[i], by == 0 ? 0 : value / by) << value << " / " << by;
            EXPECT_EQ(rests[i], by == 0 ? value : value % by) << value << " % " << by;
        }
    };
    for (const cl_long divisor : {0LL, 1LL, 2LL, 7LL, 641LL, 0x7FFF'FFFFLL, 0x8000'0000LL,
                                  0xFFFF'FFFFLL, 0x1'0000'0001LL, -3LL}) {
        expect(cl_uint{}, static_cast<cl_uint>(divisor));
        expect(cl_int{}, divisor);
    }
    const auto plain = indices(1'000);
    const auto stored = eval(plain.on(engine().queue()));
    const auto by = engine().buffer<cl_uint>(1'000);
    for (const cl_uint divisor : {15U, 16U, 17U, 999U, UINT32_MAX}) {
        by.fill(divisor);
        EXPECT_TRUE(all(stored / by == plain / divisor && stored % by == plain % divisor))
            << divisor;
    }
}

TEST_F(Expressions, ComplexNumbersAgreeWithTheHost) {
    const vector<Complex> a{{1, 2}, {-3, 0.5F}, {-4, -0.0F}, {0.25F, -1}},
        b{{2, -1}, {1e-25F, 1e-25F}, {0, 3}, {1e25F, 1}};
    const auto x = engine().upload(a), y = engine().upload(b);
    const auto expect_near = [&](const Expr<Complex>& got, auto each) {
        const auto values = eval(got).download();
        for (std::size_t i = 0; i < a.size(); ++i) {
            const std::complex<double> wanted =
                each(std::complex<double>(a[i]), std::complex<double>(b[i]));
            EXPECT_LT(std::abs(std::complex<double>(values[i]) - wanted), 1e-5 * std::abs(wanted))
                << i;
        }
    };
    const std::complex<double> unit(0, 1);
    expect_near(x / y, [](auto p, auto q) { return p / q; });
    expect_near(2 * conj(x) * y - x / 4 + unit * real(x) + 1, [&](auto p, auto q) {
        return 2.0 * conj(p) * q - p / 4.0 + unit * p.real() + 1.0;
    });
    expect_near(exp(x) + sqrt(x) * log(x) + sin(x) - cos(x) +
                    clinch::make<Complex>(abs(x) + norm(x), arg(x) + imag(x)),
                [](auto p, auto) {
                    return exp(p) + sqrt(p) * log(p) + sin(p) - cos(p) +
                           std::complex(abs(p) + norm(p), arg(p) + p.imag());
                });
    EXPECT_EQ(sum(x), Complex(-5.75F, 1.5F));
    EXPECT_ERROR(ArgumentError, (void)clinch::min(x), "no order");
}

TEST_F(Expressions, VectorsWorkByLanes) {
    const auto v = engine().upload(vector<cl_float2>{{{3, 4}}, {{0, -2}}});
    const auto scale = engine().upload(vector<cl_int>{2, 10});
    EXPECT_EQ(eval(length(v * scale) + inner(v, cl_float2{{1, 0}}) + lane(max(v, 0), 1)).download(),
              (vector<float>{17, 20}));
    const auto bytes = engine().upload(vector<cl_uchar4>(300, {{200, 1, 0, 9}}));
    const cl_ulong4 total = sum(bytes / cl_uchar4{{1, 0, 5, 2}});
    EXPECT_EQ(vector(total.s, total.s + 4), (vector<cl_ulong>{60'000, 0, 0, 1'200}));
    EXPECT_EQ(count(cast<cl_int2>(v) == cl_int2{{3, 4}}), 1U);
    EXPECT_ERROR(ArgumentError, (void)eval(lane(v, 2)), "float2", "no such part");
}

TEST_F(Expressions, StructsComeApartAndTogether) {
    const auto i = indices(50).on(engine().queue());
    const auto made =
        eval(clinch::make<Lanes>(i * 0.5F, i, 7, i * i, clinch::make<Complex>(i, -1)));
    const Lanes last = made.download().back();
    EXPECT_EQ(std::tuple(last.mass, last.id, last.cell, last.phase),
              std::tuple(24.5F, 49, std::array{7, 2401}, Complex(49, -1)));
    const auto mixed = member(made, &Lanes::mass) + member(made, &Lanes::cell, 1) +
                       real(member(made, &Lanes::phase));
    EXPECT_EQ(eval(mixed).download()[4], 22);
    EXPECT_EQ(member(eval(sum_of(made)), &Lanes::id).get(), 1225);
    EXPECT_EQ(eval(where(made == last, Lanes{1, 2, {3, 4}, 5}, made)).download().back().cell[1], 4);
    EXPECT_ERROR(ArgumentError, (void)eval(member(made, &Lanes::cell, 2)), "Lanes",
                 "index is too large");
    EXPECT_ERROR(ArgumentError, (void)eval(clinch::make<Lanes>(i, i)), "6 parts", "got 2");
}

TEST_F(Expressions, StructsWithNoDescriptionCanBeMoved) {
    using Triple = std::array<cl_uchar, 3>;
    const auto table = engine().upload(vector<Triple>{{1, 2, 3}, {4, 5, 6}});
    EXPECT_EQ(eval(gather(table, 1 - indices(2))).download(),
              (vector<Triple>{{4, 5, 6}, {1, 2, 3}}));
}

TEST_F(Expressions, AFormulaTakesAnyOperands) {
    const auto x = engine().upload(vector<float>{1, 2, 3});
    const auto e = clinch::formula<float>(
        "x, i, gain, T, get_x", "x * gain + i + T.y + get_x + sizeof gain + sizeof \"$0\"", x,
        indices(3), 0.5, cl_int2{{0, 10}}, x * 100);
    EXPECT_EQ(eval(e * 2).download(), (vector<float>{235, 438, 641}));
    EXPECT_ERROR(ArgumentError, (void)eval(clinch::formula<float>("x, y", "x", x)), "1 operands",
                 "'x, y'");
    EXPECT_ERROR(ArgumentError, (void)eval(clinch::formula<float>("x){", "x", x)), "one name");
    for (const char* name : {"PARAMETERS", "LOAD", "WIDTH", "i", "p0", "v0", "clinch_load"})
        EXPECT_ERROR(BuildError,
                     (void)sum(clinch::formula<float>("x", std::string("x + ") + name, x)), name);
}

TEST_F(Expressions, RandomNumbersAreThoseOfPhiloxInAnySplit) {
    const clinch::Queue& queue = engine().queue();
    constexpr std::uint64_t seed = 0x1234'5678'9ABC'DEF0, first = 0xFFFF'FFF0;
    const auto words = eval(clinch::uniform<cl_ulong>(100, seed, first).on(queue)).download();
    // The published answer for a counter and a key of zeros.
    EXPECT_EQ(eval(clinch::uniform<cl_ulong>(1, 0).on(queue)).download()[0], 0xE169'C58D'6627'E8D5);
    EXPECT_EQ(eval(clinch::uniform<cl_ulong>(63, seed, first + 37).on(queue)).download(),
              vector(words.begin() + 37, words.end()));
    const auto fractions =
        eval(clinch::uniform<float>(100, seed, first).on(queue).slice(3, 90)).download();
    for (std::size_t i = 0; i < fractions.size(); ++i)
        EXPECT_EQ(fractions[i], std::ldexp(static_cast<float>(words[i + 3] >> 40), -24));
#if __has_include(<Random123/philox.h>)
    for (std::uint64_t i = 0; i < words.size(); ++i) {
        const auto low = [](std::uint64_t word) { return static_cast<std::uint32_t>(word); };
        const auto wanted = r123::Philox4x32()({{low(first + i), low((first + i) >> 32), 0, 0}},
                                               {{low(seed), low(seed >> 32)}});
        EXPECT_EQ(words[i], wanted[0] | std::uint64_t{wanted[1]} << 32);
    }
#else
    GTEST_SKIP() << "Random123 is not installed, so only the first number had an oracle";
#endif
}

TEST_F(Expressions, NormalNumbersHaveTheirMoments) {
    const std::size_t n = simulated() ? 2'000 : 200'000;
    const auto x = clinch::normal<float>(n, 5).on(engine().queue());
    const auto [first, second, fourth] = reduce(sum_of(x), sum_of(x * x), sum_of(x * x * x * x));
    const auto count = static_cast<float>(n), error = 4 / std::sqrt(count);
    EXPECT_NEAR(first / count, 0, error);
    EXPECT_NEAR(second / count, 1, 1.5 * error);
    EXPECT_NEAR(fourth / count, 3, 10 * error);
}

TEST_F(Expressions, AnOutputMayBeReadAnywhere) {
    const std::size_t n = long_length();
    const auto data = random_bits<cl_uint>(n);
    const auto expect = [&](const auto& on_device, const auto& on_host) {
        const auto x = engine().upload(data);
        on_device(x);
        vector<cl_uint> wanted(n);
        for (std::size_t i = 0; i < n; ++i)
            wanted[i] = on_host(i);
        EXPECT_TRUE(same_bits(x.download(), wanted));
    };
    expect([&](auto& x) { assign(x, gather(x, n - 1 - indices(n)) + x); },
           [&](auto i) { return data[n - 1 - i] + data[i]; });
    expect([&](auto& x) { assign(x, x - shift(x, -1)); },
           [&](auto i) { return data[i] - (i > 0 ? data[i - 1] : 0); });
    expect([&](auto& x) { assign(x.slice(1, n - 1), x.slice(0, n - 1)); },
           [&](auto i) { return data[i - (i > 0)]; });
    expect([&](auto& x) { scatter(x, n - 1 - indices(n), x); },
           [&](auto i) { return data[n - 1 - i]; });
    expect([&](auto& x) { assign(x, x.template as<cl_uchar>().slice(0, n)); },
           [&](auto i) { return reinterpret_cast<const cl_uchar*>(data.data())[i]; });
    expect([&](auto& x) { inclusive_scan(x.slice(0, n - 1), x.slice(1, n - 1), {"b", 0}); },
           [&](auto i) { return data[i - (i > 0)]; });

    const auto a = engine().upload(data), b = engine().buffer<cl_uint>(n);
    eval(into(a, b), into(b, a));
    EXPECT_EQ(a.download(), vector<cl_uint>(n));
    EXPECT_EQ(b.download(), data);
    EXPECT_ERROR(ArgumentError, eval(into(a, 1), into(a, 2)), "two outputs overlap");
}

TEST_F(Expressions, APositionOutOfRangeFailsTheNextWaitAndTouchesNothing) {
    const auto whole = engine().upload(vector<cl_int>{10, 11, 12, 13, 14});
    const auto table = whole.slice(1, 3), out = engine().buffer<cl_int>(3);
    const auto look_up = [&](cl_long bad) {
        assign(out, gather(table, engine().upload(vector<cl_long>{2, bad, 0})));
    };
    for (const cl_long bad : {cl_long{3}, cl_long{-1}, (cl_long{1} << 32) + 1}) {
        EXPECT_ERROR(Error, (look_up(bad), engine().finish()), "expression_test.cpp", "assign",
                     "position " + std::to_string(bad), "3 elements");
        EXPECT_EQ(out.download(), (vector<cl_int>{13, 0, 11}));
    }
    EXPECT_ERROR(Error, (look_up(7), out.download()), "position 7");
    EXPECT_ERROR(Error, (look_up(8), eval(out + 1).download_async().get()), "position 8");
    EXPECT_ERROR(Error, (void)sum(gather(table, indices(4))), "sum", "position 3");
    EXPECT_ERROR(Error, (void)sum(gather(engine().buffer<cl_int>(0), indices(1))), "position 0",
                 "0 elements");
    EXPECT_ERROR(Error, histogram(whole, 14).download(), "histogram", "position 14");

    EXPECT_ERROR(Error, (scatter(-1, indices(2) + 2, table), engine().finish()), "scatter",
                 "position 3");
    // The second position rests on one that is out of range.
    EXPECT_ERROR(Error, (scatter(-2, gather(table, indices(2) * 5) - 10, whole), engine().finish()),
                 "position 5");
    EXPECT_EQ(whole.download(), (vector<cl_int>{10, -2, 12, -1, 14}));
    EXPECT_ERROR(Error, (look_up(9), out.on(engine().new_queue()).download()), "position 9");
}

TEST_F(Expressions, OneCallThrowsOnce) {
    const auto out = engine().buffer<cl_int>(long_length());
    inclusive_scan(gather(engine().buffer<cl_int>(1), indices(out.size()) == 5), out);
    EXPECT_ERROR(Error, engine().queue().marker().wait(), "position 1");
    engine().queue().marker().wait();
    engine().finish();
}

TEST_F(Expressions, SaturatingFunctionsKeepTheWidth) {
    struct Mine : Buffer<cl_uchar> {};
    const Mine bytes{engine().upload(vector<cl_uchar>{10, 200})};
    EXPECT_EQ(eval(add_sat(bytes, 100) - sub_sat(150, bytes)).download(), (vector<int>{-30, 255}));
    EXPECT_ERROR(ArgumentError, (void)eval(add_sat(bytes, 300)), "does not fit in a uchar");
    EXPECT_ERROR(ArgumentError, (void)eval(add_sat(bytes, -1)), "does not fit");
}

TEST_F(Expressions, ANumberBesideAVectorMustFitItsLanes) {
    const auto pixels = engine().upload(vector<cl_uchar4>{{{200, 1, 0, 9}}});
    EXPECT_EQ(lane(min(pixels, 100), 0).get(), 100);
    EXPECT_ERROR(ArgumentError, (void)eval(min(pixels, 300)), "does not fit in a uchar");
    EXPECT_ERROR(ArgumentError, (void)count(pixels == 256), "does not fit in a uchar");
    EXPECT_ERROR(ArgumentError, (void)eval(where(indices(1), pixels, -1)), "does not fit");
}

TEST_F(Expressions, IntegersOfTwoSignsKeepTheirOrder) {
    const std::size_t n = 40;
    const auto i = indices(n).on(engine().queue());
    const auto large = engine().upload(vector<cl_uint>(n, 4'000'000'000));
    EXPECT_EQ(sum(clamp(i - 2, 0, n - 5)), 35 * 36 / 2 + 2 * 35);
    EXPECT_EQ(sum(min(i - 20, large)), -20);
    EXPECT_EQ(sum(min(i - 20, SIZE_MAX)), -20);
    EXPECT_EQ(sum(max(i - 20, 1U)), 21 + 19 * 20 / 2);
    EXPECT_TRUE(all(max(large, -1) == large && clamp(-i, large, large) == large));
    EXPECT_EQ(clinch::min(where(i > 0, i, -1)), -1);
    EXPECT_ERROR(ArgumentError, (void)eval(min(large, -1)), "does not fit in a uint");
}

TEST_F(Expressions, BitsOfConditionsAreConditions) {
    const auto i = indices(40).on(engine().queue());
    EXPECT_EQ(count(~(i < 5)), 35U);
    EXPECT_EQ(count(~((i < 5) | (i > 29)) ^ (i == 0)), 26U);
    EXPECT_EQ(count(where(i < 5, false, true) && true), 35U);
}

TEST_F(Expressions, AStencilOfAStencilSharesItsElements) {
    auto wanted = random_bits<cl_uint>(100);
    Expr<cl_uint> smooth = engine().upload(wanted);
    for (int round = 0; round < 11; ++round) { // 2^11 paths would be too many operations
        smooth = shift(smooth, -1, 7) + shift(smooth, 2);
        const vector<cl_uint> old = wanted;
        for (std::size_t i = 0; i < old.size(); ++i)
            wanted[i] = (i > 0 ? old[i - 1] : 7) + (i + 2 < old.size() ? old[i + 2] : 0);
    }
    EXPECT_EQ(eval(smooth).download(), wanted);
    EXPECT_EQ(eval(shift(smooth.slice(90, 3), 1)).download(), (vector{wanted[91], wanted[92], 0U}));
}

TEST_F(Expressions, APositionThatIsNotUsedIsNoError) {
    const auto table = engine().upload(vector<cl_int>{5, 6});
    const auto i = indices(4);
    const auto found = gather(table, i);
    EXPECT_EQ(count(i < 2 && found == 6), 1U);
    EXPECT_EQ(copy_if(found, i < 2).download(), (vector<cl_int>{5, 6}));
    EXPECT_EQ(eval(found.slice(1, 1)).download(), vector<cl_int>{6});
    scatter_if(found + 1, i, i < 2, table);
    EXPECT_EQ(table.download(), (vector<cl_int>{6, 7}));
}

TEST_F(Expressions, LengthsAndContextsMustMatch) {
    const auto four = engine().buffer<float>(4), five = engine().buffer<float>(5);
    EXPECT_ERROR(ArgumentError, (void)sum(sqrt(four + five) * 2), "expression_test.cpp", "sum",
                 "4 and 5");
    EXPECT_ERROR(ArgumentError, assign(five, four), "assign", "5 and 4");
    EXPECT_ERROR(ArgumentError, (void)reduce(sum_of(four), max_of(five)), "4 and 5");
    EXPECT_ERROR(ArgumentError, (void)copy_if(four, five > 0), "4 and 5");
    EXPECT_ERROR(ArgumentError, (void)eval(Expr(four).slice(3, 2)), "2 elements from 3", "the 4");
    EXPECT_ERROR(ArgumentError, (four + 1).get(), "4 elements");
    EXPECT_ERROR(ArgumentError, (void)sum(indices(SIZE_MAX)), "at most 2147483647");
    const auto foreign = clinch::Engine(engine().device()).buffer<float>(4);
    EXPECT_ERROR(ArgumentError, assign(four, foreign), "contexts");
    EXPECT_ERROR(ArgumentError, (void)dot(four, foreign), "contexts");
}

TEST_F(Expressions, LongOnesWorkUpToTheLimits) {
    const auto x = engine().upload(vector<cl_uint>{1, 2, 3});
    // As a tree this has 2^150 leaves, and more numbers than a kernel takes arguments.
    Expr<cl_uint> shared = x;
    Expr<cl_uint> horner;
    std::array<cl_uint, 2> wanted{2, 0};
    for (cl_uint k = 0; k < 150; ++k) {
        shared = shared * shared + 1U;
        horner = horner * x + k;
        wanted = {wanted[0] * wanted[0] + 1, wanted[1] * 2 + k};
    }
    EXPECT_EQ(eval(shared ^ horner).download()[1], wanted[0] ^ wanted[1]);

    Expr<cl_uint> deep = x, wide = x, spread = x;
    for (int k = 0; k < 10'000; ++k)
        deep = deep + 1U;
    EXPECT_ERROR(ArgumentError, assign(x, deep), "expression_test.cpp", "1000 operations deep");
    for (int k = 0; k < 50; ++k) {
        wide = shift(wide, 1) + shift(wide, -1);
        spread = spread + engine().buffer<cl_uint>(3, clinch::uninitialized);
    }
    EXPECT_ERROR(ArgumentError, assign(x, wide), "4000 operations");
    EXPECT_ERROR(ArgumentError, assign(x, spread), "40 buffers");
}

} // namespace
