#include "algorithm/plan.hpp"

#include "algorithm/expression.hpp"
#include "driver/fail.hpp"

#include <algorithm>
#include <bit>

namespace clinch::inline v1::detail::algorithm {
namespace {

Method method_for(const Device& device, Caller caller) {
    static const std::string wanted = lower(environment("CLINCH_ALGORITHMS"));
    if (!wanted.empty() && wanted != "serial" && wanted != "groups")
        refuse(CL_INVALID_VALUE, caller, "CLINCH_ALGORITHMS is '{}'; it may be serial or groups",
               wanted);
    constexpr std::uint64_t needed_local_memory = 32 << 10;
    if (wanted == "serial" || (wanted.empty() && device.kind() == DeviceKind::cpu) ||
        device.max_work_item_sizes()[0] < usual_group ||
        device.max_work_group_size() < usual_group || device.local_memory() < needed_local_memory)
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
      method_(method_for(engine_.device(), caller)), length_(first.size()) {}

Program Plan::build(const Embedded& serial, const Embedded& groups, Shape shape,
                    Prelude prelude) const {
    check_loops(prelude.text, engine_.device(), caller_);
    const auto scanned =
        short_spans() ? fmt::format("(get_num_groups(0) > {})", few_short_spans) : "false";
    BuildOptions& options = prelude.types;
    options.preamble(
        fmt::format("{}#define WARPS {:d}\n#define GROUP {}\n#define ROWS {}\n#define WIDTH {}\n"
                    "#define SCANNED {}",
                    prelude.text, method_ == Method::warps, shape.group, shape.rows, shape.width,
                    scanned),
        caller_);
    // Some drivers print the number of warnings.
    options.flag("-w", caller_);
    const Embedded& files = method_ == Method::serial ? serial : groups;
    return engine_.build(files.source(files.files.front().name, caller_), options, caller_);
}

Kernel Plan::kernel(const Program& program, std::string_view name) {
    Kernel kernel = program.kernel(name, caller_).as_written();
    // NVIDIA runs larger groups than it reports.
    if (method_ == Method::groups)
        too_large_ |= kernel.limits().max_group_size < kernel.limits().required_group[0];
    return kernel;
}

Spans Plan::split(std::size_t n, Shape shape) const {
    const std::size_t units = std::max(engine_.device().compute_units(), 1U);
    const std::size_t wanted =
        method_ == Method::serial
            ? std::clamp<std::size_t>(n / divide_up(least_bytes_for_a_core, shape.cost), 1, units)
            : wanted_groups(units);
    const std::size_t tiles = divide_up(divide_up(n, wanted), shape.tile());
    const std::size_t length =
        (short_spans() ? std::min(tiles, short_span_tiles) : tiles) * shape.tile();
    const std::size_t count = divide_up(n, length);
    return {count, length, short_spans() && count > few_short_spans};
}

const TypeInfo& unsigned_type(std::size_t size) {
    static constexpr std::array types{&type_of<cl_uchar>, &type_of<cl_ushort>, &type_of<cl_uint>,
                                      &type_of<cl_ulong>};
    return *types.at(static_cast<std::size_t>(std::countr_zero(size)));
}

} // namespace clinch::inline v1::detail::algorithm
