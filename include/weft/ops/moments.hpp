#pragma once

// Means, variances and standard deviations. They take axes as `sum` does, and are NaN over an empty axis. Integers of
// 32 and 64 bits give a promoted `double`, and narrower ones `float`.

#include <weft/core/concepts.hpp>
#include <weft/core/config.hpp>
#include <weft/expr/map/map.hpp>
#include <weft/expr/map/reindex.hpp>
#include <weft/ops/arithmetic.hpp>
#include <weft/ops/complex/parts.hpp>
#include <weft/ops/complex/reducers.hpp>
#include <weft/ops/reducers.hpp>
#include <weft/ops/reducing.hpp>

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <type_traits>

namespace weft {
inline namespace WEFT_ISA {

struct VarianceOptions {
    double ddof = 0; ///< taken off the count that divides the squared deviations; 1 gives the sample variance
    bool keepdims = false;
};

} // namespace WEFT_ISA
} // namespace weft

namespace weft::detail {
inline namespace WEFT_ABI {

/// Makes both parts NaN where either is, so that a reduction of each part skips the same elements.
struct SpreadNan {
    template <class Z>
    WEFT_INLINE Z operator()(const Z& z) const {
        constexpr part_t<element_t<Z>> nan = nan_v<part_t<element_t<Z>>>;
        return where(is_nan(z), element_t<Z>(nan, nan), z);
    }
};

template <bool SkipsNan, class E>
decltype(auto) with_nan_spread(const E& x) {
    if constexpr (SkipsNan && Complex<element_t<E>>)
        return call_on<SpreadNan>(x);
    else
        return x;
}

/// `IsGuarded` asks for `guarded_t`. `mean` and `var` both do, so that a statement with both computes one mean.
template <bool SkipsNan, bool IsGuarded = false, class E>
auto mean_of(const Reducing& reducing, const E& x) {
    using T = part_t<element_t<E>>;
    // A sum of 64-bit integers could wrap.
    using Total = std::conditional_t<Integer<T> && sizeof(T) == 8, float, total_t<T>>;
    using Unguarded = std::conditional_t<SkipsNan && Float<T>, NanMean<Total>, Mean<Total>>;
    using R = linear_t<element_t<E>, std::conditional_t<IsGuarded, guarded_t<Unguarded, backend_t<E>>, Unguarded>>;
    return reducing.with<R>(static_cast<typename R::Parameter>(reducing.frame.row_length()),
                            with_nan_spread<SkipsNan>(x));
}

/// `mean_of`, in `double` where `float` would round the elements.
template <bool SkipsNan, class E>
auto promoted_mean(const Reducing& reducing, const E& x) {
    using T = element_t<E>;
    if constexpr (WideInteger<T>) {
        using Total = std::conditional_t<sizeof(T) == 8, double, total_t<T>>;
        return promoted(reducing.with<Mean<Total, double>>(static_cast<double>(reducing.frame.row_length()), x));
    } else {
        return promoted_like<E>(mean_of<SkipsNan, true>(reducing, precise(x)));
    }
}

/// The difference of two integers as a `double`, rounded only once it is known.
struct RoundedDifference {
    static constexpr bool promotes = true;

    template <class V>
    WEFT_INLINE auto operator()(const V& a, const V& b) const {
        const auto distance = convert<double>(convert<unsigned_t<sizeof(element_t<V>)>>(maximum(a, b) - minimum(a, b)));
        return where(a < b, -distance, distance);
    }
};

template <bool SkipsNan, class E>
auto variance_of(const Reducing& reducing, const E& x, double ddof) {
    using T = element_t<E>;
    using F = fraction_t<T>;
    if constexpr (Complex<T>) {
        return variance_of<SkipsNan>(reducing, call_on<RealPart>(with_nan_spread<SkipsNan>(x)), ddof) +
               variance_of<SkipsNan>(reducing, call_on<ImaginaryPart>(with_nan_spread<SkipsNan>(x)), ddof);
    } else if constexpr (WideInteger<T>) {
        // These may be too wide for a double, but their distances from the first of their row may not be.
        const Shape firsts = reducing.frame.row_length() == 0 ? x.shape() : reducing.frame.kept();
        const auto first = reindex(x, [&](const Layout& all) { return Layout(firsts, all.strides(), all.offset()); });
        return promoted(variance_of<false>(reducing, make_map<RoundedDifference>(reducing.operation, x, first), ddof));
    } else if constexpr (SkipsNan && Float<T>) {
        return reducing.with<NanVariance<F>>(static_cast<F>(ddof), x, mean_of<true, true>(reducing.keeping(), x));
    } else {
        const double count = static_cast<double>(reducing.frame.row_length());
        return reducing.with<SquaredDeviations<F>>(static_cast<F>(count), x,
                                                   mean_of<false, true>(reducing.keeping(), x)) /
               static_cast<F>(count > ddof ? count - ddof : 0);
    }
}

template <bool SkipsNan, class E>
auto variance(const char* operation, const E& x, const Axes& axes, const VarianceOptions& options) {
    return promoted_like<E>(variance_of<SkipsNan>(Reducing(operation, x.shape(), axes, KeepDims(options.keepdims)),
                                                  precise(x), options.ddof));
}

inline VarianceOptions variance_options(KeepDims keep) {
    return {.keepdims = static_cast<bool>(keep)};
}

} // namespace WEFT_ABI
} // namespace weft::detail

