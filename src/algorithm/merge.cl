#include "common.h"

// Each step of a merge waits for the last, so a core takes several parts of a run in turns.
#define PARTS (GROUP == 1 && LIGHT ? 4 : 1)

// How many loaded values are among the first `count` of the output.
INLINE uint firsts_among(PARAMETERS uint count, uint firsts, uint seconds) {
    uint low = sub_sat(count, seconds);
    for (uint high = min(count, firsts); low < high;) {
        const uint middle = (low + high) / 2;
        if (clinch_before(OTHER(count - 1 - middle), LOAD(middle)))
            high = middle;
        else
            low = middle + 1;
    }
    return low;
}

// Merges `firsts` loaded values with `seconds` OTHER ones; there is at least one of each.
KERNEL merge(PARAMETERS uint runs, uint span, uint run, uint firsts, uint seconds) {
    FOR_MY_SHARE(r, span, runs) {
        const uint begin = r * run, stop = min(begin + run, firsts + seconds);
        const uint part = (stop - begin + PARTS - 1) / PARTS;
        uint taken[PARTS];
        ROLLED for (uint k = 0; k < PARTS; ++k)
            taken[k] = firsts_among(ARGUMENTS min(begin + k * part, stop), firsts, seconds);
        ROLLED for (uint step = begin; step < begin + part; ++step) {
            UNROLL for (uint k = 0; k < PARTS; ++k) {
                const uint i = step + k * part, a = taken[k], b = i - a;
                const Loaded x = LOAD(min(a, firsts - 1)), y = OTHER(min(b, seconds - 1));
                const bool takes_first = (a < firsts) & ((b >= seconds) | !clinch_before(y, x));
                if (i < stop)
                    STORE(i, takes_first ? x : y);
                taken[k] += takes_first;
            }
        }
    }
}
