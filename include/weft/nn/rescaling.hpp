#pragma once

#include <weft/core/concepts.hpp>
#include <weft/core/config.hpp>
#include <weft/core/local.hpp>
#include <weft/ops/quantize.hpp>

#include <limits>

namespace weft::detail {
inline namespace WEFT_ABI {

/// The two ends of a layer whose result grows in proportion to its input. It works in steps of the input's scale, so
/// that with equal scales a tie is an exact one.
template <class T>
struct Rescaling {
    Quantization from; ///< with a scale of 1
    Quantization to;   ///< with its scale in steps of the input's

    Rescaling(const char* name, const Quantization& input, const Quantization& output)
        : from{1, input.zero_point}, to(output) {
        check_quantization<T>(name, input);
        check_quantization<T>(name, output);
        using Limits = std::numeric_limits<float>;
        to.scale = local::clamp(output.scale / input.scale, Limits::min(), Limits::max());
    }

    [[nodiscard]] bool changes_nothing() const { return to.scale == 1 && to.zero_point == from.zero_point; }

    template <Expression E>
    [[nodiscard]] auto centred(const E& stored) const {
        return dequantize(stored, from);
    }

    template <Expression E>
    [[nodiscard]] auto finish(const E& steps) const {
        return quantize<T>(steps, to);
    }
};

} // namespace WEFT_ABI
} // namespace weft::detail
