#include "doctor/registry.hpp"

#include "driver/text.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <filesystem>
#include <fstream>

#ifdef _WIN32
#include <windows.h>
#endif

namespace tool {

using clinch::detail::environment;
using clinch::detail::split;

namespace {

namespace fs = std::filesystem;
using Source = Registration::Source;

#ifdef _WIN32
constexpr std::string_view list_separator = ";";

// Calls `visit(key, name)` for each name that `list(key, index, name, size)` gives.
template <class List, class Visit>
void each_name(const std::string& path, List list, Visit visit) {
    HKEY key = nullptr;
    if (RegOpenKeyExA(HKEY_LOCAL_MACHINE, path.c_str(), 0, KEY_READ, &key) != ERROR_SUCCESS)
        return;
    std::array<char, 4096> name{};
    for (DWORD index = 0, size = name.size();
         list(key, index, name.data(), &size, nullptr, nullptr, nullptr, nullptr) == ERROR_SUCCESS;
         ++index, size = name.size())
        visit(key, name.data());
    RegCloseKey(key);
}

void add_registered(Registry& registry, const Trial& /*loader*/) {
    registry.searched = "the registry";
    const std::string vendors = R"(SOFTWARE\Khronos\OpenCL\Vendors)";
    each_name(vendors, RegEnumValueA, [&](HKEY key, const char* library) {
        DWORD disabled = 1;
        DWORD size = sizeof disabled;
        RegGetValueA(key, nullptr, library, RRF_RT_REG_DWORD, nullptr, &disabled, &size);
        if (disabled == 0)
            registry.drivers.push_back({Source::file, "HKLM\\" + vendors, library});
    });
    // Newer drivers register with their display adapter or their software component.
    for (const char* kind :
         {"{4d36e968-e325-11ce-bfc1-08002be10318}", "{5c4c3332-344d-483c-8739-259e934c9cc8}"}) {
        const std::string path = fmt::format(R"(SYSTEM\CurrentControlSet\Control\Class\{})", kind);
        each_name(path, RegEnumKeyExA, [&](HKEY key, const char* adapter) {
            std::array<char, 4096> library{};
            DWORD size = library.size();
            if (RegGetValueA(key, adapter, "OpenCLDriverName", RRF_RT_REG_SZ | RRF_RT_REG_MULTI_SZ,
                             nullptr, library.data(), &size) == ERROR_SUCCESS)
                registry.drivers.push_back(
                    {Source::file, fmt::format(R"(HKLM\{}\{})", path, adapter), library.data()});
        });
    }
}
#else
constexpr std::string_view list_separator = ":";

// Loaders take the text as it is, so that any stray byte becomes a part of the library's name.
// ocl-icd reads the first line. Khronos's loader reads the whole file but for a last line end.
Registration read_icd(const fs::path& file, const Trial& loader) {
    Registration driver{Source::file, file.string(), ""};
    const auto flaw = [&](std::string cause, std::string cure) {
        driver.findings.push_back({Severity::problem, std::move(cause), std::move(cure)});
    };
    std::ifstream in(file, std::ios::binary);
    std::string line;
    if (!in) {
        flaw(fmt::format("the file cannot be read: {}", std::strerror(errno)),
             "make it readable to all, or remove it if it is a dead link");
        return driver;
    }
    std::getline(in, line);
    const bool more_lines = in.peek() != std::ifstream::traits_type::eof();
    line.erase(line.find_last_not_of('\0') + 1);
    const bool marked = line.starts_with("\xEF\xBB\xBF");
    std::string& name = driver.library = line.substr(marked ? 3 : 0);
    name.erase(name.find_last_not_of(" \t\r") + 1);
    name.erase(0, name.find_first_not_of(" \t"));
    if (name.contains('\0'))
        name.clear();
    const std::string rewrite =
        fmt::format("rewrite it\nRun: echo '{}' > '{}'", name, driver.origin);
    if (name.empty())
        flaw("the file is empty, or its first line is not plain text that names a library",
             "write the name of the driver's library in it, or remove it");
    else if (marked)
        flaw("the file starts with a byte-order mark, which loaders take as part of the name",
             rewrite);
    else if (line.ends_with('\r'))
        flaw("the file has Windows line ends (CRLF), which loaders take as part of the name",
             rewrite);
    else if (name != line)
        flaw("the file has blanks around the name, which loaders take as part of it", rewrite);
    else if (more_lines && loader.khronos_rules)
        flaw("the file has more than one line, and this loader takes them all as the name",
             rewrite);
    return driver;
}

void add_folder(Registry& registry, const fs::path& folder, const Trial& loader) {
    std::error_code ignored;
    std::vector<fs::path> files;
    for (const auto& entry : fs::directory_iterator(folder, ignored))
        if (entry.path().extension() == ".icd")
            files.push_back(entry.path());
    std::ranges::sort(files);
    for (const auto& file : files)
        registry.drivers.push_back(read_icd(file, loader));
}

// An ocl-icd that is installed under a prefix, as conda's is, looks under that prefix.
fs::path usual_folder(const Trial& loader) {
    std::error_code ignored;
    const fs::path own =
        (fs::path(loader.path).parent_path() / "../etc/OpenCL/vendors").lexically_normal();
    return !loader.khronos_rules && own.is_absolute() && fs::is_directory(own, ignored)
               ? own
               : "/etc/OpenCL/vendors";
}

// For ocl-icd, OCL_ICD_VENDORS is a folder, an .icd file or a library.
void add_as_ocl_icd(Registry& registry, const Trial& loader) {
    std::error_code ignored;
    const std::string vendors = environment("OCL_ICD_VENDORS");
    const std::string moved = environment("OPENCL_VENDOR_PATH");
    const fs::path folder = moved.empty() ? usual_folder(loader) : fs::path(moved);
    registry.searched = !vendors.empty() ? "OCL_ICD_VENDORS=" + vendors
                        : !moved.empty() ? "OPENCL_VENDOR_PATH=" + moved
                                         : folder.string();
    if (vendors.empty())
        add_folder(registry, folder, loader);
    else if (fs::is_directory(vendors, ignored))
        add_folder(registry, vendors, loader);
    else if (!vendors.ends_with(".icd"))
        registry.drivers.push_back({Source::variable, "OCL_ICD_VENDORS", vendors});
    else if (!vendors.contains("/") && fs::exists(folder / vendors, ignored))
        registry.drivers.push_back(read_icd(folder / vendors, loader));
    else
        registry.drivers.push_back(read_icd(vendors, loader));
}

// For Khronos's loader it is only ever a folder, even if it is empty text.
void add_as_khronos(Registry& registry, const Trial& loader) {
    std::error_code ignored;
    const char* vendors = std::getenv("OCL_ICD_VENDORS");
    const fs::path folder = vendors != nullptr ? vendors : usual_folder(loader);
    registry.searched = (vendors != nullptr ? "OCL_ICD_VENDORS=" : "") + folder.string();
    add_folder(registry, folder, loader);
    // With OCL_ICD_FILENAMES, that is how one shuts the registered drivers out.
    if (vendors != nullptr && !fs::is_directory(folder, ignored))
        registry.findings.push_back(
            {environment("OCL_ICD_FILENAMES").empty() ? Severity::problem : Severity::note,
             fmt::format("OCL_ICD_VENDORS is '{}', and this loader takes only a folder there, so "
                         "it reads no .icd file",
                         vendors),
             "unset it, or name a folder of .icd files; name a library in OCL_ICD_FILENAMES"});
    if (!environment("OPENCL_VENDOR_PATH").empty())
        registry.findings.push_back({Severity::note, "this loader ignores OPENCL_VENDOR_PATH",
                                     "name the folder in OCL_ICD_VENDORS"});
}

void add_registered(Registry& registry, const Trial& loader) {
    if (loader.khronos_rules)
        add_as_khronos(registry, loader);
    else
        add_as_ocl_icd(registry, loader);
    // Containers often have NVIDIA's library without its .icd file.
    if (environment("OCL_ICD_VENDORS").empty() && environment("OPENCL_VENDOR_PATH").empty())
        registry.drivers.push_back({Source::guess, "not registered", "libnvidia-opencl.so.1"});
}
#endif

} // namespace

bool is_loader(const fs::path& library) {
    const std::string name = library.filename().string();
    return name.starts_with("libOpenCL.") || name.starts_with("OpenCL");
}

Registry find_drivers(const Trial& loader) {
    if (const auto chosen = environment("CLINCH_DRIVER"); !chosen.empty() && !is_loader(chosen))
        return {"CLINCH_DRIVER", false, {{Source::variable, "CLINCH_DRIVER", chosen}}};
    Registry registry;
    auto& drivers = registry.drivers;
    add_registered(registry, loader);
    const std::string listed = environment("OCL_ICD_FILENAMES");
    for (const auto name : split(listed, list_separator))
        drivers.push_back({Source::file_names, "OCL_ICD_FILENAMES", std::string(name)});
    const auto is_nvidia = [](const Registration& driver) {
        return driver.library.contains("libnvidia-opencl");
    };
    if (std::ranges::count_if(drivers, is_nvidia) > 1)
        std::erase_if(drivers, [](const auto& driver) { return driver.source == Source::guess; });
    return registry;
}

} // namespace tool
