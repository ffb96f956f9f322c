// Finds the OpenCL library and fills the table of entry points.
#include "driver/loader.hpp"

#include "driver/fail.hpp"
#include "driver/library.hpp"
#include "driver/process.hpp"
#include "driver/query.hpp"

#include <CL/cl_icd.h>

#include <algorithm>

namespace clinch {
namespace detail {
namespace {

#if defined(_WIN32)
constexpr std::array loader_names{"OpenCL.dll"};
#elif defined(__APPLE__)
constexpr std::array loader_names{"/System/Library/Frameworks/OpenCL.framework/OpenCL",
                                  "libOpenCL.1.dylib", "libOpenCL.dylib"};
#else
constexpr std::array loader_names{"libOpenCL.so.1", "libOpenCL.so"};
#endif

using ListPlatforms = cl_int(CL_API_CALL*)(cl_uint, cl_platform_id*, cl_uint*);

// The OpenCL library that a tool such as Oclgrind has put in front of the system's, if any.
std::string preloaded_library() {
    const std::string preloaded = environment("LD_PRELOAD");
    for (const auto name : split(preloaded, ": "))
        if (const Library library{std::string(name)};
            library && library.defines("clCreateImage") && library.defines("clGetPlatformIDs"))
            return std::string(name);
    return "";
}

// The one library that the user has asked for, if any.
std::string chosen_library() {
    const std::string chosen = environment("CLINCH_DRIVER");
    return chosen.empty() ? preloaded_library() : chosen;
}

// Drivers that the loader may not know of, unless the user has chosen the drivers.
std::vector<std::string> unregistered_drivers() {
    std::vector<std::string> names;
#ifdef __linux__
    if (!(chosen_library() + environment("OCL_ICD_VENDORS") + environment("OPENCL_VENDOR_PATH"))
             .empty())
        return names;
    const std::string listed = environment("OCL_ICD_FILENAMES");
    for (const auto name : split(listed, ":"))
        names.emplace_back(name);
    names.emplace_back("libnvidia-opencl.so.1");
#endif
    return names;
}

ListPlatforms vendor_entry(const Library& library) {
    using Lookup = void*(CL_API_CALL*)(const char*);
    void* found = nullptr;
    if (void* lookup = library.symbol("clGetExtensionFunctionAddress"))
        found = reinterpret_cast<Lookup>(lookup)("clIcdGetPlatformIDsKHR");
    return reinterpret_cast<ListPlatforms>(
        found != nullptr ? found : library.symbol("clIcdGetPlatformIDsKHR"));
}

cl_int append_platforms(ListPlatforms list, std::vector<cl_platform_id>& all) {
    cl_uint count = 0;
    cl_int code = list(0, nullptr, &count);
    std::vector<cl_platform_id> found(code == CL_SUCCESS ? std::min(count, 4096U) : 0);
    if (!found.empty())
        code = list(static_cast<cl_uint>(found.size()), found.data(), nullptr);
    for (auto* platform : found)
        if (code == CL_SUCCESS && platform != nullptr && std::ranges::count(all, platform) == 0)
            all.push_back(platform);
    return code;
}

// 120 for "OpenCL 1.2 ...", and 0 if the platform does not say.
template <class Function>
int platform_version(Function get_info, cl_platform_id platform) {
    std::string text;
    if (query_bytes(text, get_info, platform, CL_PLATFORM_VERSION) != CL_SUCCESS)
        return 0;
    const auto at = text.find('.');
    if (at == std::string::npos || at == 0)
        return 0;
    return (parse_number<int>(text.substr(at - 1, 1)).value_or(0) * 100) +
           (parse_number<int>(text.substr(at + 1, 1)).value_or(0) * 10);
}

// Fills the table from `find(name, since, slot)`. Returns the first required name that it lacks.
template <class Find>
const char* fill(Api& table, Find find) {
    const char* missing = nullptr;
    const auto set = [&](auto& entry, int since, std::size_t slot) {
        entry.pointer = reinterpret_cast<decltype(entry.pointer)>(find(entry.name, since, slot));
        if (!entry && since != 0 && since <= 120 && missing == nullptr)
            missing = entry.name;
    };
#define CLINCH_ENTRY(function, since, ...)                                                         \
    set(table.function, since, offsetof(cl_icd_dispatch, function) / sizeof(void*));
#include <clinch/driver/entry_points.def>
    return missing;
}

// A vendor's driver exports next to nothing. Its platforms begin with a pointer to its functions.
void fill_from_vendor(Api& table, ListPlatforms list) {
    table = {};
    std::vector<cl_platform_id> platforms;
    append_platforms(list, platforms);
    if (!platforms.empty()) {
        const auto* dispatch = *reinterpret_cast<const cl_icd_dispatch* const*>(platforms[0]);
        const int version =
            std::max(110, platform_version(dispatch->clGetPlatformInfo, platforms[0]));
        fill(table, [&](const char*, int since, std::size_t slot) {
            return since <= version ? reinterpret_cast<void* const*>(dispatch)[slot] : nullptr;
        });
    }
    table.clGetPlatformIDs.pointer = list;
}

struct Driver {
    Api table;
    DriverStatus status;

