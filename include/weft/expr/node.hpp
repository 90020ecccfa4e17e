#pragma once

// Computations whose types are erased. A node has an identity, so a statement computes it once however often it is
// used, and the type of an expression stops growing at it.

#include <weft/core/border.hpp>
#include <weft/core/config.hpp>
#include <weft/core/recycling.hpp>
#include <weft/core/source.hpp>
#include <weft/expr/lazy.hpp>

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <utility>

namespace weft::detail {
inline namespace WEFT_ABI {

/// Formulas as a backend runs them. `Engine<B>::Compiled<Formulas...>` derives from it.
struct Program {
    std::size_t bytes = 0; ///< of the whole object, if that is a map on the host, which a recording copies
};

struct Evaluator;

enum class StepKind : std::uint8_t { map, reduce, scan, routine, product };

/// One computation. A map with radii is a stencil, whose program reads every tap of each input in turn.
struct Step {
    const char* name = "map";
    const Program* program = nullptr; ///< null for a step that copies its one input, on any backend
    std::span<const Source> inputs;
    Shape shape;
    Shape radii;
    BorderRule border;
    StepKind kind = StepKind::map;
    const Evaluator* evaluator = nullptr; ///< for a pass that holds it, if the backend's plain one will not do

    [[nodiscard]] bool is_stencil() const { return !radii.empty(); }
    /// Whether it reads its inputs in an order of its own, so that they must be in memory.
    [[nodiscard]] bool reads_memory() const { return kind == StepKind::routine || kind == StepKind::product; }
    [[nodiscard]] Index radius(std::size_t axis) const { return axis < radii.size() ? radii[axis] : 0; }

    /// The shape to which the inputs broadcast.
    [[nodiscard]] Shape input_shape() const {
        Shape result = shape;
        for (std::size_t axis = 0; border.mode == BorderMode::valid && axis < radii.size(); ++axis)
            result[axis] += 2 * radii[axis];
        return result;
    }
};

struct Node;

/// Identifies one type of program, for finding common subexpressions. It tells whether two nodes of that type also have
/// the same scalars.
struct ProgramType {
    bool (*has_same_scalars)(const Node& node, const Node& other);
};

/// A step whose result other expressions read, as if it were a row-major tensor.
struct Node : Origin, Step {
    DType type;
    const ProgramType* program_type = nullptr;
    mutable std::shared_ptr<const Origin> next_released; ///< for `release_inputs`

    explicit Node(DType result_type) : Origin{true}, type(result_type) {}
    Node(const Step& step, DType result_type) : Origin{true}, Step(step), type(result_type) {}
};

inline const Node& node_of(const Source& source) {
    return static_cast<const Node&>(*source.origin);
}

/// For the destructor of each kind of node, whose sources must be mutable. It destroys the nodes that only this one
/// needs in a loop, since the recursion of their destructors would overflow the stack on a long chain.
WEFT_PLANNING inline void release_inputs(const Node& dying) noexcept {
    std::shared_ptr<const Origin> pending;
    std::shared_ptr<const Origin> current;
    for (const Node* node = &dying;;) {
        for (const Source& input : node->inputs) {
            if (!input.is_node())
                continue;
            const std::shared_ptr<const Origin> taken = std::move(const_cast<Source&>(input).origin);
            if (taken.use_count() == 1) {
                // Unlike reading the count, dropping a reference orders this thread after the node's earlier owners.
                static_cast<void>(std::shared_ptr<const Origin>{taken});
                static_cast<const Node&>(*taken).next_released = std::move(pending);
                pending = taken;
            }
        }
        if (pending == nullptr)
            return;
        current = std::move(pending);
        node = static_cast<const Node*>(current.get());
        pending = std::move(node->next_released);
    }
}

/// A node that owns its inputs, and the program that a backend has compiled from a recipe, such as a formula.
template <class Base, class Recipe, class Compiled, std::size_t Inputs>
class OwningNode : public Base {
public:
    /// `node` is a `Base`, or what one is made from.
    template <class Description>
    OwningNode(const Description& node, const Recipe& recipe, std::span<const Source, Inputs> sources)
        : Base(node), recipe_(recipe), compiled_(recipe),
          sources_(copies(sources, std::make_index_sequence<Inputs>())) {
        this->program = &compiled_;
        this->inputs = sources_;
        this->program_type = &own_program_type;
    }
    ~OwningNode() { release_inputs(*this); }

private:
    template <std::size_t... I>
    static Sources<Inputs> copies([[maybe_unused]] std::span<const Source> sources,
                                  std::index_sequence<I...> /*inputs*/) {
        return {sources[I]...};
    }

    static bool has_same_scalars(const Node& node, const Node& other) {
        return static_cast<const OwningNode&>(node).recipe_.has_same_scalars(
            static_cast<const OwningNode&>(other).recipe_);
    }

    // Not const, so that no linker merges the objects of two types, whose addresses must differ.
    static inline constinit ProgramType own_program_type{&has_same_scalars};

    Recipe recipe_;
    Compiled compiled_;
    mutable Sources<Inputs> sources_;
};

/// The result of a new node that runs `formula` on `inputs`.
template <class B, class Formula, std::size_t Inputs>
Source make_node(const Step& step, const Formula& formula, std::span<const Source, Inputs> inputs) {
    using Owner = OwningNode<Node, Formula, typename Engine<B>::template Compiled<Formula>, Inputs>;
    constexpr DType type = dtype_of<typename Formula::value_type>;
    return {make_recycled<const Owner>(Node(step, type), formula, inputs), Layout(step.shape), type};
}

/// The result of a new node that holds the elements of `input` in row-major order.
inline Source make_copy_node(const char* name, const Source& input) {
    struct CopyNode : Node {
        mutable Source source;

        CopyNode(const char* operation, const Source& copied)
            : Node({operation, nullptr, {}, copied.shape(), {}, {}}, copied.type), source(copied) {
            inputs = {&source, 1};
        }
        ~CopyNode() { release_inputs(*this); }
    };
    return {make_recycled<const CopyNode>(name, input), Layout(input.shape()), input.type};
}

/// An expression as one source: its own if it only reads one, and otherwise a map node.
template <class B, Expression E>
Source as_source(const E& expression, [[maybe_unused]] const Evaluator* evaluator = nullptr) {
    if constexpr (is_input<formula_t<E>>) {
        const Source& source = Parts::sources(expression)[0];
        if constexpr (InMemory<E>)
            return source;
        else
            return {share(source.origin), source.layout.broadcast(expression.shape()), source.type};
    } else {
        Step step;
        step.shape = expression.shape();
        step.evaluator = evaluator;
        return make_node<B>(step, Parts::formula(expression), Parts::sources(expression));
    }
}

/// An expression as one input that reads a map node.
template <class B, Expression E>
Leaf<canonical_t<element_t<E>>, B, true> erased(const E& expression, const Evaluator* evaluator = nullptr) {
    return {{}, expression.shape(), as_source<B>(expression, evaluator)};
}

} // namespace WEFT_ABI
} // namespace weft::detail
