#include "driver/icd.hpp"

#include "driver/fail.hpp"
#include "driver/process.hpp"
#include "driver/query.hpp"

#include <CL/cl_icd.h>

#include <algorithm>
#include <list>

namespace clinch::inline v1::detail {
namespace {

using DispatchTable = std::array<void*, sizeof(cl_icd_dispatch) / sizeof(void*)>;

struct ObjectHead {
    void* const* table;
    const void* dispatch_data; // from version 2
};

struct DispatchSlot {
    const char* name;
    std::size_t index;
};

constexpr DispatchSlot dispatch_slots[] = {
#define CLINCH_ENTRY(function, ...)                                                                \
    {#function, offsetof(cl_icd_dispatch, function) / sizeof(void*)},
#include <clinch/driver/entry_points.def>
};

constexpr auto icd2_tag =
    static_cast<std::uintptr_t>(sizeof(void*) == 4 ? 0x434C3331 : 0x4F50454E434C3331);

std::size_t slot_of(std::string_view name) {
    return std::ranges::find(dispatch_slots, name, &DispatchSlot::name)->index;
}

void* const* table_of(cl_platform_id platform) {
    return *reinterpret_cast<void* const* const*>(platform);
}

bool is_tag(const void* entry) { return reinterpret_cast<std::uintptr_t>(entry) == icd2_tag; }

bool is_tagged(cl_platform_id platform) {
    return is_tag(table_of(platform)[slot_of("clGetPlatformIDs")]);
}

// Only a call shows which table a loader follows, so it gets a device that has two.
bool follows_dispatch_data(const Api& loader) {
    struct Answer {
        static cl_int CL_API_CALL no(cl_device_id /*device*/) { return CL_INVALID_DEVICE; }
        static cl_int CL_API_CALL yes(cl_device_id /*device*/) { return CL_SUCCESS; }
    };
    DispatchTable own{};
    DispatchTable handed{};
    own.fill(reinterpret_cast<void*>(Answer::no));
    handed.fill(reinterpret_cast<void*>(Answer::yes));
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    own[slot_of("clGetPlatformIDs")] = reinterpret_cast<void*>(icd2_tag);
    ObjectHead device{own.data(), &handed};
    return loader.clRetainDevice(reinterpret_cast<cl_device_id>(&device)) == CL_SUCCESS;
}

// It is only a hint, and loaders ignore it too.
cl_int CL_API_CALL keep_compiler() { return CL_SUCCESS; }

} // namespace

int platform_version(const Api& cl, cl_platform_id platform) {
    std::string text;
    if (!cl.clGetPlatformInfo ||
        query_bytes(text, cl.clGetPlatformInfo, platform, CL_PLATFORM_VERSION) != CL_SUCCESS)
        return 0;
    const auto at = text.find('.');
    if (at == std::string::npos || at == 0)
        return 0;
    return (parse_number<int>(text.substr(at - 1, 1)).value_or(0) * 100) +
           (parse_number<int>(text.substr(at + 1, 1)).value_or(0) * 10);
}

// A library that is its own driver has no table, and a loader fills the gaps of version 2 itself.
bool has_empty_slot(const Api& cl, cl_platform_id platform, std::string_view name) {
    std::string extensions;
    query_bytes(extensions, cl.clGetPlatformInfo, platform, CL_PLATFORM_EXTENSIONS);
    return extensions.contains("cl_khr_icd") && table_of(platform) != nullptr &&
           !is_tagged(platform) && table_of(platform)[slot_of(name)] == nullptr;
}

const char* first_missing(const Api& table) {
#define CLINCH_ENTRY(function, since, ...)                                                         \
    {#function, (since) != 0 && (since) <= 120 && !table.function},
    const std::pair<const char*, bool> missing[] = {
#include <clinch/driver/entry_points.def>
    };
    const auto* first = std::ranges::find_if(missing, [](const auto& row) { return row.second; });
    return first != std::end(missing) ? first->first : nullptr;
}

void* Vendor::extension(const char* name) const {
    using Lookup = void*(CL_API_CALL*)(const char*);
    if (!library_)
        return nullptr;
    const auto lookup = reinterpret_cast<Lookup>(library_.symbol("clGetExtensionFunctionAddress"));
    void* found = lookup != nullptr ? lookup(name) : nullptr;
    return found != nullptr ? found : library_.symbol(name);
}

Vendor::ListPlatforms Vendor::list_platforms() const {
    return reinterpret_cast<ListPlatforms>(extension("clIcdGetPlatformIDsKHR"));
}

Api Vendor::functions(cl_platform_id platform) const {
    using Lookup = void*(CL_API_CALL*)(cl_platform_id, const char*);
    Api cl;
    if (platform != nullptr && table_of(platform) != nullptr) {
        const auto by_name =
            is_tagged(platform)
                ? reinterpret_cast<Lookup>(extension("clIcdGetFunctionAddressForPlatformKHR"))
                : nullptr;
        const auto fill_through = [&](int version) {
            fill(cl, [&](const char* name, int since) {
                void* entry = by_name != nullptr ? by_name(platform, name) : nullptr;
                if (entry == nullptr && since <= version)
                    entry = table_of(platform)[slot_of(name)];
                return is_tag(entry) ? nullptr : entry;
            });
        };
        // The platform's version tells how long its table is.
        fill_through(110);
        fill_through(std::max(110, platform_version(cl, platform)));
    }
    // These take no object, so a loader never looks for them in a table.
    cl.clGetPlatformIDs.pointer = list_platforms();
    cl.clUnloadCompiler.pointer = keep_compiler;
    cl.clGetExtensionFunctionAddress.pointer =
        reinterpret_cast<decltype(cl.clGetExtensionFunctionAddress.pointer)>(
            library_.symbol("clGetExtensionFunctionAddress"));
    return cl;
}

// Both ocl-icd and Khronos's loader hand a driver of version 2 a plain table of its functions.
std::string Vendor::introduce(cl_platform_id platform, const Api& loader) const {
    using HandOver = cl_int(CL_API_CALL*)(cl_platform_id, void*);
    const Api cl = functions(platform);
    if (!cl.clGetPlatformInfo || !cl.clGetDeviceIDs)
        return "it offers no functions";
    if (!is_tagged(platform))
        return "";
    if (!follows_dispatch_data(loader))
        return table_of(platform)[slot_of("clGetPlatformInfo")] != nullptr
                   ? ""
                   : "it needs a loader that knows cl_khr_icd 2";
    // The driver's own table is the start, for the sake of the extensions' slots.
    DispatchTable& handed = immortal<std::list<DispatchTable>>().emplace_back();
    std::copy_n(table_of(platform), handed.size(), handed.begin());
#define CLINCH_ENTRY(function, ...)                                                                \
    handed[slot_of(#function)] = reinterpret_cast<void*>(cl.function.pointer);
#include <clinch/driver/entry_points.def>
    const auto hand_over = reinterpret_cast<HandOver>(extension("clIcdSetPlatformDispatchDataKHR"));
    return hand_over != nullptr && hand_over(platform, &handed) == CL_SUCCESS
               ? ""
               : "it does not take the dispatch data that cl_khr_icd 2 calls for";
}

} // namespace clinch::inline v1::detail
