#pragma once

// The fixed-point functions of integer networks, with the bits of gemmlowp, on which TFLite and the Arm Compute Library
// both build. Their values are `int32`, and hold numbers of 16 or 32 bits. Qm has m integer bits beside the sign.

#include <weft/core/config.hpp>
#include <weft/core/local.hpp>
#include <weft/expr/kernel/primitive.hpp>
#include <weft/nn/fixed_multiplier.hpp>
#include <weft/ops/arithmetic.hpp>
#include <weft/ops/bitwise.hpp>

#include <cstdint>
#include <initializer_list>

namespace weft::detail {
inline namespace WEFT_ABI {

namespace fixed {

using I = std::int32_t;

/// A term as an `int32` value of the domain of `V`.
template <class V, class A>
WEFT_INLINE auto whole(const A& term) {
    return lift<I, typename V::domain>(term);
}

template <class A, class B>
WEFT_INLINE auto is_less(const A& a, const B& b) {
    return primitive<Op::less, I>(a, b);
}

template <class V, class L, class H>
WEFT_INLINE V clamped(const V& x, const L& low, const H& high) {
    return primitive<Op::minimum, I>(primitive<Op::maximum, I>(x, low), high);
}

/// `x / 2^count` with ties away from zero, for a count of 1 or more.
template <class V, class C>
WEFT_INLINE V shift_rounded(const V& x, const C& count) {
    return (((x + (x >> 31)) >> (count - 1)) + 1) >> 1;
}

/// `x` times a FixedMultiplier. It rounds twice, and a positive exponent may make it wrap.
template <class V>
WEFT_INLINE V scale(const V& x, const V& multiplier, const V& exponent) {
    const V product = primitive<Op::multiply_q31, I>(x << primitive<Op::maximum, I>(exponent, 0), multiplier);
    return choose<I>(is_less(exponent, 0), shift_rounded(product, -exponent), product);
}

/// Numbers of `Bits` bits.
template <int Bits>
struct Numbers {
    /// The largest Q0 number stands in for 1.
    static constexpr I one = static_cast<I>((std::int64_t{1} << (Bits - 1)) - 1);

    /// A constant that is given in 32 bits.
    static constexpr I narrowed(I constant) { return Bits == 32 ? constant : (constant + (1 << 15)) >> 16; }

    /// The integer bits add up. `b` is not negative.
    template <class A, class B>
    WEFT_INLINE static auto times(const A& a, const B& b) {
        if constexpr (Bits == 32)
            return primitive<Op::multiply_q31, I>(a, b);
        else
            return (primitive<Op::multiply, I>(a, b) + (1 << 14)) >> 15;
    }

    template <class V>
    WEFT_INLINE static V shift_saturated(const V& x, int count) {
        const I limit = one >> count;
        return choose<I>(is_less(limit, x), one, primitive<Op::maximum, I>(x, -limit - 1) << count);
    }

    /// `exp(x)` as Q0, for `x <= 0` with this many fraction bits: a Taylor series about -1/8 for the last quarter, and
    /// a factor for each bit of the number of whole quarters.
    template <class V, class F>
    WEFT_INLINE static V exponential(const V& x, const F& fraction_bits) {
        const V quarters = ~x >> (fraction_bits - 2);
        const V t = ((x + (quarters << (fraction_bits - 2))) << (Bits - 1 - fraction_bits)) + (1 << (Bits - 4));
        const V magnitude = primitive<Op::abs, I>(t);
        const V square = times(magnitude, magnitude);
        const V higher = shift_rounded(times(square, square), 2) + times(t, square);
        const V series = t + shift_rounded(times(higher, narrowed(715827883)) + square, 1);
        constexpr I centre = narrowed(1895147668);
        V result = primitive<Op::minimum, I>(times(series, centre) + centre, one);
        V rest = quarters;
        for (const I factor : {1672461947, 1302514674, 790015084, 290630308, 39332535, 720401, 242}) {
            result = choose<I>(is_less(0, rest & 1), times(result, narrowed(factor)), result);
            rest = rest >> 1;
        }
        return choose<I>(is_less(x, 0), choose<I>(is_less(0, rest), 0, result), one);
    }

    /// `2 / (1 + x)` as Q2, for a Q0 that is not negative: three Newton steps from `48/17 - 32/17 d`.
    template <class V>
    WEFT_INLINE static V two_over_one_plus(const V& x) {
        const V half_divisor = (x >> 1) + (1 << (Bits - 2));
        V estimate = times(narrowed(-1010580540), half_divisor) + narrowed(1515870810);
        for (int step = 0; step < 3; ++step)
            estimate = estimate + (times((1 << (Bits - 3)) - times(half_divisor, estimate), estimate) << 2);
        return estimate;
    }

    /// `1 / (1 + x)` as Q0.
    template <class V>
    WEFT_INLINE static V one_over_one_plus(const V& x) {
        return shift_saturated(two_over_one_plus(x), 1);
    }
};

/// From Q3 to Q0, in 16 bits.
template <class V>
WEFT_INLINE V sigmoid(const V& x) {
    using N = Numbers<16>;
    const V upper = N::one_over_one_plus(N::exponential(-primitive<Op::abs, I>(x), 12));
    return choose<I>(is_less(0, x), upper, choose<I>(is_less(x, 0), N::one - upper, 1 << 14));
}

/// To Q0, in 16 bits, from a number with at most 6 integer bits.
template <class V, class B>
WEFT_INLINE V tanh(const V& x, const B& integer_bits) {
    using N = Numbers<16>;
    const V decay = N::exponential(-primitive<Op::abs, I>(x), 14 - integer_bits);
    const V magnitude = N::shift_saturated(N::two_over_one_plus(decay) - (1 << 13), 2);
    return choose<I>(is_less(0, x), magnitude, choose<I>(is_less(x, 0), -magnitude, 0));
}

} // namespace fixed

struct ScaleFixed {
    template <class V, class M, class E>
    WEFT_INLINE auto operator()(const V& x, const M& multiplier, const E& exponent) const {
        return fixed::scale(x, fixed::whole<V>(multiplier), fixed::whole<V>(exponent));
    }
};

/// The multiplier of `1 / sqrt(x)` as a FixedMultiplier, or else its exponent. Anything below 1 counts as 1.
template <bool GivesExponent>
struct InverseRoot {
    template <class V>
    WEFT_INLINE V operator()(const V& x) const {
        using fixed::I;
        using fixed::is_less;
        // Powers of 4 bring it between 2^27 and 2^29.
        const auto is_small = is_less(x, 1 << 29);
        V normal = choose<I>(is_small, x, x >> 2);
        V exponent = choose<I>(is_small, -11, -12);
        for (int pairs = 8; pairs > 0; pairs /= 2) {
            const auto has_room = is_less(normal, 1 << (29 - 2 * pairs));
            normal = choose<I>(has_room, normal << (2 * pairs), normal);
            exponent = choose<I>(has_room, exponent + pairs, exponent);
        }
        if constexpr (GivesExponent)
            return choose<I>(is_less(1, x), primitive<Op::minimum, I>(exponent, 0), 0);
        else
            return choose<I>(is_less(1, x), root(normal) << primitive<Op::maximum, I>(exponent, 0), max_v<I>);
    }

private:
    /// Five Newton steps in Q3.
    template <class V>
    WEFT_INLINE static V root(const V& normal) {
        using N = fixed::Numbers<32>;
        const V halved = fixed::shift_rounded(normal >> 1, 1);
        V estimate = fixed::whole<V>(1 << 28);
        for (int step = 0; step < 5; ++step) {
            const V cube = N::shift_saturated(N::times(N::times(estimate, estimate), estimate), 6);
            estimate = (N::times(estimate, 3 << 27) - N::times(halved, cube)) << 3;
        }
        return N::times(estimate, 1518500250); // sqrt(1/2)
    }
};

} // namespace WEFT_ABI
} // namespace weft::detail
