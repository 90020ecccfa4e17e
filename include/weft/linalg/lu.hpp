#pragma once

// What LU factors with partial pivoting give: solutions, inverses and determinants.

#include <weft/linalg/stack.hpp>

#include <algorithm>
#include <cmath>
#include <limits>

namespace weft::detail {
inline namespace WEFT_ABI {

template <class Real>
using LuFactors = Eigen::PartialPivLU<DenseMatrix<Real>>;

/// Whether the determinant is no larger than the rounding errors in it. Rounding seldom leaves the pivot of a singular
/// matrix at exactly 0, and a limit on the condition number would refuse matrices that are only badly scaled.
///
/// The factors are exact for a matrix that is off by about eps |L| |U|. To first order, that changes the determinant by
/// a fraction of the sum of those elements, each times the opposite element of the inverse.
template <class Real>
bool is_singular(const LuFactors<Real>& factors) {
    using Matrix = DenseMatrix<Real>;
    const Matrix& both = factors.matrixLU();
    const Matrix sizes = both.cwiseAbs();
    const Real least_pivot = sizes.diagonal().minCoeff();
    if (least_pivot == 0)
        return true;
    if (least_pivot > Real(1e-9) * sizes.maxCoeff())
        return false;
    const Matrix lower = sizes.template triangularView<Eigen::UnitLower>();
    const Matrix upper = sizes.template triangularView<Eigen::Upper>();
    const Matrix error = factors.permutationP().transpose() * Matrix(lower * upper);
    const Matrix inverse = factors.solve(Matrix(Matrix::Identity(both.rows(), both.rows())));
    return std::numeric_limits<Real>::epsilon() * error.cwiseProduct(inverse.transpose().cwiseAbs()).sum() >= 1;
}

template <class Real>
Stack<Real> solutions(const char* operation, const Stack<Real>& a, const Stack<Real>& b) {
    Stack<Real> x(broadcast_shapes(operation, a.batch(), b.batch()), b.item_with_rows(a.rows()));
    LuFactors<Real> factors;
    Index factored = -1;
    for (Index i = 0; i < x.count() && !a.is_empty(); ++i) {
        if (const Index item = a.item_for(i, x.batch()); item != factored) {
            factored = item;
            if (is_singular(factors.compute(a.get(item))))
                fail<ValueError>(operation, ": ", a.name_of_item(item), " is singular");
        }
        if (!x.is_empty())
            x.set(i, factors.solve(b.get(b.item_for(i, x.batch()))));
    }
    return x;
}

template <class Real>
Stack<Real> inverses(const Stack<Real>& a) {
    Stack<Real> identity({}, {a.is_empty() ? 0 : a.rows(), a.rows()});
    identity.set(0, DenseMatrix<Real>::Identity(identity.rows(), identity.columns()));
    return solutions("inv", a, identity);
}

/// The product of the pivots, with its exponent kept apart so that it cannot overflow on the way.
template <class Real>
Real determinant(const LuFactors<Real>& factors) {
    Real fraction = static_cast<Real>(factors.permutationP().determinant());
    int exponent = 0;
    for (Index i = 0; i < factors.rows(); ++i) {
        int change = 0;
        fraction = std::frexp(fraction * factors.matrixLU()(i, i), &change);
        exponent += change;
    }
    return std::ldexp(fraction, exponent);
}

template <class Real>
Stack<Real> determinants(const Stack<Real>& a) {
    Stack<Real> result(a.batch(), Shape{});
    LuFactors<Real> factors;
    for (Index i = 0; i < a.count(); ++i) {
        if (a.is_empty())
            result.set(i, 1);
        else if (!is_singular(factors.compute(a.get(i))))
            result.set(i, determinant(factors));
    }
    return result;
}

} // namespace WEFT_ABI
} // namespace weft::detail

namespace weft::linalg {
inline namespace WEFT_ABI {

/// The `x` of `matmul(a, x) = b`, for `a` of shape (..., m, m), and `b` of shape (m,) or (..., m, k). Leading axes
/// broadcast. Throws ValueError if a matrix is singular.
template <Expression A, Expression B>
[[nodiscard]] Tensor<detail::linalg_t<A, B>> solve(const A& a, const B& b) {
    const detail::Stack<detail::real_t<A>> left = detail::square_matrices("solve", a);
    return detail::solutions("solve", left, detail::right_sides("solve", left, b))
        .template take<detail::linalg_t<A, B>>();
}

/// The inverse of each matrix of (..., m, m). Throws ValueError if one is singular.
template <Expression A>
[[nodiscard]] Tensor<detail::linalg_t<A>> inv(const A& a) {
    return detail::inverses(detail::square_matrices("inv", a)).template take<detail::linalg_t<A>>();
}

/// The determinant of each matrix of (..., m, m), with shape (...). It is 0 for a singular one.
template <Expression A>
[[nodiscard]] Tensor<detail::linalg_t<A>> det(const A& a) {
    return detail::determinants(detail::square_matrices("det", a)).template take<detail::linalg_t<A>>();
}

} // namespace WEFT_ABI
} // namespace weft::linalg
