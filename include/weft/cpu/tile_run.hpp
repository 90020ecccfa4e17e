#pragma once

// Streams one tile of a pass through its stages, row by row. Each stage writes a small ring that the later ones read,
// and runs as many rows ahead of the targets as they look down, so nothing but the targets is ever whole.

#include <weft/core/border.hpp>
#include <weft/core/config.hpp>
#include <weft/cpu/box_runner.hpp>
#include <weft/cpu/mover.hpp>
#include <weft/cpu/prefetcher.hpp>
#include <weft/cpu/ring_plan.hpp>
#include <weft/expr/stencil.hpp>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>
#include <vector>

namespace weft::detail::inline WEFT_ISA {
namespace cpu {

/// How a stage runs, and its places in the scratch.
struct RingUnit {
    BoxRunner runner;
    Shape box;
    Index pixel_bytes = 0;
    Index line_bytes = 0;
    Index lead_in = 0;                 ///< the room for padding at the start of a line
    Index ring = 0;                    ///< the first computed column of the first line
    std::vector<Index> constant_lines; ///< for each feed, what lies above and below it under a constant border
    ElementBytes padding_value{};
};

class TileRun {
public:
    TileRun(const RingPlan& plan, std::span<const RingUnit> units, const Movers& movers, std::byte* scratch)
        : plan_(&plan), units_(units), movers_(&movers), scratch_(scratch),
          prefetcher_(static_cast<Index>(units.size())) {}

    void run(Interval rows, Interval columns) {
        cursors_.reserve(units_.size());
        Index first = rows.begin;
        for (std::size_t i = 0; i < units_.size(); ++i) {
            cursors_.push_back(start(plan_->stages()[i], units_[i], rows, columns));
            plan_rotation(cursors_[i]);
            if (plan_->column_axis() == 1)
                follow_memory(cursors_[i]);
            first = std::min(first, cursors_[i].rows.begin - cursors_[i].stage->row_reach.end);
        }
        for (Index target_row = first; target_row < rows.end; ++target_row) {
            Index portion = 0;
            for (Cursor& cursor : cursors_) {
                cursor.row = target_row + cursor.stage->row_reach.end;
                cursor.slot = cursor.slot + 1 == cursor.stage->ring_rows() ? 0 : cursor.slot + 1;
                for (Index layer = 0; cursor.needs(cursor.row) && layer < cursor.stage->extent.layers; ++layer)
                    run_line(cursor, layer);
                prefetcher_.fetch(target_row, portion++);
            }
        }
    }

private:
    /// A port that steps through the lines of a ring.
    struct Rotation {
        std::byte** port;
        Index line_bytes;
        Index ring_bytes;
        const std::byte* ring_end;
    };

    /// A stage within this tile.
    struct Cursor {
        const RingStage* stage;
        const RingUnit* unit;
        BoxState state;
        Interval rows;
        Interval columns;
        Shape corner;
        Shape extents;
        Index row = 0;          ///< the newest in the ring
        Index slot = 0;         ///< and its place there
        Interval steady_rows{}; ///< where the border reaches neither the row nor the one before
        std::vector<Rotation> rotations{};

        [[nodiscard]] bool needs(Index wanted) const { return wanted >= rows.begin && wanted < rows.end; }
        [[nodiscard]] Index image_row(Index wanted) const {
            return stage->periodic ? floor_mod(wanted, stage->extent.rows) : wanted;
        }

        [[nodiscard]] std::byte* line(Index wanted, Index layer) const {
            Index place = slot - (row - wanted);
            place += place < 0 ? stage->ring_rows() : 0;
            return state.scratch + unit->ring + (place * stage->extent.layers + layer) * unit->line_bytes;
        }
    };

    Cursor start(const RingStage& stage, const RingUnit& unit, Interval rows, Interval columns) const {
        const auto reached = [](Interval tile, Interval reach, Index extent, bool clip) {
            const Interval wanted{tile.begin + reach.begin, tile.end + reach.end};
            return clip ? Interval{std::max<Index>(wanted.begin, 0), std::min(wanted.end, extent)} : wanted;
        };
        Cursor cursor{&stage,
                      &unit,
                      unit.runner.start(scratch_),
                      reached(rows, stage.row_reach, stage.extent.rows, !stage.periodic),
                      reached(columns, stage.column_reach, stage.extent.columns, true),
                      {},
                      unit.box};
        for (std::size_t axis = 0; axis <= plan_->column_axis(); ++axis)
            cursor.corner.push_back(axis == plan_->column_axis() ? cursor.columns.begin : 0);
        cursor.extents[plan_->column_axis()] = cursor.columns.size();
        for (std::size_t i = 0; i < unit.constant_lines.size(); ++i) {
            const DType type = stage.feeds[i].source->type;
            fill(scratch_ + unit.constant_lines[i], units_[stage.feeds[i].stage].line_bytes, type,
                 border_element("stencil", stage.border, type));
        }
        return cursor;
    }

    void follow_memory(const Cursor& cursor) {
        cursor.unit->runner.for_each_stretch(
            cursor.corner, cursor.extents, [&](const std::byte* start, Index pitch, Index bytes) {
                const Index ahead = (cursor.stage->row_reach.end + 2) * pitch;
                prefetcher_.follow(reinterpret_cast<std::uintptr_t>(start) + static_cast<std::uintptr_t>(ahead), pitch,
                                   bytes);
            });
    }

