#pragma once

// What loading does to a network, one pass to a file. The layout of images, the fusion of maps into products and
// reductions, and shape arithmetic need no pass: arrays see to them as a plan is made.

#include <weft/model/runner.hpp>

#include <model/graph.hpp>

#include <cstddef>
#include <vector>

namespace weft::detail::model {

/// All passes, in order.
void rewrite(Network& network, const Settings& settings);

/// The graphs that an entry reaches, each after those that it runs. Empties the others. Throws for a cycle.
std::vector<std::size_t> nest_graphs(Network& network);
/// Gives each operation its definition. Throws one error that lists all that weft lacks.
void resolve_operators(Network& network, const Settings& settings);
/// Puts each operation after those that it reads. Throws for a cycle, or a tensor that is written twice or never.
void order_operations(Network& network, const std::vector<std::size_t>& graphs);
/// Lets the readers of an Identity read its input.
void skip_identities(Network& network);
/// Widens the narrow constants that a reader has left, except the weights of the CPU's matrix products.
void settle_narrow_weights(Network& network, bool is_host);
/// Lets the CPU's matrix products take floats and the `int8` weights that DequantizeLinear would widen.
void keep_byte_weights(Network& network);
/// Lets the CPU's fully connected layers of TFLite take the `half` weights that DEQUANTIZE would widen.
void keep_half_weights(Network& network);
/// Lets products, and operators that only move elements, take the integers that DequantizeLinear would widen.
void fuse_quantization(Network& network);
/// Evaluates the operations whose inputs are all constants.
void fold_constants(Network& network, const std::vector<std::size_t>& graphs);
/// Folds a batch norm, or a constant factor or addend for each channel, into the convolution before it.
void fold_into_weights(Network& network);
/// Gives a convolution the zeros that an operation of their own would add to its input.
void fold_padding(Network& network);
/// Merges convolutions of one image that have few outputs each, and the depthwise convolutions that follow them.
void merge_heads(Network& network);
/// Recognises written-out activations, norms and phases.
void recognise_patterns(Network& network);
/// Recognises written-out attention.
void recognise_attention(Network& network);
/// Sets the denormal weights and biases of products to 0, where there are many.
void flush_denormal_weights(Network& network);
/// Lets products drop the weights that nothing else reads, once those are packed.
void mark_weights(Network& network);
/// Removes the operations and constants that nothing reads, and notes where each tensor is last read.
void prune(Network& network, const std::vector<std::size_t>& graphs);

/// The Budget for the work on known arrays of one step of loading.
Index loading_budget(const Network& network);
/// Whether one run can change what the next gives.
bool has_state(const Network& network);

} // namespace weft::detail::model
