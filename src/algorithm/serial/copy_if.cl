#include "../common.h"

#define X clinch_type_of_x
INLINE uint keeps(X x) { return clinch_expression(x); }

KERNEL count(global const void* input, global uint* counts, uint n, uint span) {
    global const X* in = input;
    uint kept = 0;
    for (size_t i = span_begin(span), end = span_end(span, n); i < end; ++i)
        kept += keeps(in[i]);
    counts[get_group_id(0)] = kept;
}

KERNEL copy(global const void* input, global void* output, global const uint* counts, uint n,
            uint span) {
    global const X* in = input;
    global X* out = output;
    size_t at = 0;
    for (uint before = first_total(); before < get_group_id(0); ++before)
        at += counts[before];
    const size_t full = (SCANNED ? 0 : at) + counts[get_group_id(0)], end = span_end(span, n);
    // Every element is stored, and a dropped one is overwritten, so that no branch is mispredicted.
    for (size_t i = span_begin(span); i < end && at < full; ++i) {
        const X x = in[i];
        out[at] = x;
        at += keeps(x);
    }
}
