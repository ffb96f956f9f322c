// The doctor, on installations that are broken in each known way.
#include "doctor/diagnosis.hpp"
#include "tool.hpp"

#include <dlfcn.h>

namespace {

using namespace testing_support;

// A folder of .icd files, and none of the machine's own drivers.
class Doctor : public testing::Test {
protected:
    void SetUp() override {
        if (!std::string_view(EMULATOR).empty())
            GTEST_SKIP() << "the doctor cannot start itself under an emulator";
        if (dlopen("libOpenCL.so.1", RTLD_LAZY) == nullptr)
            GTEST_SKIP() << "no OpenCL loader";
    }

    std::string enlist(const std::string& name, std::string_view text) const {
        return vendors.write(name + ".icd", text).string();
    }

    // The machine's own .icd file of a vendor, or an empty string.
    std::string borrow(const std::string& name) const {
        const std::string text = installed_icd(name);
        return text.empty() ? "" : enlist(name, text);
    }

    Outcome examine(const Environment& changes = {}, const std::string& seconds = "120") const {
        Environment environment{{"OCL_ICD_VENDORS", vendors.path().string() + '/'},
                                {"OCL_ICD_FILENAMES", ""},
                                {"CLINCH_DRIVER", ""},
                                {"CLINCH_DEVICE", ""},
                                {"RUSTICL_ENABLE", ""}};
        environment.insert(environment.end(), changes.begin(), changes.end());
        Outcome outcome = run_tool({"doctor", "--timeout", seconds}, environment);
        // Where a line is wrapped depends on the length of the paths in it.
        const std::string wrap = '\n' + std::string(11, ' ');
        for (auto at = outcome.out.find(wrap); at != std::string::npos; at = outcome.out.find(wrap))
            outcome.out.replace(at, wrap.size(), " ");
        return outcome;
    }

    Outcome examine_fake(const std::string& machine, const std::string& seconds = "120") const {
        enlist("fake", FAKE_DRIVER "\n");
        return examine({{"FAKE_OPENCL", machine}}, seconds);
    }

