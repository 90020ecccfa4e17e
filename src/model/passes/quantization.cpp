// ONNX's QDQ form puts a float operator between DequantizeLinear and QuantizeLinear.

#include <model/passes/passes.hpp>
#include <model/passes/uses.hpp>

#include <algorithm>
#include <array>

namespace weft::detail::model {
namespace {

bool is_conversion(const Operation& operation, std::string_view type) {
    const bool has_type = operation.type == type || operation.type == text("com.microsoft.", type);
    return has_type && operation.inputs.size() >= 2 && operation.outputs.size() == 1 &&
           integer_attribute(operation, "block_size", 0) == 0 && integer_attribute(operation, "output_dtype", 0) == 0;
}

const Operation* dequantizer(const Uses& uses, TensorId tensor) {
    const Operation* const writer = uses.writer(tensor);
    return writer != nullptr && is_conversion(*writer, "DequantizeLinear") ? writer : nullptr;
}

/// Whether a conversion has one constant, positive scale and one constant zero point that fills a byte.
bool is_per_tensor(const Operation& conversion, const Uses& uses, const Network& network) {
    const TensorId zero = Uses::input(conversion, 2);
    return uses.number(conversion.inputs[1]) > 0 && uses.number(zero) && size_of(uses.constant(zero).type()) == 1 &&
           network.tensors[zero].stored_bits == 0;
}

/// See weft.Quantized in operators/quantized.cpp for the inputs.
void fuse_operands(Operation& product, const Uses& uses) {
    const std::array<const Operation*, 2> sides{dequantizer(uses, Uses::input(product, 0)),
                                                dequantizer(uses, Uses::input(product, 1))};
    if (sides[0] == nullptr || sides[1] == nullptr || product.outputs.size() != 1)
        return;
    Operation fused = product;
    fused.type = "weft.Quantized" + product.type;
    fused.inputs.clear();
    for (const Operation* const side : sides) {
        fused.inputs.insert(fused.inputs.end(), {side->inputs[0], side->inputs[1], Uses::input(*side, 2)});
        fused.attributes["quantized_axes"].integers.push_back(integer_attribute(*side, "axis", 1));
    }
    fused.inputs.push_back(Uses::input(product, 2));
    Uses::replace(product, std::move(fused));
}

bool only_moves_elements(const Operation& operation) {
    constexpr std::array<std::string_view, 11> types{"MaxPool", "Reshape",      "Transpose",   "Flatten",
                                                     "Squeeze", "Unsqueeze",    "Slice",       "Gather",
                                                     "Expand",  "DepthToSpace", "SpaceToDepth"};
    return std::find(types.begin(), types.end(), operation.type) != types.end();
}

void fuse_result(Operation& quantizer, const Uses& uses, const Network& network) {
    const Operation* const writer = uses.writer(quantizer.inputs[0]);
    if (writer == nullptr || !uses.has_one_reader(quantizer.inputs[0]) || !is_per_tensor(quantizer, uses, network))
        return;
    Operation fused = *writer;
    if (writer->type.starts_with("weft.Quantized") && writer->inputs.size() == 7) {
        fused.inputs.insert(fused.inputs.end(), {quantizer.inputs[1], quantizer.inputs[2]});
        return Uses::replace(quantizer, std::move(fused));
    }
    const Operation* const before = only_moves_elements(*writer) ? dequantizer(uses, Uses::input(*writer, 0)) : nullptr;
    if (before != nullptr && is_per_tensor(*before, uses, network) &&
        uses.number(before->inputs[1]) == uses.number(quantizer.inputs[1]) &&
        uses.number(before->inputs[2]) == uses.number(quantizer.inputs[2]) &&
        uses.constant(before->inputs[2]).type() == uses.constant(quantizer.inputs[2]).type()) {
        fused.inputs[0] = before->inputs[0];
        Uses::replace(quantizer, std::move(fused));
    }
}

} // namespace

void fuse_quantization(Network& network) {
    const Uses uses(network);
    for (Graph& graph : network.graphs) {
        for (Operation& operation : graph.operations) {
            const std::string& type = operation.type;
            if (type == "Conv" || type == "ConvTranspose" || type == "MatMul" || type == "Gemm")
                fuse_operands(operation, uses);
            else if (is_conversion(operation, "QuantizeLinear"))
                fuse_result(operation, uses, network);
        }
    }
}

} // namespace weft::detail::model
