#pragma once

// Discrete Fourier transforms, with NumPy's names, shapes and defaults.

#include <weft/core/concepts.hpp>
#include <weft/core/config.hpp>
#include <weft/core/local.hpp>
#include <weft/core/shape.hpp>
#include <weft/expr/fft/transform.hpp>
#include <weft/expr/lazy.hpp>
#include <weft/expr/promotion.hpp>
#include <weft/ops/cast.hpp>

#include <complex>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <type_traits>

namespace weft::fft {
inline namespace WEFT_ISA {

/// Which direction is divided by the number of points.
enum class Norm : std::uint8_t {
    backward, ///< the inverse transform
    ortho,    ///< both, by its square root
    forward   ///< the forward transform
};

struct Options {
    /// The number of points, to which the operand is cropped or padded with zeros. For `irfft` it is the length of the
    /// result, and by default 2 (m - 1) for an operand of length m.
    std::optional<std::int64_t> n{};
    std::int64_t axis = -1;
    Norm norm = Norm::backward;
};

struct AxesOptions {
    Shape s{};    ///< `n` for each axis, where -1 stands for the operand's extent
    Shape axes{}; ///< by default the last ones: two for `fft2` and its kin, and otherwise as many as `s` has, or all
    Norm norm = Norm::backward;
};

} // namespace WEFT_ISA
} // namespace weft::fft

namespace weft::detail {
inline namespace WEFT_ABI {
namespace fourier {

struct Kind {
    bool is_inverse;
    bool is_real;
};

WEFT_PLANNING inline AxisTransform axis_transform(const char* operation, const Shape& shape, Kind kind,
                                                  const fft::Options& options) {
    const std::size_t axis = normalize_axis(operation, options.axis, shape);
    if (options.n && *options.n < 1)
        fail<ValueError>(operation, ": a transform has at least 1 point, but its length is ", *options.n);
    if (options.norm > fft::Norm::forward)
        fail<ValueError>(operation, ": there is no norm ", static_cast<int>(options.norm));
    const Index length = options.n ? *options.n : kind.is_real && kind.is_inverse ? 2 * (shape[axis] - 1) : shape[axis];
    if (shape[axis] == 0 && options.n)
        fail<ShapeError>(operation, ": axis ", axis, " of shape ", shape, " is empty, and is not padded to ", length,
                         " points");
    if (shape[axis] == 0 || length == 0)
        fail<ShapeError>(operation, ": axis ", axis, " of shape ", shape, " gives a transform of 0 points");
    const double points = static_cast<double>(length);
    const double divisor = options.norm == fft::Norm::ortho                           ? local::sqrt(points)
                           : (options.norm == fft::Norm::backward) == kind.is_inverse ? points
                                                                                      : 1;
    return {axis, {length, kind.is_inverse, kind.is_real}, 1 / divisor};
}

inline Transforms transforms_of(const char* operation, const Shape& shape, Kind kind, const fft::Options& options) {
    Transforms transforms{shape};
    transforms.add(axis_transform(operation, shape, kind, options));
    return transforms;
}

/// `usual` is the number of axes by default, or 0 for all. The real transform is along the last of the axes.
WEFT_PLANNING inline Transforms transforms_of(const char* operation, const Shape& shape, Kind kind,
                                              const fft::AxesOptions& options, std::size_t usual) {
    Shape axes = options.axes;
    const std::size_t count = usual != 0 ? usual : !options.s.empty() ? options.s.size() : shape.size();
    for (std::size_t left = local::max<std::size_t>(count, 1); options.axes.empty() && left > 0; --left)
        axes.push_back(-static_cast<Index>(left));
    axes = normalize_axes(operation, axes, shape);
    if (!options.s.empty() && options.s.size() != axes.size())
        fail<ShapeError>(operation, ": the lengths ", options.s, " do not pair with the axes ", axes);
    Transforms transforms{shape};
    for (std::size_t turn = 0; turn < axes.size(); ++turn) {
        const std::size_t i = kind.is_real && kind.is_inverse ? turn : axes.size() - 1 - turn;
        fft::Options own{{}, axes[i], options.norm};
        if (!options.s.empty())
            own.n = options.s[i] == -1 ? shape[static_cast<std::size_t>(axes[i])] : options.s[i];
        transforms.add(axis_transform(operation, shape, {kind.is_inverse, kind.is_real && i + 1 == axes.size()}, own));
    }
    return transforms;
}

/// The precision in which an expression is transformed.
template <class E>
using precision_t =
    std::conditional_t<(influence_v<E> & (wide_integers | some_doubles | some_promoted)) != 0, double, float>;

template <bool IsInverse, bool IsReal, class E, class... Settings>
auto transformed(const char* operation, const E& x, const Settings&... settings) {
    static_assert(IsInverse || !IsReal || !Complex<element_t<E>>,
                  "weft: rfft takes real numbers; use fft, or take wf::real of the operand");
    using B = backend_t<E>;
    using T = precision_t<E>;
    using Operand = std::conditional_t<IsReal && !IsInverse, T, std::complex<T>>;
    using Result = std::conditional_t<IsReal && IsInverse, T, std::complex<T>>;
    const Transforms transforms = transforms_of(operation, x.shape(), {IsInverse, IsReal}, settings...);
    Source result;
    if constexpr (std::same_as<value_type_t<E>, Operand>)
        result = transform_source<T, B>(operation, transforms, precise(x));
    else
        result = transform_source<T, B>(operation, transforms, call_on<Cast<Operand>>(precise(x)));
    return Leaf<Result, B, true>({}, result.shape(), result);
}

} // namespace fourier
} // namespace WEFT_ABI
} // namespace weft::detail

