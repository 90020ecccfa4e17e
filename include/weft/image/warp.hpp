#pragma once

#include <weft/core/border.hpp>
#include <weft/core/concepts.hpp>
#include <weft/core/config.hpp>
#include <weft/core/rounding.hpp>
#include <weft/core/tensor.hpp>
#include <weft/expr/image/sampling.hpp>
#include <weft/expr/transfer.hpp>
#include <weft/image/host_numbers.hpp>
#include <weft/image/interpolation.hpp>
#include <weft/ops/cast.hpp>
#include <weft/ops/round_by_rule.hpp>

#include <algorithm>
#include <array>
#include <concepts>
#include <cstddef>
#include <utility>

namespace weft::image {
inline namespace WEFT_ISA {

/// `rounding = Rounding::toward_zero` and `floor = true` give the Arm Compute Library's results.
struct RemapOptions {
    Interpolation interpolation = Interpolation::bilinear; ///< or `nearest`
    Border border = Border::constant(0);
    Rounding rounding = Rounding::half_even; ///< of bilinear values, for integer images
    bool floor = false;                      ///< `nearest` rounds coordinates down, instead of half to even
};

/// As RemapOptions.
struct WarpOptions {
    Interpolation interpolation = Interpolation::bilinear;
    Border border = Border::constant(0);
    bool inverse = false; ///< the matrix maps the result to the image
    Rounding rounding = Rounding::half_even;
    bool floor = false;
};

} // namespace WEFT_ISA
} // namespace weft::image

namespace weft::detail {
inline namespace WEFT_ABI {

template <class T>
struct NearestSampling {
    using Pixel = T;
    static constexpr std::size_t side = 1;

    bool floors;

    template <class V>
    [[nodiscard]] WEFT_INLINE V cell(const V& coordinate) const {
        return floors ? primitive<Op::floor, float>(coordinate) : primitive<Op::round_even, float>(coordinate);
    }

    template <class S, class V>
    WEFT_INLINE static S blend(const std::array<S, 1>& taps, const V& /*du*/, const V& /*dv*/) {
        return taps[0];
    }
};

template <class T>
struct BilinearSampling {
    using Pixel = T;
    static constexpr std::size_t side = 2;

    Rounding rounding;

    template <class V>
    WEFT_INLINE static V cell(const V& coordinate) {
        return primitive<Op::floor, float>(coordinate);
    }

    template <class S, class V>
    [[nodiscard]] WEFT_INLINE S blend(const std::array<S, 4>& taps, const V& du, const V& dv) const {
        using F = common_t<S, V>;
        const auto top = mix(convert<F>(taps[0]), convert<F>(taps[1]), convert<F>(du));
        const auto bottom = mix(convert<F>(taps[2]), convert<F>(taps[3]), convert<F>(du));
        if constexpr (Float<T>)
            return mix(top, bottom, convert<F>(dv));
        else
            return nearby_int(mix(top, bottom, dv), static_cast<int>(rounding));
    }

private:
    /// It never leaves the range of its ends. Floats are guarded so that an infinity or a NaN spreads no further than
    /// its weight does.
    template <class V>
    WEFT_INLINE static V mix(const V& a, const V& b, const V& fraction) {
        const V mixed = a + fraction * (b - a);
        if constexpr (Float<T>)
            return choose<element_t<V>>(fraction == 0, a, choose<element_t<V>>(is_nan(mixed), a + b, mixed));
        else
            return mixed;
    }
};

/// The 3 x 3 matrix from the result to the image. As in OpenCV, a singular matrix has an inverse of zeros.
WEFT_PLANNING inline std::array<double, 9> backward_matrix(const char* operation, const HostNumbers& matrix, Index rows,
                                                           bool is_inverse) {
    if (matrix.shape != Shape{rows, 3})
        fail<ShapeError>(operation, ": the matrix must be ", Shape{rows, 3}, ", not ", matrix.shape);
    std::array<double, 9> given{0, 0, 0, 0, 0, 0, 0, 0, 1};
    std::copy(matrix.values.begin(), matrix.values.end(), given.begin());
    if (is_inverse)
        return given;
    const auto at = [&](std::size_t row, std::size_t column) { return given[row % 3 * 3 + column % 3]; };
    const auto cofactor = [&](std::size_t row, std::size_t column) {
        return unfused(at(row + 1, column + 1) * at(row + 2, column + 2)) -
               unfused(at(row + 1, column + 2) * at(row + 2, column + 1));
    };
    double determinant = 0;
    for (std::size_t column = 0; column < 3; ++column)
        determinant += unfused(at(0, column) * cofactor(0, column));
    std::array<double, 9> inverse{};
    for (std::size_t i = 0; i < inverse.size() && determinant != 0; ++i)
        inverse[i] = cofactor(i % 3, i / 3) / determinant;
    return inverse;
}

struct AffineCoordinate {
    template <class V, class N>
    WEFT_INLINE V operator()(const V& x, const V& y, const N& across, const N& down, const N& shift) const {
        return x * across + (y * down + shift);
    }
};

struct PerspectiveCoordinate {
    template <class V, class N, class... Divisor>
    WEFT_INLINE V operator()(const V& x, const V& y, const N& across, const N& down, const N& shift,
                             const Divisor&... divisor) const {
        return AffineCoordinate{}(x, y, across, down, shift) / AffineCoordinate{}(x, y, divisor...);
    }
};

template <class F, class... Numbers>
auto coordinate_formula(const char* operation, Numbers... numbers) {
    return make_call<F>(operation, Input<float>{}, Input<float>{}, Scalar<float>{static_cast<float>(numbers)}...);
}

/// The first input is the image. `coordinates` is as in SamplingRule, and comes from `matrix` if that is not null.
template <class T, class B>
Leaf<T, B, true> sample_image(const char* operation, List<Source> inputs, const Shape& shape,
                              const std::shared_ptr<const Program>& coordinates, const image::RemapOptions& options,
                              const std::array<double, 9>* matrix = nullptr) {
    const BorderRule border = filling_border(operation, options.border);
    SamplingRule sampling{border.mode, border_element(operation, border, dtype_of<T>), coordinates};
    sampling.is_affine =
        matrix != nullptr && (*matrix)[6] == 0 && (*matrix)[7] == 0 && static_cast<float>((*matrix)[8]) == 1;
    for (std::size_t i = 0; sampling.is_affine && i < sampling.affine.size(); ++i)
        sampling.affine[i] = static_cast<float>((*matrix)[i]);
    if (options.interpolation == image::Interpolation::nearest)
        return make_sampling<B>(operation, NearestSampling<T>{options.floor}, sampling, shape, std::move(inputs));
    if (options.interpolation != image::Interpolation::bilinear)
        fail<ValueError>(operation, ": the interpolation must be nearest or bilinear");
    return make_sampling<B>(operation, BilinearSampling<T>{options.rounding}, sampling, shape, std::move(inputs));
}

/// `matrix` is that of the formulas, or zeros if they have none.
template <class E, class U, class V>
auto warp(const char* operation, const E& image, const Shape& size, const std::array<double, 9>& matrix, const U& u,
          const V& v, const image::WarpOptions& options) {
    using T = element_t<E>;
    using B = backend_t<E>;
    check_image<T>(operation, image.shape());
    List<Source> inputs;
    inputs.push_back(as_stored_source<B>(image));
    return sample_image<T, B>(operation, std::move(inputs), with_chosen_size(operation, image.shape(), size),
                              compile_coordinates<B>(u, v),
                              {options.interpolation, options.border, options.rounding, options.floor}, &matrix);
}

template <class B, class E>
Source coordinate_source(const E& map, const Shape& size) {
    require_real<element_t<E>>();
    Source source;
    if constexpr (std::same_as<element_t<E>, float>)
        source = as_stored_source<B>(map);
    else
        source = as_stored_source<B>(weft::cast<float>(map));
    source.layout = source.layout.broadcast(size);
    return source;
}

} // namespace WEFT_ABI
} // namespace weft::detail

