#pragma once

// The micro-kernels of GEMM, compiled once for each type of word. A word is what one lane multiplies (words.hpp).
//
// The left operand is never packed. Each of its rows is a pointer, and its words lie in a few runs at offsets that all
// rows share, so the patches of an image are rows too. The right operand comes as panels: for each step along K, the
// words of up to `panel_vectors` registers, side by side.

#include <weft/core/config.hpp>
#include <weft/core/shape.hpp>
#include <weft/cpu/kernel/plane.hpp>
#include <weft/cpu/map/mover.hpp>
#include <weft/cpu/product/register_epilogue.hpp>
#include <weft/cpu/product/steps.hpp>
#include <weft/cpu/runtime/prefetch.hpp>
#include <weft/cpu/simd/multiply_add.hpp>
#include <weft/cpu/simd/vector.hpp>

#include <array>
#include <cstddef>
#include <cstdint>
#include <utility>

namespace weft::detail {
inline namespace WEFT_ABI {
namespace cpu {

inline constexpr Index strip_rows = 6;
inline constexpr Index panel_vectors = simd::register_count / 8;
inline constexpr Index vector_bytes = simd::register_bytes;
inline constexpr Index panel_bytes = panel_vectors * vector_bytes;

/// Where the words of each row are, in bytes from its start. There is at least one run.
struct Runs {
    const Index* offsets;
    Index count;
    Index shift;  ///< added to every offset
    Index length; ///< in words

    static Runs one(Index length) {
        static constexpr Index no_offset = 0;
        return {&no_offset, 1, 0, length};
    }
};

/// A few rows times one panel.
struct Strip {
    const std::byte* const* rows;
    Runs runs;
    const RegisterEpilogue* epilogue;
    TilePlace place{};
    Lookahead::Stream lookahead{}; ///< what a later strip reads
    const std::byte* panel = nullptr;
    Index panel_step = 0;
    Index run_of_rows = 0; ///< if it is more than `strip_rows`, the kernel goes on down so many rows, in whole strips
};

/// The tile whose first row is `below` rows down from the strip's. What only the outer loops need is read from memory
/// each time, so that the inner one has registers.
template <class Words, std::size_t Rows, std::size_t Vectors, class Right>
WEFT_INLINE void multiply_tile(Strip* strip, Index below) {
    using Word = typename Words::Word;
    using V = simd::Vector<Word>;
    using Steps = decltype(choose_steps<Words, Rows, Vectors, Right>());
    constexpr std::ptrdiff_t size = sizeof(Word);
    __asm__ volatile("" : "+r"(strip));
    // With a small K, a kernel would end before its own tile came from memory, so each prefetches the tile below.
    fetch_tile<Rows, Vectors, simd::lane_count<V>>(*strip->epilogue, strip->place.row + below + strip_rows,
                                                   strip->place.column);
    V sums[Steps::sum_count]; // NOLINT(*-avoid-c-arrays): lightly optimised builds keep a std::array in memory
#pragma GCC unroll 32
    for (V& sum : sums)
        sum = V{};
    const std::byte* rows[Rows]; // NOLINT(*-avoid-c-arrays)
#pragma GCC unroll 8
    for (std::size_t row = 0; row < Rows; ++row)
        rows[row] = (strip->rows + below)[row];
    const std::byte* panel = strip->panel;
    const std::ptrdiff_t panel_step = static_cast<std::ptrdiff_t>(strip->panel_step);
    Lookahead::Stream lookahead = strip->lookahead;
    lookahead.step *= Steps::together / steps_per_fetch;
    const Index* offset = strip->runs.offsets;
    do {
        std::ptrdiff_t at = static_cast<std::ptrdiff_t>(*offset + strip->runs.shift);
        const std::ptrdiff_t whole = at + static_cast<std::ptrdiff_t>(strip->runs.length & -Steps::together) * size;
        for (; at != whole; at += Steps::together * size) {
            prefetch(lookahead.address += lookahead.step);
            __asm__("" : "+r"(lookahead.address), "+r"(panel)); // or GCC derives both from `at`, with more registers
            Steps::many(sums, rows, at, panel, panel_step);
        }
        __asm__("" : "+r"(strip));
        for (Index rest = strip->runs.length & (Steps::together - 1); rest > 0; --rest, at += size)
            Steps::one(sums, rows, at, panel, panel_step);
    } while (++offset != strip->runs.offsets + strip->runs.count);
    strip->lookahead.address = lookahead.address;
    Steps::finish(sums);
    TilePlace place = strip->place;
    place.row += below;
    store_tile<Rows, Vectors>(sums, *strip->epilogue, place);
}

template <class Words, std::size_t Rows, std::size_t Vectors, class Right = StoredWords<Words>>
[[gnu::noinline, gnu::flatten]] void multiply_strip(Strip& strip) {
    Index below = 0;
    do
        multiply_tile<Words, Rows, Vectors, Right>(&strip, below);
    while (Rows == strip_rows && (below += strip_rows) < strip.run_of_rows);
}

/// One row times columns that are contiguous along K, `pitch` bytes apart. It writes a multiple of four sums.
template <class Words, class Right = StoredWords<Words>>
[[gnu::noinline, gnu::flatten]] void multiply_dots(const std::byte* row, const std::byte* first, Index pitch,
                                                   Index columns, Index length, std::byte* to, bool adds) {
    using Word = typename Words::Word;
    using V = simd::Vector<Word>;
    using Mask = simd::Vector<signed_t<sizeof(Word)>>;
    constexpr Index size = sizeof(Word);
    constexpr Index lanes = simd::lane_count<V>;
    const Index whole = length / lanes * lanes;
    const Index last = length - lanes;
    // The last register overlaps the one before, and drops the lanes that were counted there.
    Mask is_new{};
    for (std::size_t lane = 0; lane < simd::lane_count<V>; ++lane)
        is_new[lane] = last + static_cast<Index>(lane) >= whole ? -1 : 0;
    const auto tail = [&](const V& words) { return simd::bits_as<Word>(reinterpret_cast<Mask>(words) & is_new); };
    for (Index column = 0; column < columns; column += 4) {
        const std::byte* right[4]; // NOLINT(*-avoid-c-arrays)
        V sums[4];                 // NOLINT(*-avoid-c-arrays)
#pragma GCC unroll 4
        for (Index i = 0; i < 4; ++i) {
            right[i] = first + (column + i < columns ? column + i : column) * pitch;
            sums[i] = Words::multiply_add(tail(simd::load<V>(row + last * size)),
                                          tail(Right::load_words(right[i] + last * Right::size)), V{});
        }
        for (Index at = 0; at < whole; at += lanes) {
            const V left = simd::load<V>(row + at * size);
#pragma GCC unroll 4
            for (Index i = 0; i < 4; ++i)
                sums[i] = Words::multiply_add(left, Right::load_words(right[i] + at * Right::size), sums[i]);
        }
#pragma GCC unroll 4
        for (Index i = 0; i < 4; ++i) {
            std::byte* const sum = to + (column + i) * size;
            V before{};
            before[0] = adds ? simd::load<Word>(sum) : Word{};
            simd::store(sum, simd::apply<Op::add>(simd::sum_lanes(sums[i]), before)[0]);
        }
    }
}

/// The code for one type of word. Everything else about products is compiled once for all types.
struct Multiplier {
    using StripKernels = std::array<void (*)(Strip&), panel_vectors>;

    Index size;
    Index lanes;
    std::array<StripKernels, 4> strips; ///< for 1, 2, 4 and 6 rows, and each number of vectors
    void (*dots)(const std::byte* row, const std::byte* first, Index pitch, Index columns, Index length, std::byte* to,
                 bool adds);
    void (*copy_plane)(std::byte* to, const std::byte* from, Span rows, Span columns);
    void (*widen)(std::byte* to, const std::byte* from, Index vectors) = nullptr; ///< for narrow weights

    [[nodiscard]] Index panel_columns() const { return lanes * panel_vectors; }
};

template <class Words, std::size_t Rows, std::size_t... V>
consteval Multiplier::StripKernels strip_kernels(std::index_sequence<V...> /*vectors*/) {
    return {&multiply_strip<Words, Rows, V + 1>...};
}

template <class Words, class Vectors = std::make_index_sequence<panel_vectors>>
inline constexpr Multiplier multiplier{sizeof(typename Words::Word),
                                       vector_bytes / sizeof(typename Words::Word),
                                       {strip_kernels<Words, 1>(Vectors()), strip_kernels<Words, 2>(Vectors()),
                                        strip_kernels<Words, 4>(Vectors()), strip_kernels<Words, 6>(Vectors())},
                                       &multiply_dots<Words>,
                                       &copy_plane<sizeof(typename Words::Word)>};

/// The panels of some columns. The last may be narrower, and lie elsewhere.
struct Panels {
    const std::byte* first;
    Index pitch; ///< from one to the next
    Index step;  ///< from one step along K to the next
    const std::byte* last;
    Index last_step;
    Index vectors;                               ///< in all
    simd::LaneMask last_lanes = simd::all_lanes; ///< of the last vector, those whose sums are stored

    /// Packed one after the other, with `bytes` for each vector.
    static Panels packed(const std::byte* first, Index k_size, Index vectors, Index bytes = vector_bytes) {
        const Index before = (vectors - 1) / panel_vectors;
        return {first,
                k_size * panel_vectors * bytes,
                panel_vectors * bytes,
                first + before * k_size * panel_vectors * bytes,
                (vectors - before * panel_vectors) * bytes,
                vectors};
    }
};

/// Multiplies up to `strip_rows` rows by all the panels. After an odd number above 1, the last pointer is repeated.
inline void multiply_panels(const Multiplier& code, Strip& strip, const Panels& panels) {
    const Index rows = strip.place.rows;
    const Multiplier::StripKernels& kernels = code.strips[static_cast<std::size_t>(rows == 1 ? 0 : (rows + 1) / 2)];
    strip.panel = panels.first;
    strip.panel_step = panels.step;
    strip.place.column = 0;
    strip.place.lanes = simd::all_lanes;
    Index vectors = panels.vectors;
    for (; vectors > panel_vectors; vectors -= panel_vectors) {
        kernels.back()(strip);
        strip.panel += panels.pitch;
        strip.place.column += code.panel_columns();
    }
    strip.panel = panels.last;
    strip.panel_step = panels.last_step;
    strip.place.lanes = panels.last_lanes;
    kernels[static_cast<std::size_t>(vectors - 1)](strip);
}

/// A prefetch stream for `bytes` from `address` on, paced to last while `rows` rows are multiplied by `vectors` over
/// `k_size` steps.
inline Lookahead::Stream fetch_during(const std::byte* address, Index bytes, Index rows, Index vectors, Index k_size) {
    const Index steps = divide_up(rows, strip_rows) * divide_up(vectors, panel_vectors) * k_size / steps_per_fetch + 1;
    const Index step = divide_up(bytes, steps);
    return {reinterpret_cast<std::uintptr_t>(address), static_cast<std::uintptr_t>(step < 64 ? step : 64)};
}

} // namespace cpu
} // namespace WEFT_ABI
} // namespace weft::detail
