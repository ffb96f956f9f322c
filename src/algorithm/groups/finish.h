// How a reduction ends within its one launch. Each group posts its total on a board, and then the
// launch's tag. The last group waits for all tags, which is safe since it holds up no other group.
//
// The board is not cleared, which would cost a launch. No earlier launch had this tag, and other
// data have its 64 random bits by no more than chance. The first entry is left for the result.
#pragma once
#include "group.h"

#define ENTRY_SIZE (1 + (WORDS + 1) / 2)
#define ENTRY(board, group) ((volatile global ulong*)(board) + ((group) + 1) * ENTRY_SIZE)
#define FENCE() __asm__ volatile("membar.gl;" ::: "memory")

INLINE void post_total(global void* board, T total, ulong tag) {
    volatile global ulong* entry = ENTRY(board, get_group_id(0));
    Words w = {.words = {0}};
    w.value = total;
    UNROLL for (uint i = 0; i < WORDS; ++i) ((volatile global uint*)(entry + 1))[i] = w.words[i];
    FENCE();
    *entry = tag;
}

// The fold of this work-item's share of the totals.
INLINE T fold_posted(global void* board, ulong tag) {
    T total = FILLER;
    ROLLED for (uint group = ITEM; group < get_num_groups(0); group += GROUP) {
        volatile global ulong* entry = ENTRY(board, group);
        while (*entry != tag) {}
        FENCE();
        Words w;
        UNROLL for (uint i = 0; i < WORDS; ++i)
            w.words[i] = ((volatile global uint*)(entry + 1))[i];
        total = combine(total, w.value);
    }
    return total;
}
