#pragma once

// The float LSTM of the Arm Compute Library, Arm NN and TFLite, with all of its optional parts.

#include <weft/core/concepts.hpp>
#include <weft/core/config.hpp>
#include <weft/core/tensor.hpp>
#include <weft/nn/norm.hpp>
#include <weft/nn/recurrent.hpp>

#include <cstdint>
#include <optional>

namespace weft::nn {
inline namespace WEFT_ISA {

/// The tensors are on the host, and one that is left empty is absent. The gates are the input, forget, cell and output
/// gates in turn, or the last three if `coupled`.
template <detail::Float T>
struct ExtendedLstmParameters {
    Tensor<T> weight_ih{};                          ///< (gates cells, features)
    Tensor<T> weight_hh{};                          ///< (gates cells, outputs)
    Tensor<T> bias{};                               ///< (gates cells,), added after the layer norm
    Tensor<T> peepholes{};                          ///< ((gates - 1) cells,), since the cell gate has none
    Tensor<T> norm_weights{};                       ///< (gates cells,); they give each gate a layer norm
    Tensor<T> projection_weights{};                 ///< (outputs, cells)
    Tensor<T> projection_bias{};                    ///< (outputs,)
    bool coupled = false;                           ///< the input gate is 1 less the forget gate (CIFG)
    Nonlinearity nonlinearity = Nonlinearity::tanh; ///< of the cell gate, and of the cell state in the output
    double cell_clip = 0;                           ///< limits the magnitude, unless it is 0
    double projection_clip = 0;
    bool batch_first = false; ///< sequences are (N, steps, features), and not (steps, N, features)
    bool reverse = false;     ///< runs from the last step to the first
};

/// Long short-term memory with optional peepholes, layer norms, projection, clipping and coupled input gate. It copies
/// and packs its weights once, and its results are evaluated eagerly.
template <detail::Float T, Backend B = Cpu>
class ExtendedLSTM {
public:
    using Result = LstmResult<detail::arithmetic_t<T>, B>;

    /// Throws ShapeError for shapes that do not fit, and ValueError for a negative clip.
    WEFT_TAGGED explicit ExtendedLSTM(const ExtendedLstmParameters<T>& p)
        : gates_(p.coupled ? 3 : 4),
          recurrence_(name, {gates_, p.batch_first, p.reverse, p.projection_weights.size() != 0}, p.weight_ih,
                      p.weight_hh),
          cells_(p.weight_hh.shape()[0] / gates_), bias_(vector("the bias", p.bias, gates_ * cells_)),
          peepholes_(vector("the peepholes", p.peepholes, (gates_ - 1) * cells_)),
          norm_(p.norm_weights.size() != 0 ? vector("the norm weights", p.norm_weights, gates_ * cells_) : State()),
          nonlinearity_(p.nonlinearity), cell_limit_(limit("cell_clip", p.cell_clip)),
          projection_limit_(limit("projection_clip", p.projection_clip)) {
        if (p.projection_weights.size() == 0)
            return;
        if (const Shape wanted{recurrence_.size(), cells_}; p.projection_weights.shape() != wanted)
            detail::fail<ShapeError>(name, ": the projection weights must have shape ", wanted, ", not ",
                                     p.projection_weights.shape());
        projection_.emplace(p.projection_weights, vector("the projection bias", p.projection_bias, recurrence_.size()));
    }

    /// Starts from a hidden state (N, outputs) and a cell state (N, cells).
    template <Expression X, Expression H, Expression C>
    WEFT_TAGGED [[nodiscard]] Result operator()(const X& x, const H& hidden, const C& cell) const {
        Result result{{}, recurrence_.initial("the hidden state", x.shape(), hidden), cell};
        if (const Shape wanted{hidden.shape()[0], cells_}; cell.shape() != wanted)
            detail::fail<ShapeError>(name, ": the cell state must have shape ", wanted, ", not ", cell.shape());
        result.output = recurrence_.run(x, result.hidden, [&](const auto& step) {
            step.next.assign(advance(step.recurrent + step.input, result.cell));
        });
        return result;
    }

    /// Starts from zeros.
    template <Expression X>
    WEFT_TAGGED [[nodiscard]] Result operator()(const X& x) const {
        const Shape shape = recurrence_.state_shape(x.shape());
        return (*this)(x, zeros<Real, B>(shape), zeros<Real, B>({shape[0], cells_}));
    }

private:
    using Real = detail::arithmetic_t<T>;
    using State = Tensor<Real, B>;
    static constexpr const char* name = "ExtendedLSTM";

    WEFT_TAGGED static State vector(const char* which, const Tensor<T>& given, std::int64_t length) {
        if (given.size() == 0)
            return zeros<Real, B>({length});
        detail::check_vector(name, which, given.shape(), length);
        return detail::snapshot<Real, B>(given);
    }

    WEFT_TAGGED static double limit(const char* option, double clip) {
        if (!(clip >= 0))
            detail::fail<ValueError>(name, ": ", option, " must be 0 or more, but it is ", clip);
        return clip == 0 ? detail::infinity_v<double> : clip;
    }

    /// Updates the cells from the sums of all the gates, and gives the next hidden state.
    WEFT_TAGGED State advance(const State& sums, State& cell) const {
        const auto part = [&](const State& all, std::int64_t gate) {
            return slice(all, ellipsis, range(gate * cells_, (gate + 1) * cells_));
        };
        const auto finish = [&](State values, std::int64_t gate, Nonlinearity nonlinearity) {
            if (norm_.size() != 0)
                values = mean_stddev_norm(values) * part(norm_, gate);
            detail::store_nonlinearity<Real, B>(values, values + part(bias_, gate), nonlinearity);
            return values;
        };
        const auto opening = [&](std::int64_t gate, std::int64_t peephole) {
            return finish(part(sums, gate) + part(peepholes_, peephole) * cell, gate, Nonlinearity::sigmoid);
        };
        const std::int64_t forget_gate = gates_ - 3;
        const State forget = opening(forget_gate, forget_gate);
        const State input = forget_gate == 0 ? State(1 - forget) : opening(0, 0);
        const State candidate = finish(part(sums, forget_gate + 1), forget_gate + 1, nonlinearity_);
        cell = clip(forget * cell + input * candidate, -cell_limit_, cell_limit_);
        State hidden = empty_like(cell);
        detail::store_nonlinearity<Real, B>(hidden, cell, nonlinearity_);
        hidden = hidden * opening(forget_gate + 2, forget_gate + 1);
        if (projection_)
            return clip((*projection_)(hidden), -projection_limit_, projection_limit_);
        return hidden;
    }

    std::int64_t gates_;
    detail::Recurrence<T, B> recurrence_;
    std::int64_t cells_;
    State bias_;
    State peepholes_;
    State norm_;
    Nonlinearity nonlinearity_;
    double cell_limit_;
    double projection_limit_;
    std::optional<Linear<Real, B>> projection_;
};

} // namespace WEFT_ISA
} // namespace weft::nn
