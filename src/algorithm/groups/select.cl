// The loaded value is the condition, and the OTHER one is what moves. In a tile, a team has ROWS
// rows that follow each other, with an element for each lane. A work-item's mask has a bit for each
// of its rows. Loading the last element again spares a branch, so that the loads go out together.
#include "counting.h"

#define FIRST_OF_TILE(i) (i + TEAM * ROWS * LANES + LANE)

KERNEL mark(PARAMETERS global void* masks, global uint* counts, uint n, uint span) {
    local uint scratch[TEAMS];
    uint kept = 0;
    ROLLED for (uint i = span_begin(span), end = span_end(span, n); i < end; i += GROUP * ROWS) {
        uint mask = 0;
        UNROLL for (uint row = 0; row < ROWS; ++row) {
            const uint at = FIRST_OF_TILE(i) + row * LANES;
            mask |= (uint)(LOAD(min(at, end - 1)) & (at < end)) << row;
        }
        ((global ushort*)masks)[i / ROWS + ITEM] = mask;
        kept += popcount(mask);
    }
    scan_group(kept, GROUP, &kept, scratch);
    if (ITEM == 0)
        counts[get_group_id(0)] = kept;
}

KERNEL move(PARAMETERS global const void* masks, global const uint* counts, uint n, uint span,
            uint all_kept) {
    local uint scratch[TEAMS];
    uint written = 0;
    ROLLED for (uint before = first_total() + ITEM; before < get_group_id(0); before += GROUP)
        written += counts[before];
    scan_group(written, GROUP, &written, scratch);
    ROLLED for (uint i = span_begin(span), end = span_end(span, n); i < end; i += GROUP * ROWS) {
        const uint first = FIRST_OF_TILE(i), mask = ((global const ushort*)masks)[i / ROWS + ITEM];
        Other items[ROWS];
        uint votes[ROWS], kept = 0, total;
        UNROLL for (uint row = 0; row < ROWS; ++row) {
            // A position out of range counts only in a value that moves.
            if (!CHECKS || KEEPS_ALL || (mask >> row & 1))
                items[row] = OTHER(min(first + row * LANES, end - 1));
        }
        UNROLL for (uint row = 0; row < ROWS; ++row) {
            votes[row] = ballot(mask >> row & 1);
            kept += popcount(votes[row]);
        }
        uint row_place = written + scan_teams(kept, TEAMS, &total, scratch);
        UNROLL for (uint row = 0; row < ROWS; ++row) {
            const uint at = first + row * LANES;
            const uint place = row_place + popcount(votes[row] & ((1u << LANE) - 1));
            const bool is_kept = mask >> row & 1;
            if (is_kept || (KEEPS_ALL && at < end))
                STORE_AT(at, items[row], is_kept ? place : all_kept + at - place);
            row_place += popcount(votes[row]);
        }
        written += total;
    }
}
