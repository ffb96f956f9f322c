#include "reduce.cl"

#if WIDTH > 1 // and so T is a scalar
#define EIGHT_FROM(i) i, i + 1, i + 2, i + 3, i + 4, i + 5, i + 6, i + 7
#if WIDTH == 8
#define LANES_FROM(i) EIGHT_FROM(i)
#define LAST s7
#else
#define LANES_FROM(i) EIGHT_FROM(i), EIGHT_FROM(i + 8)
#define LAST sf
#endif

// Lanes move up, and those of `nothing` move in.
#ifdef __clang__ // one instruction, which shuffle2 is not on every driver
#define UP(v, places, nothing) __builtin_shufflevector(nothing, v, LANES_FROM(WIDTH - places))
#else
#define UP(v, places, nothing) shuffle2(nothing, v, (JOIN(BITS, WIDTH))(LANES_FROM(WIDTH - places)))
#endif

INLINE Lanes scan_lanes(Lanes v, Lanes nothing) {
    v = combine_lanes(UP(v, 1, nothing), v);
    v = combine_lanes(UP(v, 2, nothing), v);
    v = combine_lanes(UP(v, 4, nothing), v);
    return WIDTH == 8 ? v : combine_lanes(UP(v, 8, nothing), v);
}
#endif

// Scans from `carry` on. Where the operation ROUNDS, the block is summed by itself, the carry goes
// in front of each result, and the block's total is returned. Otherwise there is only one block.
#define CARRIED(how, carry, value) (ROUNDS ? how(carry, value) : (value))

INLINE T scan_block(PARAMETERS size_t i, size_t end, T carry, uint inclusive) {
#if WIDTH > 1
    // Shifting in a known zero becomes an instruction that is several times slower on some CPUs.
    const volatile T identity = FILLER;
    const Lanes nothing = (Lanes)(identity);
    Lanes totals = ROUNDS ? nothing : (Lanes)(carry);
    for (; i + WIDTH <= end; i += WIDTH) {
        const Lanes sums = scan_lanes(LOAD_LANES(i), nothing);
        const Lanes results = combine_lanes(totals, inclusive ? sums : UP(sums, 1, nothing));
        STORE_LANES(i, CARRIED(combine_lanes, (Lanes)(carry), results));
        totals = combine_lanes(totals, (Lanes)(sums.LAST));
    }
    T total = totals.s0;
#else
    T total = ROUNDS ? LOAD(i) : combine(carry, LOAD(i));
    STORE(i++, inclusive ? CARRIED(combine, carry, total) : carry);
#endif
    // Two loops, since PoCL 3.1 would leave a choice inside one, at five times the cost.
    for (; inclusive && i < end; ++i) {
        total = combine(total, LOAD(i));
        STORE(i, CARRIED(combine, carry, total));
    }
    for (; i < end; ++i) {
        const T x = LOAD(i);
        STORE(i, CARRIED(combine, carry, total));
        total = combine(total, x);
    }
    return total;
}

// `totals` has the total of each span but the last. If they are SCANNED, they hold the start.
KERNEL scan(PARAMETERS global const void* totals, uint n, uint span, uint inclusive) {
    const uint group = get_group_id(0);
    EMPTY_CASCADE(earlier);
    T carry = FILLER;
    ROLLED for (uint i = SCANNED ? group : 0; i <= group; ++i)
        carry = append(&earlier, i == 0 ? START : ((global const T*)totals)[i - 1]);

    size_t i = span_begin(span);
    const size_t end = span_end(span, n);
    do {
        const size_t stop = min(i + BLOCK(WIDTH), end);
        carry = append(&earlier, scan_block(ARGUMENTS i, stop, carry, inclusive));
        i = stop;
    } while (ROUNDS && i < end);
}
