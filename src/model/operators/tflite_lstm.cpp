// LSTMs in float, hybrid and integer form. The weights of the gates are stacked, so the input's share of all steps is
// one product, and so is the state's share of each step. nn/quantized_lstm_steps.hpp has the integer arithmetic.

#include <model/operators/tflite.hpp>

#include <algorithm>

namespace weft::detail::model::tflite {
namespace {

enum Gate : std::uint8_t { input_gate, forget_gate, cell_gate, output_gate };

/// Where one direction's tensors are among the inputs. Each of the first five starts a run with one for each gate.
struct LstmInputs {
    std::size_t weights;
    std::size_t recurrent = weights + 4;
    std::size_t biases = weights + 11;
    std::size_t norms;
    std::size_t auxiliary;
    std::size_t hidden;                    ///< the cell state follows
    std::size_t projection = weights + 15; ///< its bias follows

    [[nodiscard]] std::size_t peephole(Gate gate) const {
        return weights + 8 + (gate == output_gate ? cell_gate : gate);
    }
};

constexpr std::size_t absent_inputs = 64;
constexpr LstmInputs single_lstm{.weights = 1, .norms = 20, .auxiliary = absent_inputs, .hidden = 18};
constexpr LstmInputs forward_lstm{.weights = 1, .norms = absent_inputs, .auxiliary = 40, .hidden = 35};
constexpr LstmInputs backward_lstm{.weights = 18, .norms = absent_inputs, .auxiliary = 44, .hidden = 37};

/// The weights of the input, of the state and of the auxiliary input, and the biases, each for all gates.
void stack_gates(const Context& c, const LstmInputs& at, Arrays& stacked) {
    for (const std::size_t first : {at.weights, at.recurrent, at.auxiliary, at.biases}) {
        std::vector<Array> parts;
        for (std::size_t gate = c.has(at.weights) ? input_gate : forget_gate; gate <= output_gate; ++gate) {
            if (first == at.auxiliary && !c.has(first + forget_gate))
                break;
            parts.push_back(real_weights(with_rank(c[first + gate], first == at.biases ? 1 : 2, "a gate's tensor")));
            require(parts.back().extent(0) == c[at.weights + forget_gate].extent(0),
                    "the gates differ in their number of cells");
        }
        stacked.push_back(parts.empty() ? full(DType::f32, {0}, 0) : concatenate(parts, 0));
    }
}

class Lstm {
public:
    Lstm(const Context& c, const LstmInputs& at, const Array* stacked)
        : c_(c), at_(at), weights_(stacked[0]), recurrent_(stacked[1]), auxiliary_(stacked[2]), biases_(stacked[3]),
          first_gate_(c.has(at.weights) ? input_gate : forget_gate), cells_(c[at.weights + forget_gate].extent(0)),
          has_norms_(c.has(at.norms + forget_gate)) {}

    Array run(const Array& x, Index time_axis, bool is_backward, const Array& auxiliary = {}) {
        const Index batch = with_rank(x, 3, "the input").extent(1 - time_axis);
        require(cells_ <= most_cells, "it has ", cells_, " cells, and the limit is ", most_cells);
        is_time_major_ = time_axis == 0;
        hidden_ = reshape(c_[at_.hidden], {batch, recurrent_.extent(1)});
        cell_ = reshape(c_[at_.hidden + 1], {batch, cells_});
        const Array output = is_float(x.type()) ? run_real(x, time_axis, is_backward, auxiliary)
                                                : run_integer(x, time_axis, is_backward);
        c_.update(at_.hidden, reshape(hidden_, c_[at_.hidden].shape()));
        c_.update(at_.hidden + 1, reshape(cell_, c_[at_.hidden + 1].shape()));
        return output;
    }

private:
    [[nodiscard]] Array part(const Array& all, Gate gate) const {
        return narrow(all, -1, (gate - first_gate_) * cells_, cells_);
    }

    [[nodiscard]] bool has_peephole(Gate gate) const { return gate != cell_gate && c_.has(at_.peephole(gate)); }
    [[nodiscard]] float scale_of(std::size_t input) const { return Affine(c_.input_tensor(input)).float_scale(); }

    /// One element for each cell of each gate.
    template <class T, class Function>
    [[nodiscard]] std::vector<T> for_gates(const Function& of_gate) const {
        std::vector<T> all;
        for (int gate = first_gate_; gate <= output_gate; ++gate)
            all.insert(all.end(), static_cast<std::size_t>(cells_), of_gate(static_cast<Gate>(gate)));
        return all;
    }

