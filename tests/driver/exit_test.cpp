// The end of a process, on the real driver. The scenes are in exit/plugin.cpp.
#ifdef EXIT_HOST
#include "support/support.hpp"

using namespace testing_support;

namespace {

class Exit : public OnDevice {
protected:
    static std::string play(const char* scene, const char* loader = "main",
                            const char* ender = "main", int milliseconds = 0) {
        const Outcome outcome =
            run({EXIT_HOST, EXIT_PLUGIN, scene, loader, ender, std::to_string(milliseconds)},
                {{"POCL_KERNEL_CACHE", "0"}, {"CLINCH_CACHE_DIR", "off"}});
        EXPECT_EQ(outcome.status, 0) << scene << ", " << loader << ", " << ender << '\n'
                                     << outcome.err;
        return outcome.out;
    }

    bool loses_its_compiler() const {
        return driver_is("PoCL") || driver_is("rusticl") || driver_is("Intel");
    }
};

} // namespace

TEST_F(Exit, IsCleanWhenAWorkerLoadedThePlugin) {
    EXPECT_EQ(play("in flight", "worker"), "");
    EXPECT_EQ(play("in flight", "worker", "loader", 30), "");
}

TEST_F(Exit, IsCleanWhenThePluginWasClosed) {
    EXPECT_EQ(play("in flight", "closer"), "still loaded\n");
}

TEST_F(Exit, IsCleanOnAThreadThatNeverUsedClinch) { play("in flight", "main", "stranger"); }

TEST_F(Exit, IsCleanWhileAnotherThreadBuildsAndLaunches) {
    if (!loses_its_compiler())
        GTEST_SKIP() << "only drivers of known habits hold other threads back";
    play("busy thread", "main", "main", 100);
}

TEST_F(Exit, AGlobalsDestructorGetsTheRightResultOrAnError) {
    if (!loses_its_compiler())
        GTEST_SKIP() << "what this driver does at exit is not known";
    const auto refused = [](const char* scene) {
        return mentions(play(scene), {"plugin.cpp:", "the process is exiting"});
    };
    EXPECT_TRUE(refused("late build"));
    EXPECT_TRUE(refused("late shape"));
    for (const char* scene : {"late transfer", "late launch"})
        if (driver_is("PoCL"))
            EXPECT_EQ(play(scene), "right\n");
        else
            EXPECT_TRUE(refused(scene));
    EXPECT_EQ(play("late transfer, young"), "right\n");
}

TEST_F(Exit, AForkedChildOfABusyDriverKeepsItsStatusOutputAndHandlers) {
#ifdef __SANITIZE_ADDRESS__
    GTEST_SKIP() << "a fork can leave the sanitizer's allocator locked";
#endif
    std::string expected;
    for (int i = 0; i < 5; ++i)
        expected += "buffered\nhandler of the child\nhandler of the plugin\nhandler of the host\n"
                    "child: 7\n";
    EXPECT_EQ(play("forks"), expected + "handler of the plugin\nhandler of the host\n");
}
#endif
