// What the doctor asks of the machine, without loading a driver.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace tool {

// The facts that explain why one library fails.
struct Host {
    bool foreign_library = false;          // it is built for another kind of processor
    std::string bundled_libstdcxx;         // the C++ runtime that came with it
    std::vector<std::string> locked_nodes; // GPU device files that this user may not open
    bool has_nvidia_gpu = false;
    bool rusticl_enabled = false;
    std::string bad_pocl_cache; // PoCL's cache folder, if it cannot be written
    std::string pocl_cache_variable;
};

// To be called after the library's trial, which creates the folders that it can.
Host inspect_host(const std::filesystem::path& library);
std::filesystem::path own_program();

} // namespace tool
