// Folds any number of values in their order.
//
// Where the operation ROUNDS, the error of a sum of same-signed terms grows with the number of
// additions that one term passes through, and 167 of them can cost a float 1e-5. So kernels go from
// left to right for a BLOCK of at most CHAIN steps, and hand its total to a cascade. That folds as
// a binary counter carries: it has one sum for each set bit of the count. The tree depends on the
// count alone, so results repeat.
#pragma once
#include "operation.h"

// A loop over blocks is a `do` without ROLLED, which would abort rusticl 22.3's compiler.
#if ROUNDS
#define BLOCK(step) (CHAIN * (step))

typedef struct {
    uint count;
    T sums[32], prefixes[32]; // the earliest first; prefixes[i] is the fold of sums[0] to sums[i]
} Cascade;

// Returns the fold of all values so far.
INLINE T append(Cascade* cascade, T value) {
    uint top = popcount(cascade->count);
    ROLLED for (uint carries = cascade->count++; carries & 1; carries >>= 1)
        value = combine(cascade->sums[--top], value);
    cascade->sums[top] = value;
    if (top > 0)
        value = combine(cascade->prefixes[top - 1], value);
    return cascade->prefixes[top] = value;
}

#else
#define BLOCK(step) 0x80000000u // longer than any span

typedef struct {
    uint count;
    T all;
} Cascade;

INLINE T append(Cascade* cascade, T value) {
    return cascade->all = cascade->count++ > 0 ? combine(cascade->all, value) : value;
}
#endif

#define EMPTY_CASCADE(name)                                                                        \
    Cascade name;                                                                                  \
    name.count = 0
