#pragma once

// Streams one tile of a pass through its stages, row by row. Each stage writes a line buffer, a ring of a few rows that
// the later stages read, and runs as many rows ahead of the targets as they look down, so nothing but the targets is
// ever whole.

#include <weft/core/border.hpp>
#include <weft/core/config.hpp>
#include <weft/core/list.hpp>
#include <weft/core/local.hpp>
#include <weft/cpu/map/box_runner.hpp>
#include <weft/cpu/map/mover.hpp>
#include <weft/cpu/runtime/prefetch.hpp>
#include <weft/cpu/stencil/plan.hpp>
#include <weft/cpu/stencil/port_stepper.hpp>

#include <cstddef>
#include <cstdint>
#include <cstring>

namespace weft::detail {
inline namespace WEFT_ABI {
namespace cpu {

/// How a stage runs, and its places in the scratch.
struct StageLayout {
    BoxRunner runner;
    Shape box;
    Index pixel_bytes = 0;
    Index line_bytes = 0;
    Index lead_in = 0;          ///< the room for padding at the start of a line
    Index line_buffer = 0;      ///< the first computed column of the first line
    List<Index> constant_lines; ///< for each feed, what lies above and below it under a constant border
    ElementBytes padding_value{};
};

class StencilRunner {
public:
    StencilRunner(const StencilPlan& plan, const List<StageLayout>& units, const Movers& movers, std::byte* scratch)
        : plan_(&plan), units_(&units), movers_(&movers), scratch_(scratch), cursors_(units.size()),
          prefetcher_(static_cast<Index>(units.size())) {}

    void run(Interval rows, Interval columns) {
        Index first = rows.begin;
        for (std::size_t i = 0; i < units_->size(); ++i) {
            cursors_.push_back(start(plan_->stages()[i], (*units_)[i], rows, columns));
            if (plan_->column_axis() == 1)
                plan_steady_rows(cursors_[i]);
            if (plan_->column_axis() == 2)
                plan_steady_layers(cursors_[i]);
            first = local::min(first, cursors_[i].rows.begin - cursors_[i].stage->row_reach.end);
        }
        for (Index target_row = first; target_row < rows.end; ++target_row) {
            Index portion = 0;
            for (Cursor& cursor : cursors_) {
                cursor.row = target_row + cursor.stage->row_reach.end;
                cursor.slot = cursor.slot + 1 == cursor.stage->buffer_rows() ? 0 : cursor.slot + 1;
                run_row(cursor);
                prefetcher_.fetch(target_row, portion++);
            }
        }
    }

private:
    /// A pixel of padding and the one that it repeats, in bytes from the first computed column.
    struct BorderCopy {
        Index to;
        Index from;
    };

    /// A stage within this tile.
    struct Cursor {
        const StencilStage* stage;
        const StageLayout* unit;
        BoxState state;
        Interval rows;
        Interval columns;
        Shape corner;
        Shape extents;
        PortStepper stepper;
        Index elements = 0;     ///< in a line
        Index row = 0;          ///< the newest in the line buffer
        Index slot = 0;         ///< and its place there
        Interval steady_rows{}; ///< where the border reaches neither the row nor the one before
        Interval steady_layers{};
        List<BorderCopy> padding{};

        [[nodiscard]] std::byte* line(Index wanted, Index layer) const {
            Index place = slot - (row - wanted);
            place += place < 0 ? stage->buffer_rows() : 0;
            return state.scratch + unit->line_buffer + (place * stage->extent.layers + layer) * unit->line_bytes;
        }
    };

    Cursor start(const StencilStage& stage, const StageLayout& unit, Interval rows, Interval columns) const {
        const auto reached = [](Interval tile, Interval reach, Index extent, bool clip) {
            const Interval wanted{tile.begin + reach.begin, tile.end + reach.end};
            return clip ? Interval{local::max<Index>(wanted.begin, 0), local::min(wanted.end, extent)} : wanted;
        };
        Cursor cursor{&stage,
                      &unit,
                      unit.runner.start(scratch_),
                      reached(rows, stage.row_reach, stage.extent.rows, !stage.periodic),
                      reached(columns, stage.column_reach, stage.extent.columns, true),
                      {},
                      unit.box,
                      PortStepper(unit.runner.port_count())};
        for (std::size_t axis = 0; axis <= plan_->column_axis(); ++axis)
            cursor.corner.push_back(axis == plan_->column_axis() ? cursor.columns.begin : 0);
        cursor.extents[plan_->column_axis()] = cursor.columns.size();
        cursor.elements = element_count(cursor.extents);
        if (cursor.columns.begin == 0)
            plan_padding(cursor, -stage.padding);
        if (cursor.columns.end == stage.extent.columns)
            plan_padding(cursor, cursor.columns.end);
        for (std::size_t i = 0; i < unit.constant_lines.size(); ++i) {
            const DType type = stage.feeds[i].source->type;
            fill(scratch_ + unit.constant_lines[i], (*units_)[stage.feeds[i].stage].line_bytes, type,
                 border_element("stencil", stage.border, type));
        }
        return cursor;
    }

    /// Finds the rows where the ports of a stage only move on by a line, and how they do.
    void plan_steady_rows(Cursor& cursor) {
        const StencilStage& stage = *cursor.stage;
        const Index halo = stage.radius.rows - stage.shift.rows;
        cursor.steady_rows = {local::max(cursor.rows.begin, halo) + 1,
                              local::min(cursor.rows.end, stage.extent.rows - halo)};
        std::size_t port = 0;
        const auto step_through = [&](const Cursor& line_buffer, Index ports) {
            for (; ports > 0; --ports)
                cursor.stepper.through_line_buffer(port++,
                                                   scratch_ + line_buffer.unit->line_buffer - line_buffer.unit->lead_in,
                                                   line_buffer.stage->buffer_rows(), line_buffer.unit->line_bytes);
        };
        for (const Feed& feed : stage.feeds) {
            if (feed.is_fused())
                step_through(cursors_[feed.stage], stage.taps());
            else
                ++port;
        }
        if (stage.has_reader)
            step_through(cursor, 1);
        cursor.unit->runner.for_each_stretch(cursor.corner, cursor.extents, 0, [&](const Stretch& stretch) {
            cursor.stepper.through_memory(stretch.port, stretch.pitch);
            const Index ahead = (stage.row_reach.end + 2) * stretch.pitch;
            prefetcher_.follow(reinterpret_cast<std::uintptr_t>(stretch.start) + static_cast<std::uintptr_t>(ahead),
                               stretch.pitch, stretch.bytes);
        });
    }

    /// The same for the layers of a row, whose lines follow each other in a line buffer.
    void plan_steady_layers(Cursor& cursor) {
        const StencilStage& stage = *cursor.stage;
        const Index halo = stage.radius.layers - stage.shift.layers;
        cursor.steady_layers = {halo + 1, stage.extent.layers - halo};
        std::size_t port = 0;
        for (const Feed& feed : stage.feeds) {
            for (Index tap = 0; tap < (feed.is_fused() ? stage.taps() : 1); ++tap)
                cursor.stepper.through_memory(port++, feed.is_fused() ? cursors_[feed.stage].unit->line_bytes : 0);
        }
        cursor.stepper.through_memory(port, cursor.unit->line_bytes);
        cursor.unit->runner.for_each_stretch(cursor.corner, cursor.extents, 1, [&](const Stretch& stretch) {
            cursor.stepper.through_memory(stretch.port, stretch.pitch);
        });
    }

    /// Lists the padding that starts at column `first`.
    static void plan_padding(Cursor& cursor, Index first) {
        const StencilStage& stage = *cursor.stage;
        const auto place = [&](Index column) { return (column - cursor.columns.begin) * cursor.unit->pixel_bytes; };
        for (Index column = first; column < first + stage.padding; ++column)
            cursor.padding.push_back(
                {place(column), place(resolve_border(stage.padding_rule.mode, column, stage.extent.columns))});
    }

    void run_row(Cursor& cursor) {
        const bool is_direct = cursor.unit->runner.is_direct();
        if (is_direct && cursor.row >= cursor.steady_rows.begin && cursor.row < cursor.steady_rows.end) {
            run_next_line(cursor);
        } else if (cursor.row >= cursor.rows.begin && cursor.row < cursor.rows.end) {
            const StencilStage& stage = *cursor.stage;
            // The line of a constant border is the same for every layer.
            const Index row = stage.periodic ? floor_mod(cursor.row, stage.extent.rows) : cursor.row;
            const bool steps = is_direct && (stage.border.mode != BorderMode::constant ||
                                             (row >= stage.radius.rows && row < stage.extent.rows - stage.radius.rows));
            for (Index layer = 0; layer < stage.extent.layers; ++layer) {
                if (steps && layer >= cursor.steady_layers.begin && layer < cursor.steady_layers.end)
                    run_next_line(cursor);
                else
                    run_line(cursor, layer);
            }
        }
    }

    void run_next_line(const Cursor& cursor) const {
        cursor.stepper.advance(cursor.state.ports);
        cursor.unit->runner.run_line(cursor.state, cursor.elements);
        pad(cursor);
    }

    [[gnu::noinline]] void run_line(Cursor& cursor, Index layer) {
        const StencilStage& stage = *cursor.stage;
        const Index image_row = stage.periodic ? floor_mod(cursor.row, stage.extent.rows) : cursor.row;
        std::byte** port = cursor.state.ports;
        for (std::size_t feed = 0; feed < stage.feeds.size(); ++feed)
            port = stage.feeds[feed].is_fused() ? point_at_taps(port, cursor, feed, image_row, layer) : port + 1;
        if (stage.has_reader)
            *port = cursor.line(cursor.row, layer);
        if (plan_->column_axis() >= 1)
            cursor.corner[0] = image_row;
        if (plan_->column_axis() == 2)
            cursor.corner[1] = layer;
        cursor.unit->runner.run(cursor.state, cursor.corner, cursor.extents);
        pad(cursor);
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
        // A kernel's ports are in the order of the image's own axes.
        const Index width = 2 * radius.columns + 1;
        const Index across = plan_->is_turned() ? 2 * radius.rows + 1 : 1;
        std::byte** const end = port + reader.stage->taps();
        for (Index y = image_row + shift.rows - radius.rows; y <= image_row + shift.rows + radius.rows; ++y) {
            const Index row = mode == BorderMode::wrap ? y : resolve_border(mode, y, extent.rows);
            for (Index z = layer + shift.layers - radius.layers; z <= layer + shift.layers + radius.layers; ++z) {
                const Index plane = resolve_border(mode, z, extent.layers);
                const bool constant = mode == BorderMode::constant && (row != y || plane != z);
                std::byte* tap = constant ? scratch_ + reader.unit->constant_lines[feed]
                                          : from.line(reader.row - image_row + row, plane) + left;
                for (Index x = 0; x < width; ++x)
                    port[x * across] = tap + x * pixel;
                port += plan_->is_turned() ? 1 : width;
            }
        }
        return end;
    }

    void fill(std::byte* to, Index bytes, DType type, const ElementBytes& value) const {
        const std::size_t size = size_of(type);
        mover_for(*movers_, size).copy_plane(to, value.data(), {}, {bytes / static_cast<Index>(size), 1, 0});
    }

    /// Fills the padding of the line just computed.
    void pad(const Cursor& cursor) const {
        const Index pixel = cursor.unit->pixel_bytes;
        std::byte* line = cursor.state.ports[cursor.unit->runner.port_count() - 1];
        for (const BorderCopy& repeat : cursor.padding) {
            if (cursor.stage->padding_rule.mode == BorderMode::constant)
                fill(line + repeat.to, pixel, cursor.stage->type, cursor.unit->padding_value);
            else if (pixel == 1)
                line[repeat.to] = line[repeat.from];
            else if (pixel == 2)
                std::memcpy(line + repeat.to, line + repeat.from, 2);
            else
                std::memcpy(line + repeat.to, line + repeat.from, static_cast<std::size_t>(pixel));
        }
    }

    const StencilPlan* plan_;
    const List<StageLayout>* units_;
    const Movers* movers_;
    std::byte* scratch_;
    List<Cursor> cursors_;
    Prefetcher prefetcher_;
};

} // namespace cpu
} // namespace WEFT_ABI
} // namespace weft::detail
