#pragma once

// Which functor each Function is, and the types for which it is compiled. A row costs one loop for each instruction
// set.

#include <weft/nn/activation.hpp>
#include <weft/ops/arithmetic.hpp>
#include <weft/ops/bitwise.hpp>
#include <weft/ops/comparison.hpp>
#include <weft/ops/floor_division.hpp>
#include <weft/ops/power.hpp>
#include <weft/ops/quantize.hpp>
#include <weft/ops/rounding.hpp>
#include <weft/ops/selection.hpp>
#include <weft/ops/sign.hpp>

#include <model/array/function.hpp>
#include <model/backend/tflite_functors.hpp>

#include <cstdint>
#include <vector>

namespace weft::detail::model {

template <class T>
struct QuantizeToEven {
    template <class V, class Z>
    WEFT_INLINE auto operator()(const V& real, const V& scale, const Z& zero_point) const {
        return Quantize<T>{}(real, scale, zero_point, static_cast<int>(Rounding::half_even));
    }
};

/// ONNX Runtime's output stage, in `float`.
template <class T>
struct Rescale {
    template <class V, class F, class Z>
    WEFT_INLINE auto operator()(const V& sum, const V& bias, const F& factor, const Z& zero_point) const {
        const auto whole = saturate_cast<std::int32_t>(primitive<Op::multiply, float>(sum + bias, factor));
        return saturate_cast<T>(primitive<Op::add_sat, std::int16_t>(saturate_cast<std::int16_t>(whole), zero_point));
    }
};

/// The programs of all functions on one backend. `Base` is the type through which the backend runs them.
template <class B, class Base>
class FunctionTable {
public:
    std::vector<Signature> signatures;
    std::vector<const Base*> programs;

    /// It is never destroyed, so a model may outlive `main`.
    static const FunctionTable& instance() {
        static const FunctionTable* const table = new FunctionTable;
        return *table;
    }

private:
    using I8 = std::int8_t;
    using I16 = std::int16_t;
    using I32 = std::int32_t;
    using I64 = std::int64_t;
    using U8 = std::uint8_t;
    using U16 = std::uint16_t;
    using U32 = std::uint32_t;
    using U64 = std::uint64_t;

    FunctionTable() {
        add_casts();
        add_arithmetic<float, double, I32, I64>();
        add_ordered<float, double, I32, I64, U64>();
        add_bitwise<bool, I32, I64>();
        add_shifts<I32, I64, U64>();
        binary<Power, float, double, I64>(Function::pow, "pow");
        add_real<float, double>();
        add_float_only();
        add_quantized();
        add_fixed_point();
    }

    // Any other cast goes by way of `float`, `int32` or `int64`.
    void add_casts() {
        casts_to<float, bool, I8, U8, I32, I64, U64, half, bfloat16, double>();
        casts_to<double, float, I64, U64>();
        casts_to<I32, bool, I8, U8, I16, U16, I64, float>();
        casts_to<I64, bool, I32, U32, U64, float, double>();
        casts_to<U64, I64, double>();
        casts_to<U32, I64>();
        casts_to<bool, I32, I64, float, double>();
        casts_to<I8, I32>();
        casts_to<U8, I32>();
        casts_to<I16, I32>();
        casts_to<U16, I32>();
        casts_to<half, float>();
        casts_to<bfloat16, float>();
    }

    /// The signed loops also serve `uint64`.
    template <class... Ts>
    void add_arithmetic() {
        binary<Add, Ts...>(Function::add, "add");
        binary<Subtract, Ts...>(Function::subtract, "subtract");
        binary<Multiply, Ts...>(Function::multiply, "multiply");
        binary<Remainder, Ts...>(Function::remainder, "remainder");
        binary<FloorDivide, Ts...>(Function::floor_divide, "floor_divide");
        binary<Compare<Op::equal>, Ts...>(Function::equal, "equal");
        unary<Negate, Ts...>(Function::negate, "negate");
        unary<Abs, Ts...>(Function::abs, "abs");
        unary<Sign, Ts...>(Function::sign, "sign");
        (add<Where, bool, Ts, Ts>(Function::where, "where"), ...);
        (add<Clip, Ts, Ts, Ts>(Function::clip, "clip"), ...);
    }

