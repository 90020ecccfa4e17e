#pragma once

#include <weft/core/config.hpp>
#include <weft/core/tensor.hpp>
#include <weft/image/gaussian.hpp>
#include <weft/ops/slice.hpp>

#include <cstddef>
#include <utility>
#include <vector>

namespace weft::image::inline WEFT_ISA {

/// Images from the largest to the smallest.
template <class T, Backend B = Cpu>
class Pyramid {
public:
    using value_type = Tensor<T, B>;

    Pyramid() = default;
    explicit Pyramid(std::vector<Tensor<T, B>> levels) : levels_(std::move(levels)) {}

    [[nodiscard]] std::size_t size() const { return levels_.size(); }
    [[nodiscard]] const Tensor<T, B>& operator[](std::size_t level) const { return levels_[level]; }

private:
    std::vector<Tensor<T, B>> levels_;
};

/// Blurs with the 5 x 5 Gaussian and keeps the even rows and columns.
template <Expression E>
[[nodiscard]] auto pyr_down(const E& image) {
    return slice(gaussian_blur<5>(image), range(_, _, 2), range(_, _, 2));
}

/// The image, and then `levels - 1` ever smaller ones.
template <Expression E>
[[nodiscard]] auto gaussian_pyramid(const E& image, int levels) {
    using Level = Tensor<value_type_t<E>, detail::settled_t<backend_t<E>>>;
    if (levels < 1)
        detail::fail<ValueError>("gaussian_pyramid: needs at least 1 level, not ", levels);
    std::vector<Level> images;
    images.emplace_back(image);
    for (int level = 1; level < levels; ++level)
        images.push_back(Level(pyr_down(images.back())));
    return Pyramid(std::move(images));
}

} // namespace weft::image::inline WEFT_ISA
