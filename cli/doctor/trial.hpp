// Tries a driver, or the loader, in a process of its own.
#pragma once

#include <chrono>
#include <string>
#include <vector>

namespace tool {

struct Trial {
    struct Platform {
        std::string name; // with its version
        std::string problem;
        bool known_to_loader;     // and not only to Clinch
        bool cannot_list = false; // as opposed to having no device
    };
    struct Device {
        std::string name;
        std::string unusable; // why Clinch would not choose it
        std::string failure;  // what went wrong with the kernel
    };

    bool loaded = false, absent = false;
    std::string path, load_message;
    std::string load_error;      // the system's words, if the library did not open
    bool without_loader = false; // Clinch calls a vendor's driver itself
    bool khronos_rules = false;  // whether the loader looks for drivers as Khronos's does
    std::vector<Platform> platforms;
    std::vector<Device> devices;
    std::string default_device, default_failure; // of the loader's trial

    std::string step = "starting"; // the last that it began
    std::string death;             // how its process ended, unless well
    bool hung = false;
    std::string last_words; // the last line that the driver printed

    bool survived() const { return !hung && death.empty(); }
};

// An empty name stands for the loader, whose devices are listed and not run.
Trial try_library(const std::string& library, std::chrono::duration<double> limit);

} // namespace tool
