#pragma once

// The inner loops of depthwise convolution: a few pixels of a few lines, with channels along the registers.

#include <weft/core/config.hpp>
#include <weft/core/local.hpp>
#include <weft/core/shape.hpp>
#include <weft/cpu/product/micro_kernel.hpp>
#include <weft/cpu/product/register_epilogue.hpp>
#include <weft/cpu/runtime/prefetch.hpp>
#include <weft/cpu/simd/multiply_add.hpp>

#include <array>
#include <cstddef>
#include <cstdint>
#include <utility>

namespace weft::detail {
inline namespace WEFT_ABI {
namespace cpu {

/// The arguments of one call of a depthwise kernel. Distances are in bytes.
struct DepthwiseRun {
    struct Taps {
        Index count;
        Index image_step;
        Index weights_step;
    };

    const std::byte* image; ///< at the first tap of the first pixel that is not padding
    const std::byte* weights;
    Index pixel_step;
    Taps down;
    Taps across;
    Index last_vector; ///< of a pixel. It may overlap the one before.
    Index line_step;   ///< from the windows of one line of outputs to those of the next
    Index width;       ///< of the outputs
    const RegisterEpilogue* epilogue;
    Index row = 0;           ///< of the first pixel, in the epilogue
    Index lines = 1;         ///< of outputs, whose windows have the same taps
    Index fetched_lines = 0; ///< of the last in each window, which the line above has not read
    Index padded_first = 0;  ///< for adjacent taps: how many places of padding the first window starts with
    Index padded_last = 0;
    simd::LaneMask last_lanes = simd::all_lanes; ///< of the last vector, those that are stored
};

using DepthwiseKernel = void (*)(DepthwiseRun& run);

WEFT_INLINE void fetch_next_pixels(const std::byte* image, Index span, Index step) {
    for (Index at = span + step; at <= 2 * span && step > 0; at += step)
        prefetch(reinterpret_cast<std::uintptr_t>(image) + static_cast<std::uintptr_t>(at));
}

/// Calls `add_line(sums, image, weights)` for each vector of channels, line of outputs and line of the window.
template <class T, std::size_t Pixels, class AddLine>
WEFT_INLINE void sum_window_lines(DepthwiseRun& run, const AddLine& add_line) {
    using V = simd::Vector<T>;
    constexpr Index size = sizeof(T);
    for (Index at = 0;; at = local::min(at + vector_bytes, run.last_vector)) {
        for (Index line = 0; line < run.lines; ++line) {
            const TilePlace place{run.row + line * run.width, at / size, Pixels,
                                  at == run.last_vector ? run.last_lanes : simd::all_lanes};
            // Channels are the outer loop, which hardware does not predict, so this prefetches for the next pixels'
            // call.
            fetch_tile<Pixels, 1, simd::lane_count<V>>(*run.epilogue, place.row + Index{Pixels}, place.column);
            V sums[Pixels]; // NOLINT(*-avoid-c-arrays): lightly optimised builds keep a std::array in memory
#pragma GCC unroll 8
            for (V& sum : sums)
                sum = V{};
            const std::byte* image = run.image + at + line * run.line_step;
            const std::byte* weights = run.weights + at;
            for (Index y = run.down.count; y > 0; --y, image += run.down.image_step, weights += run.down.weights_step) {
                if (y <= run.fetched_lines)
                    fetch_next_pixels(image, Index{Pixels} * run.pixel_step, run.across.image_step);
                add_line(sums, image, weights);
            }
            store_tile<Pixels, 1>(sums, *run.epilogue, place);
        }
        if (at == run.last_vector)
            break;
    }
}

/// For pixels whose windows have the same taps, however many.
template <class Words, std::size_t Pixels>
[[gnu::noinline, gnu::flatten]] void slide_any_window(DepthwiseRun& run) {
    using T = typename Words::Word;
    using V = simd::Vector<T>;
    const DepthwiseRun::Taps across = run.across;
    const Index pixel_step = run.pixel_step;
    sum_window_lines<T, Pixels>(run, [&](V* sums, const std::byte* image, const std::byte* weights) {
        for (Index x = 0; x < across.count; ++x) {
            const V weight = simd::load<V>(weights + x * across.weights_step);
            const std::byte* const first = image + x * across.image_step;
#pragma GCC unroll 8
            for (std::size_t pixel = 0; pixel < Pixels; ++pixel)
                sums[pixel] = Words::multiply_add(simd::load<V>(first + static_cast<Index>(pixel) * pixel_step), weight,
                                                  sums[pixel]);
        }
    });
}

/// Adds the pixel at one place of a line to the sums of the windows that it is in.
template <class T, std::size_t Taps, std::size_t Pixels, std::size_t Stride, class V>
WEFT_INLINE void add_to_windows(V* sums, const V& pixel, std::size_t place, const V* taps) {
#pragma GCC unroll 5
    for (std::size_t tap = 0; tap < Taps; ++tap) {
        const std::size_t window = (place - tap) / Stride;
        if (tap <= place && (place - tap) % Stride == 0 && window < Pixels)
            sums[window] = simd::PlainWords<T>::multiply_add(pixel, taps[tap], sums[window]);
    }
}

/// For adjacent taps. Each pixel of the image is loaded once, for all the windows that it is in.
template <class T, std::size_t Taps, std::size_t Pixels, std::size_t Stride>
[[gnu::noinline, gnu::flatten]] void slide_adjacent_taps(DepthwiseRun& run) {
    using V = simd::Vector<T>;
    constexpr std::size_t last = (Pixels - 1) * Stride + Taps - 1;
    const DepthwiseRun::Taps across = run.across;
    const std::size_t padded_first = static_cast<std::size_t>(run.padded_first);
    const std::size_t padded_last = static_cast<std::size_t>(run.padded_last);
    sum_window_lines<T, Pixels>(run, [&](V* sums, const std::byte* image, const std::byte* weights) {
        V taps[Taps]; // NOLINT(*-c-arrays)
#pragma GCC unroll 5
        for (std::size_t tap = 0; tap < Taps; ++tap)
            taps[tap] = simd::load<V>(weights + static_cast<Index>(tap) * across.weights_step);
#pragma GCC unroll 32
        for (std::size_t place = 0; place <= last; ++place) {
            if ((place < Taps / 2 && place < padded_first) || (last - place < Taps / 2 && last - place < padded_last))
                continue;
            V pixel = simd::load<V>(image);
            simd::keep_in_register(pixel);
            image += across.image_step;
            __asm__("" : "+r"(image)); // GCC would keep an address for each place, and run out of registers
            add_to_windows<T, Taps, Pixels, Stride>(sums, pixel, place, taps);
        }
    });
}

/// The tile of `slide_square`: it fits 32 registers with the weights, and divides the widths of most networks.
inline constexpr Index square_pixels = 7;
inline constexpr Index square_lines = 2;

/// For the commonest layer: a window of 3 x 3 whose lines are all inside the image, and an epilogue that adds at most
/// a bias. The weights stay in registers, and each pixel is loaded once for two lines. It sums in the same order as
/// `slide_adjacent_taps`.
template <std::size_t Stride>
[[gnu::noinline, gnu::flatten]] void slide_square(DepthwiseRun& run) {
    using V = simd::Vector<float>;
    constexpr std::size_t pixels = square_pixels;
    constexpr std::size_t last = (pixels - 1) * Stride + 2;
    const RegisterEpilogue& epilogue = *run.epilogue;
    const Index step = run.across.image_step;
    const Index pitch = epilogue.to.pitch;
    const bool is_first_padded = run.padded_first != 0;
    const bool is_last_padded = run.padded_last != 0;
    const V low = simd::splat(epilogue.bounds.low);
    const V high = simd::splat(epilogue.bounds.high);
    for (Index at = 0;; at = local::min(at + vector_bytes, run.last_vector)) {
        V taps[9]; // NOLINT(*-avoid-c-arrays): lightly optimised builds keep a std::array in memory
#pragma GCC unroll 9
        for (Index tap = 0; tap < 9; ++tap)
            taps[tap] = simd::load<V>(run.weights + at + tap * run.across.weights_step);
        // Adding -0 changes nothing.
        const V bias =
            epilogue.addends.count != 0 ? simd::load<V>(epilogue.addends.planes[0].address + at) : simd::splat(-0.0F);
        for (Index line = 0; line < run.lines; line += square_lines) {
            for (Index y = line; y < line + square_lines; ++y)
                fetch_tile<pixels, 1, simd::lane_count<V>>(epilogue, run.row + y * run.width + square_pixels, at / 4);
            V sums[square_lines * pixels]; // NOLINT(*-avoid-c-arrays)
#pragma GCC unroll 16
            for (V& sum : sums)
                sum = V{};
            const std::byte* first = run.image + at + line * run.line_step;
#pragma GCC unroll 5
            for (std::size_t y = 0; y < Stride + 3; ++y, first += run.down.image_step) {
                const std::byte* image = first;
#pragma GCC unroll 16
                for (std::size_t place = 0; place <= last; ++place) {
                    if ((place == 0 && is_first_padded) || (place == last && is_last_padded))
                        continue;
                    V pixel = simd::load<V>(image);
                    simd::keep_in_register(pixel);
                    image += step;
                    __asm__("" : "+r"(image));
                    if (y < 3)
                        add_to_windows<float, 3, pixels, Stride>(sums, pixel, place, taps + 3 * y);
                    if (y >= Stride)
                        add_to_windows<float, 3, pixels, Stride>(sums + pixels, pixel, place, taps + 3 * (y - Stride));
                }
            }
            std::byte* to = nullptr;
#pragma GCC unroll 16
            for (Index i = 0; i < square_lines * square_pixels; ++i, to += pitch) {
                if (i % square_pixels == 0)
                    to = epilogue.to.address + (run.row + (line + i / square_pixels) * run.width) * pitch + at;
                const V sum = simd::apply<Op::add>(sums[i], bias);
                simd::store(to, simd::apply<Op::minimum>(simd::apply<Op::maximum>(sum, low), high));
                __asm__("" : "+r"(to));
            }
        }
        if (at == run.last_vector)
            break;
    }
}

/// For 1 to 8 pixels.
using DepthwiseKernels = std::array<DepthwiseKernel, 8>;

template <class T, std::size_t Taps, std::size_t Stride, std::size_t... I>
consteval DepthwiseKernels adjacent_tap_kernels(std::index_sequence<I...> /*counts*/) {
    return {&slide_adjacent_taps<T, Taps, I + 1, Stride>...};
}

template <class Words, std::size_t... I>
consteval DepthwiseKernels any_window_kernels(std::index_sequence<I...> /*counts*/) {
    return {&slide_any_window<Words, I + 1>...};
}

/// How many of the remaining pixels of a line the next call takes, so that no call gets only a few.
inline Index pixels_to_take(Index remaining) {
    return remaining >= 16 ? 8 : remaining > 8 ? remaining / 2 : remaining;
}

} // namespace cpu
} // namespace WEFT_ABI
} // namespace weft::detail
