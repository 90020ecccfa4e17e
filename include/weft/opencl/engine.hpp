#pragma once

#include <weft/core/concepts.hpp>
#include <weft/core/config.hpp>
#include <weft/core/source.hpp>
#include <weft/expr/explain.hpp>
#include <weft/expr/schedule.hpp>
#include <weft/expr/transfer.hpp>
#include <weft/opencl/kernel/axis_trace.hpp>
#include <weft/opencl/kernel/trace.hpp>
#include <weft/opencl/map/fusion.hpp>
#include <weft/opencl/map/generator.hpp>
#include <weft/opencl/map/plan.hpp>
#include <weft/opencl/reduce/pass.hpp>
#include <weft/opencl/runtime/context.hpp>
#include <weft/opencl/runtime/memory.hpp>

#include <algorithm>
#include <concepts>
#include <cstddef>
#include <memory>
#include <span>
#include <string>

namespace weft {

/// The backend that keeps tensors on an OpenCL device and evaluates them with generated kernels.
struct OpenCL : detail::BackendBase {};

} // namespace weft

namespace weft::detail {
inline namespace WEFT_ABI {

template <>
struct Engine<OpenCL> {
    static constexpr const char* name = "OpenCL";

    template <class... Formulas>
    using Compiled = ocl::CompiledTrace<Formulas...>;
    template <class Recipe>
    using CompiledReduction = ocl::CompiledReduction<Recipe>;
    template <class F, class T>
    using CompiledScan = ocl::CompiledScan<F, T>;

    static std::shared_ptr<const Storage> allocate(std::size_t bytes) {
        return std::make_shared<const ocl::DeviceBuffer>(bytes);
    }

    static void release_memory() {
        driver::Context::for_each([](driver::Context& context) { context.release(); });
    }

    static void synchronize() {
        driver::Context::for_each(
            [](const driver::Context& context) { driver::check(context.queue().finish(), "earlier work"); });
    }

    static Event upload(const Source& device, const Source& host) {
        return ocl::HostCopy::start(device, host, ocl::HostCopy::Direction::upload);
    }
    static Event download(const Source& host, const Source& device) {
        return ocl::HostCopy::start(device, host, ocl::HostCopy::Direction::download);
    }

    /// Every launch is planned: planning costs less than the launch does.
    static bool run_unplanned(const Program& /*program*/, std::span<const Source> /*inputs*/,
                              const Source& /*target*/) {
        return false;
    }

    template <std::size_t Sizes>
    static void run_map(const Job& job) {
        Pass pass{{}, job.targets};
        pass.stages.push_back(unfused_stage(job, DType::boolean));
        run_pass(pass);
    }

    static bool fuses(const Node& node, const Demand& demand) { return ocl::fits_registers(node, demand); }

    static bool shares(const Node& node, const Demand& demand, std::span<const Step* const> steps) {
        return ocl::fits_local_memory(node, demand, steps, driver::Context::current().device());
    }

    static void run_pass(const Pass& pass) {
        driver::Context& context = driver::Context::current();
        const ocl::KernelPlan plan(pass, context.device());
        const driver::Context::Kernel kernel =
            plan.arguments().kernel(plan.spec().key(), [&] { return ocl::Generator(plan.spec()).source(); });
        context.launch(kernel, plan.arguments().values(), static_cast<std::size_t>(plan.items()),
                       plan.spec().frame.shares != 0 ? ocl::group_side * ocl::group_side
                                                     : std::min<std::size_t>(kernel->group_limit, 128));
    }

    static PassReport report(const Pass& pass) {
        const ocl::KernelPlan plan(pass, driver::Context::current().device());
        return {text("one kernel of ", plan.items(), " work-items, each ", plan.spec().frame.rows, " x ",
                     plan.spec().frame.lanes, " elements",
                     plan.spec().frame.shares != 0 ? ", with local memory between stages" : ""),
                0, ocl::Generator(plan.spec()).source()};
    }

    /// The plain kernels take stencils and chains of maps too.
    static const Evaluator* chain_evaluator() { return nullptr; }

    static const Evaluator* row_evaluator() {
        static constexpr Evaluator functions{
            [](const Pass& pass) { ocl::RowPass(pass, &detail::allocate<OpenCL>, nullptr).run(); },
            [](const Pass& pass) {
                PassReport result;
                ocl::RowPass(pass, &imaginary_memory, &result).run();
                return result;
            }};
        return &functions;
    }
};

} // namespace WEFT_ABI
} // namespace weft::detail

namespace weft::opencl {
inline namespace WEFT_ABI {

/// The OpenCL C of each kernel that is generated for an expression, in order. Nothing is built or run.
template <Expression E>
    requires std::same_as<backend_t<E>, OpenCL>
[[nodiscard]] std::string source(const E& expression) {
    std::string all;
    detail::for_each_planned_pass(expression, [&](const detail::Pass& /*pass*/, const detail::PassReport& report) {
        all += (all.empty() || report.source.empty() ? "" : "\n") + report.source;
    });
    return all;
}

} // namespace WEFT_ABI
} // namespace weft::opencl
