#pragma once

// The instruction set that this translation unit is compiled for, and the namespaces named after it.

#if __cplusplus < 202002L
#error "weft needs C++20: compile with -std=c++20"
#endif

// Unlike a pragma, this is shown even where weft is included as a system header, as CMake's imported targets do.
#if !defined(WEFT_ALLOW_FAST_MATH) && (defined(__FAST_MATH__) || defined(__ASSOCIATIVE_MATH__) ||                      \
                                       (defined(__FINITE_MATH_ONLY__) && __FINITE_MATH_ONLY__))
#warning "weft's numeric rules do not hold under -ffast-math or its parts. Define WEFT_ALLOW_FAST_MATH to accept that."
#endif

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

#define WEFT_PASTE_EXPANDED(a, b) a##b
#define WEFT_PASTE(a, b) WEFT_PASTE_EXPANDED(a, b)
#define WEFT_ABI WEFT_PASTE(WEFT_PASTE(isa_, WEFT_ISA_BASE), WEFT_PASTE(WEFT_ISA_EXTRAS, WEFT_ISA_DOT))

// For the small functions between a lambda and the vector instructions. Unoptimised builds leave them as calls,
// which compiles several times faster.
#if defined(__OPTIMIZE__)
#define WEFT_INLINE [[gnu::always_inline]] inline
#else
#define WEFT_INLINE inline
#endif

// For functions that run once in a statement, not once for each element. Every file that uses weft compiles them, and
// unrolling and vectorising their short loops would take longer than all of the file's kernels.
#if defined(__OPTIMIZE__) && !defined(__clang__)
#define WEFT_PLANNING [[gnu::noinline, gnu::optimize("O1")]]
#else
#define WEFT_PLANNING [[gnu::noinline]]
#endif

// Files built with different -m flags get different symbols, so each runs its own code. The tag extends that to
// functions that only return a weft type. Errors and the process-wide runtime stay outside these namespaces.
namespace weft {
inline namespace WEFT_ABI __attribute__((abi_tag)) {

    /// Internal. As a base class, it lets argument-dependent lookup find weft's functions for types in `weft::detail`.
    struct DetailTag {};

} // namespace WEFT_ABI
namespace image {
inline namespace WEFT_ABI __attribute__((abi_tag)) {}
} // namespace image
namespace linalg {
inline namespace WEFT_ABI __attribute__((abi_tag)) {}
} // namespace linalg
namespace nn {
inline namespace WEFT_ABI __attribute__((abi_tag)) {}
} // namespace nn
namespace opencl {
inline namespace WEFT_ABI __attribute__((abi_tag)) {}
} // namespace opencl
namespace random {
inline namespace WEFT_ABI __attribute__((abi_tag)) {}
} // namespace random
namespace detail {
inline namespace WEFT_ABI __attribute__((abi_tag)) {

    template <class...>
    inline constexpr bool always_false = false;

    /// Returns a floating-point product unchanged, but hidden from the optimiser, which would otherwise fuse it with a
    /// following addition.
    template <class T>
    WEFT_INLINE T unfused(T product) {
#if defined(__FMA__) || defined(__FMA4__) || defined(__AVX512F__)
        __asm__("" : "+v"(product));
#elif defined(__aarch64__)
        __asm__("" : "+w"(product));
#elif !defined(__x86_64__)
        __asm__("" : "+m"(product));
#endif
        return product;
    }

} // namespace WEFT_ABI
} // namespace detail
} // namespace weft
