#pragma once

// Layers that move elements between the pixels, the channels and the batch. Each is one copy of any element type, and
// throws ShapeError unless its blocks or groups divide what they split.

#include <weft/core/concepts.hpp>
#include <weft/core/config.hpp>
#include <weft/core/window_size.hpp>
#include <weft/nn/channels.hpp>
#include <weft/nn/conv_shapes.hpp>
#include <weft/nn/options.hpp>
#include <weft/ops/rearrange.hpp>
#include <weft/ops/slice.hpp>

#include <cstddef>
#include <cstdint>
#include <string_view>

namespace weft::nn {
inline namespace WEFT_ISA {

/// How the channels hold a block of pixels. `dcr` has the pixels one after another, each with all its channels.
/// `crd` has the channels one after another, as PyTorch's `pixel_shuffle` does.
enum class BlockOrder : std::uint8_t { dcr, crd };

struct DepthToSpaceOptions {
    BlockOrder order = BlockOrder::dcr;
    Layout layout = Layout::nhwc;
};

struct SpaceToBatchOptions {
    Padding padding = 0; ///< zeros that `space_to_batch` adds first, and `batch_to_space` crops last
    Layout layout = Layout::nhwc;
};

} // namespace WEFT_ISA
} // namespace weft::nn

namespace weft::detail {
inline namespace WEFT_ABI {

/// Splits the axes of `x`, puts them in another order, and merges them again.
template <class E>
auto regroup(const E& x, const Shape& split, const Shape& order, const Shape& merged) {
    return reshape(transpose(reshape(computed_once<backend_t<E>>(x), split), order), merged);
}

/// Images in blocks. An arrangement names its six axes by letters: `n` items, `c` channels, `h` by `w` blocks, and `y`
/// by `x` pixels in each.
class Blocks {
public:
    Blocks(const char* operation, const Shape& input, WindowSize block, nn::Layout layout)
        : operation_(operation), input_(input), is_planar_(layout == nn::Layout::nchw) {
        check_batch_rank(operation, input, 2);
        check_option_range(operation, "the block", block.shape(), 1);
        const std::size_t top = is_planar_ ? 2 : 1;
        extents_ = {input[0], input[is_planar_ ? 1 : 3], input[top], input[top + 1], block.height, block.width};
    }

    /// Takes the pixels of a block out of the axis that holds them in the input.
    void divide(char axis) {
        const Index pixels = axis == 'h' ? extent('y') : axis == 'w' ? extent('x') : extent('y') * extent('x');
        if (extent(axis) % pixels != 0)
            fail<ShapeError>(operation_, ": blocks of ", Shape{extent('y'), extent('x')}, " do not divide the ",
                             axis == 'n'   ? "batch"
                             : axis == 'c' ? "channels"
                                           : "images",
                             " of ", input_);
        extents_[letters.find(axis)] /= pixels;
    }

    /// Spaces separate the four axes that the six merge into.
    [[nodiscard]] const char* in_space() const { return is_planar_ ? "n c hy wx" : "n hy wx c"; }
    [[nodiscard]] const char* in_batch() const { return is_planar_ ? "yxn c h w" : "yxn h w c"; }
    [[nodiscard]] const char* in_depth(nn::BlockOrder order) const {
        if (order == nn::BlockOrder::dcr)
            return is_planar_ ? "n yxc h w" : "n h w yxc";
        return is_planar_ ? "n cyx h w" : "n h w cyx";
    }

    template <class E>
    [[nodiscard]] auto move(const E& x, std::string_view from, std::string_view to) const {
        Shape split;
        Shape places = extents_;
        for (const char letter : from) {
            if (letter == ' ')
                continue;
            places[letters.find(letter)] = static_cast<Index>(split.size());
            split.push_back(extent(letter));
        }
        check_shape(operation_, split);
        Shape order;
        Shape merged{1};
        for (const char letter : to) {
            if (letter == ' ') {
                merged.push_back(1);
            } else {
                order.push_back(places[letters.find(letter)]);
                merged[merged.size() - 1] *= extent(letter);
            }
        }
        return regroup(x, split, order, merged);
    }

private:
    static constexpr std::string_view letters = "nchwyx";

    [[nodiscard]] Index extent(char letter) const { return extents_[letters.find(letter)]; }

    const char* operation_;
    Shape input_;
    bool is_planar_;
    Shape extents_;
};

} // namespace WEFT_ABI
} // namespace weft::detail

