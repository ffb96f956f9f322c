// The algorithms beside Boost.Compute's, in turns on one queue and the same buffers. Each row has
// the medians of both, by the host's clock around finished work. A wrong result of Clinch's fails
// the run.
#include "contest.hpp"

#include <benchmark/benchmark.h>
#include <boost/compute/algorithm/copy_if.hpp>
#include <boost/compute/algorithm/exclusive_scan.hpp>
#include <boost/compute/algorithm/inclusive_scan.hpp>
#include <boost/compute/algorithm/reduce.hpp>
#include <boost/compute/algorithm/sort.hpp>
#include <boost/compute/algorithm/stable_sort_by_key.hpp>
#include <boost/compute/algorithm/transform.hpp>
#include <boost/compute/lambda.hpp>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstdio>
#include <cstring>
#include <numeric>

namespace {

using namespace bench;

// Boost.Compute adds in the type of the elements, so only the low bits of a sum are compared.
template <class T>
Contest reduction(const Engine& engine, std::size_t n) {
    const auto data = random_numbers<T>(n);
    const T wanted = std::accumulate(data.begin(), data.end(), T{});
    const auto in = engine.upload(data);
    const auto got = std::make_shared<T>();
    return {[=] { *got = wanted + 1; }, [=] { *got = static_cast<T>(clinch::reduce(in)); },
            [=, peer = Peer(in)](auto& queue) {
                compute::reduce(peer.begin(), peer.end(), got.get(), queue);
            },
            [=] { return *got == wanted; }};
}

// A contest from one buffer to another, whose start must then hold `wanted`.
template <class T, class Ours, class Theirs>
Contest in_to_out(const Engine& engine, const vector<T>& data, vector<T> wanted, Ours ours,
                  Theirs theirs) {
    const auto in = engine.upload(data), out = engine.buffer<T>(data.size());
    return {[=] { out.fill(0); }, [=] { ours(in, out); },
            [=, from = Peer(in), to = Peer(out)](auto& queue) {
                theirs(from.begin(), from.end(), to.begin(), queue);
            },
            [=, wanted = std::move(wanted)] {
                return std::equal(wanted.begin(), wanted.end(), out.download().begin());
            }};
}

template <class T, bool Inclusive>
Contest scanning(const Engine& engine, std::size_t n) {
    const auto data = random_numbers<T>(n);
    vector<T> wanted(n);
    std::partial_sum(data.begin(), data.end() - !Inclusive, wanted.begin() + !Inclusive);
    return in_to_out(
        engine, data, std::move(wanted),
        [](auto& in, auto& out) {
            Inclusive ? clinch::inclusive_scan(in, out) : clinch::exclusive_scan(in, out);
        },
        [](auto first, auto last, auto out, auto& queue) {
            Inclusive ? compute::inclusive_scan(first, last, out, queue)
                      : compute::exclusive_scan(first, last, out, queue);
        });
}

template <class T>
Contest transforming(const Engine& engine, std::size_t n) {
    const auto data = random_numbers<T>(n);
    vector<T> wanted(n);
    std::ranges::transform(data, wanted.begin(), [](T x) { return x * 3 + 1; });
    return in_to_out(
        engine, data, std::move(wanted),
        [](auto& in, auto& out) { clinch::transform(in, out, "x * 3 + 1"); },
        [](auto first, auto last, auto out, auto& queue) {
            compute::transform(first, last, out, compute::lambda::_1 * 3 + 1, queue);
        });
}

Contest selecting(const Engine& engine, std::size_t n) {
    const auto data = random_numbers<cl_int>(n);
    vector<cl_int> wanted;
    std::ranges::copy_if(data, std::back_inserter(wanted), [](cl_int x) { return x > 0; });
    return in_to_out(
        engine, data, std::move(wanted),
        [](auto& in, auto& out) { clinch::copy_if(in, out, "x > 0"); },
        [](auto first, auto last, auto out, auto& queue) {
            compute::copy_if(first, last, out, compute::lambda::_1 > 0, queue);
        });
}

enum class Keys { random, sorted, equal };

template <class T>
vector<T> keys_like(Keys pattern, std::size_t n) {
    if (pattern == Keys::random)
        return random_numbers<T>(n, 1LL << 52);
    vector<T> keys(n, 7);
    if (pattern == Keys::sorted)
        std::iota(keys.begin(), keys.end(), T{});
    return keys;
}

// The same for the same elements in any order.
template <class T>
std::uint64_t fingerprint(const vector<T>& data) {
    std::uint64_t sum = 0;
    for (const T& each : data) {
        std::uint64_t bits = 0;
        std::memcpy(&bits, &each, sizeof each);
        bits *= 0x9E3779B97F4A7C15;
        sum += bits ^ (bits >> 29);
    }
    return sum;
}

template <class T, Keys Pattern = Keys::random>
Contest sorting(const Engine& engine, std::size_t n) {
    const auto data = keys_like<T>(Pattern, n);
    const auto original = engine.upload(data), keys = engine.buffer<T>(n);
    return {[=] { original.copy_to(keys); }, [=] { clinch::sort(keys); },
            [peer = Peer(keys)](auto& queue) { compute::sort(peer.begin(), peer.end(), queue); },
            [=, wanted = fingerprint(data)] {
                const auto got = keys.download();
                return std::ranges::is_sorted(got) && fingerprint(got) == wanted;
            }};
}

// Each value starts as a copy of its key, and must end as one.
template <class T>
Contest sorting_pairs(const Engine& engine, std::size_t n) {
    const auto data = keys_like<T>(Keys::random, n);
    const auto original = engine.upload(data);
    const auto keys = engine.buffer<T>(n), values = engine.buffer<T>(n);
    return {[=] {
                original.copy_to(keys);
                original.copy_to(values);
            },
            [=] { clinch::sort_by_key(keys, values); },
            [peer = Peer(keys), payload = Peer(values)](auto& queue) {
                compute::stable_sort_by_key(peer.begin(), peer.end(), payload.begin(), queue);
            },
            [=, wanted = fingerprint(data)] {
                const auto got = keys.download();
                return std::ranges::is_sorted(got) && fingerprint(got) == wanted &&
                       values.download() == got;
            }};
}

double median(vector<double> times) {
    std::ranges::sort(times);
    return times[times.size() / 2];
}

// Times one call of each library for every iteration. The first calls are checked, and they are
// the only ones timed if `first_call` is set.
void compete(benchmark::State& state, const Engine& engine, const Contest& contest,
             bool first_call) {
    compute::command_queue queue(engine.queue().native());
    const auto seconds = [&](bool ours) {
        contest.reset();
        queue.finish();
        const auto start = std::chrono::steady_clock::now();
        ours ? contest.clinch() : contest.boost(queue);
        queue.finish();
        return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
    };
    std::array<double, 2> first{};
    for (const bool ours : {true, false}) {
        first[ours] = seconds(ours);
        if (contest.right())
            continue;
        if (ours)
            throw std::runtime_error("Clinch is wrong");
        state.SetLabel("Boost.Compute is wrong");
    }
    vector<double> clinch, boost;
    for ([[maybe_unused]] auto iteration : state) {
        clinch.push_back(first_call ? first[true] : seconds(true));
        boost.push_back(first_call ? first[false] : seconds(false));
        state.SetIterationTime(clinch.back());
    }
    state.counters["clinch_ms"] = 1e3 * median(clinch);
    state.counters["boost_ms"] = 1e3 * median(boost);
    state.counters["speedup"] = median(boost) / median(clinch);
}

class Table : public benchmark::BenchmarkReporter {
    bool ReportContext(const Context& /*context*/) override { // NOLINT(readability-*)
        std::printf("%-40s %11s %11s %8s\n", "", "Clinch, ms", "Boost, ms", "speedup");
        return true;
    }
    void ReportRuns(const vector<Run>& runs) override { // NOLINT(readability-*)
        for (const Run& run : runs)
            std::printf("%-40s %11.4f %11.4f %7.2fx %s\n",
                        (run.run_name.function_name + ' ' + run.aggregate_name).c_str(),
                        run.counters.at("clinch_ms").value, run.counters.at("boost_ms").value,
                        run.counters.at("speedup").value, run.report_label.c_str());
        for (const Run& run : runs)
            logarithms_.push_back(std::log(run.counters.at("speedup").value));
        std::fflush(stdout);
    }
    void Finalize() override { // NOLINT(readability-*)
        const double all = std::accumulate(logarithms_.begin(), logarithms_.end(), 0.0);
        std::printf("%-64s %7.2fx\n", "geometric mean",
                    std::exp(all / static_cast<double>(logarithms_.size())));
    }

