#pragma once

#include <model/operators/operator.hpp>

#include <functional>

namespace weft::detail::model {

/// A matrix of rows times the weights of one direction, which gives the sums of all gates for each row.
using GateProduct = std::function<Array(const Array& rows, Index direction)>;

/// ONNX's LSTM with other products in the place of its inputs W and R, which it does not read. `of_inputs` is called
/// once for each direction, with the inputs of all steps, and `of_state` in each step.
Arrays lower_lstm(const Context& op, Index hidden_size, const GateProduct& of_inputs, const GateProduct& of_state);

} // namespace weft::detail::model
