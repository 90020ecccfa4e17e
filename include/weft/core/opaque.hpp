#pragma once

// Keeps floating-point arithmetic as it is written, under flags such as -ffast-math that let the compiler rearrange it.
// Rounding by adding a large constant, and every compensated sum, would otherwise be simplified away.

#include <weft/core/config.hpp>

// Clang has no macro for some of these flags, so hide_macros.hpp turns them off with a pragma. On processors where
// Clang lacks that pragma, any file may have them.
#if defined(__FAST_MATH__) || defined(__ASSOCIATIVE_MATH__) || defined(__RECIPROCAL_MATH__) ||                         \
    defined(__NO_SIGNED_ZEROS__) || (defined(__FINITE_MATH_ONLY__) && __FINITE_MATH_ONLY__) ||                         \
    (defined(__clang__) && !defined(__x86_64__) && !(defined(__aarch64__) && __clang_major__ >= 16))
#define WEFT_RELAXED_MATH
#endif

namespace weft::detail {
inline namespace WEFT_ABI {

#if defined(WEFT_RELAXED_MATH)
inline constexpr bool is_math_relaxed = true;
#else
inline constexpr bool is_math_relaxed = false;
#endif

/// Returns a number or a register unchanged. Where the compiler may rearrange arithmetic, it also hides how the value
/// was computed, so that the operations before and after it round separately.
template <class T>
WEFT_INLINE T opaque(T value) {
#if defined(WEFT_RELAXED_MATH) && defined(__x86_64__)
    __asm__("" : "+v"(value));
#elif defined(WEFT_RELAXED_MATH)
    value = unfused(value);
#endif
    return value;
}

/// `a / b`, where the last bit matters. Fast-math flags would multiply by a rounded reciprocal.
template <class T>
WEFT_INLINE T rounded_quotient(T a, T b) {
    return opaque(opaque(a) / opaque(b));
}

} // namespace WEFT_ABI
} // namespace weft::detail
