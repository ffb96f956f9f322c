#include "algorithm/plan.hpp"

#include "driver/fail.hpp"

#include <algorithm>
#include <bit>

namespace clinch::detail::algorithm {
namespace {

Method method_for(const Device& device, Caller caller) {
    static const std::string wanted = lower(environment("CLINCH_ALGORITHMS"));
    if (!wanted.empty() && wanted != "serial" && wanted != "groups")
        refuse(CL_INVALID_VALUE, caller, "CLINCH_ALGORITHMS is '{}'; it may be serial or groups",
               wanted);
    constexpr std::uint64_t needed_local_memory = 32 << 10;
    if (wanted == "serial" || (wanted.empty() && device.kind() == DeviceKind::cpu) ||
        device.max_work_item_sizes()[0] < Shape().group ||
        device.max_work_group_size() < Shape().group || device.local_memory() < needed_local_memory)
        return Method::serial;
    // From this generation on, a work-item that waits cannot starve the one that it waits for.
    constexpr cl_uint volta = 7;
    if (wanted.empty() && device.has_extension("cl_nv_device_attribute_query") &&
        device.has_extension("cl_nv_compiler_options") &&
        device.try_info<CL_DEVICE_COMPUTE_CAPABILITY_MAJOR_NV>().value_or(0) >= volta)
        return Method::warps;
    return Method::groups;
}

} // namespace

Plan::Plan(const Array& first, Caller caller)
    : engine_(first.bytes.queue(caller)), caller_(caller),
      method_(method_for(engine_.device(), caller)) {}

Program Plan::build(const Embedded& serial, const Embedded& groups, Shape shape,
                    BuildOptions options) const {
    options.preamble(
        fmt::format("#define WARPS {:d}\n#define GROUP {}\n#define ROWS {}\n#define WIDTH {}",
                    method_ == Method::warps, method_ == Method::serial ? 1 : shape.group,
                    shape.rows, shape.width),
        caller_);
    // Some drivers print the number of warnings.
    options.flag("-w", caller_);
    const Embedded& files = method_ == Method::serial ? serial : groups;
    return engine_.build(files.source(files.files.front().name, caller_), options, caller_);
}

Kernel Plan::kernel(const Program& program, std::string_view name) {
    Kernel kernel = program.kernel(name, caller_);
    // NVIDIA runs larger groups than it reports.
    if (method_ == Method::groups)
        too_large_ |= kernel.limits().max_group_size < kernel.limits().required_group[0];
    return kernel;
}

Spans Plan::split(std::size_t n, std::size_t element_size, Shape shape) const {
    const std::size_t units = std::max(engine_.device().compute_units(), 1U);
    std::size_t step = shape.tile();
    std::size_t most = std::min<std::size_t>(units * 4, 1024);
    if (method_ == Method::serial) {
        // With less than this for a core, waking it costs more than it saves.
        constexpr std::size_t least_bytes = 256 << 10;
        step = 64;
        most = std::clamp<std::size_t>(n / divide_up(least_bytes, element_size), 1, units);
    }
    const std::size_t length = divide_up(divide_up(n, most), step) * step;
    return {divide_up(n, length), length};
}

const TypeInfo& unsigned_type(std::size_t size) {
    static constexpr std::array types{&type_of<cl_uchar>, &type_of<cl_ushort>, &type_of<cl_uint>,
                                      &type_of<cl_ulong>};
    return *types.at(static_cast<std::size_t>(std::countr_zero(size)));
}

} // namespace clinch::detail::algorithm
