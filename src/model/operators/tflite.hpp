#pragma once

// What TFLite's operators share. Integer results have the bytes of LiteRT's reference kernels, so scales are combined
// in the same precision and order as there, and a device computes only with integers.

#include <weft/nn/fixed_multiplier.hpp>

#include <model/array/layers.hpp>
#include <model/operators/operator.hpp>

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

namespace weft::detail::model::tflite {

// ---- The families, which tflite_table.cpp joins

Operators activation_operators();
Operators arithmetic_operators();
Operators control_operators();
Operators conversion_operators();
Operators indexing_operators();
Operators lstm_operators();
Operators product_operators();
Operators recurrent_operators();
Operators reduction_operators();
Operators shape_operators();
Operators softmax_operators();
Operators window_operators();

// ---- Obstacles (tflite_table.cpp). A row without one gets `usual_obstacle`, with which the others start.

/// Tensors that have no type in weft, and options that are not supported.
std::string usual_obstacle(const Operation& operation, const Network& network);
/// Also results that are quantised.
std::string quantized_obstacle(const Operation& operation, const Network& network);

/// A row for an operator that has no quantised form.
consteval Operator unquantized(const char* type, Arrays (*lower)(const Context&)) {
    return {type, lower, Operator::Folding::allowed, &quantized_obstacle};
}

/// A row for an operator that has state, runs graphs or multiplies matrices.
consteval Operator unfolded(const char* type, Arrays (*lower)(const Context&)) {
    return {type, lower, Operator::Folding::never};
}

// ---- Quantisation (tflite_fixed_point.cpp)

struct Limits {
    Index low;
    Index high;
};

/// Of an integer type of at most 32 bits.
Limits limits_of(DType type);

/// Whether it has 8 or 16 bits, and a scale.
bool is_quantized(const GraphTensor& tensor);

/// The one scale and zero point of a quantised tensor. Throws ValueError if they are missing or out of range.
struct Affine {
    explicit Affine(const GraphTensor& tensor);

    DType type;
    double scale; ///< the value of a `float`
    Index zero_point;

    /// The factor that takes steps of some size to steps of this one. A product of two scales is exact as a `double`.
    [[nodiscard]] FixedMultiplier from(double step) const;
    /// The stored integers that a fused activation lets through.
    [[nodiscard]] Limits limits(Index activation = 0) const;
    [[nodiscard]] Limits limits(float low, float high) const;
    [[nodiscard]] float float_scale() const { return static_cast<float>(scale); }
    /// Stored integers less the zero point, as `int32`.
    [[nodiscard]] Array centre(const Array& x) const;
    /// Adds the zero point to `int32` or `int64` steps, and clamps them.
    [[nodiscard]] Array store(const Array& steps, const Limits& limits) const;
};

/// One scale for each channel, of weights that have one or that many.
std::vector<float> channel_scales(const GraphTensor& weights, Index channels);

FixedMultiplier multiplier_of(double factor);

/// One multiplier, or one for each position along the last axis.
struct Multipliers {
    Multipliers(const FixedMultiplier& only) : Multipliers(std::vector{only}) {}
    Multipliers(const std::vector<FixedMultiplier>& all);
    Multipliers(Array multipliers, Array exponents)
        : multiplier(std::move(multipliers)), exponent(std::move(exponents)) {}

    Array multiplier;
    Array exponent;
};

/// A vector, or a scalar if there is one element, which then costs no load.
template <class T>
Array list_or_scalar(const std::vector<T>& elements) {
    return elements.size() == 1 ? constant(elements, {}) : constant(elements);
}

/// Of `int32`.
Array scale_fixed(const Array& x, const Multipliers& factor);
/// `1 / sqrt(x)`, of `int32`.
Multipliers inverse_root(const Array& x);
/// `x / 2^count` with ties away from zero.
Array shift_rounded(const Array& x, Index count);
/// Floats as `int32`, with ties away from zero.
Array round_away(const Array& x);
/// Of positive `int32` values.
Array leading_zeros(const Array& x);
/// `1 / x` as Q0, for a positive `int32` that is first shifted left by its leading zeros to lie from 1 up to 2.
Array normalized_reciprocal(const Array& x, const Array& zeros);

/// Scales `sums + bias`, which are `int32`, by one factor or by one for each position along the last axis.
Array output_stage(const Array& sums, const Operand& bias, const std::vector<FixedMultiplier>& factors,
                   const Affine& output, const Limits& limits);

/// The results of a function for all integers of a type of 8 or 16 bits, clamped to the type `result`.
Array tabulate_stored(DType type, DType result, const std::function<Index(Index)>& function);
Array look_up(const Array& table, const Array& x);

/// A function of reals on 16 bits, which is linear between 513 points. `Real` is `float` or `double`.
template <class Real>
std::function<Index(Index)> interpolate(Real (*function)(Real), Real input_scale, Index input_zero_point,
                                        Real output_scale, Real fallback = 0);

/// The nearest integer, with ties away from zero. It saturates at 2^31, and NaN gives 0.
Index nearest_integer(double real);

// ---- Others

/// The schema's ActivationFunctionType, for unquantised values (tflite_activations.cpp).
Array activate(const Array& x, Index activation);

/// The type that the file declares for a result.
inline DType output_type(const Context& c, std::size_t output = 0) {
    return c.output_tensor(output).type.value_or(DType::f32);
}

inline Array with_rank(const Array& x, Index rank, const char* name) {
    require(x.rank() == rank, name, " must have ", rank, " axes, but its shape is ", x.shape());
    return x;
}

/// The window of an operator with TFLite's padding and strides, over an image of this shape with the channels last
/// (tflite_products.cpp).
Window window_of(const Context& c, const Shape& image, const Shape& taps);

/// `x` (..., in) times float weights (out, in), or times `int8` ones with `scales`, for which each row of `x` is
/// quantised first (tflite_products.cpp).
Array connect_real(const Context& c, const Array& x, const Array& weights, const Array& scales);

/// Weights for `connect_real`: old files hold signed bytes as `uint8`. The scales are absent for floats.
Array real_weights(const Array& stored);
Array real_weight_scales(const Context& c, std::size_t input);

/// `step` makes the output for one time. The outputs are stacked along the axis of time (tflite_recurrent.cpp).
Array unroll(const Array& x, Index time_axis, bool is_backward, const std::function<Array(Index time)>& step);
/// The results of a bidirectional layer.
Arrays join_directions(const Context& c, const Array& forward, const Array& backward);

} // namespace weft::detail::model::tflite
