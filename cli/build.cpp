// `clinch build`.
#include "commands.hpp"
#include "driver/text.hpp"
#include "output.hpp"

#include <clinch/engine.hpp>

#include <fmt/ranges.h>

namespace tool {

using clinch::detail::format_bytes;

namespace {

clinch::BuildOptions options_of(const BuildRequest& request) {
    clinch::BuildOptions options;
    for (const auto& folder : request.include_dirs)
        options.include_dir(folder);
    for (const std::string_view definition : request.definitions) {
        const auto equals = definition.find('=');
        options.define(definition.substr(0, equals),
                       equals == std::string_view::npos ? "1" : definition.substr(equals + 1));
    }
    for (const auto& flag : request.flags)
        options.flag(flag);
    return options;
}

std::string describe(const clinch::Kernel& kernel) {
    const clinch::KernelLimits& limits = kernel.limits();
    const std::string groups =
        limits.required_group[0] != 0
            ? fmt::format("groups of exactly {}", fmt::join(limits.required_group, "x"))
            : fmt::format("groups of up to {}, best in multiples of {}", limits.max_group_size,
                          limits.preferred_multiple);
    return fmt::format("  {}\n      {}; local memory {}; private memory {}\n", kernel.signature(),
                       groups, format_bytes(limits.local_memory),
                       format_bytes(limits.private_memory));
}

bool build_one(const clinch::Engine& engine, const std::string& file,
               const clinch::BuildOptions& options) try {
    const clinch::Program program = engine.build_file(file, options);
    if (const std::string log = program.log(); !log.empty())
        write(log + '\n', stderr);
    const auto names = program.kernel_names();
    write(fmt::format("{}: {} kernel{}\n", paint(file, Style::bold), names.size(),
                      names.size() == 1 ? "" : "s"));
    for (const auto& name : names)
        write(describe(program.kernel(name)));
    return true;
} catch (const clinch::BuildError& error) {
    write(error.log() + '\n', stderr);
    complain(file + " does not build");
    return false;
} catch (const clinch::Error& error) {
    write(fmt::format("{}: error: {}\n", file, message_of(error)), stderr);
    return false;
}

} // namespace

int build_files(const BuildRequest& request) {
    const clinch::BuildOptions options = options_of(request);
    const clinch::Engine engine(request.selector);
    write(fmt::format("Building for {}\n", to_string(engine.device())));
    std::size_t failures = 0;
    for (const auto& file : request.files) {
        // The compiler writes to standard error itself, and a long run should show its progress.
        std::fflush(stdout);
        failures += build_one(engine, file, options) ? 0U : 1U;
    }
    if (failures != 0 && request.files.size() > 1)
        complain(fmt::format("{} of {} files failed", failures, request.files.size()));
    return failures == 0 ? exit_fine : exit_problem;
}

} // namespace tool
