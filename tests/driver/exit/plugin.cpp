// The scenes of exit_host. Each leaves Clinch with something to do while the process ends.
#include <clinch/clinch.hpp>

#include <cstdio>
#include <cstdlib>
#include <functional>
#include <sys/wait.h>
#include <thread>
#include <unistd.h>

namespace {

// A fresh text each time, so that no cache spares the driver from compiling.
clinch::Kernel fresh_kernel(const clinch::Engine& engine) {
    static int made = 0;
    return engine
        .build("kernel void k(global int* d) { d[get_global_id(0)] += N != 0; }",
               clinch::BuildOptions().define("N", (getpid() * 100LL) + made++))
        .kernel("k");
}

// A global that is older than the driver, and so is destroyed after the driver's own.
struct LastWill {
    std::function<bool()> act;
    ~LastWill() {
        try {
            if (act)
                std::puts(act() ? "right" : "wrong");
        } catch (const clinch::Error& error) {
            std::puts(error.what());
        }
    }
} last_will;

void fork_and_exit() {
    std::fflush(nullptr);
    const pid_t child = fork();
    if (child == 0) {
        alarm(5);
        std::atexit([] { std::printf("handler of the child\n"); });
        std::printf("buffered\n");
        std::exit(7);
    }
    int status = 0;
    waitpid(child, &status, 0); // PoCL's linker is a child too
    std::printf("child: %d\n", WIFEXITED(status) ? WEXITSTATUS(status) : -WTERMSIG(status));
}

} // namespace

extern "C" void play(const char* name) {
    const std::string_view scene = name;
    if (scene == "forks")
        std::atexit([] { std::printf("handler of the plugin\n"); });
    const auto engine = clinch::Engine::shared();
    const auto data = engine.buffer<int>(4096);
    static LastWill young_will; // younger than the driver, and older than its first build
    LastWill& will = scene.ends_with(", young") ? young_will : last_will;
    const auto kernel = fresh_kernel(engine);
    const auto launch = [=](std::size_t group) { kernel(clinch::Range(4096).local(group), data); };
    const auto holds = [=](int value) { return data.download() == std::vector(4096, value); };
    launch(1);
    engine.queue().flush();
    if (scene == "in flight")
        return;
    if (scene == "forks") {
        const auto spin = engine
                              .build("kernel void k(global uint* v) { for (int n = 0; n < 3000000; "
                                     "++n) *v = *v * 1664525u + (*v >> 7) + 1; }")
                              .kernel("k");
        for (int i = 0; i < 5; ++i) {
            spin(1, engine.buffer<cl_uint>(1));
            engine.queue().flush();
            fork_and_exit();
            engine.finish();
        }
        return;
    }
    engine.finish();
    if (scene == "busy thread")
        std::thread([=] {
            for (;; engine.finish())
                fresh_kernel(engine)(4096, data);
        }).detach();
    else if (scene.starts_with("late transfer"))
        will.act = [=] { return holds(1) && engine.upload(std::vector{5}).download()[0] == 5; };
    else if (scene.starts_with("late launch"))
        will.act = [=] { return launch(1), holds(2); };
    else if (scene.starts_with("late shape"))
        will.act = [=] { return launch(2), holds(2); };
    else if (scene.starts_with("late build"))
        will.act = [=] { return fresh_kernel(engine)(4096, data), holds(2); };
}
