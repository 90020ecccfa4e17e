#pragma once

#include <weft/core/config.hpp>

namespace weft::detail {
inline namespace WEFT_ABI {

/// A routine that makes a matrix product leave out the terms whose weight is 0, even if their value is NaN or infinite.
/// Its inputs are contiguous weights (..., L, S), values (..., S, V) with any strides, and the contiguous plain product
/// (..., L, V) of the two. The batch axes are equal, and may have strides of 0 in the weights and the values. Weights
/// and sums have the type `T`, and the values are an operand of a product in that type. It copies the sums, and
/// computes those that are NaN again.
template <class B, class T>
struct MaskedSums;

} // namespace WEFT_ABI
} // namespace weft::detail
