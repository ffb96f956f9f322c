#include "reduce.cl"

// Scans from `carry` on. Where the operation ROUNDS, the block is summed by itself, the carry goes
// in front of each result, and the block's total is returned. Otherwise there is only one block.
#define CARRIED(how, carry, value) (ROUNDS ? how(carry, value) : (value))

INLINE T scan_block(global const X* in, global T* out, size_t i, size_t end, T carry,
                    uint inclusive) {
#if BUILT_IN
    // Shifting in a known zero becomes an instruction that is several times slower on some CPUs.
    const volatile T identity = FILLER;
    const Vector nothing = (Vector)(identity);
    Vector totals = ROUNDS ? nothing : (Vector)(carry);
    for (; i + WIDTH <= end; i += WIDTH) {
        const Vector sums = scan_lanes(load_lanes(in + i), nothing);
        const Vector results = combine_lanes(totals, inclusive ? sums : UP(sums, 1, nothing));
        store_lanes(out + i, CARRIED(combine_lanes, (Vector)(carry), results));
        totals = combine_lanes(totals, (Vector)(sums.LAST));
    }
    T total = totals.s0;
#else
    T total = ROUNDS ? (T)in[i] : combine(carry, in[i]);
    out[i++] = inclusive ? CARRIED(combine, carry, total) : carry;
#endif
    // Two loops, since PoCL 3.1 would leave a choice inside one, at five times the cost.
    for (; inclusive && i < end; ++i) {
        total = combine(total, in[i]);
        out[i] = CARRIED(combine, carry, total);
    }
    for (; i < end; ++i) {
        const T x = in[i];
        out[i] = CARRIED(combine, carry, total);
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