    vector<double> logarithms_;
};

void add(const std::string& name, int iterations, std::function<void(benchmark::State&)> work) {
    benchmark::RegisterBenchmark(name.c_str(), std::move(work))
        ->Iterations(iterations)
        ->UseManualTime();
}

} // namespace

int main(int argc, char** argv) try {
    benchmark::Initialize(&argc, argv);
    if (benchmark::ReportUnrecognizedArguments(argc, argv))
        return 2;
    const Engine engine;
    std::printf("%s, driver %s\n", engine.device().name().c_str(),
                engine.device().driver_version().c_str());
    // So that no first call pays for loading the compiler.
    const auto word = engine.buffer<cl_int>(1);
    engine.build("kernel void nothing(global int* x) { *x = 0; }").kernel("nothing")(1, word);
    word.download();

    vector<std::pair<std::string, Maker>> contests{
        {"reduce/uint", reduction<cl_uint>},
        {"reduce/ulong", reduction<cl_ulong>},
        {"reduce/float", reduction<float>},
        {"inclusive_scan/uint", scanning<cl_uint, true>},
        {"inclusive_scan/ulong", scanning<cl_ulong, true>},
        {"inclusive_scan/float", scanning<float, true>},
        {"exclusive_scan/uint", scanning<cl_uint, false>},
        {"sort/uint", sorting<cl_uint>},
        {"sort/ulong", sorting<cl_ulong>},
        {"sort/float", sorting<float>},
        {"sort/sorted", sorting<cl_uint, Keys::sorted>},
        {"sort/equal", sorting<cl_uint, Keys::equal>},
        {"sort_by_key/uint", sorting_pairs<cl_uint>},
        {"sort_by_key/ulong", sorting_pairs<cl_ulong>},
        {"transform/uint", transforming<cl_uint>},
        {"copy_if/int", selecting}};
    if (engine.device().has_fp64())
        contests.insert(contests.end(), {{"reduce/double", reduction<double>},
                                         {"inclusive_scan/double", scanning<double, true>},
                                         {"sort/double", sorting<double>}});
    const std::array<std::size_t, 6> lengths{1'000, 30'000, 300'000, 1 << 20, 1 << 22, 1 << 26};

    // These come first, and each has a context of its own. The caches on disk count unless they are
    // turned off, as docs/algorithms.md shows.
    for (const auto& [name, make] : contests)
        if (name.ends_with("int") && !name.starts_with("exclusive"))
            add("first_call/" + name, 1, [&, &contest = make](benchmark::State& state) {
                const Engine fresh(engine.device());
                compete(state, fresh, contest(fresh, 1 << 20), true);
            });
    auto all = contests;
    all.append_range(derived_contests());
    for (const auto& [name, make] : all)
        for (const std::size_t n : lengths)
            add(name + '/' + std::to_string(n),
                n < 1 << 20                               ? 51
                : name.starts_with("sort") || n > 1 << 22 ? 5
                                                          : 21,
                [&, n, &contest = make](benchmark::State& state) {
                    compete(state, engine, contest(engine, n), false);
                });
    Table table;
    benchmark::RunSpecifiedBenchmarks(&table);
    return 0;
} catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
}
