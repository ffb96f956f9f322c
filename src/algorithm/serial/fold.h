// Folding on one work-item. The built-in operations also work on vectors, and in any order.
#pragma once
#include "../common.h"

INLINE T combine(T a, T b) { return (OPERATION); }

#if BUILT_IN
#define VECTOR(lanes) JOIN(T, lanes)
#define T16 VECTOR(16)
INLINE T16 combine16(T16 a, T16 b) { return OPERATION; }

// Lanes move up by 1, 2, 4 or 8 places, and the identity moves in.
#define NOTHING(lanes) (VECTOR(lanes))((T)(IDENTITY))
INLINE T16 up1(T16 v) { return (T16)((T)(IDENTITY), v.s0, v.s12, v.s3456, v.s789abcde); }
INLINE T16 up2(T16 v) { return (T16)(NOTHING(2), v.s01, v.s2345, v.s6789abcd); }
INLINE T16 up4(T16 v) { return (T16)(NOTHING(4), v.s0123, v.s456789ab); }
INLINE T16 up8(T16 v) { return (T16)(NOTHING(8), v.lo); }

INLINE T16 scan16(T16 v) {
    v = combine16(up1(v), v);
    v = combine16(up2(v), v);
    v = combine16(up4(v), v);
    return combine16(up8(v), v);
}
#endif

INLINE T fold(global const T* in, size_t i, size_t end) {
    T total = IDENTITY;
#if BUILT_IN
    T16 even = NOTHING(16), odd = NOTHING(16);
    for (; i + 64 <= end; i += 64) {
        even = combine16(even, combine16(vload16(0, in + i), vload16(1, in + i)));
        odd = combine16(odd, combine16(vload16(2, in + i), vload16(3, in + i)));
    }
    total = scan16(combine16(even, odd)).sf;
#endif
    for (; i < end; ++i)
        total = combine(total, in[i]);
    return total;
}
