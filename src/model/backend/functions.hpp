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
#include <model/selection.hpp>

#include <array>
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
    std::vector<const Base*> programs; ///< null for those that the selection leaves out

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
        binary<"pow", Power, float, double, I64>(Function::pow);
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
        binary<"add", Add, Ts...>(Function::add);
        binary<"subtract", Subtract, Ts...>(Function::subtract);
        binary<"multiply", Multiply, Ts...>(Function::multiply);
        binary<"remainder", Remainder, Ts...>(Function::remainder);
        binary<"floor_divide", FloorDivide, Ts...>(Function::floor_divide);
        binary<"equal", Compare<Op::equal>, Ts...>(Function::equal);
        unary<"negate", Negate, Ts...>(Function::negate);
        unary<"abs", Abs, Ts...>(Function::abs);
        unary<"sign", Sign, Ts...>(Function::sign);
        (add<"where", Where, bool, Ts, Ts>(Function::where), ...);
        (add<"clip", Clip, Ts, Ts, Ts>(Function::clip), ...);
    }

    template <class... Ts>
    void add_ordered() {
        binary<"divide", Divide, Ts...>(Function::divide);
        binary<"modulo", Modulo, Ts...>(Function::modulo);
        binary<"minimum", Minimum, Ts...>(Function::minimum);
        binary<"maximum", Maximum, Ts...>(Function::maximum);
        binary<"less", Compare<Op::less>, Ts...>(Function::less);
        binary<"less_equal", Compare<Op::less_equal>, Ts...>(Function::less_equal);
    }

    template <class... Ts>
    void add_bitwise() {
        binary<"and", Bitwise<Op::bit_and>, Ts...>(Function::bit_and);
        binary<"or", Bitwise<Op::bit_or>, Ts...>(Function::bit_or);
        binary<"xor", Bitwise<Op::bit_xor>, Ts...>(Function::bit_xor);
        unary<"not", Bitwise<Op::bit_not>, Ts...>(Function::bit_not);
    }

    template <class... Ts>
    void add_shifts() {
        binary<"shift_left", ShiftLeft, Ts...>(Function::shift_left);
        binary<"shift_right", ShiftRight, Ts...>(Function::shift_right);
    }

    template <class... Ts>
    void add_real() {
        unary<"floor", ToWhole<Toward::down>, Ts...>(Function::floor);
        unary<"ceil", ToWhole<Toward::up>, Ts...>(Function::ceil);
        unary<"round", ToWhole<Toward::nearest>, Ts...>(Function::round);
        unary<"sqrt", InFloat<Op::sqrt>, Ts...>(Function::sqrt);
        unary<"exp", Elementary<Op::exp>, Ts...>(Function::exp);
        unary<"expm1", Elementary<Op::expm1>, Ts...>(Function::expm1);
        unary<"log", Elementary<Op::log>, Ts...>(Function::log);
        unary<"log1p", Elementary<Op::log1p>, Ts...>(Function::log1p);
        unary<"sin", Elementary<Op::sin>, Ts...>(Function::sin);
        unary<"cos", Elementary<Op::cos>, Ts...>(Function::cos);
        unary<"tanh", Elementary<Op::tanh>, Ts...>(Function::tanh);
        unary<"erf", Elementary<Op::erf>, Ts...>(Function::erf);
        unary<"sigmoid", Activation<Sigmoid>, Ts...>(Function::sigmoid);
        binary<"leaky_relu", Activation<LeakyRelu>, Ts...>(Function::leaky_relu);
    }

    void add_float_only() {
        unary<"tan", Elementary<Op::tan>, float>(Function::tan);
        unary<"asin", Elementary<Op::asin>, float>(Function::asin);
        unary<"acos", Elementary<Op::acos>, float>(Function::acos);
        unary<"atan", Elementary<Op::atan>, float>(Function::atan);
        binary<"atan2", Elementary<Op::atan2>, float>(Function::atan2);
        unary<"sinh", Elementary<Op::sinh>, float>(Function::sinh);
        unary<"cosh", Elementary<Op::cosh>, float>(Function::cosh);
        unary<"asinh", Elementary<Op::asinh>, float>(Function::asinh);
        unary<"acosh", Elementary<Op::acosh>, float>(Function::acosh);
        unary<"atanh", Elementary<Op::atanh>, float>(Function::atanh);
        unary<"softplus", Activation<Softplus>, float>(Function::softplus);
        unary<"gelu", Activation<Gelu>, float>(Function::gelu);
        unary<"gelu_tanh", Activation<GeluTanh>, float>(Function::gelu_tanh);
        unary<"hard_swish", Activation<HardSwish>, float>(Function::hard_swish);
        binary<"swish", Activation<Swish>, float>(Function::swish);
        binary<"elu", Activation<Elu>, float>(Function::elu);
        add<"hard_sigmoid", Activation<HardSigmoid>, float, float, float>(Function::hard_sigmoid);
    }

    void add_quantized() {
        add<"quantize", QuantizeToEven<I8>, float, float, I16>(Function::quantize);
        add<"quantize", QuantizeToEven<U8>, float, float, I16>(Function::quantize);
        add<"quantize", QuantizeToEven<I16>, float, float, I32>(Function::quantize);
        add<"quantize", QuantizeToEven<U16>, float, float, I32>(Function::quantize);
        add<"dequantize", Dequantize, I8, float, I32>(Function::dequantize);
        add<"dequantize", Dequantize, U8, float, I32>(Function::dequantize);
        add<"dequantize", Dequantize, I32, float, I32>(Function::dequantize);
        add<"rescale", Rescale<I8>, I32, I32, float, I16>(Function::rescale);
        add<"rescale", Rescale<U8>, I32, I32, float, I16>(Function::rescale);
    }

    void add_fixed_point() {
        add<"scale_fixed", ScaleFixed, I32, I32, I32>(Function::scale_fixed);
        add<"inverse_root", InverseRoot<false>, I32>(Function::inverse_root);
        add<"inverse_root_exponent", InverseRoot<true>, I32>(Function::inverse_root_exponent);
        add<"fixed_exponential", FixedExponential, I32>(Function::fixed_exponential);
        add<"one_over_one_plus", OneOverOnePlus, I32>(Function::one_over_one_plus);
        add<"align_addend", AlignAddend, I8, I32, I32, I32>(Function::align_addend);
        add<"align_addend", AlignAddend, U8, I32, I32, I32>(Function::align_addend);
        add<"leading_zeros", LeadingZeros, I32>(Function::leading_zeros);
        add<"add_aligned", AddAligned, I8, I8, I32, I32, I32, I32>(Function::add_aligned);
        add<"add_aligned", AddAligned, U8, U8, I32, I32, I32, I32>(Function::add_aligned);
        add<"real_stage", RealStage<I8>, I32, I32, double, I16, I8, I8>(Function::real_stage);
        add<"real_stage", RealStage<U8>, I32, I32, double, I16, U8, U8>(Function::real_stage);
        add<"quantize_away", QuantizeAway, float, float, float>(Function::quantize_away);
        add_stages<I8, I16, I32>();
        add_stages<U8, I16, I32>();
        add_stages<I16, I32, I64>();
        add<"add_to_gate", AddToGate, I16, I32, I32, I32>(Function::add_to_gate);
        add<"gate_mean", GateMean, I64, I64>(Function::gate_mean);
        add<"gate_variance", GateVariance, I64, I32, I64, I32>(Function::gate_variance);
        add<"normalize_gate", NormalizeGate, I16, I32, I32, I32, I16, I32, I32, I32>(Function::normalize_gate);
        add<"update_cell", UpdateCell, I16, I16, I16, I16, I32, I32, I32>(Function::update_cell);
        add<"emit_hidden", EmitHidden, I16, I16, I32, I32, I32, I32>(Function::emit_hidden);
    }

    template <class T, class ZeroPoint, class Sum>
    void add_stages() {
        add<"fixed_stage", FixedStage<T>, I32, I32, I32, I32, ZeroPoint, T, T>(Function::fixed_stage);
        add<"double_stage", DoubleStage<T>, Sum, Sum, U64, U64, I32, T, T>(Function::double_stage);
    }

    template <class To, class... Froms>
    void casts_to() {
        unary<"cast", Cast<To>, Froms...>(Function::cast);
    }

    template <Word Name, class F, class... Ts>
    void unary(Function function) {
        (add<Name, F, Ts>(function), ...);
    }

    template <Word Name, class F, class... Ts>
    void binary(Function function) {
        (add<Name, F, Ts, Ts>(function), ...);
    }

    template <Word Name, class F, class... Operands>
    void add(Function function) {
        using Applied = Call<F, Input<Operands>...>;
        constexpr std::array<DType, Signature::most_operands> operands{dtype_of<Operands>...};
        constexpr DType result = dtype_of<typename Applied::value_type>;
        const Base* program = nullptr;
        if constexpr (is_selected({"function", Name.text(), name_of(operands[0]), name_of(result)}))
            program = new typename Engine<B>::template Compiled<Applied>(Applied{});
        append({function, Name.text(), result, sizeof...(Operands), operands}, program);
    }

    [[gnu::noinline]] void append(const Signature& signature, const Base* program) {
        signatures.push_back(signature);
        programs.push_back(program);
    }
};

} // namespace weft::detail::model
