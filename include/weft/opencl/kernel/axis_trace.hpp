#pragma once

// The traces of a reduction or a scan.

#include <weft/core/config.hpp>
#include <weft/expr/reduce/node.hpp>
#include <weft/opencl/kernel/trace.hpp>

#include <cstddef>
#include <tuple>
#include <utility>

namespace weft::detail {
inline namespace WEFT_ABI {
namespace ocl {

/// The parts of a state are consecutive inputs or results. A scan has only `combine`.
struct AxisTraces : Program {
    Trace identity;
    Trace lift;
    Trace combine;
    Trace finish;
};

/// Records the symbols, in a tuple, that `compute` returns.
template <class Compute>
void record(Trace& trace, const Compute& compute) {
    trace.code.reserve(16);
    recording = &trace;
    trace.results = std::apply(
        [](const auto&... symbols) { return std::vector<std::uint32_t>{symbols.instruction...}; }, compute());
    recording = nullptr;
}

template <class Recipe, class State = typename Recipe::Reducer::State>
struct CompiledReduction;

template <class Recipe, class... Ts>
struct CompiledReduction<Recipe, std::tuple<Ts...>> : AxisTraces {
    explicit CompiledReduction(const Recipe& recipe) {
        using R = typename Recipe::Reducer;
        using Symbols = std::tuple<Symbol<Ts>...>;
        SymbolReader reader;
        const auto state_from = [](std::size_t first) {
            return [&]<std::size_t... Part>(std::index_sequence<Part...>) {
                return Symbols{SymbolReader::input<Ts>(first + Part)...};
            }(std::index_sequence_for<Ts...>());
        };
        record(identity, [] {
            return std::apply([](Ts... parts) { return Symbols{SymbolDomain::literal(parts)...}; }, R::identity());
        });
        record(lift, [&] {
            return recipe.operands.template apply<0>(reader, [](const auto&... values) { return R::lift(values...); });
        });
        record(combine, [&] {
            const Symbols first = state_from(0);
            return R::combine(first, state_from(sizeof...(Ts)));
        });
        record(finish,
               [&] { return std::tuple(R::finish(state_from(0), recipe.parameter.template evaluate<0>(reader))); });
    }
};

template <class F, class T>
struct CompiledScan : AxisTraces {
    explicit CompiledScan(Scan<F, T> /*recipe*/) {
        record(combine, [] {
            const Symbol<T> first = SymbolReader::input<T>(0);
            return std::tuple(F{}(first, SymbolReader::input<T>(1)));
        });
    }
};

} // namespace ocl
} // namespace WEFT_ABI
} // namespace weft::detail
