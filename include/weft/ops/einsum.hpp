#pragma once

// `einsum`, as layouts, sums, maps and products of matrices.

#include <weft/core/concepts.hpp>
#include <weft/core/config.hpp>
#include <weft/core/local.hpp>
#include <weft/core/source.hpp>
#include <weft/expr/product/product.hpp>
#include <weft/ops/arithmetic.hpp>
#include <weft/ops/complex/reducers.hpp>
#include <weft/ops/matmul.hpp>
#include <weft/ops/reducers.hpp>
#include <weft/ops/reducing.hpp>
#include <weft/ops/subscripts.hpp>
#include <weft/ops/tensordot.hpp>

#include <array>
#include <concepts>
#include <cstddef>
#include <span>
#include <string_view>

namespace weft::detail {
inline namespace WEFT_ABI {

/// Multiplies labelled operands of type `T` in pairs, and sums over each label as soon as nothing else needs it.
template <class T, class B>
class Contraction {
public:
    WEFT_PLANNING static Source of(const Subscripts& subscripts, std::span<Source> operands, std::span<Shape> labels) {
        const Shape shape = subscripts.shape_of(subscripts.output());
        check_shape("einsum", shape);
        if (subscripts.has_empty_axis())
            return zero_sums<T, B>("einsum", shape);
        Contraction terms(subscripts, operands, labels);
        for (std::size_t i = 0; i < operands.size(); ++i)
            terms.arrange(i, distinct_labels(labels[i], operands[i].shape()));
        for (std::size_t i = 0; i < operands.size(); ++i)
            terms.sum_private_labels(i);
        while (terms.operands_.size() > 1)
            terms.multiply_best_pair();
        terms.arrange(0, subscripts.output());
        return operands[0];
    }

private:
    Contraction(const Subscripts& subscripts, std::span<Source> operands, std::span<Shape> labels)
        : subscripts_(&subscripts), operands_(operands), labels_(labels) {}

    /// Without repeats, and without axes of extent 1, which then broadcast by being absent.
    static Shape distinct_labels(const Shape& labels, const Shape& shape) {
        Shape result;
        for (std::size_t axis = 0; axis < shape.size(); ++axis) {
            if (shape[axis] != 1 && (label_set(result) & only_label(labels[axis])) == 0)
                result.push_back(labels[axis]);
        }
        return result;
    }

    static Shape among(const Shape& labels, LabelSet set) {
        Shape result;
        for (const Index label : labels) {
            if ((set & only_label(label)) != 0)
                result.push_back(label);
        }
        return result;
    }

    /// Gives an operand one axis for each of these labels: a diagonal if it had several, and a broadcast one if none.
    WEFT_PLANNING void arrange(std::size_t operand, const Shape& wanted) {
        Layout& layout = operands_[operand].layout;
        Shape strides;
        for (const Index label : wanted) {
            Index stride = 0;
            for (std::size_t axis = 0; axis < layout.shape().size(); ++axis)
                stride += labels_[operand][axis] == label ? layout.strides()[axis] : 0;
            strides.push_back(stride);
        }
        const Shape shape = subscripts_->shape_of(wanted);
        check_shape("einsum", shape);
        layout = {shape, strides, layout.offset()};
        labels_[operand] = wanted;
    }

    /// The labels of the output, and of every operand but these two.
    [[nodiscard]] LabelSet needed_without(std::size_t a, std::size_t b) const {
        LabelSet needed = label_set(subscripts_->output());
        for (std::size_t i = 0; i < labels_.size(); ++i)
            needed |= i == a || i == b ? 0 : label_set(labels_[i]);
        return needed;
    }

    [[nodiscard]] Leaf<T, B, true> leaf(std::size_t operand) const {
        return {{}, operands_[operand].shape(), operands_[operand]};
    }

    /// Replaces an operand with the sum of an expression that has its axes, over those that are not `kept`.
    template <Expression E>
    void replace_with_sum(std::size_t operand, const E& addends, LabelSet kept) {
        Shape axes;
        for (std::size_t axis = 0; axis < addends.rank(); ++axis) {
            if ((kept & only_label(labels_[operand][axis])) == 0)
                axes.push_back(static_cast<Index>(axis));
        }
        operands_[operand] = as_source<B>(Reducing("einsum", addends.shape(), axes, {}).with<Sum<T>>({}, addends));
        labels_[operand] = among(labels_[operand], kept);
    }

    WEFT_PLANNING void sum_private_labels(std::size_t operand) {
        const LabelSet kept = needed_without(operand, operand);
        if ((label_set(labels_[operand]) & ~kept) != 0)
            replace_with_sum(operand, leaf(operand), kept);
    }

    /// Takes the pair whose product frees the most memory, and of those that with the fewest multiplications. Pairs
    /// without a common label come last.
    WEFT_PLANNING void multiply_best_pair() {
        std::array<std::size_t, 2> best{};
        std::array<double, 3> least{max_v<double>};
        for (std::size_t b = 1; b < labels_.size(); ++b) {
            for (std::size_t a = 0; a < b; ++a) {
                const LabelSet left = label_set(labels_[a]);
                const LabelSet right = label_set(labels_[b]);
                const LabelSet kept = (left | right) & needed_without(a, b);
                const std::array<double, 3> cost{(left & right) == 0 ? 1.0 : 0.0,
                                                 subscripts_->volume_of(kept) - subscripts_->volume_of(left) -
                                                     subscripts_->volume_of(right),
                                                 subscripts_->volume_of(left | right)};
                if (__builtin_popcountll(kept) <= int{max_rank} && cost < least) {
                    least = cost;
                    best = {a, b};
                }
            }
        }
        if (best[1] == 0)
            fail<ShapeError>("einsum: the product of any two operands would have more than ", max_rank, " axes");
        multiply(best[0], best[1]);
        operands_[best[1]] = operands_.back();
        labels_[best[1]] = labels_.back();
        operands_ = operands_.first(operands_.size() - 1);
        labels_ = labels_.first(labels_.size() - 1);
    }

    /// Leaves the result in place of `a`.
    WEFT_PLANNING void multiply(std::size_t a, std::size_t b) {
        const LabelSet kept = needed_without(a, b);
        const LabelSet shared = label_set(labels_[a]) & label_set(labels_[b]);
        // The columns are contiguous in a product, so they should end the output.
        const Shape& output = subscripts_->output();
        const bool swaps = !output.empty() && (label_set(labels_[a]) & ~shared & only_label(output.back())) != 0 &&
                           label_set(labels_[b]) != shared;
        const std::size_t left = swaps ? b : a;
        const std::size_t right = swaps ? a : b;
        const Shape batch = among(labels_[left], shared & kept);
        const Shape rows = among(labels_[left], ~shared);
        const Shape columns = among(labels_[right], ~shared);
        const bool left_is_larger =
            subscripts_->volume_of(label_set(rows)) >= subscripts_->volume_of(label_set(columns));
        const Shape contracted = among(labels_[left_is_larger ? left : right], shared & ~kept);
        if (contracted.empty() || (rows.empty() && columns.empty())) {
            const Shape all = joined_axes(labels_[left], columns);
            arrange(a, all);
            arrange(b, all);
            const auto products = make_map<Multiply>("einsum", leaf(a), leaf(b));
            if (contracted.empty())
                operands_[a] = as_source<B>(products);
            else
                replace_with_sum(a, products, kept);
            return;
        }
        arrange(left, joined_axes(joined_axes(batch, rows), contracted));
        arrange(right, joined_axes(joined_axes(batch, contracted), columns));
        operands_[a] = multiply_groups<ProductTypes<B, T, T>, B>("einsum", operands_[left], operands_[right],
                                                                 batch.size(), contracted.size());
        labels_[a] = joined_axes(joined_axes(batch, rows), columns);
    }

    const Subscripts* subscripts_;
    std::span<Source> operands_;
    std::span<Shape> labels_;
};

template <class B, class T, class... Ts>
struct PromotedTypes {
    using type = ProductTypes<B, T, T>;
};

template <class B, class T, class U, class... Ts>
struct PromotedTypes<B, T, U, Ts...> : PromotedTypes<B, typename ProductTypes<B, T, U>::Result, Ts...> {};

} // namespace WEFT_ABI
} // namespace weft::detail

