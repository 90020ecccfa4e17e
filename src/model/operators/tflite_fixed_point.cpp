#include <weft/core/config.hpp>

#include <model/array/constant.hpp>
#include <model/operators/tflite.hpp>

#include <algorithm>
#include <cmath>
#include <limits>

namespace weft::detail::model::tflite {

Limits limits_of(DType type) {
    require(!is_float(type) && size_of(type) <= 4, "a quantised tensor cannot have the type ", name_of(type));
    const Index count = Index{1} << (8 * size_of(type));
    return is_signed_integer(type) ? Limits{-count / 2, count / 2 - 1} : Limits{0, count - 1};
}

bool is_quantized(const GraphTensor& tensor) {
    return (tensor.type == DType::i8 || tensor.type == DType::u8 || tensor.type == DType::i16) &&
           !tensor.quantization.scales.empty();
}

Affine::Affine(const GraphTensor& tensor) : type(tensor.type.value_or(DType::f32)) {
    const StoredQuantization& q = tensor.quantization;
    require(q.scales.size() == 1, "the tensor ", quoted(tensor.name), " must have one scale, not ", q.scales.size());
    scale = q.scales[0];
    zero_point = q.zero_points[0];
    const Limits all = limits_of(type);
    require(scale > 0 && std::isfinite(scale) && zero_point >= all.low && zero_point <= all.high, "the ", name_of(type),
            " tensor ", quoted(tensor.name), " cannot have the scale ", q.scales[0], " and the zero point ",
            zero_point);
}

FixedMultiplier Affine::from(double step) const {
    return multiplier_of(step / scale);
}

Limits Affine::limits(Index activation) const {
    constexpr float none = std::numeric_limits<float>::infinity();
    switch (activation) {
    case 1:
        return limits(0, none);
    case 2:
        return limits(-1, 1);
    case 3:
        return limits(0, 6);
    default:
        return limits_of(type);
    }
}

Limits Affine::limits(float low, float high) const {
    const Limits all = limits_of(type);
    return {std::max(all.low, zero_point + nearest_integer(low / float_scale())),
            std::min(all.high, zero_point + nearest_integer(high / float_scale()))};
}

Array Affine::centre(const Array& x) const {
    return zero_point == 0 ? cast(x, DType::i32) : cast(x, DType::i32) - zero_point;
}

Array Affine::store(const Array& steps, const Limits& limits) const {
    return cast(clip(zero_point == 0 ? steps : steps + zero_point, limits.low, limits.high), type);
}

std::vector<float> channel_scales(const GraphTensor& weights, Index channels) {
    const StoredQuantization& q = weights.quantization;
    require(q.scales.size() == 1 || (std::ssize(q.scales) == channels && channels > 0), "the tensor ",
            quoted(weights.name), " must have 1 or ", channels, " scales, not ", q.scales.size());
    require(q.scales.size() == 1 || std::count(q.zero_points.begin(), q.zero_points.end(), 0) == channels,
            "the tensor ", quoted(weights.name), " has a scale for each channel, so its zero points must be 0");
    return q.scales;
}

Index nearest_integer(double real) {
    return std::isnan(real) ? 0 : static_cast<Index>(std::round(std::clamp(real, -0x1p31, 0x1p31)));
}

FixedMultiplier multiplier_of(double factor) {
    return fixed_multiplier("requantisation", factor);
}

Multipliers::Multipliers(const std::vector<FixedMultiplier>& all) {
    std::vector<std::int32_t> multipliers;
    std::vector<std::int32_t> exponents;
    for (const FixedMultiplier& factor : all) {
        multipliers.push_back(factor.multiplier);
        exponents.push_back(factor.exponent);
    }
    multiplier = list_or_scalar(multipliers);
    exponent = list_or_scalar(exponents);
}

Array scale_fixed(const Array& x, const Multipliers& factor) {
    return apply(Function::scale_fixed, DType::i32, {x, factor.multiplier, factor.exponent});
}

Multipliers inverse_root(const Array& x) {
    return {apply(Function::inverse_root, DType::i32, {x}), apply(Function::inverse_root_exponent, DType::i32, {x})};
}

Array shift_rounded(const Array& x, Index count) {
    return count <= 0 ? x : (((x + (x >> (8 * size_of(x.type()) - 1))) >> (count - 1)) + 1) >> 1;
}

Array round_away(const Array& x) {
    // Adding a half would round the float just below a half up too.
    return cast(x + where(x < 0, full(DType::f32, {}, -0.49999997F), 0.49999997F), DType::i32);
}

Array leading_zeros(const Array& x) {
    return apply(Function::leading_zeros, DType::i32, {x});
}

Array normalized_reciprocal(const Array& x, const Array& zeros) {
    return apply(Function::one_over_one_plus, DType::i32, {(x << zeros) & std::numeric_limits<std::int32_t>::max()});
}

Array output_stage(const Array& sums, const Operand& bias, const std::vector<FixedMultiplier>& factors,
                   const Affine& output, const Limits& limits) {
    // The compiled stage takes factors below a half, which those of products nearly always are.
    std::vector<FixedMultiplier> shifted;
    for (const FixedMultiplier& factor : factors) {
        if (factor.exponent >= 0 && factor.multiplier != 0)
            return output.store(scale_fixed(sums + bias, factors), limits);
        shifted.push_back({factor.multiplier, std::max<int>(-1 - factor.exponent, 0)});
    }
    const Multipliers stage(shifted);
    return apply(Function::fixed_stage, output.type,
                 {sums, bias, stage.multiplier, stage.exponent, output.zero_point, limits.low, limits.high});
}

Array tabulate_stored(DType type, DType result, const std::function<Index(Index)>& function) {
    require(size_of(type) <= 2, "a quantised tensor must have 8 or 16 bits, but its type is ", name_of(type));
    const Limits inputs = limits_of(type);
    const Limits outputs = limits_of(result);
    const Index count = inputs.high - inputs.low + 1;
    Budget::spend(64 * static_cast<double>(count));
    // The table is in the order of the bits, so a signed integer needs no offset.
    std::vector<std::int32_t> table;
    table.reserve(static_cast<std::size_t>(count));
    for (Index bits = 0; bits < count; ++bits) {
        const Index value = function(bits > inputs.high ? bits - count : bits);
        table.push_back(static_cast<std::int32_t>(std::clamp(value, outputs.low, outputs.high)));
    }
    return cast(constant(table), result);
}

Array look_up(const Array& table, const Array& x) {
    return take(table, cast(x, integer_dtype(size_of(x.type()), false)), 0, IndexMode::clip);
}

template <class Real>
std::function<Index(Index)> interpolate(Real (*function)(Real), Real input_scale, Index input_zero_point,
                                        Real output_scale, Real fallback) {
    const Real first = unfused(input_scale * static_cast<Real>(-32768 - input_zero_point));
    const Real last = unfused(input_scale * static_cast<Real>(32767 - input_zero_point));
    const Real step = (last - first) / 512;
    const Real gain = 65536 / (unfused(output_scale * 32767) + output_scale * 32768);
    const auto sample = [&](Real x) {
        const Real y = function(x);
        return unfused((std::isnan(y) ? fallback : y) * gain);
    };
    const auto stored = [](Real y) { return y > 32767 ? 32767 : std::max<Index>(nearest_integer(y), -32768); };
    std::vector<Index> points;
    for (int i = 0; i < 512; ++i) {
        // Each point moves by half the error in the middle of its segment.
        const Real x = first + unfused(static_cast<Real>(i) * step);
        const Real here = std::round(sample(x));
        const Real line = std::round((sample(first + unfused(static_cast<Real>(i + 1) * step)) + here) / 2);
        points.push_back(
            stored(std::isinf(line) ? here : here - std::round((line - std::round(sample(x + step / 2))) / 2)));
    }
    points.push_back(stored(sample(last)));
    return [points = std::move(points)](Index x) -> Index {
        const std::size_t segment = static_cast<std::size_t>((std::clamp<Index>(x, -32768, 32767) >> 7) + 256);
        const Index slope = static_cast<std::int16_t>(points[segment + 1] - points[segment]);
        return static_cast<std::int16_t>(points[segment] + ((slope * (x & 127) + 64) >> 7));
    };
}

template std::function<Index(Index)> interpolate(float (*)(float), float, Index, float, float);
template std::function<Index(Index)> interpolate(double (*)(double), double, Index, double, double);

} // namespace weft::detail::model::tflite
