#pragma once

// Divides the nodes of a statement into passes. A pass writes memory once; the nodes fused into it never do.

#include <weft/core/address_map.hpp>
#include <weft/core/config.hpp>
#include <weft/core/list.hpp>
#include <weft/core/local.hpp>
#include <weft/core/source.hpp>
#include <weft/expr/fusion.hpp>
#include <weft/expr/node.hpp>
#include <weft/expr/pass.hpp>
#include <weft/expr/reduce/fit.hpp>
#include <weft/expr/reduce/node.hpp>

#include <array>
#include <cstddef>
#include <span>
#include <utility>

namespace weft::detail {
inline namespace WEFT_ABI {

/// Lists the nodes that the jobs depend on, each before those that it reads.
template <class Jobs>
WEFT_PLANNING List<const Node*> find_nodes(const Jobs& jobs) {
    List<const Node*> order;
    AddressMap<Index> unvisited_uses;
    const auto visit_all = [&](Index change, Index trigger) {
        const auto visit = [&](const Step& step) {
            for (const Source& input : step.inputs) {
                if (!input.is_node())
                    continue;
                Index& uses = unvisited_uses[&node_of(input)];
                uses += change;
                if (uses == trigger)
                    order.push_back(&node_of(input));
            }
        };
        order.truncate(0);
        for (const Job& job : jobs)
            visit(job);
        for (std::size_t i = 0; i < order.size(); ++i) // NOLINT(modernize-loop-convert): the list grows
            visit(*order[i]);
    };
    visit_all(+1, 1); // counts the uses, entering each node at its first
    visit_all(-1, 0); // enters each node after its last
    return order;
}

/// Whether two stages of a pass are a common subexpression, as the two `exp` of a softmax that is written out are.
WEFT_PLANNING inline bool is_common_subexpression(const Stage& stage, const Stage& earlier) {
    const Node& node = static_cast<const Node&>(*stage.step);
    const Node& other = static_cast<const Node&>(*earlier.step);
    bool same = node.program_type != nullptr && node.program_type == other.program_type && node.shape == other.shape &&
                node.program_type->has_same_scalars(node, other);
    for (std::size_t i = 0; same && i < stage.feeds.size(); ++i)
        same = stage.feeds[i].stage == earlier.feeds[i].stage &&
               (stage.feeds[i].is_fused() || *stage.feeds[i].source == *earlier.feeds[i].source);
    return same;
}

/// The passes of a statement, in the order in which they run, and the temporaries between them.
template <class B>
class Schedule {
public:
    WEFT_PLANNING Schedule(std::span<const Job> jobs, const List<const Node*>& nodes) {
        for (std::size_t i = nodes.size(); i-- > 0;)
            placements_[nodes[i]].anchor = anchor_of(*nodes[i]);
        std::size_t next = 0;
        for (const Job& job : jobs) {
            if (jobs.size() == 1 && only_passes_on(job)) {
                start_pass(*nodes[next++], job.targets, nullptr);
                planned_passes_[0].root_is_node = true;
            } else {
                start_pass(job, job.targets, nullptr);
            }
        }
        for (; next < nodes.size(); ++next) {
            const Node* node = nodes[next];
            Placement& placement = placements_[node];
            placement.demand.shared_bytes = planned_passes_[placement.pass].shared_bytes;
            if (joins(*node, placement))
                add_step(*node, placement.pass, placement.demand);
            else
                start_pass(*node, {}, node);
        }
    }

    /// Calls `visit(step, partner)` for each node in the pass of a job; all other passes have run by then. The partner
    /// is the job's first target if the node reads each element before the job writes that same one, and else null.
    template <class Visit>
    void for_each_late_reader(const Visit& visit) const {
        for (const PlannedPass& planned : planned_passes_) {
            bool in_step = true;
            for (const Step* step : planned.steps)
                in_step = in_step && !step->is_stencil() && !step->reads_memory();
            for (std::size_t i = planned.root_is_node ? 0 : 1; planned.temporary == nullptr && i < planned.steps.size();
                 ++i) {
                const Step& step = *planned.steps[i];
                const Shape& read = step.kind == StepKind::reduce ? planned.anchor->frame.domain : step.shape;
                visit(step, in_step && read == planned.targets[0].shape() && read == planned.steps[0]->shape
                                ? planned.targets.data()
                                : nullptr);
            }
        }
    }

    /// Calls `visit(pass)` for each pass. `make_temporary(node)` supplies the memory for a node that is not fused,
    /// which is released after its last reader.
    template <class MakeTemporary, class Visit>
    WEFT_PLANNING void for_each_pass(const MakeTemporary& make_temporary, const Visit& visit) {
        for (std::size_t number = planned_passes_.size(); number-- > 0;) {
            const PlannedPass& planned = planned_passes_[number];
            std::span<const Source> targets = planned.targets;
            Source reshaped;
            if (planned.temporary != nullptr) {
                Source& memory = placements_[planned.temporary].memory;
                memory = make_temporary(*planned.temporary);
                targets = {&memory, 1};
            } else if (const Shape& shape = planned.steps[0]->shape; shape != targets[0].shape()) {
                reshaped = {
                    targets[0].origin, {shape, Layout(shape).strides(), targets[0].layout.offset()}, targets[0].type};
                targets = {&reshaped, 1};
            }
            std::size_t inputs = 0;
            for (const Step* step : planned.steps)
                inputs += step->inputs.size();
            List<Source> temporaries(inputs);
            const bool is_plain = planned.steps.size() == 1 && planned.steps[0]->kind == StepKind::map;
            if (targets[0].layout.dense_size() != 0)
                visit(Pass{stages_of(planned, targets[0].type, temporaries), targets,
                           is_plain ? nullptr : planned.anchor});
            for (const Step* step : planned.steps) {
                for (const Source& input : step->inputs) {
                    if (input.is_node() && placements_[&node_of(input)].pass == number)
                        placements_[&node_of(input)].memory = {};
                }
            }
        }
    }

private:
    struct Placement {
        Demand demand;
        const Step* last_reader = nullptr;
        std::size_t pass = 0; // of its readers' passes, the one that runs last
        bool streams = true;  // one pass reads it, whole and in order
        bool is_shared = false;
        std::size_t stage = Feed::no_stage;
        Source memory;
        const AxisNode* anchor = nullptr;
    };

    struct PlannedPass {
        List<const Step*> steps; // the root first
        std::span<const Source> targets;
        const Node* temporary;
        const AxisNode* anchor;
        bool root_is_node = false;
        std::size_t shared_bytes = 0;
        const Evaluator* ruler = nullptr; // that of a step, if it has rules of fusion of its own
    };

    /// The reduction or scan along whose rows a pass that ends in `step` can work, if there is one.
    WEFT_PLANNING const AxisNode* anchor_of(const Step& step) {
        if (step.kind == StepKind::reduce || step.kind == StepKind::scan)
            return &static_cast<const AxisNode&>(step);
        const AxisNode* found = nullptr;
        for (const Source& input : step.inputs) {
            if (!input.is_node())
                continue;
            // A pass has stencils or rows, and a stencil saves the larger temporary.
            if (node_of(input).is_stencil() && reads_whole(step, input))
                return nullptr;
            const AxisNode* offered = placements_[&node_of(input)].anchor;
            if (found == nullptr && offered != nullptr && is_aligned(step, input, offered->frame))
                found = offered;
        }
        return found;
    }

    WEFT_PLANNING bool joins(const Node& node, Placement& placement) {
        PlannedPass& planned = planned_passes_[placement.pass];
        const Evaluator* const ruler = planned.ruler != nullptr ? planned.ruler : node.evaluator;
        if (ruler == nullptr || ruler->admits == nullptr)
            return placement.streams &&
                   (can_fuse<B>(node, planned.steps, planned.anchor, placement.demand) || share(node, placement));
        return placement.demand.readers == 1 && planned.anchor == nullptr && planned.shared_bytes == 0 &&
               planned.targets.size() <= 1 && ruler->admits(node, {planned.steps.begin(), planned.steps.size()});
    }

    bool share(const Node& node, Placement& placement) {
        PlannedPass& planned = planned_passes_[placement.pass];
        if (can_share<B>(node, planned.steps, planned.anchor, placement.demand)) {
            planned.shared_bytes += size_of(node.type);
            placement.is_shared = true;
            placement.demand.taps = 1;
            placement.demand.halo_axes = 0;
        }
        return placement.is_shared;
    }

    WEFT_PLANNING void start_pass(const Step& root, std::span<const Source> targets, const Node* temporary) {
        planned_passes_.push_back({{}, targets, temporary, anchor_of(root)});
        add_step(root, planned_passes_.size() - 1, {});
    }

    WEFT_PLANNING void add_step(const Step& step, std::size_t pass, Demand demand) {
        const AxisNode* anchor = planned_passes_[pass].anchor;
        planned_passes_[pass].steps.push_back(&step);
        if (step.evaluator != nullptr && step.evaluator->admits != nullptr)
            planned_passes_[pass].ruler = step.evaluator;
        for (std::size_t axis = 0; axis < step.radii.size(); ++axis) {
            demand.halo_axes |= step.radii[axis] > 0 ? 1U << axis : 0U;
            demand.taps = local::min(demand.taps * (2 * step.radii[axis] + 1), Index{1} << 30U);
        }
        for (const Source& input : step.inputs) {
            if (!input.is_node())
                continue;
            Placement& placement = placements_[&node_of(input)];
            const bool first = placement.last_reader == nullptr;
            const bool fits = anchor != nullptr ? is_aligned(step, input, anchor->frame)
                                                : node_of(input).kind == StepKind::product || reads_whole(step, input);
            placement.streams = placement.streams && fits && (first || placement.pass == pass);
            placement.pass = first || pass < placement.pass ? pass : placement.pass;
            placement.demand.readers += placement.last_reader == &step ? 0U : 1U;
            placement.demand.taps = local::max(placement.demand.taps, demand.taps);
            placement.demand.halo_axes |= demand.halo_axes;
            for (std::size_t axis = 0; axis < demand.reach.size(); ++axis)
                placement.demand.reach[axis] =
                    local::max(placement.demand.reach[axis], demand.reach[axis] + step.radius(axis));
            placement.demand.for_stencil = placement.demand.for_stencil || demand.for_stencil || step.is_stencil();
            placement.demand.wraps = placement.demand.wraps || demand.wraps || step.border.mode == BorderMode::wrap;
            placement.last_reader = &step;
        }
    }

    /// `temporaries`, which must not grow, receives the sources that stand in for nodes of earlier passes.
    WEFT_PLANNING List<Stage> stages_of(const PlannedPass& planned, DType root_type, List<Source>& temporaries) {
        List<Stage> stages;
        for (std::size_t i = planned.steps.size(); i-- > 0;) {
            const Node* node = i == 0 ? nullptr : static_cast<const Node*>(planned.steps[i]);
            Stage stage = unfused_stage(*planned.steps[i], node == nullptr ? root_type : node->type);
            stage.is_shared = planned.shared_bytes > 0 && node != nullptr && placements_[node].is_shared;
            for (Feed& feed : stage.feeds) {
                if (!feed.source->is_node())
                    continue;
                const Placement& placement = placements_[&node_of(*feed.source)];
                feed.stage = placement.stage;
                if (!feed.is_fused()) {
                    temporaries.push_back({placement.memory.origin, feed.source->layout, feed.source->type});
                    feed.source = &temporaries.back();
                }
            }
            std::size_t number = node != nullptr && planned.anchor != nullptr ? 0 : stages.size();
            while (number < stages.size() && !is_common_subexpression(stage, stages[number]))
                ++number;
            if (node != nullptr)
                placements_[node].stage = number;
            if (number == stages.size())
                stages.push_back(std::move(stage));
        }
        return stages;
    }

    AddressMap<Placement> placements_;
    List<PlannedPass> planned_passes_; // a pass only reads the results of later drafts
};

} // namespace WEFT_ABI
} // namespace weft::detail
