#pragma once

// A product of complex matrices is one product of real ones, whose operands have the parts along their rows or columns.

#include <weft/core/config.hpp>
#include <weft/core/source.hpp>
#include <weft/expr/map/map.hpp>
#include <weft/expr/map/reindex.hpp>
#include <weft/expr/product/product.hpp>
#include <weft/ops/complex/parts.hpp>
#include <weft/ops/rearrange.hpp>

#include <complex>
#include <cstddef>
#include <utility>

namespace weft::detail {
inline namespace WEFT_ABI {

/// `a + i b`, for real or complex values.
struct PlusImaginary {
    template <class V>
    WEFT_INLINE auto operator()(const V& a, const V& b) const {
        if constexpr (Complex<element_t<V>>)
            return complex_of(real_part(a) - imaginary_part(b), imaginary_part(a) + real_part(b));
        else
            return complex_of(a, b);
    }
};

/// `z` at position 0, and `i z` at position 1.
struct QuarterTurns {
    template <class Z, class I>
    WEFT_INLINE Z operator()(const Z& z, const I& position) const {
        return where(position == 0, z, complex_of(-imaginary_part(z), real_part(z)));
    }
};

/// Multiplies (..., M, K) by (..., K, N), of fewer than `max_rank` axes. Each has elements of `T` or its complex type.
template <class T, class B>
class ComplexProduct {
    using Z = std::complex<T>;

public:
    WEFT_PLANNING static Source of(const char* operation, const Source& left, const Source& right) {
        const auto multiply = [&](const Source& a, const Source& b) {
            return make_product<ProductTypes<B, T, T>, B>(operation, a, b);
        };
        if (!is_complex(left.type))
            return paired(multiply(left, parts_along_rows(right)));
        if (!is_complex(right.type))
            return join_rows<T>(operation, multiply(parts_along_columns(left), right));
        // The larger operand is read where it lies, and the smaller is rearranged.
        if (left.layout.strides().back() == 1 && rows(left) > 2 * right.shape().back())
            return paired(multiply(parts_along_rows(left), parts_along_rows(with_turned_rows(operation, right))));
        return join_rows<Z>(operation, paired(multiply(parts_along_columns(left), parts_along_rows(right))));
    }

private:
    static Index rows(const Source& matrix) { return matrix.shape()[matrix.shape().size() - 2]; }

    static Shape with_extents(Shape shape, Index height, Index width) {
        shape[shape.size() - 2] = height;
        shape[shape.size() - 1] = width;
        return shape;
    }

    /// A layout with a new axis of extent 2 before its last.
    static Layout with_pairs_of_rows(const Layout& layout, Index stride) {
        Shape shape = layout.shape();
        Shape strides = layout.strides();
        shape.push_back(std::exchange(shape[shape.size() - 1], 2));
        strides.push_back(std::exchange(strides[strides.size() - 1], stride));
        return {shape, strides, layout.offset()};
    }

    /// Twice as many real columns.
    WEFT_PLANNING static Source parts_along_rows(const Source& matrix) {
        Source parts = interleaved_source(matrix);
        reshape_source(parts, with_extents(matrix.shape(), rows(matrix), 2 * matrix.shape().back()));
        return parts;
    }

    /// Twice as many real rows.
    WEFT_PLANNING static Source parts_along_columns(const Source& matrix) {
        Source parts = part_source(matrix, 0);
        parts.layout = with_pairs_of_rows(parts.layout, 1);
        reshape_source(parts, with_extents(matrix.shape(), 2 * rows(matrix), matrix.shape().back()));
        return parts;
    }

    /// Each row, followed by `i` times that row.
    WEFT_PLANNING static Source with_turned_rows(const char* operation, const Source& matrix) {
        const Source twice{matrix.origin, with_pairs_of_rows(matrix.layout, 0), matrix.type};
        Source turned = as_source<B>(make_map<QuarterTurns>(operation, Leaf<Z, B, true>({}, twice.shape(), twice),
                                                            positions<B>(operation, {2, 1})));
        reshape_source(turned, with_extents(matrix.shape(), 2 * rows(matrix), matrix.shape().back()));
        return turned;
    }

    /// The inverse of `parts_along_rows`, for the contiguous result of a node.
    static Source paired(const Source& sums) {
        return {sums.origin, Layout(with_extents(sums.shape(), rows(sums), sums.shape().back() / 2)), dtype_of<Z>};
    }

    /// Each even row plus `i` times the row after it.
    template <class Sum>
    WEFT_PLANNING static Source join_rows(const char* operation, const Source& sums) {
        const auto every_other = [&](Index first) {
            const Layout layout = narrow_axis(sums.layout, sums.shape().size() - 2, first, rows(sums) / 2, 2);
            return Leaf<Sum, B, true>({}, layout.shape(), Source{sums.origin, layout, sums.type});
        };
        return as_source<B>(make_map<PlusImaginary>(operation, every_other(0), every_other(1)));
    }
};

template <class Types, class B>
    requires Complex<typename Types::Sum>
WEFT_PLANNING Source make_product(const char* operation, Source left, Source right,
                                  const ProductExtras& /*extras*/ = {}) {
    using Sum = typename Types::Sum;
    const Shape shape = product_shape(operation, left.shape(), right.shape());
    if (left.shape().back() == 0 || element_count(shape) == 0)
        return zero_sums<Sum, B>(operation, shape);
    // The parts need an axis.
    if (shape.size() == max_rank) {
        const Shape batch = leading_axes(shape, max_rank - 2);
        for (Source* operand : {&left, &right}) {
            operand->layout = over_batch(operand->layout, batch);
            reshape_source(*operand, {element_count(batch), operand->shape()[max_rank - 2], operand->shape().back()});
        }
    }
    Source sums = ComplexProduct<part_t<Sum>, B>::of(operation, left, right);
    reshape_source(sums, shape);
    return sums;
}

} // namespace WEFT_ABI
} // namespace weft::detail
