// The fake's contexts, queues, buffers, programs, kernels and events.
#include "fake.hpp"

#include <algorithm>
#include <array>
#include <sstream>
#include <utility>

namespace fake {
namespace {

// Runs `fill` on a new object. It returns the code of the call.
template <class Handle, class Fill>
Handle create(const char* function, const void* parent, cl_int* code_out, Fill fill) {
    const Call call(function);
    Object made;
    made.parent = object(parent);
    made.device = parent != nullptr ? made.parent->device : nullptr;
    const cl_int code = call.code != CL_SUCCESS ? call.code : fill(made);
    if (code_out != nullptr)
        *code_out = code;
    if (code != CL_SUCCESS)
        return nullptr;
    ++state().counts["live"];
    if (parent != nullptr)
        ++made.parent->references;
    auto* kept = new Object(std::move(made));
    kept->data = kept->data != nullptr ? kept->data : kept->bytes.data();
    return reinterpret_cast<Handle>(kept);
}

cl_int release(Object* o) {
    const std::scoped_lock lock(state().mutex);
    if (--o->references != 0)
        return CL_SUCCESS;
    --state().counts["live"];
    state().mapped.erase(o);
    state().counts["bytes"] -=
        o->answers.contains(CL_MEM_SIZE) ? static_cast<long>(o->bytes.size()) : 0;
    if (o->parent != nullptr)
        release(o->parent);
    delete o;
    return CL_SUCCESS;
}

// The specification leaves it undefined to use a buffer while it, its parent or one of its
// sub-buffers is mapped for writing. Such uses are counted. Returns its bytes.
char* use(const void* handle) {
    const Object* buffer = object(handle);
    for (const Object* mapped : state().mapped)
        if (mapped == buffer || mapped == buffer->parent || mapped->parent == buffer)
            ++state().counts["used_while_mapped"];
    return buffer->data;
}

// Ends a command that took this long on the fake's clock.
cl_int finish(cl_command_queue queue, cl_event* event, long nanoseconds = 1000) {
    const long start = state().counts["clock"] + 1;
    state().counts["clock"] = start + nanoseconds;
    if (event == nullptr)
        return CL_SUCCESS;
    const std::string failing = std::exchange(state().failing, "");
    *event = create<cl_event>("event", object(queue)->parent, nullptr, [&](Object& e) {
        const bool backwards = state().counts["clock_runs_backwards"] != 0;
        e.answers.set<cl_int>(CL_EVENT_COMMAND_EXECUTION_STATUS,
                              static_cast<cl_int>(state().counts["next_status"]));
        e.answers.set(CL_EVENT_CONTEXT, e.parent);
        e.answers.set(CL_PROFILING_COMMAND_QUEUED, static_cast<cl_ulong>(start));
        e.answers.set(CL_PROFILING_COMMAND_START, static_cast<cl_ulong>(start));
        e.answers.set(CL_PROFILING_COMMAND_END,
                      static_cast<cl_ulong>(backwards ? start - 1 : start + nanoseconds));
        return CL_SUCCESS;
    });
    state().failing = failing;
    return CL_SUCCESS;
}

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
            !(before.ends_with(")) ") && before.find("kernel ") != std::string::npos))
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
        words.push_back(word);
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

// A launch is slow in the driver's own shape, and quickest in groups that are 8 wide.
cl_int launch(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions, const size_t* offset,
              const size_t* size, const size_t* group, cl_uint, const cl_event*, cl_event* event) {
    FAKE_CALL(clEnqueueNDRangeKernel);
    if (const cl_int code = object(queue)->device->errors["launch_error"])
        return code;
    const Answers& limits = object(kernel)->answers;
    const auto required = limits.get<std::array<size_t, 3>>(CL_KERNEL_COMPILE_WORK_GROUP_SIZE);
    const bool rocm = object(queue)->device->answers.contains(CL_DEVICE_MAX_WORK_GROUP_SIZE_AMD);
    std::size_t items = 1;
    std::size_t group_items = 1;
    for (cl_uint d = 0; d < dimensions; ++d) {
        items *= size[d];
        if (group == nullptr)
            continue;
        group_items *= group[d];
        if (rocm && size[d] > UINT32_MAX)
            return CL_INVALID_GLOBAL_WORK_SIZE;
        if (size[d] % group[d] != 0 || (required[0] != 0 && group[d] != required.at(d)) ||
            group_items > limits.get<size_t>(CL_KERNEL_WORK_GROUP_SIZE))
            return CL_INVALID_WORK_GROUP_SIZE;
    }
    state().counts["group_width"] = group != nullptr ? static_cast<long>(group[0]) : 0;
    state().counts["items"] += static_cast<long>(items);
    if (long& largest = state().counts["largest_offset"]; offset != nullptr)
        largest =
            std::max(largest, static_cast<long>(*std::max_element(offset, offset + dimensions)));
    if (object(kernel)->bytes == "increment") {
        int* data = reinterpret_cast<int*>(use(object(kernel)->arguments.at(0))) +
                    (offset != nullptr ? offset[0] : 0);
        std::for_each(data, data + size[0], [](int& value) { ++value; });
    }
    return finish(queue, event,
                  static_cast<long>(items) * (group == nullptr ? 8
                                              : group[0] == 8  ? 1
                                                               : 4));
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
    assign(drop, t.clReleaseContext, t.clReleaseCommandQueue, t.clReleaseMemObject,
           t.clReleaseProgram, t.clReleaseKernel, t.clReleaseEvent);
    assign(info, t.clGetPlatformInfo, t.clGetDeviceInfo, t.clGetContextInfo,
           t.clGetCommandQueueInfo, t.clGetMemObjectInfo, t.clGetKernelInfo, t.clGetEventInfo,
           t.clGetEventProfilingInfo);
    assign(info_for_device, t.clGetProgramBuildInfo, t.clGetKernelWorkGroupInfo);
}

void add_queue_functions(cl_icd_dispatch& t) {
    t.clCreateContext = [](auto, cl_uint count, const cl_device_id* devices, auto, void*,
                           cl_int* code) {
        return create<cl_context>("clCreateContext", nullptr, code, [&](Object& context) {
            context.children = objects(devices, count);
            context.device = context.children[0];
            context.answers[CL_CONTEXT_DEVICES] = bytes_of(context.children);
            return context.device->errors["context_error"];
        });
    };
    t.clCreateCommandQueue = [](cl_context context, cl_device_id device,
                                cl_command_queue_properties, cl_int* code) {
        return create<cl_command_queue>("clCreateCommandQueue", context, code, [&](Object& queue) {
            queue.device = object(device);
            queue.answers.set(CL_QUEUE_DEVICE, device);
            return CL_SUCCESS;
        });
    };
    t.clFlush = [](cl_command_queue) { return Call("clFlush").code; };
    t.clFinish = [](cl_command_queue) { return Call("clFinish").code; };
    t.clWaitForEvents = [](cl_uint, const cl_event*) { return Call("clWaitForEvents").code; };
    t.clEnqueueMarkerWithWaitList = t.clEnqueueBarrierWithWaitList =
        [](cl_command_queue queue, cl_uint, const cl_event*, cl_event* event) {
            FAKE_CALL(clEnqueueMarkerWithWaitList);
            return finish(queue, event);
        };
}

void add_buffer_functions(cl_icd_dispatch& t) {
    t.clCreateBuffer = [](cl_context context, cl_mem_flags flags, size_t size, void* host,
                          cl_int* code) {
        return create<cl_mem>("clCreateBuffer", context, code, [&](Object& buffer) {
            long& used = state().counts["bytes"];
            if (static_cast<cl_ulong>(used) + size >
                buffer.device->answers.get<cl_ulong>(CL_DEVICE_GLOBAL_MEM_SIZE))
                return CL_MEM_OBJECT_ALLOCATION_FAILURE;
            used += static_cast<long>(size);
            state().counts["pinned"] +=
                (flags & CL_MEM_ALLOC_HOST_PTR) != 0 ? static_cast<long>(size) : 0;
            buffer.bytes = host != nullptr ? std::string(static_cast<char*>(host), size)
                                           : std::string(size, '?');
            buffer.answers.set(CL_MEM_SIZE, size);
            return CL_SUCCESS;
        });
    };
    t.clCreateSubBuffer = [](cl_mem whole, cl_mem_flags, cl_buffer_create_type, const void* region,
                             cl_int* code) {
        return create<cl_mem>("clCreateSubBuffer", whole, code, [&](Object& part) {
            part.data = object(whole)->data + static_cast<const cl_buffer_region*>(region)->origin;
            return CL_SUCCESS;
        });
    };
    t.clEnqueueReadBuffer = [](cl_command_queue queue, cl_mem buffer, cl_bool, size_t at,
                               size_t size, void* host, auto, auto, cl_event* event) {
        FAKE_CALL(clEnqueueReadBuffer);
        std::memcpy(host, use(buffer) + at, size);
        return finish(queue, event);
    };
    t.clEnqueueWriteBuffer = [](cl_command_queue queue, cl_mem buffer, cl_bool, size_t at,
                                size_t size, const void* host, auto, auto, cl_event* event) {
        FAKE_CALL(clEnqueueWriteBuffer);
        std::memcpy(use(buffer) + at, host, size);
        return finish(queue, event);
    };
    t.clEnqueueCopyBuffer = [](cl_command_queue queue, cl_mem from, cl_mem to, size_t from_at,
                               size_t to_at, size_t size, auto, auto, cl_event* event) {
        FAKE_CALL(clEnqueueCopyBuffer);
        std::memcpy(use(to) + to_at, use(from) + from_at, size);
        return finish(queue, event);
    };
    t.clEnqueueFillBuffer = [](cl_command_queue queue, cl_mem buffer, const void* pattern,
                               size_t each, size_t at, size_t size, auto, auto, cl_event* event) {
        FAKE_CALL(clEnqueueFillBuffer);
        for (std::size_t done = 0; done < size; done += each)
            std::memcpy(use(buffer) + at + done, pattern, each);
        return finish(queue, event);
    };
    t.clEnqueueMapBuffer = [](cl_command_queue queue, cl_mem buffer, cl_bool, cl_map_flags flags,
                              size_t at, size_t, auto, auto, cl_event* event,
                              cl_int* code) -> void* {
        const Call call("clEnqueueMapBuffer");
        *code = call.code != CL_SUCCESS ? call.code : finish(queue, event);
        if (*code == CL_SUCCESS && (flags & CL_MAP_WRITE) != 0)
            state().mapped.insert(object(buffer));
        return *code == CL_SUCCESS ? object(buffer)->data + at : nullptr;
    };
    t.clEnqueueUnmapMemObject = [](cl_command_queue queue, cl_mem buffer, void*, auto, auto,
                                   cl_event* event) {
        FAKE_CALL(clEnqueueUnmapMemObject);
        state().mapped.erase(object(buffer));
        return finish(queue, event);
    };
}

// Shared memory by the address that the host has. As on ROCm, a coarse-grained block has a copy on
// the device that mapping carries to and fro, and a fine-grained one lies in the host's memory.
std::map<const void*, Object>& shared_blocks() {
    static auto& all = *new std::map<const void*, Object>;
    return all;
}

void add_svm_functions(cl_icd_dispatch& t) {
    t.clSVMAlloc = [](cl_context, cl_svm_mem_flags flags, size_t size, cl_uint) -> void* {
        const Call call("clSVMAlloc");
        const bool fine = (flags & CL_MEM_SVM_FINE_GRAIN_BUFFER) != 0;
        state().counts[fine ? "svm_on_host" : "svm_on_device"] += static_cast<long>(size);
        char* host = new char[size];
        Object& block = shared_blocks()[host];
        block.bytes.resize(size);
        block.data = fine ? host : block.bytes.data();
        return host;
    };
    t.clEnqueueSVMFree = [](cl_command_queue queue, cl_uint, void** blocks, auto, void*, auto, auto,
                            cl_event* event) {
        FAKE_CALL(clEnqueueSVMFree);
        shared_blocks().erase(blocks[0]);
        delete[] static_cast<char*>(blocks[0]);
        return finish(queue, event);
    };
    t.clEnqueueSVMMap = [](cl_command_queue queue, cl_bool, cl_map_flags, void* host, size_t size,
                           auto, auto, cl_event* event) {
        FAKE_CALL(clEnqueueSVMMap);
        std::memmove(host, shared_blocks().at(host).data, size);
        return finish(queue, event);
    };
    t.clEnqueueSVMUnmap = [](cl_command_queue queue, void* host, auto, auto, cl_event* event) {
        FAKE_CALL(clEnqueueSVMUnmap);
        const Object& block = shared_blocks().at(host);
        std::memmove(block.data, host, block.bytes.size());
        return finish(queue, event);
    };
    t.clSetKernelArgSVMPointer = [](cl_kernel kernel, cl_uint index, const void* host) {
        FAKE_CALL(clSetKernelArgSVMPointer);
        object(kernel)->arguments.at(index) = &shared_blocks().at(host);
        return CL_SUCCESS;
    };
    t.clSetKernelExecInfo = [](cl_kernel, cl_uint, size_t, const void*) {
        return Call("clSetKernelExecInfo").code;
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
    t.clSetKernelArg = [](cl_kernel kernel, cl_uint index, size_t size, const void* value) {
        FAKE_CALL(clSetKernelArg);
        if (value != nullptr && size == sizeof(void*))
            std::memcpy(static_cast<void*>(&object(kernel)->arguments.at(index)), value, size);
        return CL_SUCCESS;
    };
    t.clEnqueueNDRangeKernel = launch;
}

} // namespace

void add_object_functions(cl_icd_dispatch& table) {
    add_shared_functions(table);
    add_queue_functions(table);
    add_buffer_functions(table);
    add_svm_functions(table);
    add_program_functions(table);
}

} // namespace fake
