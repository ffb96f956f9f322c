// The contests of the algorithms that Clinch builds from its primitives, each written as
// docs/porting.md has it.
#include "contest.hpp"

#include <boost/compute/algorithm.hpp>
#include <boost/compute/lambda.hpp>

#include <algorithm>
#include <numeric>

namespace bench {
namespace {

using clinch::indices;
using compute::lambda::_1;
using Ints = Buffer<cl_int>;

// Random numbers from 0 to `limit` - 1, on the host and on the device.
struct Input {
    Input(const Engine& engine, std::size_t n, cl_uint limit, bool ascending = false)
        : host(made(n, limit, ascending)), ours(engine.upload(host)), theirs(ours) {}

    static vector<cl_int> made(std::size_t n, cl_uint limit, bool ascending) {
        std::mt19937 random(limit);
        vector<cl_int> data(n);
        std::ranges::generate(data, [&] { return static_cast<cl_int>(random() % limit); });
        if (ascending)
            std::partial_sum(data.begin(), data.end(), data.begin());
        return data;
    }

    vector<cl_int> host;
    Ints ours;
    Peer<cl_int> theirs;
};

// A contest for one number.
template <class Ours, class Theirs>
Contest for_number(std::ptrdiff_t wanted, const Input& in, Ours ours, Theirs theirs) {
    const auto got = std::make_shared<std::ptrdiff_t>();
    return {[=] { *got = wanted + 1; },
            [=, x = in.ours] { *got = static_cast<std::ptrdiff_t>(ours(x)); },
            [=, x = in.theirs](auto& queue) { *got = theirs(x.begin(), x.end(), queue); },
            [=] { return *got == wanted; }};
}

// A contest for an array. Clinch fills the output or returns a new one; Boost.Compute fills it.
template <class Ours, class Theirs>
Contest for_array(const Engine& engine, vector<cl_int> wanted, const Input& in, Ours ours,
                  Theirs theirs) {
    const auto out = engine.buffer<cl_int>(wanted.size());
    const auto got = std::make_shared<Ints>();
    return {[=] { (*got = out).fill(0); },
            [=, x = in.ours] {
                if constexpr (std::is_void_v<decltype(ours(x, out))>)
                    ours(x, out);
                else
                    *got = ours(x, out);
            },
            [=, x = in.theirs, to = Peer(out)](auto& queue) {
                theirs(x.begin(), x.end(), to.begin(), queue);
            },
            [=, wanted = std::move(wanted)] { return got->download() == wanted; }};
}

Contest inner_product(const Engine& engine, std::size_t n) {
    const Input in(engine, n, 3), other(engine, n, 4);
    return for_number(
        std::inner_product(in.host.begin(), in.host.end(), other.host.begin(), 0), in,
        [y = other.ours](auto& x) { return clinch::dot<cl_int>(x, y); },
        [y = other.theirs](auto first, auto last, auto& queue) {
            return compute::inner_product(first, last, y.begin(), 0, queue);
        });
}

Contest count_if(const Engine& engine, std::size_t n) {
    const Input in(engine, n, 100);
    return for_number(
        std::ranges::count_if(in.host, [](cl_int x) { return x < 30; }), in,
        [](auto& x) { return count(x < 30); },
        [](auto first, auto last, auto& queue) {
            return std::ptrdiff_t(compute::count_if(first, last, _1 < 30, queue));
        });
}

Contest any_of(const Engine& engine, std::size_t n) {
    return for_number(
        0, Input(engine, n, 100), [](auto& x) { return any(x < 0); },
        [](auto first, auto last, auto& queue) {
            return compute::any_of(first, last, _1 < 0, queue);
        });
}

// The first match is at about a hundred.
Contest find_early(const Engine& engine, std::size_t n) {
    const Input in(engine, n, 100);
    return for_number(
        std::ranges::find(in.host, 42) - in.host.begin(), in, [](auto& x) { return find(x == 42); },
        [](auto first, auto last, auto& queue) {
            return compute::find(first, last, 42, queue) - first;
        });
}

Contest is_sorted(const Engine& engine, std::size_t n) {
    return for_number(
        1, Input(engine, n, 4, true), [](auto& x) { return all(x <= shift(x, 1, x)); },
        [](auto first, auto last, auto& queue) { return compute::is_sorted(first, last, queue); });
}

Contest max_element(const Engine& engine, std::size_t n) {
    const Input in(engine, n, INT32_MAX);
    return for_number(
        std::ranges::max_element(in.host) - in.host.begin(), in,
        [](auto& x) { return argmax(x).index; },
        [](auto first, auto last, auto& queue) {
            return compute::max_element(first, last, queue) - first;
        });
}

Contest lower_bound(const Engine& engine, std::size_t n) {
    const Input in(engine, n, 4, true);
    const cl_int value = in.host[n / 3];
    return for_number(
        std::ranges::lower_bound(in.host, value) - in.host.begin(), in,
        [=](auto& x) { return clinch::lower_bound(x, value); },
        [=](auto first, auto last, auto& queue) {
            return compute::lower_bound(first, last, value, queue) - first;
        });
}

Contest iota(const Engine& engine, std::size_t n) {
    vector<cl_int> wanted(n);
    std::iota(wanted.begin(), wanted.end(), 5);
    return for_array(
        engine, std::move(wanted), Input(engine, n, 1),
        [=](auto&, auto& out) { assign(out, indices(n) + 5); },
        [=](auto, auto, auto out, auto& queue) {
            compute::iota(out, out + std::ptrdiff_t(n), 5, queue);
        });
}

Contest adjacent_difference(const Engine& engine, std::size_t n) {
    const Input in(engine, n, 1'000);
    vector<cl_int> wanted(n);
    std::adjacent_difference(in.host.begin(), in.host.end(), wanted.begin());
    return for_array(
        engine, std::move(wanted), in, [](auto& x, auto& out) { assign(out, x - shift(x, -1)); },
        [](auto first, auto last, auto out, auto& queue) {
            compute::adjacent_difference(first, last, out, queue);
        });
}

Contest reverse_copy(const Engine& engine, std::size_t n) {
    const Input in(engine, n, 1'000);
    return for_array(
        engine, {in.host.rbegin(), in.host.rend()}, in,
        [=](auto& x, auto& out) { assign(out, gather(x, n - 1 - indices(n))); },
        [](auto first, auto last, auto out, auto& queue) {
            compute::reverse_copy(first, last, out, queue);
        });
}

Contest gathering(const Engine& engine, std::size_t n) {
    const Input in(engine, n, 1'000), places(engine, n, static_cast<cl_uint>(n));
    vector<cl_int> wanted(n);
    std::ranges::transform(places.host, wanted.begin(),
                           [&](cl_int at) { return in.host[std::size_t(at)]; });
    return for_array(
        engine, std::move(wanted), in,
        [at = places.ours](auto& x, auto& out) { assign(out, gather(x, at)); },
        [at = places.theirs](auto first, auto, auto out, auto& queue) {
            compute::gather(at.begin(), at.end(), first, out, queue);
        });
}

// Each position is its own value, so that it does not matter which of several stays.
Contest scattering(const Engine& engine, std::size_t n) {
    const Input in(engine, n, static_cast<cl_uint>(n));
    const auto places = engine.upload(in.host);
    vector<cl_int> wanted(n);
    for (const cl_int each : in.host)
        wanted[std::size_t(each)] = each;
    return for_array(
        engine, std::move(wanted), in, [=](auto& x, auto& out) { scatter(x, places, out); },
        [at = Peer(places)](auto first, auto last, auto out, auto& queue) {
            compute::scatter(first, last, at.begin(), out, queue);
        });
}

Contest unique_copy(const Engine& engine, std::size_t n) {
    const Input in(engine, n, 2);
    vector<cl_int> wanted;
    std::ranges::unique_copy(in.host, std::back_inserter(wanted));
    return for_array(
        engine, std::move(wanted), in, [](auto& x, auto&) { return unique(x); },
        [](auto first, auto last, auto out, auto& queue) {
            compute::unique_copy(first, last, out, queue);
        });
}

Contest partition_copy(const Engine& engine, std::size_t n) {
    const Input in(engine, n, 100);
    vector<cl_int> wanted = in.host;
    const auto kept =
        std::ranges::stable_partition(wanted, [](cl_int x) { return x < 50; }).begin() -
        wanted.begin();
    return for_array(
        engine, std::move(wanted), in, [](auto& x, auto&) { return partition(x, x < 50).values; },
        [=](auto first, auto last, auto out, auto& queue) {
            compute::partition_copy(first, last, out, out + kept, _1 < 50, queue);
        });
}

// Runs have two elements on average, or with `limit` 1, there is only one.
template <cl_uint limit>
Contest reduce_by_key(const Engine& engine, std::size_t n) {
    const Input in(engine, n, 10), keys(engine, n, limit, true);
    vector<cl_int> wanted;
    for (std::size_t i = 0; i < n; ++i) {
        if (i == 0 || keys.host[i] != keys.host[i - 1])
            wanted.push_back(0);
        wanted.back() += in.host[i];
    }
    const Peer firsts(engine.buffer<cl_int>(n));
    return for_array(
        engine, std::move(wanted), in,
        [k = keys.ours](auto& x, auto&) { return clinch::reduce_by_key(k, x).values; },
        [=, k = keys.theirs](auto first, auto, auto out, auto& queue) {
            compute::reduce_by_key(k.begin(), k.end(), first, firsts.begin(), out, queue);
        });
}

Contest merging(const Engine& engine, std::size_t n) {
    const Input in(engine, n / 2, 20, true), other(engine, n / 2, 21, true);
    vector<cl_int> wanted(n);
    std::ranges::merge(in.host, other.host, wanted.begin());
    return for_array(
        engine, std::move(wanted), in,
        [y = other.ours](auto& x, auto&) { return clinch::merge(x, y); },
        [y = other.theirs](auto first, auto last, auto out, auto& queue) {
            compute::merge(first, last, y.begin(), y.end(), out, queue);
        });
}

} // namespace

vector<std::pair<std::string, Maker>> derived_contests() {
    return {{"inner_product", inner_product},
            {"count_if", count_if},
            {"any_of/none", any_of},
            {"find/early", find_early},
            {"is_sorted", is_sorted},
            {"max_element", max_element},
            {"lower_bound", lower_bound},
            {"iota", iota},
            {"adjacent_difference", adjacent_difference},
            {"reverse_copy", reverse_copy},
            {"gather", gathering},
            {"scatter", scattering},
            {"unique_copy", unique_copy},
            {"partition_copy", partition_copy},
            {"reduce_by_key/short", reduce_by_key<2>},
            {"reduce_by_key/one", reduce_by_key<1>},
            {"merge", merging}};
}

} // namespace bench
