#pragma once

// The steps of attention, which ONNX's operators and ONNX Runtime's share. Queries, keys and values are
// (batch, heads, tokens, features), and several adjacent heads of the queries may share one of the keys and values.

#include <model/array/layers.hpp>
#include <model/operators/operator.hpp>

#include <optional>

namespace weft::detail::model {

/// From (batch, tokens, heads * features), and back.
Array split_heads(const Array& x, Index heads);
Array merge_heads(const Array& x);

/// The (batch, heads, queries, keys) products, times the attribute `scale` or else 1 / sqrt(features).
Array attention_scores(const Context& op, const Array& queries, const Array& keys);
/// Bounds the scores smoothly by the attribute `softcap`, if it is positive.
Array soft_capped(const Context& op, const Array& scores);
/// The sums of the values, weighted by (batch, heads, queries, keys) probabilities.
Array weighted_values(const Array& probabilities, const Array& values);

/// Which keys each query sees, as conditions that are gathered one by one.
class KeyMask {
public:
    /// The position of the first query among the keys is a number, or (batch, 1, 1, 1).
    KeyMask(const Array& scores, const Operand& offset);

    void allow_only(const Array& condition);
    /// The keys up to so many before and after the query. A negative bound is none.
    void allow_window(Index before, Index after);
    /// So many keys of each sequence of the batch.
    void allow_first(const Array& counts);

    /// Absent if every key is seen.
    [[nodiscard]] const Array& allowed() const { return allowed_; }
    /// The position of the last key that the first query sees, if the only condition is that of causality.
    [[nodiscard]] std::optional<Index> causal_offset() const { return causal_offset_; }
    /// The scores, with minus infinity for the keys that are not seen.
    [[nodiscard]] Array applied_to(const Array& scores) const;

private:
    Shape shape_;
    Array queries_;
    Array keys_;
    Array allowed_;
    std::optional<Index> offset_;
    std::optional<Index> causal_offset_;
};

/// The weighted values without the scores, for the softmax of `attention_scores` plus a bias, which may be absent, over
/// the keys that the mask allows. The result is absent if the device or the operands do not suit that.
Array attend_without_scores(const Context& op, const Array& queries, const Array& keys, const Array& values,
                            const Array& bias, const KeyMask& mask, AttentionRule::Style style);

/// Rotates pairs of the first features by angles whose cosines and sines are (batch or 1, tokens, pairs).
Array rotate_features(const Array& x, const Array& cosines, const Array& sines, bool interleaved);

/// A copy of a cache in which each sequence of the batch has new tokens at its (batch, tokens) positions of an axis.
Array write_tokens(const Array& cache, const Array& tokens, const Array& positions, Index axis);

} // namespace weft::detail::model