    /// Lists the ports of a stage that move from one row to the next, and finds the rows where that is all they do.
    void plan_rotation(Cursor& cursor) const {
        const RingStage& stage = *cursor.stage;
        std::byte** port = cursor.state.ports;
        const auto rotate = [&](const Cursor& ring, Index ports) {
            const Index bytes = ring.stage->ring_rows() * ring.unit->line_bytes;
            for (; ports > 0; --ports, ++port) {
                if (ring.stage->ring_rows() > 1)
                    cursor.rotations.push_back(
                        {port, ring.unit->line_bytes, bytes, scratch_ + ring.unit->ring - ring.unit->lead_in + bytes});
            }
        };
        for (const Feed& feed : stage.feeds) {
            if (feed.is_fused())
                rotate(cursors_[feed.stage], (2 * stage.radius.rows + 1) * (2 * stage.radius.columns + 1));
            else
                ++port;
        }
        rotate(cursor, 1);
        const Index rim = stage.radius.rows - stage.shift.rows;
        if (plan_->column_axis() == 1)
            cursor.steady_rows = {std::max(cursor.rows.begin, rim) + 1, stage.extent.rows - rim};
    }

    void run_line(Cursor& cursor, Index layer) {
        const RingStage& stage = *cursor.stage;
        const Index image_row = cursor.image_row(cursor.row);
        std::byte* line = stage.has_reader ? cursor.line(cursor.row, layer) : nullptr;
        if (cursor.row >= cursor.steady_rows.begin && cursor.row < cursor.steady_rows.end) {
            for (const Rotation& rotation : cursor.rotations) {
                const bool wraps = rotation.ring_end - *rotation.port <= rotation.line_bytes;
                *rotation.port += rotation.line_bytes - (wraps ? rotation.ring_bytes : 0);
            }
        } else {
            std::byte** port = cursor.state.ports;
            for (std::size_t feed = 0; feed < stage.feeds.size(); ++feed)
                port = stage.feeds[feed].is_fused() ? point_at_taps(port, cursor, feed, image_row, layer) : port + 1;
            *port = line;
        }
        if (plan_->column_axis() >= 1)
            cursor.corner[0] = image_row;
        if (plan_->column_axis() == 2)
            cursor.corner[1] = layer;
        cursor.unit->runner.run(cursor.state, cursor.corner, cursor.extents);
        if (stage.padding > 0 && cursor.columns.begin == 0)
            pad(cursor, line, -stage.padding);
        if (stage.padding > 0 && cursor.columns.end == stage.extent.columns)
            pad(cursor, line, cursor.columns.end);
    }

    /// Sets a port for each tap of a feed, and returns the end of them.
    std::byte** point_at_taps(std::byte** port, const Cursor& reader, std::size_t feed, Index image_row,
                              Index layer) const {
        const Triple radius = reader.stage->radius;
        const Triple shift = reader.stage->shift;
        const BorderMode mode = reader.stage->border.mode;
        const Cursor& from = cursors_[reader.stage->feeds[feed].stage];
        const Triple extent = from.stage->extent;
        const Index pixel = from.unit->pixel_bytes;
        const Index left = (reader.columns.begin + shift.columns - radius.columns - from.columns.begin) * pixel;
        for (Index y = image_row + shift.rows - radius.rows; y <= image_row + shift.rows + radius.rows; ++y) {
            const Index row = mode == BorderMode::wrap ? y : resolve_border(mode, y, extent.rows);
            for (Index z = layer + shift.layers - radius.layers; z <= layer + shift.layers + radius.layers; ++z) {
                const Index plane = resolve_border(mode, z, extent.layers);
                const bool constant = mode == BorderMode::constant && (row != y || plane != z);
                std::byte* tap = constant ? scratch_ + reader.unit->constant_lines[feed]
                                          : from.line(reader.row - image_row + row, plane) + left;
                for (Index x = 0; x <= 2 * radius.columns; ++x)
                    *port++ = tap + x * pixel;
            }
        }
        return port;
    }

    void fill(std::byte* to, Index bytes, DType type, const ElementBytes& value) const {
        const std::size_t size = size_of(type);
        mover_for(*movers_, size).copy_plane(to, value.data(), {}, {bytes / static_cast<Index>(size), 1, 0});
    }

    /// Fills the padding of a line that starts at column `first`.
    void pad(const Cursor& cursor, std::byte* line, Index first) const {
        const RingStage& stage = *cursor.stage;
        const Index pixel = cursor.unit->pixel_bytes;
        const auto at = [&](Index column) { return line + (column - cursor.columns.begin) * pixel; };
        if (stage.padding_rule.mode == BorderMode::constant) {
            fill(at(first), stage.padding * pixel, stage.type, cursor.unit->padding_value);
            return;
        }
        for (Index column = first; column < first + stage.padding; ++column) {
            const Index source = resolve_border(stage.padding_rule.mode, column, stage.extent.columns);
            if (pixel == 1)
                *at(column) = *at(source);
            else
                std::memcpy(at(column), at(source), static_cast<std::size_t>(pixel));
        }
    }

    const RingPlan* plan_;
    std::span<const RingUnit> units_;
    const Movers* movers_;
    std::byte* scratch_;
    std::vector<Cursor> cursors_;
    Prefetcher prefetcher_;
};

} // namespace cpu
} // namespace weft::detail::inline WEFT_ISA
