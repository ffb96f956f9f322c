#include "../common.h"

INLINE uint keeps(X_TYPE x) { return (EXPRESSION) != 0; }

KERNEL count(global const void* input, global uint* counts, uint n, uint span) {
    global const X_TYPE* in = input;
    uint kept = 0;
    for (size_t i = span_begin(span), end = span_end(span, n); i < end; ++i)
        kept += keeps(in[i]);
    counts[get_group_id(0)] = kept;
}

KERNEL copy(global const void* input, global void* output, global const uint* counts, uint n,
            uint span) {
    global const X_TYPE* in = input;
    global X_TYPE* out = output;
    size_t at = 0;
    for (uint before = 0; before < get_group_id(0); ++before)
        at += counts[before];
    // Every element is stored, and a dropped one is overwritten, so that no branch is mispredicted.
    const size_t full = at + counts[get_group_id(0)], end = span_end(span, n);
    for (size_t i = span_begin(span); i < end && at < full; ++i) {
        const X_TYPE x = in[i];
        out[at] = x;
        at += keeps(x);
    }
}
