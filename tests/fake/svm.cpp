// The fake's shared virtual memory.
#include "commands.hpp"

namespace fake {
namespace {

// Shared memory by the address that the host has. As on ROCm, a coarse-grained block has a copy on
// the device that mapping carries to and fro, and a fine-grained one lies in the host's memory.
std::map<const void*, Object>& shared_blocks() {
    static auto& all = *new std::map<const void*, Object>;
    return all;
}

void free_block(void* host) {
    shared_blocks().erase(host);
    delete[] static_cast<char*>(host);
}

} // namespace

void add_svm_functions(cl_icd_dispatch& table) {
    table.clSVMAlloc = [](cl_context, cl_svm_mem_flags flags, size_t size, cl_uint) -> void* {
        const Call call("clSVMAlloc");
        const bool fine = (flags & CL_MEM_SVM_FINE_GRAIN_BUFFER) != 0;
        state().counts[fine ? "svm_on_host" : "svm_on_device"] += static_cast<long>(size);
        char* host = new char[size];
        Object& block = shared_blocks()[host];
        block.bytes.resize(size);
        block.data = fine ? host : block.bytes.data();
        return host;
    };
    table.clSVMFree = [](cl_context, void* host) {
        const Call call("clSVMFree");
        free_block(host);
    };
    table.clEnqueueSVMFree = [](cl_command_queue queue, cl_uint, void** blocks, auto, void*,
                                cl_uint count, const cl_event* waits, cl_event* event) {
        FAKE_CALL(clEnqueueSVMFree);
        return enqueue({queue, count, waits, event},
                       {CL_COMMAND_SVM_FREE, {}, [host = blocks[0]] { free_block(host); }});
    };
    table.clEnqueueSVMMap = [](cl_command_queue queue, cl_bool blocking, cl_map_flags, void* host,
                               size_t size, cl_uint count, const cl_event* waits, cl_event* event) {
        FAKE_CALL(clEnqueueSVMMap);
        const auto work = [=] { std::memmove(host, shared_blocks().at(host).data, size); };
        return enqueue({queue, count, waits, event, blocking}, {CL_COMMAND_SVM_MAP, {}, work});
    };
    table.clEnqueueSVMUnmap = [](cl_command_queue queue, void* host, cl_uint count,
                                 const cl_event* waits, cl_event* event) {
        FAKE_CALL(clEnqueueSVMUnmap);
        const auto work = [=] {
            const Object& block = shared_blocks().at(host);
            std::memmove(block.data, host, block.bytes.size());
        };
        return enqueue({queue, count, waits, event}, {CL_COMMAND_SVM_UNMAP, {}, work});
    };
    table.clSetKernelArgSVMPointer = [](cl_kernel kernel, cl_uint index, const void* host) {
        FAKE_CALL(clSetKernelArgSVMPointer);
        object(kernel)->arguments.at(index) = &shared_blocks().at(host);
        return CL_SUCCESS;
    };
    table.clSetKernelExecInfo = [](cl_kernel, cl_uint, size_t, const void*) {
        return Call("clSetKernelExecInfo").code;
    };
}

} // namespace fake
