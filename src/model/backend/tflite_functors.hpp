#pragma once

// The integer steps of TFLite's reference kernels that are compiled as one loop each. Function describes the operands.

#include <weft/nn/fixed_point.hpp>
#include <weft/nn/quantized_lstm_steps.hpp>
#include <weft/ops/requantize.hpp>

#include <cstdint>

namespace weft::detail::model {

template <class T>
struct FixedStage {
    template <class V, class Z, class L>
    WEFT_INLINE auto operator()(const V& sum, const V& bias, const V& multiplier, const V& shift, const Z& zero_point,
                                const L& low, const L& high) const {
        return OutputStage<T>{}(sum + bias, multiplier, shift, zero_point, low, high, false);
    }
};

/// `round(sum * factor)` with the bits of `double`, for devices that lack it. The factor is
/// `mantissa * 2^(shift - 97)`, so that the whole product has 97 fraction bits.
template <class T>
struct DoubleStage {
    template <class S, class U, class V, class L>
    WEFT_INLINE auto operator()(const S& sum, const S& bias, const U& mantissa, const U& shift, const V& zero_point,
                                const L& low, const L& high) const {
        using Wide = std::uint64_t;
        const S total = sum + bias;
        // From this limit on, the result is 2^17 or more, and saturates.
        const U limit = lift<Wide, typename U::domain>(Wide{1} << 62U) >> shift;
        const U factor = primitive<Op::minimum, Wide>(primitive<Op::abs, std::int64_t>(total), limit) << shift;
        const auto halves = [](const U& a, const U& b) { return primitive<Op::multiply_halves, Wide>(a, b); };
        const U lowest = halves(factor, mantissa);
        const U middle = halves(factor >> 32, mantissa) + halves(factor, mantissa >> 32) + (lowest >> 32);
        const U upper = halves(factor >> 32, mantissa >> 32) + (middle >> 32);
        // Rounding to 53 bits carries into the upper word if the lower one lacks no more than half a unit in the last
        // place, which is 2^11 times the highest bit of the upper word.
        const U lack = ~((middle << 32) | (lowest & Wide{0xffffffff})) >> 11;
        const auto carries = primitive<Op::less, Wide>(lack, primitive<Op::minimum, Wide>(upper, lack ^ upper));
        const U rounded = (choose<Wide>(carries, upper + 1, upper) + (Wide{1} << 32U)) >> 33;
        const V magnitude = convert<std::int32_t>(rounded);
        const V steps = choose<std::int32_t>(primitive<Op::less, element_t<S>>(total, 0), -magnitude, magnitude);
        return primitive<Op::minimum, T>(primitive<Op::maximum, T>(saturate_cast<T>(steps + zero_point), low), high);
    }
};

struct AlignAddend {
    template <class X, class V>
    WEFT_INLINE V operator()(const X& stored, const V& zero_point, const V& multiplier, const V& exponent) const {
        return fixed::scale((fixed::whole<V>(stored) - zero_point) << 20, multiplier, exponent);
    }
};

/// The addend of the larger scale has the factor 1/2, which is exact. The other's product has so few bits that two of
/// 32 give it.
struct AddAligned {
    template <class X, class V>
    WEFT_INLINE V operator()(const X& coarse, const X& fine, const V& coarse_zero_point, const V& fine_zero_point,
                             const V& multiplier, const V& exponent) const {
        const V steps = fixed::whole<V>(fine) - fine_zero_point;
        const V product = steps * (multiplier >> 11) + ((steps * (multiplier & 2047) + 1024) >> 11);
        return ((fixed::whole<V>(coarse) - coarse_zero_point) << 19) +
               ((((product + product + (product >> 31)) >> -exponent) + 1) >> 1);
    }
};

/// The last bit of a tie is 0, so setting it moves a tie away from zero, and no other number past one.
template <class T, class V>
WEFT_INLINE V without_ties(const V& x) {
    using Bits = signed_t<sizeof(T)>;
    using Domain = typename V::domain;
    return Domain::template reinterpret<T>(primitive<Op::bit_or, Bits>(Domain::template reinterpret<Bits>(x), 1));
}

template <class T>
struct RealStage {
    template <class V, class F, class Z, class L>
    WEFT_INLINE auto operator()(const V& sum, const V& bias, const F& factor, const Z& zero_point, const L& low,
                                const L& high) const {
        const F product = primitive<Op::multiply, double>(sum + bias, factor);
        const F bounded = primitive<Op::minimum, double>(primitive<Op::maximum, double>(product, -512), 512);
        // This sum has the nearest whole number in its low bits.
        const F biased = primitive<Op::add, double>(without_ties<double>(bounded), 0x1.8p52);
        const V steps = convert<std::int32_t>(V::domain::template reinterpret<std::int64_t>(biased));
        const auto stored =
            saturate_cast<T>(primitive<Op::add, std::int16_t>(saturate_cast<std::int16_t>(steps), zero_point));
        return primitive<Op::minimum, T>(primitive<Op::maximum, T>(stored, low), high);
    }
};

struct QuantizeAway {
    template <class V>
    WEFT_INLINE auto operator()(const V& real, const V& factor, const V& zero_point) const {
        return saturate_cast<std::int8_t>(saturate_cast<std::int32_t>(without_ties<float>(real * factor + zero_point)));
    }
};

struct LeadingZeros {
    template <class V>
    WEFT_INLINE V operator()(const V& x) const {
        V rest = x;
        V zeros = fixed::whole<V>(31);
        for (const int count : {16, 8, 4, 2, 1}) {
            const V dropped = choose<std::int32_t>(fixed::is_less(rest, 1 << count), 0, fixed::whole<V>(count));
            rest = rest >> dropped;
            zeros = zeros - dropped;
        }
        return zeros;
    }
};

struct FixedExponential {
    template <class V>
    WEFT_INLINE V operator()(const V& x) const {
        return fixed::Numbers<32>::exponential(x, 26);
    }
};

struct OneOverOnePlus {
    template <class V>
    WEFT_INLINE V operator()(const V& x) const {
        return fixed::Numbers<32>::one_over_one_plus(x);
    }
};

} // namespace weft::detail::model
