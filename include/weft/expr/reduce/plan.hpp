#pragma once

// The part of planning a pass with reductions or scans that both backends share. The pass sweeps over each row as often
// as its reductions depend on each other: three times for a softmax.

#include <weft/core/config.hpp>
#include <weft/core/list.hpp>
#include <weft/core/local.hpp>
#include <weft/core/planner.hpp>
#include <weft/core/source.hpp>
#include <weft/expr/pass.hpp>
#include <weft/expr/reduce/fit.hpp>
#include <weft/expr/reduce/node.hpp>

#include <cstddef>
#include <cstdlib>
#include <utility>

namespace weft::detail {
inline namespace WEFT_ABI {

/// Memory or positions that a stage reads or writes, with its strides along the axes of the plan.
struct RowOperand {
    const Source* source;
    Level level;
    Shape kept;
    Shape reduced;
};

/// An operand, or the result of an earlier stage.
struct RowFeed {
    std::size_t number;
    bool is_stage;
};

struct RowStage {
    const Step* step;
    DType type;
    Level level;
    List<RowFeed> feeds;
    List<std::size_t> outputs; ///< the operands that it writes
    int ready = 0;             ///< how many sweeps come before its result can be had
    unsigned sweeps = 0;       ///< a bit for each sweep that runs it; a map of rows runs between them

    [[nodiscard]] bool runs_in(int sweep) const { return ((sweeps >> static_cast<unsigned>(sweep)) & 1U) != 0; }
    [[nodiscard]] bool is_row_map() const { return level == Level::row && step->kind == StepKind::map; }
};

class RowPlan {
public:
    WEFT_PLANNING explicit RowPlan(const Pass& pass) : frame_(&pass.anchor->frame) {
        for (const Stage& stage : pass.stages)
            add_stage(stage);
        RowStage& root = stages.back();
        for (const Source& target : pass.targets) {
            root.outputs.push_back(operands.size());
            operands.push_back(operand_of(target, *root.step, root.level));
        }
        assign_sweeps();
        choose_lead();
        kept = simplified(frame_->kept(), &RowOperand::kept);
        reduced = simplified(frame_->reduced(), &RowOperand::reduced);
    }

    /// Whether the lead operand moves less along the innermost reduced axis than along the innermost kept one.
    [[nodiscard]] bool rows_are_inner() const {
        const RowOperand& operand = operands[lead];
        return kept.back() == 1 ||
               (reduced.back() != 1 && local::abs(operand.reduced.back()) <= local::abs(operand.kept.back()));
    }

    /// Gives a target of rows other memory, whose shape is `kept`. More axes may then merge.
    WEFT_PLANNING void redirect(RowOperand& target, const Source& memory) {
        target.source = &memory;
        target.kept = memory.layout.strides();
        kept = simplified(kept, &RowOperand::kept);
    }

    Shape kept;    ///< the fewest axes, and at least one
    Shape reduced; ///< likewise
    List<RowOperand> operands;
    List<RowStage> stages;
    std::size_t lead = 0; ///< the operand whose strides order the axes
    int sweeps = 0;
    bool has_scan = false;

private:
    [[nodiscard]] WEFT_PLANNING RowOperand operand_of(const Source& source, const Step& step, Level level) const {
        const std::size_t rank = frame_->domain.size();
        if (level == Level::element) {
            const Shape strides = loop_strides(source.layout, rank);
            return {&source, level, strides, strides};
        }
        // The step's shape is that of the rows, but for unit axes.
        const Shape own = loop_strides(source.layout, step.shape.size());
        RowOperand operand{&source, level, {}, {}};
        std::size_t next = 0;
        for (const Index extent : frame_->kept()) {
            while (extent != 1 && step.shape[next] == 1)
                ++next;
            operand.kept.push_back(extent == 1 ? 0 : own[next++]);
            operand.reduced.push_back(0);
        }
        return operand;
    }

    WEFT_PLANNING std::size_t find_or_add(const RowOperand& wanted) {
        for (std::size_t number = 0; number < operands.size(); ++number) {
            const RowOperand& known = operands[number];
            if (known.source->origin == wanted.source->origin && known.source->type == wanted.source->type &&
                known.source->layout.offset() == wanted.source->layout.offset() && known.level == wanted.level &&
                known.kept == wanted.kept)
                return number;
        }
        operands.push_back(wanted);
        return operands.size() - 1;
    }

    WEFT_PLANNING void add_stage(const Stage& stage) {
        const Step& step = *stage.step;
        RowStage added{&step, stage.type, result_level(step, *frame_), {}, {}};
        for (const Feed& feed : stage.feeds) {
            if (feed.is_fused() && stages[feed.stage].ready > added.ready)
                added.ready = stages[feed.stage].ready;
            added.feeds.push_back(
                {feed.is_fused() ? feed.stage : find_or_add(operand_of(*feed.source, step, input_level(step, *frame_))),
                 feed.is_fused()});
        }
        added.ready += step.kind == StepKind::reduce ? 1 : 0;
        has_scan = has_scan || step.kind == StepKind::scan;
        stages.push_back(std::move(added));
    }

    WEFT_PLANNING void assign_sweeps() {
        RowStage& root = stages.back();
        sweeps = root.ready + (root.level == Level::element ? 1 : 0);
        if (root.level == Level::element)
            root.sweeps = 1U << static_cast<unsigned>(root.ready);
        for (std::size_t number = stages.size(); number-- > 0;) {
            RowStage& stage = stages[number];
            if (stage.step->kind == StepKind::reduce)
                stage.sweeps = 1U << static_cast<unsigned>(stage.ready - 1);
            for (const RowFeed& feed : stage.feeds) {
                if (feed.is_stage && stages[feed.number].level == Level::element)
                    stages[feed.number].sweeps |= stage.sweeps;
            }
        }
    }

    /// The first of the operands in memory that are broadcast least.
    WEFT_PLANNING void choose_lead() {
        Index most = -1;
        for (std::size_t number = 0; number < operands.size(); ++number) {
            const RowOperand& operand = operands[number];
            Index elements = operand.level == Level::element && operand.source->is_memory() ? 1 : 0;
            for (std::size_t axis = 0; axis < frame_->domain.size(); ++axis)
                elements *= operand.kept[axis] == 0 ? 1 : frame_->domain[axis];
            lead = elements > most ? number : lead;
            most = elements > most ? elements : most;
        }
    }

    WEFT_PLANNING Shape simplified(Shape shape, Shape RowOperand::* member) {
        List<Shape> strides(operands.size() + 1);
        for (const RowOperand& operand : operands)
            strides.push_back(operand.*member);
        strides.push_back(operands[lead].*member);
        simplify_axes(shape, strides);
        for (std::size_t number = 0; number < operands.size(); ++number)
            operands[number].*member = shape.back() == 1 ? Shape{0} : strides[number];
        return shape;
    }

    const RowFrame* frame_;
};

} // namespace WEFT_ABI
} // namespace weft::detail
