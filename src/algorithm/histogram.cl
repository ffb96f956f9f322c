#include "common.h"

// Counts the loaded places that are below `bins`. The counts start at zero.
KERNEL histogram(PARAMETERS global uint* counts, uint n, uint span, uint bins) {
#if GROUP == 1
    FOR_MY_SHARE(i, span, n) {
        const uint place = LOAD(i);
        if (OWN_ROWS && place < bins)
            ++counts[get_group_id(0) * bins + place];
        else if (place < bins)
            atomic_inc(counts + place);
    }
#else
#if LOCAL_BINS
    local uint ours[LOCAL_BINS];
    ROLLED for (uint bin = ITEM; bin < bins; bin += GROUP) ours[bin] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
#else
    global uint* ours = counts;
#endif
    const size_t end = span_end(span, n);
    ROLLED for (size_t i = span_begin(span) + ITEM; i < end; i += GROUP * ROWS) {
        // Loading the last element again spares a branch, so the loads go out together.
        uint places[ROWS];
        UNROLL for (uint row = 0; row < ROWS; ++row)
            places[row] = LOAD(min(i + row * GROUP, end - 1));
        UNROLL for (uint row = 0; row < ROWS; ++row) {
            if (i + row * GROUP < end && places[row] < bins)
                atomic_inc(ours + places[row]);
        }
    }
#if LOCAL_BINS
    barrier(CLK_LOCAL_MEM_FENCE);
    ROLLED for (uint bin = ITEM; bin < bins; bin += GROUP)
        if (ours[bin] != 0)
            atomic_add(counts + bin, ours[bin]);
#endif
#endif
}
