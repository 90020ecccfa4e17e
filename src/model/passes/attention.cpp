// Exporters write attention out as two products around a softmax, which would store the scores twice.

#include <model/passes/passes.hpp>
#include <model/passes/uses.hpp>

#include <cmath>
#include <optional>

namespace weft::detail::model {
namespace {

/// Matches attention from its last product backwards. See weft.Attention in operators/recognised.cpp for the result.
class AttentionMatcher {
public:
    explicit AttentionMatcher(const Uses& uses) : uses_(&uses) {}

    std::optional<Operation> match(const Operation& last) {
        const TensorId unguarded = without_nan_guard(Uses::input(last, 0));
        const Operation* const softmax =
            unguarded != no_tensor ? uses_->writer(unguarded, "Softmax") : own_writer(Uses::input(last, 0), "Softmax");
        if (softmax == nullptr)
            return std::nullopt;
        TensorId mask = no_tensor;
        const Operation* product = scaled_product(Uses::input(*softmax, 0));
        const Operation* const sum = own_writer(Uses::input(*softmax, 0), "Add");
        for (std::size_t side = 0; product == nullptr && sum != nullptr && sum->inputs.size() == 2 && side < 2;
             ++side) {
            product = scaled_product(sum->inputs[side]);
            mask = sum->inputs[1 - side];
        }
        if (product == nullptr)
            return std::nullopt;
        Operation fused{
            "weft.Attention",
            last.name,
            softmax->version,
            {unscaled(Uses::input(*product, 0)), unscaled(Uses::input(*product, 1)), Uses::input(last, 1), mask},
            {},
            softmax->attributes};
        fused.attributes["scale"].reals = {scale_};
        fused.attributes["drops_nan"].integers = {unguarded != no_tensor ? 1 : 0};
        return fused;
    }

private:
    /// The writer of a tensor that has one reader.
    [[nodiscard]] const Operation* own_writer(TensorId tensor, std::string_view type = {}) const {
        return uses_->has_one_reader(tensor) ? uses_->writer(tensor, type) : nullptr;
    }

    /// A finite `float` without the axes that could reach a result.
    [[nodiscard]] std::optional<double> number(TensorId tensor) const {
        const std::optional<double> value = uses_->number(tensor);
        return value && std::isfinite(*value) && uses_->constant(tensor).rank() <= 1 &&
                       uses_->constant(tensor).type() == DType::f32
                   ? value
                   : std::nullopt;
    }

    /// The `x` of `Where(IsNaN(x), 0, x)`, or else none.
    [[nodiscard]] TensorId without_nan_guard(TensorId tensor) const {
        const Operation* const choice = own_writer(tensor, "Where");
        const Operation* const test = choice != nullptr ? own_writer(Uses::input(*choice, 0), "IsNaN") : nullptr;
        return test != nullptr && number(Uses::input(*choice, 1)) == 0 &&
                       Uses::input(*test, 0) == Uses::input(*choice, 2)
                   ? Uses::input(*test, 0)
                   : no_tensor;
    }

    /// Moves a factor or a divisor of moderate size into the scale.
    TensorId unscaled(TensorId tensor) {
        const Operation* const writer = own_writer(tensor);
        if (writer == nullptr || writer->inputs.size() != 2 || (writer->type != "Mul" && writer->type != "Div"))
            return tensor;
        for (std::size_t side = writer->type == "Mul" ? 0 : 1; side < 2; ++side) {
            if (const double value = number(writer->inputs[side]).value_or(0); value > 0x1p-10 && value < 0x1p10) {
                scale_ *= writer->type == "Mul" ? value : 1 / value;
                return writer->inputs[1 - side];
            }
        }
        return tensor;
    }

    const Operation* scaled_product(TensorId tensor) {
        scale_ = 1;
        return own_writer(unscaled(tensor), "MatMul");
    }

    const Uses* uses_;
    double scale_ = 1;
};

} // namespace

void recognise_attention(Network& network) {
    const Uses uses(network);
    for (Graph& graph : network.graphs) {
        for (Operation& operation : graph.operations) {
            if (operation.type != "MatMul" || operation.outputs.size() != 1 || uses.constant(Uses::input(operation, 1)))
                continue;
            std::optional<Operation> fused = AttentionMatcher(uses).match(operation);
            if (fused && !uses.constant(fused->inputs[1]))
                Uses::replace(operation, std::move(*fused));
        }
    }
}

} // namespace weft::detail::model
