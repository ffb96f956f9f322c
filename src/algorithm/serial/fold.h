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

// A step of a fold is a small tree, whose additions need not wait for each other. Compilers find
// such trees by themselves for operations that do not round.
#if BUILT_IN
#define FOLD_STEP (8 * WIDTH)
#define ONE(at, i) load_lanes((at) + (i) * WIDTH)
#define BOTH combine_lanes
#else
#define FOLD_STEP 8
#define ONE(at, i) (at)[i]
#define BOTH combine
#endif
#define FOUR(at, i) BOTH(BOTH(ONE(at, i), ONE(at, i + 1)), BOTH(ONE(at, i + 2), ONE(at, i + 3)))

// The fold of one element or more.
INLINE T fold(global const X* in, size_t i, size_t end) {
#if BUILT_IN
    const Vector nothing = (Vector)((T)(FILLER));
    Vector lanes = nothing;
    ROLLED for (; i + FOLD_STEP <= end; i += FOLD_STEP)
        lanes = BOTH(lanes, BOTH(FOUR(in + i, 0), FOUR(in + i, 4)));
    ROLLED for (; i + WIDTH <= end; i += WIDTH) lanes = BOTH(lanes, ONE(in + i, 0));
    T total = scan_lanes(lanes, nothing).LAST;
#else
    T total = in[i++];
#if ROUNDS
    ROLLED for (; i + FOLD_STEP <= end; i += FOLD_STEP)
        total = BOTH(total, BOTH(FOUR(in + i, 0), FOUR(in + i, 4)));
#endif
#endif
    for (; i < end; ++i)
        total = combine(total, in[i]);
    return total;
}
