#include "algorithm/plan.hpp"

#include "algorithm/faults.hpp"
#include "algorithm/writer.hpp"
#include "driver/fail.hpp"

#include <algorithm>

namespace clinch::inline v1::detail::algorithm {
namespace {

// From this generation on, a work-item that waits cannot starve the one that it waits for.
bool has_independent_warps(const Device& device) {
    constexpr cl_uint volta = 7;
    if (device.kind() >= DeviceKind::cpu)
        return false;
    // Asking takes a tenth of a short call. The handle of a GPU is never another's.
    thread_local std::pair<cl_device_id, bool> last;
    if (last.first != device.native())
        last = {device.native(),
                device.has_extension("cl_nv_device_attribute_query") &&
                    device.has_extension("cl_nv_compiler_options") &&
                    device.try_info<CL_DEVICE_COMPUTE_CAPABILITY_MAJOR_NV>().value_or(0) >= volta};
    return last.second;
}

Method method_for(const Device& device, Primitive primitive, std::size_t size, Caller caller) {
    static const std::string wanted = lower(environment("CLINCH_ALGORITHMS"));
    if (!wanted.empty() && wanted != "serial" && wanted != "groups")
        refuse(CL_INVALID_VALUE, caller, "CLINCH_ALGORITHMS is '{}'; it may be serial or groups",
               wanted);
    const bool folds = primitive == Primitive::reduce || primitive == Primitive::scan;
    if (wanted == "serial" || (wanted.empty() && device.kind() == DeviceKind::cpu) ||
        device.max_work_item_sizes()[0] < usual_group ||
        device.max_work_group_size() < usual_group || device.local_memory() < least_local_memory ||
        (folds && size > largest_in_a_tile))
        return Method::serial;
    return wanted.empty() && has_independent_warps(device) ? Method::warps : Method::groups;
}

} // namespace

bool has_long_spans(const Device& device, Caller caller) {
    return device.kind() == DeviceKind::cpu &&
           method_for(device, Primitive::assign, 1, caller) == Method::serial;
}

Plan::Plan(const Recipe& recipe, const Request& request, std::initializer_list<Macro> macros)
    : recipe_(recipe), short_spans_(recipe.queue.device().kind() == DeviceKind::software),
      method_(method_for(recipe.queue.device(), request.primitive, request.burden.size,
                         recipe.call.caller)) {
    build(request, macros);
    // NVIDIA runs larger groups than it reports, so warps are not asked.
    if (method_ == Method::groups && !fits_device()) {
        method_ = Method::serial;
        build(request, macros);
    }
}

void Plan::build(const Request& request, std::initializer_list<Macro> macros) {
    const Caller caller = recipe_.call.caller;
    const Embedded& files = method_ == Method::serial ? request.serial : request.groups;
    Burden burden = request.burden;
    if (faults_of(recipe_.queue.device()).loses_small_values) // lanes of a struct may have padding
        burden.can_widen = burden.is_lanewise = false;
    shape_ = shape_for(request.primitive, method_, burden, request.length);
    const auto make = [&] {
        BuildOptions options = write_recipe(recipe_, method_, shape_.width);
        for (const Macro& macro : macros)
            options.define(macro.name,
                           macro.text.empty() ? std::to_string(macro.number) : macro.text, caller);
        options.preamble(
            fmt::format("#define WARPS {:d}\n#define GROUP {}\n#define ROWS {}\n#define WIDTH {}\n"
                        "#define LIGHT {:d}\n#define SHORT_SPANS {:d}\n#define FEW_SPANS "
                        "{}\n#define CHAIN {}",
                        method_ == Method::warps, shape_.group, shape_.rows, shape_.width,
                        request.burden.weight <= heaviest_unrolled, short_spans_, few_short_spans,
                        chain_length),
            caller);
        return Engine(recipe_.queue)
            .build(files.source(files.files.front().name, caller), options, caller);
    };
    std::string key;
    key.reserve(recipe_.key.size() + 160);
    extend(key, &files, method_, shape_.group, shape_.rows, shape_.width);
    for (const Macro& macro : macros) {
        extend(key, macro.number);
        extend_by_text(key, macro.text);
    }
    program_ = Program::remembered(recipe_.queue, key += recipe_.key, std::ref(make), caller);
}

bool Plan::fits_device() const {
    return std::ranges::all_of(program_.kernel_names(), [&](const std::string& name) {
        return program_.kernel(name, recipe_.call.caller).limits().max_group_size >= shape_.group;
    });
}

Spans Plan::split(std::size_t n, const Shape& shape, std::size_t most) const {
    const std::size_t units = std::max(recipe_.queue.device().compute_units(), 1U);
    const std::size_t wanted =
        method_ == Method::serial
            ? std::clamp<std::size_t>(n / divide_up(least_bytes_for_a_core, shape.cost), 1, units)
            : groups_for_a_unit * units;
    const std::size_t tiles = divide_up(divide_up(n, std::min(wanted, most)), shape.tile());
    const std::size_t length =
        (short_spans_ ? std::min(tiles, short_span_tiles) : tiles) * shape.tile();
    const std::size_t count = divide_up(n, length);
    return {count, length, short_spans_ && count > few_short_spans};
}

Spans Plan::tiles(std::size_t n) const {
    return method_ == Method::serial ? split(n) : Spans{divide_up(n, shape_.tile()), shape_.tile()};
}

void Plan::launch_with(const Kernel& kernel, std::size_t groups, std::span<Arg> all,
                       std::size_t own) const {
    const Call& call = recipe_.call;
    const Launch range(groups * shape_.group, call.caller);
    if (!recipe_.has_checks) {
        kernel(range, std::span<const Arg>(all));
        return;
    }
    const Buffer<cl_long> report(recipe_.queue, 3, {}, call.caller);
    all[all.size() - own - 1] = to_arg(report);
    kernel.reporting(report,
                     fmt::format("{}: position {{}} is out of range for {{}} elements", call.name),
                     call.caller)(range, std::span<const Arg>(all));
}

} // namespace clinch::inline v1::detail::algorithm
