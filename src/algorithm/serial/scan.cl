#include "reduce.cl"

#define SCAN_STEP (BUILT_IN ? WIDTH : 1)

// Scans from `carry` on, and returns the fold of the elements alone.
INLINE T scan_block(global const X* in, global T* out, size_t i, size_t end, T carry,
                    uint inclusive) {
    T total = FILLER;
#if BUILT_IN
    // Shifting in a known zero becomes an instruction that is several times slower on some CPUs.
    const volatile T identity = FILLER;
    const Vector nothing = (Vector)(identity);
    Vector carries = (Vector)(carry), totals = nothing;
    for (; i + WIDTH <= end; i += WIDTH) {
        const Vector sums = scan_lanes(load_lanes(in + i), nothing);
        store_lanes(out + i, combine_lanes(carries, inclusive ? sums : UP(sums, 1, nothing)));
        carries = combine_lanes(carries, (Vector)(sums.LAST));
        totals = combine_lanes(totals, (Vector)(sums.LAST));
    }
    carry = carries.s0;
    total = totals.s0;
#else
    total = in[i];
    const T first = combine(carry, total);
    out[i++] = inclusive ? first : carry;
    carry = first;
#endif
    for (; i < end; ++i) {
        const T x = in[i], next = combine(carry, x);
        out[i] = inclusive ? next : carry;
        carry = next;
        total = combine(total, x);
    }
    return total;
}

// `totals` has the total of each span but the last. If they are `scanned`, they hold the start.
KERNEL scan(global const void* input, global void* output, global const void* totals, uint n,
            uint span, ulong start, uint inclusive, uint scanned) {
    const uint group = get_group_id(0);
    EMPTY_CASCADE(earlier);
    T carry = FILLER;
    if (!scanned || group == 0)
        carry = append(&earlier, start_from(start));
    ROLLED for (uint before = first_total(group, scanned); before < group; ++before)
        carry = append(&earlier, ((global const T*)totals)[before]);

    size_t i = span_begin(span);
    const size_t end = span_end(span, n);
    do {
        const size_t stop = min(i + BLOCK(SCAN_STEP), end);
        carry = append(&earlier, scan_block(input, output, i, stop, carry, inclusive));
        i = stop;
    } while (ROUNDS && i < end);
}
