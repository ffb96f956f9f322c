// Reductions and scans.
#include "algorithm/checks.hpp"
#include "algorithm/plan.hpp"
#include "clinch_groups_reduce_cl.hpp"
#include "clinch_groups_scan_cl.hpp"
#include "clinch_serial_reduce_cl.hpp"
#include "clinch_serial_scan_cl.hpp"
#include "compile/types.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace clinch::detail {
namespace algorithm {
namespace {

BuildOptions options_for(const TypeInfo& element, const Combiner& how, Caller caller) {
    // Signed sums may not overflow in OpenCL C, and unsigned ones give the same bits.
    const bool floating = is_floating(element);
    const TypeInfo& type =
        how.built_in == Op::sum && !floating ? unsigned_type(element.size) : element;
    BuildOptions options;
    if (type.base == Base::f64)
        options.declare<double>(caller);
    auto macros = fmt::format(
        "#define T {}\n#define BITS {}\n#define IDENTITY {}\n#define BUILT_IN {:d}\n", type.name,
        unsigned_type(type.size).name, literal(type, how.identity.data()), bool(how.built_in));
    if (!how.built_in)
        define_expression(options, "OPERATION", how.expression, caller);
    else if (how.built_in == Op::sum)
        macros += "#define OPERATION a + b";
    else
        macros += fmt::format("#define OPERATION {}{}(a, b)", floating ? "f" : "",
                              how.built_in == Op::min ? "min" : "max");
    options.preamble(macros, caller);
    return options;
}

Shape scan_shape(Method method, const TypeInfo& type) {
    const bool wide = type.size == 8;
    if (method == Method::serial)
        return {.width = wide ? 8U : 16U};
    if (method == Method::groups)
        return {.rows = 7, .width = wide ? 2U : 4U};
    // Each tile waits for the ones before it, so they are as large as 48 KiB of local memory allow.
    return {.rows = wide ? 23U : 47U, .width = wide ? 2U : 4U};
}

// The built-in operations use no tile, and take four vectors at a time.
Shape reduce_shape(Method method, const TypeInfo& type, const Combiner& how) {
    Shape shape = scan_shape(method, type);
    if (how.built_in)
        shape.rows = 4 * shape.width;
    return shape;
}

// Folding the totals of the spans here spares a launch. They hold no NaN unless they are sums.
void fold_on_host(const Buffer<cl_uchar>& totals, Base base, Op op, void* result, Caller caller) {
    with_scalar(base, [&]<class T>(T) {
        if constexpr (Number<T>) {
            using Sum = std::conditional_t<std::is_integral_v<T>, std::uint64_t, T>;
            T all = identity_of<T>(op);
            for (const T part : totals.as<T>().download(caller))
                all = op == Op::sum ? static_cast<T>(static_cast<Sum>(all) + static_cast<Sum>(part))
                      : op == Op::min ? std::min(all, part)
                                      : std::max(all, part);
            std::memcpy(result, &all, sizeof all);
        }
    });
}

// The entries in look_back.h's tree of four levels, each with a word for every 4 bytes.
std::size_t board_size(std::size_t tiles, const TypeInfo& type) {
    std::size_t entries = 0;
    for (unsigned level = 0; level < 4; ++level)
        entries += (tiles >> (5 * level)) + 1;
    return entries * divide_up(type.size, 4);
}

} // namespace
} // namespace algorithm

void reduce(const Array& in, const Combiner& how, void* result, Caller caller) {
    using namespace algorithm;
    const std::size_t n = in.size(), size = in.type->size;
    check_length("reduce", in, caller);
    const BuildOptions options = options_for(*in.type, how, caller);
    if (n == 0) {
        std::memcpy(result, how.identity.data(), size);
        return;
    }
    check_type("reduce", in, caller);
    Plan plan(in, caller);
    const auto shape = [&] { return reduce_shape(plan.method(), *in.type, how); };
    const Kernel kernel = plan.prepare([&] {
        return plan.kernel(
            plan.build(clinch_serial_reduce_cl, clinch_groups_reduce_cl, shape(), options),
            "reduce");
    });
    const Spans spans = plan.split(n, size, shape());
    auto totals = plan.temporary(spans.count * size);
    plan.launch(kernel, spans.count, in.bytes, totals, n, spans.length);
    if (how.built_in) {
        fold_on_host(totals, in.type->base, *how.built_in, result, caller);
        return;
    }
    if (spans.count > 1) {
        const auto parts = std::exchange(totals, plan.temporary(size));
        plan.launch(kernel, 1, parts, totals, spans.count, spans.count);
    }
    totals.read({static_cast<cl_uchar*>(result), size}, 0, caller);
}

void scan(const Array& in, const Array& out, const Combiner& how, bool inclusive, Caller caller) {
    using namespace algorithm;
    const char* name = inclusive ? "inclusive_scan" : "exclusive_scan";
    const std::size_t n = in.size(), size = in.type->size;
    check_length(name, in, caller);
    check_room(name, n, out, caller);
    in_place(name, in, out, caller);
    const BuildOptions options = options_for(*in.type, how, caller);
    if (n == 0)
        return;
    check_type(name, in, caller);
    Plan plan(in, caller);
    const auto shape = [&] { return scan_shape(plan.method(), *in.type); };
    const auto run = [&](const Kernel& kernel, Spans spans, const auto& carries) {
        plan.launch(kernel, spans.count, in.bytes, out.bytes, carries, n, spans.length,
                    inclusive ? 1U : 0U);
    };
    const auto build = [&] {
        return plan.build(clinch_serial_scan_cl, clinch_groups_scan_cl, shape(), options);
    };
    if (plan.method() == Method::warps) {
        const std::size_t tiles = divide_up(n, shape().tile());
        run(plan.kernel(build(), "scan"), {tiles, shape().tile()},
            plan.zeroed<cl_ulong>(tiles > 1 ? board_size(tiles, *in.type) : 0));
        return;
    }
    const auto [reducer, scanner] = plan.prepare([&] {
        const Program program = build();
        return std::pair(plan.kernel(program, "reduce"), plan.kernel(program, "scan"));
    });
    const Spans spans = plan.split(n, size, shape());
    const auto totals = plan.temporary((spans.count - 1) * size);
    if (spans.count > 1)
        plan.launch(reducer, spans.count - 1, in.bytes, totals, n, spans.length);
    run(scanner, spans, totals);
}

} // namespace clinch::detail
