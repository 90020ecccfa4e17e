#pragma once

// Evaluates a pass of several stages row by row. Each stage writes a small ring that the later ones read, so nothing
// but the targets is ever whole. Threads take tiles, and each computes the rim that its tile needs again.

#include <weft/core/border.hpp>
#include <weft/core/config.hpp>
#include <weft/core/planner.hpp>
#include <weft/cpu/box_runner.hpp>
#include <weft/cpu/memory.hpp>
#include <weft/cpu/mover.hpp>
#include <weft/cpu/ring_plan.hpp>
#include <weft/cpu/threads.hpp>
#include <weft/expr/schedule.hpp>
#include <weft/expr/stencil.hpp>

#include <algorithm>
#include <cstddef>
#include <cstring>
#include <span>
#include <vector>

namespace weft::detail::inline WEFT_ISA {
namespace cpu {

class Pipeline {
public:
    Pipeline(const Pass& pass, const Movers& movers) : plan_(pass), movers_(&movers), channels_(plan_.channels()) {
        const Triple extent = stages().back().extent;
        choose_tile_width();
        Index bytes_per_element = 0;
        Index rim = 0;
        for (const RingStage& stage : stages()) {
            const bool is_last = &stage == &stages().back();
            units_.push_back(make_unit(stage, is_last ? pass.targets : std::span<const Source>()));
            bytes_per_element += units_.back().runner.bytes_per_element();
            rim = std::max(rim, stage.row_reach.size());
        }
        // A strip much shorter than its rim would mostly repeat the work of its neighbours.
        const Index most_strips = std::max<Index>(1, extent.rows / std::max<Index>(1, 2 * rim));
        threads_ = threads_for(element_count(stages().back().shape), bytes_per_element, most_strips * tiles_across_);
        const Index balanced = extent.rows / (2 * Index{threads_}) > 16 * rim ? 2 * Index{threads_} : threads_;
        strips_ = threads_ == 1 || tiles_across_ >= 4 * Index{threads_} ? 1 : std::min(balanced, most_strips);
    }

    [[nodiscard]] static const char* method() { return "through rings of rows"; }
    [[nodiscard]] int threads() const { return threads_; }
    [[nodiscard]] Index scratch_bytes() const { return scratch_.size(); }

    void run() const {
        const Triple extent = stages().back().extent;
        const HostBuffer scratch(static_cast<std::size_t>(threads_ * scratch_.size()));
        parallel_for(strips_ * tiles_across_, threads_, [&](Index task, int slot) {
            const Index left = task % tiles_across_ * tile_width_;
            run_tile(share_of(extent.rows, task / tiles_across_, strips_),
                     {left, std::min(left + tile_width_, extent.columns)}, scratch.data() + slot * scratch_.size());
        });
    }

private:
    static constexpr Index ring_budget = Index{256} << 10U; // bytes for all the rings of a tile
    static constexpr Index least_line = 1024;               // elements, below which the cost of starting a line shows

    /// A stage, with its places in the scratch.
    struct Unit {
        BoxRunner runner;
        Shape box;
        Index pixel_bytes = 0;
        Index line_bytes = 0;
        Index ring = 0;                    ///< the first computed column of the first line
        std::vector<Index> constant_lines; ///< for each feed, what lies above and below it under a constant border
        ElementBytes padding_value{};
    };

    /// A stage within one tile.
    struct Progress {
        BoxState state;
        Interval rows;
        Interval columns;
        Shape corner;
        Shape extents;
    };

    [[nodiscard]] const std::vector<RingStage>& stages() const { return plan_.stages(); }

    void choose_tile_width() {
        const Index columns = stages().back().extent.columns;
        Index column_bytes = 1;
        Index rim = 0;
        bool wraps = false;
        for (const RingStage& stage : stages()) {
            column_bytes +=
                stage.ring_rows() * stage.extent.layers * channels_ * static_cast<Index>(size_of(stage.type));
            rim = std::max(rim, stage.column_reach.size());
            wraps = wraps || (stage.padding > 0 && stage.padding_rule.mode == BorderMode::wrap);
        }
        const Index widest = std::max({ring_budget / column_bytes, divide_up(least_line, channels_), 16 * rim});
        const Index even = divide_up(columns, wraps ? 1 : divide_up(columns, widest));
        tile_width_ = std::min(columns, channels_ >= 64 ? even : round_up(even, 64));
        tiles_across_ = divide_up(columns, tile_width_);
    }

