// Softmax and its logarithm along the last axis. The quantised forms look up the exponential of each element's distance
// below the maximum of its row. Qm is an `int32` with m integer bits beside the sign.

#include <model/operators/tflite.hpp>

#include <algorithm>
#include <cmath>
#include <limits>

namespace weft::detail::model::tflite {
namespace {

constexpr Index largest_int32 = std::numeric_limits<std::int32_t>::max();

Array distances_below_maximum(const Array& x) {
    const Array difference = cast(reduce(Reducer::maximum, x, {-1}), DType::i32) - cast(x, DType::i32);
    return cast(difference, integer_dtype(size_of(x.type()), false));
}

/// The sums of rows of terms up to 2^19, which are at least 1 and saturate.
Array saturated_sums(const Array& terms) {
    const DType type = terms.extent(-1) < 4096 ? DType::i32 : DType::i64;
    return cast(clip(reduce(Reducer::sum, cast(terms, type), {-1}), 1, largest_int32), DType::i32);
}

/// The integer bits add up. `b` is not negative.
Array times(const Array& a, const Operand& b) {
    return apply(Function::scale_fixed, DType::i32, {a, b, 0});
}

/// What both operators need of the rows of bytes.
struct ByteRows {
    ByteRows(const Context& c, double beta) : distances(distances_below_maximum(c[0])) {
        const double gain = std::min(beta * Affine(c.input_tensor(0)).scale * 0x1p26, 0x1p30 - 1);
        require(gain >= 1, "beta times the input's scale must be at least 2^-26");
        factor = multiplier_of(gain);
        radius = static_cast<Index>(std::ldexp(31.0, 26 - factor.exponent));
        const Array table = c.once({}, [&] {
            const Array all = cast(arange(256), DType::i32);
            return where(all <= radius, apply(Function::fixed_exponential, DType::i32, {exponents(all)}), 0);
        })[0];
        powers = look_up(table, distances);
        sums = saturated_sums(((powers >> 11) + 1) >> 1);
    }

    /// As Q5.
    [[nodiscard]] Array exponents(const Array& distance) const { return scale_fixed(-distance, factor); }

    Array distances;
    FixedMultiplier factor;
    Index radius = 0; ///< the greatest distance whose exponent fits
    Array powers;     ///< as Q0
    Array sums;       ///< as Q12
};

Array byte_softmax(const Context& c, double beta) {
    const ByteRows rows(c, beta);
    const Limits all = limits_of(output_type(c));
    const Array zeros = leading_zeros(rows.sums);
    const Index bits = 8 * static_cast<Index>(size_of(output_type(c)));
    const Array steps = scale_fixed(rows.powers, {normalized_reciprocal(rows.sums, zeros), zeros + (bits - 43)});
    return cast(minimum(steps + all.low, all.high), output_type(c));
}

Array wide_softmax(const Context& c, float beta) {
    const FixedMultiplier factor = multiplier_of(Affine(c.input_tensor(0)).scale * beta / (10.0 / 65535));
    const Arrays tables = c.once({}, [&] {
        // The exponential covers -10 to 0, and the reciprocal 1 to 2.
        const auto table = [](double (*function)(double), double range, Index zero_point) {
            return tabulate_stored(DType::i16, DType::i16,
                                   interpolate(function, range / 65535, zero_point, 2.0 / 65535));
        };
        const Array distances =
            minimum(cast(arange(65536), DType::i32), largest_int32 >> std::max<int>(factor.exponent, 0));
        const Array exponents = cast(maximum(scale_fixed(-distances, factor) + 32767, -32768), DType::i16);
        return Arrays{look_up(table([](double x) { return std::exp(x); }, 10, 32767), exponents),
                      table([](double x) { return 1 / (1 + x); }, 1, -32768)};
    });
    const Array powers = cast(look_up(tables[0], distances_below_maximum(c[0])), DType::i32);
    const Array sums = saturated_sums(powers);
    const Array zeros = leading_zeros(sums);
    const Array fraction = minimum(((((sums << (zeros - 1)) >> 13) + 1) >> 1) - (3 << 15), 32767);
    const Array reciprocal = cast(look_up(tables[1], cast(fraction, DType::i16)), DType::i32);
    return cast(clip((((powers * reciprocal) >> (30 - zeros)) + 1) >> 1, 0, 32767), DType::i16);
}

Arrays softmax_of_rows(const Context& c) {
    const float beta = static_cast<float>(c.real("beta", 0));
    if (is_float(c[0].type()))
        return softmax(beta == 1 ? c[0] : c[0] * beta, {-1});
    return size_of(c[0].type()) == 1 ? byte_softmax(c, beta) : wide_softmax(c, beta);
}

/// From a Q12 of at least 1 to Q5. It is `r * 2^n`, where `n` is an odd number of quarters and `r` is near 2^(-1/4),
/// and a Padé approximant gives the logarithm of `r`.
Array fixed_logarithm(const Array& x) {
    constexpr std::int32_t root_half = 1518500250;
    constexpr std::int32_t centre = 1805811301;
    const auto shift_saturated = [](const Array& value, const Operand& count) {
        return where(value > (full(DType::i32, {}, largest_int32) >> count), largest_int32, value << count);
    };
    const Array zeros = leading_zeros(x);
    const Array headroom = leading_zeros(times(x, root_half)) - 1;
    const Array r = minimum(shift_saturated(times(x << (zeros - 1), root_half), 1), shift_saturated(x, headroom));
    const Array n = maximum(((12 - zeros) << 25) + (1 << 23), ((12 - headroom) << 25) - (1 << 23));
    const Array p = (r >> 1) + (centre + 1) / 2;
    const Array q = (r - centre) << 1;
    const Array magnitude = apply(Function::abs, {q});
    const Array square = times(magnitude, magnitude);
    const Array numerator = times(q, r) + times(times(q, square), 117049297);
    const Array excess = times(1057819769 + q + times(square, 127690142), p) + times(q, 638450708);
    const Array rest = times(shift_rounded(numerator, 6), apply(Function::one_over_one_plus, DType::i32, {excess}));
    return (times(n, 1488522236) + rest) << 1;
}

/// Quantised results are in steps of 1/16, up to the largest byte.
Arrays log_softmax_of_rows(const Context& c) {
    if (is_float(c[0].type()))
        return log_softmax(c[0], {-1});
    require(size_of(c[0].type()) == 1, "it takes floats or 8 bits, and not ", name_of(c[0].type()));
    const ByteRows rows(c, 1);
    const Limits all = limits_of(c[0].type());
    const Array logarithm = fixed_logarithm(rows.sums);
    const FixedMultiplier inverse = multiplier_of(std::ldexp(1.0, 31 - rows.factor.exponent) / rows.factor.multiplier);
    const Array reach = minimum(-scale_fixed(logarithm + (-largest_int32 - 1), inverse), rows.radius + 1);
    const Array distances = cast(rows.distances, DType::i32);
    const Array steps = shift_rounded(rows.exponents(distances) - logarithm, 22) + all.high;
    return cast(where(distances < reach, clip(steps, all.low, all.high), all.low), c[0].type());
}

} // namespace

Operators softmax_operators() {
    return {{"tflite.SOFTMAX", &softmax_of_rows}, {"tflite.LOG_SOFTMAX", &log_softmax_of_rows}};
}

} // namespace weft::detail::model::tflite
