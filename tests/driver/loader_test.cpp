#include "support/fake.hpp"

#include <fstream>
#include <thread>

using namespace testing_support;
using clinch::DriverState;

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

#ifdef __linux__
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
    if (clinch::driver_status().state != DriverState::loaded)
        GTEST_SKIP() << "no ICD loader";
    EXPECT_TRUE(clinch::driver_status().message.starts_with("libOpenCL.so.1: loaded"));
    const clinch::Engine engine("fake");
    EXPECT_ERROR(Error, clinch::api().clSVMAlloc(engine.context().native(), 0, 4, 0),
                 "needs OpenCL 2.0", "has 1.2");
}

TEST(Loader, NvidiasDriverIsFoundWithNoIcdFileUnlessTheDriversAreNarrowed) {
    if (is_rerun()) {
        for (const auto& device : clinch::devices())
            std::cout << "found " << device.name() << '\n';
        if (clinch::available("fake")) {
            const clinch::Engine engine("fake");
            const auto data = engine.upload(std::vector{1});
            engine.build(increment_source).kernel("increment")(1, data);
            EXPECT_EQ(data.download(), std::vector{2});
        }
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
    EXPECT_TRUE(mentions(found.out, {"found Fake GPU"}));
    environment.emplace_back("OCL_ICD_VENDORS", folder.path().string() + '/');
    EXPECT_FALSE(mentions(rerun(environment).out, {"found Fake GPU"}));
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
    if (!std::filesystem::exists("/etc/OpenCL/vendors/pocl.icd"))
        GTEST_SKIP() << "no PoCL";
    const TempDir vendors;
    vendors.write("a.icd", FAKE_DRIVER "\n");
    vendors.write("b.icd", "/no/such/driver.so\n");
    vendors.write("c.icd", read_file("/etc/OpenCL/vendors/pocl.icd"));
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
