#include "fold.h"

KERNEL reduce(global const void* input, global void* totals, uint n, uint span) {
    ((global T*)totals)[get_group_id(0)] = fold(input, span_begin(span), span_end(span, n));
}
