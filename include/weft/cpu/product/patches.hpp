#pragma once

// The patches of images as the rows of an implicit GEMM. There is no im2col buffer: a row is the address of a patch's
// first pixel, in the images themselves or in a padded, channels-last copy of the band of them that a task reads.

#include <weft/core/config.hpp>
#include <weft/core/local.hpp>
#include <weft/core/source.hpp>
#include <weft/cpu/product/driver.hpp>
#include <weft/cpu/runtime/memory.hpp>
#include <weft/expr/product/convolution.hpp>

#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>

namespace weft::detail {
inline namespace WEFT_ABI {
namespace cpu {

class Patches final : public LeftRows {
public:
    /// (N, H, W, C) in words. The memory need only be there once rows are located.
    Source images;

    /// The window takes `places` positions down and across, and beyond the images reads the word `padding`.
    /// If `copies`, the images may come with any strides, and otherwise with those that they have now.
    WEFT_PLANNING Patches(const Multiplier& code, const Source& words, const std::array<Slide, 2>& axes,
                          std::array<Index, 2> places, std::int32_t padding, bool copies)
        : images(words), code_(&code), axes_(axes), places_(places), padding_(padding), copies_(copies) {
        const Shape& shape = words.shape();
        for (std::size_t axis = 0; axis < 2; ++axis) {
            padded_[axis] = (places[axis] - 1) * axes[axis].stride + axes[axis].reach();
            copies_ = copies_ || axes[axis].before > 0 || padded_[axis] > shape[axis + 1];
        }
        copies_ = copies_ || (shape[3] > 1 && words.layout.strides()[3] != 1);
        const Shape strides =
            copies_ ? Layout({1, padded_[0], padded_[1], shape[3]}).strides() : words.layout.strides();
        for (std::size_t axis = 0; axis < 3; ++axis)
            pitches_[axis] = strides[axis] * code.size;
    }

    [[nodiscard]] Index line_pitch() const { return pitches_[1]; }
    [[nodiscard]] Index pixel_pitch() const { return pitches_[2]; }

    /// Lists the runs of a patch. The pixels of a line of it are one run if they follow each other.
    WEFT_PLANNING void describe_runs(Index groups) {
        const Index channels = images.shape()[3] / groups;
        const Index across = axes_[1].dilation * pixel_pitch();
        const Index joined = across == channels * code_->size ? axes_[1].taps : 1;
        length = joined * channels;
        group_bytes = channels * code_->size;
        for (Index y = 0; y < axes_[0].taps; ++y) {
            for (Index x = 0; x < axes_[1].taps; x += joined)
                offsets.push_back(y * axes_[0].dilation * line_pitch() + x * across);
        }
    }

    WEFT_PLANNING void reserve(Index rows, ScratchPlan& scratch) override {
        const Index lines = local::min(divide_up(rows - 1, places_[1]) + 1, images.shape()[0] * places_[0]);
        const Index spanned = local::min(divide_up(lines - 1, places_[0]) + 1, images.shape()[0]);
        const Index height =
            local::min((lines - 1) * axes_[0].stride + spanned * axes_[0].reach(), spanned * padded_[0]);
        band_ = scratch.reserve(copies_ ? height * line_pitch() + vector_bytes : 0);
    }

    void locate(Index /*matrix*/, Interval rows, std::byte* scratch, const std::byte** starts) const override {
        const Interval lines{rows.begin / places_[1], (rows.end - 1) / places_[1] + 1};
        const Index top = padded_line(lines.begin);
        if (copies_) {
            const Slide& across = axes_[1];
            const Interval pixels = lines.size() > 1
                                        ? Interval{0, padded_[1]}
                                        : Interval{rows.begin % places_[1] * across.stride,
                                                   (rows.end - 1) % places_[1] * across.stride + across.reach()};
            for (Index line = top; line < padded_line(lines.end - 1) + axes_[0].reach(); ++line)
                copy_line(scratch + band_ + (line - top) * line_pitch(), line, pixels);
        }
        for (Index line = lines.begin; line < lines.end; ++line) {
            const std::byte* const first = copies_ ? scratch + band_ + (padded_line(line) - top) * line_pitch()
                                                   : images.host_address() + line / places_[0] * pitches_[0] +
                                                         line % places_[0] * axes_[0].stride * line_pitch();
            const Index end = local::min(rows.end - line * places_[1], places_[1]);
            for (Index x = local::max<Index>(rows.begin - line * places_[1], 0); x < end; ++x)
                *starts++ = first + x * axes_[1].stride * pixel_pitch();
        }
    }

private:
    /// Where a line of patches starts, with the padded images one below the other.
    [[nodiscard]] Index padded_line(Index line) const {
        return line / places_[0] * padded_[0] + line % places_[0] * axes_[0].stride;
    }

    /// Padding is 0, or four equal bytes.
    void fill(std::byte* line, Interval pixels) const {
        if (pixels.size() > 0)
            std::memset(line + pixels.begin * pixel_pitch(), padding_ & 0xff,
                        static_cast<std::size_t>(pixels.size() * pixel_pitch()));
    }

    void copy_line(std::byte* to, Index line, Interval pixels) const {
        const Shape& shape = images.shape();
        const Shape& strides = images.layout.strides();
        const Index y = line % padded_[0] - axes_[0].before;
        const Interval inside{local::max(pixels.begin, axes_[1].before),
                              local::min(pixels.end, axes_[1].before + shape[2])};
        if (y < 0 || y >= shape[1] || inside.size() <= 0) {
            fill(to, pixels);
            return;
        }
        fill(to, {pixels.begin, inside.begin});
        fill(to, {inside.end, pixels.end});
        const Index offset =
            line / padded_[0] * strides[0] + y * strides[1] + (inside.begin - axes_[1].before) * strides[2];
        const bool is_one_run = strides[2] == shape[3] && (strides[3] == 1 || shape[3] == 1);
        code_->copy_plane(to + inside.begin * pixel_pitch(), images.host_address() + offset * code_->size,
                          is_one_run ? Span{} : Span{inside.size(), shape[3], strides[2]},
                          is_one_run ? Span{inside.size() * shape[3], 1, 1} : Span{shape[3], 1, strides[3]});
    }

    const Multiplier* code_;
    std::array<Slide, 2> axes_;
    std::array<Index, 2> places_;
    std::int32_t padding_;
    bool copies_;
    std::array<Index, 2> padded_{};  // the extents that the window covers
    std::array<Index, 3> pitches_{}; // of an image, a line and a pixel, where rows point
    Index band_ = 0;
};

} // namespace cpu
} // namespace WEFT_ABI
} // namespace weft::detail
