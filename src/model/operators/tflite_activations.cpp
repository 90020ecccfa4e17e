// Functions of one tensor. A quantised one that is not piecewise linear is a table, which the host builds.

#include <model/operators/tflite.hpp>

#include <algorithm>
#include <cmath>
#include <limits>
#include <numbers>

namespace weft::detail::model::tflite {

Array activate(const Array& x, Index activation) {
    switch (activation) {
    case 1:
        return maximum(x, 0);
    case 2:
        return clip(x, -1, 1);
    case 3:
        return clip(x, 0, 6);
    case 4:
        return apply(Function::tanh, {x});
    default:
        return x;
    }
}

namespace {

using StoredFunction = std::function<Index(Index)>;

/// The input and the result of a quantised function.
struct Ends {
    explicit Ends(const Context& c) : in(c.input_tensor(0)), out(c.output_tensor()) {}

    Affine in;
    Affine out;

    [[nodiscard]] bool is_wide() const { return in.type == DType::i16; }

    /// A NaN from the function gives `fallback`.
    [[nodiscard]] StoredFunction sampled(float (*function)(float), float fallback = 0) const {
        if (is_wide())
            return interpolate(function, in.float_scale(), in.zero_point, out.float_scale(), fallback);
        return [*this, function, fallback](Index x) {
            const float y = function(in.float_scale() * static_cast<float>(x - in.zero_point));
            return nearest_integer((std::isnan(y) ? fallback : y) * (1 / out.float_scale())) + out.zero_point;
        };
    }
};

/// `real` for floats, and otherwise a table of what `make` gives.
Array real_or_table(const Context& c, Function real, StoredFunction (*make)(const Ends&)) {
    if (!is_quantized(c.input_tensor(0)))
        return apply(real, {c[0]});
    const Ends ends(c);
    return look_up(c.once({}, [&] { return tabulate_stored(ends.in.type, ends.out.type, make(ends)); })[0], c[0]);
}

Array bounded(const Context& c, float low, float high) {
    if (!is_quantized(c.input_tensor(0)))
        return std::isinf(high) ? maximum(c[0], low) : clip(c[0], low, high);
    const Ends e(c);
    const Limits limits = e.out.limits(low, high);
    if (e.in.scale == e.out.scale)
        return e.out.store(e.in.centre(c[0]), limits);
    return output_stage(cast(c[0], DType::i32), -e.in.zero_point, {e.out.from(e.in.scale)}, e.out, limits);
}

Arrays leaky_relu(const Context& c) {
    const float alpha = static_cast<float>(c.real("alpha", 0));
    if (!is_quantized(c.input_tensor(0)))
        return apply(Function::leaky_relu, {c[0], alpha});
    const Ends e(c);
    const Array x = e.in.centre(c[0]);
    const Array below = scale_fixed(alpha < 0 ? -x : x, e.out.from(e.in.scale * std::abs(alpha)));
    return e.out.store(where(x < 0, below, scale_fixed(x, e.out.from(e.in.scale))), e.out.limits());
}

Arrays absolute(const Context& c) {
    if (!is_quantized(c.input_tensor(0)))
        return apply(Function::abs, {c[0]});
    const Ends e(c);
    return output_stage(apply(Function::abs, {e.in.centre(c[0])}), 0, {e.out.from(e.in.scale)}, e.out, e.out.limits());
}

/// Interpolates `sigmoid(x / 24)` at a position with this many fraction bits. The result has 16 bits more.
Index sigmoid_between(Index position, int fraction_bits) {
    static const std::vector<Index> points = [] {
        const auto f = [](double x) { return 65536 / (1 + std::exp(-x / 24)); };
        // Each point moves by half the error in the middle of its segment.
        std::vector<Index> all(256, 65535);
        for (std::size_t i = 0; i < 255; ++i) {
            const double x = static_cast<double>(i);
            all[i] = nearest_integer(f(x) + (f(x + 0.5) - (f(x) + f(x + 1)) / 2) / 2);
        }
        return all;
    }();
    const std::size_t i = static_cast<std::size_t>(position >> fraction_bits);
    return (points[i] << fraction_bits) + (position & ((1 << fraction_bits) - 1)) * (points[i + 1] - points[i]);
}

/// The sigmoid or the hyperbolic tangent, from 16 bits to Q0.
StoredFunction wide_sigmoid(const Ends& e, bool is_tanh) {
    // The input goes to steps of 1 / (3 * 4096), by a multiplier of 15 bits.
    double factor = e.in.scale * 12288.0;
    for (const double exact : {3.0, is_tanh ? 6.0 : 3.0})
        factor = std::abs(std::log2(factor / exact)) < 1e-3 ? exact : factor;
    int shift = 0;
    for (; factor <= 32767 / 2.0 && shift <= 30; ++shift)
        factor *= 2;
    return [is_tanh, shift, multiplier = static_cast<Index>(std::min(factor, 0x1p31))](Index stored) {
        const Index x = (stored * multiplier + ((Index{1} << shift) >> 1)) >> shift;
        if (is_tanh) {
            const Index y = (std::abs(x) >= 255 << 8 ? 0xffff << 8 : sigmoid_between(std::abs(x), 8)) - (1 << 23);
            return (x >= 0 ? y + 128 : 127 - y) >> 8;
        }
        const Index y = std::abs(x) >= 255 << 9 ? 0x7fff << 10 : sigmoid_between(std::abs(x), 9);
        return (x >= 0 ? y + 512 : (1 << 25) - y + 511) >> 10;
    };
}

/// In 16-bit fixed point.
StoredFunction stored_hard_swish(const Ends& e) {
    require(!e.is_wide(), "it takes floats or 8 bits, and not int16");
    const float fine_scale = e.in.float_scale() / 128;
    const FixedMultiplier output = multiplier_of(fine_scale / e.out.float_scale());
    const FixedMultiplier ramp = multiplier_of(fine_scale / (3.F / 32768));
    require(output.exponent <= 0, "the input's scale ", e.in.scale, " is too large for the result's, ", e.out.scale);
    return [e, output, ramp](Index stored) {
        const auto times = [](Index x, const FixedMultiplier& factor) {
            return (x * std::min<Index>((Index{factor.multiplier} + 32768) >> 16, 32767) + 16384) >> 15;
        };
        const auto shifted = [](Index x, int count) {
            return std::clamp<Index>(nearest_integer(std::ldexp(static_cast<double>(x), count)), -32768, 32767);
        };
        const Index x = (stored - e.in.zero_point) * 128;
        const Index gate =
            shifted(times(shifted(x, std::max<int>(ramp.exponent - 1, 0)), ramp), std::min<int>(ramp.exponent, 1));
        return shifted(((gate + 32768) >> 1) * times(x, output) / 32768, output.exponent) + e.out.zero_point;
    };
}

/// An input that is not positive gives the largest result.
Arrays reciprocal_root(const Context& c) {
    if (!is_quantized(c.input_tensor(0)))
        return 1 / apply(Function::sqrt, {c[0]});
    const Ends e(c);
    const auto table = [&] {
        if (e.is_wide()) {
            const auto function = [](float x) { return x > 0 ? 1 / std::sqrt(x) : nan_v<float>; };
            return tabulate_stored(e.in.type, e.out.type, e.sampled(function, 32767 * e.out.float_scale()));
        }
        const Array x = tabulate_stored(e.in.type, DType::i32, [&](Index q) { return q - e.in.zero_point; });
        const Multipliers root = inverse_root(x);
        const Array fine = scale_fixed(full(DType::i32, x.shape(), 1), {root.multiplier, root.exponent + 20});
        FixedMultiplier factor = multiplier_of(1.0 / (std::sqrt(e.in.scale) * e.out.scale));
        factor.exponent -= 20;
        return e.out.store(where(x > 0, scale_fixed(fine, factor), 256), e.out.limits());
    };
    return look_up(c.once({}, table)[0], c[0]);
}

/// LiteRT truncates here.
StoredFunction stored_root(const Ends& e) {
    return [e](Index x) {
        const float real = e.in.float_scale() * static_cast<float>(x - e.in.zero_point);
        return nearest_integer(std::trunc(std::sqrt(real) / e.out.float_scale())) + e.out.zero_point;
    };
}

StoredFunction stored_log(const Ends& e) {
    return e.sampled([](float x) { return x > 0 ? std::log(x) : nan_v<float>; },
                     static_cast<float>(limits_of(e.out.type).low - e.out.zero_point) * e.out.float_scale());
}

Arrays gelu(const Context& c) {
    if (!c.flag("approximate")) {
        return real_or_table(c, Function::gelu, [](const Ends& e) {
            return e.sampled([](float x) { return 0.5F * x * std::erfc(x * (-std::numbers::sqrt2_v<float> / 2)); });
        });
    }
    return real_or_table(c, Function::gelu_tanh, [](const Ends& e) {
        return e.sampled([](float x) {
            return 0.5F * x * (1 + std::tanh(0.7978845608F * (x + unfused(0.044715F * std::pow(x, 3.F)))));
        });
    });
}

Arrays elu(const Context& c) {
    if (!is_quantized(c.input_tensor(0)))
        return apply(Function::elu, {c[0], 1});
    return real_or_table(c, Function::elu,
                         [](const Ends& e) { return e.sampled([](float x) { return x < 0 ? std::expm1(x) : x; }); });
}

StoredFunction stored_sigmoid(const Ends& e) {
    return e.is_wide() ? wide_sigmoid(e, false) : e.sampled([](float x) { return 1 / (1 + std::exp(-x)); });
}

StoredFunction stored_tanh(const Ends& e) {
    return e.is_wide() ? wide_sigmoid(e, true) : e.sampled([](float x) { return std::tanh(x); });
}

StoredFunction stored_exp(const Ends& e) {
    return e.sampled([](float x) { return std::exp(x); });
}

template <Function function, StoredFunction (*make)(const Ends&)>
Arrays tabulated(const Context& c) {
    return real_or_table(c, function, make);
}

template <Function function>
Arrays of_first(const Context& c) {
    return apply(function, {c[0]});
}

} // namespace

Operators activation_operators() {
    return {
        {"tflite.ABS", &absolute},
        {"tflite.ELU", &elu},
        {"tflite.EXP", &tabulated<Function::exp, &stored_exp>},
        {"tflite.GELU", &gelu},
        {"tflite.HARD_SWISH", &tabulated<Function::hard_swish, &stored_hard_swish>},
        {"tflite.LEAKY_RELU", &leaky_relu},
        {"tflite.LOG", &tabulated<Function::log, &stored_log>},
        {"tflite.LOGISTIC", &tabulated<Function::sigmoid, &stored_sigmoid>},
        {"tflite.RELU", [](const Context& c) -> Arrays { return bounded(c, 0, infinity_v<float>); }},
        {"tflite.RELU6", [](const Context& c) -> Arrays { return bounded(c, 0, 6); }},
        {"tflite.RELU_0_TO_1", [](const Context& c) -> Arrays { return bounded(c, 0, 1); }},
        {"tflite.RELU_N1_TO_1", [](const Context& c) -> Arrays { return bounded(c, -1, 1); }},
        {"tflite.RSQRT", &reciprocal_root},
        {"tflite.SQRT", &tabulated<Function::sqrt, &stored_root>},
        {"tflite.TANH", &tabulated<Function::tanh, &stored_tanh>},
        {"tflite.LOGICAL_NOT", &of_first<Function::bit_not>},
        unquantized("tflite.CEIL", &of_first<Function::ceil>),
        unquantized("tflite.COS", &of_first<Function::cos>),
        unquantized("tflite.FLOOR", &of_first<Function::floor>),
        unquantized("tflite.NEG", &of_first<Function::negate>),
        unquantized("tflite.ROUND", &of_first<Function::round>),
        unquantized("tflite.SIGN", &of_first<Function::sign>),
        unquantized("tflite.SIN", &of_first<Function::sin>),
        unquantized("tflite.SQUARE", [](const Context& c) -> Arrays { return c[0] * c[0]; }),
    };
}

} // namespace weft::detail::model::tflite
