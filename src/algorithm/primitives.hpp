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
// Whether each key differs from the one at this offset, or has none there.
Tree differs_from_neighbour(const Tree& keys, std::size_t n, std::ptrdiff_t offset);

// Enqueues a scan of counts in place.
inline void scan_counts(const RawBuffer& counts, bool inclusive, Caller caller) {
    scan({}, array_of(counts, info<cl_uint>), counts, {Combiner::Kind::sum}, inclusive, caller);
}

} // namespace clinch::inline v1::detail::algorithm
