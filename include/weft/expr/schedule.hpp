#pragma once

// Divides the nodes of a statement into passes. A pass writes memory once; the nodes fused into it never do.

#include <weft/core/config.hpp>
#include <weft/core/list.hpp>
#include <weft/core/source.hpp>
#include <weft/expr/node.hpp>
#include <weft/expr/pass.hpp>

#include <algorithm>
#include <cstddef>
#include <span>
#include <unordered_map>
#include <utility>

namespace weft::detail::inline WEFT_ISA {

/// How the stages of one pass read a node, from which a backend decides whether to fuse it.
struct Demand {
    std::size_t readers = 0;  ///< distinct steps
    Index taps = 1;           ///< the largest window of it that one element of the targets depends on, or more
    unsigned halo_axes = 0;   ///< a bit for each axis along which a later stencil looks aside
    bool for_stencil = false; ///< a later step is a stencil
    bool wraps = false;       ///< a later stencil has Border::wrap
};

/// Lists the nodes that the jobs depend on, each before those that it reads.
template <class Jobs>
void find_nodes(const Jobs& jobs, List<const Node*>& order) {
    std::unordered_map<const Node*, Index> unvisited_uses;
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
}

/// The passes of a statement, in the order in which they run, and the temporaries between them.
template <class B>
class Schedule {
public:
    Schedule(std::span<const Job> jobs, const List<const Node*>& nodes) {
        std::size_t next = 0;
        for (const Job& job : jobs) {
            // A statement that only copies a node lets the node write the target.
            if (jobs.size() == 1 && job.program == nullptr && reads_whole(job, job.inputs[0]) &&
                (nodes[0]->kind != StepKind::routine || job.targets[0].layout.dense_size() >= 0)) {
                start_pass(*nodes[next++], job.targets, nullptr);
            } else {
                start_pass(job, job.targets, nullptr);
            }
        }
        for (; next < nodes.size(); ++next) {
            const Node* node = nodes[next];
            const Placement& placement = placements_[node];
            if (placement.streams && node->kind != StepKind::routine && Engine<B>::fuses(*node, placement.demand))
                add_step(*node, placement.pass, placement.demand);
            else
                start_pass(*node, {}, node);
        }
    }

    /// Calls `visit(pass)` for each pass. `make_temporary(node)` supplies the memory for a node that is not fused,
    /// which is released after its last reader.
    template <class MakeTemporary, class Visit>
    void for_each_pass(const MakeTemporary& make_temporary, const Visit& visit) {
        for (std::size_t number = drafts_.size(); number-- > 0;) {
            const Draft& draft = drafts_[number];
            std::span<const Source> targets = draft.targets;
            if (draft.temporary != nullptr) {
                Source& memory = placements_[draft.temporary].memory;
                memory = make_temporary(*draft.temporary);
                targets = {&memory, 1};
            }
            std::size_t inputs = 0;
            for (const Step* step : draft.steps)
                inputs += step->inputs.size();
            List<Source> temporaries(inputs);
            if (targets[0].layout.dense_size() != 0)
                visit(Pass{stages_of(draft, temporaries), targets});
            for (const Step* step : draft.steps) {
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
        std::size_t stage = Feed::no_stage;
        Source memory;
    };

    struct Draft {
        List<const Step*> steps; // the root first
        std::span<const Source> targets;
        const Node* temporary;
    };

    static bool reads_whole(const Step& step, const Source& input) {
        return step.kind != StepKind::routine && input.is_node() && input.layout.is_identity(node_of(input).shape) &&
               input.shape() == step.input_shape();
    }

    void start_pass(const Step& root, std::span<const Source> targets, const Node* temporary) {
        drafts_.push_back({{}, targets, temporary});
        add_step(root, drafts_.size() - 1, {});
    }

    void add_step(const Step& step, std::size_t pass, Demand demand) {
        drafts_[pass].steps.push_back(&step);
        for (std::size_t axis = 0; axis < step.radii.size(); ++axis) {
            demand.halo_axes |= step.radii[axis] > 0 ? 1U << axis : 0U;
            demand.taps = std::min(demand.taps * (2 * step.radii[axis] + 1), Index{1} << 30U);
        }
        for (const Source& input : step.inputs) {
            if (!input.is_node())
                continue;
            Placement& placement = placements_[&node_of(input)];
            const bool first = placement.last_reader == nullptr;
            placement.streams = placement.streams && reads_whole(step, input) && (first || placement.pass == pass);
            placement.pass = first || pass < placement.pass ? pass : placement.pass;
            placement.demand.readers += placement.last_reader == &step ? 0U : 1U;
            placement.demand.taps = std::max(placement.demand.taps, demand.taps);
            placement.demand.halo_axes |= demand.halo_axes;
            placement.demand.for_stencil = placement.demand.for_stencil || demand.for_stencil || step.is_stencil();
            placement.demand.wraps = placement.demand.wraps || demand.wraps || step.border.mode == BorderMode::wrap;
            placement.last_reader = &step;
        }
    }

    /// `temporaries`, which must not grow, receives the sources that stand in for nodes of earlier passes.
    List<Stage> stages_of(const Draft& draft, List<Source>& temporaries) {
        List<Stage> stages;
        for (std::size_t i = draft.steps.size(); i-- > 0;) {
            const Node* node = i == 0 ? nullptr : static_cast<const Node*>(draft.steps[i]);
            Stage stage = unfused_stage(*draft.steps[i], node == nullptr ? DType::boolean : node->type);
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
            if (node != nullptr)
                placements_[node].stage = stages.size();
            stages.push_back(std::move(stage));
        }
        return stages;
    }

    std::unordered_map<const Node*, Placement> placements_;
    List<Draft> drafts_; // a pass only reads the results of later drafts
};

} // namespace weft::detail::inline WEFT_ISA
