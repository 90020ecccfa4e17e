#pragma once

// The hooks of the vision functions and of pooling. Each traces its arithmetic, and hands that to an entry point.

#include <weft/core/config.hpp>
#include <weft/core/local.hpp>
#include <weft/expr/image/features.hpp>
#include <weft/expr/image/resampling.hpp>
#include <weft/expr/image/sampling.hpp>
#include <weft/expr/reduce/window_fold.hpp>
#include <weft/expr/stencil/tap_loop.hpp>
#include <weft/opencl/engine.hpp>
#include <weft/opencl/entries.hpp>
#include <weft/opencl/kernel/trace.hpp>

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <tuple>
#include <type_traits>
#include <utility>
#include <vector>

namespace weft::detail {
inline namespace WEFT_ABI {

namespace ocl {

template <class Factor>
List<std::uint64_t> tap_table(const TapList& list) {
    List<std::uint64_t> words;
    for (const TapList::Tap& tap : list.taps) {
        const std::uint64_t weight = local::bit_cast<unsigned_t<sizeof(Factor)>>(static_cast<Factor>(tap.weight));
        words.push_back(static_cast<std::uint64_t>(tap.row + (tap.column << 16)) | weight << 32U);
        if constexpr (sizeof(Factor) == 8)
            words.push_back(weight);
    }
    return words;
}

} // namespace ocl

template <>
struct TapLoops<OpenCL> {
    template <class T, class Rule, class Finish>
    static Source make(const Step& step, const Source& input, TapList list, const Finish& finish) {
        using Sum = typename Rule::Sum;
        using Factor = typename Rule::Factor;
        using Next = Call<Rule, Input<Sum>, Input<T>, Input<Factor>>;
        List<std::uint64_t> table = ocl::tap_table<Factor>(list);
        ocl::TapRoutine routine{step,
                                std::move(list),
                                std::move(table),
                                ocl::CompiledTrace<Next>(Next{}),
                                ocl::CompiledTrace<Finish>(finish),
                                dtype_of<Sum>,
                                dtype_of<Factor>,
                                element_bytes(local::bit_cast<unsigned_t<sizeof(Sum)>>(Rule::identity), sizeof(Sum)),
                                Rule::searches};
        List<Source> inputs;
        inputs.push_back(input);
        return Parts::source<0>(make_routine<typename Finish::value_type, OpenCL>(
            step.name, step.shape, std::move(routine), std::move(inputs)));
    }
};

template <>
struct WindowFolds<OpenCL> {
    template <class T, class R, class Finish>
    static void run(const SlidingWindows& windows, const Finish& finish, const Source& input, const Source& target) {
        using ocl::traced_input;
        using Sum = window_sum_t<R>;
        using State = std::tuple<ocl::Symbol<Sum>>;
        const auto combined_with = [](const State& other) {
            return std::vector<std::uint32_t>{std::get<0>(R::combine(State{traced_input<Sum>(0)}, other)).instruction};
        };
        ocl::fold_windows(
            {ocl::trace_of([&] { return combined_with(R::lift(traced_input<T>(1))); }),
             ocl::trace_of([&] { return combined_with(State{traced_input<Sum>(1)}); }),
             ocl::CompiledTrace<Finish>(finish), dtype_of<Sum>,
             element_bytes(local::bit_cast<unsigned_t<sizeof(Sum)>>(std::get<0>(R::identity())), sizeof(Sum))},
            windows, input, target);
    }
};

template <>
struct PixelPasses<OpenCL> {
    static constexpr auto& evaluator = ocl::pixel_evaluator;
};

template <>
struct Resampler<OpenCL> {
    template <class R>
    static std::shared_ptr<const Program> compile(const R& recipe) {
        using ocl::traced_input;
        using T = typename R::Pixel;
        using RowSum = typename R::RowSum;
        using Kept = typename R::Kept;
        using Results = std::vector<std::uint32_t>;
        constexpr bool copies = std::is_void_v<typename R::Weight>;
        const auto across = [] {
            const ocl::Symbol<RowSum> value = convert<RowSum>(traced_input<T>(2));
            if constexpr (copies) {
                return Results{value.instruction};
            } else {
                const ocl::Symbol<RowSum> term = weigh<T>(traced_input<RowSum>(1), value);
                return Results{primitive<Op::add, RowSum>(traced_input<RowSum>(0), term).instruction};
            }
        };
        const auto down = [] {
            const ocl::Symbol<Kept> value = R::keep(traced_input<RowSum>(2));
            if constexpr (copies) {
                return Results{value.instruction};
            } else {
                const ocl::Symbol<Kept> term = R::term(traced_input<Kept>(1), value);
                return Results{primitive<Op::add, Kept>(traced_input<Kept>(0), term).instruction};
            }
        };
        const auto finish = [&] { return Results{recipe.finish(traced_input<Kept>(0)).instruction}; };
        return make_recycled<const ocl::ResamplingTraces>(ocl::ResamplingTraces{{},
                                                                                ocl::trace_of(across),
                                                                                ocl::trace_of(down),
                                                                                ocl::trace_of(finish),
                                                                                dtype_of<RowSum>,
                                                                                dtype_of<Kept>,
                                                                                R::taps});
    }
};

template <>
struct Sampler<OpenCL> {
    template <class R>
    static std::shared_ptr<const Program> compile(const R& recipe) {
        using ocl::traced_input;
        using T = typename R::Pixel;
        using Results = std::vector<std::uint32_t>;
        const auto cell = [&] {
            const Cell<ocl::SymbolDomain> found = find_cell(recipe, traced_input<float>(0));
            return Results{found.start.instruction, found.fraction.instruction};
        };
        const auto taps = []<std::size_t... I>(std::index_sequence<I...>) {
            return std::array{convert<sample_t<T>>(traced_input<T>(2 + I))...};
        };
        const auto blend = [&] {
            const auto window = taps(std::make_index_sequence<R::side * R::side>());
            const ocl::Symbol<float> du = traced_input<float>(0);
            return Results{convert<T>(recipe.blend(window, du, traced_input<float>(1))).instruction};
        };
        return make_recycled<const ocl::SamplingTraces>(
            ocl::SamplingTraces{{}, ocl::trace_of(cell), ocl::trace_of(blend), R::side});
    }
};

template <>
struct Hysteresis<OpenCL> {
    [[nodiscard]] static const char* method() { return "by union-find, in three kernels"; }
    static constexpr auto& run = ocl::follow_edges;
};

template <>
struct Tracker<OpenCL> {
    static constexpr auto& refine = ocl::refine_tracks;
};

template <>
struct Bilateral<OpenCL> {
    static constexpr auto& run = ocl::filter_bilateral;
};

template <>
struct Labeller<OpenCL> {
    static constexpr auto& label = ocl::label_regions;
};

template <>
struct DistanceTransform<OpenCL> {
    [[nodiscard]] static const char* method() { return "a work-item for each column, and then for each row"; }
    static constexpr auto& run = ocl::transform_distances;
};

} // namespace WEFT_ABI
} // namespace weft::detail
