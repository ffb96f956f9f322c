#include "counting.h"

INLINE uint keeps(X x) { return (EXPRESSION) ? 1 : 0; }

KERNEL count(global const void* input, global uint* counts, uint n, uint span) {
    local uint scratch[TEAMS];
    global const X* in = input;
    uint kept = 0;
    for (uint i = span_begin(span), end = span_end(span, n); i < end; i += GROUP * ROWS) {
        // Loading the last element again spares a branch, so the loads go out together.
        UNROLL for (uint row = 0; row < ROWS; ++row) {
            const uint at = i + row * GROUP + ITEM;
            kept += keeps(in[min(at, end - 1)]) & (at < end);
        }
    }
    scan_group(kept, &kept, scratch);
    if (ITEM == 0)
        counts[get_group_id(0)] = kept;
}

KERNEL copy(global const void* input, global void* output, global const uint* counts, uint n,
            uint span) {
    local uint scratch[TEAMS];
    global const X* in = input;
    uint written = 0;
    for (uint before = ITEM; before < get_group_id(0); before += GROUP)
        written += counts[before];
    scan_group(written, &written, scratch);
    for (uint i = span_begin(span), end = span_end(span, n); i < end; i += GROUP * ROWS) {
        X items[ROWS];
        uint kept[ROWS], places[ROWS];
        UNROLL for (uint row = 0; row < ROWS; ++row) {
            items[row] = in[min(i + slot_of(row), end - 1)];
            places[row] = kept[row] = keeps(items[row]) & (i + slot_of(row) < end);
        }
        const uint total = scan_slots(places, scratch);
        UNROLL for (uint row = 0; row < ROWS; ++row) {
            if (kept[row])
                ((global X*)output)[written + places[row]] = items[row];
        }
        written += total;
    }
}
