#include "support/support.hpp"

#include <cstdlib>
#include <fstream>
#include <random>
#include <sstream>

#ifndef _WIN32
#include <dlfcn.h>
#include <sys/wait.h>
#endif

namespace testing_support {
namespace {

namespace fs = std::filesystem;

std::string& own_path() {
    static std::string path;
    return path;
}

std::string quoted(const std::string& word) {
#ifdef _WIN32
    return '"' + word + '"';
#else
    std::string text = "'";
    for (const char c : word)
        text += c == '\'' ? std::string("'\\''") : std::string(1, c);
    return text + '\'';
#endif
}

} // namespace

void OnDevice::SetUp() {
    if (!clinch::available())
        GTEST_SKIP() << "no OpenCL device";
    engine_.emplace_back();
}

bool OnDevice::driver_is(std::string_view part) const {
    const auto platform = engine().device().platform();
    return static_cast<bool>(
        mentions(platform.name() + platform.info<CL_PLATFORM_VERSION>(), {part}));
}

TempDir::TempDir() {
    std::random_device random;
    path_ = fs::temp_directory_path() /
            ("clinch-test-" + std::to_string(random()) + std::to_string(random()));
    fs::create_directory(path_);
}

TempDir::~TempDir() {
    std::error_code ignored;
    fs::remove_all(path_, ignored);
}

fs::path TempDir::write(const fs::path& name, std::string_view text) const {
    fs::path file = path_ / name;
    fs::create_directories(file.parent_path());
    std::ofstream(file, std::ios::binary) << text;
    return file;
}

std::string read_file(const fs::path& path) {
    std::ostringstream text;
    text << std::ifstream(path, std::ios::binary).rdbuf();
    return text.str();
}

void set_env(const std::string& name, const std::string& value) {
#ifdef _WIN32
    _putenv_s(name.c_str(), value.c_str());
#else
    value.empty() ? unsetenv(name.c_str()) : setenv(name.c_str(), value.c_str(), 1);
#endif
}

Outcome run(const std::vector<std::string>& command, const Environment& environment) {
    const TempDir folder;
    std::string line;
#ifdef _WIN32
    for (const auto& [name, value] : environment)
        line += "set " + quoted(name + '=' + value) + "&& ";
#else
    for (const auto& [name, value] : environment)
        line +=
            value.empty() ? "unset " + name + "; " : "export " + name + '=' + quoted(value) + "; ";
    line += "exec ";
    // The system may not know how to start the programs that were built along with this one.
    if (std::error_code ignored; fs::equivalent(fs::path(command[0]).parent_path(),
                                                fs::path(own_path()).parent_path(), ignored))
        line += EMULATOR " ";
#endif
    for (const auto& word : command)
        line += quoted(word) + ' ';
    line += "> " + quoted((folder.path() / "out").string()) + " 2> " +
            quoted((folder.path() / "err").string());
    int status = std::system(line.c_str()); // NOLINT(bugprone-command-processor)
#ifndef _WIN32
    status = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
#endif
    return {status, read_file(folder.path() / "out"), read_file(folder.path() / "err")};
}

bool is_rerun() { return std::getenv("CLINCH_TEST_RERUN") != nullptr; }

Outcome rerun(const Environment& environment) {
    const auto* test = testing::UnitTest::GetInstance()->current_test_info();
    Environment all{
        {"CLINCH_TEST_RERUN", "1"}, {"GTEST_TOTAL_SHARDS", ""}, {"GTEST_SHARD_INDEX", ""}};
    all.insert(all.end(), environment.begin(), environment.end());
    return run(
        {own_path(), std::string("--gtest_filter=") + test->test_suite_name() + '.' + test->name()},
        all);
}

void adopt_rerun() {
    const TempDir cache;
    const Outcome outcome = rerun({{"CLINCH_CACHE_DIR", cache.path().string()}});
    ASSERT_EQ(outcome.status, 0) << outcome.out << outcome.err;
    if (mentions(outcome.out, {"[  SKIPPED ]"}))
        GTEST_SKIP() << "in its own process";
    ASSERT_TRUE(mentions(outcome.out, {"[  PASSED  ] 1 test"}));
}

std::string installed_icd(const std::string& vendor) {
    return cross_built ? "" : read_file("/etc/OpenCL/vendors/" + vendor + ".icd");
}

bool loader_is_ocl_icd() {
#ifdef _WIN32
    return false;
#else
    void* loader = dlopen("libOpenCL.so.1", RTLD_LAZY);
    Dl_info file{};
    return loader != nullptr && dladdr(dlsym(loader, "clGetPlatformIDs"), &file) != 0 &&
           mentions(read_file(file.dli_fname), {"OPENCL_VENDOR_PATH"});
#endif
}

testing::AssertionResult mentions(std::string_view text,
                                  std::initializer_list<std::string_view> parts) {
    for (const auto part : parts)
        if (!text.contains(part))
            return testing::AssertionFailure() << "no \"" << part << "\" in:\n" << text;
    return testing::AssertionSuccess();
}

} // namespace testing_support

int main(int argc, char** argv) {
    using namespace testing_support;
    own_path() = std::filesystem::absolute(argv[0]).string();
    testing::InitGoogleTest(&argc, argv);
    const TempDir cache;
    if (!is_rerun())
        set_env("CLINCH_CACHE_DIR", cache.path().string());
    if (std::getenv("RC_PARAMS") == nullptr)
        set_env("RC_PARAMS", "seed=20270102 max_success=60");
    return RUN_ALL_TESTS();
}
