#pragma once

// The rules of fusion, in the order in which they apply.
//
//  1. As an expression is built, `erasure_of` decides whether an operand of a map is inlined or becomes a node.
//  2. As a statement is scheduled, a node may join the pass of its readers if they all lie in one pass and read it
//  whole
//     and in order (`reads_whole`), or row by row (`is_aligned`, in expr/reduce/fit.hpp). `can_fuse` then decides.
//  3. For maps and stencils, `can_fuse` and `can_share` ask what the backend can hold: see `fuses` in cpu/engine.hpp,
//     and opencl/map/fusion.hpp.
//  4. Once a pass meets a colour conversion, a resampling or a warp, expr/image/pixel_fusion.hpp decides instead.
//
// Any other node gets a pass and a temporary of its own.

#include <weft/core/concepts.hpp>
#include <weft/core/config.hpp>
#include <weft/core/list.hpp>
#include <weft/expr/kernel/formula_traits.hpp>
#include <weft/expr/lazy.hpp>
#include <weft/expr/node.hpp>
#include <weft/expr/pass.hpp>
#include <weft/expr/product/epilogue.hpp>
#include <weft/expr/reduce/fit.hpp>

#include <array>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <utility>

namespace weft::detail {
inline namespace WEFT_ABI {

enum class Erasure : std::uint8_t { none, per_row, per_element };

/// What becomes of `A`, one of the operands `All` of a map.
template <class A, class... All>
consteval Erasure erasure_of() {
    if constexpr (!has_nodes<All...> || !Expression<A>) {
        return Erasure::none;
    } else if constexpr (is_input<formula_t<A>> || std::same_as<loose_backend_t<A>, AnyBackend>) {
        return Erasure::none;
    } else if constexpr (is_reduced_v<formula_t<A>>) {
        // In `x / sqrt(sum(...))` the root is taken once for each row.
        const bool meets_elements = !(is_reduced_v<formula_t<All>> && ...);
        return meets_elements || formula_t<A>::inputs >= 6 ? Erasure::per_row : Erasure::none;
    } else {
        // In a residual chain such as `x = blur(x) + x`, each stage would inline all the earlier ones.
        const bool grows = has_nodes<A> && formula_t<A>::inputs >= 6;
        // In `e / sum(e)`, the pass finds that the two stages are a common subexpression.
        const bool is_shared =
            is_costly_v<formula_t<A>> && ((is_reduced_v<formula_t<All>> && reduces_costly_v<formula_t<All>>) || ...);
        return grows || is_shared ? Erasure::per_element : Erasure::none;
    }
}

template <Erasure erasure, class A>
decltype(auto) apply_erasure(A&& operand) {
    if constexpr (erasure == Erasure::none) {
        return std::forward<A>(operand);
    } else if constexpr (erasure == Erasure::per_element) {
        return erased<backend_t<A>>(operand, Engine<backend_t<A>>::chain_evaluator());
    } else {
        using Formula = Reduced<element_t<A>, reduces_costly_v<formula_t<A>>>;
        return Lazy<Formula, backend_t<A>, true>({}, operand.shape(), as_source<backend_t<A>>(operand));
    }
}

/// How the stages of one pass read a node, from which a backend decides whether to fuse it.
struct Demand {
    std::size_t readers = 0;      ///< distinct steps
    Index taps = 1;               ///< the largest window of it that one element of the targets depends on, or more
    unsigned halo_axes = 0;       ///< a bit for each axis along which a later stencil looks aside
    bool for_stencil = false;     ///< a later step is a stencil
    bool wraps = false;           ///< a later stencil has Border::wrap
    std::array<Index, 2> reach{}; ///< how far the later stencils look in all, on the first two axes
    std::size_t shared_bytes = 0; ///< of one element of each node that the pass shares so far
};

inline bool reads_whole(const Step& step, const Source& input) {
    return !step.reads_memory() && input.is_node() && input.type == node_of(input).type &&
           input.layout.is_identity(node_of(input).shape) && input.shape() == step.input_shape();
}

/// Whether a job only copies a node, perhaps under another shape, so that the node can write the target instead.
inline bool only_passes_on(const Job& job) {
    if (job.program != nullptr || !job.inputs[0].is_node() || job.inputs[0].type != node_of(job.inputs[0]).type)
        return false;
    const Source& input = job.inputs[0];
    const Node& node = node_of(input);
    const Index count = element_count(node.shape);
    if (job.targets[0].layout.dense_size() == count)
        return input.layout.dense_size() == count;
    return node.kind != StepKind::routine && reads_whole(job, input);
}

/// Whether a node is fused into the one pass that reads it. The pass has these steps so far, its root first, and it
/// works along the rows of `anchor` unless that is null.
template <class B>
WEFT_PLANNING bool can_fuse(const Node& node, const List<const Step*>& steps, const AxisNode* anchor,
                            const Demand& demand) {
    // This bounds the size of a kernel, and the work that each sweep over a long row repeats.
    constexpr std::size_t most_row_steps = 24;
    if (node.kind == StepKind::product)
        return anchor == nullptr && steps.size() == 1 && can_be_epilogue(*steps[0], node);
    if (steps.back()->kind == StepKind::product)
        return false;
    if (anchor == nullptr)
        return node.kind == StepKind::map && Engine<B>::fuses(node, demand);
    // Rows that are cut into parts can have one scan, or else reductions.
    for (const Step* step : steps) {
        const bool clash = node.kind != StepKind::map && step->kind != StepKind::map &&
                           (node.kind == StepKind::scan || step->kind == StepKind::scan);
        if (clash && !can_revisit(anchor->frame))
            return false;
    }
    return steps.size() < most_row_steps;
}

/// A backend that has `shares` can still fuse a node that `fuses` refused, by keeping a part of it where all its
/// readers find it. Their windows then do not multiply its work.
template <class B>
bool can_share([[maybe_unused]] const Node& node, [[maybe_unused]] const List<const Step*>& steps,
               [[maybe_unused]] const AxisNode* anchor, [[maybe_unused]] const Demand& demand) {
    if constexpr (requires { &Engine<B>::shares; })
        return anchor == nullptr && node.kind == StepKind::map && steps.back()->kind == StepKind::map &&
               Engine<B>::shares(node, demand, {steps.begin(), steps.size()});
    else
        return false;
}

} // namespace WEFT_ABI
} // namespace weft::detail
