#pragma once

// ONNX's conversions between real values and stored integers.

#include <model/operators/operator.hpp>

#include <cstddef>

namespace weft::detail::model {

/// A scale and perhaps a zero point, for a whole tensor, or for each position or each block along an axis.
struct Scaling {
    Array scale;
    Array zero{};
    Index axis = 1;
    Index block = 0;

    /// From an input and the next.
    static Scaling at(const Context& c, std::size_t input) { return {c[input], c.optional(input + 1)}; }

    [[nodiscard]] bool is_per_tensor() const { return scale.size() == 1 && (!zero || zero.size() == 1); }
    /// The scale or the zero point, shaped to broadcast against a tensor.
    [[nodiscard]] Array spread(const Array& values, const Array& x) const;

    /// The result has the type of the scale.
    [[nodiscard]] Array dequantize(const Array& stored) const;
    /// The result has the type of the zero point, if there is one.
    [[nodiscard]] Array quantize(const Array& real, DType type = DType::u8) const;
};

/// The parameters by which `uint8` covers the range of a tensor and 0.
Scaling fit_uint8(const Array& real);

} // namespace weft::detail::model
