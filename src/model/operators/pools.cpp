// Pooling, and the operators that spread windows back over an image.

#include <model/array/layers.hpp>
#include <model/operators/tools.hpp>
#include <model/operators/windows.hpp>

#include <cstddef>
#include <vector>

namespace weft::detail::model {
namespace {

Window pooling_window(const Context& op) {
    require_axes("X", op[0], 3);
    const Shape taps = op.integers("kernel_shape");
    require(taps.size() + 2 == op[0].shape().size(), "kernel_shape ", taps, " does not fit shape ", op[0].shape());
    return read_window(op, extents_of(op[0], 2), taps);
}

/// Where each of `count` windows starts along an axis, as a column. Those in the padding are negative.
Array window_starts(const Sliding& sliding, Index count) {
    return positions_along(count, 0, 2) * sliding.stride - sliding.before;
}

/// The position of each window's first maximum in the flattened input. It is found one axis at a time, from the last.
Array positions_of_maxima(const Array& x, const Window& window, const Shape& pooled, bool column_major) {
    Array values = x;
    Array found;
    for (std::size_t i = window.size(); i-- > 0;) {
        const Sliding& sliding = window[i];
        const Index axis = static_cast<Index>(i) + 2;
        const Index last = x.extent(axis) - 1;
        // A tap in the padding repeats the window's nearest real one.
        const Array starts = window_starts(sliding, pooled[i + 2]);
        const Array lowest = maximum(starts, apply(Function::remainder, {starts, sliding.dilation}));
        const Array highest = last - apply(Function::remainder, {last - starts, sliding.dilation});
        const Array taps = take(values, clip(starts + arange(sliding.taps) * sliding.dilation, lowest, highest), axis,
                                IndexMode::clip);
        const Array best = select(reduce(Reducer::argmax, taps, {axis + 1}), axis + 1, 0);
        const Array chosen = maximum(along_axis(flattened(starts), axis, x.rank()) + best * sliding.dilation,
                                     along_axis(flattened(lowest), axis, x.rank()));
        const Index stride = element_count(column_major ? extents_of(x, 2, axis) : extents_of(x, axis + 1));
        found = plus_optional(chosen * stride, found ? take_along_axis(found, chosen, axis, IndexMode::clip) : found);
        values = take_along_axis(values, chosen, axis, IndexMode::clip);
    }
    const Array planes =
        positions_along(x.extent(0), 0, x.rank()) * x.extent(1) + positions_along(x.extent(1), 1, x.rank());
    return found + planes * element_count(extents_of(x, 2));
}

Arrays onnx_max_pool(const Context& op) {
    const Window window = pooling_window(op);
    const Array maxima = pool(Pooler::maximum, op[0], window, op.flag("ceil_mode"));
    if (!op.wants(1) || maxima.size() == 0)
        return {maxima, full(DType::i64, maxima.shape(), 0)};
    return {maxima, positions_of_maxima(op[0], window, maxima.shape(), op.flag("storage_order"))};
}

Arrays onnx_average_pool(const Context& op) {
    const Pooler pooler = op.flag("count_include_pad") ? Pooler::mean_with_padding : Pooler::mean;
    return pool(pooler, op[0], pooling_window(op), op.flag("ceil_mode"));
}

Arrays onnx_lp_pool(const Context& op) {
    const double p = static_cast<double>(bounded_integer(op, "p", 1, 2));
    const Array powers = raised(apply(Function::abs, {op[0]}), p);
    return raised(pool(Pooler::sum, powers, pooling_window(op), op.flag("ceil_mode")), 1 / p);
}

Array pool_globally(Reducer reducer, const Array& x) {
    require_axes("X", x, 2);
    return x.rank() == 2 ? x : reduce(reducer, x, axis_range(2, x.rank()));
}

Arrays onnx_global_lp_pool(const Context& op) {
    const double p = static_cast<double>(bounded_integer(op, "p", 1, 2));
    return raised(pool_globally(Reducer::sum, raised(apply(Function::abs, {op[0]}), p)), 1 / p);
}

Arrays onnx_max_unpool(const Context& op) {
    const Array& x = op[0];
    const Window window = pooling_window(op);
    require_shape("I", op[1], x.shape());
    Shape shape = x.shape();
    for (std::size_t i = 0; i < window.size(); ++i)
        shape[i + 2] =
            (checked_size({shape[i + 2]}) - 1) * window[i].stride + window[i].taps - window[i].before - window[i].after;
    if (op.has(2)) {
        require_shape("output_shape", op[2], {x.rank()});
        shape = to_integers(op[2]);
    }
    const Array zeros = full(x.type(), {checked_size(shape)}, 0);
    return reshape(scatter_nd(zeros, reshape(op[1], {x.size(), 1}), flattened(x), Update::replace), shape);
}

/// Adds the columns into the padded image, with the batch and the channels innermost, and then cuts the padding off.
Arrays onnx_col2im(const Context& op) {
    require_shape("input", op[0], {-1, -1, -1});
    const Shape image = to_integers(op[1]);
    const Shape block = to_integers(op[2]);
    require(!image.empty() && image.size() == block.size(), "block_shape ", block, " does not fit image_shape ", image);
    checked_size(image);
    const Window window = read_window(op, image, block);
    Shape padded;
    Array targets = full(DType::i64, {1, 1}, 0); // of each tap in each place
    for (std::size_t i = 0; i < window.size(); ++i) {
        const Sliding& sliding = window[i];
        padded.push_back(sliding.before + image[i] + sliding.after);
        require(sliding.reach() <= padded[i], "block_shape ", block, " reaches beyond the padded image ", image);
        const Index places = (padded[i] - sliding.reach()) / sliding.stride + 1;
        require(checked_size({targets.size(), sliding.taps, places}) <= op[0].extent(1) * op[0].extent(2), "shape ",
                op[0].shape(), " is too small for the blocks of image_shape ", image);
        const Array along = positions_along(sliding.taps, 1, 4) * sliding.dilation + arange(places) * sliding.stride;
        targets = merge_axes(merge_axes(expand_dims(targets, {1, 3}) * padded[i] + along, 2), 0);
    }
    const Array columns = split_axis(op[0], 1, op[0].extent(1) / targets.extent(0));
    require_shape("input, by channel,", columns, joined({{-1, -1}, targets.shape()}));
    const Shape planes = extents_of(columns, 0, 2);
    const Array zeros = full(columns.type(), joined({{checked_size(padded)}, planes}), 0);
    const Array sums = scatter_nd(zeros, expand_dims(targets, {2}), transpose(columns, {2, 3, 0, 1}), Update::add);
    Array result = reshape(move_axis(sums, 0, -1), joined({planes, padded}));
    for (std::size_t i = 0; i < window.size(); ++i)
        result = narrow(result, static_cast<Index>(i) + 2, window[i].before, image[i]);
    return result;
}

} // namespace

Operators pool_operators() {
    constexpr Operator::Folding never = Operator::Folding::never;
    return {
        {"AveragePool", onnx_average_pool, never},
        {"Col2Im", onnx_col2im},
        {"GlobalAveragePool", [](const Context& op) -> Arrays { return pool_globally(Reducer::mean, op[0]); }},
        {"GlobalLpPool", onnx_global_lp_pool},
        {"GlobalMaxPool", [](const Context& op) -> Arrays { return pool_globally(Reducer::maximum, op[0]); }},
        {"LpPool", onnx_lp_pool, never},
        {"MaxPool", onnx_max_pool, never},
        {"MaxUnpool", onnx_max_unpool},
    };
}

} // namespace weft::detail::model
