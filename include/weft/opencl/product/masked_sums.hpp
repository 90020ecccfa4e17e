#pragma once

#include <weft/core/config.hpp>
#include <weft/core/source.hpp>
#include <weft/expr/product/masked_sums.hpp>
#include <weft/opencl/embedded/masked_sums.hpp>
#include <weft/opencl/product/launcher.hpp>
#include <weft/opencl/product/problem.hpp>

#include <span>

namespace weft::detail {
inline namespace WEFT_ABI {

template <class T>
struct MaskedSums<OpenCL, T> {
    [[nodiscard]] static const char* method() { return "a copy, with each NaN summed again"; }

    /// The sums are a temporary, so they start their buffer.
    WEFT_PLANNING static void run(std::span<const Source> inputs, const Source& target) {
        ocl::ProductLauncher(nullptr).launch(
            ocl::matrix_problem(dtype_of<T>, inputs[0], inputs[1], ocl::Output(target)),
            {.name = "masked sums",
             .file = embedded::masked_sums_cl,
             .macros = {},
             .items = target.layout.dense_size(),
             .takes_runs = false,
             .sums = &inputs[2]});
    }
};

} // namespace WEFT_ABI
} // namespace weft::detail
