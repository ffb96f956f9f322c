// Runs the tool.
#pragma once

#include "support/support.hpp"

namespace testing_support {

inline Outcome run_tool(std::vector<std::string> arguments, const Environment& environment = {}) {
    arguments.insert(arguments.begin(), TOOL);
    return run(arguments, environment);
}

// The fake driver alone, on this machine.
inline Environment fake_machine(const std::string& json = "{}") {
    return {{"CLINCH_DRIVER", FAKE_DRIVER}, {"FAKE_OPENCL", json}, {"CLINCH_DEVICE", ""}};
}

inline bool has_program(const std::string& name) {
    return run({"sh", "-c", "command -v " + name}).status == 0;
}

// Passes if the run ended with this status and printed each part, on either stream.
inline testing::AssertionResult ended(const Outcome& outcome, int status,
                                      std::initializer_list<std::string_view> parts) {
    if (outcome.status != status)
        return testing::AssertionFailure() << "exit status " << outcome.status << ":\n"
                                           << outcome.out << outcome.err;
    return mentions(outcome.out + outcome.err, parts);
}

} // namespace testing_support
