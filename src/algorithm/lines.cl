#include "operation.h"

// Folds `chunks` chunks of each of a matrix's `lines` rows or columns, which have `length` elements.
// A chunk has at most CHAIN. The `n` totals lie as the elements did.
KERNEL reduce_lines(PARAMETERS uint n, uint span, uint lines, uint length, uint chunks, uint by_rows) {
    // If the order is free, neighbouring work-items read neighbouring elements of a row.
    const bool interleaves = BUILT_IN && GROUP > 1 && by_rows;
    const size_t step = interleaves ? chunks : by_rows ? 1 : lines;
    FOR_MY_SHARE(i, span, n) {
        const uint minor = by_rows ? chunks : lines, major = (uint)i / minor;
        const uint line = by_rows ? major : i - major * minor, chunk = by_rows ? i - major * minor : major;
        const uint first = interleaves ? chunk : chunk * CHAIN;
        const uint count = interleaves ? (length - first + chunks - 1) / chunks : min(length - first, (uint)CHAIN);
        size_t at = by_rows ? line * length + first : first * lines + line;
        T total = LOAD(at);
        for (uint k = 1; k < count; ++k)
            total = combine(total, LOAD(at += step));
        STORE(i, total);
    }
}