namespace weft::nn {
inline namespace WEFT_ABI {

/// Spreads the channels of each pixel over a block of pixels: (N, H, W, C) gives (N, H b, W b, C / b^2).
template <Expression E>
[[nodiscard]] auto depth_to_space(const E& x, WindowSize block, const DepthToSpaceOptions& options = {}) {
    detail::Blocks blocks("depth_to_space", x.shape(), block, options.layout);
    blocks.divide('c');
    return blocks.move(x, blocks.in_depth(options.order), blocks.in_space());
}

/// The inverse of `depth_to_space`.
template <Expression E>
[[nodiscard]] auto space_to_depth(const E& x, WindowSize block, const DepthToSpaceOptions& options = {}) {
    detail::Blocks blocks("space_to_depth", x.shape(), block, options.layout);
    blocks.divide('h');
    blocks.divide('w');
    return blocks.move(x, blocks.in_space(), blocks.in_depth(options.order));
}

/// Makes a batch of each pixel of a block in turn: (N, H, W, C) gives (b^2 N, H / b, W / b, C), after a padded copy.
template <Expression E>
[[nodiscard]] auto space_to_batch(const E& x, WindowSize block, const SpaceToBatchOptions& options = {}) {
    detail::check_batch_rank("space_to_batch", x.shape(), 2);
    detail::check_option_range("space_to_batch", "the padding", options.padding.shape(), 0);
    const auto padded = detail::pad_images(x, options.padding, options.layout, 0);
    detail::Blocks blocks("space_to_batch", padded.shape(), block, options.layout);
    blocks.divide('h');
    blocks.divide('w');
    return blocks.move(padded, blocks.in_space(), blocks.in_batch());
}

/// The inverse of `space_to_batch`.
template <Expression E>
[[nodiscard]] auto batch_to_space(const E& x, WindowSize block, const SpaceToBatchOptions& options = {}) {
    const auto& [before, after] = options.padding;
    detail::check_option_range("batch_to_space", "the padding", options.padding.shape(), 0);
    detail::Blocks blocks("batch_to_space", x.shape(), block, options.layout);
    blocks.divide('n');
    const auto whole = detail::to_nhwc(blocks.move(x, blocks.in_batch(), blocks.in_space()), options.layout);
    const WindowSize end{whole.shape()[1] - after.height, whole.shape()[2] - after.width};
    if (before.height > end.height || before.width > end.width)
        detail::fail<ShapeError>("batch_to_space: cannot crop ", options.padding.shape(), " from images of ",
                                 Shape{whole.shape()[1], whole.shape()[2]});
    return detail::from_nhwc(slice(whole, _, range(before.height, end.height), range(before.width, end.width)),
                             options.layout);
}

/// Deals the channels of a batch of two or more axes out from `groups` runs: one of each run in turn.
template <Expression E>
[[nodiscard]] auto channel_shuffle(const E& x, std::int64_t groups, const LayoutOptions& options = {}) {
    const detail::ChannelAxis channels("channel_shuffle", x.shape(), options.layout);
    const std::int64_t members = channels.group_size(groups);
    const std::int64_t items = x.shape()[0];
    const bool is_planar = options.layout == Layout::nchw;
    return detail::regroup(
        x, {is_planar ? items : items * channels.pixels, groups, members, is_planar ? channels.pixels : 1},
        {0, 2, 1, 3}, x.shape());
}

} // namespace WEFT_ABI
} // namespace weft::nn
