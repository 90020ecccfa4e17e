#pragma once

// The patches of images as the rows of an implicit GEMM. There is no im2col buffer: a row is the address of a patch's
// first pixel, in the images themselves or in a padded, channels-last copy of the band of them that a task reads.

#include <weft/core/config.hpp>
#include <weft/core/local.hpp>
#include <weft/core/source.hpp>
#include <weft/cpu/product/byte_lines.hpp>
#include <weft/cpu/product/driver.hpp>
#include <weft/cpu/runtime/memory.hpp>
#include <weft/expr/product/convolution.hpp>

#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <optional>
#include <utility>

namespace weft::detail {
inline namespace WEFT_ABI {
namespace cpu {

class Patches final : public LeftRows {
public:
    /// How images of bytes become words. A run may end within a word, whose other bytes meet weights of 0.
    struct Bytes {
        ByteShift shift;
        std::int32_t padding; ///< four equal bytes
    };

    enum class Reading : std::uint8_t {
        usual,  ///< in the images, or in a copy if they need padding or converting
        copied, ///< always in a copy, where a register more may be read
        gapped  ///< in the images, and the taps in the padding are left out
    };

    /// Whether leaving out the taps in the padding pays, as it does for a wide dilation of a small image. Each line
    /// then ends in a short strip, which costs about three rows more.
    WEFT_PLANNING static bool suit_gaps(const ConvolutionNode& node, const Source& images) {
        if (node.axes[0].taps * node.axes[1].taps == 1 || images.shape()[3] / node.groups < 32 ||
            images.layout.strides()[3] != 1 || node.algorithm == ConvAlgorithm::gemm)
            return false;
        double share = 1;
        for (std::size_t axis = 0; axis < 2; ++axis) {
            const Index places = node.shape[axis + 1];
            Index rows = 0;
            for (Index tap = 0; tap < node.axes[axis].taps; ++tap) {
                const Index inside = places_inside(node.axes[axis], tap, images.shape()[axis + 1], places).size();
                rows += inside + (axis == 1 && inside > 0 ? 3 : 0);
            }
            share *= static_cast<double>(rows) / static_cast<double>(node.axes[axis].taps * places);
        }
        return share < 0.85;
    }

    /// The images are (N, H, W, C), and the window takes `places` positions down and across.
    WEFT_PLANNING Patches(const Multiplier& code, const Source& images, const std::array<Slide, 2>& axes,
                          std::array<Index, 2> places, Reading reading, const std::optional<Bytes>& bytes = {})
        : images_(&images), code_(&code), axes_(axes), places_(places), bytes_(bytes),
          size_(bytes ? ByteShift::element_size : code.size) {
        const Shape& shape = images.shape();
        are_copies = reading == Reading::copied;
        has_gaps = reading == Reading::gapped;
        for (std::size_t axis = 0; axis < 2; ++axis) {
            padded_[axis] = (places[axis] - 1) * axes[axis].stride + axes[axis].reach();
            are_copies = are_copies || (!has_gaps && (axes[axis].before > 0 || padded_[axis] > shape[axis + 1]));
        }
        are_copies = are_copies || (shape[3] > 1 && images.layout.strides()[3] != 1) ||
                     (bytes && !bytes->shift.changes_nothing());
        const Shape strides =
            are_copies ? Layout({1, padded_[0], padded_[1], shape[3]}).strides() : images.layout.strides();
        for (std::size_t axis = 0; axis < 3; ++axis)
            pitches_[axis] = strides[axis] * size_;
        are_pixels_ = images.layout.dense_size() >= 0 && (bytes || !are_copies);
        for (std::size_t axis = 0; axis < 2; ++axis)
            are_pixels_ = are_pixels_ && axes[axis].taps * axes[axis].stride == 1 && axes[axis].before == 0 &&
                          places[axis] == shape[axis + 1];
        pitches_[2] = are_pixels_ ? shape[3] * size_ : pitches_[2];
    }

    [[nodiscard]] Index line_pitch() const { return pitches_[1]; }
    [[nodiscard]] Index pixel_pitch() const { return pitches_[2]; }

    /// Lists the runs of a patch. The pixels of a line of it are one run if they follow each other.
    WEFT_PLANNING void describe_runs(Index groups) {
        const Index across = axes_[1].dilation * pixel_pitch();
        group_bytes = images_->shape()[3] / groups * size_;
        const Index joined = across == group_bytes && !has_gaps ? axes_[1].taps : 1;
        length = divide_up(joined * group_bytes, code_->size);
        const Index corner = has_gaps ? axes_[0].before * line_pitch() + axes_[1].before * pixel_pitch() : 0;
        for (Index y = 0; y < axes_[0].taps; ++y) {
            for (Index x = 0; x < axes_[1].taps; x += joined)
                offsets.push_back(y * axes_[0].dilation * line_pitch() + x * across - corner);
        }
    }

    WEFT_PLANNING void reserve(Index rows, ScratchPlan& scratch) override {
        const Index lines = local::min(divide_up(rows - 1, places_[1]) + 1, images_->shape()[0] * places_[0]);
        const Index spanned = local::min(divide_up(lines - 1, places_[0]) + 1, images_->shape()[0]);
        const Index height =
            local::min((lines - 1) * axes_[0].stride + spanned * axes_[0].reach(), spanned * padded_[0]);
        band_ = scratch.reserve(are_copies ? height * line_pitch() + vector_bytes : 0);
        gathered_ = scratch.reserve(are_copies && bytes_ && !has_dense_lines() ? line_pitch() : 0);
    }

    void locate(Index /*matrix*/, Interval rows, std::byte* scratch, const std::byte** starts) const override {
        const Index step = axes_[1].stride * pixel_pitch();
        if (are_pixels_) {
            const std::byte* first = images_->host_address() + rows.begin * images_->shape()[3] * (bytes_ ? 1 : size_);
            if (bytes_ && are_copies)
                bytes_->shift.convert(scratch + band_, std::exchange(first, scratch + band_),
                                      rows.size() * images_->shape()[3]);
            list_addresses(starts, first, step, rows.size());
            return;
        }
        // A line of patches, as its image and its place in that.
        Index item = rows.begin / places_[1] / places_[0];
        Index y = rows.begin / places_[1] % places_[0];
        Index x = rows.begin % places_[1];
        const Index top = item * padded_[0] + y * axes_[0].stride;
        const Interval pixels =
            x + rows.size() > places_[1]
                ? Interval{0, padded_[1]}
                : Interval{x * axes_[1].stride, (x + rows.size() - 1) * axes_[1].stride + axes_[1].reach()};
        // The padded images lie one below the other, and so many lines of the band have been seen to.
        for (Index copied = 0; rows.size() > 0; x = 0) {
            const Index line = item * padded_[0] + y * axes_[0].stride - top;
            for (copied = local::max(copied, line); are_copies && copied < line + axes_[0].reach(); ++copied)
                copy_line(scratch + band_ + copied * line_pitch(), item,
                          y * axes_[0].stride + copied - line - axes_[0].before, pixels, scratch);
            const std::byte* const first =
                are_copies ? scratch + band_ + line * line_pitch()
                           : images_->host_address() + item * pitches_[0] + y * axes_[0].stride * line_pitch();
            const Index count = local::min(rows.size(), places_[1] - x);
            list_addresses(starts, first + x * step, step, count);
            starts += count;
            rows.begin += count;
            y = y + 1 < places_[0] ? y + 1 : 0;
            item += y == 0 ? 1 : 0;
        }
    }

    [[nodiscard]] Interval rows_with(Index run, Interval rows) const override {
        const Interval ys = places_inside(axes_[0], run / axes_[1].taps, images_->shape()[1], places_[0]);
        const Interval xs = places_inside(axes_[1], run % axes_[1].taps, images_->shape()[2], places_[1]);
        for (Index line = rows.begin / places_[1]; line * places_[1] < rows.end; ++line) {
            const Index y = line % places_[0];
            const Interval own{local::max(rows.begin, line * places_[1] + xs.begin),
                               local::min(rows.end, line * places_[1] + xs.end)};
            if (y >= ys.begin && y < ys.end && own.size() > 0)
                return own;
        }
        return {};
    }

private:
    /// The places of a window at which one of its taps lies inside an axis.
    static Interval places_inside(const Slide& axis, Index tap, Index extent, Index places) {
        const auto reaching = [&](Index position) {
            const Index distance = position + axis.before - tap * axis.dilation;
            return distance <= 0 ? 0 : local::min(divide_up(distance, axis.stride), places);
        };
        return {reaching(0), reaching(extent)};
    }

    [[nodiscard]] bool has_dense_lines() const {
        const Shape& strides = images_->layout.strides();
        return strides[2] == images_->shape()[3] && (strides[3] == 1 || images_->shape()[3] == 1);
    }

    void fill(std::byte* line, Interval pixels) const {
        if (pixels.size() > 0)
            std::memset(line + pixels.begin * pixel_pitch(), bytes_ ? bytes_->padding & 0xff : 0,
                        static_cast<std::size_t>(pixels.size() * pixel_pitch()));
    }

    void copy_line(std::byte* to, Index item, Index y, Interval pixels, std::byte* scratch) const {
        const Shape& shape = images_->shape();
        const Shape& strides = images_->layout.strides();
        const Interval inside{local::max(pixels.begin, axes_[1].before),
                              local::min(pixels.end, axes_[1].before + shape[2])};
        if (y < 0 || y >= shape[1] || inside.size() <= 0) {
            fill(to, pixels);
            return;
        }
        fill(to, {pixels.begin, inside.begin});
        fill(to, {inside.end, pixels.end});
        const Index offset = item * strides[0] + y * strides[1] + (inside.begin - axes_[1].before) * strides[2];
        to += inside.begin * pixel_pitch();
        const std::byte* from = images_->host_address() + offset * (bytes_ ? 1 : size_);
        const Index count = inside.size() * shape[3];
        if (!has_dense_lines()) {
            (bytes_ ? &copy_plane<1> : code_->copy_plane)(bytes_ ? scratch + gathered_ : to, from,
                                                          {inside.size(), shape[3], strides[2]},
                                                          {shape[3], 1, strides[3]});
            from = scratch + gathered_;
        } else if (!bytes_) {
            std::memcpy(to, from, static_cast<std::size_t>(count * size_));
        }
        if (bytes_)
            bytes_->shift.convert(to, from, count);
    }

    const Source* images_;
    const Multiplier* code_;
    std::array<Slide, 2> axes_;
    std::array<Index, 2> places_;
    std::optional<Bytes> bytes_;
    Index size_;                     // of an element where rows point
    std::array<Index, 2> padded_{};  // the extents that the window covers
    std::array<Index, 3> pitches_{}; // of an image, a line and a pixel, where rows point
    bool are_pixels_ = false;        // the patches are single pixels, all of them and side by side
    Index band_ = 0;
    Index gathered_ = 0; // a line of bytes that are not yet converted
};

} // namespace cpu
} // namespace WEFT_ABI
} // namespace weft::detail
