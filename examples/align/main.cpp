// Local alignment scores of proteins: a work-group per pair, local memory sized at run time, and
// the host as a fallback.
#include "align_kernels.hpp"
#include "common/command.hpp"
#include "common/work.hpp"
#include "fasta.hpp"
#include "scoring.hpp"

#include <clinch/clinch.hpp>
#include <fmt/format.h>

#include <algorithm>
#include <numeric>

namespace {

// Made-up sequences: one, a copy with substitutions, one with a deletion, and a stranger.
constexpr std::string_view built_in = R"(
>original
MKWVTFISLLFLFSSAYHEGCRDNPQTAGKLVEWHD
>substituted
MRWVSFLSLLYLFSTAYHDGCRENPQSAGRLIEWHD
>deleted
MKWVTFISLLFLFSSCRDNPQTAGKLVEWHD
>unrelated
GPGNDPEQGTNPDGKPSGQ
)";

constexpr int unscored = -1;

struct Settings {
    std::string query, database, device;
    std::uint64_t open = 11, extend = 1, top = 0, local_memory = UINT32_MAX;
    bool check = false;

    Gaps gaps() const { return {static_cast<int>(open), static_cast<int>(extend)}; }
};

// Fills a row of `scores` for each query. Pairs too long for local memory stay unscored.
void score_on_device(const Sequences& queries, const Sequences& subjects, const Settings& settings,
                     std::span<int> scores) {
    const clinch::Engine engine(settings.device);
    fmt::print(stderr, "device: {}\n", to_string(engine.device()));
    const auto options =
        clinch::BuildOptions().define("LETTERS", int{alphabet.size()}).define("TOO_LONG", unscored);
    const auto kernel = engine.build(align_kernels.source("align.cl"), options).kernel("align");

    const auto& limits = kernel.limits();
    const std::size_t group =
        std::min(std::max<std::size_t>(limits.preferred_multiple, 8), limits.max_group_size);
    // Some slack, since a driver may align each local argument.
    const std::uint64_t room =
        engine.device().local_memory() - limits.local_memory - 2 * group * sizeof(cl_int2) - 256;
    const std::size_t capacity =
        std::clamp<std::size_t>(std::min(queries.longest(), subjects.longest()), 1,
                                std::min(room, settings.local_memory) / sizeof(cl_int2));

    const auto align =
        kernel.bind(clinch::unbound, clinch::unbound, engine.upload(queries.residues),
                    engine.upload(queries.starts), engine.upload(subjects.residues),
                    engine.upload(subjects.starts), engine.upload(blosum62), settings.gaps().open,
                    settings.gaps().extend, clinch::local<cl_int2>(capacity),
                    static_cast<int>(capacity), clinch::local<cl_int2>(2 * group));

    // Enough pairs in a launch to fill the device, and few enough to show progress.
    const std::size_t batch = 1 + engine.device().compute_units() * 1024 / subjects.size();
    example::Progress progress("aligning", queries.size());
    example::Milliseconds time{};
    for (std::size_t first = 0; first < queries.size(); first += batch) {
        const std::size_t count = std::min(batch, queries.size() - first);
        const auto part = engine.buffer<int>(count * subjects.size(), clinch::uninitialized);
        const auto range = clinch::Range(subjects.size() * group, count).local(group, 1);
        time += align.enqueue(range, part, first).duration();
        part.read(scores.subspan(first * subjects.size(), part.size()));
        progress.reached(first + count);
    }
    fmt::print(stderr, "kernel time: {:.3f} ms for {} x {} sequences\n", time.count(),
               queries.size(), subjects.size());
    if (const auto left = std::ranges::count(scores, unscored); left != 0)
        fmt::print(stderr, "pairs left to the host, as both have over {} residues: {}\n", capacity,
                   left);
}

// Scores the pairs that are still unscored.
void score_on_host(const Sequences& queries, const Sequences& subjects, Gaps gaps,
                   std::span<int> scores) {
    example::parallel_for("aligning on the host", scores.size(), [&](std::size_t i) {
        if (scores[i] == unscored)
            scores[i] =
                host_score(queries[i / subjects.size()], subjects[i % subjects.size()], gaps);
    });
}

void check(const Sequences& queries, const Sequences& subjects, Gaps gaps,
           const std::vector<int>& scores) {
    std::vector<int> expected(scores.size(), unscored);
    score_on_host(queries, subjects, gaps, expected);
    for (std::size_t i = 0; i < scores.size(); ++i)
        if (scores[i] != expected[i])
            throw std::runtime_error(fmt::format(
                "{} against {} scores {}, and {} on the host", queries.names[i / subjects.size()],
                subjects.names[i % subjects.size()], scores[i], expected[i]));
    fmt::print(stderr, "check: all {} scores equal the host's\n", scores.size());
}

void print(const Sequences& queries, const Sequences& subjects, std::span<const int> scores,
           std::size_t top) {
    for (std::size_t query = 0; query < queries.size(); ++query) {
        const auto row = scores.subspan(query * subjects.size(), subjects.size());
        std::vector<std::size_t> order(row.size());
        std::iota(order.begin(), order.end(), 0);
        if (top != 0) {
            std::ranges::sort(order, {}, [&](std::size_t i) { return std::pair(-row[i], i); });
            order.resize(std::min(top, order.size()));
        }
        for (const std::size_t i : order)
            fmt::print("{}\t{}\t{}\n", queries.names[query], subjects.names[i], row[i]);
    }
}

void run(const Settings& settings) {
    const auto queries =
        settings.query.empty() ? parse_fasta(built_in, "built-in") : read_fasta(settings.query);
    const auto subjects = settings.database.empty() ? queries : read_fasta(settings.database);
    std::vector<int> scores(queries.size() * subjects.size(), unscored);

    // A device that was asked for, here or in CLINCH_DEVICE, and is missing remains an error.
    if (!settings.device.empty() || std::ranges::any_of(clinch::devices(), &clinch::Device::usable))
        score_on_device(queries, subjects, settings, scores);
    else
        fmt::print(stderr, "no OpenCL device: aligning on the host\n");
    score_on_host(queries, subjects, settings.gaps(), scores);

    if (settings.check)
        check(queries, subjects, settings.gaps(), scores);
    print(queries, subjects, scores, settings.top);
}

} // namespace

int main(int argc, char** argv) {
    Settings settings;
    example::Command command("align", "Smith-Waterman scores of proteins, with BLOSUM62 and affine "
                                      "gaps. Prints query, subject and score.");
    command.text("query", settings.query, "FASTA file; without it, a built-in input");
    command.text("database", settings.database, "FASTA file; without it, all against all");
    command.text("--device", settings.device, "Device selector, such as gpu or 0:1");
    command.number("--open", settings.open, 0, 1000, "Cost of a gap");
    command.number("--extend", settings.extend, 0, 1000, "Cost of each residue in a gap");
    command.number("--top", settings.top, 0, UINT32_MAX, "Best hits to print a query; 0 for all");
    command.number("--local-memory", settings.local_memory, sizeof(cl_int2), UINT32_MAX,
                   "Most bytes of local memory for a pair: 8 a residue of the shorter sequence");
    command.flag("--check", settings.check, "Compare every score with the host's");
    return command.run(argc, argv, [&] { run(settings); });
}
