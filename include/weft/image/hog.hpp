#pragma once

// Histograms of oriented gradients. A pixel's share in a cell is a weight for its row times one for its column, so the
// histograms are two sums over overlapping views: down the rows of each block, and then across its columns.

#include <weft/core/border.hpp>
#include <weft/core/concepts.hpp>
#include <weft/core/config.hpp>
#include <weft/core/local.hpp>
#include <weft/expr/lambdas.hpp>
#include <weft/image/feature.hpp>
#include <weft/image/gradient.hpp>
#include <weft/image/hog_options.hpp>
#include <weft/image/polar.hpp>
#include <weft/ops/arithmetic.hpp>
#include <weft/ops/cast.hpp>
#include <weft/ops/comparison.hpp>
#include <weft/ops/exponential.hpp>
#include <weft/ops/join.hpp>
#include <weft/ops/rearrange.hpp>
#include <weft/ops/reduce.hpp>
#include <weft/ops/rounding.hpp>
#include <weft/ops/selection.hpp>

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <vector>

namespace weft::image {
inline namespace WEFT_ISA {

struct HogGradientOptions {
    PhaseRange range = PhaseRange::half_turn;
    Border border = Border::mirror;
};

/// Two lazy expressions.
template <Expression Magnitude, Expression Phase>
struct HogGradient {
    Magnitude magnitude;
    Phase phase;
};

} // namespace WEFT_ISA
inline namespace WEFT_ABI {

/// The L2 `magnitude` and the `phase` of the derivatives of an image, which for `uint8` are `int16` and `uint8`.
template <Expression E>
[[nodiscard]] auto hog_gradient(const E& image, const HogGradientOptions& options = {}) {
    detail::check_image<detail::element_t<E>>("hog_gradient", image.shape());
    const auto pixels = detail::type_erased(image);
    const auto gx = derivative_x(pixels, {options.border});
    const auto gy = derivative_y(pixels, {options.border});
    using Result = HogGradient<decltype(magnitude(gx, gy)), decltype(phase(gx, gy))>;
    return Result{magnitude(gx, gy), phase(gx, gy, {options.range})};
}

} // namespace WEFT_ABI
} // namespace weft::image

