// What all kernels share. Lengths are below 2^31, so an index plus a span fits in a uint.
//
// Kernels reach the elements through the functions that writer.cpp puts before them, and pass on
// the PARAMETERS of those as ARGUMENTS; both lists end in a comma. LOAD and OTHER give the element
// at an index, and STORE does with a result whatever the algorithm wants. The forms for LANES take
// WIDTH neighbours at once, which on a GPU start at a multiple of that. CHECKS says whether a load
// may report a position, and LEADING is a buffer that LOAD reads, of LEADING_SIZE bytes an element.
#pragma once
#define INLINE static inline __attribute__((always_inline))
#define UNROLL _Pragma("unroll")
// Where unrolling would only lengthen the first call. On a CPU such a loop has its lanes already,
// or a few turns; looking for more aborts Intel's compiler of 2026.2 on some 64-bit expressions.
#if GROUP == 1
#define ROLLED _Pragma("unroll 1") _Pragma("clang loop vectorize(disable)")
#else
#define ROLLED _Pragma("unroll 1")
#endif
#if LIGHT
#define UNROLL_IF_LIGHT UNROLL
#else
#define UNROLL_IF_LIGHT ROLLED
#endif
#define KERNEL kernel __attribute__((reqd_work_group_size(GROUP, 1, 1))) void
// A buffer may be a slice or wrapped memory, so nothing here may count on more alignment than the
// host has seen. Saying so spares launches a copy; see launch/alignment.hpp.
#define CLINCH_ACCESSES_BY_ELEMENTS
#define PASTE(a, b) a##b
#define JOIN(a, b) PASTE(a, b)
#define ITEM ((uint)get_local_id(0))

#define Loaded clinch_load_type
#define LOAD(i) clinch_load(ARGUMENTS i)
#define Other clinch_other_type
#define OTHER(i) clinch_other(ARGUMENTS i)
#define STORE(i, value) clinch_store(ARGUMENTS i, value)
#define STORE_AT(i, value, place) clinch_store(ARGUMENTS i, value, place)
#if WIDTH > 1
#define Lanes clinch_load_lanes_type
#define LOAD_LANES(i) clinch_load_lanes(ARGUMENTS i)
#define STORE_LANES(i, lanes) clinch_store_lanes(ARGUMENTS i, lanes)
#else
#define Lanes Loaded
#define LOAD_LANES LOAD
#define STORE_LANES STORE
#endif
#define BATCH (ROWS / WIDTH) // the loads of a work-item's rows

// Each group works on `span` elements in a row, and the last one on what is left of `n`.
INLINE uint span_begin(uint span) { return (uint)get_group_id(0) * span; }
INLINE uint span_end(uint span, uint n) { return min(span_begin(span) + span, n); }
#define FOR_MY_SHARE(i, span, n)                                                                   \
    for (size_t i = span_begin(span) + ITEM, end = span_end(span, n); i < end; i += GROUP)

// A span learns what came before it from the totals of the earlier spans. Where they are too many
// for a loop, the host has SCANNED them, and the last one says it all.
#define SCANNED (SHORT_SPANS ? get_num_groups(0) > FEW_SPANS : false)
INLINE uint first_total(void) { return SCANNED && get_group_id(0) > 0 ? get_group_id(0) - 1 : 0; }
