// Spherical waves from the points meet a plane wave at z = 0. A pixel is the real part of their
// sum, from -1 to 1 if the amplitudes add up to 1. Lengths are in wavelengths, phases in turns.
kernel void interfere(global REAL* field, global const Point* points, uint count) {
    const REAL x = ((int)get_global_id(0) - WIDTH / 2) * PITCH;
    const REAL y = ((int)get_global_id(1) - HEIGHT / 2) * PITCH;
    REAL sum = 0;
    for (uint i = 0; i < count; ++i) {
        const Point point = points[i];
        const REAL dx = x - point.position.x, dy = y - point.position.y, z = point.position.z;
        const REAL aside = dx * dx + dy * dy;
        // The distance less z, in a form that does not cancel: float would lose the phase.
        const REAL path = aside / (sqrt(aside + z * z) + z);
        sum += point.amplitude * cospi(2 * (path + point.phase));
    }
    field[get_global_id(1) * WIDTH + get_global_id(0)] = sum;
}
