#include "algorithm/primitives.hpp"
#include "clinch_histogram_cl.hpp"

#include <fmt/format.h>

#include <cmath>
#include <limits>

namespace clinch::inline v1::detail::algorithm {
namespace {

// Places from `bins` on are left out.
RawBuffer count_places(const Call& call, const Tree& places, std::size_t bins) {
    const std::size_t n = call.length({places});
    call.length({}, bins);
    const Queue queue = call.queue({places});
    if (n == 0)
        return call.zeroed(queue, bins, info<cl_uint>);
    // A core counts in a row of its own with no atomics, unless it must take many spans.
    const bool by_rows = has_long_spans(queue.device(), call.caller);
    Recipe recipe(call, queue);
    recipe.add("load", Recipe::Form::plain, {}, places);
    recipe.seal();
    const Plan plan(
        recipe,
        {Primitive::histogram, clinch_histogram_cl, clinch_histogram_cl,
         recipe.burden(sizeof(cl_uint)), n},
        {{"OWN_ROWS", by_rows}, {"LOCAL_BINS", bins <= most_local_bins ? most_local_bins : 0}});
    // More counts than elements would cost more than they save.
    const Spans spans = plan.split(
        n, by_rows ? std::max<std::size_t>(n / std::max<std::size_t>(bins, 1), 1) : most_spans);
    const std::size_t rows = by_rows ? spans.count : 1;
    const Buffer<cl_uint> counts(queue, rows * bins, {}, call.caller);
    plan.launch(plan.kernel("histogram"), spans.count, counts, n, spans.length, bins);
    return raw_of(rows == 1 || bins == 0
                      ? counts
                      : reduce_columns(sum_of<cl_uint>(counts, call.caller), bins, call.caller));
}

// In doubles, since floats would round values into the next bin. Dividing last keeps edges exact
// where they are whole numbers.
Tree places_by_scaling(const Tree& values, std::size_t bins, double low, double high) {
    const auto count = static_cast<cl_uint>(bins);
    const Tree scaled = binary(binary(binary(values, "-", number(low)), "*", number(count)), "/",
                               number(high - low));
    const Tree inside =
        binary(binary(values, ">=", number(low)), "&", binary(values, "<=", number(high)));
    return chosen(inside, applied("min", info<cl_uint>, {scaled, number(count - 1)}),
                  number(count));
}

// For a device with no doubles: a search among the least floats of each bin, and the least above
// all.
Tree places_by_edges(const Call& call, const Queue& queue, const Tree& values, std::size_t bins,
                     double low, double high) {
    constexpr float infinity = std::numeric_limits<float>::infinity();
    std::vector<float> edges;
    for (std::size_t bin = 0; bin <= bins; ++bin) {
        const double edge =
            bin < bins ? low + ((high - low) * static_cast<double>(bin) / static_cast<double>(bins))
                       : std::nextafter(high, HUGE_VAL);
        const auto nearest = static_cast<float>(edge);
        edges.push_back(nearest < edge ? std::nextafter(nearest, infinity) : nearest);
    }
    const RawBuffer above =
        search(tree_of(Buffer<float>(queue, edges, {}, call.caller)), values, true, call.caller);
    // Below the first edge, this wraps around to more than any bin.
    return binary(array_of(above, info<cl_uint>), "-", constant(1U));
}

} // namespace

RawBuffer histogram(const Tree& keys, std::size_t bins, Caller caller) {
    return count_places({"histogram", caller}, checked(keys, bins, bins), bins);
}

RawBuffer histogram(const Tree& values, std::size_t bins, double low, double high, Caller caller) {
    const Call call{"histogram", caller};
    if (!(low < high) || !std::isfinite((high - low) * static_cast<double>(bins)) || bins == 0)
        call.refuse(CL_INVALID_VALUE, fmt::format("it needs a finite range from low to high and at "
                                                  "least one bin, and got {} bins from {} to {}",
                                                  bins, low, high));
    call.length({}, bins);
    const Queue queue = call.queue({values});
    const Tree places =
        queue.device().has_fp64()
            ? places_by_scaling(converted(values, info<double>), bins, low, high)
            : places_by_edges(call, queue, converted(values, info<float>), bins, low, high);
    return count_places(call, places, bins);
}

} // namespace clinch::inline v1::detail::algorithm
