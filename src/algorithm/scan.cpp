// Scans, and the algorithms by key, which scan each value together with a count of runs.
#include "algorithm/fold.hpp"
#include "algorithm/primitives.hpp"
#include "clinch_groups_scan_cl.hpp"
#include "clinch_serial_runs_cl.hpp"
#include "clinch_serial_scan_cl.hpp"

namespace clinch::inline v1::detail::algorithm {
namespace {

struct Scan {
    Fold fold;
    Tree values;
    Tree total = given("total", fold.type()); // what the stores are given
    std::vector<Tree> stores = {};

    void run(const Call& call, const Queue& queue, std::size_t n, cl_uint inclusive) const;
};

// An entry of look_back.h's tree has a word for every 4 bytes.
std::size_t board_words(std::size_t tiles, const TypeInfo& type) {
    std::size_t words = look_back_offset;
    for (std::size_t level = 0; level < look_back_levels; ++level)
        words += ((tiles >> (5 * level)) + 1) * divide_up(type.size, 4);
    return tiles > 1 ? words : 0;
}

void Scan::run(const Call& call, const Queue& queue, std::size_t n, cl_uint inclusive) const {
    const TypeInfo& type = fold.type();
    Recipe recipe(call, queue);
    recipe.add("load", Recipe::Form::wide, {}, values);
    recipe.add("store", Recipe::Form::wide, {total}, {}, stores);
    fold.finish(recipe);
    const Plan plan = fold.plan(recipe, {Primitive::scan, clinch_serial_scan_cl,
                                         clinch_groups_scan_cl, recipe.burden(type.size), n});
    if (plan.method() == Method::warps) {
        const std::size_t tiles = plan.tiles(n).count;
        plan.launch(plan.kernel("scan"), tiles,
                    Buffer<cl_ulong>(queue, board_words(tiles, type), {}, call.caller), n,
                    inclusive);
        return;
    }
    // A group takes the totals of the earlier spans as one tile.
    const Spans spans =
        plan.split(n, plan.method() == Method::groups ? std::min(plan.shape().tile(), most_spans)
                                                      : most_spans);
    const Array totals{call.temporary(queue, spans.count - 1, type), &type};
    if (spans.count > 1)
        plan.launch(plan.kernel("reduce"), spans.count - 1, totals, n, spans.length, 0U);
    if (spans.many) {
        Scan of_totals{fold, array_of(totals.bytes, type)};
        of_totals.stores = {stored(totals.bytes, of_totals.total)};
        of_totals.run(call, queue, spans.count - 1, 1);
    }
    plan.launch(plan.kernel("scan"), spans.count, totals, n, spans.length, inclusive);
}

// Scans pairs: how many runs have begun, and what the last of them has come to, without the start.
Scan scan_of_runs(const Tree& heads, const Tree& values, const Combiner& how) {
    const Combiner sum{Combiner::Kind::sum};
    const std::array each{converted(heads, info<cl_uint>), values};
    Fold fold(std::array{&sum, &how}, each);
    const std::vector<Tree> a = parts(fold.a), b = parts(fold.b);
    fold.both = packed(std::array{binary(a[0], "+", b[0]),
                                  chosen(truth_of(b[0]), b[1], combined(how, a[1], b[1]))});
    fold.start = fold.filler; // the first element begins a run, which drops it
    fold.built_in = false;
    return {fold, packed(each)};
}

Tree with_start(const Combiner& how, const Tree& total) {
    return how.kind == Combiner::Kind::text ? combined(how, how.start, total) : total;
}

// A CPU is quicker with one fold for each run than with a scan, which it cannot take in lanes.
RawBuffer fold_runs(const Call& call, const Queue& queue, const Picked& runs, const Tree& values,
                    const Combiner& how, std::size_t n) {
    const Fold fold(how, values);
    RawBuffer out = call.temporary(queue, runs.selection.count, fold.type());
    const Tree total = given("total", fold.type());
    Recipe recipe(call, queue);
    recipe.add("load", Recipe::Form::wide, {}, values);
    recipe.add("store", Recipe::Form::plain, {total}, {},
               std::array{stored(out, with_start(how, total))});
    fold.finish(recipe);
    const Plan plan =
        fold.plan(recipe, {Primitive::reduce, clinch_serial_runs_cl, clinch_serial_runs_cl,
                           recipe.burden(fold.type().size), n});
    const Spans& spans = runs.spans;
    const Array leads{call.temporary(queue, spans.count - 1, fold.type()), &fold.type()};
    if (spans.count > 1)
        plan.launch(plan.kernel("fold_leads"), spans.count - 1, runs.masks, leads, n, spans.length);
    plan.launch(plan.kernel("fold_runs"), spans.count, runs.masks, runs.counts, leads, n,
                spans.length);
    return out;
}

} // namespace

Tree steady(const Call& call, const Tree& keys, const Queue& queue, std::size_t n) {
    if (keys->is_exact && keys->length == n)
        return keys;
    const RawBuffer out = call.temporary(queue, n, *keys->type);
    assign_all(call, queue, n, {&keys, 1}, {&out, 1});
    return array_of(out, *keys->type);
}

Tree begins_run(const Tree& keys, std::size_t n) {
    const Tree is_first = binary(index_of(n), "==", constant(0U));
    return binary(is_first, "|", binary(keys, "!=", shifted(keys, -1, nullptr)));
}

void scan(const Tree& keys, const Tree& values, const RawBuffer& out, const Combiner& how,
          bool inclusive, Caller caller) {
    const Call call{keys ? (inclusive ? "inclusive_scan_by_key" : "exclusive_scan_by_key")
                         : (inclusive ? "inclusive_scan" : "exclusive_scan"),
                    caller};
    const Tree& first = keys ? keys : values;
    const std::size_t n = call.length({first, values});
    const RawBuffer start = call.room(out, n, *values->type);
    if (n == 0)
        return;
    const Queue queue = call.queue({first, values}, out);
    if (!keys) {
        Scan scan{Fold(how, values), values};
        scan.stores = {stored(start, scan.total)};
        scan.run(call, queue, n, inclusive);
        return;
    }
    const Tree heads = begins_run(steady(call, keys, queue, n), n);
    Scan scan = scan_of_runs(heads, values, how);
    const Tree so_far = with_start(how, parts(scan.total)[1]);
    scan.stores = {
        stored(start, inclusive ? so_far : chosen(heads, start_of(how, *values->type), so_far))};
    scan.run(call, queue, n, inclusive);
}

std::pair<RawBuffer, RawBuffer> reduce_by_key(const Tree& keys, const Tree& values,
                                              const Combiner& how, Caller caller) {
    const Call call{"reduce_by_key", caller};
    const std::size_t n = call.length({keys, values});
    if (n == 0)
        return {call.nothing(keys), call.nothing(values)};
    const Queue queue = call.queue({keys, values});
    const Tree fixed = steady(call, keys, queue, n), begins = begins_run(fixed, n);
    if (has_long_spans(queue.device(), caller)) {
        const Picked runs = pick(call, placed_on(fixed, queue, caller), begins, nullptr, false);
        return {runs.selection.values, fold_runs(call, queue, runs, values, how, n)};
    }
    // The pass that counts the runs keeps a flag for each first element. That spares the scan's
    // passes the keys, and no change to those can lead it past the outputs.
    const Job counting{"reduce_by_key",
                       converted(begins, info<cl_uint>),
                       Combiner{Combiner::Kind::sum},
                       {},
                       caller};
    const Job keeping{"reduce_by_key", begins, std::nullopt, call.temporary(queue, n, info<bool>),
                      caller};
    cl_uint count = 0;
    reduce(std::array{&counting, &keeping}, std::array<void*, 1>{&count});
    const Tree heads = array_of(keeping.out, info<bool>), tails = shifted(heads, 1, constant(true));

    std::pair runs(call.temporary(queue, count, *keys->type),
                   call.temporary(queue, count, *values->type));
    Scan scan = scan_of_runs(heads, values, how);
    const std::vector<Tree> total = parts(scan.total);
    const Tree place = binary(total[0], "-", constant(1U));
    scan.stores = {stored_at(runs.first, fixed, place, tails),
                   stored_at(runs.second, with_start(how, total[1]), place, tails)};
    scan.run(call, queue, n, 1);
    return runs;
}

} // namespace clinch::inline v1::detail::algorithm
