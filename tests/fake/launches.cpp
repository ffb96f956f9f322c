// The fake's launches. It knows these kernels by name:
//   increment(data)                  data[i] += 1
//   stir(data, by)                   data[i] = data[i] * 3 + by
//   blend...(data, other, by)        data[i] = data[i] * 5 + other[i] + by
//   fault(...)                       fails with CL_OUT_OF_RESOURCES
//   stall(...)                       if deferred, waits while the count "stall" is set
//   toil...(data, other, weight)     data[i] += 1, in the time that `toil_time` gives; as
//                                    toil_rounding, it adds 2 if its pointers are `restrict`, and
//                                    as toil_narrow if its groups are 8 wide too
// their entries, which have an offset for each global pointer at the end; their variants, which do
// the same as they; and the kernel with which Clinch compares results.
#include "commands.hpp"

#include <algorithm>
#include <array>

namespace fake {
namespace {

constexpr std::string_view entry_prefix = "clinch_entry_", variant_prefix = "clinch_variant_";

std::string own_name(const Object& kernel) {
    for (const std::string_view prefix : {entry_prefix, variant_prefix})
        if (kernel.bytes.starts_with(prefix))
            return kernel.bytes.substr(prefix.size());
    return kernel.bytes;
}

bool is_restricted(const Object& kernel) { return kernel.parent->bytes.contains("__restrict"); }

bool points_to(const Object& kernel, size_t index, cl_uint space) {
    return kernel.parameters[index].get<cl_uint>(CL_KERNEL_ARG_ADDRESS_QUALIFIER) == space;
}

size_t offset_of(const Object& kernel, size_t index) {
    if (!kernel.bytes.starts_with(entry_prefix) ||
        !points_to(kernel, index, CL_KERNEL_ARG_ADDRESS_GLOBAL))
        return 0;
    size_t place = kernel.parameters.size();
    for (size_t i = index; i < kernel.parameters.size(); ++i)
        if (points_to(kernel, i, CL_KERNEL_ARG_ADDRESS_GLOBAL))
            --place;
    return reinterpret_cast<std::uintptr_t>(kernel.arguments.at(place));
}

std::vector<Use> uses_of(const Object& kernel, size_t words) {
    std::vector<Use> uses;
    for (std::size_t i = 0; i < kernel.parameters.size(); ++i) {
        const bool global = points_to(kernel, i, CL_KERNEL_ARG_ADDRESS_GLOBAL);
        Object* buffer = kernel.arguments[i];
        if ((!global && !points_to(kernel, i, CL_KERNEL_ARG_ADDRESS_CONSTANT)) ||
            buffer == nullptr || !buffer->answers.contains(CL_MEM_SIZE))
            continue;
        const bool writes =
            global && kernel.parameters[i].get<cl_bitfield>(CL_KERNEL_ARG_TYPE_QUALIFIER) == 0;
        if (state().settings.keeps_bytes_apart)
            uses.push_back({buffer, offset_of(kernel, i), words * sizeof(cl_uint), writes});
        else
            uses.push_back({buffer, 0, buffer->answers.get<size_t>(CL_MEM_SIZE), writes});
    }
    return uses;
}

// Finds an argument's words when the kernel runs.
auto words_of(const Object& kernel, size_t index) {
    return [buffer = kernel.arguments.at(index), offset = offset_of(kernel, index)] {
        return reinterpret_cast<cl_uint*>(use(buffer) + offset);
    };
}

// The work of a kernel that sets each word of its first argument to `next(word, index)`.
template <class Next>
std::function<void()> each_word(const Object& kernel, size_t first, size_t count, Next next) {
    return [=, words = words_of(kernel, 0)] {
        cl_uint* data = words();
        for (size_t i = first; i < first + count; ++i)
            data[i] = next(data[i], i);
    };
}

Job job_of(Object& kernel, size_t first, size_t count, size_t width) {
    const std::string name = own_name(kernel);
    Job job{CL_COMMAND_NDRANGE_KERNEL};
    job.kernel = &kernel;
    if (state().settings.deferred)
        job.uses = uses_of(kernel, first + count);
    if (name == "increment")
        job.work = each_word(kernel, first, count, [](cl_uint word, size_t) { return word + 1; });
    else if (name == "stir")
        job.work =
            each_word(kernel, first, count, [by = kernel.numbers.at(1)](cl_uint word, size_t) {
                return (word * 3) + by;
            });
    else if (name.starts_with("blend"))
        job.work = each_word(kernel, first, count,
                             [other = words_of(kernel, 1), by = kernel.numbers.at(2)](
                                 cl_uint word, size_t i) { return (word * 5) + other()[i] + by; });
    else if (name.starts_with("toil"))
        job.work = each_word(kernel, first, count,
                             [by = is_restricted(kernel) && (name == "toil_rounding" ||
                                                             (name == "toil_narrow" && width == 8))
                                       ? 2U
                                       : 1U](cl_uint word, size_t) { return word + by; });
    else if (name == "clinch_compare")
        job.work = [a = words_of(kernel, 0), b = words_of(kernel, 1), flags = words_of(kernel, 3),
                    bytes = reinterpret_cast<std::uintptr_t>(kernel.arguments.at(2)),
                    entrant = kernel.numbers.at(4), not_zero = kernel.numbers.at(5),
                    start = reinterpret_cast<std::uintptr_t>(kernel.arguments.at(6)) /
                            sizeof(cl_uint)] {
            flags()[entrant] |= std::memcmp(a() + start, b(), bytes) != 0 ? 1U : 0U;
            flags()[not_zero] |= *b();
        };
    else if (name == "fault")
        job.outcome = CL_OUT_OF_RESOURCES;
    else if (name == "stall" && state().settings.deferred)
        job.work = [] { wait_until([] { return state().counts["stall"] == 0; }); };
    return job;
}

// Of a work-item. A launch with a weight below 10 is quickest in groups of 256, and a heavier one
// in groups of 8; each is slowest in the other's. `restrict` halves the time.
long toil_time(const Object& kernel, const size_t* group) {
    const long weight = kernel.numbers.at(2);
    const size_t width = group != nullptr ? group[0] : 0;
    const size_t best = weight < 10 ? 256 : 8, worst = weight < 10 ? 8 : 256;
    return weight *
           (width == best    ? 1
            : width == worst ? 15
                             : 4) *
           (is_restricted(kernel) ? 50 : 100);
}

cl_int launch(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions, const size_t* offset,
              const size_t* size, const size_t* group, cl_uint count, const cl_event* waits,
              cl_event* event) {
    FAKE_CALL(clEnqueueNDRangeKernel);
    if (const cl_int code = object(queue)->device->errors["launch_error"])
        return code;
    if (state().counts["refuse_variants"] != 0 && object(kernel)->bytes.starts_with(variant_prefix))
        return CL_OUT_OF_RESOURCES;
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
    state().counts["items"] += static_cast<std::int64_t>(items);
    if (auto& largest = state().counts["largest_offset"]; offset != nullptr)
        largest = std::max(
            largest, static_cast<std::int64_t>(*std::max_element(offset, offset + dimensions)));
    Job job = job_of(*object(kernel), offset != nullptr ? offset[0] : 0, size[0],
                     group != nullptr ? group[0] : 0);
    const bool toils = own_name(*object(kernel)).starts_with("toil");
    job.nanoseconds = static_cast<long>(items) * (toils ? toil_time(*object(kernel), group) : 1);
    state().counts["restricted"] = is_restricted(*object(kernel)) ? 1 : 0;
    return enqueue({queue, count, waits, event}, std::move(job));
}

} // namespace

void add_launch_functions(cl_icd_dispatch& table) {
    table.clSetKernelArg = [](cl_kernel kernel, cl_uint index, size_t size, const void* value) {
        FAKE_CALL(clSetKernelArg);
        Object*& argument = object(kernel)->arguments.at(index);
        argument = nullptr;
        if (value != nullptr && size == sizeof(void*))
            std::memcpy(static_cast<void*>(&argument), value, size);
        if (value != nullptr && size == sizeof(cl_uint))
            std::memcpy(&object(kernel)->numbers.at(index), value, size);
        return CL_SUCCESS;
    };
    table.clEnqueueNDRangeKernel = launch;
}

} // namespace fake
