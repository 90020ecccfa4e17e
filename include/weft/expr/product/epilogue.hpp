#pragma once

// The epilogue: the map that runs on each element of a matrix product or a convolution as soon as its sum is complete.
// The map may read the product with its axes in any order, so a backend gets it permuted to the product's own order.

#include <weft/core/config.hpp>
#include <weft/core/list.hpp>
#include <weft/core/local.hpp>
#include <weft/core/source.hpp>
#include <weft/expr/node.hpp>
#include <weft/expr/pass.hpp>

#include <cstddef>
#include <memory>
#include <optional>

namespace weft::detail {
inline namespace WEFT_ABI {

/// For each axis of the node that `input` reads, the axis of `shape` along which it lies, or -1 if it has one element.
/// There is no answer unless each element is read once.
WEFT_PLANNING inline std::optional<Local<Shape>> axes_read(const Source& input, const Shape& shape) {
    const Layout own(node_of(input).shape);
    if (input.layout.offset() != 0 || input.type != node_of(input).type || own.dense_size() != element_count(shape))
        return std::nullopt;
    Shape axes;
    for (std::size_t axis = 0; axis < own.shape().size(); ++axis) {
        axes.push_back(-1);
        for (std::size_t other = 0; own.shape()[axis] > 1 && other < shape.size(); ++other) {
            if (shape[other] == own.shape()[axis] &&
                input.layout.broadcast_stride(other, shape.size()) == own.strides()[axis])
                axes[axis] = static_cast<Index>(other);
        }
        if (own.shape()[axis] > 1 && axes[axis] < 0)
            return std::nullopt;
    }
    return axes;
}

WEFT_PLANNING inline bool can_be_epilogue(const Step& step, const Node& product) {
    if (step.kind != StepKind::map || step.is_stencil())
        return false;
    std::optional<Local<Shape>> order;
    for (const Source& input : step.inputs) {
        if (input.origin.get() != &product)
            continue;
        const std::optional<Local<Shape>> axes = axes_read(input, step.shape);
        if (!axes || (order && *order != *axes))
            return false;
        order = axes;
    }
    return true;
}

/// The rest of a pass whose first stage is a product. Every source has the shape of the product.
struct Epilogue {
    const Program* program = nullptr; ///< null if it copies its one input
    List<Source> inputs;              ///< the product itself is each one that has no memory and is not an index
    List<Source> targets;

    static bool is_product(const Source& input) { return input.is_node(); }

    WEFT_PLANNING explicit Epilogue(const Pass& pass) {
        const Node& product = static_cast<const Node&>(*pass.stages[0].step);
        if (pass.stages.size() == 1) {
            inputs.push_back({{std::shared_ptr<const Origin>(), &product}, Layout(product.shape), product.type});
            targets.push_back(pass.targets[0]);
            return;
        }
        const Stage& map = pass.stages[1];
        program = map.step->program;
        Shape axes;
        for (const Feed& feed : map.feeds)
            axes = feed.is_fused() ? axes_read(*feed.source, map.step->shape).value_or(axes) : axes;
        const auto turned = [&](const Source& source) -> Source {
            Shape strides;
            for (const Index axis : axes)
                strides.push_back(
                    axis < 0 ? 0
                             : source.layout.broadcast_stride(static_cast<std::size_t>(axis), map.step->shape.size()));
            return {source.origin, {product.shape, strides, source.layout.offset()}, source.type};
        };
        for (const Feed& feed : map.feeds)
            inputs.push_back(turned(*feed.source));
        for (const Source& target : pass.targets)
            targets.push_back(turned(target));
    }
};

} // namespace WEFT_ABI
} // namespace weft::detail
