// The fake's contexts, programs and kernels, and what all its objects share.
#include "fake.hpp"

#include <algorithm>
#include <array>
#include <sstream>
#include <utility>

namespace fake {
namespace {

struct Header {
    std::string parameters;
    std::array<size_t, 3> required_group{};
};

// The kernels of a program, under the names that its device gives them.
std::map<std::string, Header> kernels_of(const Object& program) {
    constexpr std::string_view attribute = "reqd_work_group_size(";
    const std::string& text = program.bytes;
    std::map<std::string, Header> found;
    for (auto at = text.find("void "); at != std::string::npos; at = text.find("void ", at + 1)) {
        const auto start = text.find_last_of(";}", at) + 1;
        const std::string before = text.substr(start, at - start);
        if (!before.ends_with("kernel ") &&
            !(before.ends_with(")) ") && before.contains("kernel ")))
            continue;
        const auto open = text.find('(', at);
        const std::string name = text.substr(at + 5, open - at - 5);
        Header& header =
            found[program.device->errors["renames " + name] != 0 ? "_cl_" + name : name];
        header.parameters = text.substr(open + 1, text.find(')', open) - open - 1);
        if (const auto sizes = before.find(attribute); sizes != std::string::npos) {
            std::istringstream in(before.substr(sizes + attribute.size()));
            char comma = 0;
            for (size_t& side : header.required_group)
                in >> side >> comma;
        }
    }
    return found;
}

// 256 items, unless the kernel requires a group that the hardware can run.
size_t largest_group(const Answers& device, const std::array<size_t, 3>& required) {
    const auto reported = device.get<size_t>(CL_DEVICE_MAX_WORK_GROUP_SIZE);
    const size_t most = device.contains(CL_DEVICE_MAX_WORK_GROUP_SIZE_AMD)
                            ? device.get<size_t>(CL_DEVICE_MAX_WORK_GROUP_SIZE_AMD)
                            : reported;
    const size_t items = required[0] * required[1] * required[2];
    return items != 0 && items <= most ? items : std::min<size_t>(reported, 256);
}

Answers parse_parameter(const std::string& text) {
    std::istringstream in(text);
    std::vector<std::string> words;
    for (std::string word; in >> word;)
        words.push_back(word.substr(word.starts_with("__") ? 2 : 0));
    Answers a;
    a.text(CL_KERNEL_ARG_NAME, words.back());
    a.text(CL_KERNEL_ARG_TYPE_NAME, words.at(words.size() - 2));
    a.set<cl_uint>(CL_KERNEL_ARG_ADDRESS_QUALIFIER,
                   words[0] == "global"     ? CL_KERNEL_ARG_ADDRESS_GLOBAL
                   : words[0] == "constant" ? CL_KERNEL_ARG_ADDRESS_CONSTANT
                   : words[0] == "local"    ? CL_KERNEL_ARG_ADDRESS_LOCAL
                                            : CL_KERNEL_ARG_ADDRESS_PRIVATE);
    a.set<cl_uint>(CL_KERNEL_ARG_ACCESS_QUALIFIER, CL_KERNEL_ARG_ACCESS_NONE);
    a.set<cl_bitfield>(CL_KERNEL_ARG_TYPE_QUALIFIER,
                       words.at(1) == "const" ? CL_KERNEL_ARG_TYPE_CONST : 0);
    return a;
}

std::vector<Object*> objects(const cl_device_id* devices, cl_uint count) {
    std::vector<Object*> all(count);
    std::transform(devices, devices + count, all.begin(), object);
    return all;
}

template <class T>
std::string bytes_of(const std::vector<T>& values) {
    // NOLINTNEXTLINE(bugprone-sizeof-expression): T may be a handle
    return {reinterpret_cast<const char*>(values.data()), values.size() * sizeof(T)};
}

cl_int fill_program(Object& program, std::string text, std::vector<Object*> devices) {
    program.answers[CL_PROGRAM_DEVICES] = bytes_of(devices);
    program.answers.set(CL_PROGRAM_CONTEXT, program.parent);
    program.answers.text(CL_PROGRAM_BUILD_LOG, "");
    program.children = std::move(devices);
    program.bytes = std::move(text);
    return CL_SUCCESS;
}

// A program is built for one of its devices at a time.
cl_int build_program(Object& program, Object* device) {
    program.device = device;
    const bool forgets = device->errors["lists_first_device"] != 0 && device != program.children[0];
    const auto listed = forgets ? std::map<std::string, Header>() : kernels_of(program);
    std::string names;
    for (const auto& kernel : listed)
        names += (names.empty() ? "" : ";") + kernel.first;
    program.answers.text(CL_PROGRAM_KERNEL_NAMES, names);
    program.answers.set(CL_PROGRAM_NUM_KERNELS, listed.size());
    std::vector<size_t> sizes(program.children.size());
    std::ranges::transform(program.children, sizes.begin(), [&](const Object* each) {
        return each == device ? program.bytes.size() : 0;
    });
    program.answers[CL_PROGRAM_BINARY_SIZES] = bytes_of(sizes);
    program.answers.set<cl_build_status>(CL_PROGRAM_BUILD_STATUS, CL_BUILD_SUCCESS);
    return device->errors["build_error"];
}

void add_shared_functions(cl_icd_dispatch& t) {
    const auto retain = [](auto* handle) {
        FAKE_CALL(clRetain);
        ++object(handle)->references;
        return CL_SUCCESS;
    };
    const auto drop = [](auto* handle) { return release(object(handle)); };
    const auto info = [](auto* handle, cl_uint query, size_t room, void* out, size_t* size) {
        FAKE_CALL(clGetInfo);
        return object(handle)->answers.answer(query, room, out, size);
    };
    const auto info_for_device = [](auto* handle, cl_device_id, cl_uint query, size_t room,
                                    void* out, size_t* size) {
        FAKE_CALL(clGetInfo);
        return object(handle)->answers.answer(query, room, out, size);
    };
    const auto assign = [](const auto& function, auto&... slots) { ((slots = function), ...); };
    assign(retain, t.clRetainContext, t.clRetainCommandQueue, t.clRetainMemObject,
           t.clRetainProgram, t.clRetainKernel, t.clRetainEvent);
    assign(drop, t.clReleaseContext, t.clReleaseMemObject, t.clReleaseProgram, t.clReleaseKernel,
           t.clReleaseEvent);
    assign(info, t.clGetPlatformInfo, t.clGetDeviceInfo, t.clGetContextInfo,
           t.clGetCommandQueueInfo, t.clGetMemObjectInfo, t.clGetKernelInfo,
           t.clGetEventProfilingInfo);
    assign(info_for_device, t.clGetProgramBuildInfo, t.clGetKernelWorkGroupInfo);
}

void add_context_functions(cl_icd_dispatch& t) {
    t.clCreateContext = [](const cl_context_properties* properties, cl_uint count,
                           const cl_device_id* devices, auto, void*, cl_int* code) {
        return create<cl_context>("clCreateContext", nullptr, code, [&](Object& context) {
            for (auto& given = state().counts["context_properties"] = 0;
                 properties != nullptr && properties[2 * given] != 0;)
                ++given;
            context.children = objects(devices, count);
            context.device = context.children[0];
            context.answers[CL_CONTEXT_DEVICES] = bytes_of(context.children);
            return context.device->errors["context_error"];
        });
    };
}

void add_program_functions(cl_icd_dispatch& t) {
    t.clCreateProgramWithSource = [](cl_context context, cl_uint, const char** text, const size_t*,
                                     cl_int* code) {
        return create<cl_program>("clCreateProgramWithSource", context, code, [&](Object& p) {
            return fill_program(p, text[0], p.parent->children);
        });
    };
    t.clCreateProgramWithIL = [](cl_context context, const void* il, size_t size, cl_int* code) {
        return create<cl_program>("clCreateProgramWithIL", context, code, [&](Object& p) {
            return fill_program(p, {static_cast<const char*>(il), size}, p.parent->children);
        });
    };
    t.clCreateProgramWithBinary = [](cl_context context, cl_uint count, const cl_device_id* devices,
                                     const size_t* size, const unsigned char** bytes, cl_int*,
                                     cl_int* code) {
        return create<cl_program>("clCreateProgramWithBinary", context, code, [&](Object& p) {
            p.errors["from_binary"] = 1;
            return fill_program(p, {bytes[0], bytes[0] + *size}, objects(devices, count));
        });
    };
    t.clBuildProgram = [](cl_program program, cl_uint, const cl_device_id* devices, const char*,
                          auto, void*) {
        FAKE_CALL(clBuildProgram);
        wait_until([] { return state().counts["stall_builds"] == 0; });
        return build_program(*object(program), object(devices[0]));
    };
    t.clCompileProgram = [](cl_program, cl_uint, auto, const char*, cl_uint, auto, auto, auto,
                            void*) { return Call("clCompileProgram").code; };
    t.clLinkProgram = [](cl_context context, cl_uint count, const cl_device_id* devices,
                         const char*, cl_uint part_count, const cl_program* parts, auto, void*,
                         cl_int* code) {
        return create<cl_program>("clLinkProgram", context, code, [&](Object& p) {
            std::string text;
            for (cl_uint i = 0; i < part_count; ++i)
                text += object(parts[i])->bytes;
            fill_program(p, text, objects(devices, count));
            return build_program(p, p.children[0]);
        });
    };
    t.clGetProgramInfo = [](cl_program handle, cl_uint query, size_t room, void* out,
                            size_t* size) {
        FAKE_CALL(clGetProgramInfo);
        const Object& program = *object(handle);
        if (query != CL_PROGRAM_BINARIES)
            return program.answers.answer(query, room, out, size);
        ++state().counts["binaries"];
        const auto place =
            std::ranges::find(program.children, program.device) - program.children.begin();
        program.bytes.copy(static_cast<char**>(out)[place], std::string::npos);
        return CL_SUCCESS;
    };
    t.clCreateKernel = [](cl_program program, const char* name, cl_int* code) {
        return create<cl_kernel>("clCreateKernel", program, code, [&](Object& kernel) {
            const auto all = kernels_of(*kernel.parent);
            if (!all.contains(name))
                return CL_INVALID_KERNEL_NAME;
            const auto& [parameters, required_group] = all.at(name);
            std::istringstream list(parameters);
            for (std::string parameter; std::getline(list, parameter, ',');)
                kernel.parameters.push_back(parse_parameter(parameter));
            kernel.arguments.resize(kernel.parameters.size());
            kernel.numbers.resize(kernel.parameters.size());
            kernel.bytes = name;
            kernel.answers.text(CL_KERNEL_FUNCTION_NAME, name);
            kernel.answers.set(CL_KERNEL_PROGRAM, program);
            kernel.answers.set(CL_KERNEL_CONTEXT, kernel.parent->parent);
            kernel.answers.set(CL_KERNEL_NUM_ARGS, static_cast<cl_uint>(kernel.parameters.size()));
            kernel.answers.set(CL_KERNEL_WORK_GROUP_SIZE,
                               largest_group(kernel.device->answers, required_group));
            kernel.answers.set<size_t>(CL_KERNEL_PREFERRED_WORK_GROUP_SIZE_MULTIPLE, 32);
            kernel.answers.set(CL_KERNEL_COMPILE_WORK_GROUP_SIZE, required_group);
            kernel.answers.set<cl_ulong>(CL_KERNEL_LOCAL_MEM_SIZE, 0);
            kernel.answers.set<cl_ulong>(CL_KERNEL_PRIVATE_MEM_SIZE, 0);
            return CL_SUCCESS;
        });
    };
    t.clGetKernelArgInfo = [](cl_kernel kernel, cl_uint index, cl_uint query, size_t room,
                              void* out, size_t* size) {
        FAKE_CALL(clGetKernelArgInfo);
        return object(kernel)->parent->errors["from_binary"] != 0
                   ? CL_KERNEL_ARG_INFO_NOT_AVAILABLE
                   : object(kernel)->parameters.at(index).answer(query, room, out, size);
    };
}

} // namespace

cl_int release(Object* o) {
    const std::scoped_lock lock(state().mutex);
    if (--o->references != 0)
        return CL_SUCCESS;
    --state().counts["live"];
    state().mapped.erase(o);
    state().counts["bytes"] -=
        o->answers.contains(CL_MEM_SIZE) ? static_cast<std::int64_t>(o->bytes.size()) : 0;
    if (o->on_release)
        o->on_release();
    if (o->parent != nullptr)
        release(o->parent);
    delete o;
    return CL_SUCCESS;
}

void add_object_functions(cl_icd_dispatch& table) {
    add_shared_functions(table);
    add_context_functions(table);
    add_program_functions(table);
}

} // namespace fake
