#pragma once

// What LU factors with partial pivoting give: solutions, inverses and determinants.

#include <weft/linalg/small_systems.hpp>
#include <weft/linalg/stack.hpp>

#include <algorithm>
#include <cmath>
#include <concepts>
#include <type_traits>

namespace weft::detail {
inline namespace WEFT_ABI {

template <class Real>
using LuFactors = Eigen::PartialPivLU<DenseMatrix<Real>>;

/// `P a - L U`, in twice the precision: the rounding errors that were made in factoring `a`.
template <class Real>
DenseMatrix<Real> factoring_errors(const DenseMatrix<Real>& a, const LuFactors<Real>& factors) {
    const DenseMatrix<Real>& both = factors.matrixLU();
    DenseMatrix<Real> errors = factors.permutationP() * a;
    for (Index column = 0; column < both.cols(); ++column) {
        for (Index row = 0; row < both.rows(); ++row) {
            Real high = errors(row, column);
            Real low = 0;
            for (Index k = 0; k <= std::min(row, column); ++k) {
                const Real factor = k == row ? -1 : -both(row, k);
                const Real term = unfused(factor * both(k, column));
                const Real sum = high + term;
                const Real taken = sum - high;
                low += (high - (sum - taken)) + (term - taken) + std::fma(factor, both(k, column), -term);
                high = sum;
            }
            errors(row, column) = high + low;
        }
    }
    return factors.permutationP().transpose() * errors;
}

/// Factors `a`, and tells whether it is singular: a pivot is 0, or would be without rounding, which seldom leaves the
/// pivot of a singular matrix at exactly 0.
///
/// The factors are exact for a matrix that is off by their errors. To first order, those change the determinant by the
/// fraction that is the trace of the inverse times the errors. For a singular matrix, that fraction is at least 1.
template <class Real>
bool factor_finds_singular(const DenseMatrix<Real>& a, LuFactors<Real>& factors) {
    const DenseMatrix<Real> sizes = factors.compute(a).matrixLU().cwiseAbs();
    if (!sizes.allFinite())
        return false;
    const Real least_pivot = sizes.diagonal().minCoeff();
    if (least_pivot == 0)
        return true;
    if (least_pivot > Real(1e-9) * sizes.maxCoeff())
        return false;
    return std::abs(DenseMatrix<Real>(factors.solve(factoring_errors(a, factors))).trace()) > Real(0.9);
}

/// Throws for a singular matrix, unless there is a `singular` to mark its solutions in. Those are then NaN.
template <class Real, class T>
Stack<Real, T> solutions(const char* operation, const Stack<Real, T>& a, const Stack<Real, T>& b,
                         Tensor<bool>* singular = nullptr) {
    const Shape item = b.item_with_rows(a.rows());
    Stack<Real, T> x(empty<T>(followed_by(broadcast_shapes(operation, a.batch(), b.batch()), item)), item.size());
    if (singular != nullptr)
        *singular = zeros<bool>(x.batch());
    bool is_singular = false;
    LuFactors<Real> factors;
    Index factored = -1;
    const auto solve_item = [&](Index i) {
        if (const Index own = a.item_for(i, x.batch()); own != factored) {
            factored = own;
            is_singular = factor_finds_singular(a.get(own), factors);
            if (is_singular && singular == nullptr)
                fail<ValueError>(operation, ": ", a.name_of_item(own), " is singular");
        }
        if (is_singular) {
            singular->data()[i] = true;
            x.set(i, DenseMatrix<Real>::Constant(x.rows(), x.columns(), nan_v<Real>));
        } else if (!x.is_empty()) {
            x.set(i, factors.solve(b.get(b.item_for(i, x.batch()))));
        }
    };
    using Systems = SmallSystems<Real, T>;
    if (!Systems::suit(a, b, x)) {
        for (Index i = 0; i < x.count() && !a.is_empty(); ++i)
            solve_item(i);
        return x;
    }
    Systems systems(a, b);
    for (Index first = 0, count = x.count(); first < count; first += Systems::block) {
        const Interval items{first, std::min(first + Systems::block, count)};
        if (systems.solve(items, x))
            continue;
        for (Index i = first; i < items.end; ++i) {
            if (!systems.is_regular(i - first))
                solve_item(i);
        }
    }
    return x;
}

template <class Real, class T>
Stack<Real, T> inverses(const char* operation, const Stack<Real, T>& a, Tensor<bool>* singular = nullptr) {
    Stack<Real, T> identity({}, {a.is_empty() ? 0 : a.rows(), a.rows()});
    identity.set(0, DenseMatrix<Real>::Identity(identity.rows(), identity.columns()));
    return solutions(operation, a, identity, singular);
}

/// The matrices of systems, whose right sides are `Es`. Floats stay floats until they are in registers.
template <class... Es, class A>
auto system_matrices(const char* operation, const A& a) {
    constexpr bool are_floats = std::same_as<value_type_t<A>, float> && (std::same_as<value_type_t<Es>, float> && ...);
    return square_matrices<std::conditional_t<are_floats, float, double>>(operation, a, NonFinite::propagated);
}

/// The product of the pivots, with its exponent kept apart so that it cannot overflow on the way.
template <class Real>
Real determinant(const LuFactors<Real>& factors) {
    Real fraction = static_cast<Real>(factors.permutationP().determinant());
    int exponent = 0;
    for (Index i = 0; i < factors.rows(); ++i) {
        int change = 0;
        fraction = std::frexp(fraction * factors.matrixLU()(i, i), &change);
        exponent += std::isfinite(fraction) ? change : 0;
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
        else if (!factor_finds_singular(a.get(i), factors))
            result.set(i, determinant(factors));
    }
    return result;
}

} // namespace WEFT_ABI
} // namespace weft::detail

