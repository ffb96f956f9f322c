// The odd numbers whose sum of divisors, without its factors of two, exceeds them. 64-bit
// arithmetic, on one device or, under mpirun, on a device per rank.
#include "common/command.hpp"
#include "common/work.hpp"
#include "divisors_kernels.hpp"
#include "job.hpp"

#include <clinch/clinch.hpp>
#include <fmt/format.h>

#include <algorithm>
#include <bit>

namespace {

// Up to here, an odd number's divisors sum to less than four times itself, which fits in 64 bits.
constexpr std::uint64_t largest = std::uint64_t{1} << 62;

struct Settings {
    std::uint64_t first = 1, last = 1'000'000;
    std::string device;
    bool check = false;
};

// Compares with a sieve, which shares no step with the kernel's factoring.
void check(std::uint64_t first, const std::vector<std::uint64_t>& sums) {
    const std::uint64_t last = first + 2 * (sums.size() - 1);
    std::vector<std::uint64_t> sigma(sums.size());
    for (std::uint64_t d = 1; d * d <= last; d += 2)
        for (std::uint64_t other = std::max(d, (first + d - 1) / d) | 1; d * other <= last;
             other += 2)
            sigma[(d * other - first) / 2] += other == d ? d : d + other;
    for (std::size_t i = 0; i < sums.size(); ++i)
        if (const auto expected = sigma[i] >> std::countr_zero(sigma[i]); sums[i] != expected)
            throw std::runtime_error(
                fmt::format("{} gives {}, and {} on the host", first + 2 * i, sums[i], expected));
}

// Searches this rank's part of the range. Returns each number found, followed by its sum.
std::vector<std::uint64_t> search(const Settings& settings, std::size_t rank, std::size_t ranks) {
    const std::string wanted =
        settings.device.empty() && clinch::available("gpu") ? "gpu" : settings.device;
    const clinch::Engine engine(ranks > 1 ? wanted + ",#rank" : wanted);
    const auto odd_sigma = engine.build(divisors_kernels.source("divisors.cl")).kernel("odd_sigma");

    // Larger numbers take longer, so the ranks take batches in turn.
    const std::uint64_t first = settings.first | 1, total = (settings.last + 2 - first) / 2;
    const std::uint64_t batch = std::clamp<std::uint64_t>(total / (8 * ranks), 1, 1 << 20);
    example::Progress progress("searching", total);
    example::Milliseconds time{};
    std::vector<std::uint64_t> found;
    for (std::uint64_t done = rank * batch; done < total; done += ranks * batch) {
        const std::uint64_t start = first + 2 * done;
        const auto buffer =
            engine.buffer<std::uint64_t>(std::min(batch, total - done), clinch::uninitialized);
        time += odd_sigma.enqueue(buffer.size(), buffer, start).duration();
        const auto sums = buffer.download();
        if (settings.check)
            check(start, sums);
        for (std::size_t i = 0; i < sums.size(); ++i)
            if (sums[i] > start + 2 * i)
                found.insert(found.end(), {start + 2 * i, sums[i]});
        if (rank == 0)
            progress.reached(done + sums.size());
    }
    fmt::print(stderr, "rank {} of {}: kernel time {:.3f} ms on {}\n", rank, ranks, time.count(),
               to_string(engine.device()));
    return found;
}

void print(const Settings& settings, const std::vector<std::uint64_t>& found) {
    std::vector<std::pair<std::uint64_t, std::uint64_t>> pairs;
    for (std::size_t i = 0; i < found.size(); i += 2)
        pairs.emplace_back(found[i], found[i + 1]);
    std::ranges::sort(pairs);
    for (const auto& [number, sum] : pairs)
        fmt::print("{}\t{}\n", number, sum);
    fmt::print(stderr, "found: {}\n", pairs.size());
    if (settings.check)
        fmt::print(stderr, "check: every sum equals the host's\n");
}

} // namespace

int main(int argc, char** argv) {
    Settings settings;
    example::Command command("divisors", "Prints the odd numbers whose sum of divisors, without "
                                         "its factors of two, exceeds them, and that sum.");
    command.number("--first", settings.first, 1, largest, "Start of the range");
    command.number("--last", settings.last, 1, largest, "End of the range, included");
    command.text("--device", settings.device, "Device selector; by default a GPU if there is one");
    command.flag("--check", settings.check, "Compare every sum with the host's");
    return command.run(argc, argv, [&] {
        if (settings.first > settings.last)
            throw example::UsageError(
                fmt::format("--first {} is past --last {}", settings.first, settings.last));
        run_job([&](std::size_t rank, std::size_t ranks) { return search(settings, rank, ranks); },
                [&](const auto& found) { print(settings, found); });
    });
}
