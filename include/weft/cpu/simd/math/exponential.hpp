#pragma once

// Exponentials and logarithms.

#include <weft/core/config.hpp>
#include <weft/core/local.hpp>
#include <weft/cpu/simd/math/tools.hpp>

namespace weft::detail {
inline namespace WEFT_ABI {
namespace simd::math {

/// `n * log(2) + rest`, where `n` is whole and `rest` is at most `log(2) / 2` in magnitude.
template <class V>
struct Reduced {
    V n;
    V rest;
};

template <class V>
WEFT_INLINE V nearest_multiple_of_ln2(V x) {
    return difference(madd(x, Tables<V>::log2_e[0], biaser<V>), biaser<V>);
}

/// Beyond these limits every exponential is 0 or infinite.
template <class V>
WEFT_INLINE V clamp_exponent(V x) {
    return is_single<V> ? clamp(x, -110, 95) : clamp(x, -760, 720);
}

/// `x - n * log(2)`.
template <class V>
WEFT_INLINE V less_doublings(V x, V n) {
    return madd(n, -Tables<V>::ln2[1], madd(n, -Tables<V>::ln2[0], x));
}

template <class V>
WEFT_INLINE Reduced<V> reduce(V x) {
    const V n = nearest_multiple_of_ln2(x);
    return {n, less_doublings(x, n)};
}

template <class V>
WEFT_INLINE V expm1_reduced(V r) {
    return madd(r * r, polynomial<Tables<V>::exp>(r), r);
}

template <class V>
WEFT_INLINE V exp_reduced(V r) {
    return madd(madd(polynomial<Tables<V>::exp>(r), r, 1), r, 1);
}

template <class V>
WEFT_INLINE V exp(V x) {
    // Without an instruction for `scale`, it pays to know that 2^n is a normal number. The bits are the same.
    if (register_bytes < 64 && !any_set(abs(x) > (is_single<V> ? 86 : 707))) [[likely]] {
        const V biased = madd(x, Tables<V>::log2_e[0], biaser<V>);
        return exp_reduced(less_doublings(x, difference(biased, biaser<V>))) * from_exponent<V>(biased);
    }
    const Reduced<V> parts = reduce(clamp_exponent(x));
    return scale(exp_reduced(parts.rest), parts.n);
}

template <class V>
WEFT_INLINE V exp2_reduced(V r) {
    return madd(polynomial<Tables<V>::exp2>(r), r, 1);
}

template <class V>
WEFT_INLINE V exp2(V x) {
    x = clamp(x, -3 * exponent_bias<V> / 2, 3 * exponent_bias<V> / 2);
    const V n = difference(x + rounder<V>, rounder<V>);
    return scale(exp2_reduced(x - n), n);
}

template <class V>
WEFT_INLINE V expm1(V x) {
    const Reduced<V> parts = reduce(is_single<V> ? clamp(x, -20, 89) : clamp(x, -40, 710));
    // Half of 2^n is finite even where that is not.
    const V half = from_exponent<V>(parts.n + (biaser<V> - 1));
    const V result = madd(half, expm1_reduced(parts.rest), half - lane_t<V>{0.5}) * 2;
    return abs(x) < Limits<V>::epsilon() / 4 ? x : result;
}

/// `2^exponent * mantissa`, with the mantissa from sqrt(1/2) to sqrt(2).
template <class V>
struct Factored {
    V exponent;
    V mantissa;
};

template <class V>
WEFT_INLINE Factored<V> factor_normal(V x) {
    using T = lane_t<V>;
    using Bits = unsigned_t<sizeof(T)>;
    constexpr Bits lowest = local::bit_cast<Bits>(static_cast<T>(0.70710678118654752));
    const Vector<Bits> shifted = as_unsigned(x) + (local::bit_cast<Bits>(T{1}) - lowest);
    const V biased = reinterpret_cast<V>(shifted >> mantissa_bits<V> | local::bit_cast<Bits>(rounder<V>));
    return {difference(biased, biaser<V>), reinterpret_cast<V>((shifted & ((Bits{1} << mantissa_bits<V>)-1)) + lowest)};
}

/// For any positive, finite `x`.
template <class V>
WEFT_INLINE Factored<V> factor(V x) {
    const Factored<V> parts = factor_normal(x < Limits<V>::min() ? x * (1 / Limits<V>::epsilon()) : x);
    return {x < Limits<V>::min() ? parts.exponent - filled<V>(mantissa_bits<V>) : parts.exponent, parts.mantissa};
}

/// The logarithm of a factored number to the base that `op` names, with `extra` added to the natural one.
template <Op op, class V>
WEFT_INLINE V log_factored(const Factored<V>& x, V extra = filled<V>(-0.0)) {
    using Table = Tables<V>;
    const V f = difference(x.mantissa, 1);
    V tail; // the natural logarithm of the mantissa is f + tail
    if constexpr (op == Op::log)
        extra = madd(x.exponent, Table::ln2[1], extra);
    if constexpr (is_single<V>) {
        tail = madd(f * f, polynomial<Table::log>(f), extra);
    } else {
        const V s = divide_lanes(f, f + 2);
        const V square = s * s;
        tail = madd(s, madd(square + square, polynomial<Table::atanh>(square), -f), extra);
    }
    if constexpr (op == Op::log) {
        return madd(x.exponent, Table::ln2[0], f + tail);
    } else if constexpr (op == Op::log2) {
        return opaque(x.exponent) + madd(f, Table::log2_e[0], madd(tail, Table::log2_e[0], f * Table::log2_e[1]));
    } else {
        const V low = madd(x.exponent, Table::log10_2[1], f * Table::log10_e[1]);
        return madd(x.exponent, Table::log10_2[0], madd(f, Table::log10_e[0], madd(tail, Table::log10_e[0], low)));
    }
}

/// The logarithm `result`, corrected where `x` is not positive and finite.
template <class V>
WEFT_INLINE V with_log_limits(V result, V x) {
    result = x < infinity_v<lane_t<V>> ? result : x;
    result = x == 0 ? splat(-infinity_v<lane_t<V>>) : result;
    return x < 0 ? splat(nan_v<lane_t<V>>) : result;
}

template <Op op, class V>
[[gnu::const, gnu::noinline]] V log_of_any(V x) noexcept {
    return with_log_limits(log_factored<op>(factor(x)), x);
}

template <Op op, class V>
WEFT_INLINE V log(V x) {
    if (any_set(clamp(x, Limits<V>::min(), Limits<V>::max()) != x)) [[unlikely]]
        return log_of_any<op>(x);
    return log_factored<op>(factor_normal(x));
}

/// `log(1 + x) + doublings * log(2)`.
template <class V>
WEFT_INLINE V log1p(V x, V doublings = V{}) {
    x = opaque(x);
    const V sum = opaque(x + 1);
    const Factored<V> parts = factor_normal(sum);
    // The quotient makes up for the rounding of the sum.
    const V result = log_factored<Op::log, V>({parts.exponent + doublings, parts.mantissa},
                                              divide_lanes(x - difference(sum, 1), sum));
    return x == 0 ? x : with_log_limits(result, sum);
}

} // namespace simd::math
} // namespace WEFT_ABI
} // namespace weft::detail
