// Folds each run of values on a CPU. The `masks` and `counts` are those of select.cl, for the first
// elements of the runs. A run belongs to the span in which it begins, and may go on over the
// `leads` of later spans: their folds up to their first marks.
#include "fold.h"

INLINE size_t first_marked(size_t i, ulong mask) { return i + popcount(~mask & (mask - 1)); }

INLINE T fold_run(PARAMETERS size_t i, size_t end) {
    EMPTY_CASCADE(blocks);
    if (end - i > CHAIN)
        return fold_blocks(ARGUMENTS &blocks, i, end);
    T total = LOAD(i);
    ROLLED while (++i < end) total = combine(total, LOAD(i));
    return total;
}

// There is a group for each span but the first.
KERNEL fold_leads(PARAMETERS global const ulong* masks, global void* leads, uint n, uint span) {
    const size_t begin = span_begin(span) + span, end = min(begin + span, (size_t)n);
    size_t i = begin;
    while (i < end && masks[i / 64] == 0)
        i += 64;
    const size_t stop = i < end ? first_marked(i, masks[i / 64]) : end;
    EMPTY_CASCADE(blocks);
    if (stop > begin)
        ((global T*)leads)[get_group_id(0)] = fold_blocks(ARGUMENTS &blocks, begin, stop);
}

KERNEL fold_runs(PARAMETERS global const ulong* masks, global const uint* counts,
                 global const void* leads, uint n, uint span) {
    const uint group = get_group_id(0);
    uint place = 0;
    for (uint before = 0; before < group; ++before)
        place += counts[before];
    const size_t end = span_end(span, n);
    size_t from = end; // until the first mark
    for (size_t i = span_begin(span); i < end; i += 64)
        for (ulong mask = masks[i / 64]; mask != 0; mask &= mask - 1) {
            const size_t to = first_marked(i, mask);
            if (from < to)
                STORE(place++, fold_run(ARGUMENTS from, to));
            from = to;
        }
    if (from == end)
        return;
    EMPTY_CASCADE(blocks);
    T total = fold_blocks(ARGUMENTS &blocks, from, end);
    for (uint next = group + 1; next < get_num_groups(0); ++next) {
        if (masks[next * (span / 64)] % 2 == 0)
            total = append(&blocks, ((global const T*)leads)[next - 1]);
        if (counts[next] != 0)
            break;
    }
    STORE(place, total);
}
