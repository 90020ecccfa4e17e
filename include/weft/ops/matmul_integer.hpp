#pragma once

#include <weft/core/concepts.hpp>
#include <weft/core/config.hpp>
#include <weft/expr/product/product.hpp>
#include <weft/ops/matmul.hpp>
#include <weft/ops/quantization.hpp>
#include <weft/ops/requantize.hpp>

#include <concepts>
#include <cstdint>

namespace weft {
inline namespace WEFT_ISA {

/// Added to every element of each operand, as in the Arm Compute Library, so they are the negated zero points.
struct MatmulOffsets {
    std::int32_t a_offset = 0;
    std::int32_t b_offset = 0;
};

} // namespace WEFT_ISA
} // namespace weft

namespace weft::detail {
inline namespace WEFT_ABI {

template <class A, class C>
Leaf<std::int32_t, product_backend_t<A, C>, true> integer_product(const A& a, const C& b,
                                                                  const ProductExtras& extras = {}) {
    using Types = product_types_t<A, C>;
    const Source sums = multiply_matrices<Types, product_backend_t<A, C>>("matmul_integer", Types::operand(a),
                                                                          Types::operand(b), extras);
    return {{}, sums.shape(), sums};
}

} // namespace WEFT_ABI
} // namespace weft::detail

namespace weft {
inline namespace WEFT_ABI {

/// `matmul(a + a_offset, b + b_offset)` of `uint8` or `int8` operands, in `int32`. It is exact unless that wraps.
template <detail::ByteExpression A, detail::ByteExpression C>
[[nodiscard]] auto matmul_integer(const A& a, const C& b, const MatmulOffsets& offsets = {}) {
    const std::int64_t left = -std::int64_t{offsets.a_offset};
    const std::int64_t right = -std::int64_t{offsets.b_offset};
    // The product of bytes takes only zero points that are bytes themselves.
    if (!detail::fits<detail::element_t<A>>(left) || !detail::fits<detail::element_t<C>>(right))
        return detail::integer_product(cast<std::int32_t>(a) + offsets.a_offset,
                                       cast<std::int32_t>(b) + offsets.b_offset);
    return detail::integer_product(a, b, {{static_cast<std::int32_t>(left), static_cast<std::int32_t>(right)}});
}

/// The same with zero points subtracted, as in ONNX's MatMulInteger. Each operand has a Quantization or an
/// AxisQuantization, whose scales play no part. Throws as `dequantize` does.
template <detail::ByteExpression A, detail::ByteExpression C, detail::AnyQuantization P = Quantization,
          detail::AnyQuantization Q = Quantization>
[[nodiscard]] auto matmul_integer(const A& a, const C& b, const P& a_quantization, const Q& b_quantization) {
    using B = detail::product_backend_t<A, C>;
    constexpr const char* operation = "matmul_integer";
    const Shape a_spread = detail::check_quantization<detail::element_t<A>>(operation, a_quantization, a.shape());
    const Shape b_spread = detail::check_quantization<detail::element_t<C>>(operation, b_quantization, b.shape());
    const detail::QuantizationLists left = detail::lists_of(a_quantization);
    const detail::QuantizationLists right = detail::lists_of(b_quantization);
    if constexpr (std::same_as<P, AxisQuantization> || std::same_as<Q, AxisQuantization>) {
        if (!left.has_one_zero_point() || !right.has_one_zero_point())
            return detail::integer_product(detail::centred<B, P>(operation, a, left, a_spread),
                                           detail::centred<B, Q>(operation, b, right, b_spread));
    }
    return detail::integer_product(a, b, {{left.zero_point(0), right.zero_point(0)}});
}

} // namespace WEFT_ABI
} // namespace weft
