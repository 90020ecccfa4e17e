#pragma once

// Eigenvalues and eigenvectors of real matrices that need not be symmetric.

#include <weft/linalg/stack.hpp>

#include <cmath>
#include <complex>
#include <utility>

namespace weft::detail {
inline namespace WEFT_ABI {

/// Scales the rows and columns of `a` by powers of two until each row is about as long as its column, and returns the
/// scales `d` of the similar matrix `a[i, j] d[j] / d[i]`. Eigen does not do this step of LAPACK's, without which the
/// eigenvalues of a badly scaled matrix, such as a polynomial's companion, lose most of their digits.
template <class Real>
DenseMatrix<Real> balance(DenseMatrix<Real>& a) {
    DenseMatrix<Real> scales = DenseMatrix<Real>::Ones(a.rows(), 1);
    for (bool has_changed = true; std::exchange(has_changed, false);) {
        for (Index i = 0; i < a.rows(); ++i) {
            const Real column = a.col(i).cwiseAbs().sum();
            const Real row = a.row(i).cwiseAbs().sum();
            if (column == 0 || row == 0 || !std::isfinite(column + row))
                continue;
            const Real factor = std::ldexp(Real{1}, (std::ilogb(row) - std::ilogb(column)) / 2);
            const Real scale = scales(i, 0) * factor;
            if (column * factor + row / factor < Real(0.95) * (column + row) && std::abs(std::ilogb(scale)) < 400) {
                const Real diagonal = a(i, i);
                a.col(i) *= factor;
                a.row(i) /= factor;
                a(i, i) = diagonal;
                scales(i, 0) = scale;
                has_changed = true;
            }
        }
    }
    return scales;
}

/// Writes the eigenvalues, and the eigenvectors unless their place is null.
template <class Real, class T>
void general_eigensystems(const char* operation, const Stack<Real>& a, std::complex<T>* values,
                          std::complex<T>* vectors) {
    using Number = std::complex<Real>;
    const Index size = a.rows();
    Eigen::EigenSolver<DenseMatrix<Real>> solver;
    for (Index item = 0; item < a.count() && !a.is_empty(); ++item) {
        DenseMatrix<Real> matrix = a.get(item);
        const DenseMatrix<Real> scales = balance(matrix);
        // Eigen's back substitution squares the elements.
        const Real largest = matrix.cwiseAbs().maxCoeff();
        const Real unit = largest == 0 ? 1 : std::ldexp(Real{1}, std::ilogb(largest));
        matrix /= unit;
        if (solver.compute(matrix, vectors != nullptr).info() != Eigen::Success)
            fail<ValueError>(operation, ": the eigenvalues of ", a.name_of_item(item), " did not converge");
        for (Index k = 0; k < size; ++k)
            *values++ = number_as<std::complex<T>>(solver.eigenvalues()(k) * unit);
        if (vectors == nullptr)
            continue;
        const DenseMatrix<Number> columns = solver.eigenvectors();
        for (Index k = 0; k < size; ++k) {
            // As in LAPACK, each vector has length 1, and its largest element is real.
            const auto element = [&](Index row) { return columns(row, k) * scales(row, 0); };
            Number peak = 0;
            Real length = 0;
            for (Index row = 0; row < size; ++row) {
                peak = std::abs(element(row)) > std::abs(peak) ? element(row) : peak;
                length = std::hypot(length, std::abs(element(row)));
            }
            const Number turn = std::conj(peak) / std::abs(peak) / length;
            for (Index row = 0; row < size; ++row)
                vectors[row * size + k] = number_as<std::complex<T>>(element(row) * turn);
        }
        vectors += size * size;
    }
}

} // namespace WEFT_ABI
} // namespace weft::detail

namespace weft::linalg {
inline namespace WEFT_ISA {

/// What `eig` returns.
template <detail::Float T>
struct Eig {
    Tensor<std::complex<T>> eigenvalues;  ///< (..., m), in no particular order, with conjugate pairs side by side
    Tensor<std::complex<T>> eigenvectors; ///< (..., m, m), one of length 1 in each column
};

} // namespace WEFT_ISA
inline namespace WEFT_ABI {

/// The eigenvalues and right eigenvectors of each real matrix of (..., m, m). They are complex even if all are real.
template <Expression A>
[[nodiscard]] Eig<detail::linalg_t<A>> eig(const A& a) {
    using Number = std::complex<detail::linalg_t<A>>;
    const detail::Stack<detail::real_t<A>> matrices = detail::square_matrices("eig", a);
    Eig<detail::linalg_t<A>> result{empty<Number>(detail::followed_by(matrices.batch(), {matrices.rows()})),
                                    empty<Number>(a.shape())};
    detail::general_eigensystems("eig", matrices, result.eigenvalues.data(), result.eigenvectors.data());
    return result;
}

/// The eigenvalues of `eig` alone.
template <Expression A>
[[nodiscard]] Tensor<std::complex<detail::linalg_t<A>>> eigvals(const A& a) {
    using Number = std::complex<detail::linalg_t<A>>;
    const detail::Stack<detail::real_t<A>> matrices = detail::square_matrices("eigvals", a);
    Tensor<Number> values = empty<Number>(detail::followed_by(matrices.batch(), {matrices.rows()}));
    detail::general_eigensystems("eigvals", matrices, values.data(), static_cast<Number*>(nullptr));
    return values;
}

} // namespace WEFT_ABI
} // namespace weft::linalg
