// The primitive that only loads and stores.
#include "algorithm/primitives.hpp"
#include "clinch_assign_cl.hpp"

#include <cstring>

namespace clinch::inline v1::detail::algorithm {
namespace {

void launch_assign(Recipe& recipe, std::size_t n, const TypeInfo& type) {
    recipe.seal();
    const Plan plan(recipe, {Primitive::assign, clinch_assign_cl, clinch_assign_cl,
                             recipe.burden(type.size), n});
    const Spans spans = plan.tiles(n);
    plan.launch(plan.kernel("assign"), spans.count, n, spans.length);
}

} // namespace

void assign_all(const Call& call, const Queue& queue, std::size_t n, std::span<const Tree> values,
                std::span<const RawBuffer> outs) {
    const Tree all = packed(values), value = given("value", *all->type);
    std::vector<Tree> stores = unpacked(value, values.size());
    for (std::size_t i = 0; i < stores.size(); ++i)
        stores[i] = stored(outs[i], stores[i]);
    Recipe recipe(call, queue);
    recipe.add("load", Recipe::Form::wide, {}, all);
    recipe.add("store", Recipe::Form::wide, {value}, {}, stores);
    launch_assign(recipe, n, *all->type);
}

void assign(const RawBuffer& out, const Tree& tree, Caller caller) {
    const Call call{"assign", caller};
    if (const std::size_t n = call.length({tree}, out.bytes() / tree->type->size); n != 0)
        assign_all(call, out.queue(caller), n, {&tree, 1}, {&out, 1});
}

void transform(const Tree& tree, const RawBuffer& out, Caller caller) {
    const Call call{"transform", caller};
    const std::size_t n = call.length({tree});
    const RawBuffer start = call.room(out, n, *tree->type);
    if (n != 0)
        assign_all(call, call.queue({tree}, out), n, {&tree, 1}, {&start, 1});
}

RawBuffer evaluate(const Call& call, const Tree& tree) {
    const std::size_t n = call.length({tree});
    if (n == 0)
        return call.nothing(tree);
    const Queue queue = call.queue({tree});
    RawBuffer out = call.temporary(queue, n, *tree->type);
    assign_all(call, queue, n, {&tree, 1}, {&out, 1});
    return out;
}

RawBuffer evaluated(const Tree& tree, Caller caller) { return evaluate({"eval", caller}, tree); }

void fetch(const Tree& tree, void* value, Caller caller) {
    const Call call{"get", caller};
    if (const std::size_t n = call.length({tree}); n != 1)
        call.refuse(CL_INVALID_VALUE, "this is no single value, but has " + std::to_string(n) +
                                          " elements; use eval");
    const Elements bytes{tree->type->size, 1};
    if (tree->kind == Kind::number || tree->kind == Kind::constant)
        std::memcpy(value, tree->text.data(), bytes.count);
    else if (tree->kind == Kind::scalar)
        tree->buffer.read(value, tree->offset, bytes, caller);
    else
        evaluate(call, tree).read(value, 0, bytes, caller);
}

// All is done in the store, so that a position that rests on a fault writes nothing.
void scatter(const Tree& values, const Tree& positions, const Tree& condition, const RawBuffer& out,
             Caller caller) {
    const Call call{"scatter", caller};
    const std::size_t n = call.length({values, positions, condition});
    const std::size_t room = call.length({}, out.bytes() / values->type->size);
    if (n == 0)
        return;
    const Tree nothing = constant(0);
    Recipe recipe(call, call.queue({values, positions, condition}, out));
    recipe.add("load", Recipe::Form::wide, {}, nothing);
    recipe.add("store", Recipe::Form::wide, {given("value", *nothing->type)}, {},
               std::array{stored_at(out, values, checked(positions, room, 0), condition)});
    launch_assign(recipe, n, *nothing->type);
}

} // namespace clinch::inline v1::detail::algorithm