    TempDir vendors;
};

constexpr const char* fake_works = "Fake GPU (discrete GPU) runs a kernel correctly";

TEST_F(Doctor, FindsNothingWrongWithAGoodDriver) {
    EXPECT_TRUE(
        ended(examine_fake("{}"), 0,
              {"Loader: /", "libOpenCL", "fake.icd", fake_works, "1 working device, 0 problems"}));
}

TEST_F(Doctor, FindsDriversWhereverLoadersDo) {
    const TempDir other;
    const auto file = other.write("one.icd", FAKE_DRIVER);
    for (const char* variable : {"OCL_ICD_FILENAMES", "CLINCH_DRIVER"})
        EXPECT_TRUE(
            mentions(examine({{variable, FAKE_DRIVER}}).out, {fake_works, "1 working device,"}));
    if (!loader_is_ocl_icd())
        GTEST_SKIP() << "the other ways are ocl-icd's";
    const std::vector<Environment> ways{
        {{"OCL_ICD_VENDORS", file}},
        {{"OCL_ICD_VENDORS", FAKE_DRIVER}},
        {{"OCL_ICD_VENDORS", ""}, {"OPENCL_VENDOR_PATH", other.path()}},
        {{"OCL_ICD_VENDORS", "one.icd"}, {"OPENCL_VENDOR_PATH", other.path()}}};
    for (const auto& way : ways)
        EXPECT_TRUE(mentions(examine(way).out, {fake_works, "1 working device,"}));
}

// The fake loader finds no driver, so this shows only where the doctor looks and what it objects
// to.
TEST_F(Doctor, FollowsTheRulesOfKhronossLoader) {
    const auto loader = std::filesystem::path(FAKE_DRIVER).parent_path() / "new_loader";
    const auto file = enlist("fake", FAKE_DRIVER "\n\n");
    const auto under = [&](const char* name, Environment changes) {
        changes.insert(changes.end(), {{"LD_LIBRARY_PATH", loader}, {"FAKE_LOADER_NAME", name}});
        return examine(changes);
    };
    for (const char* name : {"Khronos OpenCL ICD Loader", ""}) {
        EXPECT_TRUE(ended(under(name, {}), 1, {file, "more than one line", " 1 problem"}));
        for (const std::string& no_folder : {file, std::string(FAKE_DRIVER)})
            EXPECT_TRUE(ended(under(name, {{"OCL_ICD_VENDORS", no_folder}}), 1,
                              {"takes only a folder", "0 working devices, 1 problem"}));
        EXPECT_TRUE(mentions(under(name, {{"OPENCL_VENDOR_PATH", vendors.path()}}).out,
                             {"ignores OPENCL_VENDOR_PATH"}));
    }
    const Outcome lenient = under("OpenCL ICD Loader", {{"OCL_ICD_VENDORS", file}});
    EXPECT_TRUE(mentions(lenient.out, {fake_works}));
    EXPECT_FALSE(mentions(lenient.out, {"more than one line"}));
}

TEST_F(Doctor, SaysThatNothingIsRegistered) {
    EXPECT_TRUE(ended(examine(), 1, {"no driver is registered", vendors.path().string(), "PoCL"}));
}

TEST_F(Doctor, SaysThatThereIsNoLoader) {
    enlist("fake", FAKE_DRIVER);
    EXPECT_TRUE(ended(examine({{"CLINCH_DRIVER", "/no/libOpenCL.so.1"}}), 1,
                      {"no usable OpenCL loader", "ocl-icd-libopencl1", fake_works}));
}

TEST_F(Doctor, NamesAMissingLibraryAndGoesOn) {
    const auto file = enlist("a", "/no/such.so\n");
    enlist("b", "libno-such.so.1\n");
    EXPECT_TRUE(
        ended(examine_fake("{}"), 1,
              {file, "/no/such.so does not exist", "libno-such.so.1 is not on the library path",
               "install the driver again", fake_works, "2 problems"}));
}

TEST_F(Doctor, NamesAMissingDependency) {
    enlist("a", NEEDS_LOST_LIBRARY);
    EXPECT_TRUE(ended(examine(), 1, {"install the package that has libcli_lost_library.so"}));
}

TEST_F(Doctor, NamesATooOldLibstdcxxAndTheOneToPreload) {
    const auto newer = vendors.write("lib/libstdc++.so.6", "");
    enlist("a", vendors.write("lib/driver/libnew.so", read_file(NEEDS_FUTURE_LIBSTDCXX)).string());
    EXPECT_TRUE(
        ended(examine(), 1, {"newer libstdc++", "GLIBCXX_99.0", "LD_PRELOAD=" + newer.string()}));
}

TEST_F(Doctor, NamesEachFlawOfAnIcdFile) {
    const std::pair<std::string, const char*> flaws[] = {
        {"", "is empty"},
        {std::string("\xFF\xFE/\0a\0", 6), "not plain text"},
        {FAKE_DRIVER "\r\n", "CRLF"},
        {"\xEF\xBB\xBF" FAKE_DRIVER "\n", "byte-order mark"},
        {FAKE_DRIVER " \n", "blanks around"}};
    for (const auto& [text, cause] : flaws) {
        const auto file = enlist("a", text);
        EXPECT_TRUE(ended(examine(), 1, {file, cause, " 1 problem"}));
    }
}

TEST_F(Doctor, NamesAWrongArchitecture) {
    // The ELF header's bytes for the word size and for the processor.
    for (const std::size_t at : {4U, 18U}) {
        std::string bytes = read_file(FAKE_DRIVER);
        bytes[at] ^= 3;
        enlist("a", vendors.write("libforeign.so", bytes).string());
        EXPECT_TRUE(
            ended(examine(), 1, {"libforeign.so", "install the driver for this architecture"}));
    }
}

TEST_F(Doctor, NamesFilesThatAreNoDrivers) {
    enlist("a", "libm.so.6");
    enlist("b", vendors.write("libcut.so", "text").string());
    EXPECT_TRUE(ended(examine(), 1, {"libm.so.6 is a library, but no OpenCL driver", "too short"}));
}

TEST_F(Doctor, SurvivesADriverThatCrashes) {
    EXPECT_TRUE(ended(examine_fake(R"({"on_list": "crash"})"), 1,
                      {"fake.icd", "crashes (signal 6", "listing", "update the driver"}));
}

TEST_F(Doctor, SurvivesADriverThatHangs) {
    const auto start = std::chrono::steady_clock::now();
    EXPECT_TRUE(ended(examine_fake(R"({"on_list": "hang"})", "0.5"), 1,
                      {"fake.icd", "hangs", "--timeout"}));
    EXPECT_LT(std::chrono::steady_clock::now() - start, std::chrono::seconds(30));
}

TEST_F(Doctor, NoDeviceAtAllIsAProblem) {
    EXPECT_TRUE(ended(examine_fake(R"({"platforms": [{"devices": []}]})"), 1,
                      {"PROBLEM  it loads, and finds no device"}));
    EXPECT_TRUE(ended(examine_fake(R"({"platforms": [{"list_error": -6}]})"), 1,
                      {"CL_OUT_OF_HOST_MEMORY"}));
    EXPECT_TRUE(ended(examine_fake(R"({"platforms": [{"devices": [{"compiler": false}]}]})"), 1,
                      {"it has no compiler"}));
}

TEST_F(Doctor, RunsAKernelOnEachDevice) {
    for (const std::string stage : {"context_error", "build_error", "launch_error"})
        EXPECT_TRUE(ended(examine_fake(R"({"platforms": [{"devices": [{"name": "Sick", ")" + stage +
                                       R"(": -5}, {}]}]})"),
                          1, {"a small kernel fails on Sick", "CL_OUT_OF_RESOURCES", fake_works}));
}

