#include "doctor/diagnosis.hpp"

#include "driver/text.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <optional>

namespace tool {

namespace {

using Source = Registration::Source;

Finding problem(std::string cause, std::string cure) {
    return {Severity::problem, std::move(cause), std::move(cure)};
}

std::string or_remove(const Registration& driver, std::string_view cure) {
    if (driver.source == Source::guess)
        return std::string(cure);
    if (driver.source != Source::file)
        return fmt::format("{}, or correct {}", cure, driver.origin);
    return fmt::format("{}, or remove {}{}", cure,
                       driver.origin.ends_with(".icd") ? "" : "it from ", driver.origin);
}

std::string manner_of_death(const Trial& trial) {
    return fmt::format("it {} while {}{}",
                       trial.hung ? "hangs" : fmt::format("crashes ({})", trial.death), trial.step,
                       trial.last_words.empty() ? "" : "\nIts last words: " + trial.last_words);
}

// The messages are the dynamic linker's, untranslated because the tool sets no locale.
Finding why_not_loaded(const Registration& driver, const Trial& trial, const Host& host) {
    const std::string& library = driver.library;
    const std::string& said = trial.load_error;
    if (host.foreign_library || said.contains("wrong ELF class") ||
        said.contains("Win32 application") || said.contains("Bad EXE format"))
        return problem(library + " is built for another architecture than this program",
                       or_remove(driver, "install the driver for this architecture"));
    if (trial.absent)
        return problem(fmt::format("the library {} {}", library,
                                   std::filesystem::path(library).has_parent_path()
                                       ? "does not exist"
                                       : "is not on the library path"),
                       or_remove(driver, "install the driver again"));
    if (said.contains("GLIBCXX_") || said.contains("CXXABI_"))
        return problem("it needs a newer libstdc++ than C++ programs get here, so the loader "
                       "drops it without a word\n" +
                           said,
                       host.bundled_libstdcxx.empty()
                           ? "install a newer libstdc++, and name it in LD_PRELOAD"
                           : "use the one that came with it\nRun: export LD_PRELOAD=" +
                                 host.bundled_libstdcxx);
    if (said.contains("GLIBC_"))
        return problem("it needs a newer C library than this system has\n" + said,
                       or_remove(driver, "install a driver that is built for this system"));
    if (const auto end = said.find(": cannot open shared object file: No such");
        end != std::string::npos)
        return problem(fmt::format("{} needs {}, which is missing", library, said.substr(0, end)),
                       fmt::format("install the package that has {}, or add its folder to "
                                   "LD_LIBRARY_PATH",
                                   said.substr(0, end)));
    if (said.empty())
        return problem(library + " is a library, but no OpenCL driver",
                       or_remove(driver, "name the driver's own library"));
    return problem(fmt::format("{} cannot be loaded: {}", library, said),
                   or_remove(driver, "install the driver again"));
}

// The first device file that this driver needs and this user may not open.
std::optional<std::string> locked_node_of(const std::string& name, const Host& host) {
    constexpr std::pair<const char*, const char*> needs[] = {
        {"nvidia", "nvidia"},  {"amdocl", "kfd"},   {"amdocl", "renderD"},
        {"igdrcl", "renderD"}, {"Mesa", "renderD"}, {"Rusticl", "renderD"}};
    for (const auto& [driver, file] : needs)
        for (const auto& node : host.locked_nodes)
            if (name.contains(driver) && node.contains(file))
                return node;
    return std::nullopt;
}

Finding why_no_device(const Registration& driver, const Trial& trial, const Host& host) {
    const std::string name = std::filesystem::path(driver.library).filename().string();
    if (name.contains("pocl") && !host.bad_pocl_cache.empty())
        return problem(fmt::format("PoCL has no device because it cannot write its cache, {}, "
                                   "which it takes from {}",
                                   host.bad_pocl_cache, host.pocl_cache_variable),
                       "set HOME or POCL_CACHE_DIR to a folder that you can write");
    if (const auto node = locked_node_of(name, host))
        return problem(
            "it has no device, and you have no right to open " + *node,
            "join that file's group, usually with `sudo usermod -aG render,video $USER`, "
            "and log in again; give a container --device and --group-add");
    if (name.contains("Rusticl") && !host.rusticl_enabled)
        return {Severity::idle, "rusticl shows no device while RUSTICL_ENABLE is not set",
                "set RUSTICL_ENABLE to radeonsi for AMD, iris for Intel or llvmpipe for the CPU"};
    if (name.contains("nvidia") && host.has_nvidia_gpu)
        return problem("it has no device, though NVIDIA's kernel module is loaded",
                       "see what nvidia-smi says; reboot after a driver update; give a container "
                       "the compute capability and /dev/nvidia-uvm");
    for (const auto& platform : trial.platforms)
        if (platform.cannot_list)
            return problem(fmt::format("{}: {}", platform.name, platform.problem),
                           or_remove(driver, "install the driver again"));
    return {Severity::idle, "it loads, and finds no device",
            "none is needed without hardware for it; otherwise check that the kernel's driver is "
            "loaded and that a container is given the device"};
}

std::optional<Finding> why_dropped(const Registration& driver, const Trial& alone,
                                   const Trial& loader) {
    const std::string enlist =
        fmt::format("register it\nRun: echo '{}' > /etc/OpenCL/vendors/NAME.icd", driver.library);
    for (const auto& platform : alone.platforms) {
        const auto seen =
            std::ranges::find(loader.platforms, platform.name, &Trial::Platform::name);
        const bool listed = seen != loader.platforms.end();
        if (!platform.problem.empty())
            continue;
        if (listed && !seen->problem.empty())
            return problem(
                fmt::format("it works alone, but beside the other drivers {}", seen->problem),
                "keep one of the drivers that clash, or choose this one with "
                "CLINCH_DRIVER=" +
                    driver.library);
        if (listed && !seen->known_to_loader)
            return Finding{Severity::note,
                           "Clinch finds it, but the loader does not, so other programs miss it",
                           enlist};
        if (!listed && driver.source == Source::file_names && !loader.khronos_rules)
            return problem("it works alone, but this loader ignores OCL_ICD_FILENAMES", enlist);
        if (!listed)
            return problem(
                "it works alone, but the loader drops it: it may lack cl_khr_icd, or clash with "
                "another driver's libraries",
                "OCL_ICD_DEBUG=7 or OCL_ICD_ENABLE_TRACE=1 makes the loader say why; to go round "
                "the loader, set CLINCH_DRIVER=" +
                    driver.library);
    }
    return std::nullopt;
}

} // namespace

std::vector<Finding> diagnose_loader(const Trial& loader) {
    const std::string install = "install one: ocl-icd-libopencl1 on Debian and Ubuntu, ocl-icd on "
                                "Fedora and Arch, the GPU's driver on Windows";
    if (!loader.survived())
        return {problem(manner_of_death(loader) + "\nSo will every OpenCL program.",
                        "repair or remove the driver that does the same below; if each works "
                        "alone, they clash, and OCL_ICD_VENDORS chooses one")};
    if (!loader.loaded)
        return {problem("there is no usable OpenCL loader\n" + loader.load_message, install)};
    if (loader.without_loader)
        return {{Severity::note, "there is no OpenCL loader, so Clinch opens one driver itself",
                 install}};
    if (!loader.default_failure.empty())
        return {problem(loader.default_failure, "correct or unset CLINCH_DEVICE")};
    return {};
}

std::vector<Finding> diagnose_driver(const Registration& driver, const Trial& alone,
                                     const Trial* loader, const Host& host) {
    if (!alone.survived())
        return {problem(manner_of_death(alone),
                        or_remove(driver, alone.hung ? "if it is only slow, raise --timeout; else "
                                                       "reboot, update the driver"
                                                     : "update the driver"))};
    if (!alone.loaded)
        return {why_not_loaded(driver, alone, host)};
    if (alone.devices.empty())
        return {why_no_device(driver, alone, host)};

    std::vector<Finding> findings;
    for (const auto& device : alone.devices) {
        if (!device.unusable.empty())
            findings.push_back({Severity::idle,
                                fmt::format("{} is not usable: {}", device.name, device.unusable),
                                "install a newer driver, or free the device if it is held"});
        else if (!device.failure.empty())
            findings.push_back(
                problem(fmt::format("a small kernel fails on {}: {}", device.name, device.failure),
                        or_remove(driver, "free the device if it is held, update the driver")));
    }
    // A flaw in the registration is reason enough for the loader to drop it.
    if (loader != nullptr && loader->survived() && loader->loaded && driver.findings.empty())
        if (const auto dropped = why_dropped(driver, alone, *loader))
            findings.push_back(*dropped);
    return findings;
}

} // namespace tool
