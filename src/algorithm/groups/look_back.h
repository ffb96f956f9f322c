// How a tile learns the fold of the tiles before it within one launch. It waits for earlier groups,
// so it needs a device that starts groups in order and keeps those that have started running.
//
// Totals are posted on a board, as a tree: one for each tile, for each 32 tiles, for each 1024 and
// so on. The shape of the tree is fixed, so floating-point sums do not depend on timing.
#pragma once
#include "group.h"

#define LEVELS 4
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

// For the lanes of one warp.
INLINE T look_back(volatile global ulong* board, T total) {
    T before = IDENTITY;
    bool youngest = true; // of its family on each level so far, and so the one to post for it
    ROLLED for (uint shift = 0; shift < 5 * LEVELS; shift += 5) {
        const uint node = (uint)get_group_id(0) >> shift, place = node % 32;
        if (youngest && LANE == 0)
            post(board + node * WORDS, combine(before, total));
        if (node == 0)
            break;
        // Each lane fetches one elder sibling.
        T sibling = IDENTITY, elders;
        while (LANE < place && !peek(board + (node - place + LANE) * WORDS, &sibling)) {}
        scan_team(sibling, &elders);
        before = combine(elders, before);
        youngest = youngest && place == 31;
        board += (((uint)get_num_groups(0) >> shift) + 1) * WORDS;
    }
    return before;
}
