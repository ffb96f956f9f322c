// Values that the sort kernels cannot carry follow their sorted positions.
#define CLINCH_ACCESSES_BY_ELEMENTS // see common.h

kernel void positions(global uint* out, uint n) {
    const uint i = get_global_id(0);
    if (i < n)
        out[i] = i;
}

// Moves the bytes from `begin` to `end` of each value.
kernel void gather(global const uchar* in, global uchar* out, global const uint* from, uint n,
                   uint size, uint begin, uint end) {
    const size_t i = get_global_id(0);
    if (i < n)
        for (uint byte = begin; byte < end; ++byte)
            out[i * size + byte] = in[(size_t)from[i] * size + byte];
}
