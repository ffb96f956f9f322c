#include "fold.h"

// Elements of type X become totals of type T.
KERNEL reduce(global const void* input, global void* totals, uint n, uint span, ulong start,
              uint with_start) {
    EMPTY_CASCADE(blocks);
    T total;
    size_t i = span_begin(span);
    const size_t end = span_end(span, n);
    do {
        const size_t stop = min(i + BLOCK(FOLD_STEP), end);
        total = append(&blocks, fold(input, i, stop));
        i = stop;
    } while (ROUNDS && i < end);
    ((global T*)totals)[get_group_id(0)] = with_start ? combine(start_from(start), total) : total;
}
