#pragma once

// Shares elements with Eigen 3.4 or later.

#include <weft/weft.hpp>

#include <weft/core/hide_macros.hpp>

#include <weft/interop/foreign.hpp>

// Distributions put Eigen in a folder of its own.
#if __has_include(<Eigen/Core>)
#include <Eigen/Core>
#else
#include <eigen3/Eigen/Core>
#endif

#include <concepts>
#include <memory>
#include <type_traits>
#include <utility>

static_assert(EIGEN_VERSION_AT_LEAST(3, 4, 0), "weft needs Eigen 3.4 or later");

namespace weft::detail {
inline namespace WEFT_ABI {

/// The two libraries have their own classes for the same 16-bit floats.
template <class T>
using eigen_scalar_t = std::conditional_t<std::same_as<T, half>, Eigen::half,
                                          std::conditional_t<std::same_as<T, bfloat16>, Eigen::bfloat16, T>>;

template <class Scalar>
using weft_element_t = std::conditional_t<std::same_as<Scalar, Eigen::half>, half,
                                          std::conditional_t<std::same_as<Scalar, Eigen::bfloat16>, bfloat16, Scalar>>;

/// An `Eigen::Map` that keeps its elements alive.
template <class Plain, class Stride>
class SharedMap : public Eigen::Map<Plain, Eigen::Unaligned, Stride> {
    using Map = Eigen::Map<Plain, Eigen::Unaligned, Stride>;

public:
    SharedMap(const Map& map, std::shared_ptr<const Origin> owner) : Map(map), owner_(std::move(owner)) {}
    SharedMap(const SharedMap&) = default;
    ~SharedMap() = default;

    using Map::operator=;

    /// As for any map, this writes the elements.
    SharedMap& operator=(const SharedMap& other) {
        if (this != &other)
            Map::operator=(other);
        return *this;
    }

private:
    LentOrigin owner_;
};

template <class Derived>
void as_dense_base(const Eigen::DenseBase<Derived>&);

template <class Derived>
void as_plain_base(const Eigen::PlainObjectBase<Derived>&);

/// A dense Eigen matrix, array or expression.
template <class M>
concept EigenDense = requires(const std::remove_cvref_t<M>& matrix) { detail::as_dense_base(matrix); };

/// Whether an Eigen object keeps alive the elements that it shows.
template <class M>
inline constexpr bool holds_elements = requires(const M& matrix) { detail::as_plain_base(matrix); };

template <class Plain, class Stride>
inline constexpr bool holds_elements<SharedMap<Plain, Stride>> = true;

template <class M>
inline constexpr bool is_const_ref = false;

template <class Plain, int Options, class Stride>
inline constexpr bool is_const_ref<Eigen::Ref<const Plain, Options, Stride>> = true;

struct MatrixLayout {
    Index rows;
    Index columns;
    Index row_stride;
    Index column_stride;
};

/// A layout as a matrix whose extents are `fixed_rows` and `fixed_columns`, each of which may be `Eigen::Dynamic`.
inline MatrixLayout matrix_layout(const Layout& layout, int fixed_rows, int fixed_columns) {
    const Shape& shape = layout.shape();
    if (shape.size() != 1 && shape.size() != 2)
        fail<ShapeError>("as_eigen: needs one or two axes, but the shape is ", shape);
    MatrixLayout matrix{shape[0], shape.back(), layout.strides()[0], layout.strides().back()};
    if (shape.size() == 1)
        (fixed_rows == 1 ? matrix.rows : matrix.columns) = 1;
    if (fixed_rows != Eigen::Dynamic && fixed_rows != matrix.rows)
        fail<ShapeError>("as_eigen: the Eigen type has ", fixed_rows, " rows, but the shape is ", shape);
    if (fixed_columns != Eigen::Dynamic && fixed_columns != matrix.columns)
        fail<ShapeError>("as_eigen: the Eigen type has ", fixed_columns, " columns, but the shape is ", shape);

    if (matrix.rows <= 1 || matrix.columns == 0)
        matrix.row_stride = 1;
    if (matrix.columns <= 1 || matrix.rows == 0)
        matrix.column_stride = 1;
    return matrix;
}

template <class M>
auto view_of_eigen(M& matrix, std::shared_ptr<const void> owner) {
    using Plain = weft_element_t<std::remove_const_t<typename M::Scalar>>;
    static_assert(Element<Plain>, "weft: a tensor cannot hold this Eigen object's scalar type");
    using T = std::conditional_t<std::is_const_v<std::remove_pointer_t<decltype(matrix.data())>>, const Plain, Plain>;
    if constexpr (M::IsVectorAtCompileTime)
        return foreign_view<T>("from_eigen", matrix.data(), {matrix.size()}, {matrix.innerStride()}, std::move(owner));
    else
        return foreign_view<T>("from_eigen", matrix.data(), {matrix.rows(), matrix.cols()},
                               {matrix.rowStride(), matrix.colStride()}, std::move(owner));
}

} // namespace WEFT_ABI
} // namespace weft::detail

