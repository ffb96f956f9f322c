// Groups that wait for earlier ones. Nothing promises that groups start in the order of their ids,
// so each takes the next tile from a counter. Whoever has an earlier tile is then running already.
#pragma once
#include "../common.h"

// For the whole group. The counter starts at 0.
INLINE uint take_ticket(volatile global uint* counter, local uint* ticket) {
    if (get_local_id(0) == 0)
        *ticket = atomic_inc(counter);
    barrier(CLK_LOCAL_MEM_FENCE);
    return *ticket;
}
