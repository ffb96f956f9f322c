// How a tile learns the fold of the tiles before it within one launch. It waits for them, so tiles
// are handed out by ticket.h, and the device must keep running the groups that have started.
//
// Totals are posted on a board, as a tree: one for each tile, for each 32 tiles, for each 1024 and
// so on. The shape of the tree is fixed, so floating-point sums do not depend on timing.
#pragma once
#include "group.h"

#define POSTED (1ul << 32)

// Each word of a value travels with its own flag, so no fence is needed. The board starts zeroed.
INLINE void post(volatile global ulong* entry, T value) {
    Words w = {.words = {0}};
    w.value = value;
    UNROLL for (uint i = 0; i < WORDS; ++i) entry[i] = POSTED | w.words[i];
}

INLINE bool peek(volatile global ulong* entry, T* value) {
    Words w;
    ulong flags = POSTED;
    UNROLL for (uint i = 0; i < WORDS; ++i) {
        const ulong seen = entry[i];
        w.words[i] = (uint)seen;
        flags &= seen;
    }
    *value = w.value;
    return flags != 0;
}

// For the lanes of one warp. The first tile gets FILLER.
INLINE T look_back(volatile global ulong* board, uint tile, T total) {
    T before = FILLER;
    bool any = false;     // whether `before` holds a tile
    bool youngest = true; // of its family on each level so far, and so the one to post for it
    ROLLED for (uint shift = 0; shift < 5 * LEVELS; shift += 5) {
        const uint node = tile >> shift, place = node % 32;
        if (youngest && LANE == 0)
            post(board + node * WORDS, combine_present(any, before, true, total));
        if (node == 0)
            break;
        // Each lane fetches one elder sibling.
        T sibling = FILLER, elders;
        while (LANE < place && !peek(board + (node - place + LANE) * WORDS, &sibling)) {}
        scan_team(sibling, max(place, 1u), &elders);
        before = combine_present(place > 0, elders, any, before);
        any = any || place > 0;
        youngest = youngest && place == 31;
        board += (((uint)get_num_groups(0) >> shift) + 1) * WORDS;
    }
    return before;
}
