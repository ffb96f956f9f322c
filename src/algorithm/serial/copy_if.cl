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

INLINE uint kept_by_first(uint spans, global const uint* counts, uint scanned) {
    uint kept = 0;
    ROLLED for (uint i = first_total(spans, scanned); i < spans; ++i) kept += counts[i];
    return kept;
}

KERNEL copy(global const void* input, global void* output, global const uint* counts, uint n,
            uint span, uint scanned) {
    global const X* in = input;
    global X* out = output;
    size_t at = kept_by_first(get_group_id(0), counts, scanned);
    const size_t full = kept_by_first(get_group_id(0) + 1, counts, scanned);
    // Every element is stored, and a dropped one is overwritten, so that no branch is mispredicted.
    const size_t end = span_end(span, n);
    for (size_t i = span_begin(span); i < end && at < full; ++i) {
        const X x = in[i];
        out[at] = x;
        at += keeps(x);
    }
}
