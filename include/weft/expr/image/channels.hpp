#pragma once

// A node whose last axis comes from several formulas. Alone, they run as one map with a target for each, which both
// backends store as whole pixels.

#include <weft/core/config.hpp>
#include <weft/core/layout.hpp>
#include <weft/core/list.hpp>
#include <weft/core/recycling.hpp>
#include <weft/core/source.hpp>
#include <weft/expr/assign.hpp>
#include <weft/expr/backend.hpp>
#include <weft/expr/image/pixel_node.hpp>
#include <weft/expr/lazy.hpp>
#include <weft/expr/pass.hpp>

#include <cstddef>
#include <memory>
#include <span>
#include <utility>

namespace weft::detail {
inline namespace WEFT_ABI {

template <class B, class T, class... Formulas>
struct ChannelProgram {
    using type = typename Engine<B>::template Compiled<Formulas...>;
};

/// With radii it is a stencil over (H, W) planes.
struct ChannelNode : PixelNode {
    using PixelNode::PixelNode;

    /// The shape to which the inputs broadcast. In an image it is (H, W), or (H / m, m, W / n, n) if some inputs have
    /// one element for m x n pixels, where m and n are 1 or 2.
    Shape domain;
    Index channels = 0;
    Index margin = 0; ///< how many times the outermost results of a Border::valid stencil are repeated
    /// Whether a stencil has two more inputs, of its own type: the row and the column at which its window starts.
    bool has_positions = false;
};

/// The map that a pass amounts to if it is one ChannelNode without a window.
class ChannelMap {
public:
    [[nodiscard]] static bool suits(const Pass& pass) {
        const PixelNode* const node = as_pixel_node(*pass.stages[0].step);
        return pass.stages.size() == 1 && node->work == PixelWork::formula && !node->is_stencil();
    }

    WEFT_PLANNING explicit ChannelMap(const Pass& whole) : inputs_(unfused_inputs(whole.stages[0])) {
        const ChannelNode& node = static_cast<const ChannelNode&>(*whole.stages[0].step);
        const Source& target = whole.targets[0];
        const Layout dense(node.domain);
        Shape strides;
        for (const Index stride : dense.strides())
            strides.push_back(stride * node.channels);
        for (Index channel = 0; channel < node.channels; ++channel)
            targets_.push_back(
                {target.origin, Layout(node.domain, strides, target.layout.offset() + channel), target.type});
        job_ = make_job(node.program, {inputs_.begin(), inputs_.size()}, {targets_.begin(), targets_.size()});
        pass_.targets = job_.targets;
        pass_.stages.push_back(unfused_stage(job_, target.type));
    }

    ChannelMap(const ChannelMap&) = delete;
    ChannelMap& operator=(const ChannelMap&) = delete;
    ~ChannelMap() = default;

    [[nodiscard]] const Pass& pass() const { return pass_; }

private:
    List<Source> inputs_;
    List<Source> targets_;
    Job job_;
    Pass pass_;
};

/// A node for formulas that read these inputs, which broadcast to `domain`.
template <class T, class B, class... Formulas>
std::shared_ptr<ChannelNode> make_channel_node(const char* operation, const Shape& shape, const Shape& domain,
                                               std::span<const Source> sources, const Formulas&... formulas) {
    List<Source> inputs(sources.size());
    for (const Source& input : sources)
        inputs.push_back(input);
    std::shared_ptr<ChannelNode> node = make_recycled<ChannelNode>(
        pixel_step<B>(operation, shape), dtype_of<T>,
        make_recycled<const typename ChannelProgram<B, T, Formulas...>::type>(formulas...), std::move(inputs));
    node->domain = domain;
    node->channels = sizeof...(Formulas);
    const Shape image = domain.size() == 4 ? Shape{domain[0] * domain[1], domain[2] * domain[3]} : domain;
    node->can_fuse = (shape.size() == 2 || shape.size() == 3) && image == Shape{shape[0], shape[1]};
    return node;
}

/// The values, which broadcast together, side by side as elements of type `T`. `shape` has as many elements as that.
template <class T, class B, Argument... Es>
Leaf<T, B, true> make_channels(const char* operation, const Shape& shape, const Es&... values) {
    Shape room;
    return pixels_of<T, B>(make_channel_node<T, B>(operation, shape, shared_shape(operation, room, values...),
                                                   all_sources(values...).span(), storing_formula<T>(values)...));
}

/// A map of single channels of images. If those may be nodes, it becomes a node with one channel, since only that fuses
/// with stages of which it reads a channel at a time.
template <bool OfNodes, class E>
auto fusing_channels([[maybe_unused]] const char* operation, const E& map) {
    if constexpr (OfNodes && !Promoted<E> && !is_input<formula_t<E>>)
        return make_channels<element_t<E>, backend_t<E>>(operation, map.shape(), map);
    else
        return map;
}

} // namespace WEFT_ABI
} // namespace weft::detail
