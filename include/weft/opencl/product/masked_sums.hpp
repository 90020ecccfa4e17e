#pragma once

// The device's MaskedSums hook (expr/backend.hpp), with kernels_cl/masked_sums.cl.

#include <weft/core/config.hpp>
#include <weft/core/source.hpp>
#include <weft/expr/backend.hpp>
#include <weft/opencl/embedded/masked_sums.hpp>
#include <weft/opencl/entries.hpp>
#include <weft/opencl/product/launcher.hpp>
#include <weft/opencl/product/problem.hpp>

#include <span>

namespace weft::detail {
inline namespace WEFT_ABI {
namespace ocl {

/// The sums are a temporary, so their offset in their buffer is 0.
WEFT_PLANNING inline void sum_unmasked(DType type, std::span<const Source> inputs, const Source& target) {
    ProductLauncher(nullptr).launch(matrix_problem(type, inputs[0], inputs[1], Output(target)),
                                    {.name = "masked sums",
                                     .file = embedded::masked_sums_cl,
                                     .macros = {},
                                     .items = target.layout.dense_size(),
                                     .takes_runs = false,
                                     .sums = &inputs[2]});
}

} // namespace ocl
} // namespace WEFT_ABI
} // namespace weft::detail
