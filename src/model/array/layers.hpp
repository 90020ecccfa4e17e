#pragma once

// Products, pooling and resampling of arrays. Images are (N, C, spatial...) whatever their order in memory, so a format
// with the channels last passes `move_axis(x, -1, 1)`, which costs nothing. Results lie in memory with channels last.

#include <weft/core/shape.hpp>
#include <weft/expr/fft/line.hpp>
#include <weft/expr/product/attention.hpp>

#include <model/array/array.hpp>

#include <cstdint>
#include <functional>
#include <vector>

namespace weft::detail::model {

/// How a window moves along one spatial axis.
struct Sliding {
    Index taps = 1;
    Index stride = 1;
    Index dilation = 1;
    Index before = 0; ///< padding
    Index after = 0;

    [[nodiscard]] Index reach() const { return (taps - 1) * dilation + 1; }
    /// Throws ValueError unless each number is in range, and so safe to compute with.
    void check() const;
    /// Pads so that there are `ceil(extent / stride)` places. An odd pixel goes after, or else before.
    void pad_to_same(Index extent, bool odd_goes_after = true);
};

using Window = std::vector<Sliding>;

/// What a product of integers subtracts from its operands. Each is absent, or one element, or else it has one for each
/// row of the left matrix, column of the right matrix or output channel. Known single ones cost nothing.
struct ZeroPoints {
    Array left{};
    Array right{};
};

// ---- Products (products.cpp). Known weights are packed once, for all plans, so they must be a constant of the model,
// a view of one, or a result of `Context::once`. Bytes give `int32`, and so do 16-bit integers, which wrap; for sums of
// 64 bits, cast the operands. The map that reads a product is its epilogue.

/// Promises that a known array is only ever the right operand of one product. If it is a float and shares its memory
/// with no other array, the CPU may then free that once it is packed.
void keep_only_packed(const Array& weights);

/// NumPy's `matmul`.
Array matmul(const Array& a, const Array& b, const ZeroPoints& zeros = {});
/// Weights are (O, C / groups, taps...), with one to three spatial axes. Padding holds the left zero point.
Array convolve(const Array& x, const Array& weights, const Window& window, Index groups, const ZeroPoints& zeros = {});
/// Weights are (C, O / groups, taps...). Input `i` and tap `k` meet at output `i * stride + k * dilation - before`, and
/// `extents` are those of the spatial axes of the result. `finish` maps the sums, a part of them at a time, so it may
/// depend on the channel but not on the position.
Array convolve_transposed(const Array& x, const Array& weights, const Window& window, Index groups,
                          const Shape& extents, const std::function<Array(const Array&)>& finish,
                          const ZeroPoints& zeros = {});

/// Attention in one pass, from (..., L, E), (..., S, E), (..., S, V) and a mask that may be absent. The result is
/// absent if the device or the operands do not suit it.
Array attend(const Array& queries, const Array& keys, const Array& values, const Array& mask, AttentionRule rule);

// ---- Pooling and resampling (windows.cpp)

enum class Pooler : std::uint8_t { maximum, sum, mean, mean_with_padding };

/// Reduces windows on one to three spatial axes, without their padding. With `rounds_up` the last window may overhang,
/// unless it would start beyond the input. The sum of integers is `int32`; pool known ones to count a window's pixels.
Array pool(Pooler pooler, const Array& x, const Window& window, bool rounds_up = false);

/// For each position of a resampled axis, `count` positions of the input, which exist, and their weights.
struct Taps {
    Index axis = 0;
    Index count = 1;
    std::vector<Index> positions{};
    std::vector<double> weights{}; ///< empty if the one tap is copied, which serves any type
};

/// Resamples any axes, separably. Weights need floats.
Array resample(const Array& x, const std::vector<Taps>& given);

// ---- Fourier transforms (fourier.cpp)

/// Transforms floats along an axis, which counts from the first. Complex numbers, in the operand and in the result,
/// have a last axis for their two parts. An inverse is divided by its length.
Array fourier_transform(const Array& x, Index axis, const fourier::Line& line);

} // namespace weft::detail::model
