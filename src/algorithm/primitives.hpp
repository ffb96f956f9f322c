// What the algorithms call of each other.
#pragma once

#include "algorithm/plan.hpp"

namespace clinch::inline v1::detail::algorithm {

// Enqueues setting each buffer to its tree's `n` elements.
void assign_all(const Call& call, const Queue& queue, std::size_t n, std::span<const Tree> values,
                std::span<const RawBuffer> outs);
RawBuffer evaluate(const Call& call, const Tree& tree);

// The keys, from a buffer unless they are exact. They are read twice, and a function of floats need
// not give the same bits in each place.
Tree steady(const Call& call, const Tree& keys, const Queue& queue, std::size_t n);
// Whether each key is the first, or differs from the one before it.
Tree begins_run(const Tree& keys, std::size_t n);

// What was picked, and the marks and counts of its spans; see select.cl.
struct Picked {
    Selection selection;
    Spans spans = {};
    Buffer<cl_ulong> masks = {};
    Buffer<cl_uint> counts = {};
};
// Without an output, it makes one. With `keeps_all`, the others follow those that are picked.
Picked pick(const Call& call, const Tree& values, const Tree& condition, const RawBuffer* given_out,
            bool keeps_all);

// Enqueues a scan of counts in place.
inline void scan_counts(const RawBuffer& counts, bool inclusive, Caller caller) {
    scan({}, array_of(counts, info<cl_uint>), counts, {Combiner::Kind::sum}, inclusive, caller);
}

} // namespace clinch::inline v1::detail::algorithm
