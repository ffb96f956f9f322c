#include "common.h"

// Merges `firsts` loaded values with `seconds` OTHER ones; there is at least one of each. For each
// run of the output, a search tells how many of both lie before it.
KERNEL merge(PARAMETERS uint runs, uint span, uint run, uint firsts, uint seconds) {
    FOR_MY_SHARE(r, span, runs) {
        const uint begin = r * run, stop = min(begin + run, firsts + seconds);
        uint a = sub_sat(begin, seconds);
        for (uint high = min(begin, firsts); a < high;) {
            const uint middle = (a + high) / 2;
            if (clinch_before(OTHER(begin - 1 - middle), LOAD(middle)))
                high = middle;
            else
                a = middle + 1;
        }
        ROLLED for (uint i = begin; i < stop; ++i) {
            const uint b = i - a;
            const Loaded x = LOAD(min(a, firsts - 1)), y = OTHER(min(b, seconds - 1));
            const bool takes_first = (a < firsts) & ((b >= seconds) | !clinch_before(y, x));
            STORE(i, takes_first ? x : y);
            a += takes_first;
        }
    }
}
