// RNN, GRU and LSTM. Their steps are unrolled into the plan.

#include <model/array/layers.hpp>
#include <model/operators/recurrent.hpp>
#include <model/operators/tools.hpp>

#include <algorithm>
#include <array>
#include <cstddef>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace weft::detail::model {
namespace {

struct GateActivation {
    std::string_view name;
    Array (*function)(const Array& x, double alpha, double beta);
    int parameters = 0;
    double alpha = 0;
    double beta = 0;

    Array operator()(const Array& x) const { return function(x, alpha, beta); }
};

constexpr std::array<GateActivation, 11> gate_activations{{
    {"sigmoid", [](const Array& x, double, double) { return apply(Function::sigmoid, {x}); }},
    {"tanh", [](const Array& x, double, double) { return apply(Function::tanh, {x}); }},
    {"relu", [](const Array& x, double, double) { return maximum(x, 0); }},
    {"softplus", [](const Array& x, double, double) { return apply(Function::softplus, {x}); }},
    {"softsign", [](const Array& x, double, double) { return x / (1 + apply(Function::abs, {x})); }},
    {"elu", [](const Array& x, double a, double) { return apply(Function::elu, {x, a}); }, 1, 1},
    {"leakyrelu", [](const Array& x, double a, double) { return apply(Function::leaky_relu, {x, a}); }, 1, 0.01},
    {"thresholdedrelu", [](const Array& x, double a, double) { return where(x > a, x, 0); }, 1, 1},
    {"affine", [](const Array& x, double a, double b) { return a * x + b; }, 2, 1, 0},
    {"hardsigmoid", [](const Array& x, double a, double b) { return apply(Function::hard_sigmoid, {x, a, b}); }, 2, 0.2,
     0.5},
    {"scaledtanh", [](const Array& x, double a, double b) { return a * apply(Function::tanh, {b * x}); }, 2, 1, 1},
}};

GateActivation gate_activation_named(std::string name) {
    for (char& c : name)
        c = c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
    for (const GateActivation& activation : gate_activations)
        if (activation.name == name)
            return activation;
    fail<ValueError>("the activation ", quoted(name), " is unknown");
}

/// The attributes and the inputs that the three operators share, and their loop.
class Recurrence {
public:
    /// The next states, from the states and one step's product of the inputs, with its bias.
    using Cell = std::function<Arrays(Index direction, const Array& sums, const Arrays& states)>;

    Recurrence(const Context& op, Index hidden, Index gates, const std::vector<std::string>& usual_activations)
        : op_(&op), hidden_(hidden), gates_(gates),
          order_(op.choice("direction", {"forward", "reverse", "bidirectional"})),
          per_direction_(usual_activations.size()) {
        require_shape("X", op[0], {-1, -1, -1});
        require(hidden > 0 && hidden <= most_elements && op.integer("hidden_size", hidden) == hidden,
                "hidden_size must be positive and fit the weights, which have ", hidden);
        if (op.has(3))
            require_shape("B", op[3], {directions(), 2 * gates * hidden});
        read_activations(usual_activations);
    }

    [[nodiscard]] Index directions() const { return order_ == 2 ? 2 : 1; }

    /// Some gates of the last axis.
    [[nodiscard]] Array gates(const Array& sums, Index first, Index count = 1) const {
        return narrow(sums, -1, first * hidden_, count * hidden_);
    }

    /// The bias of the inputs or of the state. It is absent if the operation has none.
    [[nodiscard]] Array bias(Index direction, bool of_state) const {
        return op_->has(3) ? gates(select((*op_)[3], 0, direction), of_state ? gates_ : 0, gates_) : Array();
    }

    [[nodiscard]] const GateActivation& activation(Index direction, std::size_t number) const {
        return activations_[static_cast<std::size_t>(direction) * per_direction_ + number];
    }

    [[nodiscard]] Array activate(Index direction, std::size_t number, const Array& sums) const {
        const double limit = op_->real("clip", endless);
        return activation(direction, number)(limit < endless ? clip(sums, -limit, limit) : sums);
    }

