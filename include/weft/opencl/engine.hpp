#pragma once

#include <weft/core/concepts.hpp>
#include <weft/core/config.hpp>
#include <weft/core/source.hpp>
#include <weft/expr/backend.hpp>
#include <weft/expr/explain.hpp>
#include <weft/expr/schedule.hpp>
#include <weft/expr/transfer.hpp>
#include <weft/opencl/device.hpp>
#include <weft/opencl/entries.hpp>
#include <weft/opencl/kernel/axis_trace.hpp>
#include <weft/opencl/kernel/trace.hpp>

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

    static std::shared_ptr<const Storage> allocate(std::size_t bytes) { return ocl::allocate_buffer(bytes); }
    static void release_memory() { ocl::release_buffers(); }
    static void synchronize() { ocl::finish_queues(); }
    static void build_ahead(const std::string& source) { ocl::build_ahead(source); }
    static bool has_double() { return ocl::has_double(); }
    static Event upload(const Source& device, const Source& host, Waiting waiting = Waiting::at_once) {
        return ocl::upload(device, host, waiting);
    }
    static Event download(const Source& host, const Source& device, Waiting waiting = Waiting::at_once) {
        return ocl::download(host, device, waiting);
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

    static bool fuses(const Node& node, const Demand& demand) { return ocl::fuses(node, demand); }
    static bool shares(const Node& node, const Demand& demand, std::span<const Step* const> steps) {
        return ocl::shares(node, demand, steps);
    }

    static void run_pass(const Pass& pass) { ocl::map_evaluator()->run(pass); }
    static PassReport report(const Pass& pass) { return ocl::map_evaluator()->report(pass); }

    static const Evaluator* map_evaluator() { return ocl::map_evaluator(); }
    /// The plain kernels take stencils and chains of maps too.
    static const Evaluator* chain_evaluator() { return nullptr; }
    static const Evaluator* row_evaluator() { return ocl::row_evaluator(); }
};

#if defined(WEFT_COMPILED)
template <>
struct CompiledScheduler<OpenCL> {
    static constexpr auto& execute = ocl::execute;
};
#endif

template <>
struct Products<OpenCL> {
    static constexpr bool reads_short_floats = true;
    static constexpr bool reads_narrow_weights = false;

    template <class Factor>
    static const Evaluator* matrix_evaluator() {
        return ocl::matrix_evaluator();
    }

    template <class Factor>
    static const Evaluator* convolution_evaluator() {
        return ocl::convolution_evaluator();
    }
};

/// Without the compiled core, opencl/fft/pass.hpp defines the evaluator.
template <>
struct Fourier<OpenCL> {
    template <class T>
    static const Evaluator* evaluator();
};

#if defined(WEFT_COMPILED)
template <class T>
const Evaluator* Fourier<OpenCL>::evaluator() {
    return ocl::fourier_evaluator(dtype_of<T>);
}
#endif

template <class T>
struct FusedAttention<OpenCL, T> {
    static constexpr auto& run = ocl::attend;
};

template <>
struct Sorter<OpenCL> {
    template <class Key>
    static void sort(const SortRows& rows, const Source& values) {
        ocl::sort(rows, code_of<Key>(rows.elements), rows.length, nullptr, &values);
    }

    template <class Key>
    static void rank(const SortRows& rows, Index keep, bool descending, const Source& indices, const Source* values) {
        ocl::sort(rows, code_of<Key>(rows.elements, descending), keep, &indices, values);
    }

    template <class Key>
    static void middles(const SortRows& rows, bool skips_nan, const Source& pairs) {
        ocl::find_middles(rows, code_of<Key>(pairs), skips_nan, pairs);
    }

    template <class Key>
    static void search(const Source& row, const Needles& needles, const Source& places) {
        ocl::search(row, code_of<Key>(row), needles, places);
    }

private:
    template <class Key>
    static ocl::CodeArguments code_of(const Source& elements, bool descending = false) {
        return ocl::CodeArguments(KeyCode<Key>(elements.type, descending));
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
