#include "common.h"

KERNEL assign(PARAMETERS uint n, uint span) {
    size_t i = span_begin(span);
    const size_t end = span_end(span, n);
#if GROUP == 1 && WIDTH > 1
    ROLLED for (; i + WIDTH <= end; i += WIDTH) STORE_LANES(i, LOAD_LANES(i));
#elif GROUP > 1 && ROWS > 1
    if (end - i == GROUP * ROWS) {
        // The output may be an input, so the compiler cannot move the loads up by itself.
        Lanes results[BATCH];
        i += ITEM * WIDTH;
        UNROLL for (uint k = 0; k < BATCH; ++k) results[k] = LOAD_LANES(i + k * GROUP * WIDTH);
        UNROLL for (uint k = 0; k < BATCH; ++k) STORE_LANES(i + k * GROUP * WIDTH, results[k]);
        return;
    }
#endif
#if GROUP > 1 || WIDTH > 1 // else the compiler may find lanes by itself
    ROLLED
#endif
    for (i += ITEM; i < end; i += GROUP)
        STORE(i, LOAD(i));
}
