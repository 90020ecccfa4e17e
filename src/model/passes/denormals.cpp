// Weight decay leaves the weights of dead channels denormal, and Intel's processors multiply those dozens of times
// slower.

#include <model/array/expr.hpp>
#include <model/passes/passes.hpp>
#include <model/passes/uses.hpp>

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstring>
#include <limits>
#include <string_view>

namespace weft::detail::model {
namespace {

bool has_weights(const Operation& operation) {
    constexpr std::array<std::string_view, 8> types{"Conv",
                                                    "ConvTranspose",
                                                    "Gemm",
                                                    "MatMul",
                                                    "tflite.CONV_2D",
                                                    "tflite.DEPTHWISE_CONV_2D",
                                                    "tflite.FULLY_CONNECTED",
                                                    "tflite.TRANSPOSE_CONV"};
    return std::find(types.begin(), types.end(), operation.type) != types.end();
}

/// It looks at a sample, since a few denormals cost little and reading all weights would slow loading down.
bool has_many_denormals(const Source& floats) {
    const Index count = floats.layout.dense_size();
    for (Index i = 0; i < count; i += count / 1021 + 1) {
        std::uint32_t bits = 0;
        std::memcpy(&bits, floats.host_address() + i * Index{sizeof(bits)}, sizeof(bits));
        if ((bits & 0x7f800000U) == 0 && bits << 1U != 0)
            return true;
    }
    return false;
}

} // namespace

void flush_denormal_weights(Network& network) {
    const Uses uses(network);
    for (const Graph& graph : network.graphs) {
        for (const Operation& operation : graph.operations) {
            for (std::size_t position = 1; position < 3 && has_weights(operation); ++position) {
                const TensorId tensor = Uses::input(operation, position);
                const Array x = uses.constant(tensor);
                if (x && x.expr()->type == DType::f32 && uses.has_one_reader(tensor) &&
                    has_many_denormals(x.expr()->source))
                    network.tensors[tensor].constant =
                        where(apply(Function::abs, {x}) < std::numeric_limits<float>::min(), 0, x);
            }
        }
    }
}

} // namespace weft::detail::model
