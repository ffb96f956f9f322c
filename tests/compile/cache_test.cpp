#include "compile/signature.hpp"
#include "support/fake.hpp"

#include <csignal>
#include <fstream>
#include <thread>

using namespace testing_support;

namespace {

// Builds and runs in a fresh context, and says whether that took a build from source.
bool compiles(const std::string& tail = "", const clinch::BuildOptions& options = {},
              const char* device = "") {
    const auto before = fake_count("clCreateProgramWithSource");
    const clinch::Engine engine(device);
    const auto data = engine.upload(std::vector{1});
    const auto increment =
        engine.build(std::string(increment_source) + tail, options).kernel("increment");
    increment(1, data);
    EXPECT_EQ(data.download(), std::vector{2});
    EXPECT_ERROR(ArgumentError, increment(1, data.as<float>()), "global int* data");
    return fake_count("clCreateProgramWithSource") != before;
}

std::vector<std::filesystem::path> cache_files() {
    return {std::filesystem::directory_iterator(clinch::cache_stats().folder / "entries"), {}};
}

} // namespace

TEST(FakeCache, TheKeyCoversTextOptionsDeviceAndDriver) {
    IN_NEW_PROCESS();
    use_fake_devices(R"({},{"driver":"2.0"},{"name":"Other"})");
    EXPECT_TRUE(compiles());
    EXPECT_FALSE(compiles());
    EXPECT_TRUE(compiles(" "));
    EXPECT_TRUE(compiles("", clinch::BuildOptions().flag("-cl-mad-enable")));
    EXPECT_TRUE(compiles("", {}, "0:1"));
    EXPECT_TRUE(compiles("", {}, "0:2"));
    for (int i = 0; i < 2; ++i) {
        EXPECT_TRUE(compiles("\n#if 0\n#include COMPUTED\n#endif"));
        EXPECT_TRUE(compiles("", clinch::BuildOptions().flag("-include x.h")));
    }
    const auto binary = clinch::Engine("0:0").build(increment_source).binary();
    EXPECT_ERROR(ArgumentError, clinch::Program::from_binary(clinch::Engine("0:1").queue(), binary),
                 "driver 1.0", "driver 2.0");
}

TEST(FakeCache, ADamagedOrRejectedEntryIsAMiss) {
    IN_NEW_PROCESS();
    use_fake();
    compiles();
    const auto file = cache_files().at(0);
    const std::string whole = read_file(file);
    for (const auto& damaged :
         {whole.substr(0, whole.size() - 1), std::string(), "clinch 0" + whole.substr(8),
          whole.substr(0, whole.size() - 1) + '!'}) {
        std::ofstream(file, std::ios::binary) << damaged;
        EXPECT_TRUE(compiles());
    }
    EXPECT_EQ(fake_count("clCreateProgramWithBinary"), 0);
    fake_fail("clCreateProgramWithBinary", CL_INVALID_BINARY);
    EXPECT_TRUE(compiles());
    EXPECT_FALSE(compiles());
}

TEST(FakeCache, NoBinaryIsAskedOfADriverThatCachesItself) {
    IN_NEW_PROCESS();
    use_fake(R"({"platforms":[{"suffix":"POCL"}]})");
    compiles();
    EXPECT_EQ(fake_count("binaries"), 0);
}

TEST(FakeCache, TheLeastRecentlyUsedGoAndClearingSparesOtherFiles) {
    IN_NEW_PROCESS();
    use_fake();
    compiles("//a");
    set_env("CLINCH_CACHE_SIZE", std::to_string(clinch::cache_stats().bytes * 5 / 2));
    const auto age = [] {
        for (const auto& file : cache_files())
            std::filesystem::last_write_time(file, std::filesystem::last_write_time(file) -
                                                       std::chrono::seconds(10));
    };
    age();
    compiles("//b");
    age();
    EXPECT_FALSE(compiles("//a"));
    compiles("//c");
    EXPECT_EQ(clinch::cache_stats().entries, 2);
    EXPECT_FALSE(compiles("//a"));
    EXPECT_TRUE(compiles("//b"));
    std::ofstream(clinch::cache_stats().folder / "entries" / "notes.clinch") << "mine";
    EXPECT_EQ(clinch::clear_cache().entries, 0);
    EXPECT_EQ(cache_files().size(), 1);
}

