// A group works on a tile at a time, with PACK neighbouring elements in each slot.
#if WARPS
#include "look_back.h"
#else
#include "group.h"
#endif

#define TILE (GROUP * ROWS * PACK)

typedef union {
    JOIN(T, PACK) whole;
    T at[PACK];
} Pack;

// Elsewhere a buffer may be the caller's own memory, which is aligned only as its elements are.
#if WARPS
#define LOAD(slot, tile) ((global const JOIN(T, PACK)*)(tile))[slot]
#define STORE(value, slot, tile) ((global JOIN(T, PACK)*)(tile))[slot] = (value)
#else
#define LOAD JOIN(vload, PACK)
#define STORE JOIN(vstore, PACK)
#endif

// Loads a tile, with the identity after `left` elements, and folds each pack into its slot.
INLINE void load_tile(Pack* packs, T* slots, global const T* tile, uint left) {
    if (left >= TILE) {
        UNROLL for (uint row = 0; row < ROWS; ++row) packs[row].whole = LOAD(slot_of(row), tile);
    } else {
        UNROLL for (uint row = 0; row < ROWS; ++row) {
            UNROLL for (uint k = 0; k < PACK; ++k) {
                const uint i = slot_of(row) * PACK + k;
                packs[row].at[k] = i < left ? tile[i] : (T)(IDENTITY);
            }
        }
    }
    UNROLL for (uint row = 0; row < ROWS; ++row) {
        slots[row] = packs[row].at[0];
        UNROLL for (uint k = 1; k < PACK; ++k) slots[row] = combine(slots[row], packs[row].at[k]);
    }
}

// Scans each pack, from `carry` and its scanned slot on, and stores it.
INLINE void store_tile(Pack* packs, const T* slots, T carry, uint inclusive, global T* tile,
                       uint left) {
    UNROLL for (uint row = 0; row < ROWS; ++row) {
        T before = combine(carry, slots[row]);
        UNROLL for (uint k = 0; k < PACK; ++k) {
            const T next = combine(before, packs[row].at[k]);
            packs[row].at[k] = inclusive ? next : before;
            before = next;
        }
        if (left >= TILE) {
            STORE(packs[row].whole, slot_of(row), tile);
        } else {
            UNROLL for (uint k = 0; k < PACK; ++k) {
                if (slot_of(row) * PACK + k < left)
                    tile[slot_of(row) * PACK + k] = packs[row].at[k];
            }
        }
    }
}

KERNEL reduce(global const void* input, global void* totals, uint n, uint span) {
    local T scratch[TEAMS];
    T total = IDENTITY;
    for (uint i = span_begin(span), end = span_end(span, n); i < end; i += TILE) {
        Pack packs[ROWS];
        T slots[ROWS];
        load_tile(packs, slots, (global const T*)input + i, end - i);
#if BUILT_IN // these commute, so work-items need to meet only at the end
        UNROLL for (uint row = 1; row < ROWS; ++row) slots[0] = combine(slots[0], slots[row]);
        total = combine(total, slots[0]);
#else
        total = combine(total, scan_slots(slots, scratch));
#endif
    }
#if BUILT_IN
    scan_group(total, &total, scratch);
#endif
    if (ITEM == 0)
        ((global T*)totals)[get_group_id(0)] = total;
}

#if WARPS
// One tile for each group, so the data is read once. A lone tile needs no board.
KERNEL scan(global const void* input, global void* output, global void* board, uint n, uint span,
            uint inclusive) {
    local T scratch[TEAMS], carry;
    const uint i = span_begin(span);
    Pack packs[ROWS];
    T slots[ROWS];
    load_tile(packs, slots, (global const T*)input + i, n - i);
    const T total = scan_slots(slots, scratch);
    if (TEAM == 0) {
        const T before = n > TILE ? look_back(board, total) : (T)(IDENTITY);
        if (LANE == 0)
            carry = before;
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    store_tile(packs, slots, carry, inclusive, (global T*)output + i, n - i);
}

#else
// `totals` has the total of each span but the last, and they fit in a tile.
KERNEL scan(global const void* input, global void* output, global const void* totals, uint n,
            uint span, uint inclusive) {
    local T scratch[TEAMS];
    Pack packs[ROWS];
    T slots[ROWS];
    load_tile(packs, slots, totals, get_group_id(0));
    T carry = scan_slots(slots, scratch);
    for (uint i = span_begin(span), end = span_end(span, n); i < end; i += TILE) {
        load_tile(packs, slots, (global const T*)input + i, end - i);
        const T total = scan_slots(slots, scratch);
        store_tile(packs, slots, carry, inclusive, (global T*)output + i, end - i);
        carry = combine(carry, total);
    }
}
#endif
