// The loader's branches for Android, compiled for Linux. Android's own linker plays no part.
#ifdef ANDROID_HOST
#include "support/support.hpp"

using namespace testing_support;

namespace {

// Runs the loader with this folder on the library path.
Outcome load_as_on_android(const TempDir& folder) {
    // A broken libOpenCL.so hides the one that this machine may have.
    if (!std::filesystem::exists(folder.path() / "libOpenCL.so"))
        folder.write("libOpenCL.so", "not a library");
    return run({ANDROID_HOST}, {{"LD_LIBRARY_PATH", folder.path().string()},
                                {"LD_PRELOAD", ""},
                                {"CLINCH_DRIVER", ""},
                                {"FAKE_OPENCL", "{}"}});
}

void expect_loaded_on_android(const char* library, const std::string& name) {
    const TempDir folder;
    std::filesystem::copy_file(library, folder.path() / name);
    const Outcome outcome = load_as_on_android(folder);
    EXPECT_EQ(outcome.status, 0) << outcome.err;
    EXPECT_TRUE(mentions(outcome.out, {name + ": loaded", "platform Fake\n"}));
}

} // namespace

TEST(FakeAndroid, EachMakersNameIsFound) {
    for (const char* name : {"libOpenCL.so", "libGLES_mali.so", "libmali.so", "libPVROCL.so"})
        for (const char* library : {FAKE_OLD_LOADER, FAKE_DRIVER})
            expect_loaded_on_android(library, name);
}

TEST(FakeAndroid, GooglesLibrariesAreEnabledAndAskedForTheirFunctions) {
    for (const char* name : {"libOpenCL-pixel.so", "libOpenCL-car.so"})
        expect_loaded_on_android(ANDROID_PIXEL, name);
}

TEST(FakeAndroid, TheFoldersOfThisWordSizeComeAfterTheNames) {
    const Outcome outcome = load_as_on_android(TempDir());
    if (outcome.status == 0)
        GTEST_SKIP() << "this machine has one of the libraries";
    const std::string lib = sizeof(void*) == 8 ? "/lib64/" : "/lib/";
    EXPECT_TRUE(mentions(outcome.out,
                         {"\nlibPVROCL.so: not found\n/vendor" + lib + "libOpenCL.so: not found",
                          "\n/system" + lib + "libOpenCL.so: not found",
                          "\n/vendor" + lib + "egl/libGLES_mali.so: not found",
                          "\n/system/vendor" + lib + "libPVROCL.so: not found"}));
}
#endif
