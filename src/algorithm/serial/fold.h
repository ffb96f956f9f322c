// Folding on one work-item. The built-in operations also work on vectors, and in any order.
#pragma once
#include "../common.h"

INLINE T combine(T a, T b) { return (OPERATION); }

#if BUILT_IN
#define Vector JOIN(T, WIDTH)
INLINE Vector combine_lanes(Vector a, Vector b) { return OPERATION; }

// The vector at an element. Some drivers split vload and vstore into single elements.
typedef struct __attribute__((packed)) {
    Vector lanes;
} Unaligned;
#define VECTOR_AT(element) ((global Unaligned*)(element))->lanes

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

INLINE T fold(global const T* in, size_t i, size_t end) {
    T total = IDENTITY;
#if BUILT_IN
    const Vector nothing = (Vector)((T)(IDENTITY));
    Vector even = nothing, odd = nothing;
    for (; i + 4 * WIDTH <= end; i += 4 * WIDTH) {
        global const T* at = in + i;
        even = combine_lanes(even, combine_lanes(VECTOR_AT(at), VECTOR_AT(at + WIDTH)));
        at += 2 * WIDTH;
        odd = combine_lanes(odd, combine_lanes(VECTOR_AT(at), VECTOR_AT(at + WIDTH)));
    }
    total = scan_lanes(combine_lanes(even, odd), nothing).LAST;
#endif
    for (; i < end; ++i)
        total = combine(total, in[i]);
    return total;
}
