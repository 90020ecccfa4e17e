#pragma once

// The elementwise functions from which formulas are put together at run time. backend/functions.hpp says which of
// weft's functors each one is, and for which types it is compiled.

#include <weft/core/element.hpp>

#include <array>
#include <cstddef>
#include <cstdint>

namespace weft::detail::model {

enum class Function : std::uint8_t {
    cast,
    // Of any numbers
    add,
    subtract,
    multiply,
    divide,    ///< integers truncate
    modulo,    ///< with the sign of the dividend
    remainder, ///< with the sign of the divisor
    floor_divide,
    negate,
    abs,
    sign,
    minimum,
    maximum,
    clip, ///< (x, low, high)
    pow,
    less,
    less_equal,
    equal,
    where, ///< (bool, a, b)
    // Of integers, and the first four also of bool
    bit_and,
    bit_or,
    bit_xor,
    bit_not,
    shift_left,
    shift_right,
    // Of floats
    floor,
    ceil,
    round, ///< halves go to the even neighbour
    sqrt,
    exp,
    expm1,
    log,
    log1p,
    sin,
    cos,
    tan,
    asin,
    acos,
    atan,
    atan2,
    sinh,
    cosh,
    tanh,
    asinh,
    acosh,
    atanh,
    erf,
    sigmoid,
    softplus,
    gelu,
    gelu_tanh,
    hard_swish,
    swish,        ///< (x, beta)
    elu,          ///< (x, alpha)
    leaky_relu,   ///< (x, slope)
    hard_sigmoid, ///< (x, alpha, beta)
    // Between real values and stored integers, with ONNX's rounding
    quantize,   ///< (float, scale, zero point) to a type of 8 or 16 bits
    dequantize, ///< (a type of 8 bits or `int32`, scale, zero point) to `float`
    rescale,    ///< (`int32` sum, bias, float factor, zero point) to a type of 8 bits
    // TFLite's integer arithmetic, on `int32` unless it says otherwise. A factor is a multiplier and an exponent.
    scale_fixed,           ///< (x, factor)
    inverse_root,          ///< the multiplier of `1 / sqrt(x)`
    inverse_root_exponent, ///< its exponent
    leading_zeros,         ///< of a positive number
    fixed_exponential,     ///< from 26 fraction bits to 31
    one_over_one_plus,     ///< with 31 fraction bits
    align_addend,          ///< (byte, zero point, factor), with 20 more fraction bits
    fixed_stage,           ///< (sum, bias, multiplier, shift, zero point, low, high) by OutputStage, to 8 or 16 bits
    double_stage,          ///< the same by DoubleStage, whose sums are `int64` for 16 bits
    add_aligned,   ///< (byte, byte, their zero points, factor): `align_addend` of the first by a half, plus that of the
                   ///< second
    real_stage,    ///< (sum, bias, `double` factor, zero point, low, high): `double_stage` to 8 bits, in doubles
    quantize_away, ///< (float, factor, float zero point) to `int8`, with ties away from zero
    // The functors of nn/quantized_lstm_steps.hpp
    add_to_gate,
    gate_mean,
    gate_variance,
    normalize_gate,
    update_cell,
    emit_hidden,
};

/// One function as it is compiled for some types.
struct Signature {
    static constexpr std::size_t most_operands = 8;

    Function function;
    const char* name;
    DType result;
    std::size_t count;
    std::array<DType, most_operands> operands;
};

} // namespace weft::detail::model
