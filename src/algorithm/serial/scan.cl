#include "fold.h"

KERNEL reduce(global const void* input, global void* totals, uint n, uint span) {
    ((global T*)totals)[get_group_id(0)] = fold(input, span_begin(span), span_end(span, n));
}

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
    T16 carries = (T16)(carry);
    for (; i + 16 <= end; i += 16) {
        const T16 sums = scan16(vload16(0, in + i));
        vstore16(combine16(carries, inclusive ? sums : up1(sums)), 0, out + i);
        carries = combine16(carries, (T16)(sums.sf));
    }
    carry = carries.s0;
#endif
    for (; i < end; ++i) {
        const T next = combine(carry, in[i]);
        out[i] = inclusive ? next : carry;
        carry = next;
    }
}
