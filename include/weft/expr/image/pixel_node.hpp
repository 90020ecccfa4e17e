#pragma once

// Nodes that compute whole pixels: colour conversions, resamplings and warps. A pass that holds one is evaluated on
// demand: each stage asks the stages before it for just the pixels that it reads, and gets all their channels.

#include <weft/core/config.hpp>
#include <weft/core/list.hpp>
#include <weft/core/recycling.hpp>
#include <weft/core/source.hpp>
#include <weft/expr/backend.hpp>
#include <weft/expr/node.hpp>
#include <weft/expr/pass.hpp>

#include <cstdint>
#include <memory>
#include <utility>

namespace weft::detail {
inline namespace WEFT_ABI {

enum class PixelWork : std::uint8_t { formula, resampling, sampling };

struct PixelNode : Node {
    PixelWork work = PixelWork::formula;
    bool can_fuse = true;

    PixelNode(const Step& step, DType result_type, std::shared_ptr<const Program> own_program, List<Source> sources)
        : Node(step, result_type), program_(std::move(own_program)), sources_(std::move(sources)) {
        kind = StepKind::routine;
        program = program_.get();
        inputs = {sources_.begin(), sources_.size()};
    }
    ~PixelNode() { release_inputs(*this); }

private:
    std::shared_ptr<const Program> program_;
    List<Source> sources_;
};

/// The step as a pixel node, or null.
inline const PixelNode* as_pixel_node(const Step& step) {
    return step.evaluator != nullptr && step.evaluator->admits != nullptr ? static_cast<const PixelNode*>(&step)
                                                                          : nullptr;
}

template <class B>
Step pixel_step(const char* operation, const Shape& shape) {
    check_shape(operation, shape);
    Step step;
    step.name = operation;
    step.shape = shape;
    step.evaluator = PixelPasses<B>::evaluator();
    return step;
}

template <class T, class B>
Leaf<T, B, true> pixels_of(const std::shared_ptr<const Node>& node) {
    return {Input<T>{}, node->shape, Source{node, Layout(node->shape), node->type}};
}

} // namespace WEFT_ABI
} // namespace weft::detail
