#include "tile.h"

// Scans the tile from `carry` on, and stores the first `left` elements. `runs` is from fold_tile.
INLINE void store_tile(PARAMETERS local T* tile, uint begin, uint left, T carry, T runs,
                       uint inclusive) {
    T before = combine_present(true, carry, ITEM > 0, runs);
    PARTLY for (uint k = 0; k < ROWS; ++k) {
        const T next = combine(before, tile[ITEM * ROWS + k]);
        tile[ITEM * ROWS + k] = inclusive ? next : before;
        before = next;
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    PARTLY for (uint i = ITEM; i < min(left, (uint)TILE); i += GROUP)
        STORE((size_t)begin + i, tile[i]);
}

#if WARPS
#include "look_back.h"
#include "ticket.h"

// One tile for each group, so the data is read once. The board has the ticket counter in front of
// look_back.h's tree. A lone tile needs neither.
KERNEL scan(PARAMETERS global ulong* board, uint n, uint inclusive) {
    local T tile[TILE], scratch[TEAMS], carry;
    local uint ticket;
    const uint index =
        n > TILE ? take_ticket((global uint*)board, &ticket, LEADING, LEADING_SIZE, n) : 0;
    const uint i = index * TILE;
    T total;
    load_tile(ARGUMENTS tile, i, n - i);
    const T before = fold_tile(tile, n - i, &total, scratch);
    if (TEAM == 0) {
        const T earlier = n > TILE ? look_back(board + TREE_OFFSET, index, total) : FILLER;
        if (LANE == 0)
            carry = combine_present(true, START, index > 0, earlier);
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    store_tile(ARGUMENTS tile, i, n - i, carry, before, inclusive);
}

#else
#include "reduce.cl"

// `totals` has the total of each span but the last. They fit in a tile unless they are SCANNED,
// and then they hold the start.
KERNEL scan(PARAMETERS global const void* totals, uint n, uint span, uint inclusive) {
    local T tile[TILE], scratch[TEAMS];
    const uint group = get_group_id(0), first = first_total();
    ROLLED for (uint i = ITEM; i < TILE; i += GROUP)
        tile[i] = first + i < group ? ((global const T*)totals)[first + i] : FILLER;
    T total;
    fold_tile(tile, max(group - first, 1u), &total, scratch);

    EMPTY_CASCADE(earlier);
    T carry = append(&earlier, combine_present(!SCANNED || group == 0, START, group > 0, total));
    for (uint i = span_begin(span), end = span_end(span, n); i < end; i += TILE) {
        load_tile(ARGUMENTS tile, i, end - i);
        const T before = fold_tile(tile, end - i, &total, scratch);
        store_tile(ARGUMENTS tile, i, end - i, carry, before, inclusive);
        carry = append(&earlier, total);
    }
}
#endif
