// Correlation power analysis of simulated AES traces: one kernel source for several types, and data
// that goes to the device in batches.
#include "common/command.hpp"
#include "common/work.hpp"
#include "cpa_kernels.hpp"
#include "traces.hpp"

#include <clinch/clinch.hpp>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

namespace {

struct Settings {
    std::string key = "2b7e151628aed2a6abf7158809cf4f3c", sample = "int8", sum = "float", device;
    std::uint64_t traces = 20'000, length = 200, noise = 8;
    bool check = false;
};

Key parse_key(const std::string& hex) {
    if (hex.size() != 2 * key_bytes ||
        hex.find_first_not_of("0123456789abcdefABCDEF") != std::string::npos)
        throw example::UsageError("--key takes 32 hexadecimal digits");
    Key key;
    for (std::size_t i = 0; i < key_bytes; ++i)
        key[i] = static_cast<std::uint8_t>(std::stoi(hex.substr(2 * i, 2), nullptr, 16));
    return key;
}

// The coefficients by key byte, guess and sample.
template <class Sum, class Sample>
std::vector<float> correlate(const clinch::Engine& engine, const Traces<Sample>& traces) {
    const std::size_t length = traces.length, classes = key_bytes * byte_values;
    const auto program =
        engine.build(cpa_kernels.source("cpa.cl"),
                     clinch::BuildOptions().type<Sample>("SAMPLE").template type<Sum>("SUM").define(
                         "LENGTH", length));
    const auto sums = engine.buffer<Sum>(classes * length);
    const auto squares = engine.buffer<Sum>(key_bytes * length);
    const auto members = engine.buffer<cl_uint>(classes);
    const clinch::Kernel accumulate = program.kernel("accumulate").bind(sums, squares, members);

    constexpr std::size_t batch = 4096;
    example::Progress progress("accumulating", traces.count);
    example::Milliseconds time{};
    for (std::size_t first = 0; first < traces.count; first += batch) {
        const std::size_t count = std::min(batch, traces.count - first);
        const auto upload = [&](const auto& all, std::size_t row) {
            return engine.upload(std::span(all).subspan(first * row, count * row));
        };
        const clinch::Event added =
            accumulate.enqueue(clinch::Range(length, key_bytes), upload(traces.samples, length),
                               upload(traces.plaintexts, key_bytes), count);
        time += added.duration();
        progress.reached(first + count);
    }

    const auto correlations = engine.buffer<float>(classes * length, clinch::uninitialized);
    time += program.kernel("correlate")
                .enqueue(clinch::Range(length, byte_values, key_bytes), correlations, sums, squares,
                         members, engine.upload(leakage), traces.count)
                .duration();
    fmt::print(stderr, "kernel time: {:.3f} ms for {:.1f} MB of {} samples, summed as {}\n",
               time.count(), static_cast<double>(traces.samples.size() * sizeof(Sample)) / 1e6,
               clinch::type_name<Sample>(), clinch::type_name<Sum>());
    return correlations.download();
}

// The host takes a pass over the traces for each coefficient, so it checks each byte's peak and a
// spread of others.
template <class Sample>
void check(const Traces<Sample>& traces, const std::vector<float>& correlations,
           std::vector<std::size_t> places) {
    for (std::size_t i = 0; i < 1024; ++i)
        places.push_back(i * 1'000'003 % correlations.size());
    example::parallel_for("checking", places.size(), [&](std::size_t i) {
        const std::size_t row = places[i] / traces.length, sample = places[i] % traces.length;
        const std::size_t byte = row / byte_values, guess = row % byte_values;
        const double expected = host_correlation(traces, byte, guess, sample);
        if (!(std::abs(correlations[places[i]] - expected) <= 1e-4))
            throw std::runtime_error(
                fmt::format("byte {}, guess {}, sample {} gives {}, and {} on the host", byte,
                            guess, sample, correlations[places[i]], expected));
    });
    fmt::print(stderr, "check: {} coefficients equal the host's\n", places.size());
}

template <class Sample>
void attack(const Settings& settings) {
    const Key key = parse_key(settings.key);
    const clinch::Engine engine(settings.device);
    fmt::print(stderr, "device: {}\n", to_string(engine.device()));
    const auto traces =
        simulate<Sample>(key, settings.traces, settings.length, static_cast<float>(settings.noise));
    const auto correlations = settings.sum == "float"    ? correlate<float>(engine, traces)
                              : settings.sum == "double" ? correlate<double>(engine, traces)
                                                         : correlate<std::int64_t>(engine, traces);
    Key found;
    std::vector<std::size_t> peaks;
    const std::size_t per_byte = byte_values * traces.length;
    for (std::size_t byte = 0; byte < key_bytes; ++byte) {
        const auto own = std::span(correlations).subspan(byte * per_byte, per_byte);
        const auto peak = static_cast<std::size_t>(std::ranges::max_element(own) - own.begin());
        found[byte] = static_cast<std::uint8_t>(peak / traces.length);
        peaks.push_back(byte * per_byte + peak);
        fmt::print("byte {:2}: {:02x} at sample {}, correlation {:.3f}\n", byte, found[byte],
                   peak % traces.length, own[peak]);
    }
    fmt::print("key: {:02x}\n", fmt::join(found, ""));
    if (settings.check)
        check(traces, correlations, peaks);
    if (found != key)
        throw std::runtime_error("this is not the simulated key: use more traces or less noise");
}

} // namespace

int main(int argc, char** argv) {
    Settings settings;
    example::Command command("cpa", "Recovers an AES-128 key from simulated noisy power traces.");
    command.text("--device", settings.device, "Device selector, such as gpu or 0:1");
    command.text("--key", settings.key, "The key to simulate, in hexadecimal");
    command.number("--traces", settings.traces, 2, 10'000'000, "Encryptions to simulate");
    command.number("--length", settings.length, 1, 10'000, "Samples in a trace");
    command.number("--noise", settings.noise, 0, 1000, "Standard deviation, in leaked bits");
    command.choice("--sample", settings.sample, {"int8", "int16", "float"}, "Type of a sample");
    command.choice("--sum", settings.sum, {"float", "double", "int64"}, "Type of the accumulators");
    command.flag("--check", settings.check, "Compare coefficients with the host's");
    return command.run(argc, argv, [&] {
        if (settings.sample == "int8")
            attack<std::int8_t>(settings);
        else if (settings.sample == "int16")
            attack<std::int16_t>(settings);
        else if (settings.sum == "int64")
            throw example::UsageError("--sum int64 needs --sample int8 or int16");
        else
            attack<float>(settings);
    });
}
