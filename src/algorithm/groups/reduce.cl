#include "tile.h"

#define BATCH 4
#define Vector JOIN(T, WIDTH)
#if WARPS
#define LOAD(index, start) ((global const Vector*)(start))[index]
#else // a buffer may be the caller's own memory, which is aligned only as its elements are
#define LOAD JOIN(vload, WIDTH)
#endif

KERNEL reduce(global const void* input, global void* totals, uint n, uint span) {
    local T scratch[TEAMS];
    global const T* in = input;
    const uint end = span_end(span, n);
    T total = IDENTITY;
#if BUILT_IN // these commute, so work-items need to meet only at the end
    uint i = span_begin(span);
    ROLLED for (; end - i >= BATCH * GROUP * WIDTH; i += BATCH * GROUP * WIDTH) {
        union {
            Vector whole;
            T lanes[WIDTH];
        } batch[BATCH];
        UNROLL for (uint k = 0; k < BATCH; ++k) batch[k].whole = LOAD(k * GROUP + ITEM, in + i);
        T sum = IDENTITY;
        UNROLL for (uint k = 0; k < BATCH * WIDTH; ++k) {
            sum = combine(sum, batch[k / WIDTH].lanes[k % WIDTH]);
        }
        total = combine(total, sum);
    }
    ROLLED for (i += ITEM; i < end; i += GROUP) total = combine(total, in[i]);
    scan_group(total, &total, scratch);
#else
    local T tile[TILE];
    ROLLED for (uint i = span_begin(span); i < end; i += TILE) {
        T more;
        load_tile(tile, in + i, end - i, &more, scratch);
        total = combine(total, more);
    }
#endif
    if (ITEM == 0)
        ((global T*)totals)[get_group_id(0)] = total;
}
