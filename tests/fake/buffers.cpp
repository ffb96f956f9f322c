// The fake's buffers and their transfers.
#include "commands.hpp"

#include <algorithm>

namespace fake {
namespace {

// The mappings that no call has undone yet, by the address that the host was given.
std::multimap<const void*, Use>& mappings() {
    static auto& all = *new std::multimap<const void*, Use>;
    return all;
}

void* CL_API_CALL map_buffer(cl_command_queue queue, cl_mem buffer, cl_bool blocking,
                             cl_map_flags flags, size_t at, size_t size, cl_uint count,
                             const cl_event* waits, cl_event* event, cl_int* code) {
    const Call call("clEnqueueMapBuffer");
    const Use range{object(buffer), at, size, flags != CL_MAP_READ};
    char* device = range.buffer->data + at;
    char* host = range.buffer->host != nullptr ? range.buffer->host + at : device;
    const auto work = [=] {
        if (std::memcmp(host, device, size) != 0)
            std::memcpy(host, device, size);
        if (range.writes)
            state().mapped.insert(range.buffer);
    };
    *code = call.code != CL_SUCCESS ? call.code
                                    : enqueue({queue, count, waits, event, blocking},
                                              {CL_COMMAND_MAP_BUFFER, {range}, work});
    if (*code != CL_SUCCESS)
        return nullptr;
    mappings().emplace(host, range);
    return host;
}

cl_int CL_API_CALL unmap_buffer(cl_command_queue queue, cl_mem buffer, void* host, cl_uint count,
                                const cl_event* waits, cl_event* event) {
    FAKE_CALL(clEnqueueUnmapMemObject);
    // The newest, since a buffer that was released while mapped leaves its entry behind.
    const auto [first, last] = mappings().equal_range(host);
    const auto found =
        std::find_if(std::reverse_iterator(last), std::reverse_iterator(first),
                     [&](const auto& entry) { return entry.second.buffer == object(buffer); });
    if (found.base() == first)
        return CL_INVALID_VALUE;
    const Use range = found->second;
    mappings().erase(std::prev(found.base()));
    return enqueue({queue, count, waits, event},
                   {CL_COMMAND_UNMAP_MEM_OBJECT, {range}, [=] {
                        if (range.writes)
                            std::memmove(range.buffer->data + range.at, host, range.size);
                        state().mapped.erase(range.buffer);
                    }});
}

// The host's side has no gaps.
template <class Host>
cl_int CL_API_CALL move_rect(cl_command_queue queue, cl_mem buffer, cl_bool blocking,
                             const size_t* origin, const size_t* /*host_origin*/,
                             const size_t* region, size_t row, size_t plane, size_t /*host_row*/,
                             size_t /*host_plane*/, Host* host, cl_uint count,
                             const cl_event* waits, cl_event* event) {
    constexpr bool writes = std::is_const_v<Host>;
    const Call call(writes ? "clEnqueueWriteBufferRect" : "clEnqueueReadBufferRect");
    const size_t first = origin[0] + (origin[1] * row) + (origin[2] * plane);
    const size_t width = region[0], height = region[1], rows = height * region[2];
    const auto start_of = [=](size_t i) {
        return first + (i % height * row) + (i / height * plane);
    };
    const auto work = [=] {
        for (size_t i = 0; i < rows; ++i) {
            if constexpr (writes)
                std::memcpy(use(buffer) + start_of(i), static_cast<const char*>(host) + (i * width),
                            width);
            else
                std::memcpy(static_cast<char*>(host) + (i * width), use(buffer) + start_of(i),
                            width);
        }
    };
    const Use range{object(buffer), first, start_of(rows - 1) + width - first, writes};
    const cl_command_type type =
        writes ? CL_COMMAND_WRITE_BUFFER_RECT : CL_COMMAND_READ_BUFFER_RECT;
    return call.code != CL_SUCCESS
               ? call.code
               : enqueue({queue, count, waits, event, blocking}, {type, {range}, work});
}

} // namespace

char* use(const void* handle) {
    const Object* buffer = object(handle);
    for (const Object* mapped : state().mapped)
        if (mapped == buffer || mapped == buffer->parent || mapped->parent == buffer)
            ++state().counts["used_while_mapped"];
    return buffer->data;
}

void add_buffer_functions(cl_icd_dispatch& table) {
    table.clCreateBuffer = [](cl_context context, cl_mem_flags flags, size_t size, void* host,
                              cl_int* code) {
        return create<cl_mem>("clCreateBuffer", context, code, [&](Object& buffer) {
            auto& used = state().counts["bytes"];
            if (static_cast<cl_ulong>(used) + size >
                buffer.device->answers.get<cl_ulong>(CL_DEVICE_GLOBAL_MEM_SIZE))
                return CL_MEM_OBJECT_ALLOCATION_FAILURE;
            used += static_cast<std::int64_t>(size);
            state().counts["pinned"] +=
                (flags & CL_MEM_ALLOC_HOST_PTR) != 0 ? static_cast<long>(size) : 0;
            buffer.bytes = host != nullptr ? std::string(static_cast<char*>(host), size)
                                           : std::string(size, '?');
            buffer.host = (flags & CL_MEM_USE_HOST_PTR) != 0 ? static_cast<char*>(host) : nullptr;
            buffer.answers.set(CL_MEM_SIZE, size);
            return CL_SUCCESS;
        });
    };
    table.clCreateSubBuffer = [](cl_mem whole, cl_mem_flags, cl_buffer_create_type,
                                 const void* region, cl_int* code) {
        return create<cl_mem>("clCreateSubBuffer", whole, code, [&](Object& part) {
            const auto [origin, size] = *static_cast<const cl_buffer_region*>(region);
            part.data = part.parent->data + origin;
            part.host = part.parent->host != nullptr ? part.parent->host + origin : nullptr;
            part.answers.set(CL_MEM_SIZE, size);
            return CL_SUCCESS;
        });
    };
    table.clEnqueueReadBuffer = [](cl_command_queue queue, cl_mem buffer, cl_bool blocking,
                                   size_t at, size_t size, void* host, cl_uint count,
                                   const cl_event* waits, cl_event* event) {
        FAKE_CALL(clEnqueueReadBuffer);
        return enqueue({queue, count, waits, event, blocking},
                       {CL_COMMAND_READ_BUFFER, {{object(buffer), at, size, false}}, [=] {
                            std::memcpy(host, use(buffer) + at, size);
                        }});
    };
    table.clEnqueueWriteBuffer = [](cl_command_queue queue, cl_mem buffer, cl_bool blocking,
                                    size_t at, size_t size, const void* host, cl_uint count,
                                    const cl_event* waits, cl_event* event) {
        FAKE_CALL(clEnqueueWriteBuffer);
        return enqueue({queue, count, waits, event, blocking},
                       {CL_COMMAND_WRITE_BUFFER, {{object(buffer), at, size, true}}, [=] {
                            std::memcpy(use(buffer) + at, host, size);
                        }});
    };
    table.clEnqueueCopyBuffer = [](cl_command_queue queue, cl_mem from, cl_mem to, size_t from_at,
                                   size_t to_at, size_t size, cl_uint count, const cl_event* waits,
                                   cl_event* event) {
        FAKE_CALL(clEnqueueCopyBuffer);
        return enqueue({queue, count, waits, event},
                       {CL_COMMAND_COPY_BUFFER,
                        {{object(from), from_at, size, false}, {object(to), to_at, size, true}},
                        [=] { std::memcpy(use(to) + to_at, use(from) + from_at, size); }});
    };
    table.clEnqueueFillBuffer = [](cl_command_queue queue, cl_mem buffer, const void* pattern,
                                   size_t each, size_t at, size_t size, cl_uint count,
                                   const cl_event* waits, cl_event* event) {
        FAKE_CALL(clEnqueueFillBuffer);
        const auto work = [=, kept = std::string(static_cast<const char*>(pattern), each)] {
            for (std::size_t done = 0; done < size; done += each)
                kept.copy(use(buffer) + at + done, each);
        };
        return enqueue({queue, count, waits, event},
                       {CL_COMMAND_FILL_BUFFER, {{object(buffer), at, size, true}}, work});
    };
    table.clEnqueueReadBufferRect = move_rect<void>;
    table.clEnqueueWriteBufferRect = move_rect<const void>;
    table.clEnqueueMapBuffer = map_buffer;
    table.clEnqueueUnmapMemObject = unmap_buffer;
}

} // namespace fake
