#pragma once

// One thread's place in a pass over rows: which tile it is at, and where the kernels find each value of that tile.

#include <weft/core/config.hpp>
#include <weft/core/list.hpp>
#include <weft/cpu/kernel/plane.hpp>
#include <weft/cpu/map/mover.hpp>
#include <weft/cpu/reduce/plan.hpp>
#include <weft/expr/reduce/plan.hpp>

#include <cstddef>
#include <cstdint>

namespace weft::detail {
inline namespace WEFT_ABI {
namespace cpu {

class RowTile {
public:
    WEFT_PLANNING RowTile(const ReducePlan& tiling, const Movers& movers, std::byte* scratch)
        : tiling_(&tiling), movers_(&movers), scratch_(scratch), kept_corner_(tiling.blocks.shape),
          reduced_corner_(tiling.chunks.shape), staged_(tiling.plan.operands.size()) {
        while (staged_.size() < tiling.plan.operands.size())
            staged_.push_back({});
    }

    void move_to_block(Index block) { rows_ = tiling_->blocks.locate(block, kept_corner_); }
    void move_to_chunk(Index chunk) { length_ = tiling_->chunks.locate(chunk, reduced_corner_); }

    [[nodiscard]] Index rows() const { return rows_; }
    [[nodiscard]] Index lines() const { return tiling_->along ? rows_ : length_; }
    [[nodiscard]] Index width() const { return tiling_->along ? length_ : rows_; }
    [[nodiscard]] std::byte* scratch(Index offset) const { return scratch_ + offset; }
    [[nodiscard]] const Mover& mover(const Placement& placement) const {
        return mover_for(*movers_, static_cast<std::size_t>(placement.size));
    }

    /// Where a kernel over elements finds or leaves a value.
    [[nodiscard]] Plane place(const RowFeed& feed) const {
        const Placement& placement = tiling_->placement(feed);
        if (placement.route == Placement::Route::direct) {
            const RowOperand& operand = tiling_->plan.operands[feed.number];
            return {address(operand, placement), tiling_->line_stride(operand) * placement.size, placement.size};
        }
        if (placement.route == Placement::Route::repeated)
            return {scratch(placement.is_spread ? placement.spread : placement.buffer), tiling_->lanes * placement.size,
                    0};
        const bool is_per_row = feed.is_stage && tiling_->plan.stages[feed.number].level == Level::row;
        return {scratch(placement.buffer), is_per_row ? 0 : tiling_->pitch * placement.size, placement.size};
    }

    /// Where the block after this one starts, in an operand whose blocks follow each other.
    [[nodiscard]] std::uintptr_t next_block(const RowOperand& operand) const {
        const Index size = static_cast<Index>(size_of(operand.source->type));
        return reinterpret_cast<std::uintptr_t>(operand.source->storage().handle) +
               static_cast<std::uintptr_t>((offset(operand) + rows_ * operand.kept.back()) * size);
    }

    /// Where a kernel over rows finds or leaves a value.
    [[nodiscard]] std::byte* row_place(const RowFeed& feed) const { return scratch(tiling_->placement(feed).buffer); }

    /// Fills the buffer of an operand, if it has one that does not hold these elements already.
    WEFT_PLANNING void load(std::size_t number) {
        const Placement& placement = tiling_->placements[number];
        const RowOperand& operand = tiling_->plan.operands[number];
        const auto [down, across] = spans(operand, placement);
        const Index first = placement.ragged != nullptr ? placement.ragged->phase(first_column()) : 0;
        const Staged wanted{offset(operand), down.count, across.count, first};
        if (placement.route == Placement::Route::direct || staged_[number] == wanted)
            return;
        staged_[number] = wanted;
        const auto copy = [&](Index dense, Index strided, Span rows, Span columns) {
            stage_plane(*movers_, scratch(placement.buffer + dense * placement.size), *operand.source,
                        wanted.offset + strided, rows, columns);
        };
        if (placement.ragged == nullptr)
            copy(0, 0, down, across);
        else
            placement.ragged->for_each_plane(down, {first, first + across.count}, operand.source->is_memory(), copy);
    }

    /// Writes a target from a buffer.
    WEFT_PLANNING void store(std::size_t number, const std::byte* buffer) const {
        const Placement& placement = tiling_->placements[number];
        const RowOperand& operand = tiling_->plan.operands[number];
        const auto [down, across] = spans(operand, placement);
        std::byte* const target = address(operand, placement);
        const auto copy = [&](Index dense, Index strided, Span rows, Span columns) {
            mover(placement).copy_plane(target + strided * placement.size, buffer + dense * placement.size,
                                        {rows.count, rows.from, rows.to}, {columns.count, columns.from, columns.to});
        };
        if (placement.ragged == nullptr)
            copy(0, 0, down, across);
        else
            placement.ragged->for_each_plane(down, {first_column(), first_column() + across.count}, true, copy);
    }

    /// The element of an operand that the tile starts at, as an offset in its origin.
    [[nodiscard]] Index offset(const RowFeed& feed) const { return offset(tiling_->plan.operands[feed.number]); }

    /// Repeats the value that a stage has for each row along the line of that row.
    void spread(const Placement& placement) const {
        mover(placement).copy_plane(scratch(placement.spread), scratch(placement.buffer), {rows_, tiling_->lanes, 1},
                                    {tiling_->lanes, 1, 0});
    }

private:
    struct Staged {
        Index offset = 0;
        Index lines = 0;
        Index width = 0;
        Index first = 0; // along a ragged line

        friend bool operator==(const Staged&, const Staged&) = default;
    };

    struct Spans {
        Span down;
        Span across;
    };

    [[nodiscard]] Index first_column() const { return (tiling_->along ? reduced_corner_ : kept_corner_).back(); }

    /// The copy from an operand into its buffer.
    [[nodiscard]] Spans spans(const RowOperand& operand, const Placement& placement) const {
        if (operand.level == Level::row)
            return {{}, {rows_, 1, operand.kept.back()}};
        if (placement.route == Placement::Route::repeated)
            return {{rows_, tiling_->lanes, operand.kept.back()}, {tiling_->lanes, 1, 0}};
        return {{lines(), tiling_->pitch, tiling_->line_stride(operand)}, {width(), 1, tiling_->lane_stride(operand)}};
    }

    [[nodiscard]] Index offset(const RowOperand& operand) const {
        Index result = operand.source->layout.offset();
        for (std::size_t axis = 0; axis < kept_corner_.size(); ++axis)
            result += kept_corner_[axis] * operand.kept[axis];
        for (std::size_t axis = 0; axis < reduced_corner_.size(); ++axis)
            result += reduced_corner_[axis] * operand.reduced[axis];
        return result;
    }

    [[nodiscard]] std::byte* address(const RowOperand& operand, const Placement& placement) const {
        return static_cast<std::byte*>(operand.source->storage().handle) + offset(operand) * placement.size;
    }

    const ReducePlan* tiling_;
    const Movers* movers_;
    std::byte* scratch_;
    Shape kept_corner_;
    Shape reduced_corner_;
    Index rows_ = 0;
    Index length_ = 0;
    List<Staged> staged_;
};

} // namespace cpu
} // namespace WEFT_ABI
} // namespace weft::detail
