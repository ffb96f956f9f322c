#include "tile.h"

KERNEL reduce(global const void* input, global void* totals, uint n, uint span) {
    local T scratch[TEAMS];
    global const T* in = input;
    const uint end = span_end(span, n);
    T total = IDENTITY;
#if BUILT_IN // these commute, so work-items need to meet only at the end
    enum { BATCH = 8 };
    ROLLED for (uint i = span_begin(span) + ITEM; i < end; i += BATCH * GROUP) {
        global const T* mine = in + i;
        T items[BATCH];
        UNROLL for (uint k = 0; k < BATCH; ++k) {
            items[k] = k * GROUP < end - i ? mine[k * GROUP] : (T)(IDENTITY);
        }
        UNROLL for (uint k = 1; k < BATCH; ++k) items[0] = combine(items[0], items[k]);
        total = combine(total, items[0]);
    }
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
