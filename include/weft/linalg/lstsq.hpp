#pragma once

#include <weft/linalg/stack.hpp>
#include <weft/linalg/svd.hpp>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <limits>
#include <optional>
#include <utility>

namespace weft::detail {
inline namespace WEFT_ABI {

/// The fraction of the largest singular value up to which the others count as 0.
inline double rank_cutoff(std::optional<double> rcond, Index rows, Index columns) {
    constexpr double epsilon = std::numeric_limits<double>::epsilon();
    if (!rcond)
        return epsilon * static_cast<double>(std::max(rows, columns));
    if (std::isnan(*rcond))
        fail<ValueError>("lstsq: rcond is NaN");
    // As in LAPACK.
    return *rcond > 0 && *rcond < 1 ? *rcond : epsilon / 2;
}

/// The solutions, the residuals, the ranks and the singular values.
template <class Real>
std::array<Stack<Real>, 4> least_squares(const Stack<Real>& a, const Stack<Real>& b, std::optional<double> rcond) {
    using Matrix = DenseMatrix<Real>;
    const Real cutoff = rank_cutoff(rcond, a.rows(), a.columns());
    const Shape batch = broadcast_shapes("lstsq", a.batch(), b.batch());
    Stack<Real> x(batch, b.item_with_rows(a.columns()));
    Stack<Real> residuals(batch, {b.columns()});
    Stack<Real> ranks(batch, Shape{});
    Stack<Real> s(batch, {std::min(a.rows(), a.columns())});

    bool has_residuals = a.rows() > a.columns();
    SvdFactors<Real> factors;
    Index factored = -1;
    for (Index i = 0; i < x.count(); ++i) {
        if (const Index item = a.item_for(i, batch); item != factored) {
            factored = item;
            factors = svd_factors("lstsq", a, item, SingularVectors::thin);
        }
        const Matrix right = b.get(b.item_for(i, batch));
        Matrix weights = Matrix(factors.u.transpose()) * right;
        Index rank = 0;
        for (; rank < s.rows() && factors.s(rank, 0) > cutoff * factors.s(0, 0); ++rank)
            weights.row(rank) /= factors.s(rank, 0);
        weights.bottomRows(s.rows() - rank).setZero();
        const Matrix solution = factors.v * weights;

        x.set(i, solution);
        ranks.set(i, static_cast<Real>(rank));
        s.set(i, factors.s);
        has_residuals = has_residuals && rank == a.columns();
        if (has_residuals) {
            const Matrix misfit = right - Matrix(a.get(factored) * solution);
            Matrix squares(b.columns(), 1);
            for (Index k = 0; k < b.columns(); ++k)
                squares(k, 0) = misfit.col(k).squaredNorm();
            residuals.set(i, squares);
        }
    }
    return {std::move(x), has_residuals ? std::move(residuals) : Stack<Real>({}, {0}), std::move(ranks), std::move(s)};
}

} // namespace WEFT_ABI
} // namespace weft::detail

namespace weft::linalg {
inline namespace WEFT_ISA {

struct LstsqOptions {
    /// Singular values up to this fraction of the largest count as 0. It is by default the epsilon of `double`
    /// times the greater of m and n.
    std::optional<double> rcond = std::nullopt;
};

/// What `lstsq` returns.
template <detail::Element T>
struct Lstsq {
    Tensor<T> x;               ///< (..., n) or (..., n, k)
    Tensor<T> residuals;       ///< sums of squares, (..., 1) or (..., k); but (0,) unless every rank is n < m
    Tensor<std::int64_t> rank; ///< (...)
    Tensor<T> s;               ///< the singular values of `a`
};

} // namespace WEFT_ISA
inline namespace WEFT_ABI {

/// The shortest `x` that brings `matmul(a, x)` closest to `b`, for `a` of shape (..., m, n) and of any rank, and
/// `b` of shape (m,) or (..., m, k). Leading axes broadcast.
template <Expression A, Expression B>
[[nodiscard]] Lstsq<detail::linalg_t<A, B>> lstsq(const A& a, const B& b, const LstsqOptions& options = {}) {
    using T = detail::linalg_t<A, B>;
    const detail::Stack<detail::real_t<A>> left = detail::matrices("lstsq", a);
    auto [x, residuals, rank, s] = detail::least_squares(left, detail::right_sides("lstsq", left, b), options.rcond);
    return {x.template take<T>(), residuals.template take<T>(), rank.template take<std::int64_t>(),
            s.template take<T>()};
}

} // namespace WEFT_ABI
} // namespace weft::linalg
