// Every command but the doctor.
#include "tool.hpp"

#include <nlohmann/json.hpp>

namespace {

using namespace testing_support;
using nlohmann::json;

constexpr const char* mixed_machine = R"({"platforms": [
    {"name": "Empty", "devices": []},
    {"name": "Failing", "list_error": -6},
    {"name": "Good", "devices": [{"name": "Slow", "type": "cpu"}, {"name": "Fast", "units": 132},
                                 {"name": "Held", "available": false}]}]})";

TEST(ToolUsage, HelpAndVersionAreFine) {
    EXPECT_TRUE(
        ended(run_tool({"--help"}), 0, {"devices", "info", "doctor", "error", "build", "cache"}));
    EXPECT_TRUE(ended(run_tool({"--version"}), 0, {"clinch 0."}));
}

TEST(ToolUsage, WrongUsageExitsWithTwo) {
    const std::vector<std::vector<std::string>> wrong{{},
                                                      {"nonsense"},
                                                      {"devices", "--xml"},
                                                      {"build"},
                                                      {"cache", "burn"},
                                                      {"doctor", "--timeout", "0"},
                                                      {"doctor", "--timeout", "nan"},
                                                      {"doctor", "--timeout", "inf"},
                                                      {"doctor", "--timeout", ""},
                                                      {"info", "mem>=nan"},
                                                      {"info", "mem>=much"},
                                                      {"build", "a.cl", "-D", "1x=2"}};
    for (const auto& arguments : wrong) {
        const Outcome outcome = run_tool(arguments, fake_machine());
        EXPECT_EQ(outcome.status, 2) << testing::PrintToString(arguments);
        EXPECT_NE(outcome.err, "");
    }
}

TEST(ToolUsage, AFullDiskIsAProblem) {
    EXPECT_TRUE(
        ended(run({"sh", "-c", EMULATOR " '" TOOL "' error -54 >/dev/full"}), 1, {"cannot write"}));
}

TEST(ToolUsage, ColourOnlyOnATerminalThatWantsIt) {
    const Outcome piped = run_tool({"devices"}, fake_machine());
    EXPECT_TRUE(ended(piped, 0, {"Fake GPU"}));
    EXPECT_FALSE(mentions(piped.out, {"\x1b["}));
    if (!has_program("script"))
        GTEST_SKIP() << "no `script` to make a terminal with";
    const auto on_terminal = [](const std::string& no_color) {
        Environment environment = fake_machine();
        environment.insert(environment.end(), {{"TERM", "xterm"}, {"NO_COLOR", no_color}});
        return run(
            {"sh", "-c", "script -qec \"" EMULATOR " '" TOOL "' info\" /dev/null </dev/null"},
            environment);
    };
    EXPECT_TRUE(ended(on_terminal(""), 0, {"Fake GPU", "\x1b["}));
    const Outcome plain = on_terminal("1");
    EXPECT_TRUE(ended(plain, 0, {"Fake GPU"}));
    EXPECT_FALSE(mentions(plain.out, {"\x1b["}));
}

TEST(ToolDevices, MarksTheDefaultAndGivesReasons) {
    EXPECT_TRUE(ended(run_tool({"devices"}, fake_machine(mixed_machine)), 0,
                      {"*  2:1  Fast", "   2:0  Slow", "4 GiB", "it has no device",
                       "CL_OUT_OF_HOST_MEMORY", "not usable: its driver marks it"}));
}

TEST(ToolDevices, TheDefaultFollowsTheEnvironment) {
    Environment environment = fake_machine(mixed_machine);
    environment.emplace_back("CLINCH_DEVICE", "cpu");
    EXPECT_TRUE(ended(run_tool({"devices"}, environment), 0, {"*  2:0  Slow"}));
    environment.emplace_back("CLINCH_DEVICE", "accelerator");
    EXPECT_TRUE(ended(run_tool({"devices"}, environment), 1, {"2:1  Fast", "CLINCH_DEVICE="}));
}

TEST(ToolDevices, JsonHasTheSameFacts) {
    const json platforms =
        json::parse(run_tool({"devices", "--json"}, fake_machine(mixed_machine)).out)["platforms"];
    EXPECT_EQ(platforms.at(0).at("problem"), "it has no device");
    const json& devices = platforms.at(2).at("devices");
    EXPECT_EQ(devices.at(0).at("default"), false);
    EXPECT_EQ(devices.at(1).at("default"), true);
    EXPECT_EQ(devices.at(1).at("compute_units"), 132);
    EXPECT_EQ(devices.at(2).at("usable"), false);
}

TEST(ToolDevices, JsonIsValidWhateverTheBytes) {
    const auto machine = fake_machine(
        R"({"platforms": [{"devices": [{"name_bytes": [255, 34, 92, 1, 10, 195, 65]}]}]})");
    for (const char* command : {"devices", "info"}) {
        const Outcome outcome = run_tool({command, "--json"}, machine);
        EXPECT_TRUE(ended(outcome, 0, {"Fake GPU"}));
        EXPECT_TRUE(json::accept(outcome.out)) << outcome.out;
    }
}

TEST(ToolDevices, NoOpenclIsAProblemAndStillJson) {
    for (const char* command : {"devices", "info"}) {
        const Outcome outcome = run_tool({command, "--json"}, {{"CLINCH_DRIVER", "/no/such.so"}});
        EXPECT_TRUE(ended(outcome, 1, {"clinch doctor", "/no/such.so"}));
        EXPECT_EQ(json::parse(outcome.out).at("platforms"), json::array());
        EXPECT_FALSE(mentions(outcome.err, {".cpp"}));
    }
}

