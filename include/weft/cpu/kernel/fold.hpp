#pragma once

// The code that is compiled for a reduction: one loop for its expression, and two for its reducer.

#include <weft/core/config.hpp>
#include <weft/core/local.hpp>
#include <weft/core/shape.hpp>
#include <weft/cpu/kernel/finite.hpp>
#include <weft/cpu/kernel/map.hpp>
#include <weft/cpu/kernel/search.hpp>
#include <weft/cpu/runtime/prefetch.hpp>
#include <weft/cpu/simd/pack.hpp>
#include <weft/expr/reduce/node.hpp>

#include <array>
#include <bit>
#include <cstddef>
#include <cstring>
#include <tuple>
#include <type_traits>
#include <utility>

namespace weft::detail {
inline namespace WEFT_ABI {
namespace cpu {

/// A sequence of states, with a plane of memory for each part of them.
struct States {
    std::byte* planes;
    Index plane_bytes;
    Index first = 0;
    bool are_shrunk = false; ///< the terms of a sum are multiplied by `shrinkage`

    [[nodiscard]] States operator+(Index distance) const { return {planes, plane_bytes, first + distance, are_shrunk}; }
    [[nodiscard]] std::byte* address(std::size_t part, Index size) const {
        return planes + static_cast<Index>(part) * plane_bytes + first * size;
    }
};

struct FoldKernel : Program {
    /// Folds each column of the lines into its state. `width` is a multiple of `lanes`, and a port's `step` leads from
    /// one pack of a line to the next. Fresh states start from the identity. It may prefetch as many lines again.
    void (*fold)(const FoldKernel& kernel, const Plane* ports, Index lines, Index width, const States& states,
                 bool fresh, Lookahead* lookahead, bool fetches_below);
    /// Combines `count` states with as many others. This and `finish` go on to the end of a pack.
    void (*merge)(States into, States from, Index count);
    /// Writes the results of rows that have one state each, or else `lanes` of them.
    void (*finish)(const FoldKernel& kernel, std::byte* out, const States& states, Index rows, bool has_lanes);
    Index lanes;
    std::span<const Index> part_sizes;
    /// These two are null unless the reducer `retries`.
    bool (*are_finite)(const std::byte* results, Index rows) = nullptr;
    /// Replaces each result that is not finite by the result of the retry, whose terms were scaled by `shrinkage`.
    void (*mend)(std::byte* results, const std::byte* shrunk, Index rows) = nullptr;
    /// Null unless the reducer `seeks`. Folds a line into one state, and returns whether that is final. It does not use
    /// the values of the port of positions, if there is one.
    bool (*search)(const FoldKernel& kernel, const Plane* ports, const SearchedLine& line) = nullptr;
    Index search_lanes = 0;
    Index shortcut_lines = 0; ///< how many its reducer's shortcut takes at a time, if it has one
};

template <class State, std::size_t Lanes, class Parts = std::make_index_sequence<std::tuple_size_v<State>>>
struct StatePacks;

template <class... Ts, std::size_t Lanes, std::size_t... Part>
struct StatePacks<std::tuple<Ts...>, Lanes, std::index_sequence<Part...>> {
    using Domain = simd::PackDomain<Lanes>;
    using Packs = std::tuple<simd::Pack<Ts, Lanes>...>;

    static constexpr std::array<Index, sizeof...(Ts)> part_sizes{sizeof(Ts)...};
    static constexpr std::size_t sizes = (sizeof(Ts) | ...);
    static constexpr std::size_t bytes = (sizeof(Ts) + ...);

    WEFT_INLINE static Packs repeat(const std::tuple<Ts...>& state) {
        return {Domain::literal(std::get<Part>(state))...};
    }
    WEFT_INLINE static Packs load(const States& from) {
        return {Domain::template load<Ts>(from.address(Part, sizeof(Ts)))...};
    }
    template <std::size_t Distance>
    WEFT_INLINE static Packs lanes_from(const Packs& packs) {
        return {Domain::template lanes_from<Distance>(std::get<Part>(packs))...};
    }
    WEFT_INLINE static void store(const States& to, const Packs& packs) {
        (Domain::store(to.address(Part, sizeof(Ts)), std::get<Part>(packs)), ...);
    }
};

template <class R>
struct ReducerKernel : FoldKernel {
    using Result = reduced_t<R>;
    using Sizes = StatePacks<typename R::State, 1>;
    static constexpr std::size_t sizes = Sizes::sizes | sizeof(Result);
    static constexpr std::size_t lane_count = simd::register_bytes >> std::countr_zero(sizes);
    using Packs = StatePacks<typename R::State, lane_count>;

    typename R::Parameter parameter;

    [[gnu::flatten, gnu::noinline]] static void merge_states(States into, States from, Index count) {
        for (Index i = 0; i < count; i += Index{lane_count})
            Packs::store(into + i, R::combine(Packs::load(into + i), Packs::load(from + i)));
    }

    static void mend_results(std::byte* results, const std::byte* shrunk, Index rows) {
        using Part = part_t<Result>;
        for (Index at = 0; at < rows * Index{sizeof(Result)}; at += Index{sizeof(Part)}) {
            Part result;
            std::memcpy(&result, shrunk + at, sizeof(Part));
            result /= Part{shrinkage};
            if (!cpu::are_finite<Part>(results + at, 1))
                std::memcpy(results + at, &result, sizeof(Part));
        }
    }

    /// Leaves in lane 0 the state of the first `Count` lanes.
    template <std::size_t Count>
    WEFT_INLINE static typename Packs::Packs collapse(const typename Packs::Packs& state) {
        if constexpr (Count == 1)
            return state;
        else
            return collapse<Count / 2>(R::combine(state, Packs::template lanes_from<Count / 2>(state)));
    }

    [[gnu::flatten, gnu::noinline]] static void finish_states(const FoldKernel& kernel, std::byte* out,
                                                              const States& given, Index rows, bool has_lanes) {
        using Domain = typename Packs::Domain;
        const States states = given; // which the stores cannot change
        const ScalarValue<typename R::Parameter, Domain> number{{},
                                                                static_cast<const ReducerKernel&>(kernel).parameter};
        const Index each = has_lanes ? kernel.lanes : 1;
        for (Index row = 0; row < rows; row += has_lanes ? 1 : Index{lane_count}) {
            typename Packs::Packs state = Packs::load(states + row * each);
            for (Index lane = lane_count; lane < each; lane += Index{lane_count})
                state = R::combine(state, Packs::load(states + (row * each + lane)));
            if (has_lanes)
                state = collapse<lane_count>(state);
            Domain::store(out + row * Index{sizeof(Result)}, R::finish(state, number));
        }
    }
};

template <class R, class Operands>
struct ShortcutOf {
    using type = void;
};

template <class R, class Formula>
    requires requires { typename R::template Shortcut<bool>; }
struct ShortcutOf<R, FormulaListOf<std::index_sequence<0>, Formula>> {
    using type = typename R::template Shortcut<typename Formula::value_type>;
};

template <class Recipe>
class CompiledFold : public ReducerKernel<typename Recipe::Reducer> {
    using R = typename Recipe::Reducer;
    using Base = ReducerKernel<R>;
    using Operands = typename Recipe::Operands;

    // Four registers of states hide the latency of combining them. A shortcut works on only a part of its state.
    static constexpr std::size_t fewest_lanes = simd::register_bytes >> std::countr_zero(Base::sizes | Operands::sizes);
    static constexpr std::size_t lane_count = local::bit_floor(
        fewest_lanes | (std::is_void_v<typename ShortcutOf<R, Operands>::type> ? 4 : 8) * simd::register_bytes /
                           local::bit_floor(Base::Sizes::bytes | Operands::sizes));
    static constexpr std::size_t widest_pack_bytes = lane_count * local::bit_floor(Operands::sizes);

public:
    explicit CompiledFold(const Recipe& recipe)
        : Base{{{}, &run, &Base::merge_states, &Base::finish_states, lane_count, Base::Sizes::part_sizes},
               recipe.parameter.value},
          operands_(recipe.operands) {
        if constexpr (retries) {
            this->are_finite = &cpu::are_finite<typename Base::Result>;
            this->mend = &Base::mend_results;
        }
        if constexpr (!std::is_void_v<Shortcut>)
            this->shortcut_lines = Shortcut::terms;
        if constexpr (requires { R::seeks; }) {
            this->search = &search_line;
            this->search_lanes = LineSearch<R, Operands>::lanes;
        }
    }

private:
    static constexpr bool retries = requires { R::retries; };

    using Packs = StatePacks<typename R::State, lane_count>;
    using Ports = std::array<std::byte*, Operands::inputs>;
    static constexpr typename R::State identity = R::identity();

    struct Lift {
        template <class... Vs>
        WEFT_INLINE typename Packs::Packs operator()(const Vs&... values) const {
            return R::lift(values...);
        }
    };

    using Shortcut = typename ShortcutOf<R, Operands>::type;

    template <class Partial>
    struct AddTo {
        const Partial& partial;

        template <class V>
        WEFT_INLINE Partial operator()(const V& value) const {
            return Shortcut::add(partial, value);
        }
    };

    /// Goes down the lines of one column of packs.
    struct Descent {
        const Operands& operands;
        const std::array<Index, Operands::inputs>& pitches;
        Ports ports;
        Index lines_below; ///< how far below to prefetch, or 0

        template <class F, std::size_t... I>
        WEFT_INLINE auto next(const F& function, std::index_sequence<I...> /*inputs*/) {
            if (lines_below != 0)
                (prefetch_bytes<widest_pack_bytes>(reinterpret_cast<std::uintptr_t>(ports[I]) +
                                                   static_cast<std::uintptr_t>(lines_below * pitches[I])),
                 ...);
            const Ports here = ports;
            ((ports[I] += pitches[I]), ...);
            PackReader<lane_count, sizeof...(I)> reader{here, 0};
            return operands.template apply<0>(reader, function);
        }
    };

    WEFT_INLINE static void shrink(typename Packs::Packs& term) {
        using Part = part_t<typename Base::Result>;
        std::get<0>(term) = primitive<Op::multiply, Part>(std::get<0>(term), shrinkage);
        if constexpr (Complex<typename Base::Result>) {
            constexpr std::size_t imaginary = std::tuple_size_v<typename R::State> / 2;
            std::get<imaginary>(term) = primitive<Op::multiply, Part>(std::get<imaginary>(term), shrinkage);
        }
    }

    /// Folds some lines by the reducer's shortcut. Returns false, and changes nothing, if that would not be exact.
    WEFT_INLINE static bool take_shortcut(Descent& descent, Index lines, typename Packs::Packs& state) {
        const Ports first = descent.ports;
        auto partial = Shortcut::start(state);
        for (Index line = 0; line < lines; ++line)
            partial = descent.next(AddTo<decltype(partial)>{partial}, std::make_index_sequence<Operands::inputs>());
        if (!Shortcut::is_exact(partial)) {
            descent.ports = first;
            return false;
        }
        state = Shortcut::end(state, partial);
        return true;
    }

    template <std::size_t... I>
    WEFT_INLINE static void fold_columns(const Operands operands, const Plane* planes, Index lines, Index width,
                                         States states, bool fresh, Lookahead* lookahead, bool fetches_below,
                                         std::index_sequence<I...> inputs) {
        const std::array<Index, sizeof...(I)> pitches{planes[I].pitch...};
        Lookahead ahead = lookahead != nullptr ? *lookahead : Lookahead{};
        for (Index position = 0; position < width; position += Index{lane_count}) {
            Descent descent{
                operands, pitches, {planes[I].at(0, position / Index{lane_count})...}, fetches_below ? lines : 0};
            typename Packs::Packs state = fresh ? Packs::repeat(identity) : Packs::load(states + position);
            Index line = 0;
            if constexpr (!std::is_void_v<Shortcut>) {
                while (line < lines && take_shortcut(descent, local::min(lines - line, Shortcut::terms), state))
                    line += Shortcut::terms;
            }
            for (; line < lines; ++line) {
                if (lookahead != nullptr)
                    ahead.advance<lane_count, Lookahead::fold_lanes>();
                typename Packs::Packs term = descent.next(Lift{}, inputs);
                if constexpr (retries) {
                    if (states.are_shrunk) [[unlikely]]
                        shrink(term);
                }
                state = R::combine(state, term);
            }
            Packs::store(states + position, state);
        }
        if (lookahead != nullptr)
            *lookahead = ahead;
    }

    [[gnu::flatten, gnu::noinline]] static bool search_line(const FoldKernel& kernel, const Plane* ports,
                                                            const SearchedLine& line) {
        return LineSearch<R, Operands>::run(static_cast<const CompiledFold&>(kernel).operands_, ports, line,
                                            std::make_index_sequence<Operands::inputs>());
    }

    [[gnu::flatten, gnu::noinline]] static void run(const FoldKernel& kernel, const Plane* ports, Index lines,
                                                    Index width, const States& states, bool fresh, Lookahead* lookahead,
                                                    bool fetches_below) {
        fold_columns(static_cast<const CompiledFold&>(kernel).operands_, ports, lines, width, states, fresh, lookahead,
                     fetches_below, std::make_index_sequence<Operands::inputs>());
    }

    Operands operands_;
};

} // namespace cpu
} // namespace WEFT_ABI
} // namespace weft::detail
