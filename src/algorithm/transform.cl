#include "common.h"

#define AT(Type, array, i) ((global const Type*)(array))[i]
#ifdef Y_TYPE
INLINE RESULT_TYPE apply(X_TYPE x, Y_TYPE y) { return (EXPRESSION); }
#define APPLY_AT(i) apply(AT(X_TYPE, first, i), AT(Y_TYPE, second, i))
#else
INLINE RESULT_TYPE apply(X_TYPE x) { return (EXPRESSION); }
#define APPLY_AT(i) apply(AT(X_TYPE, first, i))
#endif

KERNEL transform(global const void* first, global const void* second, global void* output, uint n,
                 uint span) {
    global RESULT_TYPE* out = output;
    const size_t begin = span_begin(span) + get_local_id(0), end = span_end(span, n);
#if GROUP > 1
    // The output may be an input, so the compiler cannot move the loads up by itself.
    RESULT_TYPE results[ROWS];
    UNROLL for (uint row = 0; row < ROWS; ++row) {
        if (begin + row * GROUP < end)
            results[row] = APPLY_AT(begin + row * GROUP);
    }
    UNROLL for (uint row = 0; row < ROWS; ++row) {
        if (begin + row * GROUP < end)
            out[begin + row * GROUP] = results[row];
    }
#else
    for (size_t i = begin; i < end; ++i)
        out[i] = APPLY_AT(i);
#endif
}
