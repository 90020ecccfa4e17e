#pragma once

// Reductions and scans. Both see their domain as rows: one for each position on the kept axes, holding the elements
// along the reduced ones.
//
// A reducer is a type with
//     State, identity()          a tuple of the real types of a partial result, and the one that changes nothing
//     lift(values...)            the state of one element, from the values of the operands
//     combine(a, b)              the state of two states; it is associative and commutative
//     Parameter, finish(s, n)    the result of a whole row, given one run-time scalar
//
// and optionally, for the CPU,
//     retries                    where the result, which is linear in the first part of the state, is not finite, the
//                                row is folded again with that part multiplied by `shrinkage`; the second half of a
//                                complex result's state is likewise that of its imaginary part
//     seeks, Extreme             Op::minimum or Op::maximum, and that function of two values, if the state is the
//                                extreme of the first operand and perhaps its first position, which is the last operand
//     Shortcut<T>                a cheaper way to fold up to `terms` elements of type T into a state, or void:
//                                start(state), add(partial, value), is_exact(partial) and end(state, partial)

#include <weft/core/config.hpp>
#include <weft/core/recycling.hpp>
#include <weft/core/shape.hpp>
#include <weft/core/source.hpp>
#include <weft/expr/kernel/formula.hpp>
#include <weft/expr/kernel/formula_traits.hpp>
#include <weft/expr/lazy.hpp>
#include <weft/expr/node.hpp>

#include <array>
#include <cstddef>
#include <memory>
#include <tuple>
#include <utility>

namespace weft::detail {
inline namespace WEFT_ABI {

/// A factor after which no partial sum of finite floats can overflow.
inline constexpr float shrinkage = 0x1p-48F;

struct RowFrame {
    Shape domain;
    AxisSet axes = 0;

    /// The domain with extent 1 on the axes that are reduced.
    [[nodiscard]] Shape kept() const { return with_only(~axes); }
    /// The domain with extent 1 on the others.
    [[nodiscard]] Shape reduced() const { return with_only(axes); }
    [[nodiscard]] Index rows() const { return element_count(kept()); }
    [[nodiscard]] Index row_length() const { return element_count(reduced()); }

    friend bool operator==(const RowFrame&, const RowFrame&) = default;

private:
    [[nodiscard]] WEFT_PLANNING Shape with_only(AxisSet wanted) const {
        Shape result = domain;
        for (std::size_t axis = 0; axis < domain.size(); ++axis)
            result[axis] = has_axis(wanted, axis) ? domain[axis] : 1;
        return result;
    }
};

/// What an AxisNode is made from, where it is to stay.
struct AxisStep {
    const char* name;
    StepKind kind;
    const Shape& shape;
    DType type;
    const RowFrame& frame;
    const Evaluator* evaluator;
};

/// A reduction or a scan. Its inputs broadcast to the domain.
struct AxisNode : Node {
    RowFrame frame;

    explicit AxisNode(const AxisStep& step) : Node(step.type), frame(step.frame) {
        name = step.name;
        shape = step.shape;
        kind = step.kind;
        evaluator = step.evaluator;
    }
};

template <class State>
struct ProbeState;

template <class... Ts>
struct ProbeState<std::tuple<Ts...>> {
    using type = std::tuple<Probe<Ts>...>;
};

/// The element type of a reducer's result.
template <class R>
using reduced_t = element_t<decltype(R::finish(std::declval<typename ProbeState<typename R::State>::type>(),
                                               ScalarValue<typename R::Parameter, ProbeDomain>()))>;

/// A reducer with its parameter, and the formulas of its operands.
template <class R, class... Formulas>
struct Reduction {
    using Reducer = R;
    using Operands = FormulaList<Formulas...>;

    Operands operands;
    Scalar<typename R::Parameter> parameter;

    [[nodiscard]] bool has_same_scalars(const Reduction& other) const {
        return operands.has_same_scalars(other.operands) && parameter.has_same_scalars(other.parameter);
    }
};

/// A scan of one input of type `T` with the associative function `F`.
template <class F, class T>
struct Scan {
    [[nodiscard]] static bool has_same_scalars(const Scan& /*other*/) { return true; }
};

/// The reduction of the operands, which broadcast to the domain. `shape` is that of the rows, give or take unit axes.
template <class R, class B, bool OfCostly, class... Es>
auto make_reduction_node(const char* operation, const RowFrame& frame, const Shape& shape,
                         typename R::Parameter parameter, const Es&... operands) {
    using Recipe = Reduction<R, formula_t<Es>...>;
    using T = reduced_t<R>;
    using Owner =
        OwningNode<AxisNode, Recipe, typename Engine<B>::template CompiledReduction<Recipe>, Recipe::Operands::inputs>;
    const AxisStep step{operation, StepKind::reduce, shape, dtype_of<T>, frame, Engine<B>::row_evaluator()};
    const Recipe recipe{{{Parts::formula(operands)}...}, {parameter}};
    const auto node = [&] {
        if constexpr (sizeof...(Es) == 1)
            return make_recycled<const Owner>(step, recipe, Parts::sources(operands)...);
        else
            return make_recycled<const Owner>(step, recipe, all_sources(operands...).span());
    };
    return Lazy<Reduced<T, OfCostly>, B, true>({}, shape, Source{node(), dtype_of<T>, shape});
}

/// A costly operand becomes a stage of its own, so that a pass that uses it again computes it once.
template <class R, class E, class... Es>
auto make_reduction(const char* operation, const RowFrame& frame, const Shape& shape, typename R::Parameter parameter,
                    const E& operand, const Es&... others) {
    using B = settled_t<shared_backend_t<AnyBackend, E, Es...>>;
    if constexpr (is_costly_v<formula_t<E>>)
        return make_reduction_node<R, B, true>(operation, frame, shape, parameter, erased<B>(operand), others...);
    else
        return make_reduction_node<R, B, false>(operation, frame, shape, parameter, operand, others...);
}

/// The inclusive scan of an expression along one axis.
template <class F, class E>
auto make_scan(const char* operation, const E& operand, std::size_t axis) {
    using B = backend_t<E>;
    using T = canonical_t<element_t<E>>;
    using Owner = OwningNode<AxisNode, Scan<F, T>, typename Engine<B>::template CompiledScan<F, T>, 1>;
    const Shape& shape = operand.shape();
    std::shared_ptr<const Origin> node = make_recycled<const Owner>(
        AxisStep{operation, StepKind::scan, shape, dtype_of<T>, {shape, 1U << axis}, Engine<B>::row_evaluator()},
        Scan<F, T>{}, Sources<1>{as_source<B>(operand)}.span());
    return Leaf<T, B, true>({}, shape, Source{std::move(node), Layout(shape), dtype_of<T>});
}

} // namespace WEFT_ABI
} // namespace weft::detail