namespace weft::image {
inline namespace WEFT_ABI {

/// Pixel (y, x) of the result is the image at column `map_x(y, x)` and row `map_y(y, x)`. The maps are taken as floats,
/// and broadcast together to the result's height and width. NaN is outside the image.
/// Throws ValueError for Border::valid, or an interpolation other than `nearest` and `bilinear`.
template <Expression E, Expression X, Expression Y>
[[nodiscard]] auto remap(const E& image, const X& map_x, const Y& map_y, const RemapOptions& options = {}) {
    using T = detail::element_t<E>;
    using B = detail::settled_t<detail::shared_backend_t<detail::AnyBackend, E, X, Y>>;
    detail::check_image<T>("remap", image.shape());
    const Shape size = detail::broadcast_shapes("remap", map_x.shape(), map_y.shape());
    if (size.size() != 2)
        detail::fail<ShapeError>("remap: the maps must be (H, W), but they are ", map_x.shape(), " and ",
                                 map_y.shape());
    detail::List<detail::Source> inputs;
    inputs.push_back(detail::as_stored_source<B>(image));
    inputs.push_back(detail::coordinate_source<B>(map_x, size));
    inputs.push_back(detail::coordinate_source<B>(map_y, size));
    return detail::sample_image<T, B>("remap", std::move(inputs), detail::with_size("remap", image.shape(), size), {},
                                      options);
}

/// Moves the point (x, y) of the image to `matrix * (x, y, 1)` in a result of `{height, width}`. The matrix is (2, 3),
/// as a tensor or as braces, and is read eagerly. Throws as `remap` does, and ShapeError for another matrix.
template <Expression E>
[[nodiscard]] auto warp_affine(const E& image, const detail::HostNumbers& matrix, const Shape& size,
                               const WarpOptions& options = {}) {
    using F = detail::AffineCoordinate;
    constexpr const char* name = "warp_affine";
    const std::array<double, 9> m = detail::backward_matrix(name, matrix, 2, options.inverse);
    return detail::warp(name, image, size, m, detail::coordinate_formula<F>(name, m[0], m[1], m[2]),
                        detail::coordinate_formula<F>(name, m[3], m[4], m[5]), options);
}

/// As `warp_affine`, with a (3, 3) matrix: (x, y) moves to (p / w, q / w), where `(p, q, w) = matrix * (x, y, 1)`.
template <Expression E>
[[nodiscard]] auto warp_perspective(const E& image, const detail::HostNumbers& matrix, const Shape& size,
                                    const WarpOptions& options = {}) {
    using F = detail::PerspectiveCoordinate;
    constexpr const char* name = "warp_perspective";
    const std::array<double, 9> m = detail::backward_matrix(name, matrix, 3, options.inverse);
    return detail::warp(name, image, size, m, detail::coordinate_formula<F>(name, m[0], m[1], m[2], m[6], m[7], m[8]),
                        detail::coordinate_formula<F>(name, m[3], m[4], m[5], m[6], m[7], m[8]), options);
}

} // namespace WEFT_ABI
} // namespace weft::image
