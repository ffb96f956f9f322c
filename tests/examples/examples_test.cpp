// Runs the examples as a user would. Inputs are tiny, so that a simulator can run them too.
#include "support/support.hpp"

#include <nlohmann/json.hpp>
#ifdef HOLOGRAM_PATH
#include <png.h>
#endif
#ifdef MPIEXEC_PATH
#include <unistd.h>
#endif

#include <algorithm>
#include <random>

namespace {

using namespace testing_support;
using namespace std::string_literals;
using Example = OnDevice;

const Environment no_opencl{{"CLINCH_DRIVER", "/nonexistent"}};

testing::AssertionResult ends_with(int status, const Outcome& outcome,
                                   std::initializer_list<std::string_view> parts = {}) {
    if (outcome.status != status)
        return testing::AssertionFailure() << "status " << outcome.status << ":\n" << outcome.err;
    return mentions(outcome.err, parts);
}

Outcome align_text(std::string_view fasta, const Environment& environment = no_opencl) {
    const TempDir folder;
    return run({ALIGN_PATH, folder.write("in.fa", fasta).string()}, environment);
}

TEST_F(Example, SaxpyRuns) {
    EXPECT_TRUE(ends_with(0, run({SAXPY_PATH}, {{"CLINCH_PROFILE", "1"}}), {"saxpy"}));
}

TEST_F(Example, PoissonFindsAKnownSolution) {
    const auto solved = run({POISSON_PATH, "--side", "12"});
    EXPECT_TRUE(ends_with(0, solved));
    const std::string_view label = "greatest error ";
    ASSERT_TRUE(mentions(solved.out, {"144 unknowns", label}));
    EXPECT_LT(std::stod(solved.out.substr(solved.out.find(label) + label.size())), 1e-3);
}

#ifdef PALETTE_PATH
TEST_F(Example, PaletteFindsTheMeansOfClusters) {
    const TempDir folder;
    const std::string in = (folder.path() / "in.png").string(),
                      out = (folder.path() / "out.png").string();
    // Three colours, each with noise that evens out.
    const std::array<std::array<int, 4>, 3> colours{
        {{200, 20, 20, 255}, {20, 200, 20, 255}, {20, 20, 200, 128}}};
    std::vector<png_byte> noisy, wanted;
    for (std::size_t pixel = 0; pixel < 96; ++pixel)
        for (std::size_t channel = 0; channel < 4; ++channel) {
            const int value = colours[pixel < 80 ? 0 : pixel < 92 ? 1 : 2][channel];
            wanted.push_back(static_cast<png_byte>(value));
            noisy.push_back(static_cast<png_byte>(channel == 3     ? value
                                                  : pixel % 2 == 0 ? value + 5
                                                                   : value - 5));
        }
    png_image image{};
    image.version = PNG_IMAGE_VERSION;
    image.width = 12;
    image.height = 8;
    image.format = PNG_FORMAT_RGBA;
    ASSERT_NE(png_image_write_to_file(&image, in.c_str(), 0, noisy.data(), 0, nullptr), 0);
    ASSERT_TRUE(ends_with(0, run({PALETTE_PATH, in, out, "--colours", "3"})));
    ASSERT_NE(png_image_begin_read_from_file(&image, out.c_str()), 0);
    image.format = PNG_FORMAT_RGBA;
    std::vector<png_byte> got(PNG_IMAGE_SIZE(image));
    ASSERT_NE(png_image_finish_read(&image, nullptr, got.data(), 0, nullptr), 0);
    EXPECT_EQ(got, wanted);
    EXPECT_TRUE(ends_with(1,
                          run({PALETTE_PATH, folder.write("text.png", "no picture").string(), out}),
                          {"cannot read", "text.png"}));
}
#endif

TEST_F(Example, MatmulTunesOnceAndRemembers) {
    if (engine().device().kind() == clinch::DeviceKind::software)
        GTEST_SKIP() << "the least product is too long for a simulator";
    const std::vector<std::string> command{MATMUL_PATH, "--size", "128", "--trials", "2"};
    const auto first = run(command), second = run(command);
    EXPECT_TRUE(ends_with(0, first, {"#] 2 of 2"}));
    EXPECT_TRUE(mentions(first.out, {"TILE_X=", "after 2 trials"}));
    EXPECT_TRUE(mentions(second.out, {first.out.substr(0, first.out.find(':')), "after 0 trials"}));
    EXPECT_TRUE(ends_with(2, run({MATMUL_PATH, "--size", "200"}), {"multiple of 128"}));
}

TEST_F(Example, AlignGivesTheSameWithAndWithoutOpenCL) {
    const auto device = run({ALIGN_PATH, "--check"}), host = run({ALIGN_PATH}, no_opencl);
    EXPECT_TRUE(ends_with(0, device, {engine().device().name(), "kernel time", "all 16 scores"}));
    EXPECT_TRUE(ends_with(0, host, {"no OpenCL device", "on the host"}));
    EXPECT_EQ(device.out, host.out);
}

TEST_F(Example, AlignChargesAffineGaps) {
    const TempDir folder;
    const auto query = folder.write("q.fa", ">q\nWWWWCCCC\n").string();
    const auto database =
        folder.write("d.fa", ">none\nPPP\n>gap\nGWWWWPPPCCCCG\n>empty\n>same\nWWWWCCCC\n").string();
    // W with W is 11 and C with C is 9, so 80 in all; the gap costs 11 + 3 * 1, then 5 + 3 * 2.
    EXPECT_EQ(run({ALIGN_PATH, query, database}).out,
              "q\tnone\t0\nq\tgap\t66\nq\tempty\t0\nq\tsame\t80\n");
    EXPECT_EQ(run({ALIGN_PATH, query, database, "--open", "5", "--extend", "2", "--top", "2"}).out,
              "q\tsame\t80\nq\tgap\t69\n");
}

TEST_F(Example, AlignScoresEveryLengthEvenPastLocalMemory) {
    std::mt19937 random(1);
    std::string fasta;
    for (const int length : {1, 7, 8, 33, 70}) {
        fasta += "\n>s\n";
        for (int i = 0; i < length; ++i)
            fasta += "WCAGK"[random() % 5];
    }
    const TempDir folder;
    const auto file = folder.write("in.fa", fasta).string();
    const auto roomy = run({ALIGN_PATH, file, "--open", "3", "--check"});
    const auto tight = run({ALIGN_PATH, file, "--open", "3", "--local-memory", "64"});
    EXPECT_TRUE(ends_with(0, roomy, {"all 25 scores"}));
    EXPECT_TRUE(ends_with(0, tight, {"over 8 residues: 4"}));
    EXPECT_EQ(tight.out, roomy.out);
}

TEST(ExampleInput, AlignReadsFastaAsPeopleSaveIt) {
    for (const char* fasta :
         {">a x\nWWCC\n>b\nWC\n", ">a x\r\nWW\r\nCC\r\n>b\r\nWC", ">a\rWWCC\r>b\rWC\r",
          "\xEF\xBB\xBF>a\nWWCC\n\xEF\xBB\xBF>b\nWC\n", "\n; note\n> a\n\nwwcc*\n\n>b\nWc*\n\n",
          ">a\tx\n  1 WW CC \n>b\n-W-C\n"})
        EXPECT_EQ(align_text(fasta).out, "a\ta\t40\na\tb\t20\nb\ta\t20\nb\tb\t20\n") << fasta;
}

TEST(ExampleInput, AlignSaysWhatIsWrongWithAFile) {
    EXPECT_TRUE(ends_with(1, align_text("\xFF\xFE>\0a\0\n\0W\0"s), {"in.fa", "UTF-16"}));
    EXPECT_TRUE(ends_with(1, align_text(">a\r\nWW\r\nW?W\r\n"), {"in.fa:3", "'?'"}));
    EXPECT_TRUE(ends_with(1, align_text("WWCC\n"), {"in.fa:1", "not FASTA"}));
    EXPECT_TRUE(ends_with(1, align_text(""), {"no sequence"}));
    EXPECT_TRUE(ends_with(1, run({ALIGN_PATH, "missing.fa"}), {"cannot read missing.fa"}));
}

TEST(ExampleInput, WrongUsageGivesStatusTwo) {
    EXPECT_TRUE(ends_with(2, run({ALIGN_PATH, "--unknown"}), {"--unknown"}));
    EXPECT_TRUE(ends_with(2, run({CPA_PATH, "--key", "12"}), {"32 hexadecimal"}));
    EXPECT_TRUE(ends_with(2, run({CPA_PATH, "--sample", "float", "--sum", "int64"}), {"int64"}));
    EXPECT_TRUE(ends_with(2, run({DIVISORS_PATH, "--first", "9", "--last", "3"}), {"--first 9"}));
    EXPECT_TRUE(ends_with(2, run({DIVISORS_PATH, "--last", "-1"}), {"--last"}));
}

TEST_F(Example, AMissingDeviceIsAnError) {
    for (const char* program : {ALIGN_PATH, CPA_PATH, DIVISORS_PATH})
        EXPECT_TRUE(ends_with(1, run({program, "--device", "no such"}), {"matches 'no such'"}));
}

TEST_F(Example, CpaRecoversTheKeyWithEachType) {
    const std::string key = "00ff102132435465768798a9bacbdced";
    for (const auto& [sample, sum] :
         {std::pair{"int8", "float"},
          {"int16", "int64"},
          {"float", engine().device().has_fp64() ? "double" : "float"}}) {
        const auto outcome = run({CPA_PATH, "--key", key, "--traces", "4200", "--length", "2",
                                  "--noise", "2", "--sample", sample, "--sum", sum, "--check"});
        EXPECT_TRUE(ends_with(0, outcome, {"equal the host's"}));
        EXPECT_TRUE(mentions(outcome.out, {"key: " + key}));
    }
}

TEST_F(Example, DivisorsFindsTheKnownNumbers) {
    const auto outcome = run({DIVISORS_PATH, "--last", "121", "--check"});
    EXPECT_TRUE(ends_with(0, outcome, {"equals the host's"}));
    EXPECT_EQ(outcome.out, "9\t13\n25\t31\n49\t57\n81\t121\n121\t133\n");
}

TEST_F(Example, DivisorsWorksPast32Bits) {
    // 3^22, whose divisors sum to (3^23 - 1) / 2.
    const auto outcome =
        run({DIVISORS_PATH, "--first", "31381059608", "--last", "31381059611", "--check"});
    EXPECT_TRUE(ends_with(0, outcome, {"equals the host's"}));
    EXPECT_EQ(outcome.out, "31381059609\t47071589413\n");
}

TEST_F(Example, DivisorsGivesTheSameOnFourRanks) {
#ifdef MPIEXEC_PATH
    const TempDir folder;
    const std::string root = geteuid() == 0 ? "1" : "";
    // Open MPI's settings go by environment, which other launchers ignore. It leaks by design.
    const auto ranks = run({MPIEXEC_PATH, "-n", "4", DIVISORS_PATH, "--last", "3000", "--check"},
                           {{"OMPI_MCA_rmaps_base_oversubscribe", "1"},
                            {"PRTE_MCA_rmaps_default_mapping_policy", ":oversubscribe"},
                            {"OMPI_ALLOW_RUN_AS_ROOT", root},
                            {"OMPI_ALLOW_RUN_AS_ROOT_CONFIRM", root},
                            {"LSAN_OPTIONS", "detect_leaks=0"},
                            {"CLINCH_CACHE_DIR", (folder.path() / "cache").string()},
                            {"CLINCH_TRACE", (folder.path() / "job.json").string()}});
    ASSERT_TRUE(ends_with(0, ranks, {"rank 0 of 4", "rank 3 of 4", "equals the host's"}));
    EXPECT_TRUE(mentions(ranks.out, {"2809\t2863\n"}));
    EXPECT_EQ(ranks.out, run({DIVISORS_PATH, "--last", "3000"}).out);
    for (int rank = 0; rank < 4; ++rank) {
        const auto trace = nlohmann::json::parse(
            read_file(folder.path() / ("job.rank" + std::to_string(rank) + ".json")));
        EXPECT_TRUE(std::ranges::any_of(trace.at("traceEvents"), [&](const auto& event) {
            return event.at("name") == "odd_sigma" && event.at("pid") == rank + 1;
        })) << rank;
    }
#else
    GTEST_SKIP() << "no MPI";
#endif
}

TEST_F(Example, HologramSavesThePictureThatTheHostComputes) {
#ifdef HOLOGRAM_PATH
    const TempDir folder;
    const auto file = (folder.path() / "out.png").string();
    const auto draw = [&](std::vector<std::string> command, std::string_view precision) {
        command.insert(command.begin(), {HOLOGRAM_PATH, file, "--width", "13", "--height", "125",
                                         "--points", "5", "--check"});
        EXPECT_TRUE(ends_with(0, run(command), {precision, "all 1625 pixels"}));
        png_image image{};
        image.version = PNG_IMAGE_VERSION;
        std::vector<png_byte> pixels(1625);
        ASSERT_TRUE(png_image_begin_read_from_file(&image, file.c_str()));
        ASSERT_EQ(PNG_IMAGE_SIZE(image), pixels.size());
        ASSERT_TRUE(png_image_finish_read(&image, nullptr, pixels.data(), 0, nullptr));
        EXPECT_EQ(image.width, 13U);
        EXPECT_EQ(std::ranges::min(pixels), 0);
        EXPECT_EQ(std::ranges::max(pixels), 255);
    };
    draw({}, engine().device().has_fp64() ? "in double" : "in float");
    draw({"--float"}, "in float");
#else
    GTEST_SKIP() << "no libpng";
#endif
}

TEST_F(Example, HologramReconstructsItsPoints) {
#ifdef HAVE_VKFFT
    if (engine().device().kind() == clinch::DeviceKind::software)
        GTEST_SKIP() << "too slow on a simulator";
    const TempDir folder;
    const auto file = (folder.path() / "image.png").string();
    EXPECT_TRUE(
        ends_with(0,
                  run({HOLOGRAM_PATH, (folder.path() / "out.png").string(), "--image", file,
                       "--width", "512", "--height", "512", "--points", "9", "--float", "--check"}),
                  {"all 3 points in the frame have their spots"}));
    png_image image{};
    image.version = PNG_IMAGE_VERSION;
    std::vector<png_byte> pixels(std::size_t{512} * 512);
    ASSERT_TRUE(png_image_begin_read_from_file(&image, file.c_str()));
    ASSERT_EQ(PNG_IMAGE_SIZE(image), pixels.size());
    ASSERT_TRUE(png_image_finish_read(&image, nullptr, pixels.data(), 0, nullptr));
    EXPECT_LT(std::ranges::count_if(pixels, [](png_byte pixel) { return pixel > 127; }), 1000);
#else
    GTEST_SKIP() << "no libpng, VkFFT or libOpenCL";
#endif
}

} // namespace
