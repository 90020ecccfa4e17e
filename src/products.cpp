// Matrix products, convolutions and attention.

#include <weft/cpu/compiled/entries.hpp>
#include <weft/cpu/planners.hpp>
#include <weft/cpu/product/attention.hpp>
#include <weft/cpu/product/convolution.hpp>
#include <weft/cpu/product/matrices.hpp>

#include <cstdint>
#include <span>

namespace weft::detail {
inline namespace WEFT_ABI {
namespace cpu::core {

namespace {

template <template <class> class Plan>
const Evaluator* evaluator_for(DType factor) {
    switch (factor) {
    case DType::u8:
        return &evaluator_of<Plan<std::uint8_t>>;
    case DType::i32:
        return &evaluator_of<Plan<std::int32_t>>;
    case DType::i64:
        return &evaluator_of<Plan<std::int64_t>>;
    case DType::f32:
        return &evaluator_of<Plan<float>>;
    default:
        return &evaluator_of<Plan<double>>;
    }
}

} // namespace

const Evaluator* matrix_evaluator(DType factor) {
    return factor == DType::f16    ? &evaluator_of<AnyMatrixProduct<half>>
           : factor == DType::bf16 ? &evaluator_of<AnyMatrixProduct<bfloat16>>
           : factor == DType::i8   ? &evaluator_of<AnyMatrixProduct<std::int8_t>>
                                   : evaluator_for<AnyMatrixProduct>(factor);
}

const Evaluator* convolution_evaluator(DType factor) {
    return evaluator_for<AnyConvolution>(factor);
}

void attend(const AttentionRule& rule, std::span<const Source> inputs, const Source& target) {
    (target.type == DType::f32 ? &FusedAttention<Cpu, float>::run : &FusedAttention<Cpu, double>::run)(rule, inputs,
                                                                                                       target);
}

} // namespace cpu::core
} // namespace WEFT_ABI
} // namespace weft::detail
