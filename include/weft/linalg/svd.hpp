#pragma once

#include <weft/linalg/stack.hpp>

#include <algorithm>
#include <array>
#include <cstdint>
#include <utility>

namespace weft::detail {
inline namespace WEFT_ABI {

enum class SingularVectors : std::uint8_t { none, thin, full };

/// `u diag(s) v^T`, with `s` as a column.
template <class Real>
struct SvdFactors {
    DenseMatrix<Real> u;
    DenseMatrix<Real> s;
    DenseMatrix<Real> v;
};

template <class Real>
SvdFactors<Real> svd_factors(const char* operation, const Stack<Real>& a, Index item, SingularVectors vectors) {
    using Matrix = DenseMatrix<Real>;
    if (a.is_empty()) {
        const bool is_full = vectors == SingularVectors::full;
        return {Matrix::Identity(a.rows(), is_full ? a.rows() : 0), Matrix(0, 1),
                Matrix::Identity(a.columns(), is_full ? a.columns() : 0)};
    }
    constexpr std::array<unsigned, 3> flags{0, Eigen::ComputeThinU | Eigen::ComputeThinV,
                                            Eigen::ComputeFullU | Eigen::ComputeFullV};
    // BDCSVD is faster on large matrices, but in Eigen 3.4 and 5.0 it reports success with wrong factors for some whose
    // singular values repeat. Eigen 5 would rather have the flags in the type, which would compile it three times.
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"
    const Eigen::JacobiSVD<Matrix> solver(a.get(item), flags[static_cast<std::size_t>(vectors)]);
#pragma GCC diagnostic pop
    if (solver.info() != Eigen::Success)
        fail<ValueError>(operation, ": the singular values of ", a.name_of_item(item), " did not converge");
    if (vectors == SingularVectors::none)
        return {{}, solver.singularValues(), {}};
    return {solver.matrixU(), solver.singularValues(), solver.matrixV()};
}

/// `u`, `s` and `vh`.
template <class Real>
std::array<Stack<Real>, 3> svd_stacks(const char* operation, const Stack<Real>& a, SingularVectors vectors) {
    const Index least = std::min(a.rows(), a.columns());
    const bool is_full = vectors == SingularVectors::full;
    const auto for_vectors = [&](const Shape& item) {
        return vectors == SingularVectors::none ? Stack<Real>({}, {0}) : Stack<Real>(a.batch(), item);
    };
    Stack<Real> u = for_vectors({a.rows(), is_full ? a.rows() : least});
    Stack<Real> s(a.batch(), {least});
    Stack<Real> vh = for_vectors({is_full ? a.columns() : least, a.columns()});
    for (Index i = 0; i < a.count() && !(u.is_empty() && s.is_empty() && vh.is_empty()); ++i) {
        const SvdFactors<Real> factors = svd_factors(operation, a, i, vectors);
        s.set(i, factors.s);
        if (vectors != SingularVectors::none) {
            u.set(i, factors.u);
            vh.set(i, factors.v.transpose());
        }
    }
    return {std::move(u), std::move(s), std::move(vh)};
}

} // namespace WEFT_ABI
} // namespace weft::detail

namespace weft::linalg {
inline namespace WEFT_ISA {

struct SvdOptions {
    bool full_matrices = true; ///< false keeps only the vectors that have a singular value
    bool compute_uv = true;    ///< false leaves `u` and `vh` with shape (0,)
};

/// What `svd` returns, where k is the lesser of m and n.
template <detail::Element T>
struct Svd {
    Tensor<T> u;  ///< (..., m, m), or (..., m, k)
    Tensor<T> s;  ///< (..., k), descending
    Tensor<T> vh; ///< (..., n, n), or (..., k, n)
};

} // namespace WEFT_ISA
inline namespace WEFT_ABI {

/// The factors of `a = u diag(s) vh` for each matrix of (..., m, n).
template <Expression A>
[[nodiscard]] Svd<detail::linalg_t<A>> svd(const A& a, const SvdOptions& options = {}) {
    using T = detail::linalg_t<A>;
    using Vectors = detail::SingularVectors;
    const Vectors wanted = options.full_matrices ? Vectors::full : Vectors::thin;
    auto [u, s, vh] =
        detail::svd_stacks("svd", detail::matrices("svd", a), options.compute_uv ? wanted : Vectors::none);
    return {u.template take<T>(), s.template take<T>(), vh.template take<T>()};
}

} // namespace WEFT_ABI
} // namespace weft::linalg
