#pragma once

// Every YUV format is read as three strided planes, and written from three expressions.

#include <weft/core/concepts.hpp>
#include <weft/core/config.hpp>
#include <weft/expr/fusion.hpp>
#include <weft/expr/image/channels.hpp>
#include <weft/expr/kernel/several.hpp>
#include <weft/image/channels.hpp>
#include <weft/image/yuv_matrix.hpp>
#include <weft/ops/rearrange.hpp>
#include <weft/ops/slice.hpp>
#include <weft/ops/take.hpp>

#include <array>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <utility>

namespace weft::image {
inline namespace WEFT_ISA {

/// The planes of NV12 or NV21, as lazy expressions: (H, W), and (H / 2, W / 2, 2) in the format's own order.
template <class Y, class Chroma>
struct SemiPlanarYuv {
    Y y;
    Chroma uv;
};

/// The planes of IYUV or YUV444, as lazy expressions.
template <class Y, class Chroma>
struct PlanarYuv {
    Y y;
    Chroma u;
    Chroma v;
};

} // namespace WEFT_ISA
} // namespace weft::image

namespace weft::detail {
inline namespace WEFT_ABI {

template <class B>
using BytePlane = Leaf<std::uint8_t, B, true>;

template <class B, class E>
BytePlane<B> as_bytes(const E& plane) {
    static_assert(std::same_as<canonical_t<element_t<E>>, std::uint8_t>,
                  "weft: YUV conversions take uint8; wf::saturate_cast the image first");
    return erased<B>(plane);
}

/// Throws ShapeError unless the size is a whole number of the blocks that share their chroma.
inline void check_subsampling(const char* operation, const Shape& shape, Index down, Index across) {
    if (shape[0] % down != 0 || shape[1] % across != 0)
        fail<ShapeError>(operation,
                         down == 2 ? ": 4:2:0 needs an even height and width" : ": 4:2:2 needs an even width",
                         ", but the shape is ", shape);
}

template <class Y, class Chroma>
image::PlanarYuv<Y, Chroma> planar(const Y& y, const Chroma& u, const Chroma& v) {
    return {y, u, v};
}

/// `first` is the plane, 0 for U or 1 for V, that leads each pair.
template <class Y, class Chroma>
auto semi_planar(const char* operation, const image::PlanarYuv<Y, Chroma>& planes, int first) {
    using B = backend_t<Y>;
    return image::SemiPlanarYuv<Y, BytePlane<B>>{
        planes.y, make_channels<std::uint8_t, B>(operation, {planes.u.shape()[0], planes.u.shape()[1], 2},
                                                 first == 0 ? planes.u : planes.v, first == 0 ? planes.v : planes.u)};
}

/// `luma` is the place of the first Y in four bytes: 0 for YUYV, and 1 for UYVY.
template <int luma, class Y, class Chroma>
auto packed(const char* operation, const image::PlanarYuv<Y, Chroma>& planes) {
    using B = backend_t<Y>;
    const BytePlane<B> y = erased<B>(planes.y);
    const BytePlane<B> left = slice(y, _, range(0, _, 2));
    const BytePlane<B> right = slice(y, _, range(1, _, 2));
    const Shape shape{y.shape()[0], y.shape()[1], 2};
    if constexpr (luma == 0)
        return make_channels<std::uint8_t, B>(operation, shape, left, planes.u, right, planes.v);
    else
        return make_channels<std::uint8_t, B>(operation, shape, planes.u, left, planes.v, right);
}

template <bool Up, class E>
auto mean_of_pairs(const char* operation, const E& plane, std::size_t axis) {
    const auto every_other = [&](Index start) {
        return reindex(plane,
                       [&](const Layout& all) { return narrow_axis(all, axis, start, all.shape()[axis] / 2, 2); });
    };
    return make_map<MeanOfBytes<Up>>(operation, every_other(0), every_other(1));
}

/// The planes of an RGB image, with one chroma sample for `down` x `across` pixels. `red` is channel 0 or 2.
template <Index down, Index across, class E>
auto encode_yuv(const char* operation, const E& rgb, int red, const image::YuvOptions& options) {
    using B = backend_t<E>;
    check_color(operation, rgb.shape());
    check_subsampling(operation, rgb.shape(), down, across);
    const BytePlane<B> pixels = as_bytes<B>(rgb);
    const auto weighted = [&](ColorRow row) {
        // The channels stay in the order of memory, in which the CPU loads them fastest.
        std::swap(row.weights[0], row.weights[static_cast<std::size_t>(red)]);
        return weigh_colors(operation, row, slice(pixels, _, _, 0), slice(pixels, _, _, 1), slice(pixels, _, _, 2));
    };
    const auto chroma = [&](const ColorRow& row) {
        if constexpr (across == 1)
            return weighted(row);
        else if constexpr (down == 1)
            return mean_of_pairs<true>(operation, erased<B>(weighted(row)), 1);
        else
            return mean_of_pairs<false>(operation, mean_of_pairs<true>(operation, erased<B>(weighted(row)), 1), 0);
    };
    const YuvMatrix matrix(options);
    return planar(weighted(matrix.y()), chroma(matrix.u()), chroma(matrix.v()));
}

/// An image with one chroma sample for `down` x `across` pixels.
template <class B>
struct YuvPlanes {
    const char* operation;
    BytePlane<B> y;
    BytePlane<B> u;
    BytePlane<B> v;
    Index down;
    Index across;

    template <ChannelOrder order>
    [[nodiscard]] BytePlane<B> decoded(const image::YuvOptions& options) const {
        const YuvMatrix matrix(options);
        const ColorRow green = matrix.green();
        const std::array<Source, 3> planes{as_source<B>(reshape(y, blocks())), as_source<B>(spread(u)),
                                           as_source<B>(spread(v))};
        const auto make = [&]<class... Values>(const Values&... values) {
            return pixels_of<std::uint8_t, B>(make_channel_node<std::uint8_t, B>(
                operation, {y.shape()[0], y.shape()[1], sizeof...(Values)}, blocks(), planes, values...));
        };
        constexpr Input<std::uint8_t> plane;
        using Number = Scalar<int>;
        return with_values<ColorsOfYuv<order>>(operation, make, plane, plane, plane, Number{matrix.black()},
                                               Number{green.bias}, Number{green.weights[0]},
                                               Number{matrix.red().weights[2]}, Number{green.weights[1]},
                                               Number{green.weights[2]}, Number{matrix.blue().weights[1]});
    }

    [[nodiscard]] auto as_they_are() const { return planar(y, u, v); }

    [[nodiscard]] auto enlarged() const {
        return planar(y, reshape(spread(u), y.shape()), reshape(spread(v), y.shape()));
    }

    /// From 4:2:2 to 4:2:0.
    [[nodiscard]] auto halved() const {
        check_subsampling(operation, y.shape(), 2, 2);
        return planar(y, mean_of_pairs<false>(operation, u, 0), mean_of_pairs<false>(operation, v, 0));
    }

private:
    /// The pixels as four axes, along two of which the chroma is broadcast.
    [[nodiscard]] Shape blocks() const { return {u.shape()[0], down, u.shape()[1], across}; }

    [[nodiscard]] BytePlane<B> spread(const BytePlane<B>& chroma) const {
        return broadcast_to(slice(chroma, _, newaxis, _, newaxis), blocks());
    }
};

/// `side` is 2 for IYUV and 1 for YUV444.
template <class Y, class U, class V, class B = common_backend_t<Y, U, V>>
YuvPlanes<B> read_planar(const char* operation, const Y& y, const U& u, const V& v, Index side) {
    check_plane(operation, y.shape());
    check_subsampling(operation, y.shape(), side, side);
    const Shape chroma{y.shape()[0] / side, y.shape()[1] / side};
    if (u.shape() != chroma || v.shape() != chroma)
        fail<ShapeError>(operation, ": luma ", y.shape(), " needs chroma planes ", chroma, ", but they are ", u.shape(),
                         " and ", v.shape());
    return {operation, as_bytes<B>(y), as_bytes<B>(u), as_bytes<B>(v), side, side};
}

/// `first` is as for `semi_planar`.
template <class Y, class Chroma, class B = common_backend_t<Y, Chroma>>
YuvPlanes<B> read_semi_planar(const char* operation, const Y& y, const Chroma& uv, int first) {
    check_plane(operation, y.shape());
    check_subsampling(operation, y.shape(), 2, 2);
    const Shape chroma{y.shape()[0] / 2, y.shape()[1] / 2, 2};
    if (uv.shape() != chroma && uv.shape() != Shape{chroma[0], y.shape()[1]})
        fail<ShapeError>(operation, ": luma ", y.shape(), " needs chroma ", chroma, ", but that is ", uv.shape());
    const BytePlane<B> pairs = reshape(as_bytes<B>(uv), chroma);
    return {operation, as_bytes<B>(y), slice(pairs, _, _, first), slice(pairs, _, _, 1 - first), 2, 2};
}

/// `luma` is as for `packed`.
template <class E, class B = backend_t<E>>
YuvPlanes<B> read_packed(const char* operation, const E& image, int luma) {
    const Shape& shape = image.shape();
    if (shape.size() == 3 ? shape[2] != 2 && shape[2] != 4 : shape.size() != 2 || shape[1] % 2 != 0)
        fail<ShapeError>(operation, ": needs an (H, W, 2), (H, W / 2, 4) or (H, 2 W) image, but the shape is ", shape);
    const Index width = shape[1] * (shape.size() == 3 ? shape[2] : 1) / 2;
    const BytePlane<B> pairs = reshape(as_bytes<B>(image), {shape[0], width, 2});
    check_subsampling(operation, pairs.shape(), 1, 2);
    const auto chroma = [&](int start) { return slice(pairs, _, range(start, _, 2), 1 - luma); };
    return {operation, slice(pairs, _, _, luma), chroma(0), chroma(1), 1, 2};
}

} // namespace WEFT_ABI
} // namespace weft::detail
