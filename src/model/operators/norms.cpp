// Normalisations. Their statistics are computed in `float` or `double`, whatever `stash_type` says.

#include <model/operators/tools.hpp>

#include <algorithm>
#include <cstddef>
#include <string>

namespace weft::detail::model {
namespace {

/// An input with one number for each channel of the first input, shaped to broadcast against that.
Array channel_input(const Context& op, std::size_t input) {
    const Array& x = op[0];
    require_axes("X", x, 2);
    // Before opset 9, BatchNormalization may have a number for each position too.
    const bool is_spatial = op.flag("spatial", true);
    require_shape("each parameter", op[input], extents_of(x, 1, is_spatial ? 2 : x.rank()));
    return is_spatial ? along_axis(op[input], 1, x.rank()) : op[input];
}

Array variance_over(const Array& x, const Shape& axes) {
    const Array deviations = x - reduce(Reducer::mean, x, axes);
    return reduce(Reducer::mean, deviations * deviations, axes);
}

/// Normalises by the batch's own statistics, and moves the running ones towards them.
Arrays batch_norm_in_training(const Context& op) {
    const Array& x = op[0];
    const Shape axes = joined({{0}, axis_range(2, x.rank())});
    const double momentum = op.real("momentum", 0.9);
    const auto blend = [&](std::size_t input, const Array& current) {
        return flattened(channel_input(op, input) * momentum + cast(current, op[input].type()) * (1 - momentum));
    };
    return {standardize(x, axes, op.real("epsilon", 1e-5)) * cast(channel_input(op, 1), x.type()) +
                cast(channel_input(op, 2), x.type()),
            blend(3, reduce(Reducer::mean, x, axes)), blend(4, variance_over(x, axes))};
}

Arrays onnx_batch_norm(const Context& op) {
    if (op.flag("training_mode"))
        return batch_norm_in_training(op);
    const Array x = as_real(op[0]);
    const auto parameter = [&](std::size_t input) { return cast(channel_input(op, input), x.type()); };
    const Array factor = parameter(1) / apply(Function::sqrt, {parameter(4) + op.real("epsilon", 1e-5)});
    return cast(x * factor + (parameter(2) - parameter(3) * factor), op[0].type());
}

std::string old_batch_norm_training(const Operation& operation, const Network& /*network*/) {
    for (std::size_t output = 1; operation.version < 14 && output < operation.outputs.size(); ++output)
        if (operation.outputs[output] != no_tensor)
            return "the training outputs of opsets before 14";
    return {};
}

Arrays onnx_instance_norm(const Context& op) {
    require_axes("input", op[0], 3);
    return standardize(op[0], axis_range(2, op[0].rank()), op.real("epsilon", 1e-5)) * channel_input(op, 1) +
           channel_input(op, 2);
}

/// Before opset 21, the scale and the bias have a number for each group.
Arrays onnx_group_norm(const Context& op) {
    const Index count = op.integer("num_groups");
    const Array groups = split_axis(op[0], 1, count);
    const auto parameter = [&](std::size_t input) {
        require_shape("each parameter", op[input], {op.version() < 21 ? count : op[0].extent(1)});
        return expand_dims(split_axis(op[input], 0, count), axis_range(2, op[0].rank()));
    };
    const Array standard = standardize(groups, axis_range(2, groups.rank()), op.real("epsilon", 1e-5));
    return merge_axes(standard * parameter(1) + parameter(2), 1);
}

Shape trailing_axes(const Context& op, const Array& x) {
    return axis_range(x.axis(op.integer("axis", -1)), x.rank());
}

/// The result, and if they are wanted the mean and the inverse of the standard deviation.
Arrays layer_norm_of(const Context& op, const Array& x, const Shape& axes, double epsilon, const Array& scale,
                     const Array& bias) {
    check_broadcast("scale", scale.shape(), x.shape());
    const DType stash = type_attribute(op, "stash_type", DType::f32);
    return {plus_optional(standardize(x, axes, epsilon) * scale, bias),
            op.wants(1) ? cast(reduce(Reducer::mean, x, axes), stash) : Array(),
            op.wants(2) ? cast(raised(variance_over(x, axes) + epsilon, -0.5), stash) : Array()};
}

/// The result, and the inverse of the root mean square.
Arrays rms_norm_of(const Array& x, const Shape& axes, double epsilon, const Array& scale) {
    check_broadcast("scale", scale.shape(), x.shape());
    const Array inverse = raised(reduce(Reducer::mean, x * x, axes) + epsilon, -0.5);
    return {cast(x * inverse, scale.type()) * scale, cast(inverse, DType::f32)};
}

Arrays onnx_layer_norm(const Context& op) {
    return layer_norm_of(op, op[0], trailing_axes(op, op[0]), op.real("epsilon", 1e-5), op[1], op.optional(2));
}

Arrays onnx_rms_norm(const Context& op) {
    return rms_norm_of(op[0], trailing_axes(op, op[0]), op.real("epsilon", 1e-5), op[1]);
}

Arrays onnx_lp_norm(const Context& op) {
    const Index p = op.integer("p", 2);
    require(p == 1 || p == 2, "p must be 1 or 2, not ", p);
    const Array& x = op[0];
    const Array sum = reduce(Reducer::sum, p == 1 ? apply(Function::abs, {x}) : x * x, {op.integer("axis", -1)});
    return x / where(equal(sum, 0), endless, p == 1 ? sum : apply(Function::sqrt, {sum}));
}

Arrays onnx_mean_variance_norm(const Context& op) {
    const Array& x = op[0];
    const Shape given = op.has_attribute("axes") ? Shape(op.integers("axes")) : Shape{0, 2, 3};
    const Shape axes = given.empty() ? axis_range(0, x.rank()) : given;
    return (x - reduce(Reducer::mean, x, axes)) /
           (apply(Function::sqrt, {variance_over(x, axes)}) + op.real("epsilon", 1e-9));
}

Arrays onnx_lrn(const Context& op) {
    const Array& x = op[0];
    const Index size = bounded_integer(op, "size", 1);
    const Index channels = x.extent(1);
    const Index before = std::min((size - 1) / 2, channels);
    const Index after = std::min(size / 2, channels);
    require_unrollable("channels in a window", before + after + 1);
    const Array squares = pad_axis(x * x, 1, before, after);
    Array sum = narrow(squares, 1, 0, channels);
    for (Index shift = 1; shift <= before + after; ++shift)
        sum = sum + narrow(squares, 1, shift, channels);
    const double factor = op.real("alpha", 1e-4) / static_cast<double>(size);
    return x * raised(sum * factor + op.real("bias", 1), -op.real("beta", 0.75));
}

Arrays microsoft_skip_layer_norm(const Context& op) {
    const Array sum = plus_optional(op[0] + op[1], op.optional(4));
    const Arrays norm = layer_norm_of(op, sum, {-1}, op.real("epsilon", 1e-12), op[2], op.optional(3));
    return {norm[0], norm[1], norm[2], sum};
}

Arrays microsoft_skip_rms_norm(const Context& op) {
    const Array sum = plus_optional(op[0] + op[1], op.optional(3));
    const Arrays norm = rms_norm_of(sum, {-1}, op.real("epsilon", 1e-12), op[2]);
    return {norm[0], full(DType::f32, norm[1].shape(), 0), norm[1], sum};
}

Arrays microsoft_embed_layer_norm(const Context& op) {
    require_shape("input_ids", op[0], {-1, -1});
    Array sum = take(op[2], op[0], 0) + take(op[3], op.has(8) ? op[8] : arange(op[0].extent(1)), 0);
    if (op.has(1))
        sum = sum + take(op[4], op[1], 0);
    const Array lengths = op.has(7) ? flattened(reduce(Reducer::sum, cast(equal(op[7], 1), DType::i32), {1}))
                                    : full(DType::i32, {op[0].extent(0)}, 0);
    return {standardize(sum, {-1}, op.real("epsilon", 1e-12)) * op[5] + op[6], lengths, sum};
}

} // namespace

Operators norm_operators() {
    return {
        {"BatchNormalization", onnx_batch_norm, Operator::Folding::allowed, old_batch_norm_training},
        {"GroupNormalization", onnx_group_norm},
        {"InstanceNormalization", onnx_instance_norm},
        {"LRN", onnx_lrn},
        {"LayerNormalization", onnx_layer_norm},
        {"LpNormalization", onnx_lp_norm},
        {"MeanVarianceNormalization", onnx_mean_variance_norm},
        {"RMSNormalization", onnx_rms_norm},
        // ONNX Runtime defines this one in ONNX's own domain.
        {"SimplifiedLayerNormalization", onnx_rms_norm},
        {"com.microsoft.EmbedLayerNormalization", microsoft_embed_layer_norm},
        {"com.microsoft.SkipLayerNormalization", microsoft_skip_layer_norm},
        {"com.microsoft.SkipSimplifiedLayerNormalization", microsoft_skip_rms_norm},
    };
}

} // namespace weft::detail::model
