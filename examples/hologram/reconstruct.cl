// Takes a wave's spectrum `depth` wavelengths back towards its sources. Each frequency is a plane
// wave that leans by `slope`, and so falls behind one that goes straight.
kernel void propagate(global float2* out, global const float2* spectrum, float depth, float pitch) {
    const int2 size = (int2)(get_global_size(0), get_global_size(1));
    const int2 at = (int2)(get_global_id(0), get_global_id(1));
    const float2 slope = convert_float2((at + size / 2) % size - size / 2) / convert_float2(size) / pitch;
    const float square = dot(slope, slope);
    const float turns = depth * square / (1 + sqrt(1 - square));
    const float2 a = spectrum[at.y * size.x + at.x], b = (float2)(cospi(2 * turns), sinpi(2 * turns));
    out[at.y * size.x + at.x] = (float2)(a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x);
}

kernel void keep_brightest(global float* image, global const float2* wave) {
    const size_t i = get_global_id(0);
    image[i] = fmax(image[i], length(wave[i]));
}