    Unit make_unit(const RingStage& stage, std::span<const Source> targets) {
        const Index taps = (2 * stage.radius.rows + 1) * (2 * stage.radius.layers + 1) * (2 * stage.radius.columns + 1);
        std::vector<PortType> types;
        std::vector<Operand> operands;
        std::vector<Shape> strides;
        const auto add_operand = [&](const Source& source) {
            operands.emplace_back().source = &source;
            operands.back().port = types.size();
            strides.push_back(loop_strides(source.layout, stage.shape.size()));
        };
        std::vector<Index> constant_lines;
        for (const Feed& feed : stage.feeds) {
            if (!feed.is_fused())
                add_operand(*feed.source);
            else if (stage.border.mode == BorderMode::constant)
                constant_lines.push_back(scratch_.reserve(units_[feed.stage].line_bytes));
            types.insert(types.end(), static_cast<std::size_t>(taps),
                         {static_cast<Index>(size_of(feed.source->type)), false, false});
        }
        for (const Source& target : targets) {
            add_operand(target);
            types.push_back({static_cast<Index>(size_of(target.type)), false, true});
        }
        const Index size = static_cast<Index>(size_of(stage.type));
        if (targets.empty())
            types.push_back({size, false, true});

        const Index width = std::min(stage.extent.columns, tile_width_ + stage.column_reach.size());
        Shape box = stage.shape;
        for (std::size_t axis = 0; axis <= plan_.column_axis(); ++axis)
            box[axis] = axis == plan_.column_axis() ? width : 1;
        merge_axes(box, strides, plan_.column_axis() + 1);
        for (std::size_t i = 0; i < operands.size(); ++i)
            operands[i].strides = strides[i];

        Unit unit{{*stage.kernel, *movers_, std::move(types), std::move(operands), box, scratch_},
                  box,
                  channels_ * size,
                  0,
                  0,
                  std::move(constant_lines)};
        if (targets.empty()) {
            const Index lead_in = round_up(stage.padding * unit.pixel_bytes, Pool::granule);
            unit.line_bytes =
                round_up(lead_in + (width + stage.padding) * unit.pixel_bytes + Index{simd::register_bytes} * size,
                         Pool::granule);
            unit.ring = scratch_.reserve(stage.ring_rows() * stage.extent.layers * unit.line_bytes) + lead_in;
            unit.padding_value = border_element("stencil", stage.padding_rule, stage.type);
        }
        return unit;
    }

    void fill(std::byte* to, Index bytes, DType type, const ElementBytes& value) const {
        const std::size_t size = size_of(type);
        mover_for(*movers_, size).copy_plane(to, value.data(), {}, {bytes / static_cast<Index>(size), 1, 0});
    }

    void run_tile(Interval rows, Interval columns, std::byte* scratch) const {
        const auto reached = [](Interval tile, Interval reach, Index extent, bool clip) {
            const Interval wanted{tile.begin + reach.begin, tile.end + reach.end};
            return clip ? Interval{std::max<Index>(wanted.begin, 0), std::min(wanted.end, extent)} : wanted;
        };
        std::vector<Progress> progress;
        progress.reserve(units_.size());
        Index first = rows.begin;
        for (std::size_t i = 0; i < units_.size(); ++i) {
            const RingStage& stage = stages()[i];
            Progress started{units_[i].runner.start(scratch),
                             reached(rows, stage.row_reach, stage.extent.rows, !stage.periodic),
                             reached(columns, stage.column_reach, stage.extent.columns, true),
                             {},
                             units_[i].box};
            for (std::size_t axis = 0; axis <= plan_.column_axis(); ++axis)
                started.corner.push_back(started.columns.begin);
            started.extents[plan_.column_axis()] = started.columns.size();
            first = std::min(first, started.rows.begin - stage.row_reach.end);
            progress.push_back(started);
            for (std::size_t f = 0; f < units_[i].constant_lines.size(); ++f) {
                const Feed& feed = stage.feeds[f];
                fill(scratch + units_[i].constant_lines[f], units_[feed.stage].line_bytes, feed.source->type,
                     border_element("stencil", stage.border, feed.source->type));
            }
        }
        // Each stage runs as many rows ahead of the targets as its readers look down.
        for (Index target_row = first; target_row < rows.end; ++target_row) {
            for (std::size_t i = 0; i < units_.size(); ++i) {
                const Index row = target_row + stages()[i].row_reach.end;
                for (Index layer = 0;
                     row >= progress[i].rows.begin && row < progress[i].rows.end && layer < stages()[i].extent.layers;
                     ++layer)
                    run_line(i, row, layer, progress);
            }
        }
    }

