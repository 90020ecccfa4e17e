// Operators that read an image at coordinates which the model computes.

#include <model/array/layers.hpp>
#include <model/operators/tools.hpp>
#include <model/operators/windows.hpp>

#include <cstddef>
#include <cstdint>
#include <vector>

namespace weft::detail::model {
namespace {

struct Sampler {
    enum class Padding : std::uint8_t { zeros, border, reflection };

    Index taps = 2; ///< along each axis: 1, 2 or 4
    Padding padding = Padding::zeros;
    bool aligns_corners = false;
};

/// The weights of the taps around a coordinate, from their distances to it.
Array sampling_weights(const Sampler& sampler, const Array& offsets) {
    constexpr double a = -0.75;
    const Array d = apply(Function::abs, {offsets});
    if (sampler.taps == 2)
        return 1 - d;
    return where(d <= 1, ((a + 2) * d - (a + 3)) * d * d + 1, a * (d - 1) * (d - 2) * (d - 2));
}

/// The pixels that stand in for these.
Array padded_positions(const Sampler& sampler, const Array& positions, Index extent) {
    if (sampler.padding != Sampler::Padding::reflection || extent == 1)
        return clip(positions, 0, extent - 1);
    const Index period = sampler.aligns_corners ? 2 * extent - 2 : 2 * extent;
    const Array phase = apply(Function::remainder, {positions, period});
    return minimum(phase, (sampler.aligns_corners ? period : period - 1) - phase);
}

/// Images (N, C, spatial...) at (N, P) coordinates for each spatial axis, in pixels. The result is (N, P, C).
Array sample_at(const Array& x, const std::vector<Array>& coordinates, const Sampler& sampler) {
    require(element_count(extents_of(x, 2)) > 0, "an image of shape ", x.shape(), " has no pixel to sample");
    // Both are (taps, N, P), and gain the taps of each axis in turn.
    Array rows = positions_along(x.extent(0), 1, 3);
    Array weights = full(x.type(), {1, 1, 1}, 1);
    Index axis = 2;
    for (const Array& given : coordinates) {
        const Index extent = x.extent(axis++);
        const Array coordinate = clip(given, -most_elements, most_elements);
        const Array base = apply(sampler.taps == 1 ? Function::round : Function::floor, {coordinate});
        const Array steps = positions_along(sampler.taps, 0, 3) - (sampler.taps - 1) / 2;
        const Array positions = cast(base, DType::i64) + steps;
        const Array inside = padded_positions(sampler, positions, extent);
        Array along = sampler.taps == 1 ? full(x.type(), positions.shape(), 1)
                                        : sampling_weights(sampler, coordinate - base - cast(steps, x.type()));
        if (sampler.padding == Sampler::Padding::zeros)
            along = where(equal(inside, positions), along, 0);
        rows = merge_axes(expand_dims(rows, {1}) * extent + inside, 0);
        weights = merge_axes(expand_dims(weights, {1}) * along, 0);
    }
    Array pixels = reshape(move_axis(x, 1, -1), {x.extent(0) * element_count(extents_of(x, 2)), x.extent(1)});
    if (sampler.padding == Sampler::Padding::zeros) {
        // A weight of 0 would not silence an infinite pixel, so such taps read a row of zeros.
        rows = where(equal(weights, 0), pixels.extent(0), rows);
        pixels = pad_axis(pixels, 0, 0, 1);
    }
    Array sum;
    for (Index tap = 0; tap < rows.extent(0); ++tap)
        sum = plus_optional(
            take(pixels, select(rows, 0, tap), 0, IndexMode::clip) * expand_dims(select(weights, 0, tap), {2}), sum);
    return sum;
}

Arrays onnx_grid_sample(const Context& op) {
    require_axes("X", op[0], 3);
    const Array x = as_real(op[0]);
    const Index axes = x.rank() - 2;
    const Shape places = extents_of(op[1], 1, axes + 1);
    require_shape("grid", op[1], joined({{x.extent(0)}, places, {axes}}));
    if (x.extent(0) * x.extent(1) == 0 || op[1].size() == 0)
        return full(op[0].type(), joined({extents_of(x, 0, 2), places}), 0);
    // Opset 20 renamed the modes.
    const std::size_t mode = op.choice("mode", {"linear", "bilinear", "cubic", "bicubic", "nearest"});
    const Sampler sampler{mode < 2   ? 2
                          : mode < 4 ? 4
                                     : 1,
                          static_cast<Sampler::Padding>(op.choice("padding_mode", {"zeros", "border", "reflection"})),
                          op.flag("align_corners")};
    const Array grid = reshape(cast(op[1], x.type()), {x.extent(0), element_count(places), axes});
    std::vector<Array> coordinates;
    for (Index axis = 0; axis < axes; ++axis) {
        const Array shifted = select(grid, 2, axes - 1 - axis) + 1;
        const Index extent = x.extent(axis + 2);
        coordinates.push_back(sampler.aligns_corners ? shifted / 2 * (extent - 1) : (shifted * extent - 1) / 2);
    }
    const Array samples = reshape(sample_at(x, coordinates, sampler), joined({{x.extent(0)}, places, {x.extent(1)}}));
    return cast(move_axis(samples, -1, 1), op[0].type());
}

Arrays onnx_affine_grid(const Context& op) {
    const Array theta = as_real(op[0]);
    const Shape size = to_integers(op[1]);
    require(size.size() == 4 || size.size() == 5, "size ", size, " must have 4 or 5 extents");
    checked_size(size);
    const Index axes = static_cast<Index>(size.size()) - 2;
    require_shape("theta", theta, {size[0], axes, axes + 1});
    const auto column = [&](Index number) { return expand_dims(select(theta, 2, number), axis_range(1, axes + 1)); };
    Array grid = column(axes);
    for (Index axis = 0; axis < axes; ++axis) {
        const Index extent = size[static_cast<std::size_t>(axis) + 2];
        const Array centred = cast(2 * positions_along(extent, axis + 1, axes + 2) - (extent - 1), theta.type());
        grid =
            grid + column(axes - 1 - axis) * (centred / (op.flag("align_corners") && extent > 1 ? extent - 1 : extent));
    }
    return cast(grid, op[0].type());
}

/// Samples the displaced taps of every window, and multiplies them by the weights.
Arrays onnx_deform_conv(const Context& op) {
    require_axes("X", op[0], 3);
    const Array x = as_real(op[0]);
    const Index batch = x.extent(0);
    const Index axes = x.rank() - 2;
    const Index groups = bounded_integer(op, "group", 1, 1);
    const Index offset_groups = bounded_integer(op, "offset_group", 1, 1);
    const Shape taps = extents_of(op[1], 2, x.rank());
    require_shape("W", op[1], joined({{-1, split_axis(x, 1, groups).extent(2)}, taps}));
    const Window window = read_window(op, extents_of(x, 2), taps);
    Shape places;
    for (std::size_t i = 0; i < window.size(); ++i) {
        const Index room = x.shape()[i + 2] + window[i].before + window[i].after - window[i].reach();
        require(room >= 0, "weights of shape ", op[1].shape(), " reach beyond the padded input ", x.shape());
        places.push_back(room / window[i].stride + 1);
    }
    const Index tap_count = element_count(taps);
    require_shape("offset", op[2], joined({{batch, checked_size({offset_groups, tap_count, axes})}, places}));
    const Index place_count = element_count(places);
    const Array images = merge_axes(split_axis(x, 1, offset_groups), 0);
    const Array offsets = reshape(cast(op[2], x.type()), {images.extent(0), tap_count, axes, place_count});

    std::vector<Array> coordinates;
    for (std::size_t i = 0; i < window.size(); ++i) {
        const Index axis = static_cast<Index>(i);
        const auto spread = [&](const Shape& extents) {
            return flattened(broadcast_to(positions_along(extents[i], axis, axes), extents));
        };
        const Array regular = expand_dims(spread(taps), {1}) * window[i].dilation +
                              (spread(places) * window[i].stride - window[i].before);
        coordinates.push_back(merge_axes(select(offsets, 2, axis) + cast(regular, x.type()), 1));
    }
    Array samples = sample_at(images, coordinates, {});
    if (op.has(4)) {
        require_shape("mask", op[4], joined({{batch, offset_groups * tap_count}, places}));
        samples = samples * reshape(cast(op[4], x.type()), with_extent(samples, 2, 1));
    }
    const Array filters = split_axis(reshape(op[1], {op[1].extent(0), op[1].extent(1) * tap_count}), 0, groups);
    const Array columns = reshape(move_axis(samples, 2, 1), {batch, groups, filters.extent(2), place_count});
    const Array sums =
        reshape(matmul(filters, cast(columns, filters.type())), joined({{batch, op[1].extent(0)}, places}));
    return op.has(3) ? sums + along_axis(op[3], 1, x.rank()) : sums;
}

} // namespace

Operators sampling_operators() {
    return {
        {"AffineGrid", onnx_affine_grid},
        {"DeformConv", onnx_deform_conv, Operator::Folding::never},
        {"GridSample", onnx_grid_sample},
    };
}

} // namespace weft::detail::model
