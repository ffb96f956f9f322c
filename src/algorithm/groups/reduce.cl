#include "../cascade.h"
#include "tile.h"

#if BUILT_IN
#define BATCH ((ROWS + WIDTH - 1) / WIDTH)
#define STEP (BATCH * GROUP * WIDTH)
#define Vector JOIN(X, WIDTH)
#if WARPS
#define LOAD(index, start) ((global const Vector*)(start))[index]
#else
#define LOAD JOIN(vload, WIDTH)
#endif

// The fold of this work-item's share of a block. The operation commutes, so any share will do.
INLINE T fold_share(global const X* in, uint i, uint end) {
    T total = FILLER;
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
    ROLLED for (i += ITEM; i < end; i += GROUP) total = combine(total, in[i]);
    return total;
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
    scan_group(total, GROUP, &total, scratch);
#endif
    if (ITEM == 0)
        ((global T*)totals)[get_group_id(0)] =
            with_start ? combine(start_from(start), total) : total;
}
