// Fourier transforms, and correlations by them.

#include <weft/cpu/compiled/entries.hpp>
#include <weft/cpu/fft/correlator.hpp>
#include <weft/cpu/fft/pass.hpp>
#include <weft/cpu/planners.hpp>

#include <span>

namespace weft::detail {
inline namespace WEFT_ABI {
namespace cpu::core {

const Evaluator* fourier_evaluator(DType part) {
    return part == DType::f32 ? Fourier<Cpu>::evaluator<float>() : Fourier<Cpu>::evaluator<double>();
}

void correlate(const Correlation& work, std::span<const Source> inputs, const Source& target) {
    Correlator<Cpu>{work}.run(inputs, target);
}

} // namespace cpu::core
} // namespace WEFT_ABI
} // namespace weft::detail
