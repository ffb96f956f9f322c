#include "algorithm/checks.hpp"
#include "algorithm/expression.hpp"
#include "algorithm/plan.hpp"
#include "clinch_groups_copy_if_cl.hpp"
#include "clinch_serial_copy_if_cl.hpp"

#include <numeric>

namespace clinch::inline v1::detail {

std::pair<Buffer<cl_uchar>, std::size_t> copy_if(const Array& in, const std::optional<Array>& out,
                                                 std::string_view condition, BuildOptions declared,
                                                 Caller caller) {
    using namespace algorithm;
    const std::size_t n = in.size(), size = in.type->size;
    check_length("copy_if", in, caller);
    check_readable("copy_if", "input", in, caller);
    if (out)
        check_writable("copy_if", "output", *out, caller);
    const Prelude prelude{
        std::move(declared),
        function_of(condition, std::array{Operand{"x", in.type}}, nullptr, caller)};
    if (n == 0)
        return {in.bytes, 0};
    check_type("copy_if", in, caller);

    Plan plan(in, caller);
    const auto shape = [&] {
        return plan.fit(copy_if_shape(plan.method(), size), light_rows.copy_if);
    };
    const auto [count, copy] = plan.prepare([&] {
        const Program program =
            plan.build(clinch_serial_copy_if_cl, clinch_groups_copy_if_cl, shape(), prelude);
        return std::pair(plan.kernel(program, "count"), plan.kernel(program, "copy"));
    });
    const Spans spans = plan.split(n, shape());
    const auto counts = plan.temporary<cl_uint>(spans.count);
    plan.launch(count, spans.count, in, counts, n, spans.length);
    const auto each = counts.download(caller);
    const std::size_t kept = std::accumulate(each.begin(), each.end(), std::size_t{0});
    if (out)
        check_room("copy_if", kept, *out, caller);

    const bool direct = out && !in.bytes.overlap(out->bytes);
    const auto target = direct ? out->bytes : plan.temporary(kept * size);
    if (kept != 0) {
        if (spans.many)
            inclusive_scan(counts, counts, Op::sum, caller);
        plan.launch(copy, spans.count, in, Array(target, *in.type), counts, n, spans.length);
        if (out && !direct)
            target.copy_to(out->bytes, caller);
    }
    return {target, kept};
}

} // namespace clinch::inline v1::detail
