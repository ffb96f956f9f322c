// What all kernels share. Arrays come as void pointers, since the host side knows no types.
// Lengths are below 2^31, so an index plus a span fits in a uint.

#pragma once
#define INLINE static inline __attribute__((always_inline))
#define UNROLL _Pragma("unroll")
#define ROLLED _Pragma("unroll 1") // where unrolling would only lengthen the first call
#define KERNEL kernel __attribute__((reqd_work_group_size(GROUP, 1, 1))) void
// A buffer may be a slice or wrapped memory, so nothing here may count on more alignment than its
// elements have. Saying so spares launches a copy; see launch/alignment.hpp.
#define CLINCH_ACCESSES_BY_ELEMENTS
#define PASTE(a, b) a##b
#define JOIN(a, b) PASTE(a, b)

// Each group works on `span` elements in a row, and the last one on what is left of `n`.
INLINE uint span_begin(uint span) { return (uint)get_group_id(0) * span; }
INLINE uint span_end(uint span, uint n) { return min(span_begin(span) + span, n); }

// A span learns what came before it from the totals of the earlier spans. Where they are too many
// for a loop, the host has SCANNED them, and the last one says it all.
INLINE uint first_total(void) { return SCANNED && get_group_id(0) > 0 ? get_group_id(0) - 1 : 0; }
