#pragma once

// The fixed-point factors that the host derives from scales, for nn/fixed_point.hpp and nn/quantized_lstm_steps.hpp.

#include <weft/core/config.hpp>
#include <weft/core/error.hpp>
#include <weft/core/local.hpp>
#include <weft/core/message.hpp>
#include <weft/core/opaque.hpp>

#include <cstdint>

namespace weft::detail {
inline namespace WEFT_ABI {

/// The factor `multiplier * 2^(exponent - 31)`.
struct FixedMultiplier {
    std::int32_t multiplier = 0;
    std::int32_t exponent = 0;
};

/// The nearest one, or 0 for a factor below 2^-32.
WEFT_PLANNING inline FixedMultiplier fixed_multiplier(const char* operation, double factor) {
    if (!(factor >= 0 && factor < 0x1p30))
        fail<ValueError>(operation, ": the scales give the factor ", factor, ", which is not from 0 up to 2^30");
    int exponent = 0;
    const double multiplier = local::round(local::frexp(factor, &exponent) * 0x1p31);
    const FixedMultiplier nearest = multiplier == 0x1p31
                                        ? FixedMultiplier{1 << 30, exponent + 1}
                                        : FixedMultiplier{static_cast<std::int32_t>(multiplier), exponent};
    return nearest.exponent < -31 ? FixedMultiplier{} : nearest;
}

inline constexpr float lstm_gate_scale = 0x1p-12F;

/// What the scales of a whole layer come to. They are combined in the precision that TFLite uses.
struct LstmFactors {
    std::int32_t cell_bits = 0;      ///< the integer bits of the cell state
    std::int32_t cell_limit = 32768; ///< of its magnitude
    std::int32_t output_low = -128;  ///< of a projection
    std::int32_t output_high = 127;
    FixedMultiplier hidden;

    WEFT_PLANNING LstmFactors(const char* operation, float cell_scale, float hidden_scale, float output_scale,
                              float cell_clip, float projection_clip)
        : hidden(fixed_multiplier(operation, static_cast<float>(0x1p-30 / hidden_scale))) {
        while (cell_bits <= 6 && !(local::abs(local::ldexp(cell_scale, 15 - cell_bits) - 1) < 7e-4F))
            ++cell_bits;
        if (cell_bits > 6)
            fail<ValueError>(operation, ": the cells' scale must be a power of two from 2^-15 to 2^-9, not ",
                             cell_scale);
        if (const float steps = rounded_quotient(cell_clip, cell_scale); steps >= 1)
            cell_limit = static_cast<std::int32_t>(local::min(steps, 32767.F));
        if (const float steps = rounded_quotient(projection_clip, output_scale); steps >= 1) {
            output_high = static_cast<std::int32_t>(local::min(steps, 127.F));
            output_low = -output_high;
        }
    }

    /// From the product of weights and their operand to a sum.
    WEFT_PLANNING static FixedMultiplier product(const char* operation, float weights, float operand, float sum) {
        return fixed_multiplier(operation, rounded_quotient(weights * operand, sum));
    }

    [[nodiscard]] WEFT_PLANNING FixedMultiplier peephole(const char* operation, float weights, float sum) const {
        return product(operation, weights, local::ldexp(1.F, cell_bits - 15), sum);
    }

    /// What a layer norm takes in place of a variance of 0.
    WEFT_PLANNING static std::int32_t least_variance(float weights) {
        return static_cast<std::int32_t>(local::clamp(10000 * weights, 1.F, 0x1p30F));
    }
};

} // namespace WEFT_ABI
} // namespace weft::detail
