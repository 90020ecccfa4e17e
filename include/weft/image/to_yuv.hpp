#pragma once

// Conversions to YUV, from `uint8` (H, W, 3) or (H, W, 4). Chroma is halved by averaging: across, rounding up, and then
// down, rounding down. Each throws ShapeError for other shapes, or an odd size where chroma is halved.

#include <weft/core/concepts.hpp>
#include <weft/core/config.hpp>
#include <weft/image/yuv_planes.hpp>

namespace weft::image {
inline namespace WEFT_ABI {

/// RGB as the planes `[y, uv]` of NV12.
template <Expression E>
[[nodiscard]] auto rgb_to_nv12(const E& rgb, const YuvOptions& options = {}) {
    return detail::semi_planar("rgb_to_nv12", detail::encode_yuv<2, 2>("rgb_to_nv12", rgb, 0, options), 0);
}

/// RGB as the planes `[y, vu]` of NV21.
template <Expression E>
[[nodiscard]] auto rgb_to_nv21(const E& rgb, const YuvOptions& options = {}) {
    return detail::semi_planar("rgb_to_nv21", detail::encode_yuv<2, 2>("rgb_to_nv21", rgb, 0, options), 1);
}

/// RGB as the planes `[y, u, v]` of IYUV.
template <Expression E>
[[nodiscard]] auto rgb_to_iyuv(const E& rgb, const YuvOptions& options = {}) {
    return detail::encode_yuv<2, 2>("rgb_to_iyuv", rgb, 0, options);
}

/// RGB as the planes `[y, u, v]` of YUV444.
template <Expression E>
[[nodiscard]] auto rgb_to_yuv444(const E& rgb, const YuvOptions& options = {}) {
    return detail::encode_yuv<1, 1>("rgb_to_yuv444", rgb, 0, options);
}

/// RGB as (H, W, 2) YUYV.
template <Expression E>
[[nodiscard]] auto rgb_to_yuyv(const E& rgb, const YuvOptions& options = {}) {
    return detail::packed<0>("rgb_to_yuyv", detail::encode_yuv<1, 2>("rgb_to_yuyv", rgb, 0, options));
}

/// RGB as (H, W, 2) UYVY.
template <Expression E>
[[nodiscard]] auto rgb_to_uyvy(const E& rgb, const YuvOptions& options = {}) {
    return detail::packed<1>("rgb_to_uyvy", detail::encode_yuv<1, 2>("rgb_to_uyvy", rgb, 0, options));
}

/// BGR as the planes `[y, uv]` of NV12.
template <Expression E>
[[nodiscard]] auto bgr_to_nv12(const E& bgr, const YuvOptions& options = {}) {
    return detail::semi_planar("bgr_to_nv12", detail::encode_yuv<2, 2>("bgr_to_nv12", bgr, 2, options), 0);
}

/// BGR as the planes `[y, vu]` of NV21.
template <Expression E>
[[nodiscard]] auto bgr_to_nv21(const E& bgr, const YuvOptions& options = {}) {
    return detail::semi_planar("bgr_to_nv21", detail::encode_yuv<2, 2>("bgr_to_nv21", bgr, 2, options), 1);
}

/// BGR as the planes `[y, u, v]` of IYUV.
template <Expression E>
[[nodiscard]] auto bgr_to_iyuv(const E& bgr, const YuvOptions& options = {}) {
    return detail::encode_yuv<2, 2>("bgr_to_iyuv", bgr, 2, options);
}

/// BGR as the planes `[y, u, v]` of YUV444.
template <Expression E>
[[nodiscard]] auto bgr_to_yuv444(const E& bgr, const YuvOptions& options = {}) {
    return detail::encode_yuv<1, 1>("bgr_to_yuv444", bgr, 2, options);
}

/// BGR as (H, W, 2) YUYV.
template <Expression E>
[[nodiscard]] auto bgr_to_yuyv(const E& bgr, const YuvOptions& options = {}) {
    return detail::packed<0>("bgr_to_yuyv", detail::encode_yuv<1, 2>("bgr_to_yuyv", bgr, 2, options));
}

/// BGR as (H, W, 2) UYVY.
template <Expression E>
[[nodiscard]] auto bgr_to_uyvy(const E& bgr, const YuvOptions& options = {}) {
    return detail::packed<1>("bgr_to_uyvy", detail::encode_yuv<1, 2>("bgr_to_uyvy", bgr, 2, options));
}

/// RGBA as the planes `[y, uv]` of NV12.
template <Expression E>
[[nodiscard]] auto rgba_to_nv12(const E& rgba, const YuvOptions& options = {}) {
    return detail::semi_planar("rgba_to_nv12", detail::encode_yuv<2, 2>("rgba_to_nv12", rgba, 0, options), 0);
}

/// RGBA as the planes `[y, vu]` of NV21.
template <Expression E>
[[nodiscard]] auto rgba_to_nv21(const E& rgba, const YuvOptions& options = {}) {
    return detail::semi_planar("rgba_to_nv21", detail::encode_yuv<2, 2>("rgba_to_nv21", rgba, 0, options), 1);
}

/// RGBA as the planes `[y, u, v]` of IYUV.
template <Expression E>
[[nodiscard]] auto rgba_to_iyuv(const E& rgba, const YuvOptions& options = {}) {
    return detail::encode_yuv<2, 2>("rgba_to_iyuv", rgba, 0, options);
}

/// RGBA as the planes `[y, u, v]` of YUV444.
template <Expression E>
[[nodiscard]] auto rgba_to_yuv444(const E& rgba, const YuvOptions& options = {}) {
    return detail::encode_yuv<1, 1>("rgba_to_yuv444", rgba, 0, options);
}

/// RGBA as (H, W, 2) YUYV.
template <Expression E>
[[nodiscard]] auto rgba_to_yuyv(const E& rgba, const YuvOptions& options = {}) {
    return detail::packed<0>("rgba_to_yuyv", detail::encode_yuv<1, 2>("rgba_to_yuyv", rgba, 0, options));
}

/// RGBA as (H, W, 2) UYVY.
template <Expression E>
[[nodiscard]] auto rgba_to_uyvy(const E& rgba, const YuvOptions& options = {}) {
    return detail::packed<1>("rgba_to_uyvy", detail::encode_yuv<1, 2>("rgba_to_uyvy", rgba, 0, options));
}

} // namespace WEFT_ABI
} // namespace weft::image
