#include "../cascade.h"
#include "tile.h"

#if BUILT_IN
#define BATCH (ROWS > 1 ? 4 : 0) // of vectors; a short array goes element by element
#define STEP (BATCH > 0 ? BATCH * WIDTH * GROUP : GROUP)
#define Vector JOIN(X, WIDTH)
#if WARPS
#define LOAD(index, start) ((global const Vector*)(start))[index]
#else
#define LOAD JOIN(vload, WIDTH)
#endif

// The fold of this work-item's share of a block. The operation commutes, so any share will do.
INLINE T fold_share(global const X* in, uint i, uint end) {
    T total = FILLER;
#if BATCH > 0
#if WARPS // its loads are aligned, so the elements before the first whole vector go one by one
    const uint head = min((uint)(-(ulong)(in + i) % sizeof(Vector) / sizeof(X)), end - i);
    if (ITEM < head)
        total = combine(total, in[i + ITEM]);
    i += head;
#endif
    ROLLED for (; end - i >= STEP; i += STEP) {
        union {
            Vector whole;
            X lanes[WIDTH];
        } batch[BATCH];
        UNROLL for (uint k = 0; k < BATCH; ++k) batch[k].whole = LOAD(k * GROUP + ITEM, in + i);
        T sum = FILLER;
        UNROLL for (uint k = 0; k < BATCH * WIDTH; ++k) {
            sum = combine(sum, batch[k / WIDTH].lanes[k % WIDTH]);
        }
        total = combine(total, sum);
    }
#endif
    ROLLED for (i += ITEM; i < end; i += GROUP) total = combine(total, in[i]);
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

INLINE T fold_tiles(global const X* in, uint begin, uint end, local T* tile, local T* scratch) {
    T total = FILLER, more;
    ROLLED for (uint i = begin; i < end; i += TILE) {
        load_tile(tile, in + i, end - i);
        fold_tile(tile, end - i, &more, scratch);
        total = combine_present(i > begin, total, true, more);
    }
    return total;
}
#endif

// Elements of type X become totals of type T.
KERNEL reduce(global const void* input, global void* totals, uint n, uint span, ulong start,
              uint with_start) {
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
        total = append(&blocks, fold_share(input, i, stop));
#else
        total = append(&blocks, fold_tiles(input, i, stop, tile, scratch));
#endif
        i = stop;
    } while (ROUNDS && i < end);
#if BUILT_IN
    total = fold_group(total, scratch);
#endif
    if (ITEM == 0)
        ((global T*)totals)[get_group_id(0)] =
            with_start ? combine(start_from(start), total) : total;
}
