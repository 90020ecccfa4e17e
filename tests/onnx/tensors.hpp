#pragma once

// Moves the values of a case into and out of weft.

#include "onnx/case.hpp"

#include <weft/image.hpp>
#include <weft/nn.hpp>
#include <weft/opencl.hpp>

#include <cstddef>
#include <cstdint>
#include <stdexcept>
#include <string>
#include <type_traits>

namespace conformance {

namespace wf = weft;
namespace nn = weft::nn;
namespace im = weft::image;

template <class T>
inline constexpr Type type_of = Type::string;

// clang-format off
template <> inline constexpr Type type_of<bool> = Type::boolean;
template <> inline constexpr Type type_of<std::uint8_t> = Type::u8;
template <> inline constexpr Type type_of<std::int8_t> = Type::i8;
template <> inline constexpr Type type_of<std::uint16_t> = Type::u16;
template <> inline constexpr Type type_of<std::int16_t> = Type::i16;
template <> inline constexpr Type type_of<std::uint32_t> = Type::u32;
template <> inline constexpr Type type_of<std::int32_t> = Type::i32;
template <> inline constexpr Type type_of<std::uint64_t> = Type::u64;
template <> inline constexpr Type type_of<std::int64_t> = Type::i64;
template <> inline constexpr Type type_of<wf::half> = Type::f16;
template <> inline constexpr Type type_of<wf::bfloat16> = Type::bf16;
template <> inline constexpr Type type_of<float> = Type::f32;
template <> inline constexpr Type type_of<double> = Type::f64;
// clang-format on

/// An input as a tensor, which must have this type.
template <class B, class T = float>
wf::Tensor<T, B> in(const Node& node, std::size_t number = 0) {
    const Value& value = node.input(number);
    if (value.type != type_of<T>)
        throw std::runtime_error("the runner expects another type of input " + std::to_string(number));
    wf::Tensor<T> host = wf::empty<T>(value.array.shape);
    T* next = host.data();
    for (const Real element : value.array.values)
        *next++ = static_cast<T>(element);
    return wf::to<B>(host);
}

template <class T>
Value host_value(const wf::Tensor<T>& host) {
    using Number = std::conditional_t<std::is_arithmetic_v<T>, T, float>;
    Value value{type_of<T>, test::constant({host.shape().begin(), host.shape().end()}, 0)};
    const T* next = host.data();
    for (Real& element : value.array.values)
        element = static_cast<Real>(static_cast<Number>(*next++));
    return value;
}

/// Evaluates each expression on the backend `B`, which must be its own.
template <class B, wf::Expression... Es>
Values out(const Es&... expressions) {
    return {host_value(wf::to<wf::Cpu>(wf::Tensor<wf::value_type_t<Es>, B>(expressions)))...};
}

/// Calls `run` with a zero of the one of these types that `type` names. Only types that have cases are listed, since
/// each takes time to compile.
template <class T, class... Ts, class Run>
Values with_type(Type type, const Run& run) {
    if (type == type_of<T>)
        return run(T{});
    if constexpr (sizeof...(Ts) > 0)
        return with_type<Ts...>(type, run);
    else
        throw std::runtime_error("the runner is not compiled for type " + std::to_string(static_cast<int>(type)));
}

/// `function` of the first input, which has one of these types.
template <class B, class... Ts, class Function>
Values of_first(const Node& node, const Function& function) {
    return with_type<Ts...>(node.input(0).type, [&]<class T>(T) { return out<B>(function(in<B, T>(node))); });
}

/// `function` of the first two inputs, which both have one of these types.
template <class B, class... Ts, class Function>
Values of_pair(const Node& node, const Function& function) {
    return with_type<Ts...>(node.input(0).type,
                            [&]<class T>(T) { return out<B>(function(in<B, T>(node), in<B, T>(node, 1))); });
}

} // namespace conformance
