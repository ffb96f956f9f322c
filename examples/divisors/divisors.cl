// sums[i] is the sum of the divisors of first + 2i, which is odd, without its factors of two.
kernel void odd_sigma(global ulong* sums, ulong first) {
    ulong rest = first + 2 * (ulong)get_global_id(0), sigma = 1;
    for (ulong p = 3; p * p <= rest; p += 2) {
        ulong powers = 1; // 1 + p + p^2 + ...
        for (; rest % p == 0; rest /= p)
            powers = powers * p + 1;
        sigma *= powers;
    }
    if (rest > 1)
        sigma *= rest + 1;
    sums[get_global_id(0)] = sigma / (sigma & -sigma);
}
