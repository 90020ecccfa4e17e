// The layers of language models that carry a state of fixed size from call to call.

#include <model/array/layers.hpp>
#include <model/operators/tools.hpp>

#include <cmath>
#include <cstddef>
#include <vector>

namespace weft::detail::model {
namespace {

Arrays onnx_causal_conv(const Context& op) {
    const Array& x = op[0];
    require_shape("input", x, {-1, -1, -1});
    require_shape("weight", op[1], {x.extent(1), 1, -1});
    const Sliding sliding{op[1].extent(2), 1, op.integer("dilation", 1)};
    sliding.check();
    const Shape history = with_extent(x, 2, sliding.reach() - 1);
    if (op.has(3))
        require_shape("past_state", op[3], history);
    const Array whole = concatenate({op.has(3) ? op[3] : full(x.type(), history, 0), x}, 2);
    const bool is_activated = op.choice("activation", {"none", "silu", "swish"}) != 0;
    if (x.size() == 0)
        return {x, narrow(whole, 2, 0, history[2])};
    const Array sums =
        plus_optional(convolve(whole, op[1], {sliding}, x.extent(1)), op.has(2) ? along_axis(op[2], 1, 3) : Array());
    return {is_activated ? apply(Function::swish, {sums, 1}) : sums, narrow(whole, 2, x.extent(2), history[2])};
}

/// Each head of (batch, tokens, heads, features) so many times in a row.
Array repeat_heads(const Array& x, Index times) {
    const Array single = expand_dims(x, {3});
    return merge_axes(broadcast_to(single, with_extent(single, 3, times)), 2);
}

/// The state of each head is a matrix, to which each token adds the outer product of its key and its value.
Arrays onnx_linear_attention(const Context& op) {
    require_shape("query", op[0], {-1, -1, -1});
    const Index batch = op[0].extent(0);
    const Index tokens = op[0].extent(1);
    require_unrollable("tokens", tokens);
    const auto by_head = [&](const char* name, std::size_t input, Index count) {
        require_shape(name, op[input], {batch, tokens, -1});
        return split_axis(cast(op[input], DType::f32), 2, count);
    };
    const Index query_heads = bounded_integer(op, "q_num_heads", 1);
    const Index key_heads = bounded_integer(op, "kv_num_heads", 1);
    const Index value_heads = bounded_integer(op, "v_num_heads", 0, 0);
    const Index heads = value_heads > 0 ? value_heads : key_heads;
    require(heads % key_heads == 0 && (value_heads > 0 ? query_heads == key_heads : query_heads % key_heads == 0),
            query_heads, " query heads and ", heads, " value heads do not fit ", key_heads, " key heads");
    const Array queries = split_axis(repeat_heads(by_head("query", 0, query_heads), heads / key_heads), 2, heads);
    const Array keys = repeat_heads(by_head("key", 1, key_heads), heads / key_heads);
    const Array values = by_head("value", 2, heads);

    const std::size_t rule = op.choice("update_rule", {"gated_delta", "gated", "delta", "linear"});
    require(op.has(4) == (rule < 2) && op.has(5) == (rule % 2 == 0),
            "decay and beta must be given as update_rule needs");
    const Array decays = op.has(4) ? apply(Function::exp, {by_head("decay", 4, heads)}) : Array();
    const Array rates = op.has(5) ? by_head("beta", 5, op[5].extent(-1) == 1 ? 1 : heads) : Array();
    const Shape state_shape{batch, heads, keys.extent(3), values.extent(3)};
    const Array past = op.has(3) ? op[3] : full(op[0].type(), state_shape, 0);
    require_shape("past_state", past, state_shape);
    if (tokens == 0)
        return {full(op[0].type(), {batch, 0, checked_size({heads, queries.extent(3), values.extent(3)})}, 0), past,
                full(past.type(), {batch, 0, heads, state_shape[2], state_shape[3]}, 0)};

    Array state = cast(past, DType::f32);
    std::vector<Array> outputs;
    std::vector<Array> states;
    for (Index token = 0; token < tokens; ++token) {
        const auto row = [&](const Array& x) { return expand_dims(select(x, 1, token), {2}); };
        const auto column = [&](const Array& x) { return expand_dims(select(x, 1, token), {3}); };
        if (decays)
            state = state * broadcast_to(column(decays), state_shape);
        const Array update = rates ? row(rates) * (row(values) - matmul(row(keys), state)) : row(values);
        state = state + column(keys) * update;
        outputs.push_back(matmul(select(queries, 1, token), state));
        if (op.wants(2))
            states.push_back(state);
    }
    const double given = op.real("scale", 0);
    const double scale = given != 0 ? given : 1 / std::sqrt(static_cast<double>(keys.extent(3)));
    return {cast(merge_axes(merge_axes(stack(outputs, 1), 2), 2) * scale, op[0].type()), cast(state, past.type()),
            op.wants(2) ? cast(stack(states, 1), past.type()) : Array()};
}

} // namespace

Operators linear_attention_operators() {
    return {
        {"CausalConvWithState", onnx_causal_conv, Operator::Folding::never},
        {"LinearAttention", onnx_linear_attention, Operator::Folding::never},
    };
}

} // namespace weft::detail::model