    template <class... Ts>
    void add_ordered() {
        binary<Divide, Ts...>(Function::divide, "divide");
        binary<Modulo, Ts...>(Function::modulo, "modulo");
        binary<Minimum, Ts...>(Function::minimum, "minimum");
        binary<Maximum, Ts...>(Function::maximum, "maximum");
        binary<Compare<Op::less>, Ts...>(Function::less, "less");
        binary<Compare<Op::less_equal>, Ts...>(Function::less_equal, "less_equal");
    }

    template <class... Ts>
    void add_bitwise() {
        binary<Bitwise<Op::bit_and>, Ts...>(Function::bit_and, "and");
        binary<Bitwise<Op::bit_or>, Ts...>(Function::bit_or, "or");
        binary<Bitwise<Op::bit_xor>, Ts...>(Function::bit_xor, "xor");
        unary<Bitwise<Op::bit_not>, Ts...>(Function::bit_not, "not");
    }

    template <class... Ts>
    void add_shifts() {
        binary<ShiftLeft, Ts...>(Function::shift_left, "shift_left");
        binary<ShiftRight, Ts...>(Function::shift_right, "shift_right");
    }

    template <class... Ts>
    void add_real() {
        unary<ToWhole<Toward::down>, Ts...>(Function::floor, "floor");
        unary<ToWhole<Toward::up>, Ts...>(Function::ceil, "ceil");
        unary<ToWhole<Toward::nearest>, Ts...>(Function::round, "round");
        unary<InFloat<Op::sqrt>, Ts...>(Function::sqrt, "sqrt");
        unary<Elementary<Op::exp>, Ts...>(Function::exp, "exp");
        unary<Elementary<Op::expm1>, Ts...>(Function::expm1, "expm1");
        unary<Elementary<Op::log>, Ts...>(Function::log, "log");
        unary<Elementary<Op::log1p>, Ts...>(Function::log1p, "log1p");
        unary<Elementary<Op::sin>, Ts...>(Function::sin, "sin");
        unary<Elementary<Op::cos>, Ts...>(Function::cos, "cos");
        unary<Elementary<Op::tanh>, Ts...>(Function::tanh, "tanh");
        unary<Elementary<Op::erf>, Ts...>(Function::erf, "erf");
        unary<Activation<Sigmoid>, Ts...>(Function::sigmoid, "sigmoid");
        binary<Activation<LeakyRelu>, Ts...>(Function::leaky_relu, "leaky_relu");
    }

    void add_float_only() {
        unary<Elementary<Op::tan>, float>(Function::tan, "tan");
        unary<Elementary<Op::asin>, float>(Function::asin, "asin");
        unary<Elementary<Op::acos>, float>(Function::acos, "acos");
        unary<Elementary<Op::atan>, float>(Function::atan, "atan");
        binary<Elementary<Op::atan2>, float>(Function::atan2, "atan2");
        unary<Elementary<Op::sinh>, float>(Function::sinh, "sinh");
        unary<Elementary<Op::cosh>, float>(Function::cosh, "cosh");
        unary<Elementary<Op::asinh>, float>(Function::asinh, "asinh");
        unary<Elementary<Op::acosh>, float>(Function::acosh, "acosh");
        unary<Elementary<Op::atanh>, float>(Function::atanh, "atanh");
        unary<Activation<Softplus>, float>(Function::softplus, "softplus");
        unary<Activation<Gelu>, float>(Function::gelu, "gelu");
        unary<Activation<GeluTanh>, float>(Function::gelu_tanh, "gelu_tanh");
        unary<Activation<HardSwish>, float>(Function::hard_swish, "hard_swish");
        binary<Activation<Swish>, float>(Function::swish, "swish");
        binary<Activation<Elu>, float>(Function::elu, "elu");
        add<Activation<HardSigmoid>, float, float, float>(Function::hard_sigmoid, "hard_sigmoid");
    }

