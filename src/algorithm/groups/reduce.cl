#include "../cascade.h"
#include "tile.h"

#if BUILT_IN
#define STEP (GROUP * ROWS)

// The fold of this work-item's share of a block. The operation commutes, so any share will do.
INLINE T fold_share(PARAMETERS uint i, uint end) {
    T total = FILLER;
#if ROWS > 1
    Lanes lanes = FILLER_LANES;
    ROLLED for (; end - i >= STEP; i += STEP) {
        const size_t first = i + ITEM * WIDTH;
        Lanes batch[BATCH];
        UNROLL for (uint k = 0; k < BATCH; ++k) batch[k] = LOAD_LANES(first + k * GROUP * WIDTH);
        UNROLL for (uint k = 1; k < BATCH; ++k) batch[0] = combine_lanes(batch[0], batch[k]);
        lanes = combine_lanes(lanes, batch[0]);
    }
    total = fold_lanes(lanes);
#endif
    ROLLED for (i += ITEM; i < end; i += GROUP) total = combine(total, LOAD(i));
    return total;
}

// The first work-item gets the fold of the group's values. Rolled loops compile faster than a scan.
INLINE T fold_group(T value, local T* scratch) {
#if WARPS
    ROLLED for (uint distance = 1; distance < LANES; distance *= 2)
        value = combine(value, from_lane(value, LANE ^ distance));
    if (LANE == 0)
        scratch[TEAM] = value;
    barrier(CLK_LOCAL_MEM_FENCE);
    ROLLED for (uint team = 1; team < TEAMS; ++team) value = combine(value, scratch[team]);
#else
    scan_group(value, GROUP, &value, scratch);
#endif
    return value;
}
#else
#define STEP TILE

INLINE T fold_tiles(PARAMETERS uint begin, uint end, local T* tile, local T* scratch) {
    T total = FILLER, more;
    ROLLED for (uint i = begin; i < end; i += TILE) {
        load_tile(ARGUMENTS tile, i, end - i);
        fold_tile(tile, end - i, &more, scratch);
        total = combine_present(i > begin, total, true, more);
    }
    return total;
}
#endif

#if WARPS && FINISHES
#include "finish.h"
#endif

// `ending` is the tag if it FINISHES, and else says whether the start goes in front.
KERNEL reduce(PARAMETERS global void* totals, uint n, uint span, ulong ending) {
    local T scratch[TEAMS];
#if !BUILT_IN
    local T tile[TILE];
#endif
    EMPTY_CASCADE(blocks);
    T total;
    uint i = span_begin(span);
    const uint end = span_end(span, n);
    do {
        const uint stop = min(i + BLOCK(STEP), end);
#if BUILT_IN
        total = append(&blocks, fold_share(ARGUMENTS i, stop));
#else
        total = append(&blocks, fold_tiles(ARGUMENTS i, stop, tile, scratch));
#endif
        i = stop;
    } while (ROUNDS && i < end);
#if BUILT_IN
    total = fold_group(total, scratch);
#endif
#if WARPS && FINISHES // the operation is built in, so its start changes nothing
    if (ITEM == 0)
        post_total(totals, total, ending);
    if (get_group_id(0) + 1 < get_num_groups(0))
        return;
    barrier(CLK_LOCAL_MEM_FENCE);
    total = fold_group(fold_posted(totals, ending), scratch);
    if (ITEM == 0)
        *(global T*)totals = total;
#else
    if (ITEM == 0)
        ((global T*)totals)[get_group_id(0)] = ending ? combine(START, total) : total;
#endif
}
