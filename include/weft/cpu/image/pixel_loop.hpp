#pragma once

// Evaluates a pass with pixel nodes. Each thread takes strips of the target, and asks the last stage for their rows.

#include <weft/core/config.hpp>
#include <weft/core/list.hpp>
#include <weft/core/message.hpp>
#include <weft/core/overlap.hpp>
#include <weft/core/recycling.hpp>
#include <weft/cpu/image/formula_rows.hpp>
#include <weft/cpu/image/stage.hpp>
#include <weft/cpu/image/stored_rows.hpp>
#include <weft/cpu/planners.hpp>
#include <weft/cpu/runtime/memory.hpp>
#include <weft/cpu/runtime/threads.hpp>
#include <weft/expr/image/pixel_fusion.hpp>
#include <weft/expr/image/pixel_plan.hpp>

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>

namespace weft::detail {
inline namespace WEFT_ABI {

namespace cpu {

/// Gives the interleaved rows of another stage as planes.
class SplitRows final : public RowSupplier {
public:
    SplitRows(StageMaker& maker, SharedRows stage, const PixelImage& image, Index count)
        : stage_(std::move(stage)), mover_(&mover_for(*maker.movers, size_of(image.type))),
          size_(static_cast<Index>(size_of(image.type))), channels_(image.channels), count_(count),
          line_(maker.scratch.reserve((count + pack_room) * channels_ * size_)) {}

    [[nodiscard]] Index identity(Index row) const override { return stage_->identity(row); }

    void write(Index row, PixelLine to, std::byte* scratch) const override {
        stage_->write(row, {scratch + line_}, scratch);
        mover_->copy_plane(to.address, scratch + line_, {channels_, to.pitch / size_, 1}, {count_, 1, channels_});
    }

private:
    SharedRows stage_;
    const Mover* mover_;
    Index size_;
    Index channels_;
    Index count_;
    Index line_;
};

/// It is a template so that only the files that use it compile it.
template <class = void>
class PixelLoop final : public StageMaker {
public:
    WEFT_PLANNING PixelLoop(const Pass& pass, const Movers& all_movers)
        : plan_(pass.stages), target_(plan_.written(pass.targets[0])),
          size_(static_cast<Index>(size_of(target_.type))) {
        plan = &plan_;
        movers = &all_movers;
        const Index count = target_.width;
        const bool has_pixels = target_.channel_stride == 1 && target_.column_stride == target_.channels;
        root_ = make_rows(plan_.root(), {nullptr, count}, has_pixels);
        is_direct_ = (root_->is_interleaved ? has_pixels : target_.column_stride == 1) &&
                     (plan_.root().work() != PixelWork::formula || count - 2 * plan_.root().margin() >= pack_room);
        pitch_ = round_up(count + pack_room, pack_room) * size_;
        line_ = is_direct_ ? 0 : scratch.reserve(target_.channels * pitch_);
        threads_ = threads_for(target_.height, work, target_.height / 4);
    }

    [[nodiscard]] static const char* method() { return "row by row on demand"; }
    [[nodiscard]] int threads() const { return threads_; }
    [[nodiscard]] Index scratch_bytes() const { return scratch.size(); }

    WEFT_PLANNING void run() const {
        const HostBuffer buffer(static_cast<std::size_t>(threads_ * scratch.size()));
        // Rows differ in their work, as a letterbox's bars do.
        const Index strips = threads_ == 1 ? 1 : Index{threads_} * (target_.height >= 128 * Index{threads_} ? 4 : 2);
        parallel_for(strips, threads_, [&](Index strip, int slot) {
            std::byte* const own = buffer.data() + slot * scratch.size();
            std::memset(own, 0, static_cast<std::size_t>(scratch.size()));
            const Interval part = share_of(target_.height, strip, strips);
            Index row = part.begin;
            const Index pitch = target_.row_stride * size_;
            for (; is_direct_ && root_->has_blocks && row + Index{BlockRows::rows} <= part.end;
                 row += Index{BlockRows::rows})
                root_->write_block(row, {target_.source->host_address() + row * pitch, pitch}, own);
            for (; row < part.end; ++row)
                write(row, own);
        });
    }

    WEFT_PLANNING SharedRows rows(const PixelImage& image, Columns columns, Interleaving interleaving) override {
        const bool may_interleave = interleaving != Interleaving::never;
        if (!image.is_fused()) {
            const bool is_written = image.source != nullptr && overlap(*target_.source, *image.source) != Overlap::none;
            return make_recycled<const StoredRows>(*this, image, columns, may_interleave, is_written);
        }
        const PixelStage& stage = plan_.stages()[image.stage];
        List<std::int32_t> cropped;
        for (Index i = 0; image.width != stage.width && i < columns.count; ++i)
            cropped.push_back(static_cast<std::int32_t>(image.left + columns[i]));
        SharedRows made = make_rows(stage, cropped.empty() ? columns : Columns{cropped.begin(), columns.count},
                                    interleaving == Interleaving::wanted);
        if (!made->is_interleaved || may_interleave)
            return made;
        return make_recycled<const SplitRows>(*this, std::move(made), image, columns.count);
    }

private:
    SharedRows make_rows(const PixelStage& stage, Columns columns, bool prefers_interleaved) {
        if (stage.work() == PixelWork::formula)
            return make_recycled<const FormulaRows>(*this, stage, columns, prefers_interleaved);
        return static_cast<const GatherProgram*>(stage.step->program)->rows(*this, stage, columns);
    }

    void write(Index row, std::byte* own) const {
        std::byte* const to = target_.source->host_address() + row * target_.row_stride * size_;
        // Planes are written in short bursts, between which the hardware stops prefetching them.
        for (Index plane = 0; target_.column_stride == 1 && plane < target_.channels; ++plane)
            prefetch_row(to, (target_.row_stride + plane * target_.channel_stride) * size_, target_.width * size_);
        if (is_direct_)
            return root_->write(row, {to, target_.channel_stride * size_}, own);
        root_->write(row, {own + line_, pitch_}, own);
        const Index step = root_->is_interleaved ? target_.channels : 1;
        if (root_->is_interleaved && target_.channel_stride == 1 && target_.column_stride == step)
            std::memcpy(to, own + line_, static_cast<std::size_t>(target_.width * step * size_));
        else
            mover_for(*movers, size_of(target_.type))
                .copy_plane(to, own + line_,
                            {target_.channels, target_.channel_stride, root_->is_interleaved ? 1 : pitch_ / size_},
                            {target_.width, target_.column_stride, step});
    }

    PixelPlan plan_;
    PixelImage target_;
    Index size_;
    SharedRows root_;
    bool is_direct_ = false;
    Index pitch_ = 0;
    Index line_ = 0;
    int threads_ = 1;
};

/// The faster way of a gather that is alone in its pass, if it has one.
inline const char* lone_method(const Pass& pass, bool runs) {
    const PixelNode* const lone = pass.stages.size() == 1 ? as_pixel_node(*pass.stages[0].step) : nullptr;
    return lone != nullptr && lone->work != PixelWork::formula
               ? static_cast<const GatherProgram*>(lone->program)->run_alone(pass, runs)
               : nullptr;
}

template <std::size_t Sizes>
WEFT_PLANNING void run_pixel_pass(const Pass& pass) {
    if (ChannelMap::suits(pass))
        Engine<Cpu>::run_pass<Sizes>(ChannelMap(pass).pass());
    else if (lone_method(pass, true) == nullptr)
        PixelLoop<>(pass, movers_for<Sizes>).run();
}

template <std::size_t Sizes>
WEFT_PLANNING PassReport report_pixel_pass(const Pass& pass) {
    if (ChannelMap::suits(pass))
        return Engine<Cpu>::report<Sizes>(ChannelMap(pass).pass());
    const char* const method = lone_method(pass, false);
    return method != nullptr ? PassReport{method} : report_of(PixelLoop<>(pass, movers_for<Sizes>));
}

template <std::size_t Sizes>
WEFT_PLANNING PreparedPass prepare_pixel_pass(const Pass& pass) {
    return ChannelMap::suits(pass) || lone_method(pass, false) != nullptr ? PreparedPass{}
                                                                          : prepare_loop<PixelLoop<>, Sizes>(pass);
}

/// Line buffers keep each pixel for all the windows that hold it. A warp of a whole image is faster in tiles.
inline bool admits_pixels(const Node& node, std::span<const Step* const> steps) {
    return joins_pixel_pass(node, steps, {max_v<Index>, max_v<Index>, false});
}

} // namespace cpu

template <>
struct PixelPasses<Cpu> {
    template <std::size_t Sizes = all_sizes>
    static const Evaluator* evaluator() {
        static constexpr Evaluator functions{&cpu::run_pixel_pass<Sizes>, &cpu::report_pixel_pass<Sizes>,
                                             &cpu::prepare_pixel_pass<Sizes>, &cpu::admits_pixels};
        return &functions;
    }
};

} // namespace WEFT_ABI
} // namespace weft::detail
