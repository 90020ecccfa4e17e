#pragma once

// The pixels around one tracked point. They are copied into short, adjacent rows of `int16`, so that every later loop
// runs over one flat array in the first-level cache and fills its registers whatever the window's width.

#include <weft/core/border.hpp>
#include <weft/core/config.hpp>
#include <weft/core/local.hpp>
#include <weft/core/source.hpp>
#include <weft/cpu/simd/pair_products.hpp>
#include <weft/cpu/simd/vector.hpp>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>

namespace weft::detail {
inline namespace WEFT_ABI {
namespace cpu {

using Shorts = simd::Vector<std::int16_t>;

WEFT_INLINE Shorts load_shorts(const std::int16_t* from) {
    return simd::load<Shorts>(reinterpret_cast<const std::byte*>(from));
}

WEFT_INLINE void store_shorts(std::int16_t* to, Shorts values) {
    simd::store(reinterpret_cast<std::byte*>(to), values);
}

/// Samples a patch at a fraction of a pixel, with weights that sum to 2^14.
class PatchSampler {
public:
    WEFT_INLINE PatchSampler(float a, float b, Index pitch) : pitch_(pitch) {
        const auto weight = [](float x, float y) { return static_cast<std::int32_t>(local::rint(x * y * 16384)); };
        const std::int32_t first = weight(1 - a, 1 - b);
        const std::int32_t right = weight(a, 1 - b);
        const std::int32_t below = weight(1 - a, b);
        upper_ = simd::make_pairs(simd::splat(first), simd::splat(right));
        lower_ = simd::make_pairs(simd::splat(below), simd::splat(16384 - first - right - below));
    }

    /// A register of samples, each rounded to `Shift` fewer bits.
    template <int Shift>
    [[nodiscard]] WEFT_INLINE Shorts at(const std::int16_t* first) const {
        return simd::make_pairs(every_other<Shift>(first), every_other<Shift>(first + 1));
    }

private:
    template <int Shift>
    [[nodiscard]] WEFT_INLINE simd::Vector<std::int32_t> every_other(const std::int16_t* first) const {
        return (simd::pair_products(load_shorts(first), upper_) +
                simd::pair_products(load_shorts(first + pitch_), lower_) + (1 << (Shift - 1))) >>
               Shift;
    }

    Index pitch_;
    Shorts upper_;
    Shorts lower_;
};

/// Exact sums of the products of intensities and gradients.
template <std::size_t Count, class Terms>
WEFT_INLINE std::array<std::int64_t, Count> sum_products(Index size, const Terms& terms) {
    constexpr Index lanes = simd::lane_count<Shorts>;
    constexpr Index run = 32 * lanes; // 64 products of at most 8161 and 4081 fit in 32 bits
    std::array<simd::Vector<std::int64_t>, Count> wide{};
    for (Index start = 0; start < size; start += run) {
        std::array<simd::Vector<std::int32_t>, Count> sums{};
        for (Index at = start; at < local::min(start + run, size); at += lanes)
            terms(at, sums);
#pragma GCC unroll 3
        for (std::size_t i = 0; i < Count; ++i)
            wide[i] += simd::widen<std::int64_t, 0>(sums[i]) + simd::widen<std::int64_t, 1>(sums[i]);
    }
    std::array<std::int64_t, Count> totals{};
#pragma GCC unroll 3
    for (std::size_t i = 0; i < Count; ++i) {
#pragma GCC unroll 8
        for (Index lane = 0; lane < lanes / 4; ++lane)
            totals[i] += wide[i][lane];
    }
    return totals;
}

/// A contiguous `uint8` image that continues by a border rule.
struct BorderedImage {
    const std::uint8_t* pixels;
    Index height;
    Index width;
    BorderMode mode;
    std::int16_t constant;

    BorderedImage(const Source& image, const BorderRule& border)
        : pixels(reinterpret_cast<const std::uint8_t*>(image.host_address())), height(image.shape()[0]),
          width(image.shape()[1]), mode(border.mode), constant(static_cast<std::int16_t>(border.value.rounded())) {}

    [[nodiscard]] bool holds(Index y, Index x) const { return y >= 0 && y < height && x >= 0 && x < width; }

    /// Copies a square. It may write up to a register past the end of each row.
    void copy_square(std::int16_t* to, Index pitch, Index top, Index left, Index side) const {
        constexpr Index lanes = simd::lane_count<Shorts>;
        const Index span = round_up(side, lanes);
        const Index first = local::clamp<Index>(-left, 0, side);
        const Index end = local::clamp<Index>(width - left, first, side);
        for (Index y = top; y < top + side; ++y, to += pitch) {
            const Index row = resolve_border(mode, y, height);
            if (mode == BorderMode::constant && row != y) {
                std::fill_n(to, side, constant);
                continue;
            }
            const Index start = row * width + left;
            const bool can_load = start >= 0 && start + span <= height * width;
            for (Index x = 0; can_load && x < span; x += lanes)
                store_shorts(to + x,
                             simd::load_widened<std::int16_t, std::uint8_t>(
                                 reinterpret_cast<const std::byte*>(pixels + start + x), simd::lane_indices<Shorts>()));
            if (can_load && first == 0 && end == side)
                continue;
            copy_each(to, row, left, {0, can_load ? first : end});
            copy_each(to, row, left, {end, side});
        }
    }

private:
    void copy_each(std::int16_t* to, Index row, Index left, Interval part) const {
        for (Index x = part.begin; x < part.end; ++x) {
            const Index column = resolve_border(mode, left + x, width);
            const bool is_constant = mode == BorderMode::constant && column != left + x;
            to[x] = is_constant ? constant : std::int16_t{pixels[row * width + column]};
        }
    }
};

} // namespace cpu
} // namespace WEFT_ABI
} // namespace weft::detail
