#include <model/array/constant.hpp>
#include <model/operators/tflite.hpp>

#include <algorithm>
#include <cmath>

namespace weft::detail::model::tflite {
namespace {

/// The scales of a tensor, and its zero points as `int32`, shaped to broadcast against it.
std::pair<Array, Array> spread_quantization(const GraphTensor& tensor, const Array& x) {
    const StoredQuantization& q = tensor.quantization;
    const Array scales = list_or_scalar(q.scales);
    const Array zero_points = cast(list_or_scalar(q.zero_points), DType::i32);
    if (q.scales.size() == 1)
        return {scales, zero_points};
    require(scales.size() == x.extent(q.axis), "the tensor ", quoted(tensor.name), " has ", scales.size(),
            " scales for axis ", q.axis, " of ", x.shape());
    return {along_axis(scales, q.axis, x.rank()), along_axis(zero_points, q.axis, x.rank())};
}

Arrays dequantize(const Context& c) {
    if (is_float(c[0].type()))
        return cast(c[0], DType::f32);
    const auto [scales, zero_points] = spread_quantization(c.input_tensor(0), c[0]);
    const Array x = size_of(c[0].type()) == 1 ? c[0] : cast(c[0], DType::i32);
    return apply(Function::dequantize, DType::f32, {x, scales, zero_points});
}

/// For each stored integer but the last, the least float that is quantised to the next one.
Array quantization_thresholds(const Affine& q) {
    const Limits all = q.limits();
    Budget::spend(256 * static_cast<double>(all.high - all.low));
    std::vector<float> thresholds;
    for (Index steps = all.low - q.zero_point; steps < all.high - q.zero_point; ++steps) {
        const auto is_above = [&](float x) { return nearest_integer(x / q.float_scale()) > steps; };
        float x = (static_cast<float>(steps) + 0.5F) * q.float_scale();
        while (is_above(x))
            x = std::nextafter(x, -infinity_v<float>);
        while (!is_above(x))
            x = std::nextafter(x, infinity_v<float>);
        thresholds.push_back(x);
    }
    return constant(thresholds);
}

/// Not every device rounds a quotient correctly, so an estimate is settled by comparing with the nearest threshold.
Array quantize_real(const Context& c, const Array& x) {
    const Affine q(c.output_tensor());
    require(size_of(q.type) <= 2, "floats can be quantised to 8 or 16 bits, and not to ", name_of(q.type));
    const Limits all = q.limits();
    const Array thresholds = c.once({}, [&] { return quantization_thresholds(q); })[0];
    const Array estimate = cast(x * (1 / q.scale) + (q.zero_point - all.low), DType::i32);
    const Array below = clip(estimate, 0, all.high - all.low - 1);
    return cast(below +
                    where(x >= take(thresholds, below, 0, IndexMode::clip), full(DType::i32, {}, all.low + 1), all.low),
                q.type);
}

Arrays quantize(const Context& c) {
    if (is_float(c[0].type()) && c.output_tensor().quantization.scales.size() > 1) {
        const auto [scales, zero_points] = spread_quantization(c.output_tensor(), c[0]);
        const Limits all = limits_of(output_type(c));
        const Array steps = round_away(clip(cast(c[0], DType::f32) / scales, -0x1p30, 0x1p30));
        return cast(clip(steps + zero_points, all.low, all.high), output_type(c));
    }
    if (is_float(c[0].type()))
        return quantize_real(c, cast(c[0], DType::f32));
    const Affine in(c.input_tensor(0));
    const Affine out(c.output_tensor());
    if (in.scale == out.scale)
        return out.store(in.centre(c[0]), out.limits());
    return out.store(scale_fixed(in.centre(c[0]), out.from(in.scale)), out.limits());
}

/// Rounds to a grid from `min` to `max`, which is moved so that it holds 0.
Arrays fake_quantize(const Context& c) {
    const Index bits = c.integer("num_bits");
    const float low = static_cast<float>(c.real("min"));
    const float high = static_cast<float>(c.real("max"));
    require(bits >= 2 && bits <= 16 && low < high, "it cannot quantise from ", low, " to ", high, " in ", bits,
            " bits");
    const float steps = static_cast<float>((1 << bits) - (c.flag("narrow_range") ? 2 : 1));
    const float scale = (high - low) / steps;
    const float zero = std::round(std::clamp(-low / scale, 0.F, steps));
    const float first = -zero * scale;
    return apply(Function::floor, {(clip(c[0], first, (steps - zero) * scale) - first) * (1 / scale) + 0.5F}) * scale +
           first;
}

/// A wider type takes the last axis for its parts, and a narrower one adds such an axis.
Arrays bit_cast(const Context& c) {
    const DType type = output_type(c);
    const Index from = static_cast<Index>(size_of(c[0].type()));
    const Index to = static_cast<Index>(size_of(type));
    require(type != DType::boolean, "bits cannot be read as bool");
    if (from == to)
        return reinterpret(c[0], type);
    const DType whole = integer_dtype(static_cast<std::size_t>(std::max(from, to)), true);
    const DType part = integer_dtype(static_cast<std::size_t>(std::min(from, to)), false);
    const Array shifts = cast(arange(std::max(from, to) / std::min(from, to)) * (8 * std::min(from, to)), whole);
    if (from > to)
        return reinterpret(cast(expand_dims(reinterpret(c[0], whole), {-1}) >> shifts, part), type);
    require(c[0].extent(-1) == shifts.size(), "the last axis must have ", shifts.size(), " elements, but the shape is ",
            c[0].shape());
    return reinterpret(squeeze(reduce(Reducer::sum, cast(reinterpret(c[0], part), whole) << shifts, {-1}), {-1}), type);
}

} // namespace

Operators conversion_operators() {
    return {
        {"tflite.BITCAST", &bit_cast},
        {"tflite.CAST", [](const Context& c) -> Arrays { return cast(c[0], output_type(c)); }},
        {"tflite.DENSIFY", [](const Context& c) -> Arrays { return c[0]; }}, // the reader has done it
        {"tflite.DEQUANTIZE", &dequantize},
        {"tflite.QUANTIZE", &quantize},
        unquantized("tflite.FAKE_QUANT", &fake_quantize),
    };
}

} // namespace weft::detail::model::tflite
