#include "common.h"

#define AT(Type, array, i) ((global const Type*)(array))[i]
#if INPUTS == 2
#define APPLY_AT(i)                                                                                \
    clinch_expression(AT(clinch_type_of_x, first, i), AT(clinch_type_of_y, second, i))
#else
#define APPLY_AT(i) clinch_expression(AT(clinch_type_of_x, first, i))
#endif

KERNEL transform(global const void* first, global const void* second, global void* output, uint n,
                 uint span) {
    global clinch_result* out = output;
    const size_t begin = span_begin(span) + get_local_id(0), end = span_end(span, n);
#if GROUP > 1
    // The output may be an input, so the compiler cannot move the loads up by itself.
    clinch_result results[ROWS];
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
