// Random expression trees, each worked out on the host as it is built, through every primitive.
#include "fixture.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <functional>
#include <limits>
#include <numeric>

namespace {

using namespace algorithm_support;
using clinch::cast;
using clinch::Expr;

template <class T>
struct Twin {
    Expr<T> device;
    vector<T> host;
};

template <class R, class Each, class... A>
Twin<R> twin(const Expr<R>& device, Each each, const Twin<A>&... operands) {
    Twin<R> result{device, vector<R>(std::min({operands.host.size()...}))};
    for (std::size_t i = 0; i < result.host.size(); ++i)
        result.host[i] = static_cast<R>(std::invoke(each, operands.host[i]...));
    return result;
}

template <class T>
T saturated(float value) {
    using Limits = std::numeric_limits<T>;
    if (std::isnan(value))
        return 0;
    if (value >= std::ldexp(1.0F, Limits::digits))
        return Limits::max();
    return value <= static_cast<float>(Limits::min()) ? Limits::min() : static_cast<T>(value);
}

// Grows a pool of integer trees and one of float trees, so that later ones share earlier ones.
// Floats stay small multiples of a half, whose arithmetic is exact however it is fused.
template <class T>
class Forest {
public:
    Forest(const clinch::Engine& engine, std::size_t n, unsigned seed) : n_(n), random_(seed) {
        for (int leaf = 0; leaf < 3; ++leaf) {
            const std::size_t skipped = seed % 3 == 0 ? random_() % 5 : 0;
            vector<T> values(skipped + n);
            std::ranges::generate(values, [&] { return some_integer(); });
            integers_.push_back({engine.upload(values).slice(skipped, n),
                                 {values.end() - std::ptrdiff_t(n), values.end()}});
        }
        vector<float> values(n);
        std::ranges::generate(values,
                              [&] { return static_cast<float>(int(random_() % 201) - 100); });
        floats_.push_back({engine.upload(values), values});
        vector<T> rising(n);
        std::iota(rising.begin(), rising.end(), T{});
        integers_.push_back({cast<T>(clinch::indices(n)), rising});
    }

    // Every tree of the pool has a share in the result.
    Twin<T> grow(int steps, bool with_gathers) {
        for (int step = 0; step < steps; ++step) {
            floats_.push_back(next_float());
            integers_.push_back(with_gathers && step % 4 == 3 ? next_gather() : next_integer());
        }
        Twin<T> all = integers_.front();
        for (const Twin<T>& each : integers_)
            all = twin(
                all.device * T{31} + each.device, [](U a, U b) { return a * 31 + b; }, all, each);
        return all;
    }

private:
    using U = std::make_unsigned_t<T>;

    T some_integer() {
        constexpr std::array edges{
            T{0}, T{1}, T(-1), T{2}, std::numeric_limits<T>::min(), std::numeric_limits<T>::max()};
        return random_() % 3 == 0 ? edges[random_() % edges.size()]
                                  : static_cast<T>(random_() >> (random_() % 64));
    }
    template <class V>
    Twin<V> pick(const vector<Twin<V>>& pool) {
        return pool[random_() % pool.size()];
    }

    Twin<T> next_integer() {
        const Twin<T> a = pick(integers_), b = pick(integers_), c = pick(integers_);
        const Twin<float> f = pick(floats_);
        const Expr<T>&x = a.device, &y = b.device, &z = c.device;
        const T k = some_integer();
        constexpr U bits = (8 * sizeof(T)) - 1;
        const auto is_minus_one = [](T v) { return std::is_signed_v<T> && v == T(-1); };
        switch (random_() % 16) {
        case 0: return twin(x + y * k, [=](U p, U q) { return p + q * U(k); }, a, b);
        case 1: return twin(k - x * y, [=](U p, U q) { return U(k) - p * q; }, a, b);
        case 2:
            return twin(
                x / y, [&](T p, T q) { return q == 0            ? 0
                                              : is_minus_one(q) ? T(0 - U(p))
                                                                : p / q; },
                a, b);
        case 3:
            return twin(
                x % y, [&](T p, T q) { return q == 0            ? p
                                              : is_minus_one(q) ? 0
                                                                : p % q; }, a, b);
        case 4:
            return twin((x & y) | (~x ^ z), [](T p, T q, T r) { return (p & q) | (~p ^ r); }, a, b,
                        c);
        case 5:
            return twin((x << y) ^ (x >> z),
                        [=](T p, U q, U r) { return T(U(p) << (q & bits)) ^ (p >> (r & bits)); }, a,
                        b, c);
        case 6:
            return twin(
                where(x < y && !(y >= z), -x, k),
                [=](T p, T q, T r) { return p < q && q < r ? T(0 - U(p)) : k; }, a, b, c);
        case 7:
            return twin(cast<T>(x == y || x > k), [=](T p, T q) { return p == q || p > k; }, a, b);
        case 8:
            return twin(
                clamp(x, y, z), [](T p, T q, T r) { return std::min(std::max(p, q), r); }, a, b, c);
        case 9:
            return twin(
                popcount(x) + clz(y),
                [](U p, U q) { return std::popcount(p) + std::countl_zero(q); }, a, b);
        case 10:
            return twin(
                cast<T>(cast<cl_char>(x) * cast<cl_ushort>(y)),
                [](T p, T q) { return cl_char(p) * cl_ushort(q); }, a, b);
        case 11:
            return twin(
                cast<T>(cast<cl_int>(x) < cast<U>(y)),
                [](T p, U q) { return std::cmp_less(cl_int(p), q); }, a, b);
        case 12:
            return twin(
                cast<T>(f.device * 1073741824.0), [](float p) { return saturated<T>(p * 0x1p30F); },
                f);
        case 13:
            return twin(
                cast<T>(f.device) + x, [](float p, U q) { return U(saturated<T>(p)) + q; }, f, a);
        default: {
            const auto offset = static_cast<std::ptrdiff_t>(random_() % 41) - 20;
            Twin<T> moved{shift(x, offset, y), b.host};
            for (std::size_t i = 0; i < n_; ++i)
                if (const std::size_t from = i + static_cast<std::size_t>(offset); from < n_)
                    moved.host[i] = a.host[from];
            return moved;
        }
        }
    }

