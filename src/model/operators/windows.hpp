#pragma once

// The attributes that ONNX's convolutions and pools share.

#include <model/array/layers.hpp>
#include <model/operators/operator.hpp>

namespace weft::detail::model {

/// The axes of an array from the third on.
Shape spatial_extents(const Array& x);

/// Reads `strides`, `dilations`, `pads` and `auto_pad`, for a window of these taps on these spatial extents.
Window read_window(const Context& c, const Shape& extents, const Shape& taps);

} // namespace weft::detail::model
