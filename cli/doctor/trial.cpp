// Both ends of a trial. The child reports as it goes, so that the parent knows how far it got.
#include "doctor/trial.hpp"

#include "commands.hpp"
#include "doctor/child.hpp"
#include "doctor/registry.hpp"
#include "driver/library.hpp"
#include "driver/text.hpp"
#include "output.hpp"

#include <clinch/clinch.hpp>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <algorithm>
#include <array>
#include <numeric>

namespace tool {

using clinch::detail::split;

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Trial::Platform, name, problem, known_to_loader, cannot_list)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Trial::Device, name, unusable, failure)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Trial, loaded, absent, path, load_message, load_error,
                                   without_loader, khronos_rules, platforms, devices,
                                   default_device, default_failure, step)

namespace {

// Tells the child's reports from what a driver prints.
constexpr std::string_view report_mark = "clinch-trial ";
constexpr const char* last_step = "shutting down";

void begin_step(Trial& trial, std::string step) {
    trial.step = std::move(step);
    using nlohmann::json;
    write(fmt::format("\n{}{}\n", report_mark,
                      json(trial).dump(-1, ' ', false, json::error_handler_t::replace)));
    std::fflush(stdout);
}

void set_variable(const char* name, const std::string& value) {
#ifdef _WIN32
    _putenv_s(name, value.c_str());
#else
    setenv(name, value.c_str(), 1);
#endif
}

// What went wrong, or an empty string.
std::string run_test_kernel(const clinch::Device& device) try {
    const clinch::Engine engine(device);
    const clinch::Kernel increment =
        engine.build("kernel void increment(global int* x) { x[get_global_id(0)] += 1; }")
            .kernel("increment");
    std::vector<int> given(1024);
    std::iota(given.begin(), given.end(), 1);
    const auto buffer = engine.upload(given);
    increment(given.size(), buffer);
    const std::vector<int> result = buffer.download();
    for (std::size_t i = 0; i < given.size(); ++i)
        if (result[i] != given[i] + 1)
            return fmt::format("it computes {} + 1 as {}", given[i], result[i]);
    return "";
} catch (const clinch::Error& error) {
    return message_of(error);
}

// ocl-icd always tells its name. Khronos's loader, which vendors ship too, does so only lately.
bool is_khronos_loader(const std::string& path) {
    using Ask = cl_int(CL_API_CALL*)(cl_uint, std::size_t, void*, std::size_t*);
    constexpr cl_uint name_query = 3;
    const auto& lookup = clinch::api().clGetExtensionFunctionAddress;
    if (!is_loader(path) || !lookup)
        return false;
    const auto ask = reinterpret_cast<Ask>(lookup("clGetICDLoaderInfoOCLICD"));
    std::array<char, 256> name{};
    return ask == nullptr ||
           (ask(name_query, name.size() - 1, name.data(), nullptr) == CL_SUCCESS &&
            std::string_view(name.data()).contains("Khronos"));
}

// A vendor's driver lists its platforms with another function than the one that a loader exports.
bool is_called_without_loader(const std::string& path) {
    return reinterpret_cast<void*>(clinch::api().clGetPlatformIDs.pointer) !=
           clinch::detail::Library(path).symbol("clGetPlatformIDs");
}

bool cannot_list(const clinch::Platform& platform) {
    const auto& list = clinch::api().clGetDeviceIDs;
    if (!list || !platform.devices().empty())
        return false;
    cl_uint count = 0;
    const cl_int code = list(platform.native(), CL_DEVICE_TYPE_ALL, 0, nullptr, &count);
    return code != CL_SUCCESS && code != CL_DEVICE_NOT_FOUND;
}

void list_platforms(Trial& trial) {
    const auto platforms = clinch::platforms();
    std::vector<cl_platform_id> known(platforms.size());
    if (!known.empty())
        clinch::api().clGetPlatformIDs(static_cast<cl_uint>(known.size()), known.data(), nullptr);
    for (const auto& platform : platforms)
        trial.platforms.push_back({to_string(platform), platform.problem(),
                                   std::ranges::count(known, platform.native()) != 0,
                                   cannot_list(platform)});
}

void find_default(Trial& trial) try {
    if (std::ranges::any_of(clinch::devices(), &clinch::Device::usable))
        trial.default_device = to_string(clinch::select_device());
} catch (const clinch::Error& error) {
    trial.default_failure = message_of(error);
}

} // namespace

int perform_trial(const std::string& library) {
    if (!library.empty())
        set_variable("CLINCH_DRIVER", library);
    // A cached binary would hide a broken compiler.
    set_variable("CLINCH_CACHE_DIR", "off");
    set_variable("CLINCH_PROFILE", "");
    set_variable("CLINCH_TRACE", "");

    Trial trial;
    begin_step(trial, "loading and listing its platforms");
    const clinch::DriverStatus& status = clinch::driver_status();
    trial.loaded = status.state == clinch::DriverState::loaded;
    trial.absent = status.state == clinch::DriverState::not_found;
    trial.path = status.path;
    trial.load_message = status.message;
    trial.without_loader = trial.loaded && is_called_without_loader(trial.path);
    if (!trial.loaded && !library.empty())
        trial.load_error = clinch::detail::Library(library).error();
    begin_step(trial, "listing its devices");
    list_platforms(trial);
    trial.khronos_rules = trial.loaded && is_khronos_loader(trial.path);
    if (library.empty())
        find_default(trial);
    else
        for (const auto& device : clinch::devices()) {
            begin_step(trial, "running a kernel on " + device.name());
            trial.devices.push_back(
                {fmt::format("{} ({})", device.name(), to_string(device.kind())), device.problem(),
                 device.usable() ? run_test_kernel(device) : ""});
        }
    begin_step(trial, last_step);
    return exit_fine;
}

Trial try_library(const std::string& library, std::chrono::duration<double> limit) {
    std::vector<std::string> arguments{trial_command};
    if (!library.empty())
        arguments.insert(arguments.end(), {"--", library});
    const ChildOutcome outcome = run_self(arguments, report_mark, limit);
    Trial trial;
    for (const auto line : split(outcome.output, "\n")) {
        if (line.starts_with(report_mark)) {
            const auto report =
                nlohmann::json::parse(line.substr(report_mark.size()), nullptr, false);
            if (report.is_object())
                report.get_to(trial);
        } else if (line != "\r") {
            trial.last_words = line.substr(0, 300);
        }
    }
    trial.hung = outcome.hung;
    trial.death = outcome.death;
    if (trial.survived() && trial.step != last_step)
        trial.death = "a call of exit";
    return trial;
}

} // namespace tool