TEST(FakeCache, WorkGoesOnWithoutAFolder) {
    IN_NEW_PROCESS();
    use_fake();
    const TempDir folder;
    for (const auto& place : {std::string("off"), (folder.write("file", "") / "below").string()}) {
        set_env("CLINCH_CACHE_DIR", place);
        EXPECT_TRUE(compiles());
        EXPECT_TRUE(compiles());
    }
    EXPECT_FALSE(std::filesystem::exists("off"));
}

// A binary that a user saved with format 1, for the fake's default device.
TEST(FakeCache, ASavedBinaryOfTheFirstFormatStillLoads) {
    IN_NEW_PROCESS();
    use_fake();
    const clinch::Engine engine;
    const std::string saved = read_file(SOURCE_DIR "/tests/compile/format1.bin");
    const auto data = engine.upload(std::vector{1});
    const auto increment =
        clinch::Program::from_binary(engine.queue(), std::as_bytes(std::span(saved)))
            .kernel("increment");
    increment(1, data);
    EXPECT_EQ(data.download(), std::vector{2});
    EXPECT_EQ(increment.signature(), "increment(global int* data)");
}

TEST(SavedBinaries, TheOrdinalsThatTheyHoldNeverChange) {
    const auto count_from_zero = [](auto... values) {
        int next = 0;
        return ((static_cast<int>(values) == next++) && ...);
    };
    {
        using enum clinch::detail::Parameter::Kind;
        EXPECT_TRUE(count_from_zero(value, global, constant, local, image, sampler, unknown));
    }
    using enum clinch::detail::Base;
    EXPECT_TRUE(count_from_zero(i8, u8, i16, u16, i32, u32, i64, u64, f16, f32, f64, record, any));
}

// Entries under the first version of the key may list no kernels, or none of their signatures.
TEST(FakeCache, AnEntryOfTheFirstKeyIsAMiss) {
    IN_NEW_PROCESS();
    use_fake();
    compiles("//");
    const std::string entry = read_file(SOURCE_DIR "/tests/compile/first_key.bin");
    const std::string key = entry.substr(40, 32); // after the format and the checksum
    std::ofstream(clinch::cache_stats().folder / "entries" / (key + ".clinch"), std::ios::binary)
        << entry;
    EXPECT_TRUE(compiles());
}

#ifndef _WIN32
TEST(FakeCache, ItsFolderIsPrivateAndOneThatIsNotIsIgnored) {
    IN_NEW_PROCESS();
    use_fake();
    const TempDir folder;
    set_env("CLINCH_CACHE_DIR", (folder.path() / "a/b").string());
    compiles();
    EXPECT_EQ(std::filesystem::status(folder.path() / "a/b").permissions(),
              std::filesystem::perms::owner_all);
    std::filesystem::permissions(folder.path() / "a/b/entries", std::filesystem::perms::all);
    EXPECT_TRUE(compiles());
}

TEST(FakeCache, SixteenProcessesShareAColdCacheWhileSomeAreKilled) {
    // Large, so that writing an entry takes a good part of a process's life.
    const auto work = [] {
        use_fake();
        for (int i = 0; i < 8; ++i)
            compiles("//" + std::string(400'000, static_cast<char>('a' + i)));
    };
    if (is_rerun()) {
        if (const char* delay = std::getenv("KILL_AFTER"))
            std::thread([wait = std::chrono::milliseconds(std::stoi(delay))] {
                std::this_thread::sleep_for(wait);
                std::raise(SIGKILL);
            }).detach();
        work();
        return;
    }
    const TempDir cache;
    const auto process = [&](int i) {
        const bool doomed = i % 2 == 1;
        const auto outcome = rerun({{"CLINCH_CACHE_DIR", cache.path().string()},
                                    {"KILL_AFTER", doomed ? std::to_string(3 * i) : ""}});
        EXPECT_TRUE(outcome.status == 0 || (doomed && outcome.status == 128 + SIGKILL))
            << outcome.out;
    };
    {
        std::vector<std::jthread> threads;
        threads.reserve(16);
        for (int i = 0; i < 16; ++i)
            threads.emplace_back(process, i);
    }
    process(0);
}
#endif
