// Scans across a work-group, of a type T with its OPERATION and IDENTITY. A team is the work-items
// that can trade values without a barrier: a warp where WARPS is set, and else one work-item.
#pragma once
#include "../common.h"

INLINE T combine(T a, T b) { return (OPERATION); }

#define LANES (WARPS ? 32 : 1)
#define TEAMS (GROUP / LANES)
#define ITEM ((uint)get_local_id(0))
#define LANE (ITEM % LANES)
#define TEAM (ITEM / LANES)

#if WARPS
typedef union {
    T value;
    uint words[(sizeof(T) + 3) / 4];
} Words;
#define WORDS (sizeof(Words) / 4)

#define SHUFFLE(name, instruction)                                                                 \
    INLINE T name(T value, uint lane) {                                                            \
        Words w = {.words = {0}};                                                                  \
        w.value = value;                                                                           \
        UNROLL for (uint i = 0; i < WORDS; ++i)                                                    \
            __asm__ volatile(instruction : "+r"(w.words[i]) : "r"(lane));                          \
        return w.value;                                                                            \
    }
SHUFFLE(from_below, "shfl.sync.up.b32 %0, %0, %1, 0, -1;")
SHUFFLE(from_lane, "shfl.sync.idx.b32 %0, %0, %1, 31, -1;")

// A bit for each lane in which the flag is set.
INLINE uint ballot(uint flag) {
    uint lanes;
    __asm__ volatile("{ .reg .pred p; setp.ne.u32 p, %1, 0; vote.sync.ballot.b32 %0, p, -1; }"
                     : "=r"(lanes)
                     : "r"(flag));
    return lanes;
}

// The fold of the lanes before this one; `total` gets that of all.
INLINE T scan_team(T value, T* total) {
    UNROLL for (uint distance = 1; distance < LANES; distance *= 2) {
        const T below = from_below(value, distance);
        value = LANE >= distance ? combine(below, value) : value;
    }
    *total = from_lane(value, LANES - 1);
    const T before = from_below(value, 1);
    return LANE == 0 ? (T)(IDENTITY) : before;
}

// The same for teams, each with one value. `scratch` has room for TEAMS.
INLINE T scan_teams(T value, T* total, local T* scratch) {
    if (LANE == 0)
        scratch[TEAM] = value;
    barrier(CLK_LOCAL_MEM_FENCE);
    value = LANE < TEAMS ? scratch[LANE] : (T)(IDENTITY);
    barrier(CLK_LOCAL_MEM_FENCE);
    return from_lane(scan_team(value, total), TEAM);
}
#else
INLINE uint ballot(uint flag) { return flag; }

INLINE T scan_team(T value, T* total) {
    *total = value;
    return IDENTITY;
}

INLINE T scan_teams(T value, T* total, local T* scratch) {
    enum { RUN = 16 };
    scratch[ITEM] = value;
    barrier(CLK_LOCAL_MEM_FENCE);
    if (ITEM < GROUP / RUN)
        for (uint i = ITEM * RUN + 1; i < (ITEM + 1) * RUN; ++i)
            scratch[i] = combine(scratch[i - 1], scratch[i]);
    barrier(CLK_LOCAL_MEM_FENCE);
    T before = IDENTITY, all = IDENTITY;
    UNROLL for (uint run = 0; run < GROUP / RUN; ++run) {
        before = run == ITEM / RUN ? all : before;
        all = combine(all, scratch[run * RUN + RUN - 1]);
    }
    if (ITEM % RUN != 0)
        before = combine(before, scratch[ITEM - 1]);
    barrier(CLK_LOCAL_MEM_FENCE);
    *total = all;
    return before;
}
#endif

// The fold of the work-items before this one; `total` gets that of all.
INLINE T scan_group(T value, T* total, local T* scratch) {
    T team_total;
    const T in_team = scan_team(value, &team_total);
    return combine(scan_teams(team_total, total, scratch), in_team);
}
