#pragma once

// Decompositions of symmetric matrices, of which one triangle is read.

#include <weft/linalg/stack.hpp>

#include <utility>

namespace weft::detail {
inline namespace WEFT_ABI {

/// An item, with the chosen triangle as its lower one.
template <class Real>
DenseMatrix<Real> lower_triangle(const Stack<Real>& a, Index item, bool upper) {
    return upper ? DenseMatrix<Real>(a.get(item).transpose()) : a.get(item);
}

template <class Real>
Stack<Real> cholesky_factors(const Stack<Real>& a, bool upper) {
    using Matrix = DenseMatrix<Real>;
    Stack<Real> result(a.batch(), {a.rows(), a.rows()});
    Eigen::LLT<Matrix> factors;
    for (Index i = 0; i < a.count() && !a.is_empty(); ++i) {
        const Matrix lower = factors.compute(lower_triangle(a, i, upper)).matrixL();
        // Eigen lets a pivot pass that overflow has made NaN.
        if (factors.info() != Eigen::Success || !lower.allFinite())
            fail<ValueError>("cholesky: ", a.name_of_item(i), " is not positive definite");
        result.set(i, upper ? Matrix(lower.transpose()) : lower);
    }
    return result;
}

/// The eigenvalues and the eigenvectors.
template <class Real>
std::pair<Stack<Real>, Stack<Real>> eigensystems(const Stack<Real>& a, bool upper) {
    Stack<Real> values(a.batch(), {a.rows()});
    Stack<Real> vectors(a.batch(), {a.rows(), a.rows()});
    Eigen::SelfAdjointEigenSolver<DenseMatrix<Real>> solver;
    for (Index i = 0; i < a.count() && !a.is_empty(); ++i) {
        if (solver.compute(lower_triangle(a, i, upper)).info() != Eigen::Success)
            fail<ValueError>("eigh: the eigenvalues of ", a.name_of_item(i), " did not converge");
        values.set(i, solver.eigenvalues());
        vectors.set(i, solver.eigenvectors());
    }
    return {std::move(values), std::move(vectors)};
}

} // namespace WEFT_ABI
} // namespace weft::detail

namespace weft::linalg {
inline namespace WEFT_ISA {

struct TriangleOptions {
    bool upper = false; ///< which triangle stands for the whole matrix
};

/// What `eigh` returns.
template <detail::Element T>
struct Eigh {
    Tensor<T> eigenvalues;  ///< (..., m), ascending
    Tensor<T> eigenvectors; ///< (..., m, m), one of length 1 in each column
};

} // namespace WEFT_ISA
inline namespace WEFT_ABI {

/// The lower triangular `l` of `a = l l^T`, for each matrix of (..., m, m), or with `upper` its transpose.
/// Throws ValueError if a matrix is not positive definite.
template <Expression A>
[[nodiscard]] detail::linalg_tensor_t<A> cholesky(const A& a, const TriangleOptions& options = {}) {
    return detail::cholesky_factors(detail::square_matrices("cholesky", a), options.upper)
        .template take<detail::linalg_t<A>>();
}

/// The eigenvalues and eigenvectors of each symmetric matrix of (..., m, m).
template <Expression A>
[[nodiscard]] Eigh<detail::linalg_t<A>> eigh(const A& a, const TriangleOptions& options = {}) {
    using T = detail::linalg_t<A>;
    auto [values, vectors] = detail::eigensystems(detail::square_matrices("eigh", a), options.upper);
    return {values.template take<T>(), vectors.template take<T>()};
}

} // namespace WEFT_ABI
} // namespace weft::linalg
