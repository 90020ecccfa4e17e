#pragma once

// Philox4x32-10 (Salmon, Moraes, Dror and Shaw, 2011), and the distributions that are made from its words. They use
// only exact operations and those that IEEE 754 defines, so every backend and instruction set gives the same bits.

#include <weft/core/config.hpp>
#include <weft/core/element.hpp>
#include <weft/core/local.hpp>
#include <weft/expr/kernel/primitive.hpp>
#include <weft/expr/kernel/value.hpp>
#include <weft/ops/arithmetic.hpp>
#include <weft/ops/bitwise.hpp>

#include <concepts>
#include <cstdint>
#include <limits>

namespace weft::detail {
inline namespace WEFT_ABI {
namespace philox {

/// Four 32-bit words, each in the low half of a `uint64`, where a widening multiplication wants it. The high halves
/// hold anything.
template <class W>
struct Block {
    W w0, w1, w2, w3;
};

template <class W, class A>
WEFT_INLINE W wide_product(const W& word, const A& factor) {
    return primitive<Op::multiply_halves, std::uint64_t>(word, factor);
}

/// The block for the counter (position, stream) under the key `seed`, each with its low word first.
template <class P, class N>
WEFT_INLINE auto block_at(const P& position, const N& seed, const N& stream) {
    using W = decltype(convert<std::uint64_t>(position));
    const W low = convert<std::uint64_t>(position);
    const W high = as_value<domain_t<P>>(stream);
    Block<W> block{low, low >> 32U, high, high >> 32U};
    W key0 = as_value<domain_t<P>>(seed);
    W key1 = key0 >> 32U;
#pragma GCC unroll 10
    for (int round = 0; round < 10; ++round) {
        const W first = wide_product(block.w0, 0xD2511F53U);
        const W second = wide_product(block.w2, 0xCD9E8D57U);
        block.w0 = (second >> 32U) ^ (block.w1 ^ key0);
        block.w1 = second;
        block.w2 = (first >> 32U) ^ (block.w3 ^ key1);
        block.w3 = first;
        key0 = key0 + 0x9E3779B9U;
        key1 = key1 + 0xBB67AE85U;
    }
    return block;
}

/// Up to 31 leading bits of a word, as a `float`. Every instruction set can convert an `int32`.
template <class W>
WEFT_INLINE auto leading_bits(const W& word, unsigned count) {
    return convert<float>(convert<std::int32_t>(convert<std::uint32_t>(word) >> (32U - count)));
}

template <class F>
inline constexpr F unit_step = std::same_as<F, float> ? F{0x1p-24} : F{0x1p-52};

/// A multiple of `unit_step` in [0, 1), from the leading bits of two words.
template <class F, class W>
WEFT_INLINE auto unit(const W& high, const W& low) {
    if constexpr (std::same_as<F, float>) {
        return leading_bits(high, 24) * unit_step<float>;
    } else {
        const W fraction = ((high << 32U) | (low & 0xFFFFFFFFU)) >> 12U;
        return W::domain::template reinterpret<double>(fraction | local::bit_cast<std::uint64_t>(1.0)) - 1;
    }
}

/// The same in (0, 1], with fine steps near 0.
template <class F, class W>
WEFT_INLINE auto positive_unit(const W& high, const W& low) {
    if constexpr (std::same_as<F, float>) {
        const W next = (high << 31U) | ((low & 0xFFFFFFFFU) >> 1U);
        return leading_bits(high, 31) * 0x1p-31F + (leading_bits(next, 31) + 0.5F) * 0x1p-62F;
    } else {
        return unit<F>(high, low) + unit_step<F> / 2;
    }
}

/// The sum of `coefficient(k) * x^k` for `k` from `First` to `Last`, divided by `x^First`.
template <double (*coefficient)(int), int Last, int First = 0, class V>
WEFT_INLINE auto series(const V& x) {
    constexpr element_t<V> term = static_cast<element_t<V>>(coefficient(First));
    if constexpr (First == Last)
        return term;
    else
        return x * series<coefficient, Last, First + 1>(x) + term;
}

/// Of `-4 atanh(s) / s`, in powers of `s * s`.
constexpr double logarithm_coefficient(int k) {
    return -4.0 / (2 * k + 1);
}

/// Of `sin(x) / x`, in powers of `x * x`.
constexpr double sine_coefficient(int k) {
    return k == 0 ? 1 : -sine_coefficient(k - 1) / (2 * k * (2 * k + 1));
}

/// `-2 log(u)`, for the `positive_unit` of two words.
template <class F, class W>
WEFT_INLINE auto squared_radius(const W& high, const W& low) {
    using V = decltype(positive_unit<F>(high, low));
    const V u = positive_unit<F>(high, low);
    using Bits = signed_t<sizeof(F)>;
    using Domain = typename V::domain;
    constexpr int fraction_bits = std::numeric_limits<F>::digits - 1;
    constexpr Bits root_half = local::bit_cast<Bits>(static_cast<F>(0.7071067811865476));
    // u is m * 2^exponent, with m between sqrt(1/2) and sqrt(2).
    const auto shifted = Domain::template reinterpret<Bits>(u) - root_half;
    const V exponent = convert<F>(convert<std::int32_t>(shifted >> fraction_bits));
    const V m = Domain::template reinterpret<F>((shifted & ((Bits{1} << fraction_bits) - 1)) + root_half);
    // Just under 1, a float has rounded away most of u - 1. The inverted words give that in fine steps.
    const V s = choose<F>(primitive<Op::less, F>(u, F{0.75}), m - 1, -positive_unit<F>(~high, ~low)) / (m + 1);
    return s * series < logarithm_coefficient, sizeof(F) == 4 ? 4 : 9 > (s * s) - exponent * 1.3862943611198906;
}

/// Box and Muller's transform. Half a turn is enough for one number, and needs no reduction of the angle.
template <class F, class W>
WEFT_INLINE auto standard_normal(const Block<W>& block) {
    const auto radius = primitive<Op::sqrt, F>(squared_radius<F>(block.w0, block.w1));
    const auto angle = (unit<F>(block.w2, block.w3) - (1 - unit_step<F>) / 2) * 3.141592653589793;
    return radius * (angle * series < sine_coefficient, sizeof(F) == 4 ? 6 : 10 > (angle * angle));
}

template <class V, class N>
WEFT_INLINE V at_most(const V& x, const N& limit) {
    return choose<element_t<V>>(primitive<Op::less, element_t<V>>(x, limit), x, limit);
}

/// `first` and `last` are the least and the greatest `T` in the range.
template <class T>
struct Uniform {
    template <class P, class K, class N>
    WEFT_INLINE auto operator()(const P& position, const K& seed, const K& stream, const N& first, const N& width,
                                const N& last) const {
        const auto block = block_at(position, seed, stream);
        return convert<T>(at_most(unit<element_t<N>>(block.w0, block.w1) * width + first, last));
    }
};

template <class T>
struct Normal {
    template <class P, class K, class N>
    WEFT_INLINE auto operator()(const P& position, const K& seed, const K& stream, const N& mean,
                                const N& deviation) const {
        using F = element_t<N>;
        constexpr F largest = std::numeric_limits<T>::max();
        const auto x = at_most(standard_normal<F>(block_at(position, seed, stream)) * deviation + mean, largest);
        return convert<T>(choose<F>(primitive<Op::less, F>(-largest, x), x, -largest));
    }
};

/// Takes the words for a binary fraction, and gives `first + floor(fraction * (span + 1))`. The fraction has 64 bits,
/// or 128 for a 64-bit type, so the probabilities of two values differ by at most one part in 2^32.
template <class T>
struct Integers {
    template <class P, class K>
    WEFT_INLINE auto operator()(const P& position, const K& seed, const K& stream, const K& first,
                                const K& span) const {
        const auto block = block_at(position, seed, stream);
        using W = decltype(block.w0);
        const W factor = as_value<domain_t<P>>(span);
        // Long multiplication from the last word up. No sum can overflow.
        const auto carry_out = [&](const W& word, const W& carry) {
            const W low = wide_product(word, factor) + (word & 0xFFFFFFFFU);
            if constexpr (sizeof(T) < 8)
                return (low + carry) >> 32U;
            else
                return wide_product(word, factor >> 32U) + (carry >> 32U) + ((low + (carry & 0xFFFFFFFFU)) >> 32U);
        };
        W carry{};
        if constexpr (sizeof(T) == 8)
            carry = carry_out(block.w2, carry_out(block.w3, carry));
        return convert<T>(carry_out(block.w0, carry_out(block.w1, carry)) + first);
    }
};

} // namespace philox
} // namespace WEFT_ABI
} // namespace weft::detail