TEST(ToolInfo, ShowsAllOrWhatIsSelected) {
    const auto machine = fake_machine(mixed_machine);
    EXPECT_TRUE(ended(run_tool({"info"}, machine), 0, {"Empty", "Slow", "Held", "48 KiB"}));
    const json platforms =
        json::parse(run_tool({"info", "fast", "--json"}, machine).out)["platforms"];
    ASSERT_EQ(platforms.size(), 1U);
    EXPECT_EQ(platforms[0]["properties"]["CL_PLATFORM_NAME"], "Good");
    ASSERT_EQ(platforms[0]["devices"].size(), 1U);
    EXPECT_EQ(platforms[0]["devices"][0]["id"], "2:1");
    EXPECT_EQ(platforms[0]["devices"][0]["properties"]["CL_DEVICE_MAX_COMPUTE_UNITS"], 132);
    EXPECT_TRUE(ended(run_tool({"info", "accelerator"}, machine), 1, {"these exist", "Fast"}));
}

TEST(ToolError, TakesEverySpellingOfACode) {
    for (const char* query : {"-54", "54", "0xffffffca", "4294967242", "CL_INVALID_WORK_GROUP_SIZE",
                              "invalid_work_group_size"})
        EXPECT_TRUE(ended(run_tool({"error", query}), 0,
                          {"CL_INVALID_WORK_GROUP_SIZE (-54)", "Usual causes"}));
}

TEST(ToolError, ListsAllOrTheSimilar) {
    const Outcome all = run_tool({"error"});
    for (const auto& row : clinch::error_codes())
        EXPECT_TRUE(ended(all, 0, {row.name}));
    EXPECT_TRUE(ended(run_tool({"error", "work_group"}), 1, {"CL_INVALID_WORK_GROUP_SIZE"}));
    EXPECT_TRUE(ended(run_tool({"error", "-777"}), 1, {"-777"}));
}

TEST(ToolCache, ShowsAndClearsOnlyItsOwn) {
    const TempDir folder;
    Environment environment = fake_machine();
    environment.emplace_back("CLINCH_CACHE_DIR", folder.path().string());
    const auto file = folder.write("k.cl", "kernel void increment(global int* x) {}");
    EXPECT_TRUE(ended(run_tool({"build", file}, environment), 0, {"increment"}));
    EXPECT_TRUE(ended(run_tool({"cache"}, environment), 0, {folder.path().string(), "Entries  1"}));
    EXPECT_TRUE(ended(run_tool({"cache", "clear"}, environment), 0, {"Removed  1", "Entries  0"}));
    EXPECT_TRUE(std::filesystem::exists(file));
    EXPECT_TRUE(ended(run_tool({"cache"}, {{"CLINCH_CACHE_DIR", "off"}}), 0, {"is off"}));
}

TEST(ToolBuildChoice, TakesTheSelectedDevice) {
    const TempDir folder;
    const auto file = folder.write("k.cl", "kernel void increment(global int* x) {}");
    EXPECT_TRUE(ended(run_tool({"build", file, "--device", "cpu"}, fake_machine(mixed_machine)), 0,
                      {"Building for 2:0 Slow"}));
}

class ToolBuild : public OnDevice {
protected:
    TempDir folder;
};

TEST_F(ToolBuild, ListsSignaturesAndLimits) {
    folder.write("my headers/real.h", "#define REAL float\n");
    const auto file = folder.write("k.cl", R"(#include "real.h"
        kernel __attribute__((reqd_work_group_size(SIDE(2), 2, ONE)))
        void scale(global REAL* x, int n) { x[get_global_id(0)] *= n; })");
    EXPECT_TRUE(ended(run_tool({"build", "-I", folder.path() / "my headers", "-DSIDE(x)=(2 * x)",
                                "-D", "ONE", file, "--flag=-cl-mad-enable"}),
                      0, {"1 kernel\n", "scale(global float* x, int n)", "exactly 4x2x1"}));
}

TEST_F(ToolBuild, KnowsAKernelNamedLikeABuiltIn) {
    const auto good = folder.write("good.cl", "kernel void step(global int* x) { *x = 1; }");
    EXPECT_TRUE(ended(run_tool({"build", good}), 0, {"  step(global int* x)"}));
    const auto bad = folder.write("bad.cl", "kernel void printf(global int* x) {}");
    EXPECT_TRUE(ended(run_tool({"build", bad}), 1, {"'printf' is also the name of a built-in"}));
}

TEST_F(ToolBuild, GoesOnPastFailuresAndNamesTheirPlaces) {
    const auto header = folder.write("bad.h", "\nvoid f(void) { nonsense = 1; }\n");
    const auto bad = folder.write("bad.cl", "#include \"bad.h\"\n");
    const auto good = folder.write("good.cl", "kernel void fine(global int* x) { *x = 1; }");
    const Outcome outcome = run_tool({"build", bad, folder.path() / "lost.cl", good});
    EXPECT_TRUE(ended(outcome, 1, {"lost.cl: error", "2 of 3 files failed"}));
    EXPECT_TRUE(mentions(outcome.out, {"fine(global int* x)"}));
    EXPECT_TRUE(mentions('\n' + outcome.err, {'\n' + header.string() + ":2:16: error"}));
}

} // namespace
