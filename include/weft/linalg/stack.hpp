#pragma once

// A batch of matrices, between tensors and Eigen.
//
// `Real` is always `double`. It is a template parameter so that a file compiles only the decompositions that it calls.

#include <weft/weft.hpp>

// Distributions put Eigen in a folder of its own.
#if __has_include(<Eigen/Dense>)
#include <Eigen/Dense>
#else
#include <eigen3/Eigen/Dense>
#endif

#include <cmath>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <string>
#include <type_traits>
#include <utility>

static_assert(EIGEN_VERSION_AT_LEAST(3, 4, 0), "weft needs Eigen 3.4 or later");

namespace weft::detail {
inline namespace WEFT_ABI {

template <class Real>
using DenseMatrix = Eigen::Matrix<Real, Eigen::Dynamic, Eigen::Dynamic>;

/// The element type of the results for these arguments.
template <class... Es>
using linalg_t = std::conditional_t<(std::same_as<value_type_t<Es>, double> || ...), double, float>;

/// A result that is one tensor.
template <class... Es>
using linalg_tensor_t = std::conditional_t<StayPromoted<Es...>, PromotedTensor<Cpu>, Tensor<linalg_t<Es...>>>;

/// The index of the element at a row-major position.
inline Shape index_at(Index position, const Shape& shape) {
    Shape index = shape;
    for (std::size_t axis = shape.size(); axis-- > 0; position /= shape[axis])
        index[axis] = position % shape[axis];
    return index;
}

inline Shape followed_by(Shape leading, const Shape& trailing) {
    for (const Index extent : trailing)
        leading.push_back(extent);
    return leading;
}

template <class T = double, Expression E>
Tensor<T> host_doubles(const E& x) {
    static_assert(std::same_as<backend_t<E>, Cpu>,
                  "weft: linalg runs on the host; bring the elements back with wf::to<wf::Cpu>");
    require_real<value_type_t<E>>();
    return weft::cast<T>(x);
}

/// Throws ValueError unless the elements of the argument called `name` are all finite.
template <class T>
void check_finite(const char* operation, const char* name, const Tensor<T>& elements) {
    for (const T& element : elements) {
        if (!std::isfinite(element))
            fail<ValueError>(operation, ": needs finite elements, but ", name, " has ", element, " at ",
                             index_at(&element - elements.data(), elements.shape()));
    }
}

/// What becomes of NaN and infinity in an argument.
enum class NonFinite : std::uint8_t { refused, propagated };

template <class T = double, Expression E>
Tensor<T> argument_doubles(const char* operation, const char* name, const E& x, NonFinite non_finite) {
    Tensor<T> elements = host_doubles<T>(x);
    if (non_finite == NonFinite::refused)
        check_finite(operation, name, elements);
    return elements;
}

template <class T, class Real>
Tensor<T> rounded_to(Tensor<Real> elements) {
    if constexpr (std::same_as<T, Real>)
        return elements;
    else
        return weft::cast<T>(elements);
}

/// The leading axes are the batch. Each item is a matrix; a vector is a column, and a number is 1 x 1. The elements are
/// stored as `Stored`.
template <class Real, class Stored = Real>
class Stack {
public:
    using Matrix = DenseMatrix<Real>;

    /// Zeros.
    Stack(const Shape& batch, const Shape& item) : Stack(zeros<Stored>(followed_by(batch, item)), item.size()) {}

    Stack(Tensor<Stored> elements, std::size_t item_rank) : elements_(std::move(elements)) {
        const Shape& shape = elements_.shape();
        const std::size_t batch_rank = shape.size() - item_rank;
        for (std::size_t axis = 0; axis < batch_rank; ++axis)
            batch_.push_back(shape[axis]);
        rows_ = item_rank > 0 ? shape[batch_rank] : 1;
        columns_ = item_rank > 1 ? shape.back() : 1;
    }

    [[nodiscard]] const Shape& shape() const { return elements_.shape(); }
    [[nodiscard]] const Shape& batch() const { return batch_; }
    [[nodiscard]] Index count() const { return element_count(batch_); }
    [[nodiscard]] Index rows() const { return rows_; }
    [[nodiscard]] Index columns() const { return columns_; }
    [[nodiscard]] const Stored* data() const { return elements_.data(); }
    [[nodiscard]] Stored* data() { return elements_.data(); }
    [[nodiscard]] bool is_empty() const { return elements_.size() == 0; }

    /// The shape of an item, but with another number of rows.
    [[nodiscard]] Shape item_with_rows(Index rows) const {
        return shape().size() - batch_.size() == 1 ? Shape{rows} : Shape{rows, columns_};
    }

    /// The item that broadcasts to `position` in the larger batch `whole`.
    [[nodiscard]] Index item_for(Index position, const Shape& whole) const {
        const Shape index = index_at(position, whole);
        Index item = 0;
        for (std::size_t axis = 0; axis < batch_.size(); ++axis)
            item = item * batch_[axis] + index[whole.size() - batch_.size() + axis] % batch_[axis];
        return item;
    }

    /// Names an item in a message.
    [[nodiscard]] std::string name_of_item(Index item) const {
        return batch_.empty() ? std::string("the matrix") : text("the matrix at ", index_at(item, batch_));
    }

    /// Row-major elements are the column-major elements of the transpose.
    [[nodiscard]] Matrix get(Index item) const {
        return Eigen::Map<const DenseMatrix<Stored>>(elements_.data() + item * rows_ * columns_, columns_, rows_)
            .transpose()
            .template cast<Real>();
    }

    void set(Index item, const Matrix& matrix) {
        Eigen::Map<DenseMatrix<Stored>>(elements_.data() + item * rows_ * columns_, columns_, rows_) =
            matrix.transpose().template cast<Stored>();
    }

    void set(Index item, Real number) { elements_.data()[item] = number; }

    template <class T>
    [[nodiscard]] Tensor<T> take() {
        return rounded_to<T>(std::move(elements_));
    }

private:
    Tensor<Stored> elements_;
    Shape batch_;
    Index rows_ = 1;
    Index columns_ = 1;
};

/// The `Real` for which a function of these arguments instantiates Stack.
template <class... Es>
using real_t = std::conditional_t<always_false<Es...>, float, double>;

template <class Stored = double, Expression E>
Stack<real_t<E>, Stored> matrices(const char* operation, const E& a, NonFinite non_finite = NonFinite::refused) {
    if (a.rank() < 2)
        fail<ShapeError>(operation, ": needs at least two axes, but a has shape ", a.shape());
    return {argument_doubles<Stored>(operation, "a", a, non_finite), 2};
}

template <class Stored = double, Expression E>
Stack<real_t<E>, Stored> square_matrices(const char* operation, const E& a, NonFinite non_finite = NonFinite::refused) {
    if (a.rank() >= 2 && a.shape()[a.rank() - 2] != a.shape().back())
        fail<ShapeError>(operation, ": needs square matrices, but a has shape ", a.shape());
    return matrices<Stored>(operation, a, non_finite);
}

/// The `b` of `a x = b`: one vector if it has one axis, and otherwise matrices.
template <class Real, class Stored, Expression E>
Stack<Real, Stored> right_sides(const char* operation, const Stack<Real, Stored>& a, const E& b,
                                NonFinite non_finite = NonFinite::refused) {
    const std::size_t item_rank = b.rank() == 1 ? 1 : 2;
    if (b.rank() == 0 || b.shape()[b.rank() - item_rank] != a.rows())
        fail<ShapeError>(operation, ": a has shape ", a.shape(), ", so b must be (", a.rows(), ",) or (..., ", a.rows(),
                         ", k), not ", b.shape());
    return {argument_doubles<Stored>(operation, "b", b, non_finite), item_rank};
}

} // namespace WEFT_ABI
} // namespace weft::detail
