#pragma once

// Evaluates a pass with stencils: lays out the line buffers, cuts the targets into tiles, and shares those among
// threads. Each tile computes the halo that it needs again, so threads never wait for each other.

#include <weft/core/border.hpp>
#include <weft/core/config.hpp>
#include <weft/core/list.hpp>
#include <weft/core/local.hpp>
#include <weft/core/planner.hpp>
#include <weft/cpu/map/box_runner.hpp>
#include <weft/cpu/map/mover.hpp>
#include <weft/cpu/runtime/memory.hpp>
#include <weft/cpu/runtime/threads.hpp>
#include <weft/cpu/stencil/plan.hpp>
#include <weft/cpu/stencil/runner.hpp>
#include <weft/cpu/stencil/volume.hpp>
#include <weft/expr/schedule.hpp>

#include <algorithm>
#include <cstddef>
#include <optional>
#include <span>

namespace weft::detail {
inline namespace WEFT_ABI {
namespace cpu {

class Pipeline {
public:
    WEFT_PLANNING Pipeline(const Pass& pass, const Movers& movers)
        : plan_(pass), movers_(&movers), channels_(plan_.channels()) {
        if (plan_.column_axis() == 2 && VolumeLoop::suits(pass)) {
            volume_.emplace(pass, movers);
            return;
        }
        const Triple extent = stages().back().extent;
        choose_tile_width();
        Index bytes_per_element = 0;
        Index halo = 0;
        for (const StencilStage& stage : stages()) {
            const bool is_last = &stage == &stages().back();
            units_.push_back(make_unit(stage, is_last ? pass.targets : std::span<const Source>()));
            bytes_per_element += units_.back().runner.bytes_per_element();
            halo = local::max(halo, stage.row_reach.size());
        }
        // A strip much shorter than its halo would mostly repeat the work of its neighbours.
        const Index most_strips = local::max<Index>(1, extent.rows / local::max<Index>(1, 2 * halo));
        threads_ = threads_for(element_count(stages().back().shape), bytes_per_element, most_strips * tiles_across_);
        const Index balanced = extent.rows / (2 * Index{threads_}) > 16 * halo ? 2 * Index{threads_} : threads_;
        strips_ = threads_ == 1 || tiles_across_ >= 4 * Index{threads_} ? 1 : local::min(balanced, most_strips);
    }

    [[nodiscard]] const char* method() const { return volume_ ? "in bands of lines" : "through line buffers"; }
    [[nodiscard]] int threads() const { return volume_ ? volume_->threads() : threads_; }
    [[nodiscard]] Index scratch_bytes() const { return volume_ ? volume_->scratch_bytes() : scratch_.size(); }

    void run() const {
        if (volume_)
            return volume_->run();
        const Triple extent = stages().back().extent;
        const HostBuffer scratch(static_cast<std::size_t>(threads_ * scratch_.size()));
        parallel_for(strips_ * tiles_across_, threads_, [&](Index task, int slot) {
            const Index left = task % tiles_across_ * tile_width_;
            const Interval columns{left, local::min(left + tile_width_, extent.columns)};
            StencilRunner(plan_, units_, *movers_, scratch.data() + slot * scratch_.size())
                .run(share_of(extent.rows, task / tiles_across_, strips_), columns);
        });
    }

private:
    static constexpr Index line_buffer_budget = Index{256} << 10U; // bytes for all the line buffers of a tile
    static constexpr Index least_line = 1024; // elements, below which the cost of starting a line shows

    [[nodiscard]] const List<StencilStage>& stages() const { return plan_.stages(); }

    void choose_tile_width() {
        const Index columns = stages().back().extent.columns;
        Index column_bytes = 1;
        Index halo = 0;
        bool wraps = false;
        for (const StencilStage& stage : stages()) {
            column_bytes +=
                stage.buffer_rows() * stage.extent.layers * channels_ * static_cast<Index>(size_of(stage.type));
            halo = local::max(halo, stage.column_reach.size());
            wraps = wraps || (stage.padding > 0 && stage.padding_rule.mode == BorderMode::wrap);
        }
        const Index widest = std::max({line_buffer_budget / column_bytes, divide_up(least_line, channels_), 16 * halo});
        const Index even = divide_up(columns, wraps ? 1 : divide_up(columns, widest));
        tile_width_ = local::min(columns, channels_ >= 64 ? even : round_up(even, 64));
        tiles_across_ = divide_up(columns, tile_width_);
    }

    WEFT_PLANNING StageLayout make_unit(const StencilStage& stage, std::span<const Source> targets) {
        List<PortType> types;
        List<Operand> operands;
        List<Shape> strides;
        const auto add_operand = [&](const Source& source) {
            operands.push_back({&source, {}, types.size()});
            strides.push_back(plan_.oriented(loop_strides(source.layout, stage.shape.size())));
        };
        List<Index> constant_lines;
        for (const Feed& feed : stage.feeds) {
            if (!feed.is_fused())
                add_operand(*feed.source);
            else if (stage.border.mode == BorderMode::constant)
                constant_lines.push_back(scratch_.reserve(units_[feed.stage].line_bytes));
            for (Index tap = 0; tap < stage.taps(); ++tap)
                types.push_back({static_cast<Index>(size_of(feed.source->type)), false, false});
        }
        for (const Source& target : targets) {
            add_operand(target);
            types.push_back({static_cast<Index>(size_of(target.type)), false, true});
        }
        const Index size = static_cast<Index>(size_of(stage.type));
        if (targets.empty())
            types.push_back({size, false, true});

        const Index width = local::min(stage.extent.columns, tile_width_ + stage.column_reach.size());
        Shape box = stage.shape;
        for (std::size_t axis = 0; axis <= plan_.column_axis(); ++axis)
            box[axis] = axis == plan_.column_axis() ? width : 1;
        merge_axes(box, strides, plan_.column_axis() + 1);
        for (std::size_t i = 0; i < operands.size(); ++i)
            operands[i].strides = strides[i];

        StageLayout unit{{*stage.kernel, *movers_, std::move(types), std::move(operands), box, scratch_},
                         box,
                         channels_ * size,
                         0,
                         0,
                         0,
                         std::move(constant_lines)};
        unit.runner.try_overlapping_tails();
        if (targets.empty()) {
            unit.lead_in = round_up(stage.padding * unit.pixel_bytes, Pool::granule);
            unit.line_bytes = round_up(unit.lead_in + (width + stage.padding) * unit.pixel_bytes +
                                           Index{simd::widest_register_bytes} * size,
                                       Pool::granule);
            unit.line_buffer =
                scratch_.reserve(stage.buffer_rows() * stage.extent.layers * unit.line_bytes) + unit.lead_in;
            unit.padding_value = border_element("stencil", stage.padding_rule, stage.type);
        }
        return unit;
    }

    StencilPlan plan_;
    const Movers* movers_;
    Index channels_;
    Index tile_width_ = 0;
    Index tiles_across_ = 0;
    Index strips_ = 0;
    int threads_ = 1;
    ScratchPlan scratch_;
    List<StageLayout> units_;
    std::optional<VolumeLoop> volume_;
};

} // namespace cpu
} // namespace WEFT_ABI
} // namespace weft::detail
