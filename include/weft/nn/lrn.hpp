#pragma once

// Local response normalisation.

#include <weft/core/concepts.hpp>
#include <weft/core/config.hpp>
#include <weft/nn/channels.hpp>
#include <weft/nn/pooling.hpp>
#include <weft/ops/arithmetic.hpp>
#include <weft/ops/power.hpp>
#include <weft/ops/reducers.hpp>

#include <cstddef>
#include <cstdint>

namespace weft::nn {
inline namespace WEFT_ISA {

/// Where the window lies: across the channels, along the last spatial axis, or over the last two.
enum class LrnRegion : std::uint8_t { cross_map, in_map_1d, in_map_2d };

struct LrnOptions {
    std::int64_t size = 5; ///< the side of the window; an even one has its extra element first, as in PyTorch
    double alpha = 1e-4;
    double beta = 0.75;
    double k = 1;
    LrnRegion region = LrnRegion::cross_map;
    bool scaled = true; ///< divides `alpha` by the number of elements in a whole window
    Layout layout = Layout::nhwc;
};

} // namespace WEFT_ISA
} // namespace weft::nn

namespace weft::detail {
inline namespace WEFT_ABI {

WEFT_PLANNING inline SlidingWindows lrn_windows(const Shape& shape, const nn::LrnOptions& options) {
    if (options.size < 1 || options.size > 32767)
        fail<ValueError>("lrn: the size must be from 1 to 32767, but is ", options.size);
    const std::size_t spatial = static_cast<std::size_t>(options.region);
    const ChannelAxis channels("lrn", shape, options.layout, 2 + spatial);
    const std::size_t last = spatial == 0 ? channels.axis : static_cast<std::size_t>(channels.spatial.back());
    const std::size_t first = spatial == 2 ? last - 1 : last;
    Index outer = 1;
    Index inner = 1;
    for (std::size_t axis = 0; axis < shape.size(); ++axis) {
        outer *= axis < first ? shape[axis] : 1;
        inner *= axis > last ? shape[axis] : 1;
    }
    const auto along = [&](std::size_t axis) {
        return WindowAxis{{options.size, 1, 1, options.size / 2, (options.size - 1) / 2}, shape[axis], shape[axis]};
    };
    if (spatial == 2)
        return {outer, {{{}, along(first), along(last)}}, inner};
    // Whole planes are taken for rows, which are cut into pieces that fit the cache.
    if (inner > 1)
        return {outer, {{{}, along(last), {{}, inner, inner}}}};
    return {outer, {{{}, {}, along(last)}}};
}

struct LocalResponse {
    static constexpr bool is_costly = true;

    template <class X, class V, class N>
    WEFT_INLINE V operator()(const X& x, const V& squares, const N& k, const N& alpha, const N& exponent) const {
        return convert<element_t<V>>(x) * pow(squares * alpha + k, exponent);
    }
};

} // namespace WEFT_ABI
} // namespace weft::detail

namespace weft::nn {
inline namespace WEFT_ABI {

/// `x / pow(k + alpha * s, beta)`, where `s` sums the squares in a window around each element, cut off at the edges.
/// Integers give `float`. Throws ShapeError if the batch lacks the window's axes, and ValueError for a size below 1.
template <Expression E>
[[nodiscard]] auto lrn(const E& x, const LrnOptions& options = {}) {
    using T = detail::fraction_t<detail::element_t<E>>;
    const auto squares = detail::make_window_fold<detail::SumOfSquares<T>, detail::WindowState<T>>(
        "lrn", x, detail::lrn_windows(x.shape(), options), x.shape());
    const std::int64_t area = options.region == LrnRegion::in_map_2d ? options.size * options.size : options.size;
    const double alpha = options.scaled ? options.alpha / static_cast<double>(area) : options.alpha;
    return detail::make_map<detail::LocalResponse>("lrn", x, squares, options.k, alpha, -options.beta);
}

} // namespace WEFT_ABI
} // namespace weft::nn
