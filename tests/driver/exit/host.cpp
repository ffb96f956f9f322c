// A program that knows nothing of OpenCL, and has a plugin play a scene before it exits.
//   exit_host PLUGIN SCENE LOADER ENDER MILLISECONDS
// LOADER is `main`, `worker`, or `closer` for a worker that closes the plugin again. The process
// ends that long after the scene, on the thread that ENDER names: `main`, `loader` or `stranger`.
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <dlfcn.h>
#include <string>
#include <thread>

int main(int argc, char** argv) {
    if (argc != 6)
        return 2;
    const std::string loader = argv[3];
    const std::string ender = argv[4];
    if (std::string(argv[2]) == "forks")
        std::atexit([] { std::puts("handler of the host"); });
    const auto end = [&] {
        std::this_thread::sleep_for(std::chrono::milliseconds(std::stoi(argv[5])));
        std::exit(0);
    };
    const auto load = [&] {
        void* plugin = dlopen(argv[1], RTLD_NOW);
        if (plugin == nullptr) {
            std::puts(dlerror());
            std::exit(2);
        }
        reinterpret_cast<void (*)(const char*)>(dlsym(plugin, "play"))(argv[2]);
        if (loader == "closer" && dlclose(plugin) == 0 &&
            dlopen(argv[1], RTLD_NOW | RTLD_NOLOAD) != nullptr)
            std::puts("still loaded");
        if (ender == "loader")
            end();
    };
    if (loader == "main")
        load();
    else
        std::thread(load).join();
    if (ender == "stranger")
        std::thread(end).join();
    end();
}
