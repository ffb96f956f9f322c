// The command line of `clinch`.
#include "commands.hpp"
#include "output.hpp"

#include <clinch/driver/error.hpp>

#include <CLI/CLI.hpp>

#include <cmath>
#include <cstdlib>
#include <iostream>

namespace tool {
namespace {

int flushed(int status) {
    if (std::fflush(stdout) != 0 || std::ferror(stdout) != 0)
        throw std::runtime_error("cannot write to standard output");
    return status;
}

int parse_and_run(int argc, char** argv) {
    CLI::App app("Inspect OpenCL devices, build kernels and repair a broken installation.",
                 "clinch");
    app.allow_windows_style_options(false);
    app.require_subcommand(0, 1);
    app.set_version_flag("--version", "clinch " CLINCH_TOOL_VERSION);
    app.footer("Exit status: 0 fine, 1 a problem was found, 2 wrong usage.");
    const std::string selector_help = "Such as gpu, 1:0, fp64,mem>=8G or a part of a name";

    bool json = false;
    std::string word;
    auto* devices = app.add_subcommand("devices", "List every device, and mark the default");
    devices->add_flag("--json", json, "Print JSON");

    auto* info = app.add_subcommand("info", "Show every property of every or of some devices");
    info->add_option("SELECTOR", word, selector_help);
    info->add_flag("--json", json, "Print JSON");

    double seconds = 15;
    auto* doctor = app.add_subcommand("doctor", "Try each driver, and say how to repair it");
    doctor
        ->add_option("--timeout", seconds, "Seconds that a driver gets for each step, 0.1 to 86400")
        ->capture_default_str();

    auto* error = app.add_subcommand("error", "Explain an error code, or list them all");
    error->add_option("CODE", word, "Such as -54 or CL_INVALID_WORK_GROUP_SIZE");

    BuildRequest request;
    auto* build = app.add_subcommand("build", "Compile kernel files, and list their kernels");
    const auto repeated = [&](const char* name, auto& values, const char* form, const char* help) {
        build->add_option(name, values, help)->type_name(form)->allow_extra_args(false);
    };
    build->add_option("FILE", request.files, "Each is a program of its own")->required();
    repeated("-I", request.include_dirs, "DIR", "Look for includes in this folder too");
    repeated("-D", request.definitions, "NAME[=VALUE]", "Define a macro");
    repeated("--flag", request.flags, "FLAG", "For the compiler, as in --flag=-cl-std=CL3.0");
    build->add_option("--device", request.selector, selector_help)->type_name("SELECTOR");

    auto* cache = app.add_subcommand("cache", "Show the cache of binaries and tuning results");
    auto* clear = cache->add_subcommand("clear", "Remove the cache's own files");

    auto* trial = app.add_subcommand(trial_command)->group("");
    trial->add_option("LIBRARY", word);

    try {
        app.parse(argc, argv);
        // CLI::Range would let NaN and an empty text through.
        if (std::isnan(seconds) || seconds < 0.1 || seconds > 86400)
            throw CLI::ValidationError("--timeout", "give a number from 0.1 to 86400");
    } catch (const CLI::ParseError& failure) {
        return app.exit(failure) == 0 ? exit_fine : exit_usage;
    }
    // A listing leaves nothing to finish, so it does not wait for the drivers to shut down.
    if (*devices || *info)
        std::_Exit(flushed(*devices ? show_devices(json) : show_info(word, json)));
    if (*doctor)
        return run_doctor(std::chrono::duration<double>(seconds));
    if (*error)
        return explain_error(word);
    if (*build)
        return build_files(request);
    if (*cache)
        return show_cache(clear->parsed());
    if (*trial)
        return perform_trial(word);
    std::cerr << app.help();
    return exit_usage;
}

} // namespace
} // namespace tool

int main(int argc, char** argv) try {
    return tool::flushed(tool::parse_and_run(argc, argv));
} catch (const clinch::ArgumentError& error) {
    tool::complain(tool::message_of(error));
    return tool::exit_usage;
} catch (const std::exception& error) {
    tool::complain(tool::message_of(error));
    return tool::exit_problem;
}
