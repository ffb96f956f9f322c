// Groups that wait for earlier ones. Nothing promises that groups start in the order of their ids,
// so each takes the next tile from a counter. Whoever has an earlier tile is then running already.
#pragma once
#include "../common.h"

// For the whole group. The counter starts at 0. While it waits, the group has the cache fetch the
// tile of its id, which some group that starts at about this time will get. With an
// `element_size` of 0 there is no such data.
INLINE uint take_ticket(volatile global uint* counter, local uint* ticket, global const void* data,
                        uint element_size, uint n) {
    enum { CACHE_LINE = 128 };
    uint taken = 0;
    if (get_local_id(0) == 0)
        taken = atomic_inc(counter);
    const uint step = max(CACHE_LINE / max(element_size, 1u), 1u);
    const uint end = element_size != 0 ? span_end(GROUP * ROWS, n) : 0;
    const uint first = span_begin(GROUP * ROWS) + get_local_id(0) * step;
    ROLLED for (uint i = first; i < end; i += GROUP * step)
        __asm__ volatile("prefetch.global.L2 [%0];" ::"l"((ulong)data + (ulong)i * element_size));
    if (get_local_id(0) == 0)
        *ticket = taken;
    barrier(CLK_LOCAL_MEM_FENCE);
    return *ticket;
}
