#pragma once

// A statement whose nodes all have a few elements, such as a step of a Kalman filter. It needs no schedule: each node
// is computed on the stack as it is met. The results have the bits of scheduled passes.

#include <weft/core/config.hpp>
#include <weft/core/source.hpp>
#include <weft/cpu/kernel/map.hpp>
#include <weft/cpu/map/small.hpp>
#include <weft/expr/node.hpp>
#include <weft/expr/pass.hpp>

#include <cstddef>
#include <span>

namespace weft::detail {
inline namespace WEFT_ABI {
namespace cpu {

class SmallStatement {
public:
    /// Returns false, and writes nothing, for any other statement. Without a kernel it copies its one input.
    [[gnu::noinline]] static bool run(const Kernel* kernel, std::span<const Source> sources, const Source& target) {
        if (!is_small_target(target))
            return false;
        SmallStatement statement;
        SmallInputs inputs;
        const Source& first = sources[0];
        if (kernel == nullptr && first.is_node() && first.type == node_of(first).type &&
            target.layout.dense_size() >= 0 && first.layout.dense_size() == target.layout.dense_size() &&
            element_count(node_of(first).shape) == target.layout.dense_size() && has_own_way(node_of(first))) {
            const Node& node = node_of(first);
            // A reduction's bits depend on what is fused with it, so that one must be alone.
            statement.nodes_left_ = node.kind == StepKind::reduce ? 0 : most_nodes;
            return statement.find(node.inputs, inputs) &&
                   node.evaluator->run_small(node, {inputs.data(), node.inputs.size()}, target.host_address());
        }
        const std::byte* const result = statement.map(kernel != nullptr ? *kernel : copy_kernel(size_of(target.type)),
                                                      sources, target.shape(), target.type);
        if (result != nullptr)
            write_small(target, result);
        return result != nullptr;
    }

private:
    /// This bounds the work on a node that is read several times, and what is lost on a statement that is not small.
    static constexpr int most_nodes = 12;

    static bool has_own_way(const Node& node) {
        return node.evaluator != nullptr && node.evaluator->run_small != nullptr;
    }

    WEFT_INLINE bool find(std::span<const Source> sources, SmallInputs& inputs) {
        if (sources.size() > inputs.size())
            return false;
        HostInput* input = inputs.data();
        for (const Source& source : sources) {
            *input = source.is_node() ? HostInput{&source, compute(node_of(source))} : host_input(source);
            if (input++->origin == nullptr && !is_readable(source))
                return false;
        }
        return true;
    }

    const std::byte* map(const Kernel& kernel, std::span<const Source> sources, const Shape& shape, DType type) {
        SmallInputs inputs;
        return find(sources, inputs) ? compute_small_map(kernel, {inputs.data(), sources.size()}, shape, type, buffers_)
                                     : nullptr;
    }

    /// The elements of a node, or null.
    [[gnu::noinline]] const std::byte* compute(const Node& node) {
        const Index count = element_count(node.shape);
        if (--nodes_left_ < 0 || count == 0 || count > small_count)
            return nullptr;
        if (node.kind == StepKind::map && node.evaluator == nullptr && !node.is_stencil())
            return map(kernel_of(node), node.inputs, node.shape, node.type);
        SmallInputs inputs;
        if (node.kind != StepKind::product || !has_own_way(node) || !find(node.inputs, inputs))
            return nullptr;
        std::byte* const result = buffers_.take(count * static_cast<Index>(size_of(node.type)));
        return result != nullptr && node.evaluator->run_small(node, {inputs.data(), node.inputs.size()}, result)
                   ? result
                   : nullptr;
    }

    SmallBuffers buffers_;
    int nodes_left_ = most_nodes;
};

} // namespace cpu
} // namespace WEFT_ABI
} // namespace weft::detail
