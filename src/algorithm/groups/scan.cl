#if WARPS
#include "look_back.h"
#include "ticket.h"
#include "tile.h"

// One tile for each group, so the data is read once. The board has the ticket counter in front of
// look_back.h's tree. A lone tile needs neither.
KERNEL scan(global const void* input, global void* output, global ulong* board, uint n,
            ulong start, uint inclusive) {
    local T tile[TILE], scratch[TEAMS], carry;
    local uint ticket;
    const uint index =
        n > TILE ? take_ticket((global uint*)board, &ticket, input, sizeof(X), n) : 0;
    const uint i = index * TILE;
    T total;
    load_tile(tile, (global const X*)input + i, n - i);
    const T before = fold_tile(tile, n - i, &total, scratch);
    if (TEAM == 0) {
        const T earlier = n > TILE ? look_back(board + TREE_OFFSET, index, total) : (T)(FILLER);
        if (LANE == 0)
            carry = combine_present(true, start_from(start), index > 0, earlier);
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    store_tile(tile, (global T*)output + i, n - i, carry, before, inclusive);
}

#else
#include "reduce.cl"

// `totals` has the total of each span but the last. They fit in a tile unless they are SCANNED,
// and then they hold the start.
KERNEL scan(global const void* input, global void* output, global const void* totals, uint n,
            uint span, ulong start, uint inclusive) {
    local T tile[TILE], scratch[TEAMS];
    const uint group = get_group_id(0), first = first_total();
    ROLLED for (uint i = ITEM; i < TILE; i += GROUP)
        tile[i] = first + i < group ? ((global const T*)totals)[first + i] : (T)(FILLER);
    T total;
    fold_tile(tile, max(group - first, 1u), &total, scratch);

    EMPTY_CASCADE(earlier);
    T carry = append(&earlier, combine_present(!SCANNED || group == 0, start_from(start),
                                               group > 0, total));
    for (uint i = span_begin(span), end = span_end(span, n); i < end; i += TILE) {
        load_tile(tile, (global const X*)input + i, end - i);
        const T before = fold_tile(tile, end - i, &total, scratch);
        store_tile(tile, (global T*)output + i, end - i, carry, before, inclusive);
        carry = append(&earlier, total);
    }
}
#endif
