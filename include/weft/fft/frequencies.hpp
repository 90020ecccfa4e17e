#pragma once

// The frequencies of a spectrum's elements, and the order in which they lie.

#include <weft/core/concepts.hpp>
#include <weft/core/config.hpp>
#include <weft/core/shape.hpp>
#include <weft/ops/arithmetic.hpp>
#include <weft/ops/cast.hpp>
#include <weft/ops/comparison.hpp>
#include <weft/ops/reducing.hpp>
#include <weft/ops/roll.hpp>
#include <weft/ops/selection.hpp>

#include <cstddef>
#include <cstdint>
#include <type_traits>

namespace weft::detail {
inline namespace WEFT_ABI {
namespace fourier {

/// The first `count` frequencies of `n` points, of which those from `negative` on are negative.
template <class T, class B>
auto frequencies(const char* operation, Index n, double spacing, Index count, Index negative) {
    if (n < 1)
        fail<ValueError>(operation, ": a transform has at least 1 point, but its length is ", n);
    if (spacing == 0)
        fail<ValueError>(operation, ": the spacing of the samples cannot be 0");
    const auto k = positions<B>(operation, {count});
    auto all = weft::where(k < negative, k, k - n) * (1 / (static_cast<double>(n) * spacing));
    if constexpr (std::is_void_v<T>)
        return all;
    else
        return weft::cast<T>(all);
}

template <class E>
auto shifted(const char* operation, const E& x, const Axes& axes, Index direction) {
    const Shape listed = normalize_axes(operation, axes.listed(x.shape()), x.shape());
    Shape shifts;
    for (const Index axis : listed)
        shifts.push_back(x.shape()[static_cast<std::size_t>(axis)] / 2 * direction);
    return weft::roll(x, shifts, listed);
}

} // namespace fourier
} // namespace WEFT_ABI
} // namespace weft::detail

namespace weft::fft {
inline namespace WEFT_ABI {

/// The lazy frequency of each element of `fft` for `n` samples that are `d` apart, in cycles for each unit of `d`.
/// Without a `T` it is a promoted `double`, and without a `B` it joins the backend that it meets. Throws ValueError if
/// `n` is below 1, or `d` is 0.
template <class T = void, Backend B = detail::AnyBackend>
    requires(std::is_void_v<T> || detail::Float<T>)
[[nodiscard]] auto fftfreq(std::int64_t n, double d = 1) {
    return detail::fourier::frequencies<T, B>("fftfreq", n, d, n, n - n / 2);
}

/// The same for the `n / 2 + 1` elements of `rfft`.
template <class T = void, Backend B = detail::AnyBackend>
    requires(std::is_void_v<T> || detail::Float<T>)
[[nodiscard]] auto rfftfreq(std::int64_t n, double d = 1) {
    return detail::fourier::frequencies<T, B>("rfftfreq", n, d, n / 2 + 1, n);
}

/// Rolls the frequency 0 to the middle of each of `axes`, by default all.
template <Expression E>
[[nodiscard]] auto fftshift(const E& x, const detail::Axes& axes = _) {
    return detail::fourier::shifted("fftshift", x, axes, 1);
}

/// The inverse of `fftshift`. The two differ for an odd length.
template <Expression E>
[[nodiscard]] auto ifftshift(const E& x, const detail::Axes& axes = _) {
    return detail::fourier::shifted("ifftshift", x, axes, -1);
}

} // namespace WEFT_ABI
} // namespace weft::fft
