#include "common.h"

// For each loaded value, how many of the `length` OTHER ones come before it.
KERNEL search(PARAMETERS uint n, uint span, uint length) {
    FOR_MY_SHARE(i, span, n) {
        const Loaded value = LOAD(i);
        // The answer is from `low` to `low + left`. All searches take the same turns, unbranched.
        uint low = 0;
        for (uint left = length; left > 0; left /= 2)
            low += clinch_before(OTHER(low + left / 2), value) ? left - left / 2 : 0;
        STORE(i, low);
    }
}
