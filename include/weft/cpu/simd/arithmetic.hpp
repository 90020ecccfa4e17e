#pragma once

// The exact primitives, on one register. A comparison gives lanes of all ones or all zeros.

#include <weft/core/config.hpp>
#include <weft/core/local.hpp>
#include <weft/core/opaque.hpp>
#include <weft/cpu/simd/batch.hpp>
#include <weft/cpu/simd/division.hpp>
#include <weft/cpu/simd/fixed_point.hpp>
#include <weft/cpu/simd/vector.hpp>
#include <weft/expr/kernel/value.hpp>

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <type_traits>

namespace weft::detail {
inline namespace WEFT_ABI {
namespace simd {

template <Op op, class V, class... Rest>
using applied_t = std::conditional_t<is_comparison(op), Vector<signed_t<sizeof(lane_t<V>)>>, last_t<V, Rest...>>;

template <Op op, class V, class... Rest>
WEFT_INLINE applied_t<op, V, Rest...> apply(V a, Rest... rest);

template <class V>
WEFT_INLINE auto as_unsigned(V v) {
    return bits_as<unsigned_t<sizeof(lane_t<V>)>>(v);
}

/// The top bit of a lane.
template <class V>
inline constexpr unsigned_t<sizeof(lane_t<V>)> sign_bit =
    unsigned_t<sizeof(lane_t<V>)>{1} << (8 * sizeof(lane_t<V>) - 1);

/// The magnitude of `v`, which is not negative, with the sign of `from`.
template <class V>
WEFT_INLINE V with_sign(V v, V from) {
    return reinterpret_cast<V>(as_unsigned(v) | (as_unsigned(from) & sign_bit<V>));
}

/// Hides a constant 16-bit factor that GCC would turn into several shifts and additions: one multiplication is faster.
template <class V>
WEFT_INLINE V as_factor(V v) {
#if defined(WEFT_SIMD_X86) && !defined(__clang__)
    if (sizeof(lane_t<V>) == 2 && __builtin_constant_p(v[0]) && (v[0] & (v[0] - 1)) != 0)
        __asm__("" : "+v"(v));
#endif
    return v;
}

/// GCC does not find these instructions by itself.
template <class V>
WEFT_INLINE V multiply_halves(V a, V b) {
#if defined(WEFT_SIMD_X86) && WEFT_SIMD_BYTES == 64
    return reinterpret_cast<V>(
        _mm512_maskz_mul_epu32(0xff, reinterpret_cast<__m512i>(a), reinterpret_cast<__m512i>(b)));
#elif defined(WEFT_SIMD_X86) && WEFT_SIMD_BYTES == 32
    return reinterpret_cast<V>(_mm256_mul_epu32(reinterpret_cast<__m256i>(a), reinterpret_cast<__m256i>(b)));
#elif defined(WEFT_SIMD_X86)
    return reinterpret_cast<V>(_mm_mul_epu32(reinterpret_cast<__m128i>(a), reinterpret_cast<__m128i>(b)));
#elif defined(WEFT_SIMD_NEON)
    return vmull_u32(vmovn_u64(a), vmovn_u64(b));
#else
    return (a & 0xffffffffU) * (b & 0xffffffffU);
#endif
}

template <class V>
WEFT_INLINE V multiply_high(V a, V b) {
#if defined(WEFT_SIMD_X86) && WEFT_SIMD_BYTES == 64
    return reinterpret_cast<V>(_mm512_mulhi_epu16(reinterpret_cast<__m512i>(a), reinterpret_cast<__m512i>(b)));
#elif defined(WEFT_SIMD_X86) && WEFT_SIMD_BYTES == 32
    return reinterpret_cast<V>(_mm256_mulhi_epu16(reinterpret_cast<__m256i>(a), reinterpret_cast<__m256i>(b)));
#elif defined(WEFT_SIMD_X86)
    return reinterpret_cast<V>(_mm_mulhi_epu16(reinterpret_cast<__m128i>(a), reinterpret_cast<__m128i>(b)));
#else
    using Wide = std::uint32_t;
    return narrow<lane_t<V>>(widen<Wide, 0>(a) * widen<Wide, 0>(b) >> 16U,
                             widen<Wide, 1>(a) * widen<Wide, 1>(b) >> 16U);
#endif
}

/// The truncated quotient, where there is one. Floats hold it exactly for up to 16 bits, and doubles for 32.
template <std::size_t Bytes, class V>
WEFT_INLINE V quotient(V a, V b) {
    using T = lane_t<V>;
    if constexpr (Float<T>) {
        return divide_lanes(a, b);
    } else if constexpr (sizeof(T) == 8) {
#if defined(WEFT_SIMD_X86) && WEFT_SIMD_BYTES == 64
        return long_quotient(a, b);
#else
        return a / b;
#endif
    } else if constexpr (sizeof(T) == 4 && Bytes < 4) {
        return __builtin_convertvector(
            divide_lanes(__builtin_convertvector(a, Vector<float>), __builtin_convertvector(b, Vector<float>)), V);
    } else {
        using Wide = std::conditional_t<sizeof(T) == 4, double, signed_t<2 * sizeof(T)>>;
        return narrow<T>(quotient<Bytes>(widen<Wide, 0>(a), widen<Wide, 0>(b)),
                         quotient<Bytes>(widen<Wide, 1>(a), widen<Wide, 1>(b)));
    }
}

template <class V>
WEFT_INLINE V divide_integers(V a, V b) {
    using T = lane_t<V>;
    if constexpr (std::is_signed_v<T>) {
        a = b == -1 ? apply<Op::negate>(a) : a;
        b = b == -1 ? splat(T{1}) : b;
    }
    return b == 0 ? V{} : quotient<sizeof(T)>(a, b == 0 ? splat(T{1}) : b);
}

template <class V>
WEFT_INLINE bool all_set(V mask) {
    std::uint64_t all = ~std::uint64_t{0};
    for (std::size_t word = 0; word < sizeof(V) / sizeof(all); ++word)
        all &= bits_as<std::uint64_t>(mask)[word];
    return all == ~std::uint64_t{0};
}

template <class V>
WEFT_INLINE bool any_set(V mask) {
#if defined(WEFT_SIMD_X86) && WEFT_SIMD_BYTES == 64
    return _mm512_movepi8_mask(reinterpret_cast<__m512i>(mask)) != 0;
#elif defined(WEFT_SIMD_X86) && WEFT_SIMD_BYTES == 32
    return _mm256_movemask_epi8(reinterpret_cast<__m256i>(mask)) != 0;
#elif defined(WEFT_SIMD_X86)
    return _mm_movemask_epi8(reinterpret_cast<__m128i>(mask)) != 0;
#else
    return !all_set(~mask);
#endif
}

template <class V>
WEFT_INLINE V modulo_floats(V a, V b) {
    using T = lane_t<V>;
    if constexpr (batch_has<T>(Op::fma) && batch_has<T>(Op::floor)) {
        // While the quotient is a small whole number, one fused multiply-add gives the remainder exactly.
        const V x = apply<Op::abs>(a);
        const V y = apply<Op::abs>(b);
        const V times = apply<Op::floor>(divide_lanes(x, y));
        const auto exact = (times < 1 / epsilon_v<T>)&(y <= max_v<T>);
        if (all_set(exact)) {
            const V rest = apply<Op::fma>(-times, y, x);
            return with_sign(rest < 0 ? rest + y : rest, a);
        }
    }
    for (std::size_t lane = 0; lane < lane_count<V>; ++lane)
        a[lane] = local::fmod(a[lane], b[lane]);
    return a;
}

template <Op op, class V>
WEFT_INLINE V saturate(V a, V b) {
    using T = lane_t<V>;
    const V wrapped = apply<(op == Op::add_sat ? Op::add : Op::subtract)>(a, b);
    if constexpr (std::is_unsigned_v<T>) {
        return op == Op::add_sat ? (wrapped < a ? ~V{} : wrapped) : (a < b ? V{} : wrapped);
    } else {
        const V overflowed = (a ^ wrapped) & (op == Op::add_sat ? b ^ wrapped : a ^ b);
        const V limit = (a >> (8 * sizeof(T) - 1)) ^ max_v<T>;
        return overflowed < 0 ? limit : wrapped;
    }
}

template <bool Left, class V, class Count>
WEFT_INLINE V shift_in_range(V a, Count count) {
    if constexpr (Left)
        return reinterpret_cast<V>(as_unsigned(a) << count);
    else
        return a >> count;
}

/// What remains of `a` once all its bits are shifted out.
template <bool Left, class V>
WEFT_INLINE V shifted_out(V a) {
    return !Left && std::is_signed_v<lane_t<V>> ? a >> (8 * sizeof(lane_t<V>) - 1) : V{};
}

template <bool Left, class V>
WEFT_INLINE V shift_all(V a, V counts) {
    constexpr unsigned width = 8 * sizeof(lane_t<V>);
    const std::uint64_t count = as_unsigned(counts)[0];
    if constexpr (!Left && std::is_signed_v<lane_t<V>>)
        return a >> static_cast<int>(count < width ? count : width - 1);
    else
        return shift_in_range<Left>(a, static_cast<int>(count % width)) &
               splat(static_cast<lane_t<V>>(count < width ? -1 : 0));
}

template <bool Left, class V>
WEFT_INLINE V shift_each(V a, V counts) {
    using T = lane_t<V>;
    constexpr T width = 8 * sizeof(T);
    V result = a;
    if constexpr (has_lane_shifts<T>) {
        return shift_lanes<Left>(a, counts);
    } else if constexpr (register_bytes >= 32 && sizeof(T) >= 4) {
        result = shift_in_range<Left>(a, counts & (width - 1));
    } else {
        // x86 has no such instruction here, so shift by each bit of the count in turn.
#pragma GCC unroll 6
        for (int step = 1; step < static_cast<int>(width); step *= 2)
            result = (counts & splat(static_cast<T>(step))) == 0 ? result : shift_in_range<Left>(result, step);
    }
    return (counts & static_cast<T>(-width)) == 0 ? result : shifted_out<Left>(a);
}

template <Op op, class V>
WEFT_INLINE V apply_unary(V a) {
    using T = lane_t<V>;
    if constexpr (op == Op::bit_not) {
        return ~a;
    } else if constexpr (op == Op::negate && Float<T>) {
        return -a;
    } else if constexpr (op == Op::negate) {
        return reinterpret_cast<V>(-as_unsigned(a));
    } else if constexpr (op == Op::abs && Float<T>) {
        return reinterpret_cast<V>(as_unsigned(a) << 1U >> 1U);
    } else if constexpr (op == Op::abs) {
        return a < 0 ? apply<Op::negate>(a) : a;
    } else if constexpr (op == Op::round_even) {
        constexpr T whole = 1 / std::numeric_limits<T>::epsilon(); // no fraction is left from here on
        const V magnitude = apply<Op::abs>(a);
        return magnitude < whole ? with_sign(opaque(magnitude + whole) - whole, a) : a;
    } else if constexpr (op == Op::floor) {
        const V nearest = apply<Op::round_even>(a);
        return nearest > a ? nearest - 1 : nearest;
    } else {
        static_assert(op == Op::sqrt);
        return square_root(a);
    }
}

/// `b` where it is less, or greater, and else `a`. That is one instruction on x86, which GCC does not always find.
template <bool Least, class V>
WEFT_INLINE V pick_extreme(V a, V b) {
    // clang-format off
#if defined(WEFT_SIMD_X86) && WEFT_SIMD_BYTES == 64
    if constexpr (sizeof(lane_t<V>) == 4) return Least ? _mm512_maskz_min_ps(0xffff, b, a) : _mm512_maskz_max_ps(0xffff, b, a);
    else return Least ? _mm512_maskz_min_pd(0xff, b, a) : _mm512_maskz_max_pd(0xff, b, a);
#elif defined(WEFT_SIMD_X86) && WEFT_SIMD_BYTES == 32
    if constexpr (sizeof(lane_t<V>) == 4) return Least ? _mm256_min_ps(b, a) : _mm256_max_ps(b, a);
    else return Least ? _mm256_min_pd(b, a) : _mm256_max_pd(b, a);
#elif defined(WEFT_SIMD_X86)
    if constexpr (sizeof(lane_t<V>) == 4) return Least ? _mm_min_ps(b, a) : _mm_max_ps(b, a);
    else return Least ? _mm_min_pd(b, a) : _mm_max_pd(b, a);
#else
    return (Least ? b < a : b > a) ? b : a;
#endif
    // clang-format on
}

template <Op op, class V>
WEFT_INLINE V apply_to_floats(V a, V b) {
    if constexpr (op == Op::add)
        return a + b;
    else if constexpr (op == Op::minimum || op == Op::maximum)
        return pick_extreme<(op == Op::minimum)>(a, b);
    else if constexpr (op == Op::subtract)
        return a - b;
    else if constexpr (op == Op::multiply)
        return unfused(a * b);
    else if constexpr (op == Op::divide)
        return divide_lanes(a, b);
    else
        return modulo_floats(a, b);
}

template <Op op, class V>
WEFT_INLINE V apply_to_integers(V a, V b) {
    if constexpr (op == Op::add)
        return reinterpret_cast<V>(as_unsigned(a) + as_unsigned(b));
    else if constexpr (op == Op::subtract)
        return reinterpret_cast<V>(as_unsigned(a) - as_unsigned(b));
    else if constexpr (op == Op::multiply)
        return reinterpret_cast<V>(as_unsigned(a) * as_unsigned(as_factor(b)));
    else if constexpr (op == Op::multiply_halves)
        return multiply_halves(a, b);
    else if constexpr (op == Op::multiply_high)
        return multiply_high(a, b);
    else if constexpr (op == Op::multiply_q31)
        return multiply_q31(a, b);
    else if constexpr (op == Op::divide)
        return divide_integers(a, b);
    else if constexpr (op == Op::modulo)
        return b == 0 ? V{} : apply<Op::subtract>(a, apply<Op::multiply>(divide_integers(a, b), b));
    else if constexpr (op == Op::minimum)
        return a < b ? a : b;
    else if constexpr (op == Op::maximum)
        return a > b ? a : b;
    else if constexpr (op == Op::add_sat || op == Op::sub_sat)
        return saturate<op>(a, b);
    else if constexpr (op == Op::shift_left || op == Op::shift_right)
        return shift_each < op == Op::shift_left > (a, b);
    else if constexpr (op == Op::shift_left_all || op == Op::shift_right_all)
        return shift_all < op == Op::shift_left_all > (a, b);
    else
        return op == Op::bit_and ? a & b : op == Op::bit_or ? a | b : a ^ b;
}

template <Op op, class V>
WEFT_INLINE auto compare(V a, V b) {
    if constexpr (is_math_relaxed && Float<lane_t<V>> && op == Op::equal)
        b = opaque(b); // a test for NaN would be folded away
    return bits_as<signed_t<sizeof(lane_t<V>)>>(op == Op::less ? a < b : op == Op::less_equal ? a <= b : a == b);
}

template <Op op, class First, class V>
WEFT_INLINE V apply_ternary(First a, V b, V c) {
    if constexpr (op == Op::select) {
        return a < 0 ? b : c;
    } else if constexpr (op == Op::quick_fma) {
        return apply<Op::add>(apply<Op::multiply>(a, b), c);
    } else {
        for (std::size_t lane = 0; lane < lane_count<V>; ++lane) {
            // Clang splits `std::fma` in two if <cmath> was included under its fast-math flags.
            if constexpr (sizeof(lane_t<V>) == 4)
                c[lane] = __builtin_fmaf(a[lane], b[lane], c[lane]);
            else
                c[lane] = __builtin_fma(a[lane], b[lane], c[lane]);
        }
        return c;
    }
}

template <Op op, class V, class... Rest>
WEFT_INLINE applied_t<op, V, Rest...> apply(V a, Rest... rest) {
    if constexpr (batch_has<lane_t<V>>(op))
        return apply_batch<op>(a, rest...);
    else if constexpr (op == Op::quick_fma && batch_has<lane_t<V>>(Op::fma))
        return apply<Op::fma>(a, rest...);
    else if constexpr (is_comparison(op))
        return compare<op>(a, rest...);
    else if constexpr (sizeof...(Rest) == 0 && Float<lane_t<V>> && is_math_relaxed)
        return opaque(apply_unary<op>(a));
    else if constexpr (sizeof...(Rest) == 0)
        return apply_unary<op>(a);
    else if constexpr (sizeof...(Rest) == 2)
        return apply_ternary<op>(a, rest...);
    else if constexpr (Float<lane_t<V>> && is_math_relaxed)
        return opaque(apply_to_floats<op>(a, rest...));
    else if constexpr (Float<lane_t<V>>)
        return apply_to_floats<op>(a, rest...);
    else
        return apply_to_integers<op>(a, rest...);
}

} // namespace simd
} // namespace WEFT_ABI
} // namespace weft::detail
