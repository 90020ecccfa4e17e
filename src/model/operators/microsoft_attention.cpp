// The attention operators that ONNX Runtime's optimiser and model builder write.

#include <model/array/layers.hpp>
#include <model/operators/attention.hpp>
#include <model/operators/tools.hpp>

#include <algorithm>
#include <cstddef>
#include <initializer_list>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace weft::detail::model {
namespace {

/// Names the first of these attributes that is set, or the first input from `inputs` on that is given.
std::string unsupported_option(const Operation& operation, std::size_t inputs,
                               std::initializer_list<std::string_view> names) {
    for (const auto& [name, attribute] : operation.attributes)
        if (std::find(names.begin(), names.end(), name) != names.end() && attribute.integers != std::vector<Index>{0})
            return text("the attribute ", name);
    for (std::size_t input = inputs; input < operation.inputs.size(); ++input)
        if (operation.inputs[input] != no_tensor)
            return text("input ", input);
    return {};
}

/// Which keys are not padding. The mask holds each sequence's end, its end and its start, or a flag for each key.
Array unpadded_keys(const Array& mask, const Array& scores) {
    const Index batch = scores.extent(0);
    if (mask.rank() == 2 || mask.rank() == 3)
        return expand_dims(mask > 0, axis_range(1, 5 - mask.rank()));
    require(mask.shape() == Shape{batch} || mask.shape() == Shape{2 * batch}, "a mask of shape ", mask.shape(),
            " is not supported for a batch of ", batch);
    const Array keys = cast(arange(scores.extent(3)), mask.type());
    const Array before_end = keys < along_axis(narrow(mask, 0, 0, batch), 0, 4);
    return mask.size() == batch ? before_end : before_end & (keys >= along_axis(narrow(mask, 0, batch, batch), 0, 4));
}

/// The result and the scores. Padding only lowers a score, so a sequence that is all padding still has a result.
std::pair<Array, Array> attend_with_padding(const Context& op, const Array& queries, const Array& keys,
                                            const Array& values, Index past, const Array& padding, const Array& bias) {
    Array scores = attention_scores(op, queries, keys);
    const Shape shape = scores.shape();
    const Array lowered = padding ? where(unpadded_keys(padding, scores), full(scores.type(), {}, 0),
                                          op.real("mask_filter_value", -10000))
                                  : Array();
    scores = plus_optional(plus_optional(scores, lowered), bias);
    require_shape("the masked scores", scores, shape);
    KeyMask mask(scores, past);
    if (op.flag("unidirectional") && queries.extent(2) > 1)
        mask.allow_window(-1, 0);
    if (!op.wants(3)) {
        const Array addend = lowered ? plus_optional(lowered, bias) : bias;
        if (const Array fused =
                attend_without_scores(op, queries, keys, values, addend, mask, AttentionRule::Style::plain))
            return {merge_heads(fused), {}};
    }
    scores = mask.applied_to(scores);
    return {merge_heads(weighted_values(softmax(scores, {3}), values)), scores};
}

Arrays microsoft_attention(const Context& op) {
    require_shape("weights", op[1], {-1, -1});
    const Index width = op[1].extent(1);
    const Shape sizes = op.has_attribute("qkv_hidden_sizes") ? Shape(op.integers("qkv_hidden_sizes"))
                                                             : Shape{width / 3, width / 3, width / 3};
    check_shape("qkv_hidden_sizes", sizes);
    require(sizes.size() == 3 && sizes[0] + sizes[1] + sizes[2] == width, "the hidden sizes ", sizes,
            " must be three that add up to ", width);
    const Array projected = plus_optional(matmul(op[0], op[1]), op.optional(2));
    const auto part = [&](Index start, Index size) {
        return split_heads(narrow(projected, -1, start, size), op.integer("num_heads"));
    };
    Array keys = part(sizes[0], sizes[1]);
    Array values = part(sizes[0] + sizes[1], sizes[2]);
    if (op.has(4)) {
        require_shape("past", op[4], {2, -1, -1, -1, -1});
        keys = concatenate({select(op[4], 0, 0), keys}, 2);
        values = concatenate({select(op[4], 0, 1), values}, 2);
    }
    const Index past = op.has(4) ? op[4].extent(3) : 0;
    return {attend_with_padding(op, part(0, sizes[0]), keys, values, past, op.optional(3), op.optional(5)).first,
            op.wants(1) ? stack({keys, values}, 0) : Array()};
}

/// The queries, the keys and the values by head, with their biases. Each may be packed with the next ones.
Arrays unpack_projections(const Context& op) {
    const Index heads = op.integer("num_heads");
    Arrays parts;
    Index bias_start = 0;
    for (std::size_t input = 0; parts.size() < 3; ++input) {
        const Array& x = op[input];
        const Index count = x.rank() == 5 ? 3 - static_cast<Index>(input) : 1;
        if (x.rank() == 5)
            require_shape("a packed input", x, {-1, -1, heads, count, -1});
        for (Index i = 0; i < count; ++i) {
            // Keys and values with four axes come from a cache, and have their bias already.
            const bool is_cached = x.rank() == 4 && input > 0;
            const Array part = is_cached ? x : x.rank() == 5 ? move_axis(select(x, 3, i), 2, 1) : split_heads(x, heads);
            const Index width = part.extent(1) * part.extent(3);
            parts.push_back(op.has(3) && !is_cached
                                ? part + reshape(narrow(op[3], 0, bias_start, width), {heads, 1, part.extent(3)})
                                : part);
            bias_start += width;
        }
    }
    return parts;
}

Arrays microsoft_multi_head_attention(const Context& op) {
    const Arrays parts = unpack_projections(op);
    const Array keys = op.has(6) ? concatenate({op[6], parts[1]}, 2) : parts[1];
    const Array values = op.has(7) ? concatenate({op[7], parts[2]}, 2) : parts[2];
    const auto [result, scores] = attend_with_padding(op, parts[0], keys, values, op.has(6) ? op[6].extent(2) : 0,
                                                      op.optional(4), op.optional(5));
    return {result, keys, values, scores};
}

Arrays microsoft_rotary_embedding(const Context& op) {
    require_shape("cos_cache", op[2], {-1, -1});
    require_shape("sin_cache", op[3], op[2].shape());
    const Index rotated = bounded_integer(op, "rotary_embedding_dim", 0, 0);
    const Index pairs = rotated > 0 ? rotated / 2 : op[2].extent(1);
    require(pairs > 0 && pairs <= op[2].extent(1), pairs, " angles do not fit a cache of shape ", op[2].shape());
    const bool is_packed = op[0].rank() == 3;
    const Index given_heads = op.integer("num_heads", 0);
    const Array x =
        is_packed ? split_heads(op[0], given_heads > 0 ? given_heads : op[0].extent(2) / (2 * pairs)) : op[0];
    // A single position is that of the first token.
    const Array positions = op[1].size() == 1 ? as_scalar(op[1]) + positions_along(x.extent(2), 1, 2) : op[1];
    const auto angles = [&](const Array& cache) { return narrow(take(cache, positions, 0), -1, 0, pairs); };
    const Array result = rotate_features(x, angles(op[2]), angles(op[3]), op.flag("interleaved"));
    return is_packed ? merge_heads(result) : result;
}

bool has_sink(const Context& op) {
    return op.has(11) || op.integer("smooth_softmax", 0) == 1;
}

/// A sink is one more score for each head, which takes a share of the probability and has no value.
Array softmax_with_sink(const Context& op, const Array& scores) {
    if (!has_sink(op))
        return softmax(scores, {3});
    const Array sinks = op.has(11) ? along_axis(op[11], 1, 4) : full(scores.type(), {}, 0);
    const Array extended = concatenate({scores, broadcast_to(sinks, with_extent(scores, 3, 1))}, 3);
    return narrow(softmax(extended, {3}), 3, 0, scores.extent(3));
}

/// The caches are either exactly as long as the past, and grow, or have room for the new tokens.
Arrays microsoft_group_query_attention(const Context& op) {
    const Index heads = bounded_integer(op, "num_heads", 1);
    const Index shared = bounded_integer(op, "kv_num_heads", 1);
    const Array packed = split_heads(op[0], op.has(1) ? heads : heads + 2 * shared);
    Array queries = narrow(packed, 1, 0, heads);
    Array keys = op.has(1) ? split_heads(op[1], shared) : narrow(packed, 1, heads, shared);
    Array values = op.has(1) ? split_heads(op[2], shared) : narrow(packed, 1, heads + shared, shared);
    const Index batch = queries.extent(0);
    const Index tokens = queries.extent(2);
    require_shape("key, by head,", keys, with_extent(queries, 1, shared));

    // The first prompt is padded on the right, so all its sequences start at 0.
    const Index total = checked_size({to_integer(op[6])});
    const Array lengths = reshape(cast(op[5], DType::i64), {batch}) + 1;
    const Array pasts = total == tokens ? full(DType::i64, {batch}, 0) : lengths - tokens;
    const Array positions = expand_dims(pasts, {1}) + arange(tokens);
    if (op.flag("do_rotary")) {
        const Array turns = !op.has(9)        ? positions
                            : total == tokens ? select(flattened(op[9]), 0, 0) + positions
                                              : op[9];
        const Array cosines = take(op[7], turns, 0);
        const Array sines = take(op[8], turns, 0);
        queries = rotate_features(queries, cosines, sines, op.flag("rotary_interleaved"));
        keys = rotate_features(keys, cosines, sines, op.flag("rotary_interleaved"));
    }
    const auto extended = [&](std::size_t input, const Array& fresh) {
        const Array past = op.has(input) ? op[input] : narrow(fresh, 2, 0, 0);
        require_shape("each past state", past, with_extent(fresh, 2, -1));
        if (past.extent(2) == 0 && total == tokens)
            return fresh;
        return write_tokens(pad_axis(past, 2, 0, std::max<Index>(total - past.extent(2), 0)), fresh, positions, 2);
    };
    keys = extended(3, keys);
    values = extended(4, values);

    Array scores = soft_capped(op, attention_scores(op, queries, narrow(keys, 2, 0, total)));
    if (op.has(10))
        scores = scores + broadcast_to(narrow(op[10], -1, 0, total), scores.shape());
    KeyMask mask(scores, along_axis(pasts, 0, 4));
    const Index window = bounded_integer(op, "local_window_size", -1, -1);
    mask.allow_window(window > 0 ? window - 1 : -1, op.flag("causal", true) ? 0 : -1);
    mask.allow_first(lengths);
    if (!has_sink(op)) {
        const Array bias = op.has(10) ? narrow(op[10], -1, 0, total) : Array();
        if (const Array fused =
                attend_without_scores(op, queries, narrow(keys, 2, 0, total), narrow(values, 2, 0, total), bias, mask,
                                      AttentionRule::Style::hides))
            return {merge_heads(fused), keys, values};
    }
    const Array probabilities = where(mask.allowed(), softmax_with_sink(op, mask.applied_to(scores)), 0);
    return {merge_heads(weighted_values(probabilities, narrow(values, 2, 0, total))), keys, values};
}

} // namespace

Operators microsoft_attention_operators() {
    constexpr Operator::Folding never = Operator::Folding::never;
    return {
        {"com.microsoft.Attention", microsoft_attention, never,
         [](const Operation& operation, const Network&) {
             return unsupported_option(operation, 6, {"do_rotary", "past_present_share_buffer"});
         }},
        {"com.microsoft.GroupQueryAttention", microsoft_group_query_attention, never,
         [](const Operation& operation, const Network&) {
             return unsupported_option(operation, 12, {"kv_cache_bit_width", "qk_output", "sliding_window_cache"});
         }},
        {"com.microsoft.MultiHeadAttention", microsoft_multi_head_attention, never,
         [](const Operation& operation, const Network&) { return unsupported_option(operation, 8, {}); }},
        {"com.microsoft.RotaryEmbedding", microsoft_rotary_embedding, Operator::Folding::allowed,
         [](const Operation& operation, const Network&) {
             return unsupported_option(operation, 4, {"is_packed_batching"});
         }},
    };
}

} // namespace weft::detail::model
