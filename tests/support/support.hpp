// What the tests share. Each test program keeps its cache in a folder of its own.
#pragma once

#include <clinch/clinch.hpp>

#include <gtest/gtest.h>

#include <algorithm>
#include <filesystem>
#include <string>
#include <vector>

namespace testing_support {

// A fixture with an engine on the default device. It skips if there is none.
class OnDevice : public testing::Test {
protected:
    void SetUp() override;
    const clinch::Engine& engine() const { return engine_.front(); }
    // Whether the platform's name or version holds this text.
    bool driver_is(std::string_view part) const;

private:
    std::vector<clinch::Engine> engine_;
};

// A fresh folder, removed with all in it.
class TempDir {
public:
    TempDir();
    TempDir(const TempDir&) = delete;
    TempDir& operator=(const TempDir&) = delete;
    ~TempDir();
    const std::filesystem::path& path() const { return path_; }
    // Writes a file, and the folders above it.
    std::filesystem::path write(const std::filesystem::path& name, std::string_view text) const;

private:
    std::filesystem::path path_;
};

std::string read_file(const std::filesystem::path& path);
// An empty value removes the variable.
void set_env(const std::string& name, const std::string& value);

struct Outcome {
    int status; // the exit status, or 128 plus the signal
    std::string out, err;
};
using Environment = std::vector<std::pair<std::string, std::string>>;
// Runs a program with these variables set, or removed if empty.
Outcome run(const std::vector<std::string>& command, const Environment& environment = {});

// Runs the current test again in a new process, in which `is_rerun()` holds.
Outcome rerun(const Environment& environment = {});
bool is_rerun();
// Reruns the test and takes its result over.
void adopt_rerun();

// Whether the tests were built for another system, and so cannot load this machine's drivers.
inline constexpr bool cross_built = CROSS_BUILT;
// The text of the machine's .icd file of a vendor; empty if there is none that the tests can use.
std::string installed_icd(const std::string& vendor);

// Whether the system's OpenCL loader is ocl-icd, whose variables differ from those of Khronos's.
bool loader_is_ocl_icd();

// Passes if `text` holds each part.
testing::AssertionResult mentions(std::string_view text,
                                  std::initializer_list<std::string_view> parts);

// The message of the error that `work` throws; a failure if it throws none of this type.
template <class Thrown = clinch::Error, class Work>
std::string message_of(Work work) {
    try {
        work();
    } catch (const Thrown& error) {
        return error.what();
    }
    ADD_FAILURE() << "nothing was thrown";
    return "";
}

} // namespace testing_support

// The rest of the test runs in a process of its own, where no driver is loaded yet.
#define IN_NEW_PROCESS()                                                                           \
    if (!testing_support::is_rerun())                                                              \
    return testing_support::adopt_rerun()

// The statement throws this type of error, with each of the texts in its message.
#define EXPECT_ERROR(Thrown, statement, ...)                                                       \
    EXPECT_TRUE(testing_support::mentions(                                                         \
        testing_support::message_of<clinch::Thrown>([&] { statement; }), {__VA_ARGS__}))
