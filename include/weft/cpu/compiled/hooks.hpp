#pragma once

// Stands in for the planners, products, sorts and resamplers, in a file that links the compiled core.

#include <weft/core/config.hpp>
#include <weft/cpu/compiled/entries.hpp>
#include <weft/cpu/engine.hpp>
#include <weft/expr/execute.hpp>

#include <cstddef>
#include <memory>
#include <span>
#include <string>

namespace weft::detail {
inline namespace WEFT_ABI {

template <>
struct CompiledScheduler<Cpu> {
    static void execute(std::span<const Job> jobs, bool has_nodes) { cpu::core::execute(jobs, has_nodes); }
};

inline std::shared_ptr<const Storage> Engine<Cpu>::allocate(std::size_t bytes) {
    return cpu::core::allocate(bytes);
}

template <std::size_t Sizes>
void Engine<Cpu>::run_map(const Job& job) {
    cpu::core::run_map(job);
}

template <std::size_t Sizes>
void Engine<Cpu>::run_pass(const Pass& pass) {
    cpu::core::map_evaluator()->run(pass);
}

template <std::size_t Sizes>
PassReport Engine<Cpu>::report(const Pass& pass) {
    return cpu::core::map_evaluator()->report(pass);
}

template <std::size_t Sizes>
const Evaluator* Engine<Cpu>::map_evaluator() {
    return cpu::core::map_evaluator();
}

template <std::size_t Sizes>
const Evaluator* Engine<Cpu>::chain_evaluator() {
    return cpu::core::chain_evaluator();
}

template <std::size_t Sizes>
const Evaluator* Engine<Cpu>::row_evaluator() {
    return cpu::core::row_evaluator();
}

template <class Factor>
const Evaluator* Products<Cpu>::matrix_evaluator() {
    return cpu::core::matrix_evaluator(dtype_of<Factor>);
}

template <class Factor>
const Evaluator* Products<Cpu>::convolution_evaluator() {
    return cpu::core::convolution_evaluator(dtype_of<Factor>);
}

template <class T>
struct FusedAttention<Cpu, T> {
    static constexpr auto& run = cpu::core::attend;
};

template <class T>
const Evaluator* Fourier<Cpu>::evaluator() {
    return cpu::core::fourier_evaluator(dtype_of<T>);
}

template <>
struct Correlator<Cpu> {
    Correlation work;

    [[nodiscard]] std::string method() const { return work.method(); }
    void run(std::span<const Source> inputs, const Source& target) const { cpu::core::correlate(work, inputs, target); }
};

template <>
struct Sorter<Cpu> {
    template <class Key>
    static void sort(const SortRows& rows, const Source& values) {
        cpu::core::sorter(sizeof(Key)).sort(rows, values);
    }

    template <class Key>
    static void rank(const SortRows& rows, Index keep, bool descending, const Source& indices, const Source* values) {
        cpu::core::sorter(sizeof(Key)).rank(rows, keep, descending, indices, values);
    }

    template <class Key>
    static void middles(const SortRows& rows, bool skips_nan, const Source& pairs) {
        cpu::core::sorter(sizeof(Key)).middles(rows, skips_nan, pairs);
    }

    template <class Key>
    static void search(const Source& row, const Needles& needles, const Source& places) {
        cpu::core::sorter(sizeof(Key)).search(row, needles, places);
    }
};

template <>
struct PixelPasses<Cpu> {
    static constexpr auto& evaluator = cpu::core::pixel_evaluator;
};

namespace cpu {

inline std::shared_ptr<const PointSupplier> make_points(StageMaker& maker, const PixelImage& image, Index side) {
    return core::make_points(maker, image, side);
}

} // namespace cpu

template <>
struct Resampler<Cpu> {
    template <class R>
    static std::shared_ptr<const Program> compile(const R& recipe) {
        return cpu::core::compile_resampling({R::method, dtype_of<typename R::Pixel>, R::taps, &recipe});
    }
};

template <>
struct Hysteresis<Cpu> {
    static constexpr auto& method = cpu::core::hysteresis_method;
    static constexpr auto& run = cpu::core::follow_edges;
};

template <>
struct Tracker<Cpu> {
    static constexpr auto& refine = cpu::core::refine_tracks;
};

template <>
struct Bilateral<Cpu> {
    static constexpr auto& run = cpu::core::filter_bilateral;
};

template <>
struct Labeller<Cpu> {
    static constexpr auto& label = cpu::core::label_regions;
};

template <>
struct DistanceTransform<Cpu> {
    static constexpr auto& method = cpu::core::distance_method;
    static constexpr auto& run = cpu::core::transform_distances;
};

} // namespace WEFT_ABI
} // namespace weft::detail
