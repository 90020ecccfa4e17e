#pragma once

#include <weft/linalg/stack.hpp>

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <utility>

namespace weft::linalg {
inline namespace WEFT_ISA {

/// The shapes of the factors of (m, n), where k is the lesser of the two.
enum class QrMode : std::uint8_t {
    reduced,  ///< (m, k) and (k, n)
    complete, ///< (m, m) and (m, n)
    r         ///< `q` is not computed and has shape (0,); `r` is (k, n)
};

} // namespace WEFT_ISA
} // namespace weft::linalg

namespace weft::detail {
inline namespace WEFT_ABI {

template <class Real>
std::pair<Stack<Real>, Stack<Real>> qr_factors(const Stack<Real>& a, linalg::QrMode mode) {
    using Matrix = DenseMatrix<Real>;
    if (mode > linalg::QrMode::r)
        fail<ValueError>("qr: there is no mode ", static_cast<int>(mode));
    const Index inner = mode == linalg::QrMode::complete ? a.rows() : std::min(a.rows(), a.columns());
    Stack<Real> q = mode == linalg::QrMode::r ? Stack<Real>({}, {0}) : Stack<Real>(a.batch(), {a.rows(), inner});
    Stack<Real> r(a.batch(), {inner, a.columns()});
    Eigen::HouseholderQR<Matrix> factors;
    for (Index i = 0; i < a.count() && !(q.is_empty() && r.is_empty()); ++i) {
        Matrix basis = Matrix::Identity(q.rows(), q.columns());
        if (!a.is_empty()) {
            // Eigen squares the elements. A power of two keeps that in range, and changes no digit.
            const Matrix item = a.get(i);
            const Real scale = std::ldexp(Real(1), std::max(std::ilogb(item.cwiseAbs().maxCoeff()), -1000));
            const Matrix top = factors.compute(Matrix(item / scale)).matrixQR().topRows(inner) * scale;
            r.set(i, top.template triangularView<Eigen::Upper>());
            if (!q.is_empty())
                basis.applyOnTheLeft(factors.householderQ());
        }
        if (!q.is_empty())
            q.set(i, basis);
    }
    return {std::move(q), std::move(r)};
}

} // namespace WEFT_ABI
} // namespace weft::detail

namespace weft::linalg {
inline namespace WEFT_ISA {

struct QrOptions {
    QrMode mode = QrMode::reduced;
};

/// What `qr` returns.
template <detail::Element T>
struct Qr {
    Tensor<T> q; ///< with orthonormal columns
    Tensor<T> r; ///< upper triangular
};

} // namespace WEFT_ISA
inline namespace WEFT_ABI {

/// The factors of `a = q r` for each matrix of (..., m, n), by Householder reflections.
template <Expression A>
[[nodiscard]] Qr<detail::linalg_t<A>> qr(const A& a, const QrOptions& options = {}) {
    using T = detail::linalg_t<A>;
    auto [q, r] = detail::qr_factors(detail::matrices("qr", a), options.mode);
    return {q.template take<T>(), r.template take<T>()};
}

} // namespace WEFT_ABI
} // namespace weft::linalg
