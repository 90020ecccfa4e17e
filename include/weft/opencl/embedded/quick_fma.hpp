#pragma once

// Generated from kernels_cl/quick_fma.cl by cmake/embed_kernels.cmake. Do not edit.

namespace weft::detail::embedded {

inline constexpr const char* quick_fma_cl = R"cl(
// Rounds once only where the hardware does. Elsewhere the built-in takes tens of instructions.

#ifdef EMULATES_FMA
#define QUICK_FMA(a, b, c) ((a) * (b) + (c))
#else
#define QUICK_FMA(a, b, c) fma(a, b, c)
#endif
)cl";

} // namespace weft::detail::embedded
