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
#include <weft/opencl/map/pass.hpp>
#include <weft/opencl/reduce/pass.hpp>
#include <weft/opencl/runtime/context.hpp>
#include <weft/opencl/runtime/memory.hpp>
#include <weft/opencl/split/passes.hpp>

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
        driver::Context::for_each([](const driver::Context& context) { context.finish(); });
    }

    static bool has_double() { return driver::Context::current().device().has_double; }

    static Event upload(const Source& device, const Source& host) {
        // Kernels take the doubles in a device's memory for promoted ones, which they may compute as floats.
        if (device.type == DType::f64)
            driver::Context::current().check_double();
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

    static void run_pass(const Pass& pass) { ocl::splitting_evaluator<OpenCL, &ocl::run_map_pass>.run(pass); }

    static PassReport report(const Pass& pass) {
        return ocl::splitting_evaluator<OpenCL, &ocl::run_map_pass>.report(pass);
    }

    /// The plain kernels take stencils and chains of maps too.
    static const Evaluator* chain_evaluator() { return nullptr; }

    static const Evaluator* row_evaluator() { return &ocl::splitting_evaluator<OpenCL, &run_row_pass>; }

private:
    static void run_row_pass(const Pass& pass, PassReport* report) {
        ocl::RowPass(pass, report != nullptr ? &imaginary_memory : &detail::allocate<OpenCL>, report).run();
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
