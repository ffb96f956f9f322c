// The fake's platforms and devices, and its bookkeeping.
#include "fake.hpp"

#include <nlohmann/json.hpp>

#include <array>
#include <cstdlib>
#include <thread>

namespace fake {
namespace {

using Json = nlohmann::json;

void add_vendor_answers(Object& device, const Json& d) {
    Answers& a = device.answers;
    const auto two_numbers = [&](const char* key, cl_uint first, cl_uint second) {
        if (d.contains(key)) {
            a.set(first, d[key].at(0).get<cl_uint>());
            a.set(second, d[key].at(1).get<cl_uint>());
        }
    };
    two_numbers("capability", CL_DEVICE_COMPUTE_CAPABILITY_MAJOR_NV,
                CL_DEVICE_COMPUTE_CAPABILITY_MINOR_NV);
    two_numbers("simds", CL_DEVICE_SIMD_PER_COMPUTE_UNIT_AMD, CL_DEVICE_SIMD_WIDTH_AMD);
    for (const std::size_t size : d.value("sub_groups", std::vector<std::size_t>()))
        a[CL_DEVICE_SUB_GROUP_SIZES_INTEL].append(reinterpret_cast<const char*>(&size),
                                                  sizeof size);
    if (const auto most = d.value<std::size_t>("max_group_amd", 0); most != 0) {
        a.set(CL_DEVICE_MAX_WORK_GROUP_SIZE_AMD, most);
        a[CL_DEVICE_PREFERRED_WORK_GROUP_SIZE_AMD] = a[CL_DEVICE_MAX_WORK_GROUP_SIZE];
        a.set(CL_DEVICE_MAX_WORK_ITEM_SIZES, std::array{most, most, most});
    }
    device.errors["lists_first_device"] = d.value("lists_first_device", false) ? 1 : 0;
    for (const auto& name : d.value("renames", std::vector<std::string>()))
        device.errors["renames " + name] = 1;
}

Object* make_device(Object* platform, const Json& d) {
    auto* device = new Object;
    Answers& a = device->answers;
    const std::string type = d.value("type", "gpu");
    const auto memory = d.value<cl_ulong>("memory", cl_ulong{4} << 30);
    a.text(CL_DEVICE_NAME, d.value("name", "Fake GPU"));
    a.text(CL_DEVICE_VENDOR, d.value("vendor", "Fake Inc."));
    a.text(CL_DEVICE_VERSION, d.value("version", "OpenCL 1.2 fake"));
    a.text(CL_DEVICE_OPENCL_C_VERSION, "OpenCL C 1.2");
    a.text(CL_DRIVER_VERSION, d.value("driver", "1.0"));
    a.text(CL_DEVICE_PROFILE, "FULL_PROFILE");
    a.text(CL_DEVICE_EXTENSIONS,
           d.value("extensions", "") + (d.contains("uuid") ? " cl_khr_device_uuid" : ""));
    a.set(CL_DEVICE_PLATFORM, platform);
    a.set<cl_device_type>(CL_DEVICE_TYPE, type == "gpu"   ? CL_DEVICE_TYPE_GPU
                                          : type == "cpu" ? CL_DEVICE_TYPE_CPU
                                                          : CL_DEVICE_TYPE_ACCELERATOR);
    a.set<cl_bool>(CL_DEVICE_AVAILABLE, d.value("available", true) ? 1 : 0);
    a.set<cl_bool>(CL_DEVICE_COMPILER_AVAILABLE, d.value("compiler", true) ? 1 : 0);
    a.set<cl_bool>(CL_DEVICE_HOST_UNIFIED_MEMORY, d.value("unified", type == "cpu") ? 1 : 0);
    a.set<cl_bool>(CL_DEVICE_IMAGE_SUPPORT, 0);
    a.set<cl_bool>(CL_DEVICE_LINKER_AVAILABLE, d.value("linker", false) ? 1 : 0);
    a.set<cl_uint>(CL_DEVICE_MAX_COMPUTE_UNITS, d.value("units", 8U));
    a.set<cl_uint>(CL_DEVICE_ADDRESS_BITS, d.value("address_bits", 64U));
    a.set<cl_uint>(CL_DEVICE_MEM_BASE_ADDR_ALIGN, 1024);
    a.set<std::size_t>(CL_DEVICE_MAX_WORK_GROUP_SIZE, d.value("max_group", 1024U));
    a.set(CL_DEVICE_MAX_WORK_ITEM_SIZES, std::array<std::size_t, 3>{1024, 1024, 64});
    a.set(CL_DEVICE_GLOBAL_MEM_SIZE, memory);
    a.set(CL_DEVICE_MAX_MEM_ALLOC_SIZE, memory);
    a.set<std::size_t>(CL_DEVICE_MAX_PARAMETER_SIZE, 1024);
    a.set<cl_ulong>(CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE, 64 << 10);
    a.set<cl_ulong>(CL_DEVICE_LOCAL_MEM_SIZE, 48 << 10);
    a.set<cl_bitfield>(
        CL_DEVICE_QUEUE_PROPERTIES,
        CL_QUEUE_PROFILING_ENABLE |
            (state().settings.deferred ? CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE : 0));
    if (d.contains("uuid"))
        a[CL_DEVICE_UUID_KHR].assign(16, static_cast<char>(d.value("uuid", 0)));
    if (d.contains("bus"))
        a.set(CL_DEVICE_PCI_BUS_INFO_KHR, std::array<cl_uint, 4>{0, d.value("bus", 0U), 0, 0});
    if (d.value("spirv", false))
        a.text(CL_DEVICE_IL_VERSION, "SPIR-V_1.2");
    if (d.contains("svm"))
        a.set<cl_bitfield>(CL_DEVICE_SVM_CAPABILITIES,
                           CL_DEVICE_SVM_COARSE_GRAIN_BUFFER |
                               (d["svm"] == "fine" ? CL_DEVICE_SVM_FINE_GRAIN_BUFFER : 0));
    add_vendor_answers(*device, d);
    // JSON cannot hold every byte, so a name may be given as their numbers.
    for (const int byte : d.value("name_bytes", std::vector<int>()))
        a[CL_DEVICE_NAME].insert(a[CL_DEVICE_NAME].size() - 1, 1, static_cast<char>(byte));
    for (const cl_uint query : d.value("silent", std::vector<cl_uint>()))
        a.erase(query);
    for (const char* key : {"context_error", "build_error", "launch_error"})
        device->errors[key] = d.value(key, 0);
    return device;
}

// A driver that serves older loaders too keeps its functions beside the tags.
void use_icd2(bool keep_functions) {
    static cl_icd_dispatch tagged = keep_functions ? dispatch() : cl_icd_dispatch{};
    std::memcpy(static_cast<void*>(&tagged.clGetPlatformIDs), &icd2_tag, sizeof icd2_tag);
    std::memcpy(static_cast<void*>(&tagged.clUnloadCompiler), &icd2_tag, sizeof icd2_tag);
    head().table = &tagged;
}

const std::vector<Object*>& platforms() {
    static const auto& all = *[] {
        const char* text = std::getenv("FAKE_OPENCL");
        const Json machine = Json::parse(text != nullptr ? text : "{}");
        if (machine.value("on_list", "") == "crash")
            std::abort();
        if (machine.value("on_list", "") == "hang")
            std::this_thread::sleep_for(std::chrono::minutes(5));
        if (const std::string icd = machine.value("icd", "1"); icd != "1")
            use_icd2(icd != "2");
        state().settings = {machine.value("deferred", false),
                            machine.value("failure_spreads", false), machine.value("seed", 0U),
                            machine.value("failed_callbacks", ""),
                            machine.value("keeps_bytes_apart", false)};
        const Json one = Json::array({Json::object()});
        auto* list = new std::vector<Object*>;
        for (const Json& p : machine.value("platforms", one)) {
            Object* platform = list->emplace_back(new Object);
            platform->answers.text(CL_PLATFORM_NAME, p.value("name", "Fake"));
            platform->answers.text(CL_PLATFORM_VENDOR, "Fake Inc.");
            platform->answers.text(CL_PLATFORM_VERSION, p.value("version", "OpenCL 1.2 fake"));
            platform->answers.text(CL_PLATFORM_PROFILE, "FULL_PROFILE");
            platform->answers.text(CL_PLATFORM_EXTENSIONS, "cl_khr_icd");
            platform->answers.text(CL_PLATFORM_ICD_SUFFIX_KHR, p.value("suffix", "FAKE"));
            platform->errors["list_error"] = p.value("list_error", 0);
            for (const Json& d : p.value("devices", one))
                platform->children.insert(platform->children.end(), d.value("twice", false) ? 2 : 1,
                                          make_device(platform, d));
        }
        return list;
    }();
    return all;
}

template <class Handle>
cl_int give_list(const std::vector<Object*>& all, cl_uint room, Handle* out, cl_uint* count,
                 cl_int if_none) {
    if (count != nullptr)
        *count = static_cast<cl_uint>(all.size());
    for (std::size_t i = 0; out != nullptr && i < room && i < all.size(); ++i)
        out[i] = reinterpret_cast<Handle>(all[i]);
    return all.empty() ? if_none : CL_SUCCESS;
}

} // namespace

Head& head() {
    static Head one{&dispatch(), nullptr};
    return one;
}

void set_dispatch_data(void* data) {
    head().dispatch_data = data;
    for (Object* platform : platforms()) {
        platform->start = head();
        for (Object* device : platform->children)
            device->start = head();
    }
}

State& state() {
    static State& one = *new State;
    return one;
}

Call::Call(std::string_view name) : lock(state().mutex) {
    State& s = state();
    ++s.counts[std::string(name)];
    ++s.counts["*"];
    if ((s.failing == "*" || s.failing == name) && s.countdown-- <= 0 && s.repeats-- > 0)
        code = s.failure;
}

cl_int Answers::answer(cl_uint query, std::size_t room, void* out, std::size_t* size) const {
    const auto found = find(query);
    if (found == end() || (out != nullptr && room < found->second.size()))
        return CL_INVALID_VALUE;
    if (size != nullptr)
        *size = found->second.size();
    if (out != nullptr)
        found->second.copy(static_cast<char*>(out), room);
    return CL_SUCCESS;
}

const cl_icd_dispatch& dispatch() {
    static const cl_icd_dispatch table = [] {
        cl_icd_dispatch made{};
        add_machine_functions(made);
        add_object_functions(made);
        add_queue_functions(made);
        add_event_functions(made);
        add_buffer_functions(made);
        add_svm_functions(made);
        add_launch_functions(made);
        return made;
    }();
    return table;
}

void add_machine_functions(cl_icd_dispatch& table) {
    table.clGetPlatformIDs = [](cl_uint room, cl_platform_id* out, cl_uint* count) {
        FAKE_CALL(clGetPlatformIDs);
        return give_list(platforms(), room, out, count, CL_PLATFORM_NOT_FOUND_KHR);
    };
    table.clGetDeviceIDs = [](cl_platform_id platform, cl_device_type type, cl_uint room,
                              cl_device_id* out, cl_uint* count) {
        FAKE_CALL(clGetDeviceIDs);
        if (const cl_int code = object(platform)->errors["list_error"])
            return code;
        auto devices = object(platform)->children;
        std::erase_if(devices, [&](const Object* d) {
            return d->answers.contains(CL_DEVICE_TYPE) &&
                   (d->answers.get<cl_device_type>(CL_DEVICE_TYPE) & type) == 0;
        });
        return give_list(devices, room, out, count, CL_DEVICE_NOT_FOUND);
    };
}

} // namespace fake
