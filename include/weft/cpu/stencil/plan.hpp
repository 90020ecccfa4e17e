#pragma once

// Works out, for a pass with stencils, which rows and columns of each stage must be held for the stages after it.
//
// A pass sees its tensors as rows x layers x columns x channels. Rows stream through line buffers. Columns are the last
// axis that a stencil reaches along, and the only one that is padded. Layers exist for three-dimensional stencils
// alone. An image only a few pixels wide is turned, so that its long axis lies along the lines.

#include <weft/core/border.hpp>
#include <weft/core/config.hpp>
#include <weft/core/layout.hpp>
#include <weft/core/list.hpp>
#include <weft/core/local.hpp>
#include <weft/core/source.hpp>
#include <weft/cpu/kernel/map.hpp>
#include <weft/expr/schedule.hpp>

#include <cstddef>
#include <cstdint>
#include <utility>

namespace weft::detail {
inline namespace WEFT_ABI {
namespace cpu {

/// One number for each of the three axes that stencils reach along.
struct Triple {
    Index rows = 0;
    Index layers = 0;
    Index columns = 0;
};

struct StencilStage {
    const Kernel* kernel = nullptr;
    Shape shape;
    Triple extent;
    Triple radius;
    Triple shift; ///< from a position of this stage to the centre of its window, which Border::valid moves
    BorderRule border;
    DType type = DType::boolean;
    List<Feed> feeds; ///< those of a stencil are all fused

    /// How far before and after a tile of the targets this stage is needed.
    Interval row_reach;
    Interval column_reach;
    Index oldest_row = 0; ///< the earliest that is read while the targets' row 0 is written
    bool has_reader = false;
    /// Under a wrapping border, rows outside the image are computed as the rows that they stand for.
    bool periodic = false;
    Index padding = 0;
    BorderRule padding_rule;
    std::size_t earlier_copy = Feed::no_stage; ///< for a copy of a feed: the one before it whose feed has the same hash

    [[nodiscard]] Index buffer_rows() const { return row_reach.end - oldest_row + 1; }
    [[nodiscard]] Index taps() const {
        return (2 * radius.rows + 1) * (2 * radius.layers + 1) * (2 * radius.columns + 1);
    }
};

class StencilPlan {
public:
    WEFT_PLANNING explicit StencilPlan(const Pass& pass) {
        for (const Stage& stage : pass.stages) {
            column_axis_ = local::max(column_axis_, preferred_column_axis(*stage.step));
            latest_copies_.push_back(Feed::no_stage);
        }
        is_turned_ = column_axis_ == 1 && is_narrow(pass.stages.back());
        List<std::size_t> renumbered;
        for (const Stage& stage : pass.stages) {
            StencilStage added = make_stage(kernel_of(*stage.step), oriented(stage.step->shape), stage.type);
            added.radius =
                triple(is_turned_ ? Shape{stage.step->radius(1), stage.step->radius(0)} : stage.step->radii, 0);
            added.border = stage.step->border;
            added.shift = added.border.mode == BorderMode::valid ? added.radius : Triple{};
            for (Feed feed : stage.feeds) {
                feed.stage = feed.is_fused() ? renumbered[feed.stage] : Feed::no_stage;
                added.feeds.push_back(
                    stage.step->is_stencil() ? padded_feed(feed, added, oriented(stage.step->input_shape())) : feed);
            }
            renumbered.push_back(stages_.size());
            stages_.push_back(std::move(added));
        }
        for (std::size_t i = stages_.size(); i-- > 0;)
            extend_feeds(stages_[i]);
    }

    /// The stages, each after those that feed it.
    [[nodiscard]] const List<StencilStage>& stages() const { return stages_; }
    [[nodiscard]] std::size_t column_axis() const { return column_axis_; }
    [[nodiscard]] bool is_turned() const { return is_turned_; }

    /// Extents or strides, in the order of the stages' axes.
    [[nodiscard]] Shape oriented(Shape axes) const {
        if (is_turned_)
            std::swap(axes[0], axes[1]);
        return axes;
    }

    [[nodiscard]] Index channels() const { return elements_after(stages_.back().shape, column_axis_); }

private:
    static Index elements_after(const Shape& shape, std::size_t axis) {
        Index count = 1;
        while (++axis < shape.size())
            count *= shape[axis];
        return count;
    }

    /// Whether starting each row would cost more than copying its elements one by one.
    static bool is_narrow(const Stage& stage) {
        const Shape& shape = stage.step->shape;
        const Index row = elements_after(shape, 0);
        return row <= 40 && row * static_cast<Index>(size_of(stage.type)) <= 96 && shape[0] >= 32 &&
               shape[0] >= 4 * shape[1];
    }

    /// A one-dimensional stencil streams its axis as rows if they are long, and otherwise takes it as columns.
    static std::size_t preferred_column_axis(const Step& step) {
        if (step.radii.size() == 1)
            return elements_after(step.shape, 0) >= 256 ? 1 : 0;
        return step.radii.empty() ? 0 : step.radii.size() - 1;
    }

    [[nodiscard]] Triple triple(const Shape& values, Index absent) const {
        const auto at = [&](std::size_t axis) { return axis < values.size() ? values[axis] : absent; };
        return {column_axis_ >= 1 ? at(0) : absent, column_axis_ == 2 ? at(1) : absent, at(column_axis_)};
    }

    [[nodiscard]] StencilStage make_stage(const Kernel& kernel, const Shape& shape, DType type) const {
        StencilStage stage;
        stage.kernel = &kernel;
        stage.shape = shape;
        stage.extent = triple(shape, 1);
        stage.type = type;
        return stage;
    }

    /// The head of the list of copies in which those of `feed` are.
    std::size_t& latest_copy(const Feed& feed) {
        const std::uint64_t key = reinterpret_cast<std::uintptr_t>(feed.source->origin.get()) +
                                  static_cast<std::uint64_t>(feed.source->layout.offset());
        return latest_copies_[static_cast<std::size_t>(key * 0x9e3779b97f4a7c15U >> 32U) % latest_copies_.size()];
    }

    /// A stage whose line buffer holds what `feed` gives, padded for `reader`: the stage that computes it, or else a
    /// copy.
    Feed padded_feed(const Feed& feed, const StencilStage& reader, const Shape& shape) {
        const Index padding = reader.radius.columns - reader.shift.columns;
        const auto serves = [&](std::size_t number) {
            const StencilStage& stage = stages_[number];
            const bool holds_it = number == feed.stage || (stage.shape == shape && stage.feeds[0].stage == feed.stage &&
                                                           *stage.feeds[0].source == *feed.source);
            return holds_it && (padding == 0 || stage.padding == 0 || stage.padding_rule == reader.border);
        };
        std::size_t& latest = latest_copy(feed);
        std::size_t number = feed.is_fused() && serves(feed.stage) ? feed.stage : latest;
        while (number != Feed::no_stage && !serves(number))
            number = stages_[number].earlier_copy;
        if (number == Feed::no_stage) {
            number = stages_.size();
            stages_.push_back(make_stage(copy_kernel(size_of(feed.source->type)), shape, feed.source->type));
            stages_.back().feeds.push_back(feed);
            stages_.back().earlier_copy = latest;
            latest = number;
        }
        if (padding > 0) {
            stages_[number].padding = local::max(stages_[number].padding, padding);
            stages_[number].padding_rule = reader.border;
        }
        return {feed.source, number};
    }

    void extend_feeds(const StencilStage& reader) {
        const auto widened = [](Interval reach, Index shift, Index radius) {
            return Interval{reach.begin + shift - radius, reach.end + shift + radius};
        };
        const auto joined = [](Interval a, Interval b) {
            return Interval{local::min(a.begin, b.begin), local::max(a.end, b.end)};
        };
        const Interval rows = widened(reader.row_reach, reader.shift.rows, reader.radius.rows);
        const Interval columns = widened(reader.column_reach, reader.shift.columns, reader.radius.columns);
        const Index oldest = reader.row_reach.end + reader.shift.rows - reader.radius.rows;
        for (const Feed& feed : reader.feeds) {
            if (!feed.is_fused())
                continue;
            StencilStage& stage = stages_[feed.stage];
            stage.row_reach = stage.has_reader ? joined(stage.row_reach, rows) : rows;
            stage.column_reach = stage.has_reader ? joined(stage.column_reach, columns) : columns;
            stage.oldest_row = stage.has_reader ? local::min(stage.oldest_row, oldest) : oldest;
            stage.periodic = stage.periodic || reader.periodic || reader.border.mode == BorderMode::wrap;
            stage.has_reader = true;
        }
    }

    std::size_t column_axis_ = 0;
    bool is_turned_ = false;
    List<StencilStage> stages_;
    List<std::size_t> latest_copies_; // a hash table, which keeps planning linear in the number of stages
};

} // namespace cpu
} // namespace WEFT_ABI
} // namespace weft::detail
