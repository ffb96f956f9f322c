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
    state().counts["bytes"] -=
        o->answers.contains(CL_MEM_SIZE) ? static_cast<long>(o->bytes.size()) : 0;
    if (o->parent != nullptr)
        release(o->parent);
    delete o;
    return CL_SUCCESS;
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

// Each kernel's name and the text of its parameters.
std::map<std::string, std::string> kernels_of(const std::string& text) {
    constexpr std::string_view head = "kernel void ";
    std::map<std::string, std::string> found;
    for (auto at = text.find(head); at != std::string::npos; at = text.find(head, at + 1)) {
        const auto open = text.find('(', at);
        found[text.substr(at + head.size(), open - at - head.size())] =
            text.substr(open + 1, text.find(')', open) - open - 1);
    }
    return found;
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
                   words[0] == "global"  ? CL_KERNEL_ARG_ADDRESS_GLOBAL
                   : words[0] == "local" ? CL_KERNEL_ARG_ADDRESS_LOCAL
                                         : CL_KERNEL_ARG_ADDRESS_PRIVATE);
    a.set<cl_uint>(CL_KERNEL_ARG_ACCESS_QUALIFIER, CL_KERNEL_ARG_ACCESS_NONE);
    a.set<cl_bitfield>(CL_KERNEL_ARG_TYPE_QUALIFIER,
                       words.at(1) == "const" ? CL_KERNEL_ARG_TYPE_CONST : 0);
    return a;
}

cl_int fill_program(Object& program, std::string text, bool from_binary) {
    program.errors["from_binary"] = from_binary ? 1 : 0;
    std::string names;
    for (const auto& kernel : kernels_of(text))
        names += (names.empty() ? "" : ";") + kernel.first;
    program.answers.text(CL_PROGRAM_KERNEL_NAMES, names);
    program.answers.set(CL_PROGRAM_NUM_KERNELS, kernels_of(text).size());
    program.answers.set(CL_PROGRAM_DEVICES, program.device);
    program.answers.set(CL_PROGRAM_CONTEXT, program.parent);
    program.answers.set(CL_PROGRAM_BINARY_SIZES, text.size());
    program.answers.text(CL_PROGRAM_BUILD_LOG, "");
    program.bytes = std::move(text);
    return CL_SUCCESS;
}

