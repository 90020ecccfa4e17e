// Reductions, scans, softmax and the losses.

#include <model/operators/tools.hpp>

#include <cstddef>

namespace weft::detail::model {
namespace {

template <Reducer reducer>
Array reduced_by(const Array& x, const Shape& axes) {
    return axes.empty() ? x : reduce(reducer, x, axes);
}

Array sum_of_magnitudes(const Array& x, const Shape& axes) {
    return reduced_by<Reducer::sum>(apply(Function::abs, {x}), axes);
}

Array sum_of_squares(const Array& x, const Shape& axes) {
    return reduced_by<Reducer::sum>(x * x, axes);
}

Array euclidean_norm(const Array& x, const Shape& axes) {
    return cast(apply(Function::sqrt, {sum_of_squares(as_real(x), axes)}), x.type());
}

Array log_of_sum(const Array& x, const Shape& axes) {
    return cast(apply(Function::log, {reduced_by<Reducer::sum>(as_real(x), axes)}), x.type());
}

Array log_sum_exp(const Array& x, const Shape& axes) {
    const Array real = as_real(x);
    const Array peak = reduced_by<Reducer::maximum>(real, axes);
    const Array shift = where(apply(Function::abs, {peak}) < endless, peak, 0);
    return cast(log_of_sum(apply(Function::exp, {real - shift}), axes) + shift, x.type());
}

Array kept_or_squeezed(const Context& op, const Array& reduced, const Shape& axes) {
    return op.flag("keepdims", true) ? reduced : squeeze(reduced, axes);
}

template <Array (*reduction)(const Array&, const Shape&)>
Arrays onnx_reduce(const Context& op) {
    Shape axes = op.integers(1, "axes");
    if (axes.empty() && !op.flag("noop_with_empty_axes"))
        axes = axis_range(0, op[0].rank());
    return kept_or_squeezed(op, reduction(op[0], axes), axes);
}

Array extreme_position(const Context& op, Reducer reducer) {
    const Index axis = op.integer("axis", 0);
    const Array position = op.flag("select_last_index")
                               ? op[0].extent(axis) - 1 - reduce(reducer, flip(op[0], axis), {axis})
                               : reduce(reducer, op[0], {axis});
    return kept_or_squeezed(op, position, {axis});
}

Array running(const Context& op, Reducer reducer) {
    const Index axis = op[0].axis(to_integer(op[1]));
    const bool backwards = op.flag("reverse");
    Array x = backwards ? flip(op[0], axis) : op[0];
    if (op.flag("exclusive") && x.size() > 0)
        x = pad_axis(x, axis, 1, -1, reducer == Reducer::product ? 1 : 0);
    x = scan(reducer, x, axis);
    return backwards ? flip(x, axis) : x;
}

/// Each step doubles the number of terms. A single shift by the maximum would lose the early, small prefixes.
Arrays onnx_log_cum_sum_exp(const Context& op) {
    Array x = op[0];
    const Index axis = x.axis(op.integer("axis", 0));
    for (Index distance = 1; distance < x.extent(axis) && x.size() > 0; distance *= 2) {
        const Array earlier = pad_axis(x, axis, distance, -distance, -endless);
        const Array gap = where(equal(x, earlier), 0, apply(Function::abs, {x - earlier}));
        x = maximum(x, earlier) + apply(Function::log1p, {apply(Function::exp, {-gap})});
    }
    return x;
}

/// Before opset 13, a row is the whole of the axes from `axis` on.
Shape softmax_axes(const Context& op) {
    if (op.version() >= 13)
        return {op[0].axis(op.integer("axis", -1))};
    return axis_range(op[0].axis(op.integer("axis", 1)), op[0].rank());
}

/// Summing the terms below the maximum apart keeps the logarithm of a probability that rounds to 1.
Array precise_log_softmax(const Array& x, const Shape& axes) {
    const Array shifted = x - reduce(Reducer::maximum, x, axes);
    const Array others = reduce(Reducer::sum, where(equal(shifted, 0), 0, apply(Function::exp, {shifted})), axes);
    const Array ties = reduce(Reducer::sum, cast(equal(shifted, 0), x.type()), axes) - 1;
    return shifted - apply(Function::log1p, {others + ties});
}

Arrays onnx_hardmax(const Context& op) {
    const Array& x = op[0];
    const Shape axes = softmax_axes(op);
    if (x.size() == 0)
        return x;
    const Shape row = extents_of(x, axes[0], axes.back() + 1);
    const Array positions = expand_dims(reshape(arange(element_count(row)), row),
                                        axis_range(static_cast<Index>(row.size()), x.rank() - axes[0]));
    return cast(equal(reduce(Reducer::argmax, x, axes), positions), x.type());
}

Array negative_log_likelihood(const Context& op, const Array& log_probabilities) {
    const Array& x = log_probabilities;
    require_axes("input", x, 2);
    require_shape("target", op[1], joined({{x.extent(0)}, extents_of(x, 2)}));
    Array classes = cast(op[1], DType::i64);
    Array counts = full(DType::boolean, classes.shape(), 1);
    if (op.has_attribute("ignore_index")) {
        counts = ~equal(classes, op.integer("ignore_index"));
        classes = where(counts, classes, 0);
    }
    if (op.has(2))
        require_shape("weight", op[2], {x.extent(1)});
    const Array weights = op.has(2) ? where(counts, take(op[2], classes, 0), 0) : cast(counts, x.type());
    Array losses = where(counts, -select(take_along_axis(x, expand_dims(classes, {1}), 1), 1, 0) * weights, 0);
    const std::size_t reduction = op.choice("reduction", {"mean", "sum", "none"});
    if (reduction == 2)
        return losses;
    const Shape axes = axis_range(0, losses.rank());
    const Array total = reduce(Reducer::sum, losses, axes);
    return as_scalar(reduction == 1 ? total : total / reduce(Reducer::sum, weights, axes));
}

Arrays onnx_cross_entropy(const Context& op) {
    const Array log_probabilities = precise_log_softmax(op[0], {1});
    return {negative_log_likelihood(op, log_probabilities), log_probabilities};
}

} // namespace

Operators reduction_operators() {
    return {
        {"ArgMax", [](const Context& op) -> Arrays { return extreme_position(op, Reducer::argmax); }},
        {"ArgMin", [](const Context& op) -> Arrays { return extreme_position(op, Reducer::argmin); }},
        {"CumProd", [](const Context& op) -> Arrays { return running(op, Reducer::product); }},
        {"CumSum", [](const Context& op) -> Arrays { return running(op, Reducer::sum); }},
        {"Hardmax", onnx_hardmax},
        {"LogCumSumExp", onnx_log_cum_sum_exp},
        {"LogSoftmax", [](const Context& op) -> Arrays { return precise_log_softmax(op[0], softmax_axes(op)); }},
        {"NegativeLogLikelihoodLoss", [](const Context& op) -> Arrays { return negative_log_likelihood(op, op[0]); }},
        {"ReduceL1", onnx_reduce<sum_of_magnitudes>},
        {"ReduceL2", onnx_reduce<euclidean_norm>},
        {"ReduceLogSum", onnx_reduce<log_of_sum>},
        {"ReduceLogSumExp", onnx_reduce<log_sum_exp>},
        {"ReduceMax", onnx_reduce<reduced_by<Reducer::maximum>>},
        {"ReduceMean", onnx_reduce<reduced_by<Reducer::mean>>},
        {"ReduceMin", onnx_reduce<reduced_by<Reducer::minimum>>},
        {"ReduceProd", onnx_reduce<reduced_by<Reducer::product>>},
        {"ReduceSum", onnx_reduce<reduced_by<Reducer::sum>>},
        {"ReduceSumSquare", onnx_reduce<sum_of_squares>},
        {"Softmax", [](const Context& op) -> Arrays { return softmax(op[0], softmax_axes(op)); }},
        {"SoftmaxCrossEntropyLoss", onnx_cross_entropy},
    };
}

} // namespace weft::detail::model
