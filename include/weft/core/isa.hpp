#pragma once

// The instruction set that this translation unit is compiled for.

// Vector code is chosen by WEFT_SIMD_*. Defining WEFT_NO_SIMD selects the portable fallback on any machine.
#if defined(WEFT_NO_SIMD)
#define WEFT_SIMD_BYTES 16
#elif defined(__AVX512BW__) && defined(__AVX512DQ__) && defined(__AVX512VL__) && defined(__AVX512CD__)
#define WEFT_SIMD_X86
#define WEFT_SIMD_BYTES 64
#elif defined(__AVX2__)
#define WEFT_SIMD_X86
#define WEFT_SIMD_BYTES 32
#elif defined(__SSE2__)
#define WEFT_SIMD_X86
#define WEFT_SIMD_BYTES 16
#elif defined(__aarch64__) && defined(__ARM_NEON)
#define WEFT_SIMD_NEON
#define WEFT_SIMD_BYTES 16
#elif defined(__ARM_NEON)
// ARMv7 runs the portable code, whose integer operators become NEON instructions. Its float ones do not, since NEON
// there flushes denormals; only products ask for those.
#define WEFT_SIMD_NEON32
#define WEFT_SIMD_BYTES 16
#else
#define WEFT_SIMD_BYTES 16
#endif

#if defined(WEFT_SIMD_NEON)
#define WEFT_ISA_BASE neon
#elif defined(WEFT_SIMD_NEON32)
#define WEFT_ISA_BASE neon32
#elif !defined(WEFT_SIMD_X86)
#define WEFT_ISA_BASE portable
#elif WEFT_SIMD_BYTES == 64 && defined(__AVX512VBMI__)
#define WEFT_ISA_BASE avx512vbmi
#elif WEFT_SIMD_BYTES == 64
#define WEFT_ISA_BASE avx512
#elif WEFT_SIMD_BYTES == 32
#define WEFT_ISA_BASE avx2
#elif defined(__AVX__)
#define WEFT_ISA_BASE avx
#elif defined(__SSE4_2__)
#define WEFT_ISA_BASE sse42
#elif defined(__SSE4_1__)
#define WEFT_ISA_BASE sse41
#elif defined(__SSSE3__)
#define WEFT_ISA_BASE ssse3
#else
#define WEFT_ISA_BASE sse2
#endif

#if defined(__FMA__) && defined(__F16C__)
#define WEFT_ISA_EXTRAS _fma_f16c
#elif defined(__FMA__)
#define WEFT_ISA_EXTRAS _fma
#elif defined(__F16C__)
#define WEFT_ISA_EXTRAS _f16c
#else
#define WEFT_ISA_EXTRAS
#endif

// An instruction that sums four products of bytes.
#if (WEFT_SIMD_BYTES == 64 && defined(__AVX512VNNI__)) || (WEFT_SIMD_BYTES == 32 && defined(__AVXVNNI__)) ||           \
    (defined(WEFT_SIMD_NEON) && defined(__ARM_FEATURE_DOTPROD))
#define WEFT_SIMD_BYTE_DOT
#define WEFT_ISA_DOT _dot
#else
#define WEFT_ISA_DOT
#endif
