// Values that the sort kernels cannot carry follow their sorted positions.
#include "common.h"

// Moves the bytes from `first` up to `last` of each value.
KERNEL permute(global const uchar* in, global uchar* out, global const uint* from, uint n,
               uint span, uint size, uint first, uint last) {
    FOR_MY_SHARE(i, span, n)
        for (uint byte = first; byte < last; ++byte)
            out[i * size + byte] = in[(size_t)from[i] * size + byte];
}
