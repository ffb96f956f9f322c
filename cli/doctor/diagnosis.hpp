// Turns what happened in a trial into causes and cures.
#pragma once

#include "doctor/host.hpp"
#include "doctor/registry.hpp"
#include "doctor/trial.hpp"

namespace tool {

std::vector<Finding> diagnose_loader(const Trial& loader);
// `loader` is null if there is none to compare with.
std::vector<Finding> diagnose_driver(const Registration& driver, const Trial& alone,
                                     const Trial* loader, const Host& host);

} // namespace tool