namespace weft::detail {
inline namespace WEFT_ABI {

template <class B>
using Floats = Erased<float, B>;

/// A view of the row-major elements of an expression. Its windows may overlap.
template <class B>
Floats<B> strided_view(const Floats<B>& values, const Shape& shape, const Shape& strides) {
    Source source = as_source<B>(values);
    if (source.layout.dense_size() < 0)
        source = make_copy_node("copy", source);
    return read_as<float, B>({source.origin, Layout(shape, strides, source.layout.offset()), source.type});
}

template <class B>
Floats<B> sum_of_products(const Floats<B>& a, const Floats<B>& b, const Axes& axes, KeepDims keep = {}) {
    return type_erased(weft::sum(a * b, axes, keep));
}

/// What each pixel votes: a magnitude, and a position on the circle of bins, from 0 to their number.
template <class B>
struct Votes {
    Floats<B> magnitude;
    Floats<B> position;
};

struct BinPosition {
    template <class V, class N>
    WEFT_INLINE auto operator()(const V& phase, const N& bins, const N& turn, const N& shift) const {
        const auto position = cast<float>(phase) * bins / turn + shift;
        return position - floor(position / bins) * bins;
    }
};

/// The share of a vote that a bin gets, from either side of the circle, times a weight.
struct WeighVote {
    template <class V, class N>
    WEFT_INLINE auto operator()(const V& magnitude, const V& position, const V& weight, const N& bin,
                                const N& last_bin) const {
        const auto positive = [](const V& x) { return primitive<Op::maximum, float>(x, 0); };
        const V distance = abs(position - bin);
        return (positive(1 - distance) + positive(distance - last_bin)) * magnitude * weight;
    }
};

/// A pixel's weight in a cell, along one axis of a block: a Gaussian times a triangle. Both are flat if told to be.
struct CellWeight {
    template <class V, class N>
    WEFT_INLINE auto operator()(const V& cell, const V& pixel, const N& middle, const N& falloff, const N& cell_size,
                                const N& slope) const {
        const V distance = abs((pixel + 0.5F) / cell_size - 0.5F - cell);
        return exp((pixel - middle) * (middle - pixel) * falloff) * maximum(1 - distance * slope, 0);
    }
};

template <class B>
Floats<B> counting(const char* operation, const Shape& shape) {
    return type_erased(cast<float>(positions<B>(operation, shape)));
}

template <class B>
Votes<B> channel_votes(const Erased<std::uint8_t, B>& plane, const image::HogOptions& options) {
    const float bins = static_cast<float>(options.bins);
    const bool is_half = options.range == image::PhaseRange::half_turn;
    if (options.convention == image::Convention::acl) {
        const auto gradient = image::hog_gradient(plane, {options.range, options.border});
        return {type_erased(cast<float>(gradient.magnitude)),
                type_erased(make_map<BinPosition>("hog", gradient.phase, bins, is_half ? 180.0F : 255.0F, 0.5F))};
    }
    const auto lighten = [](auto pixel, auto gamma) { return where(gamma, sqrt(pixel), cast<float>(pixel)); };
    BorderRule border = static_cast<BorderRule>(options.border);
    border.value = options.gamma ? local::sqrt(border.value.rounded()) : border.value;
    const auto gradient =
        image::hog_gradient(weft::map(lighten, plane, options.gamma), {options.range, Border(border)});
    constexpr float pi = 3.14159265358979323846F;
    return {type_erased(gradient.magnitude),
            type_erased(make_map<BinPosition>("hog", gradient.phase, bins, is_half ? pi : 2 * pi, -0.5F))};
}

/// Each pixel's vote comes from the one of the channels [first, end) where it is largest.
template <class B>
Votes<B> strongest_votes(const Erased<std::uint8_t, B>& image, Index first, Index end,
                         const image::HogOptions& options) {
    if (end - first == 1)
        return channel_votes(channel_of(image, first), options);
    const Votes<B> a = strongest_votes(image, first, (first + end) / 2, options);
    const Votes<B> b = strongest_votes(image, (first + end) / 2, end, options);
    return {type_erased(where(b.magnitude > a.magnitude, b.magnitude, a.magnitude)),
            type_erased(where(b.magnitude > a.magnitude, b.position, a.position))};
}

/// The histograms as (cells across, bins, cells down, blocks down, blocks across). Without a `sigma`, a block is one
/// cell, in which every pixel counts alike.
template <class B>
Floats<B> block_histograms(const char* operation, const Votes<B>& votes, Index bins, WindowSize cell, WindowSize block,
                           WindowSize stride, double sigma) {
    const Index width = votes.magnitude.shape()[1];
    const WindowSize blocks = count_windows({votes.magnitude.shape()[0], width}, block, stride);
    const WindowSize cells = count_parts(block, cell);
    const auto weights = [&](Index size, Index cell_size) {
        return type_erased(make_map<CellWeight>(operation, counting<B>(operation, {size / cell_size, 1}),
                                                counting<B>(operation, {size}), static_cast<float>(size) / 2,
                                                sigma > 0 ? static_cast<float>(0.5 / (sigma * sigma)) : 0.0F,
                                                static_cast<float>(cell_size), sigma > 0 ? 1.0F : 0.0F));
    };
    const auto rows = [&](const Floats<B>& plane) {
        return strided_view(plane, {blocks.height, block.height, width}, {stride.height * width, width, 1});
    };
    // Each bin and cell has a sum of its own: as axes that only repeat the pixels, they would become the inner loop.
    const Floats<B> down = weights(block.height, cell.height);
    std::vector<Floats<B>> columns;
    for (Index i = 0; i < bins * cells.height; ++i) {
        const Index bin = i / cells.height;
        const auto shares = make_map<WeighVote>(operation, rows(votes.magnitude), rows(votes.position),
                                                slice(down, i % cells.height, _, newaxis), static_cast<float>(bin),
                                                static_cast<float>(bins - 1));
        columns.push_back(type_erased(weft::sum(shares, 1)));
    }
    const Floats<B> spans =
        strided_view(type_erased(weft::stack(columns)),
                     {bins * cells.height * blocks.height, blocks.width, block.width}, {width, stride.width, 1});
    const Floats<B> across = weights(block.width, cell.width);
    std::vector<Floats<B>> histograms;
    histograms.reserve(static_cast<std::size_t>(cells.width));
    for (Index i = 0; i < cells.width; ++i)
        histograms.push_back(sum_of_products(spans, slice(across, i), 2));
    return type_erased(weft::stack(histograms));
}

/// The descriptor before it is normalised, as (blocks, blocks, cells, cells, bins).
template <class B>
Floats<B> raw_blocks(const char* operation, const Votes<B>& votes, const image::HogOptions& options) {
    const WindowSize room{votes.magnitude.shape()[0], votes.magnitude.shape()[1]};
    const WindowSize blocks = count_windows(room, options.block, options.block_stride);
    const WindowSize cells = count_parts(options.block, options.cell);
    if (options.convention == image::Convention::acl) {
        const WindowSize grid = count_parts(room, options.cell);
        const WindowSize step = count_parts(options.block_stride, options.cell);
        return strided_view(
            block_histograms(operation, votes, options.bins, options.cell, options.cell, options.cell, 0),
            {blocks.height, blocks.width, cells.height, cells.width, options.bins},
            {step.height * grid.width, step.width, grid.width, 1, grid.height * grid.width});
    }
    const double sigma =
        options.sigma > 0 ? options.sigma.value : static_cast<double>(options.block.height + options.block.width) / 8;
    const Index plane = blocks.height * blocks.width;
    return strided_view(
        block_histograms(operation, votes, options.bins, options.cell, options.block, options.block_stride, sigma),
        {blocks.width, blocks.height, cells.width, cells.height, options.bins},
        {1, blocks.width, options.bins * cells.height * plane, plane, cells.height * plane});
}

struct NormalizeBlock {
    template <class V, class N>
    WEFT_INLINE auto operator()(const V& value, const V& total, const N& margin, const N& clip) const {
        return minimum(value / (sqrt(total) + margin), clip);
    }
};

template <class B>
Floats<B> hog(const char* operation, const Erased<std::uint8_t, B>& image, const image::HogOptions& options) {
    check_image<std::uint8_t>(operation, image.shape());
    check_hog_options(operation, options);
    border_element(operation, static_cast<BorderRule>(options.border), DType::u8);
    check_margin(operation, image.shape(), options.border, 1);
    const Index length = block_length(options);
    const Votes<B> votes = strongest_votes(image, 0, channel_count(operation, image.shape()), options);
    const Floats<B> raw = raw_blocks(operation, votes, options);
    const Floats<B> blocks = weft::reshape(raw, {raw.shape()[0], raw.shape()[1], length});

    constexpr float unclipped = std::numeric_limits<float>::infinity();
    const float margin = 0.1F * static_cast<float>(length);
    const auto divide = [&](const Floats<B>& values, const Floats<B>& totals, float added, float clip) {
        return type_erased(make_map<NormalizeBlock>(operation, values, totals, added, clip));
    };
    if (options.norm == image::HogNorm::l1)
        return divide(blocks, type_erased(weft::sum(blocks, 2, keepdims)), margin, unclipped);
    const Floats<B> squares = sum_of_products(blocks, blocks, 2, keepdims);
    if (options.norm == image::HogNorm::l2)
        return divide(blocks, squares, margin, unclipped);
    const Floats<B> clipped = divide(blocks, squares, margin, static_cast<float>(options.clip));
    return divide(clipped, sum_of_products(clipped, clipped, 2, keepdims), 0.001F, unclipped);
}

} // namespace WEFT_ABI
} // namespace weft::detail

namespace weft::image {
inline namespace WEFT_ABI {

/// The normalised histograms of all the blocks of a `uint8` image, as `float`. OpenCV's order gives (blocks across,
/// blocks down, n) and the Arm Compute Library's (blocks down, blocks across, n), so the elements for an image of one
/// window are in the order of a model's weights. Of several channels, each pixel takes the steepest gradient.
template <Expression E>
[[nodiscard]] auto hog_descriptor(const E& image, const HogOptions& options = {}) {
    detail::check_bytes<E>();
    return detail::hog("hog_descriptor", detail::type_erased(image), options);
}

} // namespace WEFT_ABI
} // namespace weft::image