    [[nodiscard]] std::byte* line_of(std::size_t number, Index row, Index layer, std::byte* scratch) const {
        const RingStage& stage = stages()[number];
        const Index slot = stage.ring_rows() == 1 ? 0 : floor_mod(row, stage.ring_rows());
        return scratch + units_[number].ring + (slot * stage.extent.layers + layer) * units_[number].line_bytes;
    }

    void run_line(std::size_t number, Index row, Index layer, std::vector<Progress>& progress) const {
        const RingStage& stage = stages()[number];
        Progress& own = progress[number];
        const Index image_row = stage.periodic ? floor_mod(row, stage.extent.rows) : row;
        std::byte** port = own.state.ports;
        for (std::size_t f = 0; f < stage.feeds.size(); ++f)
            port = stage.feeds[f].is_fused() ? point_at_taps(port, number, f, {row, layer, 0}, image_row, progress)
                                             : port + 1;
        std::byte* line = stage.has_reader ? line_of(number, row, layer, own.state.scratch) : nullptr;
        *port = line;
        if (plan_.column_axis() >= 1)
            own.corner[0] = image_row;
        if (plan_.column_axis() == 2)
            own.corner[1] = layer;
        units_[number].runner.run(own.state, own.corner, own.extents);
        if (stage.padding > 0 && own.columns.begin == 0)
            pad(number, line, own.columns, -stage.padding);
        if (stage.padding > 0 && own.columns.end == stage.extent.columns)
            pad(number, line, own.columns, own.columns.end);
    }

    /// Sets a port for each tap of a feed, and returns the end of them.
    std::byte** point_at_taps(std::byte** port, std::size_t number, std::size_t feed, const Triple& at, Index image_row,
                              const std::vector<Progress>& progress) const {
        const RingStage& stage = stages()[number];
        const std::size_t from = stage.feeds[feed].stage;
        const Triple extent = stages()[from].extent;
        const BorderMode mode = stage.border.mode;
        const Index pixel = units_[from].pixel_bytes;
        const Index left = (progress[number].columns.begin + stage.shift.columns - stage.radius.columns -
                            progress[from].columns.begin) *
                           pixel;
        std::byte* scratch = progress[number].state.scratch;
        for (Index dy = stage.shift.rows - stage.radius.rows; dy <= stage.shift.rows + stage.radius.rows; ++dy) {
            const Index y =
                mode == BorderMode::wrap ? image_row + dy : resolve_border(mode, image_row + dy, extent.rows);
            for (Index dz = stage.shift.layers - stage.radius.layers; dz <= stage.shift.layers + stage.radius.layers;
                 ++dz) {
                const Index z = resolve_border(mode, at.layers + dz, extent.layers);
                const bool constant = mode == BorderMode::constant && (y != image_row + dy || z != at.layers + dz);
                std::byte* tap = constant ? scratch + units_[number].constant_lines[feed]
                                          : line_of(from, at.rows - image_row + y, z, scratch) + left;
                for (Index dx = 0; dx <= 2 * stage.radius.columns; ++dx)
                    *port++ = tap + dx * pixel;
            }
        }
        return port;
    }

    /// Fills the padding of a line that starts at column `first`.
    void pad(std::size_t number, std::byte* line, Interval columns, Index first) const {
        const RingStage& stage = stages()[number];
        const Index pixel = units_[number].pixel_bytes;
        const auto at = [&](Index column) { return line + (column - columns.begin) * pixel; };
        if (stage.padding_rule.mode == BorderMode::constant) {
            fill(at(first), stage.padding * pixel, stage.type, units_[number].padding_value);
            return;
        }
        for (Index column = first; column < first + stage.padding; ++column)
            std::memcpy(at(column), at(resolve_border(stage.padding_rule.mode, column, stage.extent.columns)),
                        static_cast<std::size_t>(pixel));
    }

    RingPlan plan_;
    const Movers* movers_;
    Index channels_;
    Index tile_width_ = 0;
    Index tiles_across_ = 0;
    Index strips_ = 0;
    int threads_ = 1;
    ScratchPlan scratch_;
    std::vector<Unit> units_;
};

} // namespace cpu
} // namespace weft::detail::inline WEFT_ISA