    Array run_real(const Array& x, Index time_axis, bool is_backward, const Array& auxiliary) {
        const auto scales = [&](std::size_t first) {
            return is_float(weights_.type()) ? Array()
                                             : constant(for_gates<float>([&](Gate g) { return scale_of(first + g); }));
        };
        Array begun = connect_real(c_, x, weights_, scales(at_.weights));
        if (auxiliary)
            begun = begun + connect_real(c_, auxiliary, auxiliary_, scales(at_.auxiliary));
        if (!has_norms_)
            begun = begun + biases_;
        const Array recurrent_scales = scales(at_.recurrent);
        const Array projection = c_.has(at_.projection) ? real_weights(c_[at_.projection]) : Array();
        const Index activation = c_.integer("activation", 0);
        const auto clipped = [&](const Array& values, const char* option) {
            const double limit = c_.real(option, 0);
            return limit > 0 ? clip(values, -limit, limit) : values;
        };
        return unroll(x, time_axis, is_backward, [&](Index time) {
            const Array sums = connect_real(c_, hidden_, recurrent_, recurrent_scales) + select(begun, time_axis, time);
            const auto opening = [&](Gate gate) { return apply(Function::sigmoid, {real_gate(sums, gate)}); };
            const Array kept = opening(forget_gate);
            const Array admitted = first_gate_ == input_gate ? opening(input_gate) : 1 - kept;
            cell_ = clipped(kept * cell_ + admitted * activate(real_gate(sums, cell_gate), activation), "cell_clip");
            hidden_ = opening(output_gate) * activate(cell_, activation);
            if (projection) {
                const Array projected = connect_real(c_, hidden_, projection, real_weight_scales(c_, at_.projection));
                hidden_ =
                    clipped(c_.has(at_.projection + 1) ? projected + c_[at_.projection + 1] : projected, "proj_clip");
            }
            return hidden_;
        });
    }

    [[nodiscard]] Array real_gate(const Array& sums, Gate gate) const {
        Array value = part(sums, gate);
        if (has_peephole(gate)) {
            const Array weights = real_weights(c_[at_.peephole(gate)]);
            value =
                value +
                cell_ * (is_float(weights.type()) ? weights : cast(weights, DType::f32) * scale_of(at_.peephole(gate)));
        }
        return has_norms_ ? standardize(value, {-1}, 1e-8) * c_[at_.norms + gate] + part(biases_, gate) : value;
    }

    /// Four are those of the gates before their layer norms, and the last is that of the unprojected hidden state.
    [[nodiscard]] float intermediate_scale(std::size_t number) const {
        const std::vector<double>& scales = c_.attribute("intermediate_scales").reals;
        require(scales.size() == 5, "an integer LSTM must have 5 intermediate tensors, not ", scales.size());
        return number < 4 && !has_norms_ ? lstm_gate_scale : static_cast<float>(scales[number]);
    }

    static Array add_to_gate(const Array& gate, const Array& sums, const Multipliers& factor) {
        return apply(Function::add_to_gate, DType::i16, {gate, sums, factor.multiplier, factor.exponent});
    }

    Array run_integer(const Array& x, Index time_axis, bool is_backward) {
        const Affine in(c_.input_tensor(0));
        const Affine out(c_.input_tensor(at_.hidden));
        require(in.type == DType::i8 && out.type == DType::i8, "an integer LSTM takes int8, not ", name_of(in.type));
        const LstmFactors factors(name, scale_of(at_.hidden + 1), intermediate_scale(4),
                                  Affine(c_.output_tensor()).float_scale(), static_cast<float>(c_.real("cell_clip", 0)),
                                  static_cast<float>(c_.real("proj_clip", 0)));
        const Index declared = c_.integers("intermediate_zero_points")[4];
        require(fits<std::int8_t>(declared), "the hidden state's zero point ", declared, " does not fit int8");
        // LiteRT negates the zero point of what a projection reads, which moves where that saturates.
        const Index hidden_zero = c_.has(at_.projection) ? -declared : declared;
        const auto multipliers = [&](std::size_t first, float operand) {
            return Multipliers(for_gates<FixedMultiplier>([&](Gate g) {
                return LstmFactors::product(name, scale_of(first + g), operand, intermediate_scale(g));
            }));
        };
        const auto product = [](const Array& rows, const Array& weights, Index zero_point) {
            return matmul(rows, transpose(weights, {1, 0}), {full(DType::i32, {}, zero_point)});
        };
        const Array sums = product(x, weights_, in.zero_point);
        const Array begun = add_to_gate(full(DType::i16, {}, 0), has_norms_ ? sums : sums + biases_,
                                        multipliers(at_.weights, in.float_scale()));
        const Multipliers recurrent_factors = multipliers(at_.recurrent, out.float_scale());
        return unroll(x, time_axis, is_backward, [&](Index time) {
            const Array gates = add_to_gate(select(begun, time_axis, time),
                                            product(hidden_, recurrent_, out.zero_point), recurrent_factors);
            const auto gate = [&](Gate which) { return integer_gate(gates, which, factors); };
            const Array forget = gate(forget_gate);
            const bool is_coupled = first_gate_ != input_gate;
            cell_ = apply(Function::update_cell, DType::i16,
                          {cell_, is_coupled ? forget : gate(input_gate), forget, gate(cell_gate), is_coupled ? 1 : 0,
                           factors.cell_bits, factors.cell_limit});
            hidden_ = apply(Function::emit_hidden, DType::i8,
                            {gate(output_gate), cell_, factors.cell_bits, factors.hidden.multiplier,
                             factors.hidden.exponent, hidden_zero});
            if (c_.has(at_.projection)) {
                const FixedMultiplier factor =
                    LstmFactors::product(name, scale_of(at_.projection), intermediate_scale(4), out.float_scale());
                hidden_ = output_stage(product(hidden_, c_[at_.projection], hidden_zero),
                                       c_.has(at_.projection + 1) ? Operand(c_[at_.projection + 1]) : Operand(0),
                                       {factor}, out, {factors.output_low, factors.output_high});
            }
            return hidden_;
        });
    }

