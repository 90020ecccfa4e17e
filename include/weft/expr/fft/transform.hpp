#pragma once

// The node of Fourier transforms along some axes. A transform is a product with a fixed matrix, and is scheduled as
// one: the map that reads it is its epilogue. The formula of its operand is its prologue, which is the node's program.

#include <weft/core/concepts.hpp>
#include <weft/core/config.hpp>
#include <weft/core/list.hpp>
#include <weft/core/local.hpp>
#include <weft/core/recycling.hpp>
#include <weft/core/source.hpp>
#include <weft/expr/backend.hpp>
#include <weft/expr/fft/butterfly.hpp>
#include <weft/expr/fft/line.hpp>
#include <weft/expr/lazy.hpp>
#include <weft/expr/node.hpp>
#include <weft/expr/pass.hpp>
#include <weft/expr/product/epilogue.hpp>

#include <complex>
#include <cstddef>
#include <utility>

namespace weft::detail {
inline namespace WEFT_ABI {
namespace fourier {

WEFT_PLANNING inline Shape without_axis(const Shape& values, std::size_t axis) {
    Shape rest;
    for (std::size_t other = 0; other < values.size(); ++other) {
        if (other != axis)
            rest.push_back(values[other]);
    }
    return rest;
}

struct AxisTransform {
    std::size_t axis = 0;
    Line line{};
    double scale = 1;

    /// The shape of its result.
    [[nodiscard]] Shape after(Shape shape) const {
        shape[axis] = line.outputs();
        return shape;
    }
};

/// The transforms of a node, in the order in which they run. Only the first may read real numbers, and only the last
/// write them. A line that is shorter than its transform's input is padded with zeros, and a longer one is cropped.
struct Transforms {
    Shape operand; ///< the shape to which the inputs broadcast, which has no empty axis among those transformed
    Row<AxisTransform, max_rank> steps{};
    Index count = 0;

    void add(const AxisTransform& step) { steps[count++] = step; }
    [[nodiscard]] const AxisTransform* begin() const { return steps.items; }
    [[nodiscard]] const AxisTransform* end() const { return steps.items + count; }
    [[nodiscard]] const AxisTransform& back() const { return steps[count - 1]; }

    /// The shape of the part of the operand that is read.
    [[nodiscard]] WEFT_PLANNING Shape cropped() const {
        Shape shape = operand;
        for (const AxisTransform& step : *this)
            shape[step.axis] = local::min(shape[step.axis], step.line.inputs());
        return shape;
    }
};

struct TransformNode : Node {
    Transforms transforms;

    WEFT_PLANNING TransformNode(const char* operation, const Transforms& all, DType part, const Evaluator* runner)
        : Node({operation, nullptr, {}, all.operand, {}, {}, StepKind::product, runner},
               all.back().line.writes_reals() ? part
               : part == DType::f32           ? DType::c64
                                              : DType::c128),
          transforms(all) {
        for (const AxisTransform& step : all)
            shape = step.after(shape);
        check_shape(operation, shape);
    }
};

/// What a transform reads or writes: a map, or a copy if it has no program. Its sources have all the axes.
struct End {
    const Program* program = nullptr;
    List<Source> inputs{};  ///< at the end that is written, the transform is each one that is a node
    List<Source> targets{}; ///< none at the end that is read

    static End prologue(const Pass& pass) {
        const TransformNode& node = static_cast<const TransformNode&>(*pass.stages[0].step);
        End end{node.program, unfused_inputs(pass.stages[0])};
        for (Source& input : end.inputs)
            input.layout = input.layout.broadcast(node.transforms.operand);
        return end;
    }

    static End epilogue(const Pass& pass) {
        Epilogue map(pass);
        return {map.program, std::move(map.inputs), std::move(map.targets)};
    }

    static End of(const Source& memory, bool is_written) {
        End end;
        (is_written ? end.targets : end.inputs).push_back(memory);
        return end;
    }

    /// Its memory, if it is a copy.
    [[nodiscard]] const Source& memory() const { return targets.empty() ? inputs[0] : targets[0]; }
};

/// The transforms of memory or of a node, whose type is `T` or `std::complex<T>`, as the first of them needs.
template <class T, class B>
Source transform_source(const char* operation, const Transforms& transforms, const Source& input) {
    struct PlainNode : TransformNode {
        mutable Source source;

        PlainNode(const TransformNode& node, Source operand) : TransformNode(node), source(std::move(operand)) {
            inputs = {&source, 1};
        }
        ~PlainNode() { release_inputs(*this); }
    };
    const TransformNode node(operation, transforms, dtype_of<T>, Fourier<B>::template evaluator<T>());
    return {make_recycled<const PlainNode>(node, input), Layout(node.shape), node.type};
}

/// The same for an expression.
template <class T, class B, Expression E>
Source transform_source(const char* operation, const Transforms& transforms, const E& operand) {
    using Formula = formula_t<E>;
    if constexpr (is_input<Formula>) {
        return transform_source<T, B>(operation, transforms, Parts::sources(operand)[0]);
    } else {
        using Owner =
            OwningNode<TransformNode, Formula, typename Engine<B>::template Compiled<Formula>, Formula::inputs>;
        const TransformNode node(operation, transforms, dtype_of<T>, Fourier<B>::template evaluator<T>());
        return {make_recycled<const Owner>(node, Parts::formula(operand), Parts::sources(operand)), Layout(node.shape),
                node.type};
    }
}

} // namespace fourier
} // namespace WEFT_ABI
} // namespace weft::detail
