#include "operation.h"

// Folds `chunks` chunks of each of a matrix's `lines` rows or columns, of `length` elements.
// A chunk has at most `most`. The `n` totals lie as the elements did.
KERNEL reduce_lines(PARAMETERS uint n, uint span, uint lines, uint length, uint chunks, uint most,
                    uint by_rows) {
    // If the order is free, neighbouring work-items read neighbouring elements of a row.
    const bool interleaves = BUILT_IN && GROUP > 1 && by_rows;
    const size_t step = interleaves ? chunks : by_rows ? 1 : lines;
    FOR_MY_SHARE(i, span, n) {
        const uint across = by_rows ? chunks : lines, y = (uint)i / across, x = i - y * across;
        const uint line = by_rows ? y : x, chunk = by_rows ? x : y;
        const uint first = interleaves ? chunk : chunk * most;
        uint left =
            interleaves ? (length - first + chunks - 1) / chunks : min(length - first, most);
        size_t at = by_rows ? line * length + first : first * lines + line;
        T total;
#if WIDTH > 1
        // Lanes are neighbouring columns, or else parts of a long chunk of a row.
        if (by_rows ? left >= 4 * WIDTH : line + WIDTH <= lines && i + WIDTH <= end) {
            const uint taken = by_rows ? WIDTH : 1;
            Lanes lanes = FILLER_LANES;
            ROLLED for (; left > (by_rows ? WIDTH : 0); left -= taken, at += taken * step)
                lanes = combine_lanes(lanes, LOAD_LANES(at));
            if (!by_rows) {
                T each[WIDTH];
                clinch_load_unpack(lanes, each);
                ROLLED for (uint k = 0; k < WIDTH; ++k) STORE(i + k, each[k]);
                i += WIDTH - 1;
                continue;
            }
            total = combine(fold_lanes(lanes), LOAD(at));
        } else
#endif
            total = LOAD(at);
        while (--left > 0)
            total = combine(total, LOAD(at += step));
        STORE(i, total);
    }
}
