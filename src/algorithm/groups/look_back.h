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
    const uint tile = get_group_id(0);
    if (LANE == 0)
        post(board + tile * WORDS, total);

    // Each lane fetches one elder sibling on each level. Most are there at the first try.
    volatile global ulong* families[LEVELS];
    T siblings[LEVELS];
    bool known[LEVELS];
    UNROLL for (uint level = 0; level < LEVELS; ++level) {
        const uint node = tile >> (5 * level);
        families[level] = board + (node - node % 32) * WORDS;
        siblings[level] = IDENTITY;
        known[level] = LANE >= node % 32 || peek(families[level] + LANE * WORDS, siblings + level);
        board += (((uint)get_num_groups(0) >> (5 * level)) + 1) * WORDS;
    }

    T before = IDENTITY;
    bool youngest = true;
    UNROLL for (uint level = 0; level < LEVELS; ++level) {
        const uint place = (tile >> (5 * level)) % 32;
        if (level > 0 && youngest && LANE == 0)
            post(families[level] + place * WORDS, combine(before, total));
        while (!known[level])
            known[level] = peek(families[level] + LANE * WORDS, siblings + level);
        T elders;
        scan_team(siblings[level], &elders);
        before = combine(elders, before);
        youngest = youngest && place == 31;
    }
    return before;
}
