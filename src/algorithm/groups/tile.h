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

// Loads a tile, with FILLER after `left` elements.
INLINE void load_tile(local T* tile, global const X* in, uint left) {
    T items[ROWS];
    in += ITEM;
    const int mine = (int)left - (int)ITEM;
    UNROLL for (int row = 0; row < ROWS; ++row) {
        items[row] = row * GROUP < mine ? (T)in[row * GROUP] : (T)(FILLER);
    }
    UNROLL for (uint row = 0; row < ROWS; ++row) tile[row * GROUP + ITEM] = items[row];
}

// Returns the fold of the runs before this work-item's; `total` gets that of the first `left`
// elements, of which there is at least one.
INLINE T fold_tile(local T* tile, uint left, T* total, local T* scratch) {
    barrier(CLK_LOCAL_MEM_FENCE);
    T run = FILLER;
    PARTLY for (uint k = 0; k < ROWS; ++k) {
        run = combine_present(k > 0, run, ITEM * ROWS + k < left, tile[ITEM * ROWS + k]);
    }
    const uint runs = BUILT_IN ? GROUP : (min(left, (uint)TILE) + ROWS - 1) / ROWS;
    return scan_group(run, runs, total, scratch);
}

// Scans the tile from `carry` on, and stores the first `left` elements. `runs` is from fold_tile.
INLINE void store_tile(local T* tile, global T* out, uint left, T carry, T runs, uint inclusive) {
    T before = combine_present(true, carry, ITEM > 0, runs);
    PARTLY for (uint k = 0; k < ROWS; ++k) {
        const T next = combine(before, tile[ITEM * ROWS + k]);
        tile[ITEM * ROWS + k] = inclusive ? next : before;
        before = next;
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    PARTLY for (uint i = ITEM; i < min(left, (uint)TILE); i += GROUP) out[i] = tile[i];
}
