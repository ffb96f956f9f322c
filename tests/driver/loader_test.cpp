#include "support/fake.hpp"

#include <fstream>
#include <thread>

#ifdef __linux__
#include <sys/auxv.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>
#endif

using namespace testing_support;
using clinch::DriverState;

namespace {

void expect_a_working_device(const char* selector) {
    const clinch::Engine engine(selector);
    const auto data = engine.upload(std::vector{1});
    engine.build(increment_source).kernel("increment")(1, data);
    ASSERT_EQ(data.download(), std::vector{2});
    std::cout << engine.device().name() << " works\n";
}

} // namespace

TEST(FakeLoader, WithNoLibraryAProgramCanFallBack) {
    IN_NEW_PROCESS();
    set_env("CLINCH_DRIVER", "no-such-opencl-library");
    EXPECT_FALSE(clinch::available());
    EXPECT_EQ(clinch::driver_status().state, DriverState::not_found);
    EXPECT_TRUE(mentions(clinch::driver_status().message, {"no-such-opencl-library"}));
    EXPECT_TRUE(clinch::devices().empty());
    EXPECT_ERROR(Error, clinch::Engine(), "no usable OpenCL library", "loader_test.cpp");
}

TEST(FakeLoader, AFileThatIsNoLibraryIsUnusable) {
    IN_NEW_PROCESS();
    const TempDir folder;
    set_env("CLINCH_DRIVER", folder.write("libOpenCL.so", "not a library").string());
    EXPECT_EQ(clinch::driver_status().state, DriverState::unusable);
    EXPECT_FALSE(clinch::available());
}

TEST(FakeLoader, AnOldLibraryLacksNewerEntryPoints) {
    IN_NEW_PROCESS();
    use_fake();
    set_env("CLINCH_DRIVER", FAKE_OLD_LOADER);
    EXPECT_EQ(clinch::select_device().name(), "Fake GPU");
    EXPECT_TRUE(clinch::api().clCreateImage);
    EXPECT_FALSE(clinch::api().clSVMAlloc);
    EXPECT_ERROR(Error, clinch::api().clSVMAlloc(nullptr, 0, 4, 0), "clSVMAlloc is not in");
}

TEST(FakeLoader, NoPlatformIsAnEmptyList) {
    IN_NEW_PROCESS();
    use_fake(R"({"platforms":[]})");
    EXPECT_EQ(clinch::driver_status().state, DriverState::loaded);
    EXPECT_TRUE(clinch::platforms().empty());
    EXPECT_ERROR(Error, clinch::Engine(), "no usable OpenCL device", "clinch doctor");
}

TEST(FakeLoader, NothingIsLoadedUntilAsked) {
    IN_NEW_PROCESS();
    use_fake(R"({"on_list":"crash"})");
    EXPECT_EQ(clinch::error_name(-5), "CL_OUT_OF_RESOURCES");
    clinch::BuildOptions().define("N", 1);
    EXPECT_TRUE(clinch::Buffer<int>().empty());
    EXPECT_EQ(fake_count("*"), 0);
}

TEST(FakeLoader, ThreadsDiscoverOnceAndShareOneEngine) {
    IN_NEW_PROCESS();
    use_fake();
    std::vector<cl_context> contexts(16);
    {
        std::vector<std::jthread> threads;
        threads.reserve(contexts.size());
        for (auto& context : contexts)
            threads.emplace_back([&context] {
                clinch::devices();
                context = clinch::Engine::shared().context().native();
            });
    }
    EXPECT_EQ(contexts, std::vector(16, contexts[0]));
    EXPECT_EQ(fake_count("clGetDeviceIDs"), 2); // the count, then the list
    clinch::Engine::release_shared();
    EXPECT_EQ(fake_count("live"), 0);
    EXPECT_NO_THROW(clinch::Engine::shared().finish());
}

TEST(FakeLoader, ADriverOfIcd2WorksWithNoLoader) {
    IN_NEW_PROCESS();
    use_fake(R"({"icd":"2"})");
    expect_a_working_device("fake");
    EXPECT_EQ(clinch::api().clUnloadCompiler(), CL_SUCCESS);
    EXPECT_NE(clinch::api().clGetExtensionFunctionAddress("clIcdGetPlatformIDsKHR"), nullptr);
    EXPECT_ERROR(Error, clinch::api().clEnqueueBarrier(nullptr), "clEnqueueBarrier is not in");
}

TEST(FakeLoader, ATagIsNeverCalled) {
    IN_NEW_PROCESS();
    use_fake(R"({"icd":"1 and 2"})");
    EXPECT_EQ(clinch::api().clUnloadCompiler(), CL_SUCCESS);
}

#ifdef __linux__
namespace {

// Asked of the system, so that a test does not skip because Clinch has lost it.
void* system_loader() { return dlopen("libOpenCL.so.1", RTLD_LAZY); }

} // namespace

TEST(Loader, AnotherLibraryIsNotOpenCL) {
    IN_NEW_PROCESS();
    set_env("CLINCH_DRIVER", "libm.so.6");
    EXPECT_EQ(clinch::driver_status().state, DriverState::unusable);
    EXPECT_TRUE(mentions(clinch::driver_status().message, {"lacks clGetPlatformIDs"}));
}

