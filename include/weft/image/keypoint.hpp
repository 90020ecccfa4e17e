#pragma once

// Lists of points, which detectors make from images of scores.

#include <weft/core/config.hpp>
#include <weft/core/local.hpp>
#include <weft/core/tensor.hpp>
#include <weft/core/view.hpp>
#include <weft/expr/index/indexing.hpp>
#include <weft/expr/transfer.hpp>
#include <weft/image/feature.hpp>
#include <weft/ops/compress.hpp>

#include <algorithm>
#include <concepts>
#include <cstddef>
#include <vector>

namespace weft::image {
inline namespace WEFT_ISA {

/// A position in pixels, where (0, 0) is the centre of the top left one.
struct Keypoint {
    float x = 0;
    float y = 0;
    float strength = 0;

    WEFT_TAGGED friend constexpr bool operator==(const Keypoint&, const Keypoint&) = default;
};

} // namespace WEFT_ISA
} // namespace weft::image

namespace weft::detail {
inline namespace WEFT_ABI {

/// In raster order, the elements of contiguous (H, W) scores where contiguous bytes are not 0. Only these leave a
/// device.
template <class T, class B>
std::vector<image::Keypoint> list_points(const char* operation, const Source& mask, const Source& scores,
                                         Index margin) {
    const typename Indexer<B>::Compaction compaction(mask);
    const Index count = compaction.count();
    const Source positions = allocate<B>(operation, DType::i64, {count});
    const Source strengths = allocate<B>(operation, dtype_of<T>, {count});
    std::vector<image::Keypoint> points(static_cast<std::size_t>(count));
    if (count == 0)
        return points;
    compaction.write_coordinates({mask.layout.dense_size()}, {&positions, 1});
    compaction.template write_elements<sizeof(T)>(scores, strengths);
    const auto on_host = [&](const Source& source) {
        if constexpr (std::same_as<B, Cpu>) {
            return source;
        } else {
            Source host = allocate<Cpu>(operation, source.type, source.shape());
            transfer<Cpu, B>(host, source).wait();
            return host;
        }
    };
    const Source host_positions = on_host(positions);
    const Source host_strengths = on_host(strengths);
    const Index* position = reinterpret_cast<const Index*>(host_positions.host_address());
    const T* strength = reinterpret_cast<const T*>(host_strengths.host_address());
    const Index width = scores.shape()[1];
    Index row = 0;
    for (image::Keypoint& point : points) {
        while (*position >= (row + 1) * width)
            ++row;
        point = {static_cast<float>(*position++ - row * width + margin), static_cast<float>(row + margin),
                 static_cast<float>(*strength++)};
    }
    return points;
}

/// Puts the strongest first, and equals in raster order. Then drops each point that is closer than `distance` to one
/// that was kept, and stops at `most` unless that is 0. The points lie in an image of this shape.
WEFT_PLANNING inline void keep_strongest(std::vector<image::Keypoint>& points, const Shape& shape, double distance,
                                         Index most) {
    std::sort(points.begin(), points.end(), [](const image::Keypoint& a, const image::Keypoint& b) {
        return a.strength != b.strength ? a.strength > b.strength : a.y != b.y ? a.y < b.y : a.x < b.x;
    });
    // Each cell of a grid has a chain of its kept points, so that a point meets only those of nine cells.
    const double side = local::max(distance, 8.0);
    const auto cell = [&](double coordinate) { return static_cast<Index>(coordinate / side) + 1; };
    const Index pitch = cell(static_cast<double>(shape[1])) + 2;
    const Index cells = (cell(static_cast<double>(shape[0])) + 2) * pitch;
    std::vector<Index> links(static_cast<std::size_t>(cells) + points.size(), -1);
    Index* const latest = links.data();
    Index* const earlier = latest + cells;
    Index kept = 0;
    for (const image::Keypoint point : points) {
        const Index home = cell(point.y) * pitch + cell(point.x);
        bool is_apart = true;
        for (Index i = 0; i < 9 && is_apart; ++i) {
            for (Index other = latest[home + (i / 3 - 1) * pitch + i % 3 - 1]; other >= 0; other = earlier[other]) {
                const double dx = points.data()[other].x - point.x;
                const double dy = points.data()[other].y - point.y;
                is_apart = is_apart && dx * dx + dy * dy >= distance * distance;
            }
        }
        if (!is_apart)
            continue;
        points.data()[kept] = point;
        earlier[kept] = latest[home];
        latest[home] = kept;
        if (++kept == most)
            break;
    }
    points.resize(static_cast<std::size_t>(kept));
}

} // namespace WEFT_ABI
} // namespace weft::detail
