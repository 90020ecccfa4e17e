// Converters write a convolution's padding as an operation of its own, which would copy the whole image.

#include <model/passes/passes.hpp>
#include <model/passes/uses.hpp>

#include <algorithm>
#include <vector>

namespace weft::detail::model {
namespace {

/// A constant list of at most ten widths, none of them negative or huge, or else none.
std::vector<Index> widths_of(const Uses& uses, TensorId tensor) {
    const Array list = uses.constant(tensor);
    if (!list || list.size() > 10 || is_float(list.type()))
        return {};
    std::vector<Index> widths = to_integers(list);
    const bool are_plain = std::all_of(widths.begin(), widths.end(), [](Index n) { return n >= 0 && n <= 1024; });
    return are_plain ? widths : std::vector<Index>();
}

/// The widths as Conv's attribute has them, or none if the padding is not that of a convolution.
std::vector<Index> onnx_widths(const Operation& pad, const Operation& convolution, const Uses& uses) {
    const auto has_text = [](const Operation& operation, const char* name, const char* usual) {
        const auto found = operation.attributes.find(name);
        return found == operation.attributes.end() || found->second.texts == std::vector<std::string>{usual};
    };
    const std::vector<Index> all = widths_of(uses, Uses::input(pad, 1));
    const std::size_t rank = all.size() / 2;
    if (rank < 3 || all.size() % 2 != 0 || all[0] + all[1] + all[rank] + all[rank + 1] != 0 ||
        !has_text(pad, "mode", "constant") || !has_text(convolution, "auto_pad", "NOTSET") ||
        (Uses::input(pad, 2) != no_tensor && uses.number(pad.inputs[2]) != 0) || Uses::input(pad, 3) != no_tensor)
        return {};
    const auto own = convolution.attributes.find("pads");
    std::vector<Index> widths =
        own != convolution.attributes.end() ? own->second.integers : std::vector<Index>(all.size() - 4);
    if (widths.size() != all.size() - 4 ||
        !std::all_of(widths.begin(), widths.end(), [](Index n) { return n >= 0 && n <= 1024; }))
        return {};
    for (std::size_t i = 0; i < widths.size(); ++i)
        widths[i] += all[i + (i < rank - 2 ? 2 : 4)];
    return widths;
}

std::vector<Index> tflite_widths(const Operation& pad, const Operation& convolution, const Uses& uses,
                                 const Network& network) {
    const std::vector<Index> all = widths_of(uses, Uses::input(pad, 1));
    const StoredQuantization& from = network.tensors[pad.inputs[0]].quantization;
    const StoredQuantization& to = network.tensors[pad.outputs[0]].quantization;
    const bool is_valid = integer_attribute(convolution, "padding", 0) == 1;
    if (all.size() != 8 || uses.constant(pad.inputs[1]).shape() != Shape{4, 2} ||
        all[0] + all[1] + all[6] + all[7] != 0 || !is_valid || pad.inputs.size() != 2 || from.scales != to.scales ||
        from.zero_points != to.zero_points)
        return {};
    return {all[2], all[4], all[3], all[5]};
}

} // namespace

void fold_padding(Network& network) {
    const Uses uses(network);
    for (Graph& graph : network.graphs) {
        for (Operation& operation : graph.operations) {
            const bool is_onnx = operation.type == "Conv";
            if (!is_onnx && operation.type != "tflite.CONV_2D" && operation.type != "tflite.DEPTHWISE_CONV_2D")
                continue;
            const Operation* const pad = uses.writer(Uses::input(operation, 0), is_onnx ? "Pad" : "tflite.PAD");
            if (pad == nullptr || Uses::input(*pad, 0) == no_tensor || network.tensors[pad->inputs[0]].is_state)
                continue;
            const std::vector<Index> widths =
                is_onnx ? onnx_widths(*pad, operation, uses) : tflite_widths(*pad, operation, uses, network);
            if (widths.empty())
                continue;
            operation.inputs[0] = pad->inputs[0];
            operation.attributes["pads"].integers = widths;
        }
    }
}

} // namespace weft::detail::model
