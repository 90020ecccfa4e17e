#include <model/passes/passes.hpp>

#include <model/array/constant.hpp>
#include <model/array/expr.hpp>
#include <model/selection.hpp>

namespace weft::detail::model {

Index loading_budget(const Network& network) {
    // It is enough to convert each weight a few times.
    Index weights = 0;
    for (const GraphTensor& tensor : network.tensors) {
        if (tensor.constant && !tensor.constant.is_sequence() && tensor.constant.size() != 0)
            weights += footprint(tensor.constant.expr()->source.layout).size();
    }
    return (Index{1} << 28U) + 32 * weights;
}

void rewrite(Network& network, const Settings& settings) {
    // Several passes know only ONNX's operators.
    constexpr bool has_onnx = is_selected({"format", "onnx"});
    const std::vector<std::size_t> graphs = nest_graphs(network);
    resolve_operators(network, settings);
    order_operations(network, graphs);
    const bool is_host = settings.device->is_host();
    if constexpr (has_onnx) {
        skip_identities(network);
        settle_narrow_weights(network, is_host);
        fuse_quantization(network);
        if (is_host)
            keep_byte_weights(network);
    }
    if (!saves_memory && is_host)
        keep_half_weights(network);
    prune(network, graphs);
    {
        const Budget budget(loading_budget(network));
        fold_constants(network, graphs);
        if constexpr (has_onnx)
            fold_into_weights(network);
    }
    fold_padding(network);
    if constexpr (has_onnx) {
        recognise_patterns(network);
        recognise_attention(network);
    }
    prune(network, graphs);
    if (has_onnx && is_host) {
        const Budget budget(loading_budget(network));
        merge_heads(network);
        prune(network, graphs);
    }
    if (!saves_memory && is_host)
        flush_denormal_weights(network);
    if (has_onnx && !saves_memory && is_host)
        mark_weights(network);
}

} // namespace weft::detail::model
