// The loaded value is the condition, and the OTHER one is what moves. A mask has a bit for each of
// ROWS elements, which are 64.
#include "../common.h"

#if WIDTH > 1
// Each lane is a byte of 0 or 1. The product gathers eight of them in its top byte.
INLINE ulong bits_of(uchar8 flags) {
#ifdef __ENDIAN_LITTLE__
    return as_ulong(flags) * 0x0102040810204080ul >> 56;
#else
    return as_ulong(flags) * 0x8040201008040201ul >> 56;
#endif
}
#endif

KERNEL mark(PARAMETERS global ulong* masks, global uint* counts, uint n, uint span) {
    uint kept = 0;
    for (size_t i = span_begin(span), end = span_end(span, n); i < end; i += ROWS) {
        const size_t count = min(end - i, (size_t)ROWS);
        ulong mask = 0;
        size_t k = 0;
#if WIDTH > 1
        ROLLED for (; k + WIDTH <= count; k += WIDTH) {
            const Lanes flags = LOAD_LANES(i + k);
#if WIDTH == 8
            mask |= bits_of(flags) << k;
#else
            mask |= (bits_of(flags.lo) | bits_of(flags.hi) << 8) << k;
#endif
        }
        ROLLED
#endif
        for (; k < count; ++k)
            mask |= (ulong)LOAD(i + k) << k;
        masks[i / ROWS] = mask;
        kept += popcount(mask);
    }
    counts[get_group_id(0)] = kept;
}

// Moves the elements from `first` on whose bits are set. Returns the next place.
INLINE uint move_marked(PARAMETERS size_t first, ulong mask, uint place) {
    for (; mask != 0; mask &= mask - 1) {
        const size_t i = first + popcount(~mask & (mask - 1));
        STORE_AT(i, OTHER(i), place++);
    }
    return place;
}

KERNEL move(PARAMETERS global const ulong* masks, global const uint* counts, uint n, uint span,
            uint all_kept) {
    uint place = 0;
    for (uint before = first_total(); before < get_group_id(0); ++before)
        place += counts[before];
    for (size_t i = span_begin(span), end = span_end(span, n); i < end; i += ROWS) {
        const ulong mask = masks[i / ROWS];
#if KEEPS_ALL
        const ulong present = ~0ul >> (ROWS - min(end - i, (size_t)ROWS));
        move_marked(ARGUMENTS i, ~mask & present, all_kept + i - place);
#endif
        place = move_marked(ARGUMENTS i, mask, place);
    }
}
