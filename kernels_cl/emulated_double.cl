// For a device without doubles. A `double` in memory or in a parameter travels as its bits, and is computed as a float.

#define double ulong
#define double2 ulong2
#define double4 ulong4
#define double8 ulong8
#define double16 ulong16

// Rounds to nearest even and flushes denormals. The greatest double stands for the greatest float.
float narrow_double(ulong bits) {
    const ulong magnitude = bits & 0x7ffffffffffffffful;
    const uint normal = (uint)((magnitude - (896ul << 52) + 0xffffffful + (magnitude >> 29 & 1)) >> 29);
    const uint large = magnitude > 0x7ff0000000000000ul ? 0x7fc00000u
                       : magnitude == 0x7feffffffffffffful ? 0x7f7fffffu
                                                           : 0x7f800000u;
    const uint narrow = magnitude >= 1151ul << 52 ? large : magnitude < 897ul << 52 ? 0 : normal;
    return as_float(narrow | (uint)(bits >> 63) << 31);
}

ulong widen_float(float value) {
    const uint magnitude = as_uint(value) & 0x7fffffffu;
    const ulong rebias = magnitude >= 0x7f800000u ? 1792ul << 52 : 896ul << 52;
    return (magnitude < 0x800000u ? 0 : ((ulong)magnitude << 29) + rebias) | (ulong)(as_uint(value) >> 31) << 63;
}