TEST(Loader, TheVersionedNameComesFirstAndANewerCallNeedsANewerPlatform) {
    IN_NEW_PROCESS();
    const TempDir vendors;
    vendors.write("fake.icd", FAKE_DRIVER "\n");
    set_env("OCL_ICD_VENDORS", vendors.path().string() + '/');
    set_env("CLINCH_DRIVER", "");
    if (system_loader() == nullptr)
        GTEST_SKIP() << "no ICD loader";
    EXPECT_TRUE(clinch::driver_status().message.starts_with("libOpenCL.so.1: loaded"));
    const clinch::Engine engine("fake");
    EXPECT_ERROR(Error, clinch::api().clSVMAlloc(engine.context().native(), 0, 4, 0),
                 "needs OpenCL 2.0", "has 1.2");
}

TEST(Loader, AFunctionThatTheDriverLeavesOutIsAnError) {
    IN_NEW_PROCESS();
    if (system_loader() == nullptr)
        GTEST_SKIP() << "no ICD loader";
    const TempDir vendors;
    vendors.write("fake.icd", FAKE_DRIVER "\n");
    use_fake(R"({"platforms":[{"version":"OpenCL 3.0"}]})");
    set_env("CLINCH_DRIVER", "");
    set_env("OCL_ICD_VENDORS", vendors.path().string() + '/');
    const clinch::Engine engine("fake");
    const auto& cl = clinch::api();
    cl_command_queue queue = engine.queue().native();
    EXPECT_ERROR(Error, cl.clSetCommandQueueProperty(queue, 0, CL_TRUE, nullptr),
                 "the driver of Fake has no clSetCommandQueueProperty");
    EXPECT_ERROR(Error,
                 cl.clCreateSubDevices(engine.device().native(), nullptr, 0, nullptr, nullptr),
                 "has no clCreateSubDevices");
    EXPECT_ERROR(Error, cl.clGetHostTimer(engine.device().native(), nullptr),
                 "has no clGetHostTimer", "loader_test.cpp");
}

// The tests that need a device skip if Clinch finds none. This one fails if it should have.
TEST(Loader, ClinchFindsTheDevicesThatTheLoaderLists) {
    IN_NEW_PROCESS();
    void* loader = system_loader();
    if (loader == nullptr || std::getenv("CLINCH_DRIVER") != nullptr)
        GTEST_SKIP() << "no ICD loader is in use";
    const auto list_platforms =
        reinterpret_cast<decltype(&clGetPlatformIDs)>(dlsym(loader, "clGetPlatformIDs"));
    const auto list_devices =
        reinterpret_cast<decltype(&clGetDeviceIDs)>(dlsym(loader, "clGetDeviceIDs"));
    std::array<cl_platform_id, 64> platforms{};
    list_platforms(platforms.size(), platforms.data(), nullptr);
    std::size_t seen = 0;
    for (auto* platform : platforms) {
        cl_device_id first = nullptr;
        if (platform == nullptr ||
            list_devices(platform, CL_DEVICE_TYPE_ALL, 1, &first, nullptr) != CL_SUCCESS)
            continue;
        EXPECT_EQ(std::ranges::count(clinch::devices(), first, &clinch::Device::native), 1);
        ++seen;
    }
    if (seen == 0)
        GTEST_SKIP() << "the loader lists no device";
    EXPECT_TRUE(clinch::available());
}

TEST(Loader, ADriverOfIcd2ThatTheLoaderMissesWorksWhereTheLoaderCanReachIt) {
    if (is_rerun()) {
        if (!clinch::available("fake")) {
            std::cout << message_of([] { clinch::select_device("fake"); });
            return;
        }
        expect_a_working_device("fake");
        return;
    }
    const auto outcome = [](const std::string& icd, const std::filesystem::path& loader_folder) {
        const Outcome ran = rerun({{"LD_LIBRARY_PATH", loader_folder.string()},
                                   {"OCL_ICD_FILENAMES", FAKE_DRIVER},
                                   {"FAKE_OPENCL", R"({"icd":")" + icd + "\"}"},
                                   {"OCL_ICD_VENDORS", ""},
                                   {"OPENCL_VENDOR_PATH", ""},
                                   {"CLINCH_DRIVER", ""},
                                   {"ASAN_OPTIONS", "detect_leaks=0"}});
        EXPECT_EQ(ran.status, 0) << ran.out << ran.err;
        return ran.out;
    };
    const auto new_loader = std::filesystem::path(FAKE_DRIVER).parent_path() / "new_loader";
    for (const char* icd : {"1", "1 and 2", "2"})
        EXPECT_TRUE(mentions(outcome(icd, new_loader), {"Fake GPU works"})) << icd;
    // The system's own loader may be of either age.
    EXPECT_TRUE(mentions(outcome("1 and 2", ""), {"Fake GPU works"}));
    if (!loader_is_ocl_icd())
        GTEST_SKIP() << "an old loader of Khronos's opens the driver itself, and crashes on it";
    const std::string only_2 = outcome("2", "");
    EXPECT_TRUE(mentions(only_2, {"Fake GPU works"}) ||
                mentions(only_2, {"needs a loader that knows cl_khr_icd 2"}))
        << only_2;
}