    /// LiteRT takes the rows of the cell state to be as long as those of a projection, and its bytes are the promise.
    /// It sees the whole batch at once only if the time comes first.
    [[nodiscard]] Array integer_peepholes(const Array& weights) const {
        const Index rows = is_time_major_ ? cell_.extent(0) : 1;
        const Array used = tile(narrow(cast(weights, DType::i32), 0, 0, std::min(hidden_.extent(1), cells_)), {rows});
        return reshape(pad(used, {0}, {rows * cells_ - used.size()}, BorderMode::constant), {rows, cells_});
    }

    [[nodiscard]] Array integer_gate(const Array& gates, Gate gate, const LstmFactors& factors) const {
        Array value = part(gates, gate);
        if (has_peephole(gate)) {
            const std::size_t weights = at_.peephole(gate);
            value = add_to_gate(value, cast(cell_, DType::i32) * integer_peepholes(c_[weights]),
                                factors.peephole(name, scale_of(weights), intermediate_scale(gate)));
        }
        if (!has_norms_)
            return value;
        const float scale = scale_of(at_.norms + gate);
        const FixedMultiplier factor = multiplier_of(scale);
        const Array wide = cast(value, DType::i64);
        const Array mean = apply(Function::gate_mean, DType::i32, {reduce(Reducer::sum, wide, {-1}), cells_});
        const Multipliers root = inverse_root(
            apply(Function::gate_variance, DType::i32,
                  {reduce(Reducer::sum, wide * wide, {-1}), mean, cells_, LstmFactors::least_variance(scale)}));
        return apply(Function::normalize_gate, DType::i16,
                     {value, mean, root.multiplier, root.exponent, c_[at_.norms + gate], part(biases_, gate),
                      factor.multiplier, factor.exponent});
    }

    static constexpr const char* name = "LSTM";
    static constexpr Index most_cells = Index{1} << 20U;

    const Context& c_;
    LstmInputs at_;
    Array weights_;
    Array recurrent_;
    Array auxiliary_;
    Array biases_;
    Gate first_gate_; ///< without an input gate, that is 1 less the forget gate
    Index cells_;
    bool has_norms_;
    bool is_time_major_ = true;
    Array hidden_;
    Array cell_;
};

Array run_lstm(const Context& c, Index time_axis) {
    const Arrays stacked = c.once({1, 2, 3, 4, 5, 6, 7, 8, 12, 13, 14, 15}, [&] {
        Arrays all;
        stack_gates(c, single_lstm, all);
        return all;
    });
    Lstm lstm(c, single_lstm, stacked.data());
    if (c[0].rank() == 2)
        return select(lstm.run(expand_dims(c[0], {0}), 0, false), 0, 0);
    return lstm.run(c[0], time_axis, false);
}

/// An auxiliary input without weights of its own is the input of the backward layer.
Arrays bidirectional_lstm(const Context& c) {
    const Arrays stacked = c.once({1,  2,  3,  4,  5,  6,  7,  8,  12, 13, 14, 15, 18, 19, 20, 21,
                                   22, 23, 24, 25, 29, 30, 31, 32, 40, 41, 42, 43, 44, 45, 46, 47},
                                  [&] {
                                      Arrays all;
                                      stack_gates(c, forward_lstm, all);
                                      stack_gates(c, backward_lstm, all);
                                      return all;
                                  });
    const Index time_axis = c.flag("time_major") ? 0 : 1;
    const Array auxiliary = c.has(41) ? c[39] : Array();
    const Array forward = Lstm(c, forward_lstm, stacked.data()).run(c[0], time_axis, false, auxiliary);
    const Array& reversed = c.has(39) && !auxiliary ? c[39] : c[0];
    return join_directions(c, forward, Lstm(c, backward_lstm, &stacked[4]).run(reversed, time_axis, true, auxiliary));
}

} // namespace

Operators lstm_operators() {
    return {
        unfolded("tflite.LSTM", [](const Context& c) -> Arrays { return run_lstm(c, 0); }),
        unfolded("tflite.UNIDIRECTIONAL_SEQUENCE_LSTM",
                 [](const Context& c) -> Arrays { return run_lstm(c, c.flag("time_major") ? 0 : 1); }),
        {"tflite.BIDIRECTIONAL_SEQUENCE_LSTM", &bidirectional_lstm, Operator::Folding::never, &quantized_obstacle},
    };
}

} // namespace weft::detail::model::tflite
