#pragma once

// What the layers that cut regions out of images share. Each lists the pixels and weights of every bin along each axis,
// and a gather and a reduction do the rest.

#include <weft/core/concepts.hpp>
#include <weft/core/config.hpp>
#include <weft/core/local.hpp>
#include <weft/core/tensor.hpp>
#include <weft/nn/conv_shapes.hpp>
#include <weft/nn/options.hpp>
#include <weft/nn/stored.hpp>
#include <weft/ops/axes.hpp>
#include <weft/ops/extrema.hpp>
#include <weft/ops/reduce.hpp>
#include <weft/ops/selection.hpp>
#include <weft/ops/take.hpp>

#include <concepts>

namespace weft::detail {
inline namespace WEFT_ABI {

/// One axis of the regions: where they start and end as (boxes, 1, 1), their bins, and the pixels of the images.
template <class T, class B>
struct RegionAxis {
    View<const T, B> start;
    View<const T, B> end;
    Index bins;
    Index extent;
};

/// What the bins read along one axis. Both are (boxes, bins, taps), and a tap of weight 0 reads 0.
template <class T, class B>
struct RegionTaps {
    Tensor<T, B> pixels;
    Tensor<T, B> weights;
};

/// Throws ValueError before boxes or options can ask for a table or a gather that no memory holds.
inline void check_taps(const char* operation, const Shape& shape) {
    check_shape(operation, shape);
    if (element_count(shape) > Index{1} << 31U)
        fail<ValueError>(operation, ": the boxes need ", shape, " samples at a time, which is more than 2^31");
}

/// The greatest of some counts, from 1 to `limit`. It waits for a device.
template <class T, class B>
Index most_taps(const Tensor<T, B>& counts, Index limit) {
    const T most = *moved_to<Cpu>(Tensor<T, B>(max(counts))).data();
    return most < static_cast<T>(limit) ? static_cast<Index>(local::max(most, T{1})) : limit;
}

/// Writes the sum or the maximum of each bin's weighted pixels. `images` are contiguous (N, H, W, C), `items` has the
/// image of each box, and the result is (boxes, rows, columns, C).
template <class P, class T, class B>
void reduce_regions(const char* operation, const View<const P, B>& images, const View<const T, B>& items,
                    const RegionTaps<T, B>& down, const RegionTaps<T, B>& across, bool takes_max,
                    const View<T, B>& result) {
    // This offset is out of range even in a sum with others.
    static constexpr Index nowhere = -(Index{1} << 60U);
    const auto offsets = [](const View<const T, B>& pixels, const View<const T, B>& weights, Index stride) {
        return Tensor<Index, B>(where(weights == 0, nowhere, cast<Index>(pixels) * stride));
    };
    const Shape& shape = images.shape();
    const Tensor<T, B> exists = cast<T>((items > -1) & (items < static_cast<double>(shape[0])));
    const Tensor<Index, B> firsts = offsets(items, exists, shape[1] * shape[2]);
    const Tensor<Index, B> lines = offsets(down.pixels, down.weights, shape[2]);
    const Tensor<Index, B> places = offsets(across.pixels, across.weights, 1);
    const View<const P, B> pixels = stored_as<P, B>(images, {shape[0] * shape[1] * shape[2], shape[3]});

    // A few boxes at a time keep what is gathered in the cache, or on a device within bounds.
    const Shape gathered{lines.size() / firsts.size(), places.size() / firsts.size(), shape[3]};
    check_taps(operation, gathered);
    const Index step = divide_up(Index{1} << (std::same_as<B, Cpu> ? 17U : 24U), element_count(gathered));
    for (Index first = 0; first < firsts.size(); first += step) {
        const Subscript some = range(first, first + step);
        // The axes are the boxes, the rows and columns of bins, and the rows and columns of taps.
        const auto rows = [&](const auto& taps) { return slice(taps, some, _, newaxis, _, newaxis); };
        const auto columns = [&](const auto& taps) { return slice(taps, some, newaxis, _, newaxis, _); };
        const Tensor<Index, B> positions =
            expand_dims(slice(firsts, some), {1, 2, 3, 4}) + rows(lines) + columns(places);
        const auto weights = expand_dims(rows(down.weights) * columns(across.weights), -1);
        const auto terms = take(pixels, positions, 0, {IndexMode::fill}) * weights;
        if (takes_max)
            slice(result, some) = max(terms, {3, 4});
        else
            slice(result, some) = sum(terms, {3, 4});
    }
}

/// The images that a layer makes of the rows (item, x1, y1, x2, y2) of `boxes`. Unless the result or `x` is empty, it
/// calls `write(images, items, down, across, result)` with the channels last.
template <class T, class B, class E, class R, class Write>
Tensor<T, B> make_regions(const char* operation, const E& x, const R& boxes, WindowSize size, nn::Layout layout,
                          double fill, Write write) {
    check_batch_rank(operation, x.shape(), 2);
    check_option_range(operation, "the output size", size.shape(), 1);
    if (boxes.rank() != 2 || boxes.shape()[1] != 5)
        fail<ShapeError>(operation, ": the boxes must be (count, 5), but their shape is ", boxes.shape());
    const Index count = boxes.shape()[0];
    Tensor<T, B> result = empty<T, B>(layout == nn::Layout::nchw ? Shape{count, x.shape()[1], size.height, size.width}
                                                                 : Shape{count, size.height, size.width, x.shape()[3]});
    if (result.size() == 0 || x.size() == 0) {
        result = static_cast<T>(fill);
        return result;
    }
    const auto images = to_nhwc(x, layout);
    const View<const T, B> rows = stored_as<T, B>(boxes, boxes.shape());
    const auto column = [&](int number) { return slice(rows, _, number, newaxis, newaxis); };
    write(stored_as<element_t<E>, B>(images, images.shape()), slice(rows, _, 0),
          RegionAxis<T, B>{column(2), column(4), size.height, images.shape()[1]},
          RegionAxis<T, B>{column(1), column(3), size.width, images.shape()[2]}, to_nhwc(result, layout));
    return result;
}

} // namespace WEFT_ABI
} // namespace weft::detail
