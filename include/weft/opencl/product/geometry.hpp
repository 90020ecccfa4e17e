#pragma once

// The sizes and strides of a product of matrices or of a convolution, in the one form that kernels_cl/product.cl reads.

#include <weft/core/config.hpp>
#include <weft/core/local.hpp>
#include <weft/core/shape.hpp>

#include <array>
#include <cstddef>
#include <cstdlib>

namespace weft::detail {
inline namespace WEFT_ABI {
namespace ocl {

/// A kernel's argument. The rows of the left are the places of a window on some images; those of a plain matrix lie
/// `across`. K is the taps times the channels.
struct ProductGeometry {
    struct ImageAxis {
        Index extent = 1;
        Index places = 1;
        Index taps = 1;
        Index stride = 1;
        Index dilation = 1;
        Index before = 0;
        Index left = 0;  ///< from pixel to pixel in memory
        Index right = 0; ///< from tap to tap

        [[nodiscard]] bool has_window() const { return taps > 1 || before > 0 || (places - 1) * stride >= extent; }
    };

    struct BatchAxis {
        Index extent = 1;
        Index left = 0;
        Index right = 0;
    };

    struct Operand {
        Index offset = 0;
        Index line = 0;    ///< from image to image on the left, and from column to column on the right
        Index channel = 0; ///< from channel to channel
        Index zero = 0;
    };

    Index batches = 1;
    Index rows = 1;
    Index columns = 1;
    Index channels = 1;
    Index parts = 1; ///< into which K is split
    Index part_length = 0;
    Index lanes = 1; ///< a number of the kernel's own, which its file explains
    Operand left{};
    Operand right{};
    ImageAxis down{};
    ImageAxis across{};
    Index batch_rank = 0;
    std::array<BatchAxis, max_rank - 2> batch{}; ///< the innermost first

    [[nodiscard]] Index taps() const { return down.taps * across.taps; }
    [[nodiscard]] Index k_size() const { return taps() * channels; }
    [[nodiscard]] Index outputs() const { return batches * rows * columns; }
    [[nodiscard]] bool has_window() const { return down.has_window() || across.has_window(); }
    [[nodiscard]] bool is_plain() const { return !has_window() && rows == across.places; }

    /// Adds a batch axis outside the others.
    void add_batch(const BatchAxis& axis) {
        if (axis.extent == 1)
            return;
        batches *= axis.extent;
        BatchAxis& last = batch[static_cast<std::size_t>(batch_rank > 0 ? batch_rank - 1 : 0)];
        if (batch_rank > 0 && axis.left == last.left * last.extent && axis.right == last.right * last.extent)
            last.extent *= axis.extent;
        else
            batch[static_cast<std::size_t>(batch_rank++)] = axis;
    }

    /// Without a window, lays as many rows `across` as are evenly spaced.
    void merge_rows() {
        if (has_window())
            return;
        const Index images = rows / (down.places * across.places);
        for (ImageAxis* axis : {&down, &across})
            *axis = {.extent = axis->places, .places = axis->places, .left = axis->left * axis->stride};
        const auto absorbs = [&](Index count, Index stride) {
            if (count > 1 && across.places > 1 && stride != across.left * across.places)
                return false;
            across.left = across.places == 1 ? stride : across.left;
            across.extent = across.places *= count;
            return true;
        };
        if (!absorbs(down.places, down.left))
            return;
        down = {};
        if (absorbs(images, left.line))
            left.line = 0;
    }

    /// Whether the left can be read as aligned vectors of four, along the channels or else across.
    [[nodiscard]] bool left_has_vectors(bool along_channels) const {
        Index multiples = left.offset | left.line | down.left;
        multiples |= along_channels ? channels | across.left : across.places | left.channel;
        for (const BatchAxis& axis : batch)
            multiples |= axis.left;
        return multiples % 4 == 0 && (along_channels ? left.channel == 1 : across.left == 1 && !has_window());
    }

    /// Whether the right can be read as aligned vectors of four, along K or else along a row.
    [[nodiscard]] bool right_has_vectors(bool along_k) const {
        Index multiples = right.offset | down.right | across.right;
        multiples |= along_k ? channels | right.line : columns | right.channel;
        for (const BatchAxis& axis : batch)
            multiples |= axis.right;
        return multiples % 4 == 0 && (along_k ? right.channel : right.line) == 1;
    }

    /// Whether the next channel is nearer in memory than the next row.
    [[nodiscard]] bool left_is_along_k() const { return is_nearer(left.channel, across.left); }
    [[nodiscard]] bool right_is_along_k() const { return is_nearer(right.channel, right.line); }

private:
    static bool is_nearer(Index stride, Index other) {
        return other == 0 || (stride != 0 && local::abs(stride) <= local::abs(other));
    }
};

} // namespace ocl
} // namespace WEFT_ABI
} // namespace weft::detail
