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

// Loads the tile at `begin`, with FILLER after `left` elements.
INLINE void load_tile(PARAMETERS local T* tile, uint begin, uint left) {
    T items[ROWS];
    const size_t first = begin + ITEM;
    const int mine = (int)left - (int)ITEM;
    UNROLL for (int row = 0; row < ROWS; ++row) {
        items[row] = row * GROUP < mine ? LOAD(first + row * GROUP) : FILLER;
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