TEST_F(Doctor, NamesADriverThatTheLoaderDrops) {
    enlist("old", FAKE_OLD_LOADER);
    EXPECT_TRUE(ended(examine({{"FAKE_OPENCL", "{}"}}), 1,
                      {"old.icd", "the loader drops it", "CLINCH_DRIVER="}));
}

TEST_F(Doctor, NamesASelectorThatMatchesNothing) {
    enlist("fake", FAKE_DRIVER);
    EXPECT_TRUE(ended(examine({{"CLINCH_DEVICE", "cpu"}}), 1, {"unset CLINCH_DEVICE"}));
}

TEST_F(Doctor, PoclNeedsAUsableHome) {
    if (borrow("pocl").empty())
        GTEST_SKIP() << "no PoCL";
    const auto with_home = [&](const std::string& home) {
        return examine({{"HOME", home}, {"XDG_CACHE_HOME", ""}, {"POCL_CACHE_DIR", ""}});
    };
    EXPECT_TRUE(ended(with_home(vendors.path()), 0, {"runs a kernel correctly"}));
    EXPECT_TRUE(
        ended(with_home("/dev/null"), 1, {"pocl.icd", "/dev/null/.cache/pocl", "POCL_CACHE_DIR"}));
}

TEST_F(Doctor, RusticlWithoutItsVariableIsANoteOnlyBesideAWorkingDriver) {
    if (borrow("rusticl").empty())
        GTEST_SKIP() << "no rusticl";
    const Outcome alone = examine();
    if (mentions(alone.out, {"runs a kernel correctly"}) || mentions(alone.out, {"no right"}))
        GTEST_SKIP() << "rusticl has hardware here";
    EXPECT_TRUE(ended(alone, 1, {"rusticl.icd", "PROBLEM  rusticl", "set RUSTICL_ENABLE"}));
    EXPECT_TRUE(ended(examine_fake("{}"), 0, {"note     rusticl", fake_works}));
}

// These need hardware, so the machine is only described.
tool::Finding finding_for(const std::string& library, const tool::Trial& alone,
                          const tool::Trial* loader, const tool::Host& host) {
    return tool::diagnose_driver({tool::Registration::Source::file, "x.icd", library}, alone,
                                 loader, host)
        .at(0);
}

tool::Trial loaded_trial() {
    tool::Trial trial;
    trial.loaded = true;
    return trial;
}

TEST(Diagnosis, BlamesALockedRenderNodeOnlyForDriversThatUseIt) {
    tool::Host host;
    host.locked_nodes = {"/dev/dri/renderD128"};
    const auto intel = finding_for("/usr/lib/libigdrcl.so", loaded_trial(), nullptr, host);
    EXPECT_EQ(intel.severity, tool::Severity::problem);
    EXPECT_TRUE(mentions(intel.cause + intel.cure, {"/dev/dri/renderD128", "usermod -aG render"}));
    EXPECT_EQ(finding_for("libnvidia-opencl.so.1", loaded_trial(), nullptr, host).severity,
              tool::Severity::idle);
}

TEST(Diagnosis, NvidiaWithAGpuAndNoDeviceIsAProblem) {
    tool::Host host;
    host.has_nvidia_gpu = true;
    const auto finding = finding_for("libnvidia-opencl.so.1", loaded_trial(), nullptr, host);
    EXPECT_EQ(finding.severity, tool::Severity::problem);
    EXPECT_TRUE(mentions(finding.cure, {"nvidia-smi"}));
}

TEST(Diagnosis, ADriverThatOnlyClinchFindsIsANote) {
    tool::Trial alone = loaded_trial();
    alone.platforms = {{"NVIDIA CUDA", "", true}};
    alone.devices = {{"H100", "", ""}};
    tool::Trial loader = loaded_trial();
    loader.platforms = {{"NVIDIA CUDA", "", false}};
    const auto finding = finding_for("libnvidia-opencl.so.1", alone, &loader, {});
    EXPECT_EQ(finding.severity, tool::Severity::note);
    EXPECT_TRUE(mentions(finding.cure, {"echo 'libnvidia-opencl.so.1' > /etc/OpenCL/vendors/"}));
}

} // namespace
