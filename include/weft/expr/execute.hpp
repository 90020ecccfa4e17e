#pragma once

// Runs the jobs of one statement as if every right side were evaluated before any target is written.

#include <weft/core/concepts.hpp>
#include <weft/core/config.hpp>
#include <weft/core/list.hpp>
#include <weft/core/observer.hpp>
#include <weft/core/overlap.hpp>
#include <weft/core/recycling.hpp>
#include <weft/core/source.hpp>
#include <weft/expr/backend.hpp>
#include <weft/expr/node.hpp>
#include <weft/expr/schedule.hpp>

#include <concepts>
#include <cstddef>
#include <initializer_list>
#include <span>
#include <utility>

namespace weft::detail {
inline namespace WEFT_ABI {

/// Whether writing `target`, which belongs to `owner`, could change what a job has yet to read or write.
WEFT_PLANNING inline bool is_hazard(const Source& target, const Job& owner, std::span<const Job> jobs) {
    for (const Job& job : jobs) {
        for (const Source& input : job.inputs) {
            const Overlap relation = overlap(target, input);
            if (relation == Overlap::possible || (relation == Overlap::same_elements && &job != &owner))
                return true;
        }
        for (const Source& other : job.targets) {
            if (&other != &target && overlap(target, other) != Overlap::none)
                return true;
        }
    }
    return false;
}

/// A node that runs in the same pass as a job, and so reads its inputs while targets are written.
struct LateReader {
    const Step* step;
    const Source* partner; ///< the first target of a job that writes an element only after this has read it, or null
};

WEFT_PLANNING inline bool is_hazard(const Source& target, const Job& owner, const List<LateReader>& readers) {
    for (const LateReader& reader : readers) {
        for (const Source& input : reader.step->inputs) {
            const Overlap relation = overlap(target, input);
            if (relation == Overlap::possible ||
                (relation == Overlap::same_elements && reader.partner != owner.targets.data()))
                return true;
        }
    }
    return false;
}

WEFT_PLANNING inline void check_target(const Source& target) {
    for (std::size_t axis = 0; target.layout.dense_size() < 0 && axis < target.shape().size(); ++axis) {
        if (target.shape()[axis] > 1 && target.layout.strides()[axis] == 0)
            fail<ValueError>("assign: the target repeats its elements, with strides ", target.layout.strides(),
                             " for shape ", target.shape());
    }
}

inline void check_inputs(const Step& step) {
    for (const Source& input : step.inputs) {
        if (input.is_index() && input.type != DType::i64 && input.layout.dense_size() != 0)
            fail<ValueError>("assign: the expression has been moved from");
    }
}

/// A target that aliases an input, and so is written by way of the temporary in its `slot`.
struct AliasedTarget {
    Source* slot;
    Source target;
};

/// What `Observer::run_pass` gets.
struct ObservedPass {
    const Pass* pass;
    const Evaluator* evaluator; ///< null for a plain map on the host
    std::span<const Job> jobs;  ///< of its statement
    void (*wait)();             ///< for its device; null on the host
};

template <class B>
WEFT_PLANNING void run_observed(const Pass& pass, std::span<const Job> jobs) {
    ObservedPass observed{&pass, pass.evaluator(), jobs, nullptr};
    if constexpr (!std::same_as<B, Cpu>) {
        observed.evaluator = observed.evaluator != nullptr ? observed.evaluator : Engine<B>::map_evaluator();
        observed.wait = &Engine<B>::synchronize;
    }
    const ObserverScope unobserved(nullptr);
    unobserved.outer()->run_pass(&observed);
}

template <class B, std::size_t Sizes>
WEFT_PLANNING void run_job(const Job& job) {
    if (current_observer == nullptr)
        return Engine<B>::template run_map<Sizes>(job);
    Pass pass{{}, job.targets};
    pass.stages.push_back(unfused_stage(job, job.targets[0].type));
    run_observed<B>(pass, {&job, 1});
}

/// Gives each target that is a hazard a temporary in its place.
template <class B>
WEFT_PLANNING List<AliasedTarget> divert_hazards(std::span<const Job> jobs, const List<LateReader>& readers) {
    List<AliasedTarget> aliased_targets;
    for (const Job& job : jobs) {
        for (Source& target : job.targets) {
            check_target(target);
            if (is_hazard(target, job, jobs) || is_hazard(target, job, readers))
                aliased_targets.push_back({&target, target});
        }
    }
    for (const AliasedTarget& aliased : aliased_targets)
        *aliased.slot =
            allocate_for<B>(WorkKeeper::Purpose::temporary, "assign", aliased.target.type, aliased.target.shape());
    return aliased_targets;
}

/// Runs a statement that is one reduction or product of stored operands, which needs no schedule. Returns false for any
/// other.
[[gnu::noinline]] inline bool run_lone_node(const Job& job) {
    const Source& target = job.targets[0];
    if (current_observer != nullptr || job.program != nullptr || !job.inputs[0].is_node())
        return false;
    const Node& node = node_of(job.inputs[0]);
    if ((node.kind != StepKind::reduce && node.kind != StepKind::product) || target.layout.dense_size() <= 0 ||
        node.shape != target.shape() || !only_passes_on(job))
        return false;
    for (const Source& input : node.inputs) {
        if (!input.is_memory() || overlap(target, input) != Overlap::none)
            return false;
    }
    Pass pass{{}, job.targets, node.kind == StepKind::reduce ? static_cast<const AxisNode*>(&node) : nullptr};
    pass.stages.push_back(unfused_stage(node, node.type));
    node.evaluator->run(pass);
    return true;
}

template <class B>
WEFT_PLANNING List<AliasedTarget> run_with_nodes(std::span<const Job> jobs) {
    const List<const Node*> nodes = find_nodes(jobs);
    for (const Node* node : nodes)
        check_inputs(*node);
    Schedule<B> schedule(jobs, nodes);
    List<LateReader> readers;
    schedule.for_each_late_reader(
        [&](const Step& step, const Source* partner) { readers.push_back({&step, partner}); });
    List<AliasedTarget> aliased_targets = divert_hazards<B>(jobs, readers);
    schedule.for_each_pass(
        [](const Node& node) {
            return allocate_for<B>(WorkKeeper::Purpose::temporary, node.name, node.type, node.shape);
        },
        [&](const Pass& pass) {
            if (current_observer != nullptr)
                return run_observed<B>(pass, jobs);
            const Evaluator* own = pass.evaluator();
            own != nullptr ? own->run(pass) : Engine<B>::run_pass(pass);
        });
    return aliased_targets;
}

/// Calls a function that reads and writes memory outside any statement, so that an observer sees it as one pass. It
/// owns what it uses. A recording hears of a device's launches one by one.
template <class B, class Function>
void run_eagerly(const char* operation, std::initializer_list<const Source*> read,
                 std::initializer_list<const Source*> written, const Function& function) {
    constexpr bool is_on_host = std::same_as<B, Cpu>;
    if (current_observer == nullptr || !is_on_host)
        return function();
    if (WorkKeeper* const recorder = current_recorder()) {
        for (const Source* source : read)
            recorder->use(source->origin, false);
        for (const Source* source : written)
            recorder->use(source->origin, true);
    }
    current_observer->perform(make_recycled<const Calling<Function>>(function), operation);
}

/// Runs a statement whose jobs are not empty. `Sizes` holds the element sizes that they read and write, or-ed together.
template <class B, bool HasNodes, std::size_t Sizes>
WEFT_PLANNING void schedule_and_run(std::span<const Job> jobs) {
    for (const Job& job : jobs)
        check_inputs(job);
    const auto finish = [](const List<AliasedTarget>& aliased_targets) {
        for (AliasedTarget& aliased : aliased_targets)
            run_job<B, Sizes>(make_job(nullptr, {aliased.slot, 1}, {&aliased.target, 1}));
    };
    if constexpr (HasNodes) {
        if (jobs.size() != 1 || !run_lone_node(jobs[0]))
            finish(run_with_nodes<B>(jobs));
    } else {
        const List<AliasedTarget> aliased_targets = divert_hazards<B>(jobs, {});
        for (const Job& job : jobs)
            run_job<B, Sizes>(job);
        finish(aliased_targets);
    }
}

template <class B, bool HasNodes, std::size_t Sizes>
void execute(std::span<const Job> jobs) {
    if constexpr (requires { CompiledScheduler<B>::execute(jobs, HasNodes); })
        CompiledScheduler<B>::execute(jobs, HasNodes);
    else
        schedule_and_run<B, HasNodes, Sizes>(jobs);
}

template <class B, bool HasNodes, std::size_t Sizes>
WEFT_PLANNING void execute_one(const Program* program, std::span<const Source> inputs, const Source& target) {
    Source slot = target;
    const Job job = make_job(program, inputs, {&slot, 1});
    execute<B, HasNodes, Sizes>({&job, 1});
}

} // namespace WEFT_ABI
} // namespace weft::detail
