#pragma once

// The only code that is compiled for each reduction over windows: loops over lines of contiguous elements.

#include <weft/core/config.hpp>
#include <weft/core/local.hpp>
#include <weft/cpu/simd/pack.hpp>
#include <weft/cpu/simd/shuffle.hpp>
#include <weft/expr/reduce/window_fold.hpp>

#include <array>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <tuple>
#include <utility>

namespace weft::detail {
inline namespace WEFT_ABI {
namespace cpu {

/// Lines to combine: `groups` runs of `taps`. Distances are in bytes.
struct TapGrid {
    const std::byte* first;
    Index taps;
    Index pitch;
    Index groups = 1;
    Index group_pitch = 0;
};

/// How many elements each window of a row holds, or its divisor: a factor for the row times one for each element.
struct WindowCounts {
    std::int32_t row;
    const std::byte* columns;
};

/// The loops that are compiled for a reducer. They work in whole packs of at most `slack` elements.
struct WindowKernel {
    static constexpr Index slack = simd::register_bytes;

    /// Writes `runs` runs of `width` states side by side. Each reads its taps `step` bytes after those of the last.
    using Fold = void (*)(const TapGrid& grid, std::byte* states, Index width, Index runs, Index step);

    Index input_size;
    Index state_size;
    Index result_size;
    Fold fold_elements;
    Fold fold_states;
    void (*fill)(std::byte* states, Index count);
    /// Keeps the even states. It reads twice `slack` at a time.
    void (*halve)(std::byte* states, Index kept);
    /// Writes exactly `count` results.
    void (*finish)(const void* formula, const std::byte* states, WindowCounts held, WindowCounts divisors,
                   std::byte* results, Index count);
};

template <class T, class R, class Finish>
class CompiledWindows {
    using Sum = window_sum_t<R>;
    using Result = typename Finish::value_type;

    template <class A, class B>
    static constexpr std::size_t lanes_for = simd::register_bytes / local::min(sizeof(A), sizeof(B));

    template <class In, bool Lifts, std::size_t N>
    WEFT_INLINE static void fold_pack(const TapGrid& grid, const std::byte* first, std::byte* to) {
        using Domain = simd::PackDomain<N>;
        const auto state_at = [](const std::byte* tap) {
            if constexpr (Lifts)
                return R::lift(Domain::template load<In>(tap));
            else
                return std::tuple(Domain::template load<In>(tap));
        };
        std::tuple<simd::Pack<Sum, N>> state = state_at(first);
        for (Index group = 0, tap = 1; group < (Lifts ? grid.groups : 1); ++group, tap = 0) {
            for (; tap < grid.taps; ++tap)
                state = R::combine(state, state_at(first + group * grid.group_pitch + tap * grid.pitch));
        }
        Domain::store(to, std::get<0>(state));
    }

    template <class In, bool Lifts>
    [[gnu::flatten]] static void fold(const TapGrid& taps, std::byte* states, Index width, Index runs, Index step) {
        constexpr Index lanes = lanes_for<In, Sum>;
        // Several registers share the cost of the loop over taps.
        constexpr Index many = local::max(lanes_for<In, Sum>, 4 * lanes_for<Sum, Sum>);
        const TapGrid grid = taps;
        for (Index run = 0; run < runs; ++run) {
            const std::byte* const from = grid.first + run * step;
            std::byte* const to = states + run * width * Index{sizeof(Sum)};
            Index at = 0;
            for (; at + many <= width; at += many)
                fold_pack<In, Lifts, many>(grid, from + at * Index{sizeof(In)}, to + at * Index{sizeof(Sum)});
            for (; at < width; at += lanes)
                fold_pack<In, Lifts, lanes>(grid, from + at * Index{sizeof(In)}, to + at * Index{sizeof(Sum)});
        }
    }

    static void fill(std::byte* states, Index count) {
        constexpr Index lanes = lanes_for<Sum, Sum>;
        using Domain = simd::PackDomain<lanes>;
        for (Index at = 0; at < count; at += lanes)
            Domain::store(states + at * Index{sizeof(Sum)}, Domain::literal(std::get<0>(R::identity())));
    }

    static void halve(std::byte* states, Index kept) {
        for (Index at = 0; at < kept * Index{sizeof(Sum)}; at += Index{simd::split_bytes}) {
            std::array<std::byte, 2 * simd::split_bytes> planes;
            simd::split_block<sizeof(Sum)>(planes.data(), simd::split_bytes, states + 2 * at,
                                           std::make_index_sequence<2>());
            std::memcpy(states + at, planes.data(), simd::split_bytes);
        }
    }

    struct Reader {
        static constexpr Index lanes = local::max(lanes_for<Sum, Result>, lanes_for<std::int32_t, Result>);
        using domain = simd::PackDomain<lanes>;

        const std::byte* states;
        WindowCounts held;
        WindowCounts divisors;
        Index at = 0;

        template <class V>
        [[nodiscard]] WEFT_INLINE simd::Pack<V, lanes> input(std::size_t port) const {
            if constexpr (std::same_as<V, std::int32_t>) {
                const WindowCounts& counts = port == 1 ? held : divisors;
                if (port != 0)
                    return primitive<Op::multiply, V>(domain::template load<V>(counts.columns + 4 * at), counts.row);
            }
            return domain::template load<V>(states + at * Index{sizeof(V)});
        }

        static constexpr int next_slot() { return -1; }
    };

    [[gnu::flatten]] static void finish(const void* formula, const std::byte* states, WindowCounts held,
                                        WindowCounts divisors, std::byte* results, Index count) {
        const Finish local = *static_cast<const Finish*>(formula);
        std::array<std::byte, Reader::lanes * sizeof(Result)> spare;
        for (Reader reader{states, held, divisors}; reader.at < count; reader.at += Reader::lanes) {
            std::byte* const to = results + reader.at * Index{sizeof(Result)};
            const bool is_whole = reader.at + Reader::lanes <= count;
            Reader::domain::store(is_whole ? to : spare.data(), local.template evaluate<0>(reader));
            if (!is_whole)
                std::memcpy(to, spare.data(), static_cast<std::size_t>(count - reader.at) * sizeof(Result));
        }
    }

public:
    static constexpr WindowKernel kernel{sizeof(T),         sizeof(Sum), sizeof(Result), &fold<T, true>,
                                         &fold<Sum, false>, &fill,       &halve,         &finish};
};

} // namespace cpu
} // namespace WEFT_ABI
} // namespace weft::detail
