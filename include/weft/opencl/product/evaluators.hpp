#pragma once

// Matrix products and convolutions on OpenCL.

#include <weft/core/config.hpp>
#include <weft/core/local.hpp>
#include <weft/expr/pass.hpp>
#include <weft/expr/product/convolution.hpp>
#include <weft/expr/product/epilogue.hpp>
#include <weft/expr/product/product.hpp>
#include <weft/opencl/engine.hpp>
#include <weft/opencl/entries.hpp>
#include <weft/opencl/product/launcher.hpp>
#include <weft/opencl/product/multiplier.hpp>
#include <weft/opencl/product/problem.hpp>
#include <weft/opencl/product/winograd.hpp>
#include <weft/opencl/split/passes.hpp>

namespace weft::detail {
inline namespace WEFT_ABI {
namespace ocl {

inline void run_product(const Pass& pass, const ProductLauncher& launcher) {
    const Stage& stage = pass.stages[0];
    const ProductNode& node = static_cast<const ProductNode&>(*stage.step);
    Problem problem = matrix_problem(node.type, *stage.feeds[0].source, *stage.feeds[1].source, Output(Epilogue(pass)));
    problem.set_extras(node);
    Multiplier(launcher).multiply(problem);
}

/// Whether the multiplications that Winograd's algorithm saves outweigh its launches and its trips through memory.
inline bool winograd_pays(const ProductGeometry& g, const WinogradPass& winograd, const driver::DeviceInfo& device) {
    const Index transformed = winograd.points() * winograd.tile_count();
    const Index largest = 4 * transformed * local::max(g.channels, g.columns);
    if (local::max(g.down.taps, g.across.taps) > 5 || largest > static_cast<Index>(device.largest_buffer / 4))
        return false;
    // In multiplications. Each transformed element is written and read, and each transformed weight read.
    const double pairs = static_cast<double>(g.channels * g.columns);
    const double cost = static_cast<double>(transformed) * (pairs + 60 * static_cast<double>(g.channels + g.columns)) +
                        100 * static_cast<double>(winograd.points()) * pairs + 2e6 * device.compute_units;
    return cost < static_cast<double>(g.rows * g.taps()) * pairs;
}

inline void run_convolution(const Pass& pass, const ProductLauncher& launcher) {
    const Stage& stage = pass.stages[0];
    const ConvolutionNode& node = static_cast<const ConvolutionNode&>(*stage.step);
    const Source& weights = *stage.feeds[1].source;
    const bool is_free = node.algorithm == ConvAlgorithm::automatic;
    const bool is_depthwise =
        node.groups > 1 && weights.shape()[1] == 1 && (is_free || node.algorithm == ConvAlgorithm::direct);
    Problem problem = convolution_problem(node, *stage.feeds[0].source, weights, Output(Epilogue(pass)),
                                          is_depthwise ? 1 : node.groups);
    const ProductGeometry& g = problem.geometry;
    const Multiplier multiplier(launcher);
    if (is_depthwise)
        return multiplier.depthwise(problem, node.shape[3] / node.groups);

    if (node.algorithm == ConvAlgorithm::winograd ||
        (is_free && launcher.plans_for_gpu() && node.type == DType::f32 && node.winograd_obstacle() == nullptr &&
         multiplier.tensor_size(problem) == 0)) {
        // The error grows fast with the span of a transform, so it is 6 at most unless the user asks for more.
        const Index tile = local::max(g.down.taps, g.across.taps) == 3 ? 4 : 2;
        const WinogradPass winograd(launcher, problem, node.winograd_tile == 0 ? tile : node.winograd_tile);
        if (!is_free || winograd_pays(g, winograd, launcher.device()))
            return winograd.run();
    }
    // A tile of a few columns would be mostly idle.
    if (node.algorithm == ConvAlgorithm::direct || (is_free && g.columns <= 8 && !g.is_plain()))
        multiplier.direct(problem);
    else
        multiplier.multiply(problem);
}

template <void (*run)(const Pass&, const ProductLauncher&)>
void run_with_launcher(const Pass& pass, PassReport* report) {
    run(pass, ProductLauncher(report));
}

template <void (*run)(const Pass&, const ProductLauncher&)>
inline constexpr Evaluator product_evaluator = splitting_evaluator<OpenCL, &run_with_launcher<run>>;

inline const Evaluator* matrix_evaluator() {
    return &product_evaluator<&run_product>;
}

inline const Evaluator* convolution_evaluator() {
    return &product_evaluator<&run_convolution>;
}

} // namespace ocl
} // namespace WEFT_ABI
} // namespace weft::detail
