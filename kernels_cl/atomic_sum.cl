// Exact sums of 64 bits. Without atomics of that size, the halves are only consistent once the kernel has finished.

#ifdef cl_khr_int64_base_atomics
#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable

void add_wide(global ulong* sum, ulong term) {
    atom_add((volatile global ulong*)sum, term);
}

#else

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

#endif