    /// The outputs of the operator. The first `biased_gates` of a cell's sums include the bias of the state.
    [[nodiscard]] Arrays run(const GateProduct& of_inputs, std::size_t state_count, Index biased_gates,
                             const Cell& cell) const {
        const Array x = time_major((*op_)[0]);
        const Index steps = x.extent(0);
        const Index batch = x.extent(1);
        require_unrollable("steps", steps);
        const Array lengths = uneven_lengths(steps, batch);
        std::vector<std::vector<Array>> outputs(1 + state_count);
        for (Index direction = 0; direction < directions(); ++direction) {
            Array sums = of_inputs(merge_axes(x, 0), direction);
            if (op_->has(3))
                sums = sums + (bias(direction, false) + pad_axis(gates(bias(direction, true), 0, biased_gates), 0, 0,
                                                                 (gates_ - biased_gates) * hidden_));
            sums = reshape(sums, {steps, batch, gates_ * hidden_});
            Arrays states;
            for (std::size_t state = 0; state < state_count; ++state)
                states.push_back(initial_state(5 + state, direction, batch));
            std::vector<Array> history(static_cast<std::size_t>(steps));
            for (Index turn = 0; turn < steps; ++turn) {
                const Index step = order_ == 1 || direction == 1 ? steps - 1 - turn : turn;
                const Arrays next = cell(direction, select(sums, 0, step), states);
                history[static_cast<std::size_t>(step)] = lengths ? where(step < lengths, next[0], 0) : next[0];
                for (std::size_t state = 0; state < state_count; ++state)
                    states[state] = lengths ? where(step < lengths, next[state], states[state]) : next[state];
            }
            outputs[0].push_back(steps > 0 ? stack(history, 0) : full(x.type(), {0, batch, hidden_}, 0));
            for (std::size_t state = 0; state < state_count; ++state)
                outputs[1 + state].push_back(states[state]);
        }
        const Array history = stack(outputs[0], 1);
        Arrays results = op_->flag("layout") ? move_axis(history, 2, 0) : history;
        for (std::size_t state = 0; state < state_count; ++state)
            results.push_back(time_major(stack(outputs[1 + state], 0)));
        return results;
    }

private:
    /// The alphas and the betas go, in order, to those activations that have one.
    void read_activations(const std::vector<std::string>& usual) {
        const auto reals = [&](const char* name) {
            return op_->has_attribute(name) ? op_->attribute(name).reals : std::vector<double>();
        };
        const std::vector<double> alphas = reals("activation_alpha");
        const std::vector<double> betas = reals("activation_beta");
        const std::vector<std::string>& names =
            op_->has_attribute("activations") ? op_->attribute("activations").texts : usual;
        const std::size_t count = per_direction_ * static_cast<std::size_t>(directions());
        require(&names == &usual || names.size() >= count, "there must be ", count, " activations, not ", names.size());
        std::size_t next_alpha = 0;
        std::size_t next_beta = 0;
        for (std::size_t i = 0; i < count; ++i) {
            GateActivation activation = gate_activation_named(names[i % names.size()]);
            if (activation.parameters > 0 && next_alpha < alphas.size())
                activation.alpha = alphas[next_alpha++];
            if (activation.parameters > 1 && next_beta < betas.size())
                activation.beta = betas[next_beta++];
            activations_.push_back(activation);
        }
    }

    /// Exchanges the first two axes if the layout has the batch first.
    [[nodiscard]] Array time_major(const Array& x) const { return op_->flag("layout") ? move_axis(x, 0, 1) : x; }

    [[nodiscard]] Array initial_state(std::size_t input, Index direction, Index batch) const {
        if (!op_->has(input))
            return full((*op_)[0].type(), {batch, hidden_}, 0);
        require_shape("an initial state", (*op_)[input],
                      op_->flag("layout") ? Shape{batch, directions(), hidden_} : Shape{directions(), batch, hidden_});
        return select(time_major((*op_)[input]), 0, direction);
    }

    /// The lengths of the sequences as a column, unless all are known to be whole.
    [[nodiscard]] Array uneven_lengths(Index steps, Index batch) const {
        if (!op_->has(4))
            return {};
        const Array& lengths = (*op_)[4];
        require_shape("sequence_lens", lengths, {batch});
        if (lengths.is_known() && to_integer(reduce(Reducer::minimum, lengths, {0})) >= steps)
            return {};
        return along_axis(lengths, 0, 2);
    }

