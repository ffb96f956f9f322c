#include "reduce.cl"

// `totals` has the total of each span but the last.
KERNEL scan(global const void* input, global void* output, global const void* totals, uint n,
            uint span, uint inclusive) {
    global const T* in = input;
    global T* out = output;
    const size_t end = span_end(span, n);
    size_t i = span_begin(span);
    T carry = IDENTITY;
    for (uint before = 0; before < get_group_id(0); ++before)
        carry = combine(carry, ((global const T*)totals)[before]);
#if BUILT_IN
    // Shifting in a known zero becomes an instruction that is several times slower on some CPUs.
    const volatile T identity = IDENTITY;
    const Vector nothing = (Vector)(identity);
    Vector carries = (Vector)(carry);
    for (; i + WIDTH <= end; i += WIDTH) {
        const Vector sums = scan_lanes(VECTOR_AT(in + i), nothing);
        VECTOR_AT(out + i) = combine_lanes(carries, inclusive ? sums : UP(sums, 1, nothing));
        carries = combine_lanes(carries, (Vector)(sums.LAST));
    }
    carry = carries.s0;
#endif
    for (; i < end; ++i) {
        const T next = combine(carry, in[i]);
        out[i] = inclusive ? next : carry;
        carry = next;
    }
}
