#pragma once

// Lens models. Each is a formula from a pixel of the result to a coordinate of the image, so no maps are stored.

#include <weft/core/border.hpp>
#include <weft/core/concepts.hpp>
#include <weft/core/config.hpp>
#include <weft/core/local.hpp>
#include <weft/image/host_numbers.hpp>
#include <weft/image/warp.hpp>
#include <weft/image/window.hpp>
#include <weft/ops/comparison.hpp>
#include <weft/ops/power.hpp>
#include <weft/ops/selection.hpp>
#include <weft/ops/trigonometric.hpp>

#include <array>
#include <cstddef>
#include <cstdint>

namespace weft::image {
inline namespace WEFT_ISA {

/// The intrinsics `{{fx, skew, cx}, {0, fy, cy}, {0, 0, 1}}`, as rows between braces or as an expression.
class CameraMatrix {
public:
    WEFT_TAGGED CameraMatrix() = default;
    WEFT_TAGGED CameraMatrix(detail::NumberRows rows) : numbers_(rows, "CameraMatrix"), is_given_(true) {}

    template <Expression E>
    WEFT_TAGGED CameraMatrix(const E& matrix) : numbers_(matrix), is_given_(true) {}

    /// Internal.
    WEFT_TAGGED [[nodiscard]] const detail::HostNumbers& numbers() const { return numbers_; }
    WEFT_TAGGED [[nodiscard]] bool is_given() const { return is_given_; }

private:
    detail::HostNumbers numbers_;
    bool is_given_ = false;
};

/// A lens's coefficients: numbers between braces, a container, or an expression.
using Distortion = FilterKernel;

/// The model that the distortion coefficients belong to.
enum class Lens : std::uint8_t {
    pinhole, ///< with the first 0, 4, 5, 8, 12 or 14 of k1, k2, p1, p2, k3, k4, k5, k6, s1, s2, s3, s4, tau x and tau y
    fisheye  ///< with k1, k2, k3 and k4
};

struct UndistortOptions {
    Lens lens = Lens::pinhole;
    CameraMatrix new_camera{};                             ///< of the result; the image's by default
    Shape size{};                                          ///< `{height, width}` of the result; the image's by default
    Interpolation interpolation = Interpolation::bilinear; ///< or `nearest`
    Border border = Border::constant(0);
};

} // namespace WEFT_ISA
} // namespace weft::image

