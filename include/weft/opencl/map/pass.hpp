#pragma once

// Runs a pass of maps and stencils, which is one kernel.

#include <weft/core/config.hpp>
#include <weft/core/local.hpp>
#include <weft/core/message.hpp>
#include <weft/expr/pass.hpp>
#include <weft/opencl/map/generator.hpp>
#include <weft/opencl/map/plan.hpp>
#include <weft/opencl/runtime/context.hpp>

#include <cstddef>

namespace weft::detail {
inline namespace WEFT_ABI {
namespace ocl {

/// With a report, it only describes the kernel there. Throws KernelTooLarge before anything is written.
inline void run_map_pass(const Pass& pass, PassReport* report) {
    driver::Context& context = driver::Context::current();
    const KernelPlan plan(pass, context.device());
    const Frame& frame = plan.spec().frame;
    const auto source = [&] { return Generator(plan.spec()).source(); };
    if (report != nullptr) {
        context.check_arguments(plan.arguments().values());
        *report = {text("one kernel of ", plan.items(), " work-items, each ", frame.rows, " x ", frame.lanes,
                        " elements", frame.shares != 0 ? ", with local memory between stages" : ""),
                   0, source()};
        return;
    }
    const driver::Context::Kernel kernel = plan.arguments().kernel(plan.spec().key(), source);
    const std::size_t group =
        frame.shares != 0 ? std::size_t{group_side} * group_side : local::min<std::size_t>(kernel->group_limit, 128);
    if (group > kernel->group_limit)
        fail<driver::KernelTooLarge>("OpenCL: a kernel needs work-groups of ", group, ", but allows only ",
                                     kernel->group_limit);
    context.launch(kernel, plan.arguments().values(), static_cast<std::size_t>(plan.items()), group);
}

} // namespace ocl
} // namespace WEFT_ABI
} // namespace weft::detail
