#pragma once

// The arithmetic of an LSTM with `int8` weights and states and `int16` cells, for nn::QuantizedLSTM and for models. A
// gate is an `int16` sum in steps of 2^-12 until its activation.

#include <weft/core/config.hpp>
#include <weft/nn/fixed_point.hpp>
#include <weft/ops/cast.hpp>

#include <cstdint>

namespace weft::detail {
inline namespace WEFT_ABI {

struct AddToGate {
    template <class G, class V, class M, class E>
    WEFT_INLINE auto operator()(const G& gate, const V& sum, const M& multiplier, const E& exponent) const {
        return saturate_cast<std::int16_t>(fixed::whole<V>(gate) + ScaleFixed{}(sum, multiplier, exponent));
    }
};

/// The mean of a gate's cells from their `int64` sum, with 10 more fraction bits.
struct GateMean {
    template <class V, class N>
    WEFT_INLINE auto operator()(const V& sum, const N& cells) const {
        return convert<std::int32_t>(primitive<Op::divide, std::int64_t>(sum << 10, cells));
    }
};

struct GateVariance {
    template <class V, class M, class N, class L>
    WEFT_INLINE auto operator()(const V& squares, const M& mean, const N& cells, const L& least) const {
        using Wide = std::int64_t;
        // The quotient is exact only for a power of two, and TFLite does not make up for that.
        const V weight = primitive<Op::divide, Wide>(lift<Wide, typename V::domain>(1 << 20), cells);
        const M variance = convert<std::int32_t>((squares * weight - primitive<Op::multiply, Wide>(mean, mean)) >> 20);
        return choose<std::int32_t>(fixed::is_less(variance, 1), least, variance);
    }
};

/// `root` and `root_exponent` are the InverseRoot of the variance, and the last two operands the scale of the weights.
struct NormalizeGate {
    template <class G, class V, class W, class M, class E>
    WEFT_INLINE auto operator()(const G& gate, const V& mean, const V& root, const V& root_exponent, const W& weight,
                                const V& bias, const M& multiplier, const E& exponent) const {
        const V normal = fixed::scale((fixed::whole<V>(gate) << 10) - mean, root, root_exponent);
        const V sum = fixed::shift_rounded(normal * fixed::whole<V>(weight) + bias, 10);
        return saturate_cast<std::int16_t>(ScaleFixed{}(sum, multiplier, fixed::whole<V>(exponent) + 12));
    }
};

/// The next cell state, from the gates before their activations. A coupled input gate is 1 less the forget gate.
struct UpdateCell {
    template <class G, class K, class B, class L>
    WEFT_INLINE auto operator()(const G& cell, const G& input, const G& forget, const G& candidate, const K& is_coupled,
                                const B& cell_bits, const L& limit) const {
        using V = decltype(fixed::whole<G>(cell));
        const V kept = fixed::sigmoid(fixed::whole<G>(forget));
        const V admitted = choose<fixed::I>(is_coupled, 32767 - kept, fixed::sigmoid(fixed::whole<G>(input)));
        const V added = admitted * fixed::tanh(fixed::whole<G>(candidate), 3);
        const V sum = fixed::shift_rounded(kept * fixed::whole<G>(cell), 15) +
                      fixed::shift_rounded(added, fixed::whole<G>(cell_bits) + 15);
        return saturate_cast<std::int16_t>(fixed::clamped(sum, -fixed::whole<G>(limit), limit));
    }
};

/// The hidden state, from the output gate before its activation.
struct EmitHidden {
    template <class G, class B, class M, class E, class Z>
    WEFT_INLINE auto operator()(const G& output, const G& cell, const B& cell_bits, const M& multiplier,
                                const E& exponent, const Z& zero_point) const {
        const auto product =
            fixed::sigmoid(fixed::whole<G>(output)) * fixed::tanh(fixed::whole<G>(cell), fixed::whole<G>(cell_bits));
        return saturate_cast<std::int8_t>(ScaleFixed{}(product, multiplier, exponent) + fixed::whole<G>(zero_point));
    }
};

} // namespace WEFT_ABI
} // namespace weft::detail
