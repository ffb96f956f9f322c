// Reductions and scans.
#include "algorithm/checks.hpp"
#include "algorithm/expression.hpp"
#include "algorithm/plan.hpp"
#include "clinch_groups_reduce_cl.hpp"
#include "clinch_groups_scan_cl.hpp"
#include "clinch_serial_reduce_cl.hpp"
#include "clinch_serial_scan_cl.hpp"
#include "compile/types.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>

namespace clinch::inline v1::detail {
namespace algorithm {
namespace {

// For kernels that read elements of type `in` and combine them as `out`.
Prelude prelude_for(const TypeInfo& in, const TypeInfo& out, const Combiner& how, Caller caller) {
    // Signed sums may not overflow in OpenCL C, and unsigned ones give the same bits.
    const bool floating = is_floating(out);
    const TypeInfo& type = how.built_in == Op::sum && !floating ? unsigned_type(out.size) : out;
    const TypeInfo& element = in.size == out.size ? type : in;
    Prelude prelude;
    if (type.base == Base::f64)
        prelude.types.declare<double>(caller);
    std::string operation = "clinch_expression(a, b)";
    if (!how.built_in)
        prelude.text = function_of(
            how.expression, std::array{Operand{"a", &type}, Operand{"b", &type}}, &type, caller);
    else if (how.built_in == Op::sum)
        operation = "a + b";
    else
        operation =
            fmt::format("{}{}(a, b)", floating ? "f" : "", how.built_in == Op::min ? "min" : "max");
    const bool rounds = floating && how.built_in != Op::min && how.built_in != Op::max;
    prelude.text += fmt::format(
        "#define X {}\n#define T {}\n#define BITS {}\n#define OPERATION {}\n"
        "#define BUILT_IN {:d}\n#define FILLER {}\n#define ROUNDS {:d}\n#define CHAIN {}\n",
        element.name, type.name, unsigned_type(type.size).name, operation, how.built_in.has_value(),
        how.built_in ? literal(type, how.start.data()) : "1", rounds, chain_length);
    return prelude;
}

cl_ulong start_argument(const Combiner& how) { return std::bit_cast<cl_ulong>(how.start); }

// In halves, for the reason that cascade.h gives. The built-in operations commute.
template <class T, class Combine>
T fold_halves(std::vector<T> parts, Combine combine) {
    for (std::size_t count = parts.size(); count > 1; count = divide_up(count, 2))
        for (std::size_t i = 0; i < count / 2; ++i)
            parts[i] = combine(parts[i], parts[divide_up(count, 2) + i]);
    return parts[0];
}

// Folding the totals of the spans here spares a launch. They hold no NaN unless they are sums.
void fold_on_host(const Buffer<cl_uchar>& totals, Base base, Op op, void* result, Caller caller) {
    with_scalar(base, [&]<class T>(T) {
        if constexpr (Number<T>) {
            using Sum = std::conditional_t<std::is_integral_v<T>, std::uint64_t, T>;
            const T all = fold_halves(totals.as<T>().download(caller), [op](T a, T b) {
                return op == Op::sum   ? static_cast<T>(static_cast<Sum>(a) + static_cast<Sum>(b))
                       : op == Op::min ? std::min(a, b)
                                       : std::max(a, b);
            });
            std::memcpy(result, &all, sizeof all);
        }
    });
}

void scan_in_one_pass(Plan& plan, const Array& in, const Array& out, const Combiner& how,
                      Prelude prelude, cl_uint inclusive) {
    // Four levels of look_back.h's tree serve 2^20 tiles. It starts a cache line after the ticket
    // counter, and an entry has a word for every 4 bytes.
    constexpr std::size_t levels = 4, tree_offset = 16;
    const Shape shape = plan.fit(scan_shape(Method::warps, out.type->size), light_rows.scan);
    const std::size_t tiles = divide_up(in.size(), shape.tile());
    std::size_t words = tree_offset;
    for (std::size_t level = 0; level < levels; ++level)
        words += ((tiles >> (5 * level)) + 1) * divide_up(out.type->size, 4);
    prelude.text += fmt::format("#define LEVELS {}\n#define TREE_OFFSET {}\n", levels, tree_offset);
    const Program program =
        plan.build(clinch_serial_scan_cl, clinch_groups_scan_cl, shape, std::move(prelude));
    plan.launch(plan.kernel(program, "scan"), tiles, in, out,
                plan.zeroed<cl_ulong>(tiles > 1 ? words : 0), in.size(), start_argument(how),
                inclusive);
}

void scan_by_spans(Plan& plan, const Array& in, const Array& out, const Combiner& how,
                   const Prelude& prelude, cl_uint inclusive) {
    const auto shape = [&] { return scan_shape(plan.method(), out.type->size); };
    const auto [reducer, scanner] = plan.prepare([&] {
        const Program program =
            plan.build(clinch_serial_scan_cl, clinch_groups_scan_cl, shape(), prelude);
        return std::pair(plan.kernel(program, "reduce"), plan.kernel(program, "scan"));
    });
    const std::size_t n = in.size();
    const Spans spans = plan.split(n, shape());
    const Array totals(plan.temporary((spans.count - 1) * out.type->size), *out.type);
    if (spans.count > 1)
        plan.launch(reducer, spans.count - 1, in, totals, n, spans.length, start_argument(how), 0U);
    if (spans.many)
        scan(totals, totals, how, true, plan.caller());
    plan.launch(scanner, spans.count, in, out, totals, n, spans.length, start_argument(how),
                inclusive);
}

} // namespace
} // namespace algorithm

void reduce(const Array& in, const Combiner& how, const TypeInfo& type, void* result,
            Caller caller) {
    using namespace algorithm;
    check_length("reduce", in, caller);
    check_readable("reduce", "input", in, caller);
    const Prelude prelude = prelude_for(*in.type, type, how, caller);
    if (in.size() == 0) {
        std::memcpy(result, how.start.data(), type.size);
        return;
    }
    check_type("reduce", in, caller);
    Plan plan(in, caller);
    const auto shape = [&] {
        return plan.fit(reduce_shape(plan.method(), in.type->size, how.built_in.has_value()),
                        how.built_in ? light_rows.built_in_reduce : light_rows.scan);
    };
    const Kernel kernel = plan.prepare([&] {
        return plan.kernel(
            plan.build(clinch_serial_reduce_cl, clinch_groups_reduce_cl, shape(), prelude),
            "reduce");
    });
    // A user's operation goes on over its own totals, and the last launch puts the start in front.
    Array parts = in;
    do {
        const Spans spans = plan.split(parts.size(), shape());
        const Array totals(plan.temporary(spans.count * type.size), type);
        plan.launch(kernel, spans.count, parts, totals, parts.size(), spans.length,
                    start_argument(how), cl_uint{spans.count == 1});
        parts = totals;
    } while (!how.built_in && parts.size() > 1);
    if (how.built_in)
        fold_on_host(parts.bytes, type.base, *how.built_in, result, caller);
    else
        parts.bytes.read({static_cast<cl_uchar*>(result), type.size}, 0, caller);
}

void scan(const Array& in, const Array& out, const Combiner& how, bool inclusive, Caller caller) {
    using namespace algorithm;
    const char* name = inclusive ? "inclusive_scan" : "exclusive_scan";
    check_length(name, in, caller);
    check_room(name, in.size(), out, caller);
    check_readable(name, "input", in, caller);
    check_writable(name, "output", out, caller);
    in_place(name, in, out, caller);
    Prelude prelude = prelude_for(*in.type, *out.type, how, caller);
    if (in.size() == 0)
        return;
    check_type(name, out, caller);
    Plan plan(in, caller);
    if (plan.method() == Method::warps)
        scan_in_one_pass(plan, in, out, how, std::move(prelude), inclusive);
    else
        scan_by_spans(plan, in, out, how, prelude, inclusive);
}

} // namespace clinch::inline v1::detail
