#pragma once

// Runs a pass with pixel nodes, which is one kernel.

#include <weft/core/config.hpp>
#include <weft/core/local.hpp>
#include <weft/expr/image/pixel_fusion.hpp>
#include <weft/opencl/entries.hpp>
#include <weft/opencl/image/pixel_source.hpp>
#include <weft/opencl/image/pixel_spec.hpp>
#include <weft/opencl/map/pass.hpp>
#include <weft/opencl/split/passes.hpp>

#include <cstddef>
#include <span>

namespace weft::detail {
inline namespace WEFT_ABI {
namespace ocl {

/// With a report, it only describes the kernel there. Throws KernelTooLarge before anything is written.
inline void run_pixel_pass(const Pass& pass, PassReport* report) {
    if (ChannelMap::suits(pass))
        return run_or_split<OpenCL>(ChannelMap(pass).pass(), report, &run_map_pass);
    driver::Context& context = driver::Context::current();
    const PixelSpec spec(pass, report == nullptr);
    const auto source = [&] { return PixelSource(spec, context.device().description.is_gpu).source(); };
    if (report != nullptr) {
        context.check_arguments(spec.arguments().values());
        *report = {text("one kernel of ", spec.items(), " work-items, each of which computes what it reads"), 0,
                   source()};
        return;
    }
    const driver::Context::Kernel kernel = spec.arguments().kernel(spec.key(), source);
    context.launch(kernel, spec.arguments().values(), static_cast<std::size_t>(spec.items()),
                   local::min<std::size_t>(kernel->group_limit, 256));
}

inline const Evaluator* pixel_evaluator() {
    constexpr Evaluator splitting = splitting_evaluator<OpenCL, &run_pixel_pass>;
    // A work-item computes every pixel of its windows again.
    static constexpr Evaluator functions{splitting.run, splitting.report, splitting.prepare,
                                         [](const Node& node, std::span<const Step* const> steps) {
                                             return joins_pixel_pass(node, steps, {9, 25, true});
                                         }};
    return &functions;
}

} // namespace ocl
} // namespace WEFT_ABI
} // namespace weft::detail
