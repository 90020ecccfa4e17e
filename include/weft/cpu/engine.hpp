#pragma once

#include <weft/core/concepts.hpp>
#include <weft/core/config.hpp>
#include <weft/core/recycling.hpp>
#include <weft/core/source.hpp>
#include <weft/cpu/kernel/fold.hpp>
#include <weft/cpu/kernel/map.hpp>
#include <weft/cpu/kernel/scan.hpp>
#include <weft/cpu/map/small.hpp>
#include <weft/cpu/map/small_statement.hpp>
#include <weft/cpu/runtime/memory.hpp>
#include <weft/cpu/runtime/streaming.hpp>
#include <weft/cpu/runtime/threads.hpp>
#include <weft/expr/explain.hpp>
#include <weft/expr/product/product.hpp>
#include <weft/expr/schedule.hpp>

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>

namespace weft::detail {
inline namespace WEFT_ABI {

template <>
struct Engine<Cpu> {
    static constexpr const char* name = "Cpu";

    template <class... Formulas>
    using Compiled = cpu::CompiledKernel<Formulas...>;
    template <class Recipe>
    using CompiledReduction = cpu::CompiledFold<Recipe>;
    template <class F, class T>
    using CompiledScan = cpu::CompiledScan<F, T>;

    static void release_memory() {
        release_spare_owners();
        HostPool::instance().release();
        release_spare_blocks(spare_blocks);
#if !defined(WEFT_NO_THREADS)
        ThreadPool::instance().release_blocks();
#endif
    }
    static void synchronize() {}

    /// Returns false for a map that needs a plan.
    template <class Kernel, std::size_t Inputs>
    static bool run_unplanned(const Kernel& kernel, std::span<const Source, Inputs> inputs, const Source& target) {
        return run_contiguous(kernel, inputs, target) || cpu::run_small_map(kernel, inputs, target);
    }

    static bool run_unscheduled(const cpu::Kernel* kernel, std::span<const Source> inputs, const Source& target) {
        return cpu::SmallStatement::run(kernel, inputs, target);
    }

    /// Runs contiguous work of one shape, if it suits one thread and fits the caches. Returns false for any other.
    template <class Kernel, std::size_t Inputs>
    static bool run_contiguous(const Kernel& kernel, std::span<const Source, Inputs> inputs, const Source& target) {
        const Index count = target.layout.dense_size();
        constexpr Index lanes = Kernel::lane_count;
        constexpr Index most_bytes = (Inputs + 1) * Kernel::widest_pack_bytes / lanes;
        constexpr std::array<Index, Inputs + 1> sizes = Kernel::port_sizes();
        if (count < 0 || count > cpu::cached_bytes / most_bytes ||
            threads_for(count, most_bytes + Kernel::work_per_element, count) > 1)
            return false;
        std::array<std::byte*, Inputs + 1> ports;
        std::byte* const output = ports[Inputs] = cpu::first_element(target, sizes[Inputs]);
        bool is_in_place = false;
#pragma GCC unroll 4
        for (std::size_t i = 0; i != Inputs; ++i) {
            if (inputs[i].layout.dense_size() != count || inputs[i].is_index())
                return false;
            ports[i] = cpu::first_element(inputs[i], sizes[i]);
            const Index gap =
                static_cast<Index>(reinterpret_cast<std::intptr_t>(ports[i]) - reinterpret_cast<std::intptr_t>(output));
            if (gap < count * sizes[Inputs] && -gap < count * sizes[i] && (gap != 0 || sizes[Inputs] != sizes[i]))
                return false;
            is_in_place = is_in_place || gap == 0;
        }
        const Index whole = count & -lanes;
        if (whole > 0)
            kernel.loop(kernel, ports.data(), whole);
        if (whole < count)
            cpu::run_last_pack(kernel, ports.data(), sizes, {whole, count}, whole > 0 && !is_in_place);
        return true;
    }

    /// A map is fused into the line buffers of the stencils before or after it. So is a stencil, except that the rows
    /// beyond the edge of a wrapped image have no counterpart in the larger input of a Border::valid one. Each stage
    /// also computes the halo of all the later ones, so a very long chain is cut, or its work would be quadratic.
    static bool fuses(const Node& node, const Demand& demand) {
        constexpr Index tallest_halo = 64;
        if (node.is_stencil())
            return !(demand.wraps && node.border.mode == BorderMode::valid) &&
                   (node.radius(0) == 0 || demand.reach[0] < tallest_halo);
        return demand.for_stencil || (node.evaluator != nullptr && !node.shape.empty());
    }

    // cpu/planners.hpp defines the rest, or else cpu/compiled/hooks.hpp does. The templates let a file compile only
    // the planners that it calls, and the movers for `Sizes`: the element sizes, or-ed together.
    static inline std::shared_ptr<const Storage> allocate(std::size_t bytes);
    template <std::size_t Sizes>
    static void run_map(const Job& job);
    template <std::size_t Sizes = all_sizes>
    static void run_pass(const Pass& pass);
    template <std::size_t Sizes = all_sizes>
    static PassReport report(const Pass& pass);
    template <std::size_t Sizes = all_sizes>
    static const Evaluator* map_evaluator();
    template <std::size_t Sizes = all_sizes>
    static const Evaluator* chain_evaluator();
    template <std::size_t Sizes = all_sizes>
    static const Evaluator* row_evaluator();
};

/// cpu/product/ defines the evaluators, or else cpu/compiled/hooks.hpp does.
template <>
struct Products<Cpu> {
    static constexpr bool reads_short_floats = false;
    static constexpr bool reads_narrow_weights = true;

    template <class Factor>
    static const Evaluator* matrix_evaluator();
    template <class Factor>
    static const Evaluator* convolution_evaluator();
};

/// cpu/fft/pass.hpp defines the evaluator, or else cpu/compiled/hooks.hpp does.
template <>
struct Fourier<Cpu> {
    template <class T>
    static const Evaluator* evaluator();
};

} // namespace WEFT_ABI
} // namespace weft::detail
