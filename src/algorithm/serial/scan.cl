#include "reduce.cl"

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

// `totals` has the total of each span but the last. If they are SCANNED, they hold the start.
KERNEL scan(global const void* input, global void* output, global const void* totals, uint n,
            uint span, ulong start, uint inclusive) {
    const uint group = get_group_id(0);
    EMPTY_CASCADE(earlier);
    T carry = FILLER;
    ROLLED for (uint i = SCANNED ? group : 0; i <= group; ++i)
        carry = append(&earlier, i == 0 ? start_from(start) : ((global const T*)totals)[i - 1]);

    size_t i = span_begin(span);
    const size_t end = span_end(span, n);
    do {
        const size_t stop = min(i + BLOCK(BUILT_IN ? WIDTH : 1), end);
        carry = append(&earlier, scan_block(input, output, i, stop, carry, inclusive));
        i = stop;
    } while (ROUNDS && i < end);
}
