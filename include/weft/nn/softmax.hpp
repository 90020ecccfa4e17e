#pragma once

// Softmax and its logarithm. Each is one pass over the rows, and gives `float` for integers.

#include <weft/core/concepts.hpp>
#include <weft/core/config.hpp>
#include <weft/expr/map/map.hpp>
#include <weft/ops/arithmetic.hpp>
#include <weft/ops/cast.hpp>
#include <weft/ops/exponential.hpp>
#include <weft/ops/reducers.hpp>
#include <weft/ops/reducing.hpp>

namespace weft::nn {
inline namespace WEFT_ISA {

struct SoftmaxOptions {
    double beta = 1; ///< scales the input: the inverse of a temperature
};

} // namespace WEFT_ISA
} // namespace weft::nn

namespace weft::detail {
inline namespace WEFT_ABI {

/// The sign of `beta` goes in before the maximum is found, so that no exponent is positive, and its size afterwards,
/// so that the difference is exact.
template <class E>
auto softmax_exponents(const Reducing& rows, const E& x, const nn::SoftmaxOptions& options) {
    using T = fraction_t<element_t<E>>;
    const double sign = options.beta < 0 ? -1 : 1;
    const auto turned = cast<T>(x) * sign;
    return (turned - rows.with<Extreme<Op::maximum, T>>({}, turned)) * (options.beta * sign);
}

template <class E>
auto softmax_exponents(const Reducing& rows, const E& x) {
    using T = fraction_t<element_t<E>>;
    return x - rows.with<Extreme<Op::maximum, T>>({}, x);
}

template <class E, class... Options>
auto softmax_of(const E& x, const Axes& axes, const Options&... options) {
    const Reducing rows("softmax", x.shape(), axes, keepdims);
    const auto powers = exp(softmax_exponents(rows, x, options...));
    return powers * (1 / rows.with<Sum<fraction_t<element_t<E>>>>({}, powers));
}

template <class E, class... Options>
auto log_softmax_of(const E& x, const Axes& axes, const Options&... options) {
    const Reducing rows("log_softmax", x.shape(), axes, keepdims);
    const auto exponents = softmax_exponents(rows, x, options...);
    return exponents - log(rows.with<Sum<fraction_t<element_t<E>>>>({}, exp(exponents)));
}

} // namespace WEFT_ABI
} // namespace weft::detail

namespace weft::nn {
inline namespace WEFT_ABI {

/// `exp(x)` over its sum along one axis or several, without overflow. Throws ShapeError for an axis out of range.
template <Expression E>
[[nodiscard]] auto softmax(const E& x, const detail::Axes& axes = -1) {
    return detail::softmax_of(x, axes);
}

/// The softmax of `beta * x`.
template <Expression E>
[[nodiscard]] auto softmax(const E& x, const detail::Axes& axes, const SoftmaxOptions& options) {
    return detail::softmax_of(x, axes, options);
}

/// The logarithm of `softmax`, which is finite even where that underflows.
template <Expression E>
[[nodiscard]] auto log_softmax(const E& x, const detail::Axes& axes = -1) {
    return detail::log_softmax_of(x, axes);
}

/// The `log_softmax` of `beta * x`.
template <Expression E>
[[nodiscard]] auto log_softmax(const E& x, const detail::Axes& axes, const SoftmaxOptions& options) {
    return detail::log_softmax_of(x, axes, options);
}

} // namespace WEFT_ABI
} // namespace weft::nn
