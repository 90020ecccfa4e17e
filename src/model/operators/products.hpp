#pragma once

// ONNX's products without their epilogues, which the float and the quantised operators share.

#include <model/array/layers.hpp>
#include <model/operators/operator.hpp>

#include <functional>

namespace weft::detail::model {

using Finish = std::function<Array(const Array& sums)>;

/// `finish` of the sums that the attributes of Conv, ConvTranspose or Gemm describe. Gemm's alpha and beta play no
/// part.
Array onnx_conv(const Context& c, const Array& x, const Array& weights, const ZeroPoints& zeros, const Finish& finish);
Array onnx_conv_transpose(const Context& c, const Array& x, const Array& weights, const ZeroPoints& zeros,
                          const Finish& finish);
Array onnx_gemm(const Context& c, const Array& a, const Array& b, const ZeroPoints& zeros, const Finish& finish);

/// Adds a vector along the channels, if it is there.
Array plus_bias(const Array& sums, const Array& bias);

} // namespace weft::detail::model
