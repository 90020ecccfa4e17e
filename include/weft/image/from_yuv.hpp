#pragma once

// Conversions from YUV. Every plane is `uint8`, with any strides:
//     NV12, NV21     luma (H, W), and chroma (H / 2, W / 2, 2) or (H / 2, W)
//     IYUV           luma (H, W), and two planes (H / 2, W / 2)
//     YUV444         three planes (H, W)
//     YUYV, UYVY     (H, W, 2), (H, W / 2, 4) or (H, 2 W)
// Chroma is enlarged by repetition. Each throws ShapeError for other shapes, or an odd size where chroma is halved.

#include <weft/core/concepts.hpp>
#include <weft/core/config.hpp>
#include <weft/image/yuv_planes.hpp>

namespace weft::image {
inline namespace WEFT_ABI {

/// NV12 as (H, W, 3) RGB.
template <Expression Y, Expression C>
[[nodiscard]] auto nv12_to_rgb(const Y& y, const C& uv, const YuvOptions& options = {}) {
    return detail::read_semi_planar("nv12_to_rgb", y, uv, 0).template decoded<detail::ChannelOrder::rgb>(options);
}

/// NV12 as (H, W, 3) BGR.
template <Expression Y, Expression C>
[[nodiscard]] auto nv12_to_bgr(const Y& y, const C& uv, const YuvOptions& options = {}) {
    return detail::read_semi_planar("nv12_to_bgr", y, uv, 0).template decoded<detail::ChannelOrder::bgr>(options);
}

/// NV12 as (H, W, 4) RGBA.
template <Expression Y, Expression C>
[[nodiscard]] auto nv12_to_rgba(const Y& y, const C& uv, const YuvOptions& options = {}) {
    return detail::read_semi_planar("nv12_to_rgba", y, uv, 0).template decoded<detail::ChannelOrder::rgba>(options);
}

/// NV21 as (H, W, 3) RGB.
template <Expression Y, Expression C>
[[nodiscard]] auto nv21_to_rgb(const Y& y, const C& vu, const YuvOptions& options = {}) {
    return detail::read_semi_planar("nv21_to_rgb", y, vu, 1).template decoded<detail::ChannelOrder::rgb>(options);
}

/// NV21 as (H, W, 3) BGR.
template <Expression Y, Expression C>
[[nodiscard]] auto nv21_to_bgr(const Y& y, const C& vu, const YuvOptions& options = {}) {
    return detail::read_semi_planar("nv21_to_bgr", y, vu, 1).template decoded<detail::ChannelOrder::bgr>(options);
}

/// NV21 as (H, W, 4) RGBA.
template <Expression Y, Expression C>
[[nodiscard]] auto nv21_to_rgba(const Y& y, const C& vu, const YuvOptions& options = {}) {
    return detail::read_semi_planar("nv21_to_rgba", y, vu, 1).template decoded<detail::ChannelOrder::rgba>(options);
}

/// IYUV as (H, W, 3) RGB.
template <Expression Y, Expression U, Expression V>
[[nodiscard]] auto iyuv_to_rgb(const Y& y, const U& u, const V& v, const YuvOptions& options = {}) {
    return detail::read_planar("iyuv_to_rgb", y, u, v, 2).template decoded<detail::ChannelOrder::rgb>(options);
}

/// IYUV as (H, W, 3) BGR.
template <Expression Y, Expression U, Expression V>
[[nodiscard]] auto iyuv_to_bgr(const Y& y, const U& u, const V& v, const YuvOptions& options = {}) {
    return detail::read_planar("iyuv_to_bgr", y, u, v, 2).template decoded<detail::ChannelOrder::bgr>(options);
}

/// IYUV as (H, W, 4) RGBA.
template <Expression Y, Expression U, Expression V>
[[nodiscard]] auto iyuv_to_rgba(const Y& y, const U& u, const V& v, const YuvOptions& options = {}) {
    return detail::read_planar("iyuv_to_rgba", y, u, v, 2).template decoded<detail::ChannelOrder::rgba>(options);
}

/// YUV444 as (H, W, 3) RGB.
template <Expression Y, Expression U, Expression V>
[[nodiscard]] auto yuv444_to_rgb(const Y& y, const U& u, const V& v, const YuvOptions& options = {}) {
    return detail::read_planar("yuv444_to_rgb", y, u, v, 1).template decoded<detail::ChannelOrder::rgb>(options);
}

/// YUV444 as (H, W, 3) BGR.
template <Expression Y, Expression U, Expression V>
[[nodiscard]] auto yuv444_to_bgr(const Y& y, const U& u, const V& v, const YuvOptions& options = {}) {
    return detail::read_planar("yuv444_to_bgr", y, u, v, 1).template decoded<detail::ChannelOrder::bgr>(options);
}

/// YUV444 as (H, W, 4) RGBA.
template <Expression Y, Expression U, Expression V>
[[nodiscard]] auto yuv444_to_rgba(const Y& y, const U& u, const V& v, const YuvOptions& options = {}) {
    return detail::read_planar("yuv444_to_rgba", y, u, v, 1).template decoded<detail::ChannelOrder::rgba>(options);
}

/// YUYV as (H, W, 3) RGB.
template <Expression E>
[[nodiscard]] auto yuyv_to_rgb(const E& yuyv, const YuvOptions& options = {}) {
    return detail::read_packed("yuyv_to_rgb", yuyv, 0).template decoded<detail::ChannelOrder::rgb>(options);
}

/// YUYV as (H, W, 3) BGR.
template <Expression E>
[[nodiscard]] auto yuyv_to_bgr(const E& yuyv, const YuvOptions& options = {}) {
    return detail::read_packed("yuyv_to_bgr", yuyv, 0).template decoded<detail::ChannelOrder::bgr>(options);
}

/// YUYV as (H, W, 4) RGBA.
template <Expression E>
[[nodiscard]] auto yuyv_to_rgba(const E& yuyv, const YuvOptions& options = {}) {
    return detail::read_packed("yuyv_to_rgba", yuyv, 0).template decoded<detail::ChannelOrder::rgba>(options);
}

/// UYVY as (H, W, 3) RGB.
template <Expression E>
[[nodiscard]] auto uyvy_to_rgb(const E& uyvy, const YuvOptions& options = {}) {
    return detail::read_packed("uyvy_to_rgb", uyvy, 1).template decoded<detail::ChannelOrder::rgb>(options);
}

/// UYVY as (H, W, 3) BGR.
template <Expression E>
[[nodiscard]] auto uyvy_to_bgr(const E& uyvy, const YuvOptions& options = {}) {
    return detail::read_packed("uyvy_to_bgr", uyvy, 1).template decoded<detail::ChannelOrder::bgr>(options);
}

/// UYVY as (H, W, 4) RGBA.
template <Expression E>
[[nodiscard]] auto uyvy_to_rgba(const E& uyvy, const YuvOptions& options = {}) {
    return detail::read_packed("uyvy_to_rgba", uyvy, 1).template decoded<detail::ChannelOrder::rgba>(options);
}

/// NV12 as the planes `[y, vu]` of NV21.
template <Expression Y, Expression C>
[[nodiscard]] auto nv12_to_nv21(const Y& y, const C& uv) {
    return detail::semi_planar("nv12_to_nv21", detail::read_semi_planar("nv12_to_nv21", y, uv, 0).as_they_are(), 1);
}

/// NV12 as the planes `[y, u, v]` of IYUV.
template <Expression Y, Expression C>
[[nodiscard]] auto nv12_to_iyuv(const Y& y, const C& uv) {
    return detail::read_semi_planar("nv12_to_iyuv", y, uv, 0).as_they_are();
}

/// NV12 as the planes `[y, u, v]` of YUV444.
template <Expression Y, Expression C>
[[nodiscard]] auto nv12_to_yuv444(const Y& y, const C& uv) {
    return detail::read_semi_planar("nv12_to_yuv444", y, uv, 0).enlarged();
}

/// NV21 as the planes `[y, uv]` of NV12.
template <Expression Y, Expression C>
[[nodiscard]] auto nv21_to_nv12(const Y& y, const C& vu) {
    return detail::semi_planar("nv21_to_nv12", detail::read_semi_planar("nv21_to_nv12", y, vu, 1).as_they_are(), 0);
}

/// NV21 as the planes `[y, u, v]` of IYUV.
template <Expression Y, Expression C>
[[nodiscard]] auto nv21_to_iyuv(const Y& y, const C& vu) {
    return detail::read_semi_planar("nv21_to_iyuv", y, vu, 1).as_they_are();
}

/// NV21 as the planes `[y, u, v]` of YUV444.
template <Expression Y, Expression C>
[[nodiscard]] auto nv21_to_yuv444(const Y& y, const C& vu) {
    return detail::read_semi_planar("nv21_to_yuv444", y, vu, 1).enlarged();
}

/// IYUV as the planes `[y, uv]` of NV12.
template <Expression Y, Expression U, Expression V>
[[nodiscard]] auto iyuv_to_nv12(const Y& y, const U& u, const V& v) {
    return detail::semi_planar("iyuv_to_nv12", detail::read_planar("iyuv_to_nv12", y, u, v, 2).as_they_are(), 0);
}

/// IYUV as the planes `[y, vu]` of NV21.
template <Expression Y, Expression U, Expression V>
[[nodiscard]] auto iyuv_to_nv21(const Y& y, const U& u, const V& v) {
    return detail::semi_planar("iyuv_to_nv21", detail::read_planar("iyuv_to_nv21", y, u, v, 2).as_they_are(), 1);
}

/// IYUV as the planes `[y, u, v]` of YUV444.
template <Expression Y, Expression U, Expression V>
[[nodiscard]] auto iyuv_to_yuv444(const Y& y, const U& u, const V& v) {
    return detail::read_planar("iyuv_to_yuv444", y, u, v, 2).enlarged();
}

/// YUYV as the planes `[y, uv]` of NV12.
template <Expression E>
[[nodiscard]] auto yuyv_to_nv12(const E& yuyv) {
    return detail::semi_planar("yuyv_to_nv12", detail::read_packed("yuyv_to_nv12", yuyv, 0).halved(), 0);
}

/// YUYV as the planes `[y, u, v]` of IYUV.
template <Expression E>
[[nodiscard]] auto yuyv_to_iyuv(const E& yuyv) {
    return detail::read_packed("yuyv_to_iyuv", yuyv, 0).halved();
}

/// UYVY as the planes `[y, uv]` of NV12.
template <Expression E>
[[nodiscard]] auto uyvy_to_nv12(const E& uyvy) {
    return detail::semi_planar("uyvy_to_nv12", detail::read_packed("uyvy_to_nv12", uyvy, 1).halved(), 0);
}

/// UYVY as the planes `[y, u, v]` of IYUV.
template <Expression E>
[[nodiscard]] auto uyvy_to_iyuv(const E& uyvy) {
    return detail::read_packed("uyvy_to_iyuv", uyvy, 1).halved();
}

} // namespace WEFT_ABI
} // namespace weft::image
