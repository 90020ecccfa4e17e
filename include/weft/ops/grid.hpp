#pragma once

// Functions of the coordinates of a matrix or a grid.

#include <weft/core/concepts.hpp>
#include <weft/core/config.hpp>
#include <weft/core/layout.hpp>
#include <weft/core/shape.hpp>
#include <weft/expr/kernel/primitive.hpp>
#include <weft/expr/lazy.hpp>
#include <weft/expr/map/map.hpp>
#include <weft/expr/map/reindex.hpp>

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <tuple>
#include <utility>

namespace weft {
inline namespace WEFT_ISA {

/// The order of the first two axes in the results of `meshgrid`.
enum class Indexing : std::uint8_t {
    xy, ///< the first operand runs along axis 1, and the second along axis 0
    ij  ///< operand `i` runs along axis `i`
};

struct MeshgridOptions {
    Indexing indexing = Indexing::xy;
};

} // namespace WEFT_ISA
} // namespace weft

namespace weft::detail {
inline namespace WEFT_ABI {

template <bool Upper>
struct Triangle {
    template <class X, class D, class K>
    WEFT_INLINE auto operator()(const X& x, const D& diagonal, const K& k) const {
        using T = element_t<X>;
        if constexpr (Upper)
            return choose<T>(primitive<Op::less, Index>(diagonal, k), T{}, x);
        else
            return choose<T>(primitive<Op::less, Index>(k, diagonal), T{}, x);
    }
};

template <bool Upper, class E>
auto triangle(const char* operation, E&& x, Index k) {
    const std::size_t rank = x.rank();
    if (rank == 0)
        fail<ShapeError>(operation, ": needs at least one axis, but the shape is ()");
    const Shape matrix{x.shape()[rank < 2 ? 0 : rank - 2], x.shape().back()};
    check_shape(operation, matrix);
    // These strides make each position its column less its row.
    const Source diagonals{nullptr, Layout(matrix, {-1, 1}, 0), DType::i64};
    return promoted_like<E>(make_map<Triangle<Upper>>(operation, precise(std::forward<E>(x)),
                                                      Leaf<Index, AnyBackend, false>({}, matrix, diagonals), k));
}

inline std::size_t grid_axis(std::size_t operand, std::size_t count, Indexing indexing) {
    return indexing == Indexing::xy && count > 1 && operand < 2 ? 1 - operand : operand;
}

WEFT_PLANNING inline Shape grid_shape(std::initializer_list<Shape> operands, Indexing indexing) {
    Shape shape;
    for (std::size_t axis = 0; axis < operands.size(); ++axis) {
        const Shape& operand = operands.begin()[grid_axis(axis, operands.size(), indexing)];
        if (operand.size() > 1)
            fail<ShapeError>("meshgrid: each operand has at most one axis, but one has shape ", operand);
        shape.push_back(element_count(operand));
    }
    check_shape("meshgrid", shape);
    return shape;
}

WEFT_PLANNING inline Layout grid_layout(const Layout& line, const Shape& shape, std::size_t along) {
    Shape strides;
    for (std::size_t axis = 0; axis < shape.size(); ++axis)
        strides.push_back(axis == along ? line.broadcast_stride(0, 1) : 0);
    return {shape, strides, line.offset()};
}

} // namespace WEFT_ABI
} // namespace weft::detail

namespace weft {
inline namespace WEFT_ABI {

/// Zeroes the elements below diagonal `k` of the last two axes. A positive `k` lies above the main diagonal.
template <Expression E, detail::Integer K = int>
[[nodiscard]] auto triu(E&& x, K k = 0) {
    return detail::triangle<true>("triu", std::forward<E>(x), detail::to_index(k));
}

/// Zeroes the elements above diagonal `k` of the last two axes.
template <Expression E, detail::Integer K = int>
[[nodiscard]] auto tril(E&& x, K k = 0) {
    return detail::triangle<false>("tril", std::forward<E>(x), detail::to_index(k));
}

/// A `std::tuple` with each vector broadcast over the grid that they span together: `auto [x, y] = meshgrid(u, v)`.
/// Nothing is copied, and the results are read-only. Throws ShapeError for an operand with several axes.
template <Expression... Es>
    requires(sizeof...(Es) > 0)
[[nodiscard]] auto meshgrid(const MeshgridOptions& options, const Es&... vectors) {
    const Shape shape = detail::grid_shape({vectors.shape()...}, options.indexing);
    std::size_t operand = 0;
    const auto spread = [&]<class E>(const E& vector) {
        const std::size_t axis = detail::grid_axis(operand++, sizeof...(Es), options.indexing);
        return detail::reindex<true>(
            vector, [&](const detail::Layout& layout) { return detail::grid_layout(layout, shape, axis); });
    };
    return std::tuple<decltype(spread(vectors))...>{spread(vectors)...};
}

template <Expression... Es>
    requires(sizeof...(Es) > 0)
[[nodiscard]] auto meshgrid(const Es&... vectors) {
    return weft::meshgrid(MeshgridOptions{}, vectors...);
}

/// With two or three vectors, the options may also come last.
template <Expression X, Expression Y>
[[nodiscard]] auto meshgrid(const X& x, const Y& y, const MeshgridOptions& options) {
    return weft::meshgrid(options, x, y);
}

template <Expression X, Expression Y, Expression Z>
[[nodiscard]] auto meshgrid(const X& x, const Y& y, const Z& z, const MeshgridOptions& options) {
    return weft::meshgrid(options, x, y, z);
}

} // namespace WEFT_ABI
} // namespace weft
