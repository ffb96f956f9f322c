#include "counting.h"

#define X clinch_type_of_x
INLINE uint keeps(X x) { return clinch_expression(x); }

KERNEL count(global const void* input, global uint* counts, uint n, uint span) {
    local uint scratch[TEAMS];
    global const X* in = input;
    uint kept = 0;
    ROLLED for (uint i = span_begin(span), end = span_end(span, n); i < end; i += GROUP * ROWS) {
        // Loading the last element again spares a branch, so the loads go out together.
        UNROLL for (uint row = 0; row < ROWS; ++row) {
            const uint at = i + row * GROUP + ITEM;
            kept += keeps(in[min(at, end - 1)]) & (at < end);
        }
    }
    scan_group(kept, GROUP, &kept, scratch);
    if (ITEM == 0)
        counts[get_group_id(0)] = kept;
}

KERNEL copy(global const void* input, global void* output, global const uint* counts, uint n,
            uint span) {
    local uint scratch[TEAMS];
    global const X* in = input;
    global X* out = output;
    uint written = 0;
    ROLLED for (uint before = first_total() + ITEM; before < get_group_id(0); before += GROUP)
        written += counts[before];
    scan_group(written, GROUP, &written, scratch);
    ROLLED for (uint i = span_begin(span), end = span_end(span, n); i < end; i += GROUP * ROWS) {
        // A team has ROWS rows that follow each other, with an element for each lane.
        const uint first = i + TEAM * ROWS * LANES + LANE;
        X items[ROWS];
        uint votes[ROWS], kept = 0, total;
        UNROLL for (uint row = 0; row < ROWS; ++row) {
            items[row] = in[min(first + row * LANES, end - 1)];
        }
        UNROLL for (uint row = 0; row < ROWS; ++row) {
            votes[row] = ballot(keeps(items[row]) & (first + row * LANES < end));
            kept += popcount(votes[row]);
        }
        uint place = written + scan_teams(kept, TEAMS, &total, scratch);
        UNROLL for (uint row = 0; row < ROWS; ++row) {
            if (votes[row] >> LANE & 1)
                out[place + popcount(votes[row] & ((1u << LANE) - 1))] = items[row];
            place += popcount(votes[row]);
        }
        written += total;
    }
}
