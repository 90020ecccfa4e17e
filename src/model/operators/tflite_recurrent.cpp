// RNN and SVDF. Their state is a variable tensor, which lasts from run to run.

#include <model/operators/tflite.hpp>

namespace weft::detail::model::tflite {

Array unroll(const Array& x, Index time_axis, bool is_backward, const std::function<Array(Index)>& step) {
    constexpr Index most_steps = Index{1} << 16U;
    const Index count = x.extent(time_axis);
    require(count >= 1 && count <= most_steps, "axis ", time_axis, " of the input ", x.shape(), " must have from 1 to ",
            most_steps, " positions");
    std::vector<Array> outputs(static_cast<std::size_t>(count));
    for (Index i = 0; i < count; ++i) {
        const Index time = is_backward ? count - 1 - i : i;
        outputs[static_cast<std::size_t>(time)] = step(time);
    }
    return count == 1 ? expand_dims(outputs[0], {time_axis}) : stack(outputs, time_axis);
}

Arrays join_directions(const Context& c, const Array& forward, const Array& backward) {
    return c.flag("merge_outputs") ? Arrays(concatenate({forward, backward}, -1)) : Arrays{forward, backward};
}

namespace {

Array connect_to(const Context& c, const Array& x, std::size_t weights) {
    return connect_real(c, x, real_weights(with_rank(c[weights], 2, "the weights")), real_weight_scales(c, weights));
}

/// From `first` on, the inputs are the weights of `x` and of the state, the bias and the state. `auxiliary` is absent,
/// or is added to the sums of all steps.
Array run_rnn(const Context& c, const Array& x, std::size_t first, Index time_axis, bool is_backward,
              const Array& auxiliary = {}) {
    Array begun = connect_to(c, with_rank(x, 3, "the input"), first) + c[first + 2];
    if (auxiliary)
        begun = begun + auxiliary;
    Array state = reshape(c[first + 3], {x.extent(1 - time_axis), begun.extent(-1)});
    const Array output = unroll(x, time_axis, is_backward, [&](Index time) {
        const Array sums = connect_to(c, state, first + 1) + select(begun, time_axis, time);
        return state = activate(sums, c.integer("activation", 0));
    });
    c.update(first + 3, reshape(state, c[first + 3].shape()));
    return output;
}

Arrays rnn_step(const Context& c) {
    return select(run_rnn(c, expand_dims(c[0], {0}), 1, 0, false), 0, 0);
}

/// An auxiliary input without weights of its own is the input of the backward layer.
Arrays bidirectional_rnn(const Context& c) {
    const Index time_axis = c.flag("time_major") ? 0 : 1;
    const bool is_weighted = c.has(9) && c.has(10);
    const Array forward = run_rnn(c, c[0], 1, time_axis, false, is_weighted ? connect_to(c, c[9], 10) : Array());
    return join_directions(c, forward,
                           run_rnn(c, c.has(9) && !is_weighted ? c[9] : c[0], 5, time_axis, true,
                                   is_weighted ? connect_to(c, c[9], 11) : Array()));
}

/// Each filter remembers its last features and weighs them, and `rank` filters add up to one unit.
Arrays svdf(const Context& c) {
    const Array x = with_rank(c[0], 2, "the input");
    const Array time_weights = with_rank(c[2], 2, "the time weights");
    const Index filters = time_weights.extent(0);
    const Index memory = time_weights.extent(1);
    const Index rank = c.integer("rank");
    require(rank > 0 && filters % rank == 0, "the rank ", rank, " does not divide the ", filters, " filters");
    const auto filter = [&](const Array& features, const Array& weights) {
        const Array older = narrow(reshape(c[4], {x.extent(0), filters, memory}), 2, 1, memory - 1);
        const Array state = concatenate({older, expand_dims(features, {2})}, 2);
        c.update(4, reshape(state, c[4].shape()));
        const Array terms =
            reshape(cast(state, weights.type()) * weights, {x.extent(0), filters / rank, rank * memory});
        const Array sums = squeeze(reduce(Reducer::sum, terms, {2}), {2});
        return c.has(3) ? sums + c[3] : sums;
    };
    if (is_float(x.type())) {
        Array weights = cast(real_weights(time_weights), DType::f32);
        if (!is_float(time_weights.type()))
            weights = weights * Affine(c.input_tensor(2)).scale;
        return activate(filter(connect_to(c, x, 1), weights), c.integer("activation", 0));
    }
    // The file names a ReLU, which the result's range already implies.
    const Affine in(c.input_tensor(0));
    const Affine state(c.input_tensor(4));
    const Affine out(c.output_tensor());
    const Array sums = matmul(x, transpose(c[1], {1, 0}), {full(x.type(), {}, in.zero_point)});
    const Array features =
        output_stage(sums, 0, {state.from(in.scale * Affine(c.input_tensor(1)).scale)}, state, state.limits());
    require(state.zero_point == 0, "the state's zero point must be 0, not ", state.zero_point);
    return output_stage(filter(features, cast(time_weights, DType::i32)), 0,
                        {out.from(state.scale * Affine(c.input_tensor(2)).scale)}, out, out.limits());
}

} // namespace

Operators recurrent_operators() {
    return {
        unfolded("tflite.RNN", &rnn_step),
        unfolded("tflite.UNIDIRECTIONAL_SEQUENCE_RNN",
                 [](const Context& c) -> Arrays { return run_rnn(c, c[0], 1, c.flag("time_major") ? 0 : 1, false); }),
        unfolded("tflite.BIDIRECTIONAL_SEQUENCE_RNN", &bidirectional_rnn),
        unfolded("tflite.SVDF", &svdf),
    };
}

} // namespace weft::detail::model::tflite
