// Exact sums of 64 bits from atomics of 32. The halves are only consistent once the kernel has finished.

void add_wide(global ulong* sum, ulong term) {
#if defined(__ENDIAN_LITTLE__)
    const int low = 0;
#else
    const int low = 1;
#endif
    volatile global uint* const halves = (volatile global uint*)sum;
    const uint carry = atomic_add(halves + low, (uint)term) > ~(uint)term;
    const uint high = (uint)(term >> 32) + carry;
    if (high != 0)
        atomic_add(halves + 1 - low, high);
}
