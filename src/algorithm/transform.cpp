#include "algorithm/checks.hpp"
#include "algorithm/plan.hpp"
#include "clinch_transform_cl.hpp"

#include <fmt/format.h>

namespace clinch::detail {

void transform(const Array& x, const std::optional<Array>& y, const Array& out,
               std::string_view expression, BuildOptions declared, Caller caller) {
    using namespace algorithm;
    const std::size_t n = x.size();
    check_length("transform", x, caller);
    if (y)
        check_same_length("transform", x, *y, caller);
    check_room("transform", n, out, caller);
    define_expression(declared, "EXPRESSION", expression, caller);
    if (n == 0)
        return;
    std::string macros;
    for (const auto& [macro, array] :
         {std::pair("X", &x), std::pair("Y", y ? &*y : nullptr), std::pair("RESULT", &out)}) {
        if (array == nullptr)
            continue;
        check_type("transform", *array, caller);
        in_place("transform", *array, out, caller);
        macros += fmt::format("#define {}_TYPE {}\n", macro, array->type->name);
    }
    declared.preamble(macros, caller);

    Plan plan(x, caller);
    const Shape shape{.rows = x.type->size < 4 ? 8U : 4U};
    const Kernel kernel = plan.prepare([&] {
        return plan.kernel(plan.build(clinch_transform_cl, clinch_transform_cl, shape, declared),
                           "transform");
    });
    // An expression may be costly, so cores are woken for fewer elements than for a sum.
    const Spans spans = plan.method() == Method::serial
                            ? plan.split(n, 32, shape)
                            : Spans{divide_up(n, shape.tile()), shape.tile()};
    plan.launch(kernel, spans.count, x.bytes, y ? y->bytes : Buffer<cl_uchar>(), out.bytes, n,
                spans.length);
}

} // namespace clinch::detail