    void add_quantized() {
        add<QuantizeToEven<I8>, float, float, I16>(Function::quantize, "quantize");
        add<QuantizeToEven<U8>, float, float, I16>(Function::quantize, "quantize");
        add<QuantizeToEven<I16>, float, float, I32>(Function::quantize, "quantize");
        add<QuantizeToEven<U16>, float, float, I32>(Function::quantize, "quantize");
        add<Dequantize, I8, float, I32>(Function::dequantize, "dequantize");
        add<Dequantize, U8, float, I32>(Function::dequantize, "dequantize");
        add<Dequantize, I32, float, I32>(Function::dequantize, "dequantize");
        add<Rescale<I8>, I32, I32, float, I16>(Function::rescale, "rescale");
        add<Rescale<U8>, I32, I32, float, I16>(Function::rescale, "rescale");
    }

    void add_fixed_point() {
        add<ScaleFixed, I32, I32, I32>(Function::scale_fixed, "scale_fixed");
        add<InverseRoot<false>, I32>(Function::inverse_root, "inverse_root");
        add<InverseRoot<true>, I32>(Function::inverse_root_exponent, "inverse_root_exponent");
        add<FixedExponential, I32>(Function::fixed_exponential, "fixed_exponential");
        add<OneOverOnePlus, I32>(Function::one_over_one_plus, "one_over_one_plus");
        add<AlignAddend, I8, I32, I32, I32>(Function::align_addend, "align_addend");
        add<AlignAddend, U8, I32, I32, I32>(Function::align_addend, "align_addend");
        add_stages<I8, I16, I32>();
        add_stages<U8, I16, I32>();
        add_stages<I16, I32, I64>();
        add<AddToGate, I16, I32, I32, I32>(Function::add_to_gate, "add_to_gate");
        add<GateMean, I64, I64>(Function::gate_mean, "gate_mean");
        add<GateVariance, I64, I32, I64, I32>(Function::gate_variance, "gate_variance");
        add<NormalizeGate, I16, I32, I32, I32, I16, I32, I32, I32>(Function::normalize_gate, "normalize_gate");
        add<UpdateCell, I16, I16, I16, I16, I32, I32, I32>(Function::update_cell, "update_cell");
        add<EmitHidden, I16, I16, I32, I32, I32, I32>(Function::emit_hidden, "emit_hidden");
    }

    template <class T, class ZeroPoint, class Sum>
    void add_stages() {
        add<FixedStage<T>, I32, I32, I32, I32, ZeroPoint, T, T>(Function::fixed_stage, "fixed_stage");
        add<DoubleStage<T>, Sum, Sum, U64, U64, I32, T, T>(Function::double_stage, "double_stage");
    }

    template <class To, class... Froms>
    void casts_to() {
        unary<Cast<To>, Froms...>(Function::cast, "cast");
    }

    template <class F, class... Ts>
    void unary(Function function, const char* name) {
        (add<F, Ts>(function, name), ...);
    }

    template <class F, class... Ts>
    void binary(Function function, const char* name) {
        (add<F, Ts, Ts>(function, name), ...);
    }

    template <class F, class... Operands>
    void add(Function function, const char* name) {
        using Applied = Call<F, Input<Operands>...>;
        append({function, name, dtype_of<typename Applied::value_type>, sizeof...(Operands), {dtype_of<Operands>...}},
               new typename Engine<B>::template Compiled<Applied>(Applied{}));
    }

    [[gnu::noinline]] void append(const Signature& signature, const Base* program) {
        signatures.push_back(signature);
        programs.push_back(program);
    }
};

} // namespace weft::detail::model
