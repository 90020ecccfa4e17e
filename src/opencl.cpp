// The OpenCL backend: its scheduler, its generators and its runtime. One build serves every processor.

#include <weft/opencl.hpp>

#include <span>

namespace weft::detail {
inline namespace WEFT_ABI {
namespace ocl {

const Evaluator* fourier_evaluator(DType part) {
    return part == DType::f32 ? Fourier<OpenCL>::evaluator<float>() : Fourier<OpenCL>::evaluator<double>();
}

void execute(std::span<const Job> jobs, bool has_nodes) {
    has_nodes ? schedule_and_run<OpenCL, true, all_sizes>(jobs) : schedule_and_run<OpenCL, false, all_sizes>(jobs);
}

} // namespace ocl
} // namespace WEFT_ABI
} // namespace weft::detail
