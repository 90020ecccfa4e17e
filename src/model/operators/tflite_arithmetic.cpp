// Functions of two or more tensors, which broadcast.

#include <model/operators/tflite.hpp>

#include <algorithm>
#include <cmath>

namespace weft::detail::model::tflite {
namespace {

struct QuantizedPair {
    explicit QuantizedPair(const Context& c)
        : a(c.input_tensor(0)), b(c.input_tensor(1)), out(c.output_tensor()),
          limits(out.limits(c.integer("activation", 0))), common_scale(2 * std::max(a.scale, b.scale)) {}

    Affine a;
    Affine b;
    Affine out;
    Limits limits;
    double common_scale; ///< to which a sum brings both

    /// In steps of `common_scale / 2^bits`.
    [[nodiscard]] Array aligned(const Array& x, const Affine& q, int bits) const {
        const FixedMultiplier factor = multiplier_of(q.scale / common_scale);
        if (bits == 20)
            return apply(Function::align_addend, DType::i32, {x, q.zero_point, factor.multiplier, factor.exponent});
        return scale_fixed(q.centre(x) << bits, factor);
    }

    /// The sum of two aligned bytes, of which the first has the larger scale.
    [[nodiscard]] Array add_aligned(const Array& x, const Affine& of_x, const Array& y, const Affine& of_y) const {
        const FixedMultiplier factor = multiplier_of(of_y.scale / common_scale);
        return apply(Function::add_aligned, DType::i32,
                     {x, y, of_x.zero_point, of_y.zero_point, factor.multiplier, factor.exponent});
    }

