#include "fold.h"

KERNEL reduce(PARAMETERS global void* totals, uint n, uint span, uint with_start) {
    EMPTY_CASCADE(blocks);
    const T total = fold_blocks(ARGUMENTS &blocks, span_begin(span), span_end(span, n));
    ((global T*)totals)[get_group_id(0)] = with_start ? combine(START, total) : total;
}