    Driver() {
        watch_forks();
        const SignalGuard guard;
        std::vector<std::string> names = unregistered_drivers();
        names.insert(names.begin(), loader_names.begin(), loader_names.end());
        if (const auto chosen = chosen_library(); !chosen.empty())
            names = {chosen};
        for (const auto& name : names) {
            const std::string outcome = open(name);
            status.message += (status.message.empty() ? "" : "\n") + outcome;
            if (status.state == DriverState::loaded)
                return;
        }
        table = {};
    }

    std::string open(const std::string& name) {
        const Library library(name);
        if (library.absent())
            return name + ": not found";
        if (status.state == DriverState::not_found) {
            status.state = DriverState::unusable;
            status.path = library.path();
        }
        if (!library)
            return fmt::format("{}: cannot be loaded: {}", name, library.error());
        const char* missing = fill(
            table, [&](const char* symbol, int, std::size_t) { return library.symbol(symbol); });
        if (missing != nullptr) {
            auto* list = vendor_entry(library);
            if (list == nullptr)
                return fmt::format("{}: not an OpenCL 1.2 library: it lacks {}", name, missing);
            fill_from_vendor(table, list);
        }
        status.state = DriverState::loaded;
        status.path = library.path();
        return fmt::format("{}: loaded as {}", name,
                           missing != nullptr ? "a vendor's driver" : "the OpenCL library");
    }
};

struct ChildStatus : DriverStatus {
    ChildStatus()
        : DriverStatus{DriverState::unusable, "",
                       "OpenCL was started before this process was forked, and drivers do not "
                       "survive a fork; fork before the first use, or exec in the child"} {}
};

} // namespace

const Api& loaded_api() noexcept { return immortal<Driver>().table; }

std::vector<cl_platform_id> list_platforms(std::vector<std::string>& problems) {
    std::vector<cl_platform_id> all;
    const cl_int code = append_platforms(loaded_api().clGetPlatformIDs.pointer, all);
    if (code != CL_SUCCESS && code != CL_PLATFORM_NOT_FOUND_KHR)
        problems.push_back(fmt::format("{} cannot list its platforms: {}", driver_status().path,
                                       error_name(code)));
    // A loader only jumps through each object's own table, so it serves strangers too.
    if (contains(driver_status().message, "loaded as the OpenCL library"))
        for (const auto& name : unregistered_drivers())
            if (const Library library(name); library && vendor_entry(library) != nullptr)
                append_platforms(vendor_entry(library), all);
    return all;
}

cl_platform_id platform_of(cl_device_id object) {
    return query<cl_platform_id>({}, api().clGetDeviceInfo, object, CL_DEVICE_PLATFORM);
}

cl_platform_id platform_of(cl_context object) {
    const auto all =
        query<std::vector<cl_device_id>>({}, api().clGetContextInfo, object, CL_CONTEXT_DEVICES);
    return platform_of(all.empty() ? nullptr : all[0]);
}

cl_platform_id platform_of(cl_command_queue object) {
    return platform_of(
        query<cl_device_id>({}, api().clGetCommandQueueInfo, object, CL_QUEUE_DEVICE));
}

cl_platform_id platform_of(cl_mem object) {
    return platform_of(query<cl_context>({}, api().clGetMemObjectInfo, object, CL_MEM_CONTEXT));
}

cl_platform_id platform_of(cl_program object) {
    return platform_of(query<cl_context>({}, api().clGetProgramInfo, object, CL_PROGRAM_CONTEXT));
}

cl_platform_id platform_of(cl_kernel object) {
    return platform_of(query<cl_context>({}, api().clGetKernelInfo, object, CL_KERNEL_CONTEXT));
}

void require_version(cl_platform_id platform, int since, const char* name, Caller caller) {
    if (const int version = platform_version(api().clGetPlatformInfo, platform); version < since)
        fail(CL_INVALID_OPERATION, caller, "{} needs OpenCL {}.{}, and this platform has {}.{}",
             name, since / 100, since / 10 % 10, version / 100, version / 10 % 10);
}

void throw_missing(const char* name, Caller caller) {
    fail(CL_INVALID_OPERATION, caller, "{} is not in {}; a newer OpenCL library may have it", name,
         driver_status().path);
}

} // namespace detail

const DriverStatus& driver_status() {
    if (detail::forked())
        return detail::immortal<detail::ChildStatus>();
    return detail::immortal<detail::Driver>().status;
}

const Api& api(Caller caller) {
    if (detail::forked())
        throw Error(CL_INVALID_OPERATION, driver_status().message, caller);
    const auto& driver = detail::immortal<detail::Driver>();
    if (driver.status.state != DriverState::loaded)
        detail::fail(CL_PLATFORM_NOT_FOUND_KHR, caller,
                     "no usable OpenCL library; install a driver, or run `clinch doctor`\n{}",
                     driver.status.message);
    return driver.table;
}

} // namespace clinch
