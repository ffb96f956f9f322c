// Scans across a work-group. A team is the work-items that can trade values without a barrier: a
// warp where WARPS is set, and else one work-item.
//
// Each scan returns the fold of the values before the caller's, which is FILLER for the first.
// `total` gets the fold of the first `count` values, of which there is at least one.
#pragma once
#include "../operation.h"

#define LANES (WARPS ? 32 : 1)
#define TEAMS (GROUP / LANES)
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

INLINE T scan_team(T value, uint count, T* total) {
    UNROLL for (uint distance = 1; distance < LANES; distance *= 2) {
        const T below = from_below(value, distance);
        value = LANE >= distance ? combine(below, value) : value;
    }
    *total = from_lane(value, count - 1);
    const T before = from_below(value, 1);
    return LANE == 0 ? FILLER : before;
}

// Each team has one value. `scratch` has room for TEAMS.
INLINE T scan_teams(T value, uint count, T* total, local T* scratch) {
    if (LANE == 0)
        scratch[TEAM] = value;
    barrier(CLK_LOCAL_MEM_FENCE);
    value = LANE < TEAMS ? scratch[LANE] : FILLER;
    barrier(CLK_LOCAL_MEM_FENCE);
    return from_lane(scan_team(value, count, total), TEAM);
}
#else
INLINE uint ballot(uint flag) { return flag; }

INLINE T scan_team(T value, uint count, T* total) {
    *total = value;
    return FILLER;
}

INLINE T scan_teams(T value, uint count, T* total, local T* scratch) {
    enum { RUN = 16 };
    scratch[ITEM] = value;
    barrier(CLK_LOCAL_MEM_FENCE);
    if (ITEM < GROUP / RUN)
        for (uint i = ITEM * RUN + 1; i < (ITEM + 1) * RUN; ++i)
            scratch[i] = combine(scratch[i - 1], scratch[i]);
    barrier(CLK_LOCAL_MEM_FENCE);
    T before = FILLER, all = FILLER;
    UNROLL for (uint run = 0; run < GROUP / RUN; ++run) {
        before = run == ITEM / RUN ? all : before;
        const uint last = min(run * RUN + RUN, count) - 1;
        all = combine_present(run > 0, all, run * RUN < count, scratch[last]);
    }
    if (ITEM % RUN != 0)
        before = combine_present(ITEM >= RUN, before, true, scratch[ITEM - 1]);
    barrier(CLK_LOCAL_MEM_FENCE);
    *total = all;
    return before;
}
#endif

INLINE T scan_group(T value, uint count, T* total, local T* scratch) {
    const uint teams = (count + LANES - 1) / LANES;
    T team_total;
    const T in_team = scan_team(value, TEAM == count / LANES ? max(count % LANES, 1u) : LANES,
                                &team_total);
    const T earlier_teams = scan_teams(team_total, teams, total, scratch);
    return combine_present(TEAM > 0, earlier_teams, LANE > 0, in_team);
}