namespace weft::detail {
inline namespace WEFT_ABI {

struct Intrinsics {
    double fx;
    double fy;
    double cx;
    double cy;
    double skew;
};

WEFT_PLANNING inline Intrinsics read_intrinsics(const char* what, const HostNumbers& matrix) {
    if (matrix.shape != Shape{3, 3})
        fail<ShapeError>("undistort: the ", what, " matrix must be (3, 3), not ", matrix.shape);
    const double* const m = matrix.values.data();
    for (int i = 0; i < 9; ++i) {
        if (!local::isfinite(static_cast<float>(m[i])))
            fail<ValueError>("undistort: the ", what, " matrix must be finite, but it has ", m[i]);
    }
    if (m[3] != 0 || m[6] != 0 || m[7] != 0 || m[8] != 1)
        fail<ValueError>("undistort: the ", what, " matrix must end in the rows (0, fy, cy) and (0, 0, 1), not (", m[3],
                         ", ", m[4], ", ", m[5], ") and (", m[6], ", ", m[7], ", ", m[8], ")");
    if (m[0] <= 0 || m[4] <= 0)
        fail<ValueError>("undistort: the focal lengths of the ", what, " must be positive, but they are ", m[0],
                         " and ", m[4]);
    return {m[0], m[4], m[2], m[5], m[1]};
}

using LensCoefficients = std::array<double, 14>;

WEFT_PLANNING inline LensCoefficients read_distortion(const HostNumbers& given, image::Lens lens) {
    const std::size_t count = given.values.size();
    const bool is_line = count == 0 || given.shape.size() == 1 ||
                         (given.shape.size() == 2 && (given.shape[0] == 1 || given.shape[1] == 1));
    const bool is_fisheye = lens == image::Lens::fisheye;
    if (!is_line ||
        (count != 4 && (is_fisheye || (count != 0 && count != 5 && count != 8 && count != 12 && count != 14))))
        fail<ShapeError>("undistort: the distortion must be a list of ", is_fisheye ? "4" : "0, 4, 5, 8, 12 or 14",
                         " coefficients, but its shape is ", given.shape);
    LensCoefficients all{};
    for (std::size_t i = 0; i < count; ++i) {
        all[i] = given.values[i];
        if (!local::isfinite(static_cast<float>(all[i])))
            fail<ValueError>("undistort: distortion coefficient ", i, " must be finite, but it is ", all[i]);
    }
    return all;
}

/// The homography from distorted rays to pixels, for a sensor that is tilted about its two axes. As in OpenCV, the
/// camera's skew plays no part.
WEFT_PLANNING inline std::array<double, 9> sensor_matrix(const Intrinsics& camera, double tau_x, double tau_y) {
    const double cos_x = __builtin_cos(tau_x);
    const double sin_x = __builtin_sin(tau_x);
    const double cos_y = __builtin_cos(tau_y);
    const double sin_y = __builtin_sin(tau_y);
    std::array<double, 9> m{cos_x, 0, 0, -sin_x * sin_y, cos_y, 0, sin_y, -cos_y * sin_x, cos_y * cos_x};
    for (std::size_t i = 0; i < 3; ++i) {
        m[i] = unfused(camera.fx * m[i]) + unfused(camera.cx * m[6 + i]);
        m[3 + i] = unfused(camera.fy * m[3 + i]) + unfused(camera.cy * m[6 + i]);
    }
    return m;
}

/// Applies `Model` to the ray through a pixel of the result.
template <class Model>
struct RayCoordinate {
    template <class V, class N, class... Rest>
    WEFT_INLINE V operator()(const V& column, const V& row, const N& cx, const N& cy, const N& x_step, const N& y_step,
                             const N& skew, const Rest&... rest) const {
        const V y = (row - cy) * y_step;
        return Model{}((column - cx - y * skew) * x_step, y, rest...);
    }
};

/// `Axis` is 0 for the column and 1 for the row. The CPU skips the terms that few calibrations have.
template <int Axis>
struct PinholeModel {
    template <class V, class N>
    WEFT_INLINE V operator()(const V& x, const V& y, const N& k1, const N& k2, const N& p1, const N& p2, const N& k3,
                             const N& k4, const N& k5, const N& k6, const N& s1, const N& s2, const N& s3, const N& s4,
                             const N& across, const N& down, const N& shift, const N& w_across, const N& w_down,
                             const N& w_shift) const {
        const V r2 = x * x + y * y;
        V radial = ((r2 * k3 + k2) * r2 + k1) * r2 + 1;
        if (may_be_set(derived_scalar(k4, k4.value != 0 || k5.value != 0 || k6.value != 0)))
            radial = radial / (((r2 * k6 + k5) * r2 + k4) * r2 + 1);
        // The tangential terms are (x, y) times one sum, plus the squared radius times (p2, p1).
        const V factor = radial + (y * p1 + x * p2) * 2;
        const auto distorted_x = [&] { return x * factor + ((r2 * s2 + s1) + p2) * r2; };
        const auto distorted_y = [&] { return y * factor + ((r2 * s4 + s3) + p1) * r2; };
        if (may_be_set(derived_scalar(w_across, w_across.value != 0 || w_down.value != 0)))
            return PerspectiveCoordinate{}(distorted_x(), distorted_y(), across, down, shift, w_across, w_down,
                                           w_shift);
        if constexpr (Axis == 0)
            return distorted_x() * across + shift;
        else
            return distorted_y() * down + shift;
    }
};

template <int Axis>
struct FisheyeModel {
    template <class V, class N>
    WEFT_INLINE V operator()(const V& x, const V& y, const N& k1, const N& k2, const N& k3, const N& k4, const N& focal,
                             const N& centre) const {
        const V radius = sqrt(x * x + y * y);
        const V angle = atan(radius);
        const V a2 = angle * angle;
        const V distorted = angle * ((((a2 * k4 + k3) * a2 + k2) * a2 + k1) * a2 + 1);
        return (Axis == 0 ? x : y) * where(radius == 0, 1, distorted / radius) * focal + centre;
    }
};

} // namespace WEFT_ABI
} // namespace weft::detail

namespace weft::image {
inline namespace WEFT_ABI {

/// The picture that a camera without distortion would have taken. The calibration is OpenCV's, and is read eagerly.
/// Throws ShapeError for a matrix that is not (3, 3) or a wrong number of coefficients, and ValueError for a value that
/// no calibration has.
template <Expression E>
[[nodiscard]] auto undistort(const E& image, const CameraMatrix& camera, const Distortion& distortion,
                             const UndistortOptions& options = {}) {
    constexpr const char* name = "undistort";
    detail::check_image<detail::element_t<E>>(name, image.shape());
    const detail::Intrinsics from = detail::read_intrinsics("camera", camera.numbers());
    const detail::Intrinsics to =
        options.new_camera.is_given() ? detail::read_intrinsics("new camera", options.new_camera.numbers()) : from;
    const detail::LensCoefficients k = detail::read_distortion(distortion.numbers(), options.lens);
    const Shape size = options.size.empty() ? image.shape() : options.size;
    const WarpOptions sampling{options.interpolation, options.border};
    const auto formula = [&]<class Model>(Model, auto... numbers) {
        return detail::coordinate_formula<detail::RayCoordinate<Model>>(name, to.cx, to.cy, 1 / to.fx, 1 / to.fy,
                                                                        to.skew, numbers...);
    };
    if (options.lens == Lens::fisheye)
        return detail::warp(name, image, size, {},
                            formula(detail::FisheyeModel<0>{}, k[0], k[1], k[2], k[3], from.fx, from.cx),
                            formula(detail::FisheyeModel<1>{}, k[0], k[1], k[2], k[3], from.fy, from.cy), sampling);
    const std::array<double, 9> m = detail::sensor_matrix(from, k[12], k[13]);
    const auto pinhole = [&](auto model, const double* row) {
        return formula(model, k[0], k[1], k[2], k[3], k[4], k[5], k[6], k[7], k[8], k[9], k[10], k[11], row[0], row[1],
                       row[2], m[6], m[7], m[8]);
    };
    return detail::warp(name, image, size, {}, pinhole(detail::PinholeModel<0>{}, m.data()),
                        pinhole(detail::PinholeModel<1>{}, m.data() + 3), sampling);
}

} // namespace WEFT_ABI
} // namespace weft::image
