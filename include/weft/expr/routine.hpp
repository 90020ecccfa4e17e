#pragma once

// Nodes that run alone, from memory to memory: gathers, scatters, sorts and the like. Nothing fuses into them.

#include <weft/core/config.hpp>
#include <weft/core/list.hpp>
#include <weft/core/recycling.hpp>
#include <weft/core/source.hpp>
#include <weft/expr/lazy.hpp>
#include <weft/expr/node.hpp>
#include <weft/expr/pass.hpp>

#include <memory>
#include <span>
#include <utility>

namespace weft::detail {
inline namespace WEFT_ABI {

/// A node that owns a routine `R`, which has
///     run(inputs, target)   No input is a node. The target is contiguous, not empty, and apart from the inputs.
///     method()              a few words for `explain`
/// and, if its `runs_in_bands` is true, `prepare_bands(input, target)`.
template <class R>
class RoutineNode : public Node {
public:
    RoutineNode(const Step& step, DType result_type, R routine, List<Source> sources)
        : Node(step, result_type), routine_(std::move(routine)), sources_(std::move(sources)) {
        kind = StepKind::routine;
        evaluator = &functions;
        inputs = {sources_.begin(), sources_.size()};
    }
    ~RoutineNode() { release_inputs(*this); }

private:
    static const R& routine_of(const Pass& pass) {
        return static_cast<const RoutineNode&>(*pass.stages[0].step).routine_;
    }

    static void run(const Pass& pass) {
        const List<Source> memory = unfused_inputs(pass.stages[0]);
        routine_of(pass).run(std::span<const Source>(memory.begin(), memory.size()), pass.targets[0]);
    }

    static PassReport report(const Pass& pass) { return {routine_of(pass).method()}; }

    static consteval decltype(Evaluator::prepare_bands) band_preparer() {
        if constexpr (requires { requires R::runs_in_bands; }) {
            return [](const Pass& pass, const CachedEnds& /*cached*/) {
                return routine_of(pass).prepare_bands(*pass.stages[0].feeds[0].source, pass.targets[0]);
            };
        } else {
            return nullptr;
        }
    }

    static constexpr Evaluator functions{&run, &report, nullptr, nullptr, nullptr, band_preparer()};

    R routine_;
    List<Source> sources_;
};

/// The result of a new node that runs a routine.
template <class R>
Source make_routine_node(const char* operation, DType type, const Shape& shape, R routine, List<Source> inputs) {
    check_shape(operation, shape);
    Step step;
    step.name = operation;
    step.shape = shape;
    return {make_recycled<const RoutineNode<R>>(step, type, std::move(routine), std::move(inputs)), Layout(shape),
            type};
}

/// The lazy result of a routine on the backend `B`.
template <class T, class B, class R>
Leaf<T, B, true> make_routine(const char* operation, const Shape& shape, R routine, List<Source> inputs) {
    return {Input<T>{}, shape, make_routine_node(operation, dtype_of<T>, shape, std::move(routine), std::move(inputs))};
}

/// An expression as an input that reaches a routine in memory, with any strides.
template <class B, Expression E>
Source as_stored_source(const E& expression) {
    Source source = as_source<B>(expression);
    if (source.is_index() && source.layout.dense_size() != 0)
        source = make_copy_node("copy", source);
    return source;
}

/// An expression as an input that reaches a routine in contiguous memory.
template <class B, Expression E>
Source as_contiguous_source(const E& expression) {
    const Source source = as_stored_source<B>(expression);
    return source.layout.dense_size() < 0 ? make_copy_node("copy", source) : source;
}

} // namespace WEFT_ABI
} // namespace weft::detail