namespace weft {
inline namespace WEFT_ABI {

/// An `Eigen::Map` of a host tensor or view of rank 1 or 2, which shares ownership of its elements. `Plain` is the
/// matrix or array type that it maps: by default a row-major matrix of dynamic size. Rank 1 gives a column, unless
/// `Plain` has one row. A broadcast is copied. Throws ShapeError if the shape does not fit `Plain`, and ValueError for
/// a writable view that repeats its elements.
template <class Plain = void, Expression E>
[[nodiscard]] auto as_eigen(E&& x) {
    using Scalar = detail::eigen_scalar_t<value_type_t<E>>;
    using Matrix = std::conditional_t<std::is_void_v<Plain>,
                                      Eigen::Matrix<Scalar, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>, Plain>;
    static_assert(std::same_as<typename Matrix::Scalar, Scalar>, "weft: the Eigen type has another element type");
    using Mapped = std::conditional_t<detail::Writable<E>, Matrix, const Matrix>;

    detail::Source source = detail::lent_source<Cpu>(x);
    // An Eigen::Ref takes a stride of 0 to mean that the elements are adjacent.
    if constexpr (!detail::IsTensor<E>) {
        if (detail::has_stride(source.layout, [](detail::Index stride) { return stride == 0; })) {
            if constexpr (detail::Writable<E>)
                detail::fail<ValueError>("as_eigen: a writable view must not repeat its elements, but it has strides ",
                                         x.strides(), " for shape ", x.shape());
            else
                source = detail::evaluate_new<value_type_t<E>, Cpu>(x);
        }
    }
    const detail::MatrixLayout layout =
        detail::matrix_layout(source.layout, Matrix::RowsAtCompileTime, Matrix::ColsAtCompileTime);
    Scalar* const first = reinterpret_cast<Scalar*>(source.host_address());
    // Eigen vectorises only what its type shows to be contiguous.
    if constexpr (detail::IsTensor<E> && (Matrix::IsRowMajor || Matrix::IsVectorAtCompileTime)) {
        return detail::SharedMap<Mapped, Eigen::Stride<0, 0>>({first, layout.rows, layout.columns}, source.origin);
    } else {
        using Stride = Eigen::Stride<Eigen::Dynamic, Eigen::Dynamic>;
        const Stride stride = Matrix::IsRowMajor ? Stride(layout.row_stride, layout.column_stride)
                                                 : Stride(layout.column_stride, layout.row_stride);
        return detail::SharedMap<Mapped, Stride>({first, layout.rows, layout.columns, stride}, source.origin);
    }
}

/// A view of an Eigen matrix, array, map, block, transpose or diagonal, of rank 1 if its type is a vector's and
/// otherwise 2. It is read-only if the object is. A temporary matrix or array is taken over; any other elements must
/// outlive the view and every expression built on it.
template <detail::EigenDense M>
[[nodiscard]] auto from_eigen(M&& matrix) {
    using Object = std::remove_cvref_t<M>;
    constexpr bool is_temporary = !std::is_lvalue_reference_v<M>;
    static_assert((Object::Flags & Eigen::DirectAccessBit) != 0,
                  "weft: this Eigen expression has no memory to share; evaluate it first with .eval()");
    static_assert(!(is_temporary && detail::is_const_ref<Object>),
                  "weft: a Ref to const may hold its own elements, which would not outlive it; give it a name");
    if constexpr (is_temporary && detail::holds_elements<Object>) {
        const std::shared_ptr<Object> owner = std::make_shared<Object>(std::forward<M>(matrix));
        return detail::view_of_eigen(*owner, owner);
    } else {
        return detail::view_of_eigen(matrix, nullptr);
    }
}

} // namespace WEFT_ABI
} // namespace weft

#include <weft/core/restore_macros.hpp>
