#pragma once

// Quantised arithmetic, written out step by step in 64-bit integers. Nothing here uses weft.

#include "support/array.hpp"

#include <cstdint>
#include <vector>

namespace test {

/// The fixed-point output stage for the factor `ratio`.
struct FixedStage {
    float ratio = 1;
    std::int64_t zero_point = 0;
    std::int64_t low = 0;
    std::int64_t high = 255;

    Real operator()(Real sum) const;
};

/// A convolution of (N, H, W, C) with (O, C / groups, KH, KW), and the output stage. A list has one number for each
/// output.
struct IntegerLayer {
    float input_scale = 1;
    std::int32_t input_zero_point = 0;
    std::vector<float> scales{};
    std::vector<std::int32_t> zero_points{};
    float output_scale = 1;
    std::int32_t output_zero_point = 0;
    std::int64_t low = 0;
    std::int64_t high = 255;
    std::int64_t stride = 1;
    std::int64_t padding = 1; ///< of images

    /// Matrices (M, C) and (O, C) make it a fully connected layer.
    Array operator()(const Array& x, const Array& weights, const Array& bias) const;
};

/// A layer whose scales spread the results of random bytes over the range of its output.
IntegerLayer spread_layer(std::int64_t outputs, std::int32_t weight_zero_point);

struct ExtremeLayer {
    IntegerLayer layer;
    Array x;
    Array weights;
    Array result;
};

/// 3 x 3 convolutions without a bias, of all 0 or all 255 with all -128 or all 127, and zero points far from those.
std::vector<ExtremeLayer> extreme_layers();

/// `(a + a_offset) (b + b_offset)`, for two matrices.
Array offset_product(const Array& a, const Array& b, Real a_offset = 0, Real b_offset = 0);

/// Sums at and around the places where the output stage ties, saturates or could overflow.
Array hard_sums();

/// The largest distance between the elements of two arrays, or infinity if their shapes differ.
Real largest_gap(const Array& a, const Array& b);

} // namespace test
