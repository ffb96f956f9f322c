#include "doctor/host.hpp"

#include "driver/text.hpp"

#include <algorithm>
#include <array>
#include <fstream>

#ifdef _WIN32
#include <windows.h>
#else
#include <unistd.h>
#endif
#ifdef __APPLE__
#include <mach-o/dyld.h>
#endif

namespace tool {

using clinch::detail::environment;

namespace fs = std::filesystem;

fs::path own_program() {
#if defined(_WIN32)
    std::array<wchar_t, 4096> path{};
    GetModuleFileNameW(nullptr, path.data(), path.size());
    return path.data();
#elif defined(__APPLE__)
    std::array<char, 4096> path{};
    auto size = static_cast<std::uint32_t>(path.size());
    _NSGetExecutablePath(path.data(), &size);
    return path.data();
#else
    return fs::read_symlink("/proc/self/exe");
#endif
}

#ifdef _WIN32
Host inspect_host(const fs::path&) { return {}; }
#else
namespace {

// An ELF file's word size, byte order and processor; empty for any other file.
std::string elf_target(const fs::path& file) {
    std::string header(20, '\0');
    std::ifstream(file, std::ios::binary).read(header.data(), 20);
    return header.starts_with("\177ELF") ? header.substr(4, 2) + header.substr(18, 2) : "";
}

std::string libstdcxx_near(const fs::path& library) {
    std::error_code ignored;
    fs::path folder = library.parent_path();
    for (int up = 0; up < 3 && folder.has_relative_path(); ++up, folder = folder.parent_path())
        if (const auto file = folder / "libstdc++.so.6"; fs::exists(file, ignored))
            return file.string();
    return "";
}

std::vector<std::string> find_locked_nodes() {
    std::error_code ignored;
    std::vector<std::string> nodes{"/dev/kfd", "/dev/nvidiactl"};
    for (const auto& entry : fs::directory_iterator("/dev/dri", ignored))
        if (entry.path().filename().string().starts_with("renderD"))
            nodes.push_back(entry.path().string());
    std::erase_if(nodes, [](const std::string& node) {
        return access(node.c_str(), R_OK | W_OK) == 0 || errno == ENOENT;
    });
    std::ranges::sort(nodes);
    return nodes;
}

void inspect_pocl_cache(Host& host) {
    for (const auto& [variable, below] : {std::pair{"POCL_CACHE_DIR", ""},
                                          {"XDG_CACHE_HOME", "/pocl/kcache"},
                                          {"HOME", "/.cache/pocl/kcache"}}) {
        if (environment(variable).empty())
            continue;
        const std::string folder = environment(variable) + below;
        if (access((folder + "/.").c_str(), W_OK) != 0)
            host.bad_pocl_cache = folder;
        host.pocl_cache_variable = variable;
        return;
    }
}

} // namespace

Host inspect_host(const fs::path& library) {
    Host host;
    const std::string target = library.has_parent_path() ? elf_target(library) : "";
    host.foreign_library = !target.empty() && target != elf_target(own_program());
    host.bundled_libstdcxx = libstdcxx_near(library);
    host.locked_nodes = find_locked_nodes();
    // The variable hides GPUs on purpose, even when it is empty.
    host.has_nvidia_gpu =
        access("/dev/nvidiactl", F_OK) == 0 && std::getenv("CUDA_VISIBLE_DEVICES") == nullptr;
    host.rusticl_enabled = !environment("RUSTICL_ENABLE").empty();
    inspect_pocl_cache(host);
    return host;
}
#endif

} // namespace tool
