#include "algorithm/checks.hpp"
#include "algorithm/expression.hpp"
#include "algorithm/plan.hpp"
#include "clinch_transform_cl.hpp"

#include <fmt/format.h>

namespace clinch::inline v1::detail {

void transform(const Array& x, const std::optional<Array>& y, const Array& out,
               std::string_view expression, BuildOptions declared, Caller caller) {
    using namespace algorithm;
    const std::size_t n = x.size();
    check_length("transform", x, caller);
    check_readable("transform", "input", x, caller);
    std::vector<Operand> operands{{"x", x.type}};
    if (y) {
        check_same_length("transform", x, *y, caller);
        check_readable("transform", "second input", *y, caller);
        operands.push_back({"y", y->type});
    }
    check_room("transform", n, out, caller);
    check_writable("transform", "output", out, caller);
    const Prelude prelude{std::move(declared),
                          function_of(expression, operands, out.type, caller) +
                              fmt::format("#define INPUTS {}\n", operands.size())};
    if (n == 0)
        return;
    for (const Array* array : {&x, y ? &*y : &x, &out}) {
        check_type("transform", *array, caller);
        in_place("transform", *array, out, caller);
    }

    Plan plan(x, caller);
    const auto shape = [&] {
        return plan.fit(transform_shape(plan.method(), x.type->size), light_rows.transform);
    };
    const Kernel kernel = plan.prepare([&] {
        return plan.kernel(plan.build(clinch_transform_cl, clinch_transform_cl, shape(), prelude),
                           "transform");
    });
    const Spans spans = plan.method() == Method::serial
                            ? plan.split(n, shape())
                            : Spans{divide_up(n, shape().tile()), shape().tile()};
    plan.launch(kernel, spans.count, x, y.value_or(Buffer<cl_uchar>()), out, n, spans.length);
}

} // namespace clinch::inline v1::detail
