#pragma once

// What every header starts from: the language, the namespaces, and how functions are optimised.

#include <weft/core/abi.hpp>

#if __cplusplus < 202002L
#error "weft needs C++20: compile with -std=c++20"
#endif

// Unlike a pragma, this is shown even where weft is included as a system header, as CMake's imported targets do.
#if !defined(WEFT_ALLOW_FAST_MATH) && defined(__FINITE_MATH_ONLY__) && __FINITE_MATH_ONLY__
#warning "NaN and infinity are unreliable under -ffast-math. Add -fno-finite-math-only, or define WEFT_ALLOW_FAST_MATH."
#endif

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

// Between these stands code that runs once for a process, a file or a kernel's build. Optimising it for speed would be
// a good part of the time that a file takes to compile.
#if defined(__OPTIMIZE__) && !defined(__clang__)
#define WEFT_BEGIN_COLD _Pragma("GCC push_options") _Pragma("GCC optimize(\"Os\")")
#define WEFT_END_COLD _Pragma("GCC pop_options")
#else
#define WEFT_BEGIN_COLD
#define WEFT_END_COLD
#endif

// Follows the declaration of a function that the compiled core defines. Its symbol is the same whatever the flags,
// although the two sides give the same internal types different names. The files of src/ define WEFT_BUILDING_CORE.
#if defined(WEFT_BUILDING_CORE)
#define WEFT_CORE_SYMBOL(name) __asm__("weft_core_" #name) __attribute__((used))
#elif defined(WEFT_COMPILED)
#define WEFT_CORE_SYMBOL(name) __asm__("weft_core_" #name)
#else
#define WEFT_CORE_SYMBOL(name)
#endif

namespace weft {

/// Internal. As a base class, it lets argument-dependent lookup find weft's functions for types in `weft::detail`.
struct DetailTag {};

} // namespace weft

namespace weft::detail {
inline namespace WEFT_ABI {

template <class...>
inline constexpr bool always_false = false;

/// WEFT_SMALL_MEMORY asks for less memory at some cost in speed.
#if defined(WEFT_SMALL_MEMORY)
inline constexpr bool saves_memory = true;
#else
inline constexpr bool saves_memory = false;
#endif

/// Returns a floating-point product unchanged, but hidden from the optimiser, which would otherwise fuse it with a
/// following addition.
template <class T>
WEFT_INLINE T unfused(T product) {
#if defined(__FMA__) || defined(__FMA4__) || defined(__AVX512F__)
    __asm__("" : "+v"(product));
#elif defined(__x86_64__) && defined(__ASSOCIATIVE_MATH__)
    __asm__("" : "+x"(product));
#elif defined(__aarch64__)
    __asm__("" : "+w"(product));
#elif !defined(__x86_64__)
    __asm__("" : "+m"(product));
#endif
    return product;
}

} // namespace WEFT_ABI
} // namespace weft::detail
