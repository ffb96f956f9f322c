// An OPERATION on a type T. A BUILT_IN one commutes, and FILLER is its identity. A user's has no
// known identity: FILLER then only takes the place of what is missing, and must reach no result.
#pragma once
#include "common.h"

INLINE T combine(T a, T b) { return OPERATION; }

// The same where either may be missing, and FILLER in its place.
INLINE T combine_present(bool has_a, T a, bool has_b, T b) {
    return BUILT_IN || (has_a && has_b) ? combine(a, b) : has_a ? a : b;
}

// An operation's starting value comes as the first bytes of an argument.
INLINE T start_from(ulong bytes) {
    const union {
        ulong bytes;
        T value;
    } start = {bytes};
    return start.value;
}
