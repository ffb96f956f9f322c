// Where in the output a tile's keys of each digit go. Work-item d answers for digit d.
#pragma once
#include "../digits.h"
#include "counting.h"

#define TILE (GROUP * ROWS)

#if WARPS
#include "ticket.h"

// The table has rows of DIGITS words: the counts of all keys for each pass, a row with the ticket
// counter of each pass, and then two boards that passes use in turn. A tile posts its own count
// plus one, and later, marked FINAL, where the next tile's keys go. It waits for earlier tiles.
#define FINAL 0x80000000u
#define LOOK 2 // entries fetched at once

KERNEL count(global const void* input, global uint* table, uint n, uint span, ulong flip) {
    local uint counts[PASSES * DIGITS];
    ROLLED for (uint i = ITEM; i < PASSES * DIGITS; i += GROUP)
        counts[i] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    enum { AT_ONCE = 8 };
    const uint end = span_end(span, n);
    ROLLED for (uint i = span_begin(span) + ITEM; i < end; i += GROUP * AT_ONCE) {
        K keys[AT_ONCE];
        UNROLL for (uint k = 0; k < AT_ONCE; ++k) {
            keys[k] = ((global const K*)input)[min(i + k * GROUP, end - 1)];
        }
        UNROLL for (uint k = 0; k < AT_ONCE; ++k) {
            if (i + k * GROUP < end)
                UNROLL for (uint pass = 0; pass < PASSES; ++pass) {
                    atomic_inc(counts + pass * DIGITS + digit_of(keys[k], flip, pass));
                }
        }
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    ROLLED for (uint i = ITEM; i < PASSES * DIGITS; i += GROUP)
        if (counts[i] != 0)
            atomic_add(table + i, counts[i]);
}

// For the whole group.
INLINE uint take_tile(global uint* table, uint pass, local uint* ticket, global const K* keys,
                      uint n) {
    return take_ticket(table + PASSES * DIGITS + pass, ticket, keys, sizeof(K), n);
}

INLINE volatile global uint* entry_of(global uint* table, uint pass, uint tile) {
    const uint row = PASSES + 1 + pass % 2 * (uint)get_num_groups(0) + tile;
    return table + row * DIGITS + ITEM;
}

// For the whole group. Returns what `find_place` starts from.
INLINE uint announce(global uint* table, uint pass, uint tile, uint count, local uint* scratch) {
    uint first = 0, all;
    if (tile == 0)
        first = scan_group(ITEM < DIGITS ? table[pass * DIGITS + ITEM] : 0, GROUP, &all, scratch);
    if (ITEM < DIGITS) {
        *entry_of(table, pass, tile) = tile == 0 ? FINAL | (first + count) : count + 1;
        *entry_of(table, pass + 1, tile) = 0;
    }
    return first;
}

INLINE uint find_place(global uint* table, uint pass, uint tile, uint count, uint place) {
    volatile global uint* mine = entry_of(table, pass, tile);
    // The first tile is always final, so the walk ends there at the latest.
    bool found = tile == 0;
    ROLLED for (uint back = 1; !found; back += LOOK) {
        uint seen[LOOK];
        UNROLL for (uint k = 0; k < LOOK; ++k) seen[k] = *(mine - min(back + k, tile) * DIGITS);
        UNROLL for (uint k = 0; k < LOOK; ++k) {
            if (!found) {
                while (seen[k] == 0)
                    seen[k] = *(mine - (back + k) * DIGITS);
                found = seen[k] >= FINAL;
                place += found ? seen[k] - FINAL : seen[k] - 1;
            }
        }
    }
    *mine = FINAL | (place + count);
    return place;
}

#else
// The table has a count for each digit and tile, which the host has scanned before the scatter.
INLINE uint entry_of(void) { return ITEM * (uint)get_num_groups(0) + (uint)get_group_id(0); }

KERNEL count(global const void* input, global uint* table, uint n, uint pass, ulong flip) {
    local uint counts[DIGITS];
    counts[ITEM] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (uint i = span_begin(TILE) + ITEM; i < span_end(TILE, n); i += GROUP)
        atomic_inc(counts + digit_of(((global const K*)input)[i], flip, pass));
    barrier(CLK_LOCAL_MEM_FENCE);
    table[entry_of()] = counts[ITEM];
}

INLINE uint take_tile(global uint* table, uint pass, local uint* ticket, global const K* keys,
                      uint n) {
    return get_group_id(0);
}

INLINE uint announce(global uint* table, uint pass, uint tile, uint count, local uint* scratch) {
    return table[entry_of()];
}

INLINE uint find_place(global uint* table, uint pass, uint tile, uint count, uint place) {
    return place;
}
#endif
