// Exporters write activations, norms and phases out as arithmetic. That would fuse as it is, but one compiled function
// is faster than several loops, and a norm that is known as one is also more accurate.

#include <model/passes/passes.hpp>
#include <model/passes/uses.hpp>

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>
#include <optional>

namespace weft::detail::model {
namespace {

/// Matches one pattern, from its last operation backwards.
class Matcher {
public:
    explicit Matcher(const Uses& uses) : uses_(&uses) {}

    /// `x * gate(x)`, for the gates of GELU, SiLU and hard swish.
    std::optional<Operation> activation(const Operation& last) {
        for (const int levels : {1, 2}) {
            const Factors product = factors(last, levels);
            for (std::size_t first = 0; product.tensors.size() == 2 && first < 2; ++first) {
                const TensorId x = product.tensors[first];
                if (const std::optional<Function> function = gated(x, product.tensors[1 - first], product.scalar)) {
                    return fused("weft.Activation", last, {x},
                                 {{"function", {{static_cast<Index>(*function)}}}, {"beta", {{}, {beta_}}}});
                }
            }
        }
        return std::nullopt;
    }

    /// `d / sqrt(mean(d * d) + epsilon)`, where `d = x - mean(x)`.
    std::optional<Operation> norm(const Operation& last) {
        const Operation* const centring = uses_->writer(Uses::input(last, 0), "Sub");
        if (last.type != "Div" || centring == nullptr)
            return std::nullopt;
        const auto [variance, epsilon] = with_number(operand_of(Uses::input(last, 1), "Sqrt"), "Add");
        const TensorId x = Uses::input(*centring, 0);
        const TensorId mean = Uses::input(*centring, 1);
        const std::vector<Index> axes = mean_axes(mean);
        if (axes.empty() || axes != mean_axes(variance) || operand_of(mean, "ReduceMean") != x || !(epsilon >= 0) ||
            !is_power(operand_of(variance, "ReduceMean"), last.inputs[0], 2))
            return std::nullopt;
        return fused("weft.Standardize", last, {x}, {{"axes", {axes}}, {"epsilon", {{}, {epsilon}}}});
    }

    /// PyTorch's `atan2` of the parts of a spectrum: `x < 0 ? (y > 0 ? a + pi : a - pi) : a`, where `a = atan(y / x)`.
    /// As it is written, an empty bin gets NaN and a negative real one -pi. Models that were trained on 0 and pi work
    /// in ONNX Runtime only because its transforms leave rounding noise in place of the zeros.
    std::optional<Operation> phase(const Operation& last) {
        const TensorId angle = Uses::input(last, 2);
        const Operation* const ratio = uses_->writer(operand_of(angle, "Atan"), "Div");
        const Operation* const turned = uses_->writer(Uses::input(last, 1), "Where");
        if (ratio == nullptr || turned == nullptr)
            return std::nullopt;
        const TensorId y = Uses::input(*ratio, 0);
        const TensorId x = Uses::input(*ratio, 1);
        if (!is_of_spectrum(y) || !is_of_spectrum(x) || !applies(Uses::input(last, 0), "Less", x, 0) ||
            !applies(Uses::input(*turned, 0), "Greater", y, 0) ||
            !applies(Uses::input(*turned, 1), "Add", angle, std::numbers::pi) ||
            !applies(Uses::input(*turned, 2), "Sub", angle, std::numbers::pi))
            return std::nullopt;
        return fused("weft.Phase", last, {y, x}, {});
    }

private:
    struct Factors {
        std::vector<TensorId> tensors;
        double scalar = 1;
    };

    /// Exporters round their constants differently.
    static bool is_near(double value, double wanted) { return std::abs(value - wanted) <= 2e-6 * std::abs(wanted); }

    [[nodiscard]] Operation fused(const char* type, const Operation& last, std::vector<TensorId> inputs,
                                  std::map<std::string, Attribute, std::less<>> attributes) const {
        attributes["rank"].integers = {rank_};
        return {type, last.name, 0, std::move(inputs), {}, std::move(attributes)};
    }

    /// A float constant of one element. Its axes broadcast into the result.
    std::optional<double> number(TensorId tensor) {
        const std::optional<double> value = uses_->number(tensor);
        if (!value || uses_->constant(tensor).type() != DType::f32)
            return std::nullopt;
        rank_ = std::max(rank_, uses_->constant(tensor).rank());
        return value;
    }

    [[nodiscard]] TensorId operand_of(TensorId tensor, std::string_view type) const {
        const Operation* const writer = uses_->writer(tensor, type);
        return writer != nullptr ? Uses::input(*writer, 0) : no_tensor;
    }

    /// The operands of a commutative operation on a tensor and a number.
    std::pair<TensorId, double> with_number(TensorId tensor, std::string_view type) {
        const Operation* const writer = uses_->writer(tensor, type);
        for (std::size_t position = 0; writer != nullptr && position < 2; ++position) {
            if (const std::optional<double> value = number(Uses::input(*writer, position)))
                return {Uses::input(*writer, 1 - position), *value};
        }
        return {no_tensor, nan_v<double>};
    }

    /// Whether the tensor is an operation on `left` and a number.
    bool applies(TensorId tensor, std::string_view type, TensorId left, double right) {
        return operand_of(tensor, type) == left &&
               is_near(number(Uses::input(*uses_->writer(tensor), 1)).value_or(nan_v<double>), right);
    }

