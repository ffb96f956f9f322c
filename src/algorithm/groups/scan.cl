#if WARPS
#include "look_back.h"
#include "tile.h"

// One tile for each group, so the data is read once. A lone tile needs no board.
KERNEL scan(global const void* input, global void* output, global void* board, uint n, uint span,
            uint inclusive) {
    local T tile[TILE], scratch[TEAMS], carry;
    const uint i = span_begin(span);
    T total;
    const T before = load_tile(tile, (global const T*)input + i, n - i, &total, scratch);
    if (TEAM == 0) {
        const T earlier = n > TILE ? look_back(board, total) : (T)(IDENTITY);
        if (LANE == 0)
            carry = earlier;
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    store_tile(tile, (global T*)output + i, n - i, combine(carry, before), inclusive);
}

#else
#include "reduce.cl"

// `totals` has the total of each span but the last, and they fit in a tile.
KERNEL scan(global const void* input, global void* output, global const void* totals, uint n,
            uint span, uint inclusive) {
    local T tile[TILE], scratch[TEAMS];
    T carry, total;
    load_tile(tile, totals, get_group_id(0), &carry, scratch);
    for (uint i = span_begin(span), end = span_end(span, n); i < end; i += TILE) {
        const T before = load_tile(tile, (global const T*)input + i, end - i, &total, scratch);
        store_tile(tile, (global T*)output + i, end - i, combine(carry, before), inclusive);
        carry = combine(carry, total);
    }
}
#endif
