// Correlation power analysis, for any SAMPLE and SUM types.
//
// A guess predicts the same leak for all traces that share a plaintext byte. So the traces are
// summed once into 256 classes for each key byte, and the guesses then meet only the classes.

// Work-item (sample, byte) adds a batch of traces to its classes, and their squares to its total.
kernel void accumulate(global SUM* sums, global SUM* squares, global uint* members,
                       global const SAMPLE* samples, global const uchar* plaintexts, uint traces) {
    const size_t sample = get_global_id(0), byte = get_global_id(1);
    SUM square = 0;
    for (size_t trace = 0; trace < traces; ++trace) {
        const size_t group = byte * 256 + plaintexts[trace * 16 + byte];
        const SUM x = samples[trace * LENGTH + sample];
        sums[group * LENGTH + sample] += x;
        square += x * x;
        if (sample == 0)
            ++members[group];
    }
    squares[byte * LENGTH + sample] += square;
}

// Work-item (sample, guess, byte) gives Pearson's coefficient of the sample and the guessed leak.
kernel void correlate(global float* correlations, global const SUM* sums, global const SUM* squares,
                      global const uint* members, constant char* leakage, uint traces) {
    const size_t sample = get_global_id(0), guess = get_global_id(1), byte = get_global_id(2);
    SUM sx = 0, sy = 0, syy = 0, sxy = 0;
    for (size_t plain = 0; plain < 256; ++plain) {
        const size_t group = byte * 256 + plain;
        const SUM x = sums[group * LENGTH + sample], y = leakage[plain ^ guess];
        sx += x;
        sxy += x * y;
        sy += members[group] * y;
        syy += members[group] * y * y;
    }
    // Samples and leaks both have a mean near 0, so float loses little in these differences.
    const float mean_x = (float)sx / traces, mean_y = (float)sy / traces;
    const float spread = (squares[byte * LENGTH + sample] - mean_x * sx) * (syy - mean_y * sy);
    correlations[(byte * 256 + guess) * LENGTH + sample] =
        spread > 0 ? (sxy - mean_x * sy) * rsqrt(spread) : 0;
}
