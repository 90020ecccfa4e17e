#pragma once

// Attention as one routine, which never stores the scores.

#include <weft/core/config.hpp>
#include <weft/core/list.hpp>
#include <weft/core/source.hpp>
#include <weft/expr/backend.hpp>
#include <weft/expr/product/product.hpp>
#include <weft/expr/routine.hpp>

#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>

namespace weft::detail {
inline namespace WEFT_ABI {

struct AttentionRule {
    /// What becomes of scores that are not finite.
    enum class Style : std::uint8_t {
        /// A key that is masked with minus infinity plays no part, nor does its value. A query with no key gives zeros.
        hides,
        /// As the formula is written: a query whose scores are all minus infinity gives NaN.
        plain,
        /// The same, but a query whose softmax is NaN gives zeros.
        drops_nan
    };

    double scale = 1;
    bool is_causal = false;
    Index query_offset = 0;
    Style style = Style::hides;
    /// The result is (..., H, L, V) and lies in memory as (..., L, H, V), where H is so many axes.
    std::size_t head_axes = 0;
    /// For a device: the result is `half`, and the factors of both products may be rounded to `half`.
    bool is_in_half = false;
};

/// Its inputs are queries (..., L, E), keys (..., S, E), values (..., S, V), and perhaps a mask (..., L, S) of `bool`
/// or `T`. Their batch axes are equal, and strides are free. E and S may be 0.
template <class B, class T>
struct AttentionRoutine {
    AttentionRule rule;
    Layout result; ///< over the elements of the target

    static const char* method() { return "fused attention"; }

    void run(std::span<const Source> inputs, const Source& target) const {
        FusedAttention<B, T>::run(
            rule, inputs, {target.origin, {result.shape(), result.strides(), target.layout.offset()}, target.type});
    }
};

/// Broadcasts the batch axes of the inputs, and returns the shape of the result.
WEFT_PLANNING inline Shape fit_attention(List<Source>& inputs) {
    const auto batch_of = [&](std::size_t input) {
        return leading_axes(inputs[input].shape(), inputs[input].shape().size() - 2);
    };
    Shape scores = broadcast_shapes("attention", batch_of(0), batch_of(1));
    Shape shape = broadcast_shapes("attention", scores, batch_of(2));
    scores.push_back(inputs[0].shape()[batch_of(0).size()]);
    scores.push_back(inputs[1].shape()[batch_of(1).size()]);
    if (inputs.size() == 4) {
        check_broadcast("attention", inputs[3].shape(), scores);
        inputs[3].layout = inputs[3].layout.broadcast(scores);
    }
    for (Source& input : inputs)
        input.layout = over_batch(input.layout, shape);
    shape.push_back(scores[scores.size() - 2]);
    shape.push_back(inputs[2].shape().back());
    check_shape("attention", shape);
    return shape;
}

/// The last two axes of the queries, keys and values have been checked.
template <class B, class T>
WEFT_PLANNING Source make_attention(const AttentionRule& rule, List<Source> inputs) {
    const Shape shape = fit_attention(inputs);
    const std::size_t queries = shape.size() - 2;
    Shape stored = shape;
    for (std::size_t axis = queries; axis > queries - rule.head_axes; --axis)
        std::swap(stored[axis], stored[axis - 1]);
    Shape strides = Layout(stored).strides();
    for (std::size_t axis = queries - rule.head_axes; axis < queries; ++axis)
        std::swap(strides[axis], strides[axis + 1]);
    const Layout result(shape, strides, 0);
    const Source node = make_routine_node("attention", rule.is_in_half ? DType::f16 : dtype_of<T>, stored,
                                          AttentionRoutine<B, T>{rule, result}, std::move(inputs));
    return {node.origin, result, node.type};
}

} // namespace WEFT_ABI
} // namespace weft::detail
