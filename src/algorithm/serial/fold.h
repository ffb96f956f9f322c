// Folding on one work-item. The built-in operations also work on lanes, and in any order.
#pragma once
#include "../cascade.h"

// A step of a fold is a short chain, whose additions need not wait for those of the last. Compilers
// find such an order by themselves for operations on single elements that do not round.
#define FOLD_STEP (8 * WIDTH)

// The fold of one element or more.
INLINE T fold(PARAMETERS size_t i, size_t end) {
    Lanes lanes = WIDTH > 1 ? FILLER_LANES : LOAD_LANES(i++);
#if WIDTH > 1 || ROUNDS
    ROLLED for (; i + FOLD_STEP <= end; i += FOLD_STEP) {
        Lanes step = LOAD_LANES(i);
        UNROLL_IF_LIGHT for (size_t k = WIDTH; k < FOLD_STEP; k += WIDTH)
            step = combine_lanes(step, LOAD_LANES(i + k));
        lanes = combine_lanes(lanes, step);
    }
#endif
#if WIDTH > 1
    ROLLED for (; i + WIDTH <= end; i += WIDTH) lanes = combine_lanes(lanes, LOAD_LANES(i));
#endif
    T total = fold_lanes(lanes);
#if WIDTH > 1 || ROUNDS
    ROLLED
#endif
    for (; i < end; ++i)
        total = combine(total, LOAD(i));
    return total;
}

// Appends one element or more, and returns the fold of all that the cascade holds.
INLINE T fold_blocks(PARAMETERS Cascade* blocks, size_t i, size_t end) {
    T total;
    do {
        const size_t stop = min(i + BLOCK(FOLD_STEP), end);
        total = append(blocks, fold(ARGUMENTS i, stop));
        i = stop;
    } while (ROUNDS && i < end);
    return total;
}
