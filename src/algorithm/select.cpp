// The primitive that picks elements out. One launch marks them with a bit each and counts them, the
// host learns how many there are, and another moves them. So a condition is worked out only once.
#include "algorithm/primitives.hpp"
#include "clinch_groups_select_cl.hpp"
#include "clinch_serial_select_cl.hpp"

#include <numeric>

namespace clinch::inline v1::detail::algorithm {

Picked pick(const Call& call, const Tree& values, const Tree& condition, const RawBuffer* given_out,
            bool keeps_all) {
    const std::size_t n = call.length({values, condition});
    if (given_out != nullptr)
        call.check_writable(*given_out, "output");
    if (n == 0)
        return {{call.nothing(values), 0}};
    const Queue queue =
        call.queue({values, condition}, given_out != nullptr ? *given_out : RawBuffer());
    const TypeInfo& type = *values->type;
    const Tree value = given("value", type), place = given("place", info<cl_uint>),
               always = constant(true);
    // Both launches get one program, the first with no output yet.
    const auto with_plan = [&](const RawBuffer& out, const auto& work) {
        Recipe recipe(call, queue);
        recipe.add("load", Recipe::Form::wide, {}, condition);
        recipe.add("other", Recipe::Form::plain, {}, values);
        recipe.add("store", Recipe::Form::plain, {value, place}, {},
                   std::array{stored_at(out, value, place, always)});
        recipe.seal();
        work(Plan(recipe,
                  {Primitive::select, clinch_serial_select_cl, clinch_groups_select_cl,
                   recipe.burden(type.size), n},
                  {{"KEEPS_ALL", keeps_all}}));
    };

    Spans spans{};
    Buffer<cl_uint> counts;
    Buffer<cl_ulong> masks;
    with_plan({}, [&](const Plan& plan) {
        // Each work-item has a mask for each of its tiles, of 64 bits or in groups of 16.
        spans = plan.split(n);
        const std::size_t tiles = divide_up(n, plan.shape().tile());
        counts = {queue, spans.count, uninitialized, {}, call.caller};
        masks = {queue, tiles * divide_up(plan.shape().group, 4), uninitialized, {}, call.caller};
        plan.launch(plan.kernel("mark"), spans.count, masks, counts, n, spans.length);
    });
    const auto each = counts.download(call.caller);
    const std::size_t kept = std::accumulate(each.begin(), each.end(), std::size_t{0}),
                      moved = keeps_all ? n : kept;
    const RawBuffer out = given_out != nullptr ? call.room(*given_out, moved, type)
                                               : call.temporary(queue, moved, type);
    if (moved == 0)
        return {{out, 0}};
    if (spans.many)
        scan_counts(raw_of(counts), true, call.caller);
    with_plan(out, [&](const Plan& plan) {
        plan.launch(plan.kernel("move"), spans.count, masks, counts, n, spans.length, kept);
    });
    return {{out, kept}, spans, masks, counts};
}

Selection copy_if(const Tree& values, const Tree& condition, const RawBuffer* out, Caller caller) {
    return pick({"copy_if", caller}, values, condition, out, false).selection;
}

Selection partition(const Tree& values, const Tree& condition, Caller caller) {
    return pick({"partition", caller}, values, condition, nullptr, true).selection;
}

RawBuffer unique(const Tree& keys, Caller caller) {
    const Call call{"unique", caller};
    const std::size_t n = call.length({keys});
    if (n == 0)
        return call.nothing(keys);
    const Tree fixed = steady(call, keys, call.queue({keys}), n);
    return pick(call, fixed, begins_run(fixed, n), nullptr, false).selection.values;
}

} // namespace clinch::inline v1::detail::algorithm