namespace weft {
inline namespace WEFT_ABI {

/// NumPy's `einsum`, as in `einsum("bij,bjk->bik", a, b)`: with an implicit or explicit output, `...`, diagonals, sums
/// and broadcasting of extent 1. The types of all operands promote as in `a * b`, and integers wrap. Throws ValueError
/// for malformed subscripts, and ShapeError if they do not fit the operands.
template <Expression... Es>
    requires(sizeof...(Es) > 0)
[[nodiscard]] auto einsum(std::string_view subscripts, const Es&... operands) {
    if constexpr ((detail::Promoted<Es> || ...)) {
        return detail::promoted_like<Es...>(weft::einsum(subscripts, detail::precise_among<Es...>(operands)...));
    } else {
        using B = detail::settled_t<detail::shared_backend_t<detail::AnyBackend, Es...>>;
        using Types = typename detail::PromotedTypes<B, detail::element_t<Es>...>::type;
        using Sum = typename Types::Sum;
        const std::array<Shape, sizeof...(Es)> shapes{operands.shape()...};
        std::array<Shape, sizeof...(Es)> labels;
        const detail::Subscripts parsed(subscripts, shapes, labels);
        std::array<detail::Source, sizeof...(Es)> sources{detail::stored_as<Sum, B>(operands)...};
        return detail::product_result<Types, B>(detail::Contraction<Sum, B>::of(parsed, sources, labels));
    }
}

} // namespace WEFT_ABI
} // namespace weft
