// Keys are sorted as unsigned integers K, a byte in each pass, from the lowest byte up.
#pragma once
#include "common.h"

#define DIGITS 256
#define PASSES ((uint)sizeof(K))

// Makes the bits of a floating-point number ascend as a signed integer's do. It is its own inverse.
INLINE K straighten(K key) {
#if FLOATING
    return key ^ ((K)(0 - (key >> (8 * PASSES - 1))) >> 1);
#else
    return key;
#endif
}

// What a key is sorted by. `flip` has the sign bit for signed keys, and is inverted to descend.
INLINE K rank_of(K key, K flip) { return straighten(key) ^ flip; }
INLINE uint digit_of(K key, K flip, uint pass) {
    return (uint)(rank_of(key, flip) >> (8 * pass)) & (DIGITS - 1);
}