namespace weft {
inline namespace WEFT_ABI {

/// The mean. Integers of up to 32 bits are added exactly.
template <Expression E>
[[nodiscard]] auto mean(const E& x, const detail::Axes& axes = _, detail::KeepDims keep = {}) {
    return detail::promoted_mean<false>(detail::Reducing("mean", x.shape(), axes, keep), x);
}

/// The mean of the elements that are not NaN.
template <Expression E>
[[nodiscard]] auto nanmean(const E& x, const detail::Axes& axes = _, detail::KeepDims keep = {}) {
    return detail::promoted_mean<true>(detail::Reducing("nanmean", x.shape(), axes, keep), x);
}

// Each of the next four takes axes, options, or both. The last overload keeps `{0, 1}` from being taken for options.

/// The variance, from the deviations themselves, so that a large mean costs no accuracy.
template <Expression E>
[[nodiscard]] auto var(const E& x, const detail::Axes& axes, const VarianceOptions& options) {
    return detail::variance<false>("var", x, axes, options);
}

template <Expression E>
[[nodiscard]] auto var(const E& x, const detail::Axes& axes = _, detail::KeepDims keep = {}) {
    return var(x, axes, detail::variance_options(keep));
}

template <Expression E>
[[nodiscard]] auto var(const E& x, const VarianceOptions& options) {
    return var(x, _, options);
}

template <Expression E, detail::Integer I = int>
[[nodiscard]] auto var(const E& x, std::initializer_list<I> axes) {
    return var(x, detail::Axes(axes));
}

/// The square root of `var`: NumPy's `std`.
template <Expression E>
[[nodiscard]] auto stddev(const E& x, const detail::Axes& axes, const VarianceOptions& options) {
    return sqrt(detail::variance<false>("stddev", x, axes, options));
}

template <Expression E>
[[nodiscard]] auto stddev(const E& x, const detail::Axes& axes = _, detail::KeepDims keep = {}) {
    return stddev(x, axes, detail::variance_options(keep));
}

template <Expression E>
[[nodiscard]] auto stddev(const E& x, const VarianceOptions& options) {
    return stddev(x, _, options);
}

template <Expression E, detail::Integer I = int>
[[nodiscard]] auto stddev(const E& x, std::initializer_list<I> axes) {
    return stddev(x, detail::Axes(axes));
}

/// The variance of the elements that are not NaN.
template <Expression E>
[[nodiscard]] auto nanvar(const E& x, const detail::Axes& axes, const VarianceOptions& options) {
    return detail::variance<true>("nanvar", x, axes, options);
}

template <Expression E>
[[nodiscard]] auto nanvar(const E& x, const detail::Axes& axes = _, detail::KeepDims keep = {}) {
    return nanvar(x, axes, detail::variance_options(keep));
}

template <Expression E>
[[nodiscard]] auto nanvar(const E& x, const VarianceOptions& options) {
    return nanvar(x, _, options);
}

template <Expression E, detail::Integer I = int>
[[nodiscard]] auto nanvar(const E& x, std::initializer_list<I> axes) {
    return nanvar(x, detail::Axes(axes));
}

/// The square root of `nanvar`.
template <Expression E>
[[nodiscard]] auto nanstd(const E& x, const detail::Axes& axes, const VarianceOptions& options) {
    return sqrt(detail::variance<true>("nanstd", x, axes, options));
}

template <Expression E>
[[nodiscard]] auto nanstd(const E& x, const detail::Axes& axes = _, detail::KeepDims keep = {}) {
    return nanstd(x, axes, detail::variance_options(keep));
}

template <Expression E>
[[nodiscard]] auto nanstd(const E& x, const VarianceOptions& options) {
    return nanstd(x, _, options);
}

template <Expression E, detail::Integer I = int>
[[nodiscard]] auto nanstd(const E& x, std::initializer_list<I> axes) {
    return nanstd(x, detail::Axes(axes));
}

} // namespace WEFT_ABI
} // namespace weft
