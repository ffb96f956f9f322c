#include "driver/library.hpp"

#include "driver/text.hpp"

#ifdef _WIN32
#include <array>
#include <system_error>
#include <windows.h>
#else
#include <dlfcn.h>
#if defined(__linux__) && !defined(__ANDROID__)
#include <link.h>
#endif
#endif

namespace clinch::inline v1::detail {

#ifdef _WIN32
Library::Library(const std::string& name) : path_(name) {
    // A bare name is looked up in the safe places only, never in the working directory.
    const std::filesystem::path file(name);
    std::error_code ignored;
    const bool bare = !file.has_parent_path();
    std::filesystem::path wanted = bare ? file : std::filesystem::absolute(file, ignored);
    const HMODULE module = LoadLibraryExW(wanted.make_preferred().c_str(), nullptr,
                                          LOAD_LIBRARY_SEARCH_DEFAULT_DIRS |
                                              (bare ? 0 : LOAD_LIBRARY_SEARCH_DLL_LOAD_DIR));
    if (module == nullptr) {
        const DWORD code = GetLastError();
        error_ = trim(std::system_category().message(static_cast<int>(code)));
        absent_ = code == ERROR_MOD_NOT_FOUND && (bare || !std::filesystem::exists(file, ignored));
        return;
    }
    handle_ = module;
    std::array<wchar_t, 1024> found{};
    if (GetModuleFileNameW(module, found.data(), found.size()) != 0)
        path_ = utf8(found.data());
}

void* Library::symbol(const char* name) const noexcept {
    return reinterpret_cast<void*>(GetProcAddress(static_cast<HMODULE>(handle_), name));
}

bool Library::defines(const char* name) const noexcept { return symbol(name) != nullptr; }
#else
Library::Library(const std::string& name)
    : handle_(dlopen(name.c_str(), RTLD_LAZY | RTLD_LOCAL)), path_(name) {
    if (handle_ == nullptr) {
        error_ = dlerror();
        // The message is translated, and names the dependency if that is what is missing. A
        // library that was found by searching is named by its full path.
        std::error_code ignored;
        absent_ = name.contains("/") ? !std::filesystem::exists(name, ignored)
                                     : error_.starts_with(name + ":") ||
                                           error_.contains("library " + name + ":") ||
                                           error_.contains('"' + name + "\" not found") ||
                                           error_.contains("(no such file)");
        return;
    }
#if defined(__linux__) && !defined(__ANDROID__) // which has no dlinfo
    link_map* map = nullptr;
    if (dlinfo(handle_, RTLD_DI_LINKMAP, static_cast<void*>(&map)) == 0)
        path_ = map->l_name;
#endif
}

void* Library::symbol(const char* name) const noexcept { return dlsym(handle_, name); }

bool Library::defines(const char* name) const noexcept {
    Dl_info info{};
    return dladdr(symbol(name), &info) != 0 && path_ == info.dli_fname;
}
#endif

} // namespace clinch::inline v1::detail
