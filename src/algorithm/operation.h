// How two values of type T `combine`. A BUILT_IN operation commutes, and FILLER is its identity. A
// user's has no known identity: FILLER then only takes the place of what is missing, and must reach
// no result. Unless groups/counting.h has come first, it is the recipe's operation.
#pragma once
#include "common.h"

#ifndef T
#define T Loaded
#define combine clinch_combine
#define FILLER clinch_filler()
#define START clinch_start(ARGUMENTS 0)

#if WIDTH > 1
#define combine_lanes clinch_combine_lanes
#define FILLER_LANES clinch_filler_lanes()
INLINE T fold_lanes(Lanes lanes) {
    T each[WIDTH];
    clinch_load_unpack(lanes, each);
    T total = each[0];
    UNROLL_IF_LIGHT for (uint k = 1; k < WIDTH; ++k) total = combine(total, each[k]);
    return total;
}
#else
#define combine_lanes combine
#define FILLER_LANES FILLER
#define fold_lanes(lanes) (lanes)
#endif
#endif

// The same where either may be missing, and FILLER in its place.
INLINE T combine_present(bool has_a, T a, bool has_b, T b) {
    if (BUILT_IN || (has_a && has_b))
        return combine(a, b);
    return has_a ? a : b;
}
