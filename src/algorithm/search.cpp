// Algorithms on ascending arrays.
#include "algorithm/primitives.hpp"
#include "clinch_merge_cl.hpp"
#include "clinch_search_cl.hpp"

namespace clinch::inline v1::detail::algorithm {
namespace {

// An integer that ascends as a sort's keys do, except that -0 equals +0.
Tree rank_of(const Tree& key) {
    if (!is_floating(*key->type))
        return key;
    const char* const code = "{ const $T bits = as_$T($0), size = as_$T(as_$U(bits) << 1 >> 1); $V "
                             "= bits < 0 ? -size : size; }";
    return grown({.kind = Kind::call, .type = &signed_like(*key->type), .code = {code}}, {key});
}

// Gives the recipe the function `before`, of an `other` element and a loaded one, and seals it.
void finish_with_order(Recipe& recipe, const TypeInfo& other, std::string_view relation,
                       const TypeInfo& loaded) {
    const Tree a = given("a", other), b = given("b", loaded), left = rank_of(a), right = rank_of(b);
    const bool is_vast = left->type->base == Base::u64 || right->type->base == Base::u64;
    const TypeInfo& common =
        left->type == right->type ? *left->type : builtin(is_vast ? Base::u64 : Base::i64);
    recipe.add("before", Recipe::Form::pure, {a, b}, applied(relation, common, {left, right}));
    recipe.seal();
}

} // namespace

RawBuffer search(const Tree& sorted, const Tree& values, bool upper, Caller caller) {
    const Call call{upper ? "upper_bound" : "lower_bound", caller};
    const std::size_t length = call.length({sorted}), n = call.length({values});
    if (n == 0)
        return call.nothing(values);
    const Queue queue = call.queue({sorted, values});
    RawBuffer out = call.temporary(queue, n, info<cl_uint>);
    const Tree place = given("place", info<cl_uint>);
    Recipe recipe(call, queue);
    recipe.add("load", Recipe::Form::plain, {}, values);
    recipe.add("other", Recipe::Form::plain, {}, sorted);
    recipe.add("store", Recipe::Form::plain, {place}, {}, std::array{stored(out, place)});
    finish_with_order(recipe, *sorted->type, upper ? "<=" : "<", *values->type);
    const Plan plan(recipe, {Primitive::single, clinch_search_cl, clinch_search_cl,
                             recipe.burden(values->type->size), n});
    const Spans spans = plan.tiles(n);
    plan.launch(plan.kernel("search"), spans.count, n, spans.length, length);
    return out;
}

RawBuffer merge(const Tree& first, const Tree& second, Caller caller) {
    const Call call{"merge", caller};
    const std::size_t firsts = call.length({first}), seconds = call.length({second});
    if (firsts == 0 || seconds == 0)
        return evaluate(call, seconds == 0 ? first : second);
    const TypeInfo& type = *first->type;
    const std::size_t n = call.length({}, firsts + seconds);
    const Queue queue = call.queue({first, second});
    RawBuffer out = call.temporary(queue, n, type);
    const Tree value = given("value", type);
    Recipe recipe(call, queue);
    recipe.add("load", Recipe::Form::plain, {}, first);
    recipe.add("other", Recipe::Form::plain, {}, second);
    recipe.add("store", Recipe::Form::plain, {value}, {}, std::array{stored(out, value)});
    finish_with_order(recipe, type, "<", type);
    const Plan plan(
        recipe, {Primitive::single, clinch_merge_cl, clinch_merge_cl, recipe.burden(type.size), n});
    const bool is_long = has_long_spans(queue.device(), caller);
    const std::size_t run = is_long ? merge_run_serial : merge_run_in_groups,
                      runs = divide_up(n, run);
    const Spans spans =
        is_long ? plan.split(runs, {.group = 1, .rows = 1, .cost = run * plan.shape().cost})
                : plan.tiles(runs);
    plan.launch(plan.kernel("merge"), spans.count, runs, spans.length, run, firsts, seconds);
    return out;
}

} // namespace clinch::inline v1::detail::algorithm
