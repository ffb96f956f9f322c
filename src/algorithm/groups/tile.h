// A tile in local memory. The group moves it in rows of neighbours, and each work-item folds a run
// of ROWS neighbours. ROWS is odd, so that the runs start in different banks.
#pragma once
#include "group.h"

#define TILE (GROUP * ROWS)

// NVIDIA's long runs would take long to compile if they were unrolled in full.
#if WARPS
#define PARTLY _Pragma("unroll 4")
#else
#define PARTLY
#endif

// Loads a tile, with the identity after `left` elements. Returns the fold of the runs before this
// work-item's; `total` gets that of all.
INLINE T load_tile(local T* tile, global const T* in, uint left, T* total, local T* scratch) {
    T items[ROWS];
    in += ITEM;
    const int mine = (int)left - (int)ITEM;
    UNROLL for (int row = 0; row < ROWS; ++row) {
        items[row] = row * GROUP < mine ? in[row * GROUP] : (T)(IDENTITY);
    }
    UNROLL for (uint row = 0; row < ROWS; ++row) tile[row * GROUP + ITEM] = items[row];
    barrier(CLK_LOCAL_MEM_FENCE);
    T run = IDENTITY;
    PARTLY for (uint k = 0; k < ROWS; ++k) run = combine(run, tile[ITEM * ROWS + k]);
    return scan_group(run, total, scratch);
}

// Scans each run from `before` on, and stores the first `left` elements.
INLINE void store_tile(local T* tile, global T* out, uint left, T before, uint inclusive) {
    PARTLY for (uint k = 0; k < ROWS; ++k) {
        const T next = combine(before, tile[ITEM * ROWS + k]);
        tile[ITEM * ROWS + k] = inclusive ? next : before;
        before = next;
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    PARTLY for (uint i = ITEM; i < min(left, (uint)TILE); i += GROUP) out[i] = tile[i];
}