    /// Whether the tensor comes from a Fourier transform, through a few operations that only move elements.
    [[nodiscard]] bool is_of_spectrum(TensorId tensor) const {
        constexpr std::array<std::string_view, 7> moves{"Cast",    "Gather",    "Reshape",  "Slice",
                                                        "Squeeze", "Transpose", "Unsqueeze"};
        const Operation* writer = uses_->writer(tensor);
        for (int left = 8; left > 0 && writer != nullptr && std::ranges::count(moves, writer->type) != 0; --left)
            writer = uses_->writer(Uses::input(*writer, 0));
        return writer != nullptr && (writer->type == "STFT" || writer->type == "DFT");
    }

    /// The operands of some levels of multiplications, and of divisions by numbers. Nothing else may read the inner
    /// ones.
    Factors factors(const Operation& product, int levels) {
        const bool divides = product.type == "Div" && number(Uses::input(product, 1));
        if ((product.type != "Mul" && !divides) || product.inputs.size() != 2)
            return {};
        Factors all;
        for (std::size_t position = 0; position < 2; ++position) {
            const TensorId tensor = product.inputs[position];
            const Operation* const writer =
                levels > 1 && uses_->has_one_reader(tensor) ? uses_->writer(tensor) : nullptr;
            Factors inner = writer != nullptr ? factors(*writer, levels - 1) : Factors{};
            if (const std::optional<double> value = number(tensor))
                inner = {{}, divides && position == 1 ? 1 / *value : *value};
            else if (inner.tensors.empty())
                inner = {{tensor}};
            all.tensors.insert(all.tensors.end(), inner.tensors.begin(), inner.tensors.end());
            all.scalar *= inner.scalar;
        }
        return all;
    }

    /// The tensor as another times a number.
    std::pair<TensorId, double> scaled(TensorId tensor) {
        const Operation* const writer = uses_->writer(tensor);
        const Factors product = writer != nullptr ? factors(*writer, 1) : Factors{};
        return product.tensors.size() == 1 ? std::pair(product.tensors[0], product.scalar) : std::pair(tensor, 1.0);
    }

    bool is_power(TensorId tensor, TensorId x, int exponent) {
        const Operation* const writer = uses_->writer(tensor);
        if (writer == nullptr || x == no_tensor)
            return false;
        if (writer->type == "Pow")
            return Uses::input(*writer, 0) == x && number(Uses::input(*writer, 1)) == exponent;
        const Factors product = factors(*writer, exponent - 1);
        return product.scalar == 1 && product.tensors == std::vector<TensorId>(static_cast<std::size_t>(exponent), x);
    }

    std::optional<Function> gated(TensorId x, TensorId gate, double scalar) {
        const Operation* const writer = uses_->writer(gate);
        if (writer == nullptr || x == no_tensor)
            return std::nullopt;
        if (const TensorId argument = Uses::input(*writer, 0); writer->type == "Sigmoid" && scalar == 1) {
            const auto [inner, factor] = argument == x ? std::pair(x, 1.0) : scaled(argument);
            beta_ = factor;
            return inner == x ? std::optional(Function::swish) : std::nullopt;
        }
        if (is_hard_gate(x, *writer, scalar))
            return Function::hard_swish;
        const auto [curve, one] = with_number(gate, "Add");
        if (one != 1 || scalar != 0.5)
            return std::nullopt;
        if (const auto [inner, factor] = scaled(operand_of(curve, "Erf"));
            inner == x && is_near(factor, std::numbers::sqrt2 / 2))
            return Function::gelu;
        const auto [cubic, factor] = scaled(operand_of(curve, "Tanh"));
        const Operation* const sum = uses_->writer(cubic, "Add");
        if (sum == nullptr || !is_near(factor, std::numbers::sqrt2 * std::numbers::inv_sqrtpi) ||
            Uses::input(*sum, 0) != x)
            return std::nullopt;
        const auto [cube, weight] = scaled(Uses::input(*sum, 1));
        return is_near(weight, 0.044715) && is_power(cube, x, 3) ? std::optional(Function::gelu_tanh) : std::nullopt;
    }

    bool is_hard_gate(TensorId x, const Operation& gate, double scalar) {
        if (gate.type == "HardSigmoid")
            return Uses::input(gate, 0) == x && scalar == 1 && is_near(real_attribute(gate, "alpha", 0.2), 1.0 / 6) &&
                   real_attribute(gate, "beta", 0.5) == 0.5;
        return gate.type == "Clip" && is_near(scalar, 1.0 / 6) &&
               with_number(Uses::input(gate, 0), "Add") == std::pair(x, 3.0) &&
               uses_->number(Uses::input(gate, 1)) == 0 && uses_->number(Uses::input(gate, 2)) == 6;
    }

    /// The axes of a ReduceMean that keeps them, or none.
    [[nodiscard]] std::vector<Index> mean_axes(TensorId tensor) const {
        const Operation* const mean = uses_->writer(tensor, "ReduceMean");
        if (mean == nullptr || integer_attribute(*mean, "keepdims", 1) != 1)
            return {};
        if (const Array axes = uses_->constant(Uses::input(*mean, 1)); axes && axes.size() <= Index{max_rank})
            return to_integers(axes);
        const bool is_attribute = mean->inputs.size() == 1 && mean->attributes.contains("axes");
        return is_attribute ? mean->attributes.find("axes")->second.integers : std::vector<Index>();
    }

    const Uses* uses_;
    Index rank_ = 0;
    double beta_ = 1;
};

} // namespace

void recognise_patterns(Network& network) {
    const Uses uses(network);
    for (Graph& graph : network.graphs) {
        for (Operation& operation : graph.operations) {
            if (operation.outputs.size() != 1)
                continue;
            std::optional<Operation> fused =
                operation.type == "Where" ? Matcher(uses).phase(operation) : Matcher(uses).activation(operation);
            fused = fused ? fused : Matcher(uses).norm(operation);
            if (fused)
                Uses::replace(operation, std::move(*fused));
        }
    }
}

} // namespace weft::detail::model