// A launch is slow in the driver's own shape, and quickest in groups that are 8 wide.
cl_int launch(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions, const size_t* offset,
              const size_t* size, const size_t* group, cl_uint, const cl_event*, cl_event* event) {
    FAKE_CALL(clEnqueueNDRangeKernel);
    if (const cl_int code = object(queue)->device->errors["launch_error"])
        return code;
    std::size_t items = 1;
    std::size_t group_items = 1;
    for (cl_uint d = 0; d < dimensions; ++d) {
        items *= size[d];
        group_items *= group != nullptr ? group[d] : 1;
        if (group != nullptr && (size[d] % group[d] != 0 || group_items > 256))
            return CL_INVALID_WORK_GROUP_SIZE;
    }
    state().counts["group_width"] = group != nullptr ? static_cast<long>(group[0]) : 0;
    if (object(kernel)->bytes == "increment") {
        int* data = reinterpret_cast<int*>(object(kernel)->arguments.at(0)->data) +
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
    t.clCreateContext = [](auto, cl_uint, const cl_device_id* devices, auto, void*, cl_int* code) {
        return create<cl_context>("clCreateContext", nullptr, code, [&](Object& context) {
            context.device = object(devices[0]);
            context.answers.set(CL_CONTEXT_DEVICES, context.device);
            return context.device->errors["context_error"];
        });
    };
    t.clCreateCommandQueue = [](cl_context context, cl_device_id, cl_command_queue_properties,
                                cl_int* code) {
        return create<cl_command_queue>("clCreateCommandQueue", context, code,
                                        [](Object&) { return CL_SUCCESS; });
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
        std::memcpy(host, object(buffer)->data + at, size);
        return finish(queue, event);
    };
    t.clEnqueueWriteBuffer = [](cl_command_queue queue, cl_mem buffer, cl_bool, size_t at,
                                size_t size, const void* host, auto, auto, cl_event* event) {
        FAKE_CALL(clEnqueueWriteBuffer);
        std::memcpy(object(buffer)->data + at, host, size);
        return finish(queue, event);
    };
    t.clEnqueueCopyBuffer = [](cl_command_queue queue, cl_mem from, cl_mem to, size_t from_at,
                               size_t to_at, size_t size, auto, auto, cl_event* event) {
        FAKE_CALL(clEnqueueCopyBuffer);
        std::memcpy(object(to)->data + to_at, object(from)->data + from_at, size);
        return finish(queue, event);
    };
    t.clEnqueueFillBuffer = [](cl_command_queue queue, cl_mem buffer, const void* pattern,
                               size_t each, size_t at, size_t size, auto, auto, cl_event* event) {
        FAKE_CALL(clEnqueueFillBuffer);
        for (std::size_t done = 0; done < size; done += each)
            std::memcpy(object(buffer)->data + at + done, pattern, each);
        return finish(queue, event);
    };
    t.clEnqueueMapBuffer = [](cl_command_queue queue, cl_mem buffer, cl_bool, cl_map_flags,
                              size_t at, size_t, auto, auto, cl_event* event,
                              cl_int* code) -> void* {
        const Call call("clEnqueueMapBuffer");
        *code = call.code != CL_SUCCESS ? call.code : finish(queue, event);
        return *code == CL_SUCCESS ? object(buffer)->data + at : nullptr;
    };
    t.clEnqueueUnmapMemObject = [](cl_command_queue queue, cl_mem, void*, auto, auto,
                                   cl_event* event) {
        FAKE_CALL(clEnqueueUnmapMemObject);
        return finish(queue, event);
    };
}

void add_program_functions(cl_icd_dispatch& t) {
    t.clCreateProgramWithSource = [](cl_context context, cl_uint, const char** text, const size_t*,
                                     cl_int* code) {
        return create<cl_program>("clCreateProgramWithSource", context, code,
                                  [&](Object& p) { return fill_program(p, text[0], false); });
    };
    t.clCreateProgramWithBinary = [](cl_context context, cl_uint, auto, const size_t* size,
                                     const unsigned char** bytes, cl_int*, cl_int* code) {
        return create<cl_program>("clCreateProgramWithBinary", context, code, [&](Object& p) {
            return fill_program(p, {bytes[0], bytes[0] + *size}, true);
        });
    };
    t.clBuildProgram = [](cl_program program, cl_uint, auto, const char*, auto, void*) {
        FAKE_CALL(clBuildProgram);
        return object(program)->device->errors["build_error"];
    };
    t.clGetProgramInfo = [](cl_program program, cl_uint query, size_t room, void* out,
                            size_t* size) {
        FAKE_CALL(clGetProgramInfo);
        if (query != CL_PROGRAM_BINARIES)
            return object(program)->answers.answer(query, room, out, size);
        ++state().counts["binaries"];
        object(program)->bytes.copy(*static_cast<char**>(out), std::string::npos);
        return CL_SUCCESS;
    };
    t.clCreateKernel = [](cl_program program, const char* name, cl_int* code) {
        return create<cl_kernel>("clCreateKernel", program, code, [&](Object& kernel) {
            std::istringstream list(kernels_of(kernel.parent->bytes).at(name));
            for (std::string parameter; std::getline(list, parameter, ',');)
                kernel.parameters.push_back(parse_parameter(parameter));
            kernel.arguments.resize(kernel.parameters.size());
            kernel.bytes = name;
            kernel.answers.set(CL_KERNEL_NUM_ARGS, static_cast<cl_uint>(kernel.parameters.size()));
            kernel.answers.set<size_t>(CL_KERNEL_WORK_GROUP_SIZE, 256);
            kernel.answers.set<size_t>(CL_KERNEL_PREFERRED_WORK_GROUP_SIZE_MULTIPLE, 32);
            kernel.answers.set(CL_KERNEL_COMPILE_WORK_GROUP_SIZE, std::array<size_t, 3>{});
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
    add_program_functions(table);
}

} // namespace fake