    [[nodiscard]] Array finish(const Array& sum, const Operand& bias, double factor) const {
        return output_stage(sum, bias, {multiplier_of(factor)}, out, limits);
    }
};

bool is_power_of_two(double scale) {
    return std::abs(std::log2(scale) - std::round(std::log2(scale))) < 1e-3;
}

template <bool subtracts>
Arrays add_or_subtract(const Context& c) {
    if (!is_quantized(c.output_tensor()))
        return activate(subtracts ? c[0] - c[1] : c[0] + c[1], c.integer("activation", 0));
    const QuantizedPair p(c);
    const bool is_wide = p.out.type == DType::i16;
    if (is_wide && c.flag("pot_scale_int16") && is_power_of_two(p.a.scale) && is_power_of_two(p.b.scale) &&
        is_power_of_two(p.out.scale)) {
        const auto shifted = [&](const Array& x, const Affine& q) {
            require(q.scale < 1.5 * p.out.scale, "with pot_scale_int16, no input's scale may exceed the result's");
            return shift_rounded(q.centre(x), nearest_integer(std::log2(p.out.scale / q.scale)));
        };
        const Array b = shifted(c[1], p.b);
        return p.out.store(shifted(c[0], p.a) + (subtracts ? -b : b), p.limits);
    }
    const int bits = is_wide ? 15 : 20;
    const double factor = p.common_scale / std::ldexp(p.out.scale, bits);
    if (!subtracts && size_of(c[0].type()) == 1 && c[1].type() == c[0].type() && !is_wide)
        return p.finish(p.a.scale >= p.b.scale ? p.add_aligned(c[0], p.a, c[1], p.b)
                                               : p.add_aligned(c[1], p.b, c[0], p.a),
                        0, factor);
    const Array b = p.aligned(c[1], p.b, bits);
    return p.finish(p.aligned(c[0], p.a, bits), subtracts ? -b : b, factor);
}

Arrays multiply(const Context& c) {
    if (!is_quantized(c.output_tensor()))
        return activate(c[0] * c[1], c.integer("activation", 0));
    const QuantizedPair p(c);
    return p.finish(p.a.centre(c[0]) * p.b.centre(c[1]), 0, p.a.scale * p.b.scale / p.out.scale);
}

Arrays divide(const Context& c) {
    if (!is_quantized(c.output_tensor()))
        return activate(c[0] / c[1], c.integer("activation", 0));
    const QuantizedPair p(c);
    const Array b = p.b.centre(c[1]);
    const Array a = where(b < 0, -p.a.centre(c[0]), p.a.centre(c[0]));
    const Array divisor = maximum(apply(Function::abs, {b}), 1);
    const Array zeros = leading_zeros(divisor);
    const Array headroom = leading_zeros(((a ^ (a >> 31)) << 1) | 1);
    const FixedMultiplier factor = multiplier_of(p.a.scale / (p.b.scale * p.out.scale));
    const Array quotient = scale_fixed(a, {normalized_reciprocal(divisor, zeros), headroom});
    const Multipliers rest(full(DType::i32, {}, factor.multiplier), zeros - headroom + (factor.exponent - 31));
    return p.out.store(scale_fixed(quotient, rest), p.limits);
}

Arrays squared_difference(const Context& c) {
    if (!is_quantized(c.output_tensor())) {
        const Array difference = c[0] - c[1];
        return difference * difference;
    }
    const QuantizedPair p(c);
    const int bits = 7;
    require(size_of(p.out.type) == 1, "quantised tensors must have 8 bits, and not 16");
    const Array difference = p.aligned(c[0], p.a, bits) - p.aligned(c[1], p.b, bits);
    return p.finish(difference * difference, 0, p.common_scale * p.common_scale / std::ldexp(p.out.scale, 2 * bits));
}

Arrays parametric_relu(const Context& c) {
    if (!is_quantized(c.output_tensor()))
        return apply(Function::leaky_relu, {c[0], c[1]});
    const QuantizedPair p(c);
    const Array x = p.a.centre(c[0]);
    const Array below = scale_fixed(x * p.b.centre(c[1]), p.out.from(p.a.scale * p.b.scale));
    return p.out.store(where(x < 0, below, scale_fixed(x, p.out.from(p.a.scale))), p.limits);
}

/// Quantised bytes are compared as real values with 8 fraction bits.
Array comparable(const Context& c, std::size_t input) {
    if (!is_quantized(c.input_tensor(input)) || size_of(c[input].type()) != 1)
        return c[input];
    const Affine q(c.input_tensor(input));
    return scale_fixed(q.centre(c[input]) << 8, multiplier_of(q.scale));
}

template <Function function, std::size_t first>
Arrays compare(const Context& c) {
    return apply(function, {comparable(c, first), comparable(c, 1 - first)});
}

Arrays select_by_rows(const Context& c) {
    const bool is_by_rows = c[0].rank() == 1 && c[1].rank() > 1;
    return where(is_by_rows ? along_axis(c[0], 0, c[1].rank()) : c[0], c[1], c[2]);
}

Arrays add_all(const Context& c) {
    Array sum = c[0];
    for (std::size_t i = 1; i < c.inputs().size(); ++i)
        sum = sum + c[i];
    return sum;
}

Arrays power(const Context& c) {
    const DType type = is_float(c[0].type()) ? c[0].type() : DType::i64;
    return cast(apply(Function::pow, {cast(c[0], type), cast(c[1], type)}), c[0].type());
}

Arrays floor_divide(const Context& c) {
    return is_float(c[0].type()) ? apply(Function::floor, {c[0] / c[1]}) : apply(Function::floor_divide, {c[0], c[1]});
}

Arrays shift_right(const Context& c) {
    return c[0] >> clip(c[1], 0, 8 * size_of(c[0].type()) - 1);
}

template <Function function>
Arrays of_both(const Context& c) {
    return apply(function, {c[0], c[1]});
}

} // namespace

Operators arithmetic_operators() {
    return {
        {"tflite.ADD", &add_or_subtract<false>},
        {"tflite.SUB", &add_or_subtract<true>},
        {"tflite.MUL", &multiply},
        {"tflite.DIV", &divide},
        {"tflite.SQUARED_DIFFERENCE", &squared_difference},
        {"tflite.PRELU", &parametric_relu},
        {"tflite.MAXIMUM", &of_both<Function::maximum>},
        {"tflite.MINIMUM", &of_both<Function::minimum>},
        {"tflite.LESS", &compare<Function::less, 0>},
        {"tflite.LESS_EQUAL", &compare<Function::less_equal, 0>},
        {"tflite.GREATER", &compare<Function::less, 1>},
        {"tflite.GREATER_EQUAL", &compare<Function::less_equal, 1>},
        {"tflite.EQUAL", &compare<Function::equal, 0>},
        {"tflite.NOT_EQUAL", [](const Context& c) -> Arrays { return ~compare<Function::equal, 0>(c)[0]; }},
        {"tflite.LOGICAL_AND", &of_both<Function::bit_and>},
        {"tflite.LOGICAL_OR", &of_both<Function::bit_or>},
        {"tflite.BITWISE_XOR", &of_both<Function::bit_xor>},
        {"tflite.RIGHT_SHIFT", &shift_right},
        {"tflite.SELECT", &select_by_rows},
        {"tflite.SELECT_V2", [](const Context& c) -> Arrays { return where(c[0], c[1], c[2]); }},
        unquantized("tflite.ADD_N", &add_all),
        unquantized("tflite.ATAN2", &of_both<Function::atan2>),
        unquantized("tflite.FLOOR_DIV", &floor_divide),
        unquantized("tflite.FLOOR_MOD", &of_both<Function::remainder>),
        unquantized("tflite.POW", &power),
    };
}

} // namespace weft::detail::model::tflite
