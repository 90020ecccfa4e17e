#pragma once

// Convolution with one input channel in each group. Channels lie along the registers, and the images are read in place:
// near a border the window just has fewer taps.

#include <weft/core/config.hpp>
#include <weft/core/local.hpp>
#include <weft/core/source.hpp>
#include <weft/cpu/product/blocks.hpp>
#include <weft/cpu/product/depthwise_kernel.hpp>
#include <weft/cpu/product/epilogue.hpp>
#include <weft/cpu/product/packer.hpp>
#include <weft/cpu/product/words.hpp>
#include <weft/expr/product/convolution.hpp>

#include <algorithm>
#include <array>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <utility>

namespace weft::detail {
inline namespace WEFT_ABI {
namespace cpu {

/// With many outputs for each input, a group is faster as a GEMM.
inline bool suits_depthwise(const ConvolutionNode& node) {
    const Index lanes = vector_bytes / static_cast<Index>(size_of(node.type));
    return node.groups > 1 && node.inputs[1].shape()[1] == 1 && node.algorithm != ConvAlgorithm::gemm &&
           2 * node.shape[3] <= node.groups * local::max<Index>(lanes, 4);
}

/// A copy of images in which each input channel is repeated for its outputs, followed by room for a register.
template <std::size_t Size>
WEFT_PLANNING Source repeat_channels(const ConvolutionNode& node, const Source& images) {
    const Shape& shape = images.shape();
    const Shape& strides = images.layout.strides();
    const Shape repeated{shape[0], shape[1], shape[2], shape[3], node.shape[3] / shape[3]};
    check_shape(node.name, repeated);
    const Source memory = allocate<Cpu>(node.name, images.type, {element_count(repeated) + vector_bytes});
    const Source spread{images.origin,
                        {repeated, {strides[0], strides[1], strides[2], strides[3], 0}, images.layout.offset()},
                        images.type};
    execute_one<Cpu, false, Size>(nullptr, {&spread, 1}, {memory.origin, Layout(repeated), memory.type});
    return {memory.origin, Layout({shape[0], shape[1], shape[2], node.shape[3]}), memory.type};
}

/// Calls `body(lines, scratch)` for shares of the lines of a convolution's result.
template <class Body>
void share_lines(const ConvolutionNode& node, int threads, Index scratch_bytes, const Body& body) {
    const Index lines = node.shape[0] * node.shape[1];
    const HostBuffer scratch(static_cast<std::size_t>(threads * scratch_bytes));
    const Index tasks = threads == 1 ? 1 : threads * local::clamp<Index>(lines / threads / 3, 1, tasks_per_thread);
    parallel_for(tasks, threads, [&](Index task, int slot) {
        body(share_of(lines, task, tasks), scratch.data() + slot * scratch_bytes);
    });
}

template <class Word>
class Depthwise {
public:
    WEFT_PLANNING Depthwise(const ConvolutionNode& node, const Source& /*images*/, const Source& /*weights*/,
                            const Epilogue& epilogue)
        : node_(&node), channels_(node.shape[3]), pitch_(round_up(channels_, lanes) * size),
          chunk_(round_up(divide_up(saves_memory ? 1024 : 8192, pitch_), 8)), threads_(threads_for_steps(steps())),
          epilogue_runner_(epilogue, movers_for<all_sizes>, channels_, channels_, scratch_),
          sums_(scratch_.reserve((chunk_ + 8) * pitch_ + EpilogueRunner::slack)) {}

    [[nodiscard]] PassReport report() const { return product_report("depthwise", threads_, scratch_.size()); }

    void run(const Source& given_images, const Source& given_weights) const {
        const Source weights = packed(given_weights);
        const Source images = is_readable(given_images) ? given_images : repeat_channels<size>(*node_, given_images);
        share_lines(*node_, threads_, scratch_.size(), [&](Interval lines, std::byte* scratch) {
            run_band(images, weights.host_address(), {lines, {0, channels_}}, scratch);
        });
    }

    [[nodiscard]] Source packed(const Source& weights) const {
        return packed_form(*node_, 0, taps() * pitch_, [&](std::byte* to) { pack(weights, to); });
    }

    [[nodiscard]] bool plan_bands(const Source& images, const CachedEnds& cached, BandedPass& banded) {
        are_images_cached_ = cached.images;
        if (cached.result)
            epilogue_runner_.note_cached_target();
        banded.steps = steps() / 2;
        banded.scratch_bytes = scratch_.size();
        banded.weight_bytes = taps() * pitch_;
        banded.is_channelwise = true;
        if (channels_ % lanes == 0 && epilogue_runner_.can_end_in_kernels({0, channels_}, lanes))
            banded.channel_unit = EpilogueRunner::column_unit;
        return is_readable(images);
    }

    void run_band(const Source& images, const std::byte* weights, const Band& band, std::byte* scratch) const {
        run_lines(images, weights + band.channels.begin * size, band.lines, band.channels, scratch);
    }

private:
    static constexpr Index size = sizeof(Word);
    static constexpr Index lanes = vector_bytes / size;
    static constexpr Index band_lines = 8;
    static constexpr Index cached_image_bytes = Index{768} << 10U; // as the layer before leaves them in a core's cache

    [[nodiscard]] Index taps() const { return node_->axes[0].taps * node_->axes[1].taps; }
    [[nodiscard]] double steps() const {
        return static_cast<double>(element_count(node_->shape)) / lanes * static_cast<double>(taps() + 32);
    }
    [[nodiscard]] bool is_readable(const Source& images) const {
        return images.shape()[3] == channels_ && images.layout.strides()[3] == 1 && channels_ >= lanes;
    }

    WEFT_PLANNING void pack(const Source& weights, std::byte* to) const {
        const Shape& window = weights.shape();
        const Shape& from = weights.layout.strides();
        std::fill_n(to, window[2] * window[3] * pitch_, std::byte{});
        for (Index y = 0; y < window[2]; ++y)
            copy_plane<size>(to + y * window[3] * pitch_, weights.host_address() + y * from[2] * size,
                             {window[3], pitch_ / size, from[3]}, {channels_, 1, from[0]});
    }

    /// The taps that lie inside an axis when the window is at `place`.
    static Interval taps_inside(const Slide& axis, Index place, Index extent) {
        const Index start = place * axis.stride - axis.before;
        const Index begin = start >= 0 ? 0 : divide_up(-start, axis.dilation);
        const Index end = start + axis.reach() <= extent ? axis.taps : divide_up(extent - start, axis.dilation);
        return begin < end ? Interval{begin, end} : Interval{};
    }

    /// Null unless the window has three adjacent taps across, or five of `float`.
    static const DepthwiseKernels* adjacent_kernels(const Slide& across) {
        constexpr std::make_index_sequence<8> counts;
        constexpr std::size_t wide = std::same_as<Word, float> ? 5 : 3;
        static constexpr std::array kernels{
            adjacent_tap_kernels<Word, 3, 1>(counts), adjacent_tap_kernels<Word, 3, 2>(counts),
            adjacent_tap_kernels<Word, wide, 1>(counts), adjacent_tap_kernels<Word, wide, 2>(counts)};
        const bool suits = (across.taps == 3 || across.taps == wide) && across.dilation == 1 && across.stride <= 2 &&
                           local::max(across.before, across.after) <= across.taps / 2;
        return suits ? &kernels[static_cast<std::size_t>(across.taps + across.stride - 4)] : nullptr;
    }

    /// Null unless `slide_square` suits the window and the epilogue.
    [[nodiscard]] DepthwiseKernel square_kernel([[maybe_unused]] const RegisterEpilogue& epilogue) const {
        if constexpr (std::same_as<Word, float> && simd::register_count == 32 && !saves_memory) {
            const auto& [down, across] = node_->axes;
            const Planes<3>& addends = epilogue.addends;
            if (adjacent_kernels_ != nullptr && across.taps == 3 && down.taps == 3 && down.dilation == 1 &&
                down.stride == across.stride && channels_ >= lanes && !epilogue.leaks &&
                (addends.count == 0 || (addends.count == 1 && addends.planes[0].pitch == 0)))
                return down.stride == 1 ? &slide_square<1> : &slide_square<2>;
        }
        return nullptr;
    }

    /// One call of a kernel.
    struct Step {
        DepthwiseKernel kernel;
        Index pixels;
        Index column; // of the image, where it first reads
        Index tap;    // the first that it takes
    };

    /// Chooses the kernel for the outputs from `x` on, and tells `run` of their taps.
    Step step_at(Index x, Index extent, DepthwiseKernel square, DepthwiseRun& run) const {
        static constexpr std::array any{&slide_any_window<simd::PlainWords<Word>, 1>,
                                        &slide_any_window<simd::PlainWords<Word>, 4>,
                                        &slide_any_window<simd::PlainWords<Word>, 8>};
        const Slide& across = node_->axes[1];
        const Index start = x * across.stride - across.before;
        const Index remaining = node_->shape[2] - x;
        if (adjacent_kernels_ != nullptr) {
            const bool is_square = square != nullptr && remaining >= square_pixels && remaining != square_pixels + 1;
            const Index pixels = is_square ? square_pixels : pixels_to_take(remaining);
            run.across.count = across.taps;
            run.padded_first = local::max<Index>(-start, 0);
            run.padded_last = local::max<Index>(start + (pixels - 1) * across.stride + across.taps - extent, 0);
            return {is_square ? square : (*adjacent_kernels_)[static_cast<std::size_t>(pixels - 1)], pixels,
                    local::max<Index>(start, 0), 0};
        }
        const Interval taps = taps_inside(across, x, extent);
        const Index room = taps.size() == across.taps
                               ? local::min(extent - start - across.reach(), (remaining - 1) * across.stride)
                               : 0;
        const std::size_t order = room >= 7 * across.stride ? 2 : room >= 3 * across.stride ? 1 : 0;
        run.across.count = taps.size();
        return {any[order], order == 0 ? 1 : 4 * static_cast<Index>(order), start + taps.begin * across.dilation,
                taps.begin};
    }

    /// How many lines from `y` on, up to `most`, go together so that the lines they share are read from the first-level
    /// cache.
    [[nodiscard]] Index band_at(Index y, Index most, Index extent) const {
        const Slide& down = node_->axes[0];
        Index lines = 0;
        while (lines < local::min(most, node_->shape[1] - y) &&
               taps_inside(down, y + lines, extent).size() == down.taps)
            ++lines;
        return local::max<Index>(lines, 1);
    }

    [[gnu::noinline]] void run_lines(const Source& images, const std::byte* weights, Interval lines, Interval channels,
                                     std::byte* scratch) const {
        const auto& [down, across] = node_->axes;
        const Shape& shape = images.shape();
        const Shape& strides = images.layout.strides();
        const Index width = node_->shape[2];
        const bool epilogue_in_kernels = epilogue_runner_.can_end_in_kernels({0, channels_}, lanes);
        if (!epilogue_in_kernels)
            epilogue_runner_.start(scratch);
        // Where pixels are narrower than a register, each overwrites the excess of the one before.
        const Plane sums{scratch + sums_, epilogue_runner_.joins_rows() ? channels_ * size : pitch_, size};
        Index first = lines.begin * width; // the pixel at which the epilogue starts
        // Pixels of up to two cache lines are read so nearly in order that the hardware prefetcher keeps up.
        const bool is_in_order = channels_ * size <= 128;
        const auto epilogue_from = [&](Index pixel) {
            RegisterEpilogue result{sums};
            epilogue_runner_.extend(result, pixel, channels.begin, epilogue_in_kernels);
            if (is_in_order)
                result.fetched.count = 0;
            return result;
        };
        RegisterEpilogue epilogue = epilogue_from(first);
        DepthwiseRun run{nullptr,
                         nullptr,
                         across.stride * strides[2] * size,
                         {0, down.dilation * strides[1] * size, across.taps * pitch_},
                         {0, across.dilation * strides[2] * size, pitch_},
                         local::max<Index>(channels.size() - lanes, 0) * size,
                         down.stride * strides[1] * size,
                         width,
                         &epilogue};
        if (epilogue_in_kernels && channels_ % lanes != 0)
            run.last_lanes = simd::first_lanes(channels_ % lanes)
                             << (channels_ < lanes ? 0 : lanes - channels_ % lanes);
        const bool is_cached = are_images_cached_ || element_count(shape) * size <= threads_ * cached_image_bytes;
        const bool skips_pixels = across.dilation != 1 || across.stride > across.taps;
        run.fetched_lines = is_cached || is_in_order || skips_pixels ? 0 : down.stride;
        const DepthwiseKernel square =
            epilogue_in_kernels && run.fetched_lines == 0 ? square_kernel(epilogue) : nullptr;
        const std::byte* const origin = images.host_address() + channels.begin * size;
        for (Index line = lines.begin; line < lines.end; line += run.lines) {
            const Index y = line % node_->shape[1];
            const Interval ys = taps_inside(down, y, shape[1]);
            const Index top = line / node_->shape[1] * strides[0] +
                              (y * down.stride - down.before + ys.begin * down.dilation) * strides[1];
            run.down.count = ys.size();
            run.lines = epilogue_in_kernels ? band_at(y, local::min(lines.end - line, band_lines), shape[1]) : 1;
            const bool has_squares = square != nullptr && run.lines >= square_lines;
            run.lines -= has_squares ? run.lines % square_lines : 0;
            for (Index x = 0; x < width;) {
                const Step step = step_at(x, shape[2], has_squares ? square : nullptr, run);
                run.image = origin + (run.across.count * ys.size() == 0 ? 0 : (top + step.column * strides[2]) * size);
                run.weights = weights + (ys.begin * across.taps + step.tap) * pitch_;
                run.row = line * width + x - first;
                step.kernel(run);
                x += step.pixels;
                const Index next = line * width + x;
                if (!epilogue_in_kernels && (next - first >= chunk_ || next == lines.end * width)) {
                    epilogue_runner_.run(scratch, sums, {first, next}, {0, channels_});
                    first = next;
                    epilogue = epilogue_from(first);
                }
            }
        }
    }

    const ConvolutionNode* node_;
    Index channels_;
    Index pitch_; // of the sums and the weights
    Index chunk_; // the pixels that are finished together
    int threads_;
    ScratchPlan scratch_;
    EpilogueRunner epilogue_runner_;
    Index sums_;
    bool are_images_cached_ = false;
    const DepthwiseKernels* adjacent_kernels_ = adjacent_kernels(node_->axes[1]);
};

} // namespace cpu
} // namespace WEFT_ABI
} // namespace weft::detail
