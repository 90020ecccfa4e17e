#pragma once

// weft's own copies of the standard library's small numeric functions. An unoptimised file emits the standard ones
// under names that every file shares, so one built for a newer processor, or with fast-math, would lend its code to all
// the others. tests/core/flags/shared_code.py finds such functions.

#include <weft/core/config.hpp>

#include <concepts>
#include <limits>
#include <type_traits>

namespace weft::detail {
inline namespace WEFT_ABI {

template <class T>
inline constexpr T max_v = std::numeric_limits<T>::max();
template <class T>
inline constexpr T min_v = std::numeric_limits<T>::min();
template <class T>
inline constexpr T lowest_v = std::numeric_limits<T>::lowest();
template <class T>
inline constexpr T epsilon_v = std::numeric_limits<T>::epsilon();
template <class T>
inline constexpr T denorm_min_v = std::numeric_limits<T>::denorm_min();

/// A type that every file shares, under a name of this file's own, so that a standard template over it is not shared.
template <class T>
struct Local : T {
    Local(const T& value) : T(value) {}
};

namespace local {

template <class To, class From>
WEFT_INLINE constexpr To bit_cast(const From& from) {
    return __builtin_bit_cast(To, from);
}

template <class T>
constexpr T min(const T& a, const T& b) {
    return b < a ? b : a;
}

template <class T>
constexpr T max(const T& a, const T& b) {
    return a < b ? b : a;
}

template <class T>
constexpr T clamp(const T& value, const T& low, const T& high) {
    return local::min(local::max(value, low), high);
}

template <std::unsigned_integral T>
constexpr int bit_width(T value) {
    return value == 0 ? 0 : 64 - __builtin_clzll(value);
}

template <std::unsigned_integral T>
constexpr T bit_floor(T value) {
    return value == 0 ? T{0} : static_cast<T>(T{1} << (local::bit_width(value) - 1));
}

template <std::unsigned_integral T>
constexpr T bit_ceil(T value) {
    return value <= 1 ? T{1} : static_cast<T>(T{1} << local::bit_width(static_cast<T>(value - 1)));
}

template <std::unsigned_integral T>
constexpr int popcount(T value) {
    return __builtin_popcountll(value);
}

template <std::signed_integral T>
constexpr T gcd(T a, T b) {
    while (b != 0) {
        const T rest = a % b;
        a = b;
        b = rest;
    }
    return a < 0 ? -a : a;
}

/// The type in which <cmath> computes for a first argument of type `T`.
template <class T>
using real_t = std::conditional_t<std::is_integral_v<T>, double, std::conditional_t<std::is_class_v<T>, float, T>>;

template <class T>
constexpr bool isnan(T x) {
    return __builtin_isnan(static_cast<real_t<T>>(x));
}

template <class T>
constexpr bool isinf(T x) {
    return __builtin_isinf(static_cast<real_t<T>>(x));
}

template <class T>
constexpr bool isfinite(T x) {
    return __builtin_isfinite(static_cast<real_t<T>>(x));
}

#define WEFT_LOCAL_FUNCTION(name)                                                                                      \
    template <class T, class... Rest>                                                                                  \
    real_t<T> name(T x, Rest... rest) {                                                                                \
        if constexpr (std::same_as<real_t<T>, float>)                                                                  \
            return __builtin_##name##f(x, rest...);                                                                    \
        else if constexpr (std::same_as<T, long double>)                                                               \
            return __builtin_##name##l(x, rest...);                                                                    \
        else                                                                                                           \
            return __builtin_##name(static_cast<double>(x), rest...);                                                  \
    }
WEFT_LOCAL_FUNCTION(ceil)
WEFT_LOCAL_FUNCTION(fabs)
WEFT_LOCAL_FUNCTION(floor)
WEFT_LOCAL_FUNCTION(fmax)
WEFT_LOCAL_FUNCTION(fmin)
WEFT_LOCAL_FUNCTION(fmod)
WEFT_LOCAL_FUNCTION(frexp)
WEFT_LOCAL_FUNCTION(ldexp)
WEFT_LOCAL_FUNCTION(nearbyint)
WEFT_LOCAL_FUNCTION(rint)
WEFT_LOCAL_FUNCTION(round)
WEFT_LOCAL_FUNCTION(sqrt)
#undef WEFT_LOCAL_FUNCTION

template <class T>
constexpr auto abs(T x) {
    if constexpr (std::is_integral_v<T>)
        return x < 0 ? -x : +x;
    else
        return local::fabs(x);
}

} // namespace local

} // namespace WEFT_ABI
} // namespace weft::detail
