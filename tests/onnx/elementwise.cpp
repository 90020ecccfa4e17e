// Arithmetic, math functions, comparisons and casts.

#include "onnx/tensors.hpp"

#include <cstddef>
#include <cstdint>
#include <limits>

namespace conformance {
namespace {

template <class B>
wf::Tensor<float, B> total(const Node& n) {
    wf::Tensor<float, B> result = in<B>(n);
    for (std::size_t i = 1; i < n.inputs.size(); ++i)
        result = result + in<B>(n, i);
    return result;
}

template <class B, class Function>
Values extremum(const Node& n, const Function& function) {
    return with_type<std::uint8_t, std::int8_t, std::uint16_t, std::int16_t, std::uint32_t, std::int32_t, std::uint64_t,
                     std::int64_t, wf::half, float, double>(n.input(0).type, [&]<class T>(T) {
        wf::Tensor<T, B> result = in<B, T>(n);
        for (std::size_t i = 1; i < n.inputs.size(); ++i)
            result = function(result, in<B, T>(n, i));
        return out<B>(result);
    });
}

template <class B>
Values convert(const Node& n, Type to) {
    const auto to_one_of = [&]<class From, class... Ts>() {
        return with_type<Ts...>(to, [&]<class T>(T) { return out<B>(wf::cast<T>(in<B, From>(n))); });
    };
    switch (n.input(0).type) {
    case Type::f16:
        return to_one_of.template operator()<wf::half, float, double>();
    case Type::bf16:
        return to_one_of.template operator()<wf::bfloat16, float>();
    case Type::f64:
        return to_one_of.template operator()<double, wf::half, float>();
    default:
        return to_one_of.template operator()<float, wf::half, wf::bfloat16, double>();
    }
}

template <class B>
Values bit_shift(const Node& n) {
    return with_type<std::uint8_t, std::uint16_t, std::uint32_t, std::uint64_t>(n.input(0).type, [&]<class T>(T) {
        return n.text("direction") == "LEFT" ? out<B>(in<B, T>(n) << in<B, T>(n, 1))
                                             : out<B>(in<B, T>(n) >> in<B, T>(n, 1));
    });
}

template <class B>
Values clip(const Node& n) {
    return with_type<float, std::int8_t>(n.input(0).type, [&]<class T>(T) {
        return out<B>(wf::clip(in<B, T>(n), static_cast<T>(n.real(1, std::numeric_limits<T>::lowest())),
                               static_cast<T>(n.real(2, std::numeric_limits<T>::max()))));
    });
}

template <class B>
Values is_inf(const Node& n) {
    if (!n.flag("detect_negative", true))
        return out<B>(wf::isposinf(in<B>(n)));
    return n.flag("detect_positive", true) ? out<B>(wf::isinf(in<B>(n))) : out<B>(wf::isneginf(in<B>(n)));
}

template <class B>
Values modulo(const Node& n) {
    if (n.flag("fmod")) {
        return of_pair<B, std::int64_t, wf::half, float, double>(
            n, []<class X>(const X& a, const X& b) { return wf::cast<wf::value_type_t<X>>(wf::fmod(a, b)); });
    }
    return of_pair<B, std::uint8_t, std::int8_t, std::uint16_t, std::int16_t, std::uint32_t, std::int32_t,
                   std::uint64_t, std::int64_t>(n, [](const auto& a, const auto& b) { return wf::mod(a, b); });
}

/// The result has the type of the base.
template <class B>
Values power(const Node& n) {
    if (n.input(0).type == Type::f32) {
        return with_type<float, std::uint32_t, std::int32_t, std::uint64_t, std::int64_t>(
            n.input(1).type, [&]<class T>(T) { return out<B>(wf::pow(in<B>(n), in<B, T>(n, 1))); });
    }
    return with_type<std::int32_t, std::int64_t>(n.input(0).type, [&]<class T>(T) {
        return with_type<T, float>(n.input(1).type, [&]<class U>(U) {
            return out<B>(wf::saturate_cast<T>(wf::pow(in<B, T>(n), in<B, U>(n, 1))));
        });
    });
}

template <class B>
Values choose(const Node& n) {
    return with_type<float, std::int64_t>(
        n.input(1).type, [&]<class T>(T) { return out<B>(wf::where(in<B, bool>(n), in<B, T>(n, 1), in<B, T>(n, 2))); });
}

template <class B>
Operators elementwise_operators() {
    return {
        {"Abs", [](const Node& n) { return out<B>(wf::abs(in<B>(n))); }},
        {"Acos", [](const Node& n) { return out<B>(wf::acos(in<B>(n))); }},
        {"Acosh", [](const Node& n) { return out<B>(wf::acosh(in<B>(n))); }},
        {"Asin", [](const Node& n) { return out<B>(wf::asin(in<B>(n))); }},
        {"Asinh", [](const Node& n) { return out<B>(wf::asinh(in<B>(n))); }},
        {"Atan", [](const Node& n) { return out<B>(wf::atan(in<B>(n))); }},
        {"Atanh", [](const Node& n) { return out<B>(wf::atanh(in<B>(n))); }},
        {"Ceil", [](const Node& n) { return out<B>(wf::ceil(in<B>(n))); }},
        {"Cos", [](const Node& n) { return out<B>(wf::cos(in<B>(n))); }},
        {"Cosh", [](const Node& n) { return out<B>(wf::cosh(in<B>(n))); }},
        {"Erf", [](const Node& n) { return out<B>(wf::erf(in<B>(n))); }},
        {"Exp", [](const Node& n) { return out<B>(wf::exp(in<B>(n))); }},
        {"Floor", [](const Node& n) { return out<B>(wf::floor(in<B>(n))); }},
        {"IsNaN", [](const Node& n) { return out<B>(wf::isnan(in<B>(n))); }},
        {"Log", [](const Node& n) { return out<B>(wf::log(in<B>(n))); }},
        {"Reciprocal", [](const Node& n) { return out<B>(wf::reciprocal(in<B>(n))); }},
        {"Round", [](const Node& n) { return out<B>(wf::round(in<B>(n))); }},
        {"Sign", [](const Node& n) { return out<B>(wf::sign(in<B>(n))); }},
        {"Sin", [](const Node& n) { return out<B>(wf::sin(in<B>(n))); }},
        {"Sinh", [](const Node& n) { return out<B>(wf::sinh(in<B>(n))); }},
        {"Sqrt", [](const Node& n) { return out<B>(wf::sqrt(in<B>(n))); }},
        {"Tan", [](const Node& n) { return out<B>(wf::tan(in<B>(n))); }},
        {"Tanh", [](const Node& n) { return out<B>(wf::tanh(in<B>(n))); }},
        {"Neg", [](const Node& n) { return out<B>(-in<B>(n)); }},
        {"Not", [](const Node& n) { return out<B>(!in<B, bool>(n)); }},
        {"Add",
         [](const Node& n) {
             return of_pair<B, float, std::uint8_t>(n, [](const auto& a, const auto& b) { return a + b; });
         }},
        {"Sub",
         [](const Node& n) {
             return of_pair<B, float, std::uint8_t>(n, [](const auto& a, const auto& b) { return a - b; });
         }},
        {"Mul",
         [](const Node& n) {
             return of_pair<B, float, std::uint8_t>(n, [](const auto& a, const auto& b) { return a * b; });
         }},
        {"Div",
         [](const Node& n) {
             return of_pair<B, float, std::uint8_t>(n, [](const auto& a, const auto& b) { return a / b; });
         }},
        {"And", [](const Node& n) { return out<B>(wf::logical_and(in<B, bool>(n), in<B, bool>(n, 1))); }},
        {"Or", [](const Node& n) { return out<B>(wf::logical_or(in<B, bool>(n), in<B, bool>(n, 1))); }},
        {"Xor", [](const Node& n) { return out<B>(wf::logical_xor(in<B, bool>(n), in<B, bool>(n, 1))); }},
        {"Equal", [](const Node& n) { return out<B>(in<B, std::int32_t>(n) == in<B, std::int32_t>(n, 1)); }},
        {"Less", [](const Node& n) { return out<B>(in<B>(n) < in<B>(n, 1)); }},
        {"LessOrEqual", [](const Node& n) { return out<B>(in<B>(n) <= in<B>(n, 1)); }},
        {"Greater", [](const Node& n) { return out<B>(in<B>(n) > in<B>(n, 1)); }},
        {"GreaterOrEqual", [](const Node& n) { return out<B>(in<B>(n) >= in<B>(n, 1)); }},
        {"Sum", [](const Node& n) { return out<B>(total<B>(n)); }},
        {"Mean", [](const Node& n) { return out<B>(total<B>(n) / n.inputs.size()); }},
        {"Max",
         [](const Node& n) { return extremum<B>(n, [](const auto& a, const auto& b) { return wf::maximum(a, b); }); }},
        {"Min",
         [](const Node& n) { return extremum<B>(n, [](const auto& a, const auto& b) { return wf::minimum(a, b); }); }},
        {"Cast", [](const Node& n) { return convert<B>(n, static_cast<Type>(n.integer("to"))); }},
        {"CastLike", [](const Node& n) { return convert<B>(n, n.input(1).type); }},
        {"BitShift", &bit_shift<B>},
        {"Clip", &clip<B>},
        {"IsInf", &is_inf<B>},
        {"Mod", &modulo<B>},
        {"Pow", &power<B>},
        {"Where", &choose<B>},
    };
}

} // namespace

Family elementwise_family() {
    return {elementwise_operators<wf::Cpu>(), elementwise_operators<wf::OpenCL>()};
}

} // namespace conformance