    // Some positions are out of range, but only where the other side is taken.
    Twin<T> next_gather() {
        const Twin<T> table = pick(integers_), b = pick(integers_);
        const auto places = cast<cl_uint>(b.device) % static_cast<cl_uint>(2 * n_);
        return twin(
            where(places < n_, gather(table.device, places), b.device),
            [&](T p) {
                const std::size_t place = static_cast<cl_uint>(p) % (2 * n_);
                return place < n_ ? table.host[place] : p;
            },
            b);
    }

    Twin<float> next_float() {
        const Twin<float> a = pick(floats_), b = pick(floats_);
        const Twin<T> i = pick(integers_);
        const Expr<float>&x = a.device, &y = b.device;
        switch (random_() % 4) {
        case 0:
            return twin(
                floor(clamp(x * y - 3, -999, 999)),
                [](float p, float q) { return std::floor(std::clamp(p * q - 3, -999.0F, 999.0F)); },
                a, b);
        case 1:
            return twin(
                trunc(max(x, -y)) * 0.5,
                [](float p, float q) { return std::trunc(std::max(p, -q)) / 2; }, a, b);
        case 2:
            return twin(
                where(x <= y, abs(y), cast<float>(i.device & 63)),
                [](float p, float q, T r) { return p <= q ? std::abs(q) : float(r & 63); }, a, b,
                i);
        default:
            return twin(
                copysign(x, y + 0.25), [](float p, float q) { return std::copysign(p, q + 0.25F); },
                a, b);
        }
    }

    std::size_t n_;
    std::mt19937_64 random_;
    vector<Twin<T>> integers_;
    vector<Twin<float>> floats_;
};

class CoreTrees : public AlgorithmFixture {
protected:
    template <class T>
    void expect_agreement(unsigned first_seed) {
        const char* wanted_count = std::getenv("CLINCH_TEST_TREES");
        const auto count = wanted_count != nullptr ? std::stoul(wanted_count)
                           : in_software()         ? 2U
                                                   : 4U;
        for (unsigned seed = first_seed; seed < first_seed + count; ++seed) {
            SCOPED_TRACE(seed);
            const std::size_t n =
                simulated()
                    ? 300
                    : (on_gpu() && seed % 8 < 4 ? shapes::longest_short : 0) + 20'011 + seed;
            const Twin<T> tree = Forest<T>(engine(), n, seed).grow(10, seed % 5 < 2);
            vector<T> wanted = tree.host;
            const auto out = engine().buffer<T>(n);
            if (seed % 4 == 0) {
                assign(out, tree.device);
            } else if (seed % 4 == 1) {
                const auto total = eval(into(out, tree.device), clinch::sum_of<T>(tree.device));
                EXPECT_EQ(total.get(),
                          std::accumulate(wanted.begin(), wanted.end(), T{}, wrapping_sum<T>));
            } else if (seed % 4 == 2) {
                inclusive_scan(tree.device, out);
                std::partial_sum(wanted.begin(), wanted.end(), wanted.begin(), wrapping_sum<T>);
            } else {
                std::erase_if(wanted, [](T x) { return (x & 4) == 0; });
                EXPECT_EQ(copy_if(tree.device, out, tree.device & 4), wanted.size());
                wanted.resize(n);
            }
            EXPECT_TRUE(same_bits(out.download(), wanted));
        }
    }
};

TEST_F(CoreTrees, OfIntsAgreeWithTheHost) { expect_agreement<cl_int>(0); }
TEST_F(CoreTrees, OfLongsAgreeWithTheHost) { expect_agreement<cl_long>(102); }
TEST_F(CoreTrees, OfUnsignedLongsAgreeWithTheHost) { expect_agreement<cl_ulong>(205); }

} // namespace
