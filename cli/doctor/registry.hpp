// Finds the registered drivers as the loaders do, and loads none of them.
#pragma once

#include "doctor/finding.hpp"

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
};

Registry find_drivers();

} // namespace tool
