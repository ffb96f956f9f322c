// `clinch doctor`. No driver is ever loaded in this process.
#include "commands.hpp"
#include "doctor/diagnosis.hpp"
#include "driver/text.hpp"
#include "output.hpp"

#include <fmt/ranges.h>

#include <algorithm>

namespace tool {

using clinch::detail::split;

namespace {

// What is printed about the loader or one driver.
struct Section {
    std::string title;
    std::vector<std::string> facts;
    std::vector<Finding> findings;
};

// Lines that fit a terminal. A command after "Run: " stays whole, for pasting.
std::vector<std::string> wrapped(const std::string& text) {
    constexpr std::size_t width = 88;
    std::vector<std::string> lines;
    for (std::string_view line : split(text, "\n")) {
        while (line.size() > width && !line.starts_with("Run: ")) {
            const auto blank = line.rfind(' ', width);
            if (blank == std::string::npos)
                break;
            lines.emplace_back(line.substr(0, blank));
            line.remove_prefix(blank + 1);
        }
        lines.emplace_back(line);
    }
    return lines;
}

void write_entry(std::string_view label, Style style, const std::string& text) {
    write(fmt::format("  {}{}\n", paint(fmt::format("{:9}", label), style),
                      fmt::join(wrapped(text), "\n           ")));
}

// Returns the number of problems.
std::size_t write_section(const Section& section, Severity threshold) {
    std::size_t problems = 0;
    write(paint(section.title, Style::bold) + '\n');
    for (const auto& fact : section.facts)
        write_entry("ok", Style::green, fact);
    for (const auto& finding : section.findings) {
        const bool bad = finding.severity >= threshold;
        problems += bad ? 1U : 0U;
        write_entry(bad ? "PROBLEM" : "note", bad ? Style::red : Style::yellow, finding.cause);
        write_entry("cure", Style::dim, finding.cure);
    }
    write("\n");
    return problems;
}

Section loader_section(const Trial& loader) {
    Section section{
        "Loader: " + (loader.path.empty() ? "none" : loader.path), {}, diagnose_loader(loader)};
    if (!loader.default_device.empty())
        section.facts.push_back("the default device is " + loader.default_device);
    return section;
}

Section driver_section(const Registration& driver, const Trial& alone, const Trial* loader) {
    const std::string& file = alone.path.empty() ? driver.library : alone.path;
    Section section{fmt::format("Driver: {} ({})", file.empty() ? "none" : file, driver.origin),
                    {},
                    driver.findings};
    for (const auto& device : alone.devices)
        if (device.unusable.empty() && device.failure.empty())
            section.facts.push_back(device.name + " runs a kernel correctly");
    if (!driver.library.empty())
        std::ranges::copy(diagnose_driver(driver, alone, loader, inspect_host(file)),
                          std::back_inserter(section.findings));
    return section;
}

std::string counted(std::size_t count, std::string_view noun) {
    return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

} // namespace

int run_doctor(std::chrono::duration<double> limit) {
    // A trial can take until its time limit, so a terminal is told what is being waited for.
    const auto attempt = [&](const std::string& library) {
        const bool shown = wants_colour(stderr);
        if (shown)
            write(fmt::format("Trying {:.60}", library.empty() ? "the loader" : library), stderr);
        Trial trial = try_library(library, limit);
        if (shown)
            write("\r\x1b[K", stderr);
        return trial;
    };

    const Trial loader = attempt("");
    const Registry registry = find_drivers(loader);
    Section head = loader_section(loader);
    head.findings.append_range(registry.findings);
    if (!registry.uses_loader) {
        head.title = "Loader: none, since CLINCH_DRIVER names a driver";
        if (loader.default_failure.empty())
            head.findings.clear();
    }
    std::vector<Section> sections{head};
    for (const auto& driver : registry.drivers) {
        const Trial alone = driver.library.empty() ? Trial() : attempt(driver.library);
        if (!alone.absent || driver.source != Registration::Source::guess)
            sections.push_back(
                driver_section(driver, alone, registry.uses_loader ? &loader : nullptr));
    }
    // Apple's library, and the loaders of other prefixes, have drivers that are not listed here.
    if (sections.size() == 1 && !loader.platforms.empty())
        sections.push_back(driver_section({Registration::Source::guess, "its own", loader.path},
                                          attempt(loader.path), nullptr));
    if (sections.size() == 1 &&
        std::ranges::count(registry.findings, Severity::problem, &Finding::severity) == 0)
        sections.push_back({"Drivers: none",
                            {},
                            {{Severity::problem, "no driver is registered in " + registry.searched,
                              "install your GPU's OpenCL driver, or PoCL for the CPU "
                              "(pocl-opencl-icd on Debian and Ubuntu)"}}});

    std::size_t working = 0;
    for (std::size_t i = 1; i < sections.size(); ++i)
        working += sections[i].facts.size();
    const bool explained = std::ranges::any_of(sections, [](const Section& section) {
        return std::ranges::count(section.findings, Severity::problem, &Finding::severity) != 0;
    });
    const Severity threshold = working != 0 || explained ? Severity::problem : Severity::idle;
    std::size_t problems = 0;
    for (const auto& section : sections)
        problems += write_section(section, threshold);
    write(
        fmt::format("{}, {}\n", counted(working, "working device"), counted(problems, "problem")));
    return problems == 0 ? exit_fine : exit_problem;
}

} // namespace tool
