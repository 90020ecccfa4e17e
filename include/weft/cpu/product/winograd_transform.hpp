#pragma once

// The three transforms of a Winograd form, along one axis, with channels along the registers.

#include <weft/core/config.hpp>
#include <weft/core/shape.hpp>
#include <weft/cpu/product/micro_kernel.hpp>
#include <weft/cpu/simd/multiply_add.hpp>
#include <weft/expr/product/winograd.hpp>

#include <cstddef>
#include <cstdint>
#include <utility>

namespace weft::detail {
inline namespace WEFT_ABI {
namespace cpu {

/// Where a transform reads or writes: the terms of a line are `step` bytes apart, and the lines `pitch`.
template <class Byte>
struct TermLines {
    Byte* address;
    Index step;
    Index pitch;
};

using Transform = void (*)(TermLines<std::byte> to, TermLines<const std::byte> from, Index lines, Index bytes);

template <std::size_t Tile, std::size_t Taps>
class WinogradAxis {
    static constexpr WinogradForm form{Tile, Taps};
    static constexpr std::size_t span = form.span;
    using V = simd::Vector<float>;
    using Terms = V[span]; // NOLINT(*-avoid-c-arrays): lightly optimised builds keep a std::array in memory

    enum class Kind : std::uint8_t { input, filter, output };

    template <Kind kind>
    static constexpr WinogradForm::Matrix matrix = kind == Kind::input    ? form.input
                                                   : kind == Kind::filter ? form.filter
                                                                          : form.output;

    /// A row of a matrix times the terms `First`, `First + Step` and so on, added to `sum` if `HasSum`.
    template <Kind kind, std::size_t Row, std::size_t First, std::size_t Step, bool HasSum = false>
    WEFT_INLINE static V combine(const Terms& terms, V sum = V{}) {
        if constexpr (First >= span) {
            return sum;
        } else {
            constexpr float factor = static_cast<float>(matrix<kind>[Row][First]);
            if constexpr (factor == 1)
                sum = HasSum ? sum + terms[First] : terms[First];
            else if constexpr (factor == -1 && HasSum)
                sum = sum - terms[First];
            else if constexpr (factor != 0 && HasSum)
                sum = simd::PlainWords<float>::multiply_add(simd::splat(factor), terms[First], sum);
            else if constexpr (factor != 0)
                sum = unfused(simd::splat(factor) * terms[First]);
            return combine < kind, Row, First + Step, Step, HasSum || factor != 0 > (terms, sum);
        }
    }

    // Points come in pairs p and -p, at places 1 and 2, 3 and 4, and 5 and 6. The two share their even and odd powers.

    template <Kind kind, std::size_t Row>
    WEFT_INLINE static void spread(const Terms& terms, std::byte* to, Index step) {
        constexpr Index row = Row;
        if constexpr (Row == 0 || Row + 1 == span) {
            simd::store(to + row * step, combine<kind, Row, 0, 1>(terms));
        } else if constexpr (Row % 2 == 1) {
            const V even = combine<kind, Row, 0, 2>(terms);
            const V odd = combine<kind, Row, 1, 2>(terms);
            simd::store(to + row * step, even + odd);
            simd::store(to + (row + 1) * step, even - odd);
        }
    }

    /// An even power takes the sum of each pair, and an odd one the difference.
    template <std::size_t Row, std::size_t... I>
    WEFT_INLINE static void gather(const Terms& terms, std::byte* to, Index step, std::index_sequence<I...> /*terms*/) {
        if constexpr (Row < Tile) {
            const Terms paired{(I == 0 || I + 1 == span ? terms[I]
                                : Row % 2 == 0          ? terms[I] + terms[(I + 1) % span]
                                                        : terms[I] - terms[(I + 1) % span])...};
            constexpr bool has_first = Row == 0;
            simd::store(to + Index{Row} * step, combine<Kind::output, Row, 1, 2, has_first>(paired, terms[0]));
        }
    }

    template <Kind kind, std::size_t... I>
    WEFT_INLINE static void apply(std::byte* to, Index to_step, const std::byte* from, Index from_step,
                                  std::index_sequence<I...> places) {
        const Terms terms{(kind != Kind::filter || I < Taps ? simd::load<V>(from + Index{I} * from_step) : V{})...};
        if constexpr (kind == Kind::output)
            (gather<I>(terms, to, to_step, places), ...);
        else
            (spread<kind, I>(terms, to, to_step), ...);
    }

    template <Kind kind>
    [[gnu::noinline, gnu::flatten]] static void transform(TermLines<std::byte> to, TermLines<const std::byte> from,
                                                          Index lines, Index bytes) {
        for (Index line = 0; line < lines; ++line) {
            for (Index at = 0; at < bytes; at += vector_bytes)
                apply<kind>(to.address + line * to.pitch + at, to.step, from.address + line * from.pitch + at,
                            from.step, std::make_index_sequence<span>());
        }
    }

public:
    static constexpr Transform input = &transform<Kind::input>;
    static constexpr Transform filter = &transform<Kind::filter>;
    static constexpr Transform output = &transform<Kind::output>;
};

struct AxisTransforms {
    Index tile;
    Index taps;
    Transform input;
    Transform filter;
    Transform output;

    [[nodiscard]] Index span() const { return tile + taps - 1; }
};

template <std::size_t Tile, std::size_t Taps>
inline constexpr AxisTransforms axis_transforms{Tile, Taps, WinogradAxis<Tile, Taps>::input,
                                                WinogradAxis<Tile, Taps>::filter, WinogradAxis<Tile, Taps>::output};

/// A template, so that only a file with a convolution compiles the transforms.
template <std::size_t Short = 2, std::size_t Long = 4>
const AxisTransforms& transforms_for(Index taps, Index wanted_tile) {
    const bool is_long = winograd_tile(taps, wanted_tile) == Long;
    return taps == 1   ? axis_transforms<Short / 2, 1>
           : taps == 3 ? (is_long ? axis_transforms<Long, 3> : axis_transforms<Short, 3>)
           : taps == 5 ? (is_long ? axis_transforms<Long, 5> : axis_transforms<Short, 5>)
                       : axis_transforms<Short, 7>;
}

} // namespace cpu
} // namespace WEFT_ABI
} // namespace weft::detail
