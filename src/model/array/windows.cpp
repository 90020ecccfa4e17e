// Pooling and resampling.

#include <weft/ops/rearrange.hpp>

#include <model/array/constant.hpp>
#include <model/array/expr.hpp>
#include <model/array/layers.hpp>

#include <algorithm>
#include <utility>

namespace weft::detail::model {
namespace {

Index places_of(const Taps& taps) {
    return std::ssize(taps.positions) / taps.count;
}

/// How often each position is repeated, if the taps do no more than that, and else 0.
Index repetitions(const Taps& taps, Index extent) {
    const Index times = taps.weights.empty() && places_of(taps) % extent == 0 ? places_of(taps) / extent : 0;
    for (Index place = 0; times != 0 && place < places_of(taps); ++place) {
        if (taps.positions[static_cast<std::size_t>(place)] != place / times)
            return 0;
    }
    return times;
}

/// One copy of a broadcast, if every axis is only repeated.
Array repeat_elements(const Array& x, const std::vector<Taps>& axes) {
    Shape split;
    Shape repeated;
    Shape shape = x.shape();
    for (std::size_t axis = 0, next = 0; axis < shape.size(); ++axis) {
        split.push_back(shape[axis]);
        repeated.push_back(shape[axis]);
        if (next == axes.size() || axes[next].axis != static_cast<Index>(axis))
            continue;
        split.push_back(1);
        repeated.push_back(repetitions(axes[next], shape[axis]));
        shape[axis] = places_of(axes[next++]);
    }
    return reshape(broadcast_to(reshape(x, split), repeated), shape);
}

/// The taps of `blocks` stretches of `extent` positions that lie one after the other.
std::shared_ptr<const AxisTaps> table_of(const Taps& taps, Index blocks, Index extent) {
    Budget::spend(static_cast<double>(blocks) * static_cast<double>(taps.positions.size()) * 16);
    AxisTaps table{taps.count, {}, {}};
    for (Index block = 0; block < blocks; ++block) {
        for (std::size_t tap = 0; tap < taps.positions.size(); ++tap) {
            table.taps.push_back({static_cast<std::int32_t>(block * extent + taps.positions[tap]),
                                  taps.weights.empty() ? 1.0F : static_cast<float>(taps.weights[tap])});
        }
    }
    for (Index place = 0; place < blocks * places_of(taps); ++place)
        table.starts.push_back(table.of(place)->position);
    return std::make_shared<const AxisTaps>(std::move(table));
}

/// Resamples two adjacent axes in one routine. The axes before them join its rows, and those after them its channels.
Array resample_planes(const Array& x, const Taps& down, const Taps& across) {
    const std::size_t axis = static_cast<std::size_t>(down.axis);
    Shape shape = x.shape();
    const Index outer = element_count(leading_axes(shape, axis));
    const Array image = reshape(x, {outer * shape[axis], shape[axis + 1], -1});
    shape[axis] = places_of(down);
    shape[axis + 1] = places_of(across);
    check_size(shape);
    const Site site{x};
    const Source result = site.device().resample(
        site.contiguous(image), {table_of(down, outer, x.extent(down.axis)), table_of(across, 1, 0), false, {}},
        {outer * shape[axis], shape[axis + 1], image.extent(2)});
    return reshape(site.result(result, x.type()), shape);
}

Array resample_axis(const Array& x, const Taps& taps) {
    const Shape table{places_of(taps), taps.count};
    const Array positions = constant(taps.positions, table);
    if (taps.weights.empty())
        return take(x, select(positions, 1, 0), taps.axis, IndexMode::clip);
    Shape spread = table;
    for (Index later = taps.axis + 1; later < x.rank(); ++later)
        spread.push_back(1);
    const Array weights = cast(constant(taps.weights, spread), held_type(x.type()));
    const Array terms = take(x, positions, taps.axis, IndexMode::clip) * Array(weights.expr(), x.type());
    return squeeze(reduce(Reducer::sum, terms, {taps.axis + 1}), {taps.axis + 1});
}

} // namespace

Array pool(Pooler pooler, const Array& x, const Window& window, bool rounds_up) {
    if (window.empty() || window.size() > 3 || x.rank() != std::ssize(window) + 2)
        fail<ShapeError>("pooling along ", window.size(), " axes cannot take the input ", x.shape());
    const bool stays =
        is_float(x.type()) || (size_of(x.type()) == 1 && (pooler == Pooler::maximum || x.type() != DType::boolean));
    const Array elements = stays ? x : cast(x, DType::i32);
    const bool is_planar = x.extent(1) == 1 || memory_order(*x.expr())[1] == 1;
    const Array stored = is_planar ? elements : move_axis(elements, 1, -1);
    SlidingWindows windows{is_planar ? x.extent(0) * x.extent(1) : x.extent(0),
                           {},
                           is_planar ? 1 : x.extent(1),
                           pooler == Pooler::mean_with_padding};
    Shape shape = stored.shape();
    Index taps = 1;
    for (std::size_t i = 0; i < window.size(); ++i) {
        const Sliding& axis = window[i];
        axis.check();
        Index& extent = shape[i + (is_planar ? 2 : 1)];
        const Index room = extent + axis.before + axis.after - axis.reach() + (rounds_up ? axis.stride - 1 : 0);
        taps *= axis.taps;
        if (room < 0 || extent == 0 || taps > max_v<std::int32_t>)
            fail<ShapeError>("a window that spans ", axis.reach(), " does not fit an axis of ", extent,
                             " with padding ", axis.before, " and ", axis.after, ", in the input ", x.shape());
        const Index last = room / axis.stride;
        const Index places = rounds_up && last * axis.stride >= extent + axis.before ? last : last + 1;
        windows.axes[3 - window.size() + i] = {
            {axis.taps, axis.stride, axis.dilation, axis.before, axis.after}, extent, places};
        extent = places;
    }
    check_size(shape);
    const Site site{x};
    if (site.recorder() == nullptr)
        Budget::spend(static_cast<double>(element_count(shape)) * static_cast<double>(std::min(taps, x.size())));
    const Array pooled = site.result(site.device().pool(pooler, site.contiguous(stored), windows, shape),
                                     pooler == Pooler::sum && !is_float(x.type()) ? DType::i32 : stored.type());
    const Array result = is_planar ? pooled : move_axis(pooled, -1, 1);
    return pooler == Pooler::maximum ? cast(result, x.type()) : result;
}

Array resample(const Array& x, const std::vector<Taps>& given) {
    const Shape order = memory_order(*x.expr());
    const Shape inverse = inverse_order(order);
    std::vector<Taps> axes;
    bool only_repeats = x.size() != 0;
    for (const Taps& taps : given) {
        const Index times = x.size() != 0 ? repetitions(taps, x.extent(taps.axis)) : 0;
        only_repeats = only_repeats && times != 0;
        if (times != 1)
            axes.emplace_back(taps).axis = inverse[static_cast<std::size_t>(x.axis(taps.axis))];
    }
    if (axes.empty())
        return x;
    std::sort(axes.begin(), axes.end(), [](const Taps& a, const Taps& b) { return a.axis < b.axis; });
    Array result = transpose(x, order);
    if (only_repeats && order.size() + axes.size() <= max_rank)
        return transpose(repeat_elements(result, axes), inverse);
    for (std::size_t next = 0; next < axes.size(); ++next) {
        const bool is_plane = next + 1 < axes.size() && axes[next + 1].axis == axes[next].axis + 1 &&
                              x.expr()->type == DType::f32 && !axes[next].weights.empty() && result.size() != 0 &&
                              result.size() <= max_v<std::int32_t> && !axes[next].positions.empty() &&
                              !axes[next + 1].positions.empty();
        result = is_plane ? resample_planes(result, axes[next], axes[next + 1]) : resample_axis(result, axes[next]);
        next += is_plane ? 1 : 0;
    }
    return transpose(result, inverse);
}

} // namespace weft::detail::model
