// ONNX's operators for transformers.

#include <model/array/layers.hpp>
#include <model/operators/attention.hpp>
#include <model/operators/tools.hpp>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>

namespace weft::detail::model {
namespace {

/// Multiplies each head of `a` by the head of `b` that its group shares. A group's rows form one matrix.
Array grouped_product(const Array& a, const Array& b) {
    if (a.extent(1) == b.extent(1))
        return matmul(a, b);
    const Array products = matmul(merge_axes(split_axis(a, 1, b.extent(1)), 2), b);
    return reshape(products, with_extent(a, 3, b.extent(3)));
}

double scale_of_scores(const Context& op, const Array& queries) {
    // ONNX Runtime's operators write 0 for the usual scale.
    const double given = op.real("scale", 0);
    const bool is_usual = !op.has_attribute("scale") || (given == 0 && op.operation().type.starts_with("com."));
    return is_usual ? 1 / std::sqrt(static_cast<double>(queries.extent(3))) : given;
}

Array after_past(const Context& op, std::size_t input, const Array& tokens) {
    return op.has(input) ? concatenate({op[input], tokens}, 2) : tokens;
}

Arrays onnx_attention(const Context& op) {
    const bool is_packed = op[0].rank() == 3;
    const auto heads = [&](std::size_t input, const char* count) {
        return is_packed ? split_heads(op[input], op.integer(count)) : op[input];
    };
    require(op.has(4) == op.has(5), "past_key and past_value must be given together");
    require(!op.has(4) || !op.has(6), "nonpad_kv_seqlen excludes past_key and past_value");
    const Array keys = after_past(op, 4, heads(1, "kv_num_heads"));
    const Array values = after_past(op, 5, heads(2, "kv_num_heads"));
    const Array queries = heads(0, "q_num_heads");
    const Array scores = attention_scores(op, queries, keys);
    const Array capped = soft_capped(op, scores);

    KeyMask mask(scores, op.has(6) ? Operand(along_axis(op[6], 0, 4) - scores.extent(2))
                                   : Operand(op.has(4) ? op[4].extent(2) : 0));
    const Index left = bounded_integer(op, "left_window_size", -1, -1);
    mask.allow_window(left, op.flag("is_causal") ? 0 : bounded_integer(op, "right_window_size", -1, -1));
    if (op.has(6))
        mask.allow_first(op[6]);
    Array bias;
    if (op.has(3)) {
        const bool is_bias = op[3].type() != DType::boolean;
        const Array given = is_bias ? cast(op[3], scores.type()) : op[3];
        const Index missing = given.rank() > 0 ? std::max<Index>(keys.extent(2) - given.extent(-1), 0) : 0;
        const Array whole = pad_axis(given, -1, 0, missing, is_bias ? Operand(-endless) : Operand(0));
        mask.allow_only(is_bias ? ~equal(whole, -endless) : whole);
        bias = is_bias ? whole : Array();
    }
    const DType precision = type_attribute(op, "softmax_precision", scores.type());
    const Index stage = op.integer("qk_matmul_output_mode", 0);
    require(stage >= 0 && stage < 4, "qk_matmul_output_mode must be from 0 to 3, not ", stage);
    if (!op.wants(3) && (precision == DType::f32 || precision == scores.type())) {
        if (const Array fused =
                attend_without_scores(op, queries, keys, values, bias, mask, AttentionRule::Style::hides))
            return {is_packed ? merge_heads(fused) : fused, keys, values};
    }
    const Array masked = mask.applied_to(plus_optional(capped, bias));
    Array probabilities = cast(softmax(cast(masked, precision), {3}), scores.type());
    // A query that sees no key gives zeros. Causality alone always leaves it one.
    if (op.has(3) || op.has(6) || left >= 0)
        probabilities = where(mask.allowed(), probabilities, 0);

    const Array result = cast(weighted_values(cast(probabilities, values.type()), values), scores.type());
    const std::array<Array, 4> stages{scores, capped, masked, probabilities};
    return {is_packed ? merge_heads(result) : result, keys, values, stages[static_cast<std::size_t>(stage)]};
}

Arrays onnx_flex_attention(const Context& op) {
    const auto modified = [&](const char* graph, const Array& x) {
        if (!op.has_attribute(graph))
            return x;
        const Arrays results = op.run(graph, {x});
        require(results.size() == 1, graph, " must have one output, not ", results.size());
        require_shape(graph, results[0], x.shape());
        return results[0];
    };
    const Array scores = as_real(attention_scores(op, op[0], op[1]));
    const Array precise = cast(scores, type_attribute(op, "softmax_precision", scores.type()));
    const Array probabilities = modified("prob_mod", softmax(modified("score_mod", precise), {3}));
    return cast(weighted_values(probabilities, cast(op[2], probabilities.type())), op[0].type());
}

Arrays onnx_rotary_embedding(const Context& op) {
    const bool is_packed = op[0].rank() == 3;
    const Array x = is_packed ? split_heads(op[0], op.integer("num_heads")) : op[0];
    const Index given = bounded_integer(op, "rotary_embedding_dim", 0, 0);
    const auto angles = [&](const Array& cache) {
        const Array rows = op.has(3) ? take(cache, op[3], 0) : cache;
        require_shape("each cache, at the positions,", rows, {-1, -1, (given > 0 ? given : x.extent(-1)) / 2});
        return rows;
    };
    const Array rotated = rotate_features(x, angles(op[1]), angles(op[2]), op.flag("interleaved"));
    return is_packed ? merge_heads(rotated) : rotated;
}

Arrays onnx_tensor_scatter(const Context& op) {
    const Array& cache = op[0];
    const Index axis = cache.axis(op.integer("axis", -2));
    require(axis > 0, "axis must not be that of the batch");
    require_shape("update", op[1], with_extent(cache, axis, -1));
    const Array starts = op.has(2) ? op[2] : full(DType::i64, {cache.extent(0)}, 0);
    require_shape("write_indices", starts, {cache.extent(0)});
    const Array positions = expand_dims(starts, {1}) + arange(op[1].extent(axis));
    const bool is_circular = op.choice("mode", {"linear", "circular"}) == 1;
    return write_tokens(cache, op[1],
                        is_circular ? apply(Function::remainder, {positions, cache.extent(axis)}) : positions, axis);
}

} // namespace

Array split_heads(const Array& x, Index heads) {
    require_shape("a sequence", x, {-1, -1, -1});
    return move_axis(split_axis(x, 2, heads), 2, 1);
}

Array merge_heads(const Array& x) {
    return merge_axes(move_axis(x, 1, 2), 2);
}

Array attention_scores(const Context& op, const Array& queries, const Array& keys) {
    require_shape("the queries", queries, {-1, -1, -1, -1});
    require_shape("the keys", keys, {queries.extent(0), -1, -1, queries.extent(3)});
    return grouped_product(queries, move_axis(keys, 2, 3)) * scale_of_scores(op, queries);
}

Array attend_without_scores(const Context& op, const Array& queries, const Array& keys, const Array& values,
                            const Array& bias, const KeyMask& mask, AttentionRule::Style style) {
    const Index shared = keys.extent(1);
    if (op.real("softcap", 0) > 0 || values.shape() != with_extent(keys, 3, values.extent(-1)) || queries.size() == 0 ||
        keys.size() == 0)
        return {};
    const AttentionRule rule{scale_of_scores(op, queries), mask.causal_offset().has_value(),
                             mask.causal_offset().value_or(0), style};
    Array addend = bias;
    if (mask.allowed() && !rule.is_causal)
        addend = bias ? mask.applied_to(bias) : mask.allowed();
    if (addend)
        addend = split_axis(broadcast_to(addend, with_extent(queries, 3, keys.extent(2))), 1, shared);
    const Array result =
        attend(split_axis(queries, 1, shared), expand_dims(keys, {2}), expand_dims(values, {2}), addend, rule);
    return result ? merge_axes(result, 1) : result;
}

Array soft_capped(const Context& op, const Array& scores) {
    const double cap = op.real("softcap", 0);
    return cap > 0 ? apply(Function::tanh, {scores / cap}) * cap : scores;
}

Array weighted_values(const Array& probabilities, const Array& values) {
    require_shape("the values", values, {probabilities.extent(0), -1, probabilities.extent(3), -1});
    return grouped_product(probabilities, values);
}

KeyMask::KeyMask(const Array& scores, const Operand& offset)
    : shape_(scores.shape()), queries_(positions_along(scores.extent(2), 2, 4) + offset),
      keys_(arange(scores.extent(3))), offset_(offset.is_number ? std::optional(offset.whole) : std::nullopt) {}

void KeyMask::allow_only(const Array& condition) {
    check_broadcast("mask", condition.shape(), shape_);
    allowed_ = allowed_ ? allowed_ & condition : condition;
    causal_offset_.reset();
}

void KeyMask::allow_window(Index before, Index after) {
    if (before >= 0)
        allow_only(keys_ >= queries_ - before);
    if (after < 0)
        return;
    const bool is_first = !allowed_;
    allow_only(keys_ <= queries_ + after);
    if (is_first && offset_)
        causal_offset_ = *offset_ + after;
}

void KeyMask::allow_first(const Array& counts) {
    allow_only(keys_ < along_axis(cast(counts, DType::i64), 0, 4));
}

Array KeyMask::applied_to(const Array& scores) const {
    return allowed_ ? where(allowed_, scores, -endless) : scores;
}

Array rotate_features(const Array& x, const Array& cosines, const Array& sines, bool interleaved) {
    require_shape("the input", x, {-1, -1, -1, -1});
    const Index pairs = cosines.extent(-1);
    require(pairs > 0 && pairs <= x.extent(3) / 2, pairs, " angles do not fit ", x.extent(3), " features");
    const Array a = narrow(x, 3, 0, pairs, interleaved ? 2 : 1);
    const Array b = narrow(x, 3, interleaved ? 1 : pairs, pairs, interleaved ? 2 : 1);
    const Array cosine = broadcast_to(expand_dims(cosines, {1}), a.shape());
    const Array sine = broadcast_to(expand_dims(sines, {1}), a.shape());
    const Array rotated = merge_axes(stack({a * cosine - b * sine, a * sine + b * cosine}, interleaved ? 4 : 3), 3);
    const Index rest = x.extent(3) - 2 * pairs;
    return rest == 0 ? rotated : concatenate({rotated, narrow(x, 3, 2 * pairs, rest)}, 3);
}

Array write_tokens(const Array& cache, const Array& tokens, const Array& positions, Index axis) {
    // Indexing every axis up to that of the tokens keeps the cache in its order.
    const Array spread = broadcast_to(expand_dims(positions, axis_range(1, axis)), extents_of(tokens, 0, axis + 1));
    return scatter_nd(cache, index_tuples(spread, axis), tokens, Update::replace);
}

Operators attention_operators() {
    return {
        {"Attention", onnx_attention, Operator::Folding::never},
        {"RotaryEmbedding", onnx_rotary_embedding},
        {"TensorScatter", onnx_tensor_scatter},
        {"ai.onnx.preview.FlexAttention", onnx_flex_attention, Operator::Folding::never},
    };
}

} // namespace weft::detail::model
