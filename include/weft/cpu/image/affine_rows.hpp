#pragma once

// What the matrix of an affine warp tells about whole rows: which pixels see only the border, and whether the others
// are merely moved.

#include <weft/core/border.hpp>
#include <weft/core/config.hpp>
#include <weft/core/local.hpp>
#include <weft/cpu/image/word_image.hpp>
#include <weft/expr/image/sampling.hpp>

#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>

namespace weft::detail {
inline namespace WEFT_ABI {
namespace cpu {

class AffineRows {
public:
    WEFT_PLANNING AffineRows(const SamplingRule& sampling, const WordImage& image, const Shape& shape)
        : image_(&image), height_(shape[0]), width_(shape[1]), matrix_(sampling.affine) {
        // Within this, every whole coordinate is exact as a float.
        constexpr float reach = 0x1p22F;
        is_known_ = sampling.is_affine && static_cast<float>(local::max(height_, width_)) <= reach;
        for (const float number : matrix_)
            is_known_ = is_known_ && number >= -reach && number <= reach;
    }

    [[nodiscard]] bool is_shift() const {
        return is_known_ && matrix_[0] == 1 && matrix_[1] == 0 && matrix_[3] == 0 && matrix_[4] == 1 &&
               matrix_[2] == local::floor(matrix_[2]) && matrix_[5] == local::floor(matrix_[5]);
    }

    /// Writes a row of a shift.
    WEFT_PLANNING void copy_row(Index row, std::byte* to) const {
        const Index size = image_->pixel_bytes;
        const Index shift = static_cast<Index>(matrix_[2]);
        const Index y = row + static_cast<Index>(matrix_[5]);
        const bool is_constant = image_->mode == BorderMode::constant;
        if (is_constant && (y < 0 || y >= image_->height))
            return fill(to, {0, width_});
        const std::byte* const from = image_->data + resolve_border(image_->mode, y, image_->height) * image_->pitch;
        const Interval inner{local::clamp<Index>(-shift, 0, width_),
                             local::clamp<Index>(image_->width - shift, 0, width_)};
        if (inner.size() > 0)
            std::memcpy(to + inner.begin * size, from + (inner.begin + shift) * size,
                        static_cast<std::size_t>(inner.size() * size));
        for (const Interval border : {Interval{0, inner.begin}, Interval{inner.end, width_}}) {
            if (is_constant)
                fill(to, border);
            for (Index x = border.begin; !is_constant && x < border.end; ++x)
                std::memcpy(to + x * size, from + resolve_border(image_->mode, x + shift, image_->width) * size,
                            static_cast<std::size_t>(size));
        }
    }

    /// Whether every pixel of a box is certain to be the border's constant.
    [[nodiscard]] WEFT_PLANNING bool is_outside(Interval rows, Interval columns) const {
        bool result = false;
        for (std::size_t first = 0; is_known_ && image_->mode == BorderMode::constant && first < 6; first += 3) {
            double least = matrix_[first + 2];
            double most = least;
            double margin = 2 + 0x1p-20 * __builtin_fabs(least); // for the window, and the rounding of a coordinate
            for (std::size_t axis = 0; axis < 2; ++axis) {
                const Interval part = axis == 0 ? columns : rows;
                const double start = double{matrix_[first + axis]} * static_cast<double>(part.begin);
                const double end = double{matrix_[first + axis]} * static_cast<double>(part.end);
                least += local::min(start, end);
                most += local::max(start, end);
                margin += 0x1p-20 * __builtin_fabs(end);
            }
            result = result || most < -margin || least > (first == 0 ? image_->width : image_->height) + margin;
        }
        return result;
    }

    /// Writes the border's constant to some pixels of a row.
    [[gnu::noinline]] void fill(std::byte* row, Interval columns) const {
        const simd::Vector<std::uint64_t> constants = simd::splat(image_->constant);
        std::byte* to = row + columns.begin * image_->pixel_bytes;
        std::size_t bytes = static_cast<std::size_t>(columns.size() * image_->pixel_bytes);
        for (; bytes >= sizeof(constants); bytes -= sizeof(constants), to += sizeof(constants))
            simd::store(to, constants);
        std::memcpy(to, &constants, bytes);
    }

private:
    const WordImage* image_;
    Index height_;
    Index width_;
    std::array<float, 6> matrix_;
    bool is_known_;
};

} // namespace cpu
} // namespace WEFT_ABI
} // namespace weft::detail