    const Context* op_;
    Index hidden_;
    Index gates_;
    std::size_t order_; ///< forward, reverse or both
    std::size_t per_direction_;
    std::vector<GateActivation> activations_;
};

/// The hidden size, once W and R are found to fit it.
Index hidden_size_of(const Context& op, Index gates) {
    const Index directions = op.text("direction") == "bidirectional" ? 2 : 1;
    const Index hidden = op[2].extent(-1);
    require_shape("R", op[2], {directions, checked_size({gates, hidden}), hidden});
    require_shape("W", op[1], {directions, gates * hidden, op[0].extent(-1)});
    return hidden;
}

/// One direction of W or R, with a column for each sum.
Array gate_matrix(const Array& weights, Index direction) {
    return transpose(select(weights, 0, direction), {1, 0});
}

GateProduct product_with(const Array& weights) {
    return [weights](const Array& rows, Index direction) { return matmul(rows, gate_matrix(weights, direction)); };
}

Arrays onnx_rnn(const Context& op) {
    const Recurrence rnn(op, hidden_size_of(op, 1), 1, {"tanh"});
    return rnn.run(product_with(op[1]), 1, 1, [&](Index direction, const Array& sums, const Arrays& states) -> Arrays {
        return rnn.activate(direction, 0, matmul(states[0], gate_matrix(op[2], direction)) + sums);
    });
}

/// The gates are update, reset and candidate.
Arrays onnx_gru(const Context& op) {
    const Recurrence gru(op, hidden_size_of(op, 3), 3, {"sigmoid", "tanh"});
    const bool resets_product = op.flag("linear_before_reset");
    // The candidate's bias is reset with its product, whose epilogue it can be.
    std::array<Array, 2> biases;
    for (Index direction = 0; resets_product && op.has(3) && direction < gru.directions(); ++direction)
        biases[static_cast<std::size_t>(direction)] =
            pad_axis(gru.gates(gru.bias(direction, true), 2), 0, 2 * op[2].extent(-1), 0);
    const auto cell = [&](Index direction, const Array& sums, const Arrays& states) -> Arrays {
        const Array& h = states[0];
        const Array weights = gate_matrix(op[2], direction);
        const Array products = plus_optional(matmul(h, resets_product ? weights : gru.gates(weights, 0, 2)),
                                             biases[static_cast<std::size_t>(direction)]);
        const Array update = gru.activate(direction, 0, gru.gates(products, 0) + gru.gates(sums, 0));
        const Array reset = gru.activate(direction, 0, gru.gates(products, 1) + gru.gates(sums, 1));
        const Array kept = resets_product ? reset * gru.gates(products, 2) : matmul(reset * h, gru.gates(weights, 2));
        return (1 - update) * gru.activate(direction, 1, kept + gru.gates(sums, 2)) + update * h;
    };
    return gru.run(product_with(op[1]), 1, resets_product ? 2 : 3, cell);
}

Arrays onnx_lstm(const Context& op) {
    return lower_lstm(op, hidden_size_of(op, 4), product_with(op[1]), product_with(op[2]));
}

} // namespace

/// The gates are input, output, forget and candidate. The first three may have peepholes.
Arrays lower_lstm(const Context& op, Index hidden_size, const GateProduct& of_inputs, const GateProduct& of_state) {
    const Recurrence lstm(op, hidden_size, 4, {"sigmoid", "tanh", "tanh"});
    if (op.has(7))
        require_shape("P", op[7], {lstm.directions(), 3 * hidden_size});
    return lstm.run(of_inputs, 2, 4, [&](Index direction, const Array& given, const Arrays& states) -> Arrays {
        const Array sums = of_state(states[0], direction) + given;
        const auto gate = [&](Index number, const Array& cell) {
            const Array peephole = op.has(7) ? lstm.gates(select(op[7], 0, direction), number) * cell : Array();
            return lstm.activate(direction, 0, plus_optional(lstm.gates(sums, number), peephole));
        };
        const Array input = gate(0, states[1]);
        const Array forget = op.flag("input_forget") ? 1 - input : gate(2, states[1]);
        const Array cell = forget * states[1] + input * lstm.activate(direction, 1, lstm.gates(sums, 3));
        return {gate(1, cell) * lstm.activation(direction, 2)(cell), cell};
    });
}

Operators recurrent_operators() {
    return {
        {"GRU", onnx_gru, Operator::Folding::never},
        {"LSTM", onnx_lstm, Operator::Folding::never},
        {"RNN", onnx_rnn, Operator::Folding::never},
    };
}

} // namespace weft::detail::model
