#pragma once

// The stage that runs a kernel on windows at scattered points, for a warp that reads its results.

#include <weft/core/config.hpp>
#include <weft/core/list.hpp>
#include <weft/core/recycling.hpp>
#include <weft/cpu/image/formula_rows.hpp>
#include <weft/cpu/image/stage.hpp>
#include <weft/cpu/image/stored_points.hpp>

#include <cstddef>
#include <cstdint>

namespace weft::detail {
inline namespace WEFT_ABI {
namespace cpu {

/// A window of a stencil's results needs a wider one of its inputs: a whole window for each of its rows and columns.
class FormulaPoints final : public PointSupplier {
public:
    WEFT_PLANNING FormulaPoints(StageMaker& maker, const PixelStage& stage, Index side)
        : stage_(&stage), formula_(maker, stage, side * side * PointWindows::most), side_(side),
          positions_(maker.scratch.reserve(4 * (formula_.width + 1) * 2 * side * PointWindows::most)) {
        for (const PixelImage& image : stage.images) {
            const Index own = side * (image.has_taps ? formula_.width : 1);
            const Index bytes = image.channels * own * own * static_cast<Index>(size_of(image.type));
            images_.push_back({make_points(maker, image, own), own, maker.scratch.reserve(bytes * PointWindows::most)});
        }
    }

    void write(const PointWindows& windows, std::byte* to, std::byte* scratch) const override {
        read_images(windows, scratch);
        // Without a window, all the taps are one run.
        const Index runs = formula_.width == 1 ? 1 : side_ * side_;
        std::byte** const ports = reinterpret_cast<std::byte**>(scratch + formula_.ports);
        for (Index call = 0; call < formula_.calls; ++call) {
            for (Index run = 0; run < runs; ++run) {
                std::byte** port = ports;
                for (const PixelInput& input : stage_->inputs)
                    port = point_at_taps(port, input, call, run, windows.count, scratch);
                for (Index result = 0; result < formula_.results; ++result)
                    *port++ = to + ((call + result) * side_ * side_ + run) * windows.count * formula_.size;
                formula_.kernel->loop(*formula_.kernel, ports, side_ * side_ / runs * windows.count);
            }
        }
    }

private:
    struct Image {
        SharedPoints stage;
        Index side;
        Index buffer;
    };

    void read_images(const PointWindows& windows, std::byte* scratch) const {
        PointWindows starts = windows;
        PointWindows taps = windows;
        if (formula_.width != 1) {
            const Index run = side_ * windows.count;
            std::int32_t* const first = reinterpret_cast<std::int32_t*>(scratch + positions_);
            std::int32_t* const second = first + (formula_.width + 1) * run;
            widen(windows.rows, windows.count, stage_->height, first);
            widen(windows.columns, windows.count, stage_->width, second);
            starts = {first, second, windows.count};
            taps = {first + run, second + run, windows.count};
        }
        for (const Image& image : images_)
            image.stage->write(image.side == side_ ? starts : taps, scratch + image.buffer, scratch);
    }

    /// Writes where the stencil's windows start, and then the positions of their taps, as (side, width, count).
    void widen(const std::int32_t* from, Index count, Index extent, std::int32_t* to) const {
        using Ints = simd::Vector<std::int32_t>;
        const std::int32_t margin = static_cast<std::int32_t>(stage_->margin());
        const Ints last = simd::splat(static_cast<std::int32_t>(extent) - 2 * margin - 1);
        const Index width = formula_.width;
        const Index side = side_;
        for (Index i = 0; i < side; ++i) {
            for (Index at = 0; at < count; at += Index{simd::lane_count<Ints>}) {
                Ints start = simd::load<Ints>(reinterpret_cast<const std::byte*>(from + i * count + at)) - margin;
                start = start < 0 ? Ints{} : start < last ? start : last;
                simd::store(reinterpret_cast<std::byte*>(to + i * count + at), start);
                for (Index tap = 0; tap < width; ++tap, start += 1)
                    simd::store(reinterpret_cast<std::byte*>(to + (side + i * width + tap) * count + at), start);
            }
        }
    }

    std::byte** point_at_taps(std::byte** port, const PixelInput& input, Index call, Index run, Index count,
                              std::byte* scratch) const {
        const Image& image = images_[input.image];
        const Index taps = image.side / side_;
        const Index bytes = count * static_cast<Index>(size_of(stage_->images[input.image].type));
        const Index first =
            ((input.channel + call * input.step) * image.side + run / side_ * taps) * image.side + run % side_ * taps;
        for (Index i = 0; i < taps; ++i) {
            for (Index j = 0; j < taps; ++j)
                *port++ = scratch + image.buffer + (first + i * image.side + j) * bytes;
        }
        return port;
    }

    const PixelStage* stage_;
    StageKernel formula_;
    Index side_;
    Index positions_;
    List<Image> images_;
};

inline SharedPoints make_points(StageMaker& maker, const PixelImage& image, Index side) {
    if (image.is_fused())
        return make_recycled<const FormulaPoints>(maker, maker.plan->stages()[image.stage], side);
    return make_recycled<const StoredPoints>(image, side);
}

} // namespace cpu
} // namespace WEFT_ABI
} // namespace weft::detail
