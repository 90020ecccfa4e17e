#pragma once

#include <weft/linalg/stack.hpp>
#include <weft/linalg/svd.hpp>

namespace weft::detail {
inline namespace WEFT_ABI {

template <class Real>
Stack<Real> pseudo_inverses(const Stack<Real>& a, double rcond) {
    using Matrix = DenseMatrix<Real>;
    if (!(rcond >= 0))
        fail<ValueError>("pinv: rcond must be 0 or more, but it is ", rcond);
    Stack<Real> result(a.batch(), {a.columns(), a.rows()});
    for (Index i = 0; i < a.count() && !a.is_empty(); ++i) {
        const SvdFactors<Real> factors = svd_factors("pinv", a, i, SingularVectors::thin);
        Matrix weights = factors.u.transpose();
        for (Index k = 0; k < weights.rows(); ++k) {
            if (factors.s(k, 0) > rcond * factors.s(0, 0))
                weights.row(k) /= factors.s(k, 0);
            else
                weights.row(k).setZero();
        }
        result.set(i, Matrix(factors.v * weights));
    }
    return result;
}

} // namespace WEFT_ABI
} // namespace weft::detail

namespace weft::linalg {
inline namespace WEFT_ISA {

struct PinvOptions {
    double rcond = 1e-15; ///< singular values up to this fraction of the largest count as 0
};

} // namespace WEFT_ISA
inline namespace WEFT_ABI {

/// The Moore-Penrose pseudo-inverse of each matrix of (..., m, n), with shape (..., n, m).
template <Expression A>
[[nodiscard]] detail::linalg_tensor_t<A> pinv(const A& a, const PinvOptions& options = {}) {
    return detail::pseudo_inverses(detail::matrices("pinv", a), options.rcond).template take<detail::linalg_t<A>>();
}

} // namespace WEFT_ABI
} // namespace weft::linalg
