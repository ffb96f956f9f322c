#include "fold.h"

KERNEL reduce(PARAMETERS global void* totals, uint n, uint span, uint with_start) {
    EMPTY_CASCADE(blocks);
    T total;
    size_t i = span_begin(span);
    const size_t end = span_end(span, n);
    do {
        const size_t stop = min(i + BLOCK(FOLD_STEP), end);
        total = append(&blocks, fold(ARGUMENTS i, stop));
        i = stop;
    } while (ROUNDS && i < end);
    ((global T*)totals)[get_group_id(0)] = with_start ? combine(START, total) : total;
}