namespace weft::linalg {
inline namespace WEFT_ISA {

/// What `solve_ex` and `inv_ex` return.
template <detail::Element T>
struct Solved {
    Tensor<T> result;      ///< NaN for each singular matrix
    Tensor<bool> singular; ///< with the leading axes of the result
};

} // namespace WEFT_ISA
inline namespace WEFT_ABI {

/// The `x` of `matmul(a, x) = b`, for `a` of shape (..., m, m), and `b` of shape (m,) or (..., m, k). Leading axes
/// broadcast. Throws ValueError if a matrix is singular.
template <Expression A, Expression B>
[[nodiscard]] detail::linalg_tensor_t<A, B> solve(const A& a, const B& b) {
    const auto left = detail::system_matrices<B>("solve", a);
    return detail::solutions("solve", left, detail::right_sides("solve", left, b, detail::NonFinite::propagated))
        .template take<detail::linalg_t<A, B>>();
}

/// The inverse of each matrix of (..., m, m). Throws ValueError if one is singular.
template <Expression A>
[[nodiscard]] detail::linalg_tensor_t<A> inv(const A& a) {
    return detail::inverses("inv", detail::system_matrices("inv", a)).template take<detail::linalg_t<A>>();
}

/// `solve`, which marks the singular matrices of a batch and solves the others, where `solve` would throw.
template <Expression A, Expression B>
[[nodiscard]] Solved<detail::linalg_t<A, B>> solve_ex(const A& a, const B& b) {
    constexpr detail::NonFinite propagated = detail::NonFinite::propagated;
    const auto left = detail::system_matrices<B>("solve_ex", a);
    Solved<detail::linalg_t<A, B>> solved;
    solved.result =
        detail::solutions("solve_ex", left, detail::right_sides("solve_ex", left, b, propagated), &solved.singular)
            .template take<detail::linalg_t<A, B>>();
    return solved;
}

/// `inv`, which marks the singular matrices likewise.
template <Expression A>
[[nodiscard]] Solved<detail::linalg_t<A>> inv_ex(const A& a) {
    Solved<detail::linalg_t<A>> solved;
    solved.result = detail::inverses("inv_ex", detail::system_matrices("inv_ex", a), &solved.singular)
                        .template take<detail::linalg_t<A>>();
    return solved;
}

/// The determinant of each matrix of (..., m, m), with shape (...). It is 0 for a singular one.
template <Expression A>
[[nodiscard]] detail::linalg_tensor_t<A> det(const A& a) {
    return detail::determinants(detail::square_matrices("det", a, detail::NonFinite::propagated))
        .template take<detail::linalg_t<A>>();
}

} // namespace WEFT_ABI
} // namespace weft::linalg
