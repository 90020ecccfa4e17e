#pragma once

// Depthwise convolution of bytes. For each line of outputs, the lines under the window are interleaved into words, so
// one multiply-add takes two or four taps. The padding is written out, and the left zero point is one term for each
// channel.

#include <weft/core/config.hpp>
#include <weft/core/local.hpp>
#include <weft/core/source.hpp>
#include <weft/cpu/product/byte_lines.hpp>
#include <weft/cpu/product/depthwise.hpp>
#include <weft/cpu/product/depthwise_kernel.hpp>
#include <weft/cpu/product/epilogue.hpp>
#include <weft/cpu/product/packer.hpp>
#include <weft/cpu/product/words.hpp>
#include <weft/expr/product/convolution.hpp>

#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <utility>

namespace weft::detail {
inline namespace WEFT_ABI {
namespace cpu {

/// A template, so that only a file that convolves bytes compiles it.
template <class Words = simd::ByteWords>
class ByteDepthwise {
public:
    WEFT_PLANNING ByteDepthwise(const ConvolutionNode& node, const Source& images, const Source& weights,
                                const Epilogue& epilogue)
        : node_(&node), form_(images, weights, node.zero_points), shift_(form_.left_shift(images.type)),
          channels_(node.shape[3]), pitch_(round_up(channels_ * size, vector_bytes)),
          word_lines_(divide_up(node.axes[0].taps * parts_of_weight(), per_word)),
          piece_(local::min(
              node.shape[2],
              round_up(divide_up(saves_memory ? 1024 : 12288, word_lines_ * node.axes[1].stride * pitch_), 8))),
          line_pitch_(round_up(span_of(piece_) * channels_ * size, vector_bytes) + vector_bytes),
          chunk_(divide_up(saves_memory ? 1024 : 8192, channels_ * size)), threads_(threads_for_steps(steps())),
          epilogue_runner_(epilogue, movers_for<all_sizes>, channels_, channels_, scratch_),
          words_(scratch_.reserve(word_lines_ * line_pitch_)), blank_(scratch_.reserve(span_of(piece_) * channels_)),
          sums_(scratch_.reserve((chunk_ + piece_) * pitch_ + EpilogueRunner::slack)) {}

    [[nodiscard]] PassReport report() const { return product_report("depthwise", threads_, scratch_.size()); }

    void run(const Source& given_images, const Source& given_weights) const {
        const Source weights = packed(given_weights);
        const Source images = is_readable(given_images) ? given_images : repeat_channels<1>(*node_, given_images);
        share_lines(*node_, threads_, scratch_.size(), [&](Interval lines, std::byte* scratch) {
            run_lines(images, weights.host_address(), lines, scratch);
        });
    }

    [[nodiscard]] Source packed(const Source& weights) const {
        return packed_form(*node_, 0, terms_offset() + pitch_, [&](std::byte* to) { pack(weights, to); });
    }

    [[nodiscard]] bool plan_bands(const Source& images, const CachedEnds& /*cached*/, BandedPass& banded) const {
        banded.steps = steps();
        banded.scratch_bytes = scratch_.size();
        banded.weight_bytes = terms_offset();
        return is_readable(images);
    }

    void run_band(const Source& images, std::byte* weights, const Band& band, std::byte* scratch) const {
        run_lines(images, weights, band.lines, scratch);
    }

private:
    static constexpr Index size = 4;
    static constexpr Index per_word = ByteShift::per_word;

    [[nodiscard]] double steps() const {
        return static_cast<double>(element_count(node_->shape)) * size / vector_bytes *
               static_cast<double>(word_lines_ * node_->axes[1].taps + 16);
    }
    [[nodiscard]] bool is_readable(const Source& images) const {
        const Shape& strides = images.layout.strides();
        return images.shape()[3] == channels_ && strides[3] == 1 && strides[2] == channels_;
    }

    /// A weight less its zero point may not fit a signed byte. Then it is a sum of parts, each of which meets the line.
    [[nodiscard]] Index parts_of_weight() const {
        const std::int8_t zero = static_cast<std::int8_t>(form_.zeros(0).right);
        return zero == 0 ? 1 : zero == -128 ? 3 : 2;
    }

    [[nodiscard]] Index span_of(Index pixels) const {
        return (pixels - 1) * node_->axes[1].stride + node_->axes[1].reach();
    }
    [[nodiscard]] Index terms_offset() const { return word_lines_ * node_->axes[1].taps * pitch_; }

    /// A line of channels for each word of the window, and then one with the terms of the left zero point.
    WEFT_PLANNING void pack(const Source& weights, std::byte* to) const {
        using Right = typename Words::Right;
        const Shape& shape = weights.shape();
        const Shape& strides = weights.layout.strides();
        const std::uint32_t left_zero =
            static_cast<std::uint32_t>(static_cast<typename Words::Left>(form_.zeros(0).left));
        const Index parts = parts_of_weight();
        std::memset(to, 0, static_cast<std::size_t>(terms_offset() + pitch_));
        for (Index channel = 0; channel < channels_; ++channel) {
            std::uint32_t total = 0;
            for (Index tap = 0; tap < shape[2] * shape[3]; ++tap) {
                const Index y = tap / shape[3];
                const Index x = tap % shape[3];
                const std::byte* const at =
                    weights.host_address() + channel * strides[0] + y * strides[2] + x * strides[3];
                Index rest = (weights.type == DType::i8 ? Index{simd::load<std::int8_t>(at)}
                                                        : Index{simd::load<std::uint8_t>(at)}) -
                             node_->zero_points[1];
                total += static_cast<std::uint32_t>(rest);
                for (Index line = y; line < parts * shape[2]; line += shape[2]) {
                    const Index part = local::clamp<Index>(rest, lowest_v<Right>, max_v<Right>);
                    simd::store(to + (line / per_word * shape[3] + x) * pitch_ + channel * size +
                                    line % per_word * Index{sizeof(Right)},
                                static_cast<Right>(part));
                    rest -= part;
                }
            }
            simd::store(to + terms_offset() + channel * size, 0 - left_zero * total);
        }
    }

    /// The words under the windows of some pixels of a line of outputs.
    void interleave(const Source& images, Index item, Index y, Interval pixels, std::byte* scratch) const {
        const auto& [down, across] = node_->axes;
        const Shape& shape = images.shape();
        const Shape& strides = images.layout.strides();
        const Index left = pixels.begin * across.stride - across.before;
        const Index span = span_of(pixels.size());
        const Index before = local::clamp<Index>(-left, 0, span);
        const Index inside = local::clamp<Index>(shape[2] - left, before, span) - before;
        const auto pad = [&](std::byte* to, Index count) {
            if (count > 0)
                std::memset(to, padding_, static_cast<std::size_t>(count * channels_ * size));
        };
        std::byte* to = scratch + words_;
        for (Index word = 0, tap = 0; word < word_lines_; ++word, to += line_pitch_) {
            std::array<const std::byte*, per_word> lines{};
            for (const std::byte*& line : lines) {
                const Index row = y * down.stride - down.before + tap * down.dilation;
                line = row < 0 || row >= shape[1] || inside == 0
                           ? scratch + blank_
                           : images.host_address() + item * strides[0] + row * strides[1] + (left + before) * channels_;
                tap = tap + 1 < down.taps ? tap + 1 : 0;
            }
            pad(to, before);
            shift_.interleave(to + before * channels_ * size, lines, inside * channels_);
            pad(to + (before + inside) * channels_ * size, span - before - inside);
        }
    }

    [[gnu::noinline]] void run_lines(const Source& images, std::byte* weights, Interval lines,
                                     std::byte* scratch) const {
        static constexpr DepthwiseKernels kernels = any_window_kernels<Words>(std::make_index_sequence<8>());
        epilogue_runner_.start(scratch);
        std::memset(scratch + blank_, node_->zero_points[0], static_cast<std::size_t>(span_of(piece_) * channels_));
        const Slide& across = node_->axes[1];
        const Index width = node_->shape[2];
        const Index pixel_bytes = channels_ * size;
        // Where pixels are narrower than a register, each overwrites the excess of the one before.
        RegisterEpilogue sums{{scratch + sums_, epilogue_runner_.joins_rows() ? pixel_bytes : pitch_, size}};
        if (padding_ != 0)
            sums.addends.push_back({weights + terms_offset(), 0, size});
        DepthwiseRun run{nullptr,
                         weights,
                         across.stride * pixel_bytes,
                         {word_lines_, line_pitch_, across.taps * pitch_},
                         {across.taps, across.dilation * pixel_bytes, pitch_},
                         local::max<Index>(pixel_bytes - vector_bytes, 0),
                         0,
                         0,
                         &sums};
        Index first = lines.begin * width; // the pixel at which the sums start
        Index item = lines.begin / node_->shape[1];
        Index y = lines.begin % node_->shape[1];
        for (Index line = lines.begin; line < lines.end; ++line) {
            for (Index x = 0; x < width; x += piece_) {
                const Index count = local::min(piece_, width - x);
                interleave(images, item, y, {x, x + count}, scratch);
                for (Index done = 0; done < count;) {
                    const Index pixels = pixels_to_take(count - done);
                    run.image = scratch + words_ + done * run.pixel_step;
                    kernels[static_cast<std::size_t>(pixels - 1)](run);
                    run.row += pixels;
                    done += pixels;
                }
                if (run.row >= chunk_ || first + run.row == lines.end * width) {
                    epilogue_runner_.run(scratch, sums.to, {first, first + run.row}, {0, channels_});
                    first += std::exchange(run.row, 0);
                }
            }
            y = y + 1 < node_->shape[1] ? y + 1 : 0;
            item += y == 0 ? 1 : 0;
        }
    }

    const ConvolutionNode* node_;
    WordForm<std::uint8_t> form_;
    ByteShift shift_;
    int padding_ = form_.zeros(0).left & 0xff; // each byte of a word beyond the image
    Index channels_;
    Index pitch_;      // of the weights
    Index word_lines_; // under a window
    Index piece_;      // the outputs whose words are made together
    Index line_pitch_; // of those words
    Index chunk_;      // the pixels that are finished together
    int threads_;
    ScratchPlan scratch_;
    EpilogueRunner epilogue_runner_;
    Index words_;
    Index blank_; // a line of the zero point
    Index sums_;
};

} // namespace cpu
} // namespace WEFT_ABI
} // namespace weft::detail
