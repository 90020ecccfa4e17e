#pragma once

// Generated from kernels_cl/short_float.cl by cmake/embed_kernels.cmake. Do not edit.

namespace weft::detail::embedded {

inline constexpr const char* short_float_cl = R"cl(
// half and bfloat16 travel as their bits, which needs no extension. Narrowing rounds half to even.

#ifdef CONVERTS_HALF
#pragma OPENCL EXTENSION cl_khr_fp16 : enable

// These stay in registers, where a compiler may take vload_half and vstore_half through private memory.
float from_half(ushort bits) {
    return convert_float(as_half(bits));
}

ushort to_half(float value) {
    return as_ushort(convert_half_rte(value));
}

#pragma OPENCL EXTENSION cl_khr_fp16 : disable
#else

float from_half(ushort bits) {
    return vload_half(0, (const half*)&bits);
}

ushort to_half(float value) {
    ushort bits;
    vstore_half_rte(value, 0, (half*)&bits);
    return bits;
}

#endif

float from_bfloat16(ushort bits) {
    return as_float((uint)bits << 16);
}

ushort to_bfloat16(float value) {
    const uint bits = as_uint(value);
    const bool is_nan = (bits & 0x7fffffffu) > 0x7f800000u;
    return (is_nan ? bits | 0x400000u : bits + 0x7fffu + ((bits >> 16) & 1u)) >> 16;
}
)cl";

} // namespace weft::detail::embedded
