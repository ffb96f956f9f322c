// Folding on one work-item. The built-in operations also work on vectors, and in any order.
#pragma once
#include "../cascade.h"

#if BUILT_IN
#define Vector JOIN(T, WIDTH)
INLINE Vector combine_lanes(Vector a, Vector b) { return OPERATION; }

// Vectors at any element. Some drivers split vload and vstore into single elements.
typedef struct __attribute__((packed)) {
    JOIN(X, WIDTH) lanes;
} UnalignedInput;
typedef struct __attribute__((packed)) {
    Vector lanes;
} UnalignedOutput;

INLINE Vector load_lanes(global const X* at) {
#ifdef __clang__
    return __builtin_convertvector(((global const UnalignedInput*)at)->lanes, Vector);
#else
    return JOIN(convert_, Vector)(((global const UnalignedInput*)at)->lanes);
#endif
}
INLINE void store_lanes(global T* at, Vector v) { ((global UnalignedOutput*)at)->lanes = v; }

#define EIGHT_FROM(i) i, i + 1, i + 2, i + 3, i + 4, i + 5, i + 6, i + 7
#if WIDTH == 8
#define LANES_FROM(i) EIGHT_FROM(i)
#define LAST s7
#else
#define LANES_FROM(i) EIGHT_FROM(i), EIGHT_FROM(i + 8)
#define LAST sf
#endif

// Lanes move up, and those of `nothing` move in.
#ifdef __clang__ // one instruction, which shuffle2 is not on every driver
#define UP(v, places, nothing) __builtin_shufflevector(nothing, v, LANES_FROM(WIDTH - places))
#else
#define UP(v, places, nothing) shuffle2(nothing, v, (JOIN(BITS, WIDTH))(LANES_FROM(WIDTH - places)))
#endif

INLINE Vector scan_lanes(Vector v, Vector nothing) {
    v = combine_lanes(UP(v, 1, nothing), v);
    v = combine_lanes(UP(v, 2, nothing), v);
    v = combine_lanes(UP(v, 4, nothing), v);
    return WIDTH == 8 ? v : combine_lanes(UP(v, 8, nothing), v);
}
#endif

#define FOLD_STEP (BUILT_IN ? 4 * WIDTH : 1)

// The fold of one element or more.
INLINE T fold(global const X* in, size_t i, size_t end) {
#if BUILT_IN
    const Vector nothing = (Vector)((T)(FILLER));
    Vector even = nothing, odd = nothing;
    for (; i + FOLD_STEP <= end; i += FOLD_STEP) {
        global const X* at = in + i;
        even = combine_lanes(even, combine_lanes(load_lanes(at), load_lanes(at + WIDTH)));
        at += 2 * WIDTH;
        odd = combine_lanes(odd, combine_lanes(load_lanes(at), load_lanes(at + WIDTH)));
    }
    T total = scan_lanes(combine_lanes(even, odd), nothing).LAST;
#else
    T total = in[i++];
#endif
    for (; i < end; ++i)
        total = combine(total, in[i]);
    return total;
}
