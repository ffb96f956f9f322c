// Finds the OpenCL library and fills the table of entry points.
#include "driver/loader.hpp"

#include "driver/exit.hpp"
#include "driver/fail.hpp"
#include "driver/icd.hpp"
#include "driver/process.hpp"
#include "driver/query.hpp"

#include <algorithm>

namespace clinch::inline v1 {
namespace detail {
namespace {

#if defined(_WIN32)
constexpr std::array loader_names{"OpenCL.dll"};
#elif defined(__APPLE__)
constexpr std::array loader_names{"/System/Library/Frameworks/OpenCL.framework/OpenCL",
                                  "libOpenCL.1.dylib", "libOpenCL.dylib"};
#elif defined(__ANDROID__)
constexpr std::array loader_names{"libOpenCL.so"};
#else
constexpr std::array loader_names{"libOpenCL.so.1", "libOpenCL.so"};
#endif

// The OpenCL library that a tool such as Oclgrind has put in front of the system's, if any.
std::string preloaded_library() {
    const std::string preloaded = trusted_environment("LD_PRELOAD");
    for (const auto name : split(preloaded, ": "))
        if (const Library library{std::string(name)};
            library && library.defines("clCreateImage") && library.defines("clGetPlatformIDs"))
            return std::string(name);
    return "";
}

// The one library that the user has asked for, if any.
std::string chosen_library() {
    const std::string chosen = trusted_environment("CLINCH_DRIVER");
    return chosen.empty() ? preloaded_library() : chosen;
}

// Drivers that the loader may not know of, unless the user has chosen the drivers.
std::vector<std::string> unregistered_drivers() {
    std::vector<std::string> names;
#if defined(__linux__) && !defined(__ANDROID__)
    if (!(chosen_library() + environment("OCL_ICD_VENDORS") + environment("OPENCL_VENDOR_PATH"))
             .empty())
        return names;
    const std::string listed = trusted_environment("OCL_ICD_FILENAMES");
    for (const auto name : split(listed, ":"))
        names.emplace_back(name);
    names.emplace_back("libnvidia-opencl.so.1");
#endif
    return names;
}

// What to open, in order, until one works.
std::vector<std::string> libraries_to_try() {
    if (const auto chosen = chosen_library(); !chosen.empty())
        return {chosen};
    std::vector<std::string> names = unregistered_drivers();
    names.insert(names.begin(), loader_names.begin(), loader_names.end());
#ifdef __ANDROID__
    // OpenCL is no part of Android, so each maker has its own name and place. An app gets a
    // library by its bare name; a program started from a shell may need the path.
    names.insert(names.end(), {"libOpenCL-pixel.so", "libOpenCL-car.so", "libGLES_mali.so",
                               "libmali.so", "libPVROCL.so"});
    for (const char* file : {"libOpenCL.so", "egl/libGLES_mali.so", "libPVROCL.so"})
        for (const char* partition : {"/vendor", "/system/vendor", "/system"})
            names.push_back(
                fmt::format("{}/{}/{}", partition, sizeof(void*) == 8 ? "lib64" : "lib", file));
#endif
    return names;
}

// Google's libraries for Pixel phones and cars have to be switched on, and then give their
// functions by name. Any other library exports them.
void fill_from(const Library& library, Api& table) {
    if (const auto enable = reinterpret_cast<void (*)()>(library.symbol("enableOpenCL")))
        enable();
    const auto by_name =
        reinterpret_cast<void* (*)(const char*)>(library.symbol("loadOpenCLPointer"));
    fill(table, [&](const char* name, int /*since*/) {
        void* given = by_name != nullptr ? by_name(name) : nullptr;
        return given != nullptr ? given : library.symbol(name);
    });
}

cl_int append_platforms(Vendor::ListPlatforms list, std::vector<cl_platform_id>& all) {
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

void require_slot(cl_platform_id platform, const char* name, Caller caller) {
    if (has_empty_slot(api(), platform, name))
        fail(CL_INVALID_OPERATION, caller, "the driver of {} has no {}",
             query<std::string>(caller, api().clGetPlatformInfo, platform, CL_PLATFORM_NAME), name);
}

// Drivers leave out retired and optional functions, and a loader would jump to null. Calls of those
// past 1.2 are checked along with the version; an older one gets the check put in front of it here.
template <auto Member>
void check_slot_first(Api& table) {
    static const auto real = table.*Member;
    if (real)
        (table.*Member).pointer = [](auto object, auto... rest) {
            require_slot(platform_of(object), real.name, {});
            return real.pointer(object, rest...);
        };
}

void check_optional_slots(Api& table) {
    check_slot_first<&Api::clSetCommandQueueProperty>(table);
    check_slot_first<&Api::clCreateImage2D>(table);
    check_slot_first<&Api::clCreateImage3D>(table);
    check_slot_first<&Api::clEnqueueMarker>(table);
    check_slot_first<&Api::clEnqueueWaitForEvents>(table);
    check_slot_first<&Api::clEnqueueBarrier>(table);
    check_slot_first<&Api::clEnqueueNativeKernel>(table);
    check_slot_first<&Api::clCreateSubDevices>(table);
    check_slot_first<&Api::clCreateProgramWithBuiltInKernels>(table);
}

struct Driver {
    Api table;
    DriverStatus status;
    // Whether it is the system's loader, and so can serve a driver that it did not find itself.
    bool is_loader = false;

    Driver() {
        settle_in_process();
        const SignalGuard guard;
        for (const auto& name : libraries_to_try()) {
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
        fill_from(library, table);
        const char* missing = first_missing(table);
        if (missing == nullptr) {
            check_optional_slots(table);
            is_loader = std::ranges::count(loader_names, name) != 0;
        } else if (const Vendor vendor(library); vendor.list_platforms() != nullptr) {
            std::vector<cl_platform_id> platforms;
            append_platforms(vendor.list_platforms(), platforms);
            table = vendor.functions(platforms.empty() ? nullptr : platforms[0]);
        } else {
            return fmt::format("{}: not an OpenCL 1.2 library: it lacks {}", name, missing);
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

Api& changeable_api() noexcept { return immortal<Driver>().table; }

std::vector<cl_platform_id> list_platforms(std::vector<std::string>& problems) {
    std::vector<cl_platform_id> all;
    const cl_int code = append_platforms(loaded_api().clGetPlatformIDs.pointer, all);
    if (code != CL_SUCCESS && code != CL_PLATFORM_NOT_FOUND_KHR)
        problems.push_back(fmt::format("{} cannot list its platforms: {}", driver_status().path,
                                       error_name(code)));
    if (!immortal<Driver>().is_loader)
        return all;
    for (const auto& name : unregistered_drivers()) {
        const Vendor vendor{Library(name)};
        std::vector<cl_platform_id> offered;
        if (const auto list = vendor.list_platforms())
            append_platforms(list, offered);
        for (auto* platform : offered) {
            if (std::ranges::count(all, platform) != 0)
                continue;
            if (const std::string obstacle = vendor.introduce(platform, loaded_api());
                obstacle.empty())
                all.push_back(platform);
            else
                problems.push_back(fmt::format("{} is left out: {}", name, obstacle));
        }
    }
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
    if (const int version = platform_version(api(), platform); version < since)
        fail(CL_INVALID_OPERATION, caller, "{} needs OpenCL {}.{}, and this platform has {}.{}",
             name, since / 100, since / 10 % 10, version / 100, version / 10 % 10);
    require_slot(platform, name, caller);
}

void refuse_in_child(Caller caller) {
    if (forked())
        throw Error(CL_INVALID_OPERATION, driver_status().message, caller);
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
    detail::refuse_in_child(caller);
    if (detail::driver_gone())
        detail::refuse_at_exit("use OpenCL", caller);
    const auto& driver = detail::immortal<detail::Driver>();
    if (driver.status.state != DriverState::loaded)
        detail::fail(CL_PLATFORM_NOT_FOUND_KHR, caller,
                     "no usable OpenCL library; install a driver, or run `clinch doctor`\n{}",
                     driver.status.message);
    return driver.table;
}

} // namespace clinch::inline v1