TEST(Loader, APrivilegedProcessTakesNoPathFromItsEnvironment) {
    if (is_rerun()) {
        EXPECT_NE(getauxval(AT_SECURE), 0);
        EXPECT_EQ(clinch::cache_stats().folder, "");
        EXPECT_FALSE(clinch::available("fake"));
        if (clinch::available())
            clinch::Engine().finish();
        std::fflush(nullptr);
        std::_Exit(HasFailure() ? 1 : 0); // a leak checker may not inspect such a process
    }
    if (!std::string_view(EMULATOR).empty())
        GTEST_SKIP() << "the kernel would start the emulator, and not this program";
    if (geteuid() != 0)
        GTEST_SKIP() << "only root can take another group";
    const TempDir folder;
    const auto trace = folder.path() / "t.json";
    // The kernel marks a program as privileged if it starts with a group that is not its user's.
    for (const char* variable : {"CLINCH_DRIVER", "OCL_ICD_FILENAMES"}) {
        std::vector<std::string> texts{variable + std::string("=" FAKE_DRIVER),
                                       "CLINCH_TEST_RERUN=1", "CLINCH_TRACE=" + trace.string(),
                                       "CLINCH_CACHE_DIR=" + folder.path().string(),
                                       "HOME=" + folder.path().string()};
        std::vector<char*> environment(texts.size() + 1);
        std::ranges::transform(texts, environment.begin(), [](auto& text) { return text.data(); });
        const pid_t child = fork();
        if (child == 0) {
            if (syscall(SYS_setregid, -1, getgid() + 1) == 0)
                execle("/proc/self/exe", "core_tests", "--gtest_brief=1",
                       "--gtest_filter=Loader.APrivileged*", nullptr, environment.data());
            std::_Exit(2);
        }
        int status = -1;
        waitpid(child, &status, 0);
        if (WIFEXITED(status) && WEXITSTATUS(status) == 2)
            GTEST_SKIP() << "the group cannot be changed here";
        EXPECT_EQ(status, 0) << variable;
    }
    EXPECT_FALSE(std::filesystem::exists(trace));
}

TEST(Loader, NvidiasDriverIsFoundWithNoIcdFileUnlessTheDriversAreNarrowed) {
    if (is_rerun()) {
        if (clinch::available("fake"))
            expect_a_working_device("fake");
        return;
    }
    const TempDir folder;
    std::filesystem::copy_file(FAKE_DRIVER, folder.path() / "libnvidia-opencl.so.1");
    Environment environment{
        {"LD_LIBRARY_PATH", folder.path().string()},
        {"OCL_ICD_VENDORS", ""},
        {"OCL_ICD_FILENAMES", ""},
        {"CLINCH_DRIVER", ""},
        {"ASAN_OPTIONS", "detect_leaks=0"}}; // it loads whatever drivers the machine has
    const Outcome found = rerun(environment);
    EXPECT_EQ(found.status, 0) << found.out << found.err;
    EXPECT_TRUE(mentions(found.out, {"Fake GPU works"}));
    environment.emplace_back("OCL_ICD_VENDORS", folder.path().string() + '/');
    const Outcome narrowed = rerun(environment);
    EXPECT_EQ(narrowed.status, 0) << narrowed.out << narrowed.err;
    EXPECT_FALSE(mentions(narrowed.out, {"Fake GPU works"}));
}

#ifndef __SANITIZE_ADDRESS__
TEST(Loader, APreloadedLibraryComesFirst) {
    if (is_rerun()) {
        EXPECT_EQ(clinch::driver_status().path, FAKE_OLD_LOADER);
        return;
    }
    const Outcome outcome =
        rerun({{"LD_PRELOAD", "libm.so.6 " FAKE_OLD_LOADER}, {"CLINCH_DRIVER", ""}});
    EXPECT_EQ(outcome.status, 0) << outcome.out;
}
#endif

TEST(Loader, ABadDriverBesideARealOneDoesNoHarm) {
    IN_NEW_PROCESS();
    if (installed_icd("pocl").empty())
        GTEST_SKIP() << "no PoCL";
    const TempDir vendors;
    vendors.write("a.icd", FAKE_DRIVER "\n");
    vendors.write("b.icd", "/no/such/driver.so\n");
    vendors.write("c.icd", installed_icd("pocl"));
    use_fake(R"({"platforms":[{"devices":[]},{"list_error":-5},{"devices":[{"silent":[4098]}]}]})");
    for (const char* name : {"CLINCH_DRIVER", "OCL_ICD_FILENAMES"})
        set_env(name, "");
    set_env("OCL_ICD_VENDORS", vendors.path().string() + '/');
    const clinch::Engine engine;
    EXPECT_EQ(engine.device().kind(), clinch::DeviceKind::cpu);
    const auto data = engine.upload(std::vector{1, 2});
    engine.build(increment_source).kernel("increment")(2, data);
    EXPECT_EQ(data.download(), (std::vector{2, 3}));
}
#endif
