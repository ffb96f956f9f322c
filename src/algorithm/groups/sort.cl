// One pass of a radix sort. A group sorts its tile by the digit in local memory, so that it writes
// runs of neighbours. Each squad of 32 work-items ranks ROWS rows of 32 keys, one after the other.
#include "places.h"

#define SQUADS (GROUP / 32)
#define SQUAD (ITEM / 32)
#define MEMBER (ITEM % 32)

#if WARPS
#define MEET() __asm__ volatile("bar.warp.sync -1;" ::: "memory")
#else
#define MEET() barrier(CLK_LOCAL_MEM_FENCE)
#endif

// A bit for each member of the squad that has the same digit.
INLINE uint peers_of(uint digit, local uint* masks) {
#if WARPS // a vote on each bit is quicker than match.any, and than the atomics below
    uint peers = ~0u;
    UNROLL for (uint bit = 1; bit < DIGITS; bit *= 2) {
        uint alike;
        __asm__ volatile("{ .reg .pred p; and.b32 %0, %1, %2; setp.ne.u32 p, %0, 0;"
                         "vote.sync.ballot.b32 %0, p, -1; @!p not.b32 %0, %0; }"
                         : "=&r"(alike)
                         : "r"(digit), "r"(bit));
        peers &= alike;
    }
    return peers;
#else
    atomic_or(masks + digit, 1u << MEMBER);
    MEET();
    return masks[digit];
#endif
}

// The place in the tile of this work-item's key, from the squad's next place for each digit.
INLINE uint take_place(uint digit, local uint* next, local uint* masks) {
    const uint peers = peers_of(digit, masks);
    const uint place = next[digit] + popcount(peers & ((1u << MEMBER) - 1));
    MEET();
    if (peers >> MEMBER == 1) {
        next[digit] = place + 1;
        if (!WARPS)
            masks[digit] = 0;
    }
    MEET();
    return place;
}

KERNEL scatter(global const void* keys_in, global void* keys_out, global const void* values_in,
               global void* values_out, global uint* table, uint n, uint pass, ulong flip) {
    local uint next[SQUADS * DIGITS], masks[WARPS ? 1 : SQUADS * DIGITS], shifts[DIGITS];
    local uint scratch[TEAMS], ticket;
    local STAGED stage[TILE];
    const uint squad = SQUAD * DIGITS;

    // Clearing after the ticket instead costs an H100 up to 9%.
    UNROLL for (uint digit = 0; digit < DIGITS; digit += 32) {
        next[squad + digit + MEMBER] = 0;
        if (!WARPS)
            masks[squad + digit + MEMBER] = 0;
    }
    const uint tile = take_tile(table, pass, &ticket, keys_in, n);
    const uint begin = tile * TILE, left = n - begin, first = SQUAD * ROWS * 32 + MEMBER;

    // The last tile is filled up with the key that sorts last.
    K keys[ROWS];
    global const K* my_keys = (global const K*)keys_in + begin + first;
    if (left >= TILE) {
        UNROLL for (uint row = 0; row < ROWS; ++row) keys[row] = my_keys[row * 32];
    } else {
        UNROLL for (uint row = 0; row < ROWS; ++row) {
            keys[row] = first + row * 32 < left ? my_keys[row * 32] : straighten(~flip);
        }
    }

    MEET();
    UNROLL for (uint row = 0; row < ROWS; ++row) {
        atomic_inc(next + squad + digit_of(keys[row], flip, pass));
    }
    barrier(CLK_LOCAL_MEM_FENCE);

    uint count = 0, all;
    if (ITEM < DIGITS)
        UNROLL for (uint s = 0; s < SQUADS; ++s) count += next[s * DIGITS + ITEM];
    const uint announced = announce(table, pass, tile, count, scratch);
    const uint start = scan_group(count, GROUP, &all, scratch);
    if (ITEM < DIGITS) {
        uint place = start;
        UNROLL for (uint s = 0; s < SQUADS; ++s) {
            const uint here = next[s * DIGITS + ITEM];
            next[s * DIGITS + ITEM] = place;
            place += here;
        }
    }
    barrier(CLK_LOCAL_MEM_FENCE);

    uint places[ROWS];
    UNROLL for (uint row = 0; row < ROWS; ++row) {
        places[row] =
            take_place(digit_of(keys[row], flip, pass), next + squad, masks + (WARPS ? 0 : squad));
        stage[places[row]] = keys[row];
    }
#if HAS_VALUES
    V values[ROWS];
    UNROLL for (uint row = 0; row < ROWS; ++row) {
        values[row] = ((global const V*)values_in)[min(begin + first + row * 32, n - 1)];
    }
#endif
    if (ITEM < DIGITS)
        shifts[ITEM] = find_place(table, pass, tile, count, announced) - start;
    barrier(CLK_LOCAL_MEM_FENCE);

    uint targets[ROWS];
    UNROLL for (uint row = 0; row < ROWS; ++row) {
        const uint i = row * GROUP + ITEM;
        const K key = stage[i];
        targets[row] = shifts[digit_of(key, flip, pass)] + i;
        if (i < left)
            ((global K*)keys_out)[targets[row]] = key;
    }
#if HAS_VALUES
    barrier(CLK_LOCAL_MEM_FENCE);
    UNROLL for (uint row = 0; row < ROWS; ++row) stage[places[row]] = values[row];
    barrier(CLK_LOCAL_MEM_FENCE);
    UNROLL for (uint row = 0; row < ROWS; ++row) {
        if (row * GROUP + ITEM < left)
            ((global V*)values_out)[targets[row]] = stage[row * GROUP + ITEM];
    }
#endif
}
