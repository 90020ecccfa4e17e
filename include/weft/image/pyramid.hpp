#pragma once

#include <weft/core/border.hpp>
#include <weft/core/concepts.hpp>
#include <weft/core/config.hpp>
#include <weft/core/local.hpp>
#include <weft/core/rounding.hpp>
#include <weft/core/tensor.hpp>
#include <weft/image/pyramid_step.hpp>
#include <weft/ops/cast.hpp>

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <type_traits>
#include <utility>
#include <vector>

namespace weft::detail {
inline namespace WEFT_ABI {

/// Holds the difference of two pixels.
template <class T>
using difference_t = std::conditional_t<Float<T>, arithmetic_t<T>, signed_t<(sizeof(T) == 1 ? 2 : 4)>>;

inline std::size_t checked_levels(const char* operation, Index levels) {
    if (levels < 1)
        fail<ValueError>(operation, ": needs at least 1 level, not ", levels);
    return static_cast<std::size_t>(levels);
}

/// Every fourth level is half of the one four before, and those between are rounded up from it.
inline Index orb_extent(Index extent, std::size_t level) {
    for (; level >= 4; level -= 4)
        extent = (extent + 1) / 2;
    return static_cast<Index>(local::ceil(static_cast<double>(extent) * std::exp2(-0.25 * static_cast<double>(level))));
}

} // namespace WEFT_ABI
} // namespace weft::detail

namespace weft::image {
inline namespace WEFT_ISA {

/// Images from the largest to the smallest. It is a value, as its tensors are.
template <detail::Element T, Backend B = Cpu>
class Pyramid {
public:
    using value_type = Tensor<T, B>;

    WEFT_TAGGED Pyramid() = default;
    WEFT_TAGGED explicit Pyramid(std::vector<Tensor<T, B>> levels) : levels_(std::move(levels)) {}

    /// The number of levels.
    WEFT_TAGGED [[nodiscard]] std::size_t size() const { return levels_.size(); }

    /// Throws ShapeError if there is no such level.
    WEFT_TAGGED [[nodiscard]] const Tensor<T, B>& operator[](std::size_t level) const {
        return levels_[checked(level)];
    }
    WEFT_TAGGED [[nodiscard]] Tensor<T, B>& operator[](std::size_t level) { return levels_[checked(level)]; }

    WEFT_TAGGED [[nodiscard]] const Tensor<T, B>* begin() const { return levels_.data(); }
    WEFT_TAGGED [[nodiscard]] const Tensor<T, B>* end() const { return begin() + size(); }
    WEFT_TAGGED [[nodiscard]] Tensor<T, B>* begin() { return levels_.data(); }
    WEFT_TAGGED [[nodiscard]] Tensor<T, B>* end() { return begin() + size(); }

private:
    WEFT_TAGGED [[nodiscard]] std::size_t checked(std::size_t level) const {
        if (level >= size())
            detail::fail<ShapeError>("Pyramid: there is no level ", level, " among ", size());
        return level;
    }

    std::vector<Tensor<T, B>> levels_;
};

/// The Laplacian pyramid of an image of `T`. Its levels are `int16` for `uint8`, `int32` for the other integers, and
/// `float` for `half`.
template <detail::Element T, Backend B = Cpu>
class LaplacianPyramid : public Pyramid<detail::difference_t<T>, B> {
public:
    using Pyramid<detail::difference_t<T>, B>::Pyramid;
};

/// The ratio between the sizes of neighbouring levels.
enum class PyramidScale : std::uint8_t {
    half, ///< each level is `pyr_down` of the one before
    orb   ///< four levels to an octave: the 5 x 5 Gaussian, then the nearest pixels
};

struct PyramidOptions {
    PyramidScale scale = PyramidScale::half;
    Border border = Border::mirror;
    Rounding rounding = Rounding::half_up;
    PyramidPhase phase = PyramidPhase::even; ///< for the half scale
};

} // namespace WEFT_ISA
inline namespace WEFT_ABI {

/// The image and `levels - 1` ever smaller ones, evaluated eagerly. Throws ValueError for fewer than 1 level.
template <Expression E, detail::Integer Levels>
[[nodiscard]] Pyramid<detail::element_t<E>, backend_t<E>> gaussian_pyramid(const E& image, Levels levels,
                                                                           const PyramidOptions& options = {}) {
    using T = detail::element_t<E>;
    using B = backend_t<E>;
    constexpr const char* name = "gaussian_pyramid";
    detail::check_image<T>(name, image.shape());
    std::vector<Tensor<T, B>> images(detail::checked_levels(name, detail::to_index(levels)));
    images[0] = image;
    for (std::size_t level = 1; level < images.size(); ++level) {
        const Tensor<T, B>& above = images[level - 1];
        if (options.scale == PyramidScale::half) {
            images[level] = pyr_down(above, {options.border, options.rounding, options.phase});
            continue;
        }
        const Shape size{detail::orb_extent(image.shape()[0], level), detail::orb_extent(image.shape()[1], level)};
        images[level] =
            detail::blur_at<T, B>(name, detail::as_source<B>(above), size, detail::filling_border(name, options.border),
                                  options.rounding, {detail::nearest_centres, detail::nearest_centres});
    }
    return Pyramid<T, B>(std::move(images));
}

/// Each level of the Gaussian pyramid less `pyr_up` of the next, and the last as it is; evaluated eagerly.
/// The options are for the way down only. Throws ValueError for fewer than 1 level, or for Border::valid.
template <Expression E, detail::Integer Levels>
[[nodiscard]] LaplacianPyramid<detail::element_t<E>, backend_t<E>>
laplacian_pyramid(const E& image, Levels levels, const PyrDownOptions& options = {}) {
    using T = detail::element_t<E>;
    using B = backend_t<E>;
    using D = detail::difference_t<T>;
    constexpr const char* name = "laplacian_pyramid";
    detail::check_image<T>(name, image.shape());
    detail::filling_border(name, options.border);
    std::vector<Tensor<D, B>> bands(detail::checked_levels(name, detail::to_index(levels)));
    Tensor<T, B> above = image;
    for (std::size_t level = 0; level + 1 < bands.size(); ++level) {
        Tensor<T, B> below = pyr_down(above, options);
        bands[level] = cast<D>(above) - cast<D>(pyr_up(below, above.shape()));
        above = std::move(below);
    }
    bands.back() = cast<D>(above);
    return LaplacianPyramid<T, B>(std::move(bands));
}

/// The image of a Laplacian pyramid: exactly, if it is of integers. Levels may have been changed, and then only the
/// result is saturated. Throws ShapeError if there are none, or if they no longer halve.
template <class T, class B>
[[nodiscard]] Tensor<T, B> reconstruct(const LaplacianPyramid<T, B>& pyramid) {
    using Sum = std::conditional_t<detail::Float<T>, T, detail::difference_t<T>>;
    constexpr const char* name = "reconstruct";
    if (pyramid.size() == 0)
        detail::fail<ShapeError>(name, ": the pyramid has no levels");
    for (const Tensor<detail::difference_t<T>, B>& level : pyramid)
        detail::check_image<T>(name, level.shape());
    Tensor<Sum, B> image = cast<Sum>(pyramid[pyramid.size() - 1]);
    for (std::size_t level = pyramid.size() - 1; level-- > 0;) {
        const Shape& shape = pyramid[level].shape();
        image = cast<Sum>(pyramid[level] + detail::double_image<Sum, B>(name, detail::as_source<B>(image), shape, {}));
    }
    return saturate_cast<T>(image);
}

} // namespace WEFT_ABI
} // namespace weft::image
