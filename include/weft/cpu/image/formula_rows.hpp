#pragma once

// The stage that runs a kernel on rows: once for a node with channels, and on each channel in turn for a map or a
// stencil.

#include <weft/core/border.hpp>
#include <weft/core/config.hpp>
#include <weft/core/list.hpp>
#include <weft/core/local.hpp>
#include <weft/cpu/image/stage.hpp>
#include <weft/cpu/kernel/map.hpp>
#include <weft/expr/image/pixel_plan.hpp>

#include <cstddef>
#include <cstdint>
#include <cstring>

namespace weft::detail {
inline namespace WEFT_ABI {
namespace cpu {

/// What a stage knows of its kernel.
struct StageKernel {
    const Kernel* kernel;
    Index calls;   ///< for a pixel
    Index results; ///< of a call
    Index size;    ///< of a result
    Index height;  ///< of the window
    Index width;
    Index ports = 0;     ///< the place in the scratch for their addresses or planes
    List<Index> steps{}; ///< the size of an element of each port

    WEFT_PLANNING StageKernel(StageMaker& maker, const PixelStage& stage, Index pixels)
        : kernel(&kernel_of(*stage.step)), calls(stage.node == nullptr ? stage.channels : 1),
          results(stage.channels / calls), size(static_cast<Index>(size_of(stage.type))),
          height(2 * stage.step->radius(0) + 1), width(2 * stage.step->radius(1) + 1) {
        for (const PixelInput& input : stage.inputs) {
            const PixelImage& image = stage.images[input.image];
            for (Index tap = 0; tap < (image.has_taps ? height * width : 1); ++tap)
                steps.push_back(static_cast<Index>(size_of(image.type)));
        }
        for (Index result = 0; result < results; ++result)
            steps.push_back(size);
        for (const Index step : steps)
            maker.work += calls * pixels * step;
        maker.work += calls * pixels * kernel->work;
        ports = maker.scratch.reserve(static_cast<Index>(steps.size() * sizeof(Plane)));
    }
};

/// Whether a formula can write interleaved channels: it merges its results, or it treats every channel alike and its
/// images come interleaved too.
WEFT_PLANNING inline bool can_interleave(const PixelPlan& plan, const PixelStage& stage) {
    if (stage.node != nullptr)
        return stage.work() == PixelWork::formula && kernel_of(*stage.step).merging_loop != nullptr;
    bool can = stage.channels > 1;
    for (const PixelInput& input : stage.inputs) {
        const PixelImage& image = stage.images[input.image];
        can = can && input.channel == 0 && input.step == 1 && image.channels == stage.channels &&
              (image.is_fused() ? image.width == plan.stages()[image.stage].width
                                : image.source != nullptr && image.has_whole_pixels());
    }
    for (const PixelImage& image : stage.images)
        can = can && (!image.is_fused() || can_interleave(plan, plan.stages()[image.stage]));
    return can;
}

class FormulaRows final : public RowSupplier {
public:
    /// Only whole rows may be interleaved.
    WEFT_PLANNING FormulaRows(StageMaker& maker, const PixelStage& stage, Columns columns, bool may_interleave)
        : stage_(&stage), formula_(maker, stage, columns.count), loop_(formula_.kernel->loop), margin_(stage.margin()),
          edge_(columns.list == nullptr ? margin_ : 0), count_(columns.count - 2 * edge_),
          tap_step_(columns.list == nullptr ? 1 : round_up(columns.count, pack_room)) {
        is_interleaved = may_interleave && can_interleave(*maker.plan, stage);
        const bool reads_pixels = is_interleaved && stage.node == nullptr;
        if (reads_pixels) {
            formula_.calls = 1;
            count_ *= stage.channels;
            tap_step_ = stage.channels;
        } else if (is_interleaved) {
            loop_ = formula_.kernel->merging_loop;
            formula_.steps.truncate(formula_.steps.size() - static_cast<std::size_t>(formula_.results));
            formula_.steps.push_back(formula_.results * formula_.size);
        }
        has_planes_ = !is_interleaved && !stage.step->is_stencil() && stage.step->program != nullptr;
        // Scattered columns are listed once for each column of the window.
        List<std::int32_t> list;
        for (Index i = 0; columns.list != nullptr && i < (formula_.width - 1) * tap_step_ + count_; ++i) {
            const Index column = columns[local::min(i % tap_step_, count_ - 1)];
            list.push_back(static_cast<std::int32_t>(window_start(column, stage.width) + i / tap_step_));
        }
        const BorderRule& border = stage.step->border;
        has_blocks = &stage == &maker.plan->root() && formula_.kernel->block_loop != nullptr && formula_.calls == 1 &&
                     stage.has_border() && border.mode != BorderMode::constant && border.mode != BorderMode::wrap &&
                     count_ >= formula_.kernel->lanes;
        for (const PixelImage& image : stage.images) {
            const Index dense = image.has_taps ? image.width : count_;
            const Index listed = image.has_taps ? static_cast<Index>(list.size()) : count_;
            RowReader::Padding padding;
            if (stage.has_border() && image.has_taps)
                padding = {formula_.width / 2, border.mode, border_element("stencil", border, image.type)};
            padding.is_overrun = count_ < pack_room;
            readers_.push_back(
                {maker, image,
                 repeats(image) ? Columns{nullptr, pack_room}
                                : Columns{list.begin(), columns.list == nullptr ? dense : listed},
                 has_blocks ? block_height : formula_.height + (padding.mode == BorderMode::constant ? 1 : 0), padding,
                 reads_pixels ? Interleaving::wanted : Interleaving::never});
        }
        lines_ = maker.scratch.reserve(static_cast<Index>(readers_.size() * sizeof(PixelLine)) * formula_.height);
    }

    void expect(Index row) const override {
        for (std::size_t number = 0; !stage_->has_border() && number < readers_.size(); ++number) {
            for (Index i = 0; i < (stage_->images[number].has_taps ? formula_.height : 1); ++i)
                readers_[number].expect(window_start(row, stage_->height) + i);
        }
    }

    void write(Index row, PixelLine to, std::byte* scratch) const override {
        PixelLine* const lines = reinterpret_cast<PixelLine*>(scratch + lines_);
        find_lines(row, lines, scratch);
        if (has_planes_)
            return run_planes(lines, to, reinterpret_cast<Plane*>(scratch + formula_.ports));
        const Index step = formula_.steps.back();
        const Index outputs = is_interleaved ? 1 : formula_.results;
        std::byte** const ports = reinterpret_cast<std::byte**>(scratch + formula_.ports);
        for (Index call = 0; call < formula_.calls; ++call) {
            std::byte** port = point_at_taps(ports, lines, call);
            for (Index output = 0; output < outputs; ++output)
                *port++ = to.address + (call + output) * to.pitch + edge_ * step;
            run(ports);
        }
        for (Index i = 0; i < outputs * edge_; ++i) {
            std::byte* const first = to.address + i / edge_ * to.pitch + edge_ * step;
            std::byte* const last = first + (count_ - 1) * step;
            std::memcpy(first - (i % edge_ + 1) * step, first, static_cast<std::size_t>(step));
            std::memcpy(last + (i % edge_ + 1) * step, last, static_cast<std::size_t>(step));
        }
    }

    void write_block(Index row, PixelLine to, std::byte* scratch) const override {
        const PixelImage& image = stage_->images[0];
        const Index lead = tap_step_ * static_cast<Index>(size_of(image.type));
        BlockRows block{{}, {}, static_cast<std::size_t>(tap_step_), 0, static_cast<std::size_t>(count_)};
        Index y = row - 1;
        for (const std::byte*& input : block.inputs) {
            const Index inside = resolve_border(stage_->step->border.mode, y++, image.height);
            const PixelLine line = readers_[0].row(inside, inside % block_height, scratch);
            input = line.address + stage_->inputs[0].channel * line.pitch - lead;
        }
        for (std::size_t i = 0; i < BlockRows::rows; ++i)
            block.outputs[i] = to.address + static_cast<Index>(i) * to.pitch;
        formula_.kernel->block_loop(*formula_.kernel, block);
    }

private:
    static constexpr Index block_height = BlockRows::rows + 2;

    [[nodiscard]] Index window_start(Index position, Index extent) const {
        return local::clamp<Index>(position - margin_, 0, extent - 2 * margin_ - 1);
    }

    /// Whether one pack of an image serves its whole row, as the mean of a normalisation does.
    [[nodiscard]] bool repeats(const PixelImage& image) const {
        return has_planes_ && !image.is_fused() && image.column_stride == 0;
    }

    /// A map takes all its channels in one call.
    void run_planes(const PixelLine* lines, PixelLine to, Plane* planes) const {
        Plane* plane = planes;
        const Index* step = formula_.steps.begin();
        for (const PixelInput& input : stage_->inputs) {
            const PixelLine line = lines[input.image];
            *plane++ = {line.address + input.channel * line.pitch, input.step * line.pitch,
                        repeats(stage_->images[input.image]) ? 0 : *step};
            ++step;
        }
        for (Index result = 0; result < formula_.results; ++result)
            *plane++ = {to.address + result * to.pitch, to.pitch, formula_.size};
        const Kernel& kernel = *formula_.kernel;
        kernel.plane_loop(kernel, planes, formula_.calls, local::max(count_, kernel.lanes), Stores::plain, nullptr);
    }

    /// Reads the rows of each image's window.
    void find_lines(Index row, PixelLine* lines, std::byte* scratch) const {
        const BorderMode mode = stage_->step->border.mode;
        const Index height = formula_.height;
        const Index start = window_start(row, stage_->height);
        for (std::size_t number = 0; number < readers_.size(); ++number, lines += height) {
            const PixelImage& image = stage_->images[number];
            if (!image.has_taps || height == 1) {
                lines[0] = readers_[number].row(start, 0, scratch);
                continue;
            }
            for (Index i = 0; i < height; ++i) {
                const Index y = start + i - (stage_->has_border() ? height / 2 : 0);
                const Index inside = resolve_border(mode, y, image.height);
                // The rows that a border repeats are among the window's own, unless it wraps.
                lines[i] = mode == BorderMode::constant && inside != y
                               ? readers_[number].row(RowReader::outside, height, scratch)
                               : readers_[number].row(inside, floor_mod(mode == BorderMode::wrap ? y : inside, height),
                                                      scratch);
            }
            if (const Index next = start + height / 2 + 1; stage_->has_border() && next < image.height)
                readers_[number].expect(next);
        }
    }

    std::byte** point_at_taps(std::byte** port, const PixelLine* lines, Index call) const {
        const Index lead = stage_->has_border() ? formula_.width / 2 : 0;
        for (const PixelInput& input : stage_->inputs) {
            const PixelImage& image = stage_->images[input.image];
            const Index size = static_cast<Index>(size_of(image.type));
            const PixelLine* const window = lines + static_cast<Index>(input.image) * formula_.height;
            for (Index i = 0; i < (image.has_taps ? formula_.height : 1); ++i) {
                std::byte* const line = window[i].address + (input.channel + call * input.step) * window[i].pitch;
                for (Index j = 0; j < (image.has_taps ? formula_.width : 1); ++j)
                    *port++ = line + (image.has_taps ? (j - lead) * tap_step_ * size : 0);
            }
        }
        return port;
    }

    /// The last pack overlaps the one before. A line of less than one is in buffers that have room for it.
    void run(std::byte** ports) const {
        const Index lanes = formula_.kernel->lanes;
        const Index whole = local::max(count_ & -lanes, lanes);
        loop_(*formula_.kernel, ports, whole);
        if (whole >= count_)
            return;
        for (std::size_t port = 0; port < formula_.steps.size(); ++port)
            ports[port] += (count_ - lanes) * formula_.steps[port];
        loop_(*formula_.kernel, ports, lanes);
    }

    const PixelStage* stage_;
    StageKernel formula_;
    Kernel::Loop loop_;
    Index margin_;
    Index edge_;     // the columns on each side that are copied, not computed
    Index count_;    // those that are computed, or their elements if a map or a stencil takes them interleaved
    Index tap_step_; // in a line, from one column of the window to the next
    List<RowReader> readers_;
    Index lines_ = 0;
    bool has_planes_ = false;
};

} // namespace cpu
} // namespace WEFT_ABI
} // namespace weft::detail
