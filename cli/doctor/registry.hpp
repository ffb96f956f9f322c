// Finds the registered drivers as the loader does, and loads none of them.
#pragma once

#include "doctor/finding.hpp"
#include "doctor/trial.hpp"

#include <filesystem>
#include <vector>

namespace tool {

struct Registration {
    enum class Source : std::uint8_t { file, variable, file_names, guess };

    Source source;
    std::string origin;  // the .icd file, variable or registry key
    std::string library; // empty if it names none
    std::vector<Finding> findings = {};
};

struct Registry {
    std::string searched; // where drivers were looked for
    bool uses_loader = true;
    std::vector<Registration> drivers;
    std::vector<Finding> findings = {}; // about variables that this loader does not read as meant
};

// Whether the file's name is that of a loader.
bool is_loader(const std::filesystem::path& library);

// By the rules of the loader that was tried, or by ocl-icd's if that did not tell.
Registry find_drivers(const Trial& loader);

} // namespace tool