namespace weft::fft {
inline namespace WEFT_ABI {

/// The transform along one axis: element k is the sum of `x[j] * exp(-2 pi i j k / n)`. It is lazy, and is
/// `std::complex<double>` for doubles and for 32 and 64-bit integers, and otherwise `std::complex<float>`. Like all
/// these functions, it throws ShapeError for a bad or an empty axis, and ValueError for a length below 1.
template <Expression E>
[[nodiscard]] auto fft(const E& x, const Options& options = {}) {
    return detail::fourier::transformed<false, false>("fft", x, options);
}

/// The inverse of `fft`.
template <Expression E>
[[nodiscard]] auto ifft(const E& x, const Options& options = {}) {
    return detail::fourier::transformed<true, false>("ifft", x, options);
}

/// The first `n / 2 + 1` elements of the transform of real numbers. The others are their conjugates.
template <Expression E>
[[nodiscard]] auto rfft(const E& x, const Options& options = {}) {
    return detail::fourier::transformed<false, true>("rfft", x, options);
}

/// The inverse of `rfft`. It ignores the imaginary parts that the spectrum of real numbers cannot have.
template <Expression E>
[[nodiscard]] auto irfft(const E& x, const Options& options = {}) {
    return detail::fourier::transformed<true, true>("irfft", x, options);
}

/// `fft` along the last two axes, or along the given ones.
template <Expression E>
[[nodiscard]] auto fft2(const E& x, const AxesOptions& options = {}) {
    return detail::fourier::transformed<false, false>("fft2", x, options, 2U);
}

/// The inverse of `fft2`.
template <Expression E>
[[nodiscard]] auto ifft2(const E& x, const AxesOptions& options = {}) {
    return detail::fourier::transformed<true, false>("ifft2", x, options, 2U);
}

/// `rfft` along the last of two axes, and `fft` along the other.
template <Expression E>
[[nodiscard]] auto rfft2(const E& x, const AxesOptions& options = {}) {
    return detail::fourier::transformed<false, true>("rfft2", x, options, 2U);
}

/// The inverse of `rfft2`.
template <Expression E>
[[nodiscard]] auto irfft2(const E& x, const AxesOptions& options = {}) {
    return detail::fourier::transformed<true, true>("irfft2", x, options, 2U);
}

/// `fft` along every axis, or along the given ones.
template <Expression E>
[[nodiscard]] auto fftn(const E& x, const AxesOptions& options = {}) {
    return detail::fourier::transformed<false, false>("fftn", x, options, 0U);
}

/// The inverse of `fftn`.
template <Expression E>
[[nodiscard]] auto ifftn(const E& x, const AxesOptions& options = {}) {
    return detail::fourier::transformed<true, false>("ifftn", x, options, 0U);
}

/// `rfft` along the last of the axes, and `fft` along the others.
template <Expression E>
[[nodiscard]] auto rfftn(const E& x, const AxesOptions& options = {}) {
    return detail::fourier::transformed<false, true>("rfftn", x, options, 0U);
}

/// The inverse of `rfftn`.
template <Expression E>
[[nodiscard]] auto irfftn(const E& x, const AxesOptions& options = {}) {
    return detail::fourier::transformed<true, true>("irfftn", x, options, 0U);
}

} // namespace WEFT_ABI
} // namespace weft::fft
