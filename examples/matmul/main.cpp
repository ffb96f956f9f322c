// Finds the fastest tiles for a matrix product. A second run remembers them.
#include "common/command.hpp"
#include "matmul_kernels.hpp"

#include <clinch/clinch.hpp>
#include <fmt/format.h>

#include <random>

namespace {

constexpr std::uint64_t largest_tile = 128;

struct Settings {
    std::uint64_t size = 1024, trials = 0, seconds = 120;
    std::string device;
    bool list = false;
};

double gflops(double n, std::chrono::nanoseconds time) {
    return time.count() == 0 ? 0 : 2 * n * n * n / static_cast<double>(time.count());
}

void show(const clinch::TuneProgress& step, const Settings& settings) {
    constexpr std::size_t width = 30;
    const auto n = static_cast<double>(settings.size);
    if (settings.list) {
        fmt::print("{}\t{:.1f}\n", to_string(step.configuration), gflops(n, step.time));
        return;
    }
    const std::string bar(width * step.trials / step.most_trials, '#');
    fmt::print(stderr, "\r[{:{}}] {} of {}, best {:.1f} GFLOP/s", bar, width, step.trials,
               step.most_trials, gflops(n, step.best));
}

void find_tiles(const Settings& settings) {
    const clinch::Engine engine(settings.device);
    const auto n = static_cast<std::int64_t>(settings.size);
    std::minstd_rand random;
    const auto matrix = [&] {
        std::vector<float> numbers(settings.size * settings.size);
        for (float& number : numbers)
            number = std::uniform_real_distribution<float>(-1, 1)(random);
        return engine.upload(numbers);
    };
    const auto a = matrix(), b = matrix();
    const auto c = engine.buffer<float>(a.size()), right = engine.buffer<float>(a.size());
    engine.build(matmul_kernels.source("reference.cl"))
        .kernel("reference")(clinch::Range(n, n), right, a, b, n);

    using Tiles = const clinch::Configuration&;
    const auto fastest = engine.tune(
        matmul_kernels.source("matmul.cl"), "matmul",
        {.choices = {{"TILE_X", {16, 32, 64, 128}},
                     {"TILE_Y", {16, 32, 64, 128}},
                     {"TILE_K", {8, 16, 32}},
                     {"ITEM_X", {1, 2, 4, 8}},
                     {"ITEM_Y", {1, 2, 4, 8}}},
         .constraint =
             [](Tiles t) {
                 const auto group = t["TILE_X"] / t["ITEM_X"] * t["TILE_Y"] / t["ITEM_Y"];
                 return group >= 32 && group <= 1024;
             },
         .range = [&](Tiles t) { return clinch::Range(n / t["ITEM_X"], n / t["ITEM_Y"]); },
         .arguments = {c, a, b, n},
         .expected = {{0, right}},
         .budget = std::chrono::seconds(settings.seconds),
         .most_trials = settings.trials,
         .progress = [&](const clinch::TuneProgress& step) { show(step, settings); }});
    if (fastest.trials != 0 && !settings.list)
        fmt::print(stderr, "\n");

    fastest(fastest.range, c, a, b, n);
    engine.finish();
    fmt::print("{}: {:.1f} GFLOP/s on {}, after {} trials\n", to_string(fastest.configuration),
               gflops(static_cast<double>(n), fastest.time), engine.device().name(),
               fastest.trials);
}

} // namespace

int main(int argc, char** argv) {
    Settings settings;
    example::Command command("matmul", "Finds the fastest tiles for a matrix product.");
    command.number("--size", settings.size, largest_tile, 16384,
                   "Side of the matrices, a multiple of 128");
    command.number("--trials", settings.trials, 0, 1'000'000,
                   "The most trials; 0 for a fifth of the configurations");
    command.number("--seconds", settings.seconds, 1, 1'000'000, "The most time");
    command.text("--device", settings.device, "Device selector");
    command.flag("--list", settings.list, "Print each trial's GFLOP/s instead of a progress bar");
    return command.run(argc, argv, [&] {
        if (settings.size % largest_tile != 0)
            throw example::UsageError(
                fmt::format("--size {} is no multiple of {}", settings.size, largest_tile));
        find_tiles(settings);
    });
}
