#include "../common.h"

INLINE uint keeps(X_TYPE x) { return (EXPRESSION) != 0; }

// After the expression, so that its short macros leave the names of a struct's members alone.
#include "counting.h"

KERNEL count(global const void* input, global uint* counts, uint n, uint span) {
    local uint scratch[TEAMS];
    global const X_TYPE* in = input;
    uint kept = 0;
    ROLLED for (uint i = span_begin(span), end = span_end(span, n); i < end; i += GROUP * ROWS) {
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
    global const X_TYPE* in = input;
    global X_TYPE* out = output;
    uint written = 0;
    ROLLED for (uint before = ITEM; before < get_group_id(0); before += GROUP)
        written += counts[before];
    scan_group(written, &written, scratch);
    ROLLED for (uint i = span_begin(span), end = span_end(span, n); i < end; i += GROUP * ROWS) {
        // A team has ROWS rows that follow each other, with an element for each lane.
        const uint first = i + TEAM * ROWS * LANES + LANE;
        X_TYPE items[ROWS];
        uint votes[ROWS], kept = 0, total;
        UNROLL for (uint row = 0; row < ROWS; ++row) {
            items[row] = in[min(first + row * LANES, end - 1)];
        }
        UNROLL for (uint row = 0; row < ROWS; ++row) {
            votes[row] = ballot(keeps(items[row]) & (first + row * LANES < end));
            kept += popcount(votes[row]);
        }
        uint place = written + scan_teams(kept, &total, scratch);
        UNROLL for (uint row = 0; row < ROWS; ++row) {
            if (votes[row] >> LANE & 1)
                out[place + popcount(votes[row] & ((1u << LANE) - 1))] = items[row];
            place += popcount(votes[row]);
        }
        written += total;
    }
}
