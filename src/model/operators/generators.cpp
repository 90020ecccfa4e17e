// Operators that make a tensor from a few numbers.

#include <model/operators/tools.hpp>

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <numbers>
#include <vector>

namespace weft::detail::model {
namespace {

Arrays onnx_constant_of_shape(const Context& op) {
    const Shape shape = to_integers(op[0]);
    if (!op.has_attribute("value"))
        return full(DType::f32, shape, 0);
    return broadcast_to(as_scalar(op.attribute("value").tensor), shape);
}

Array integer_range(Index start, Index limit, Index delta) {
    require(delta != 0, "delta must not be 0");
    // Unsigned, since neither the distance nor the size of the step need fit int64.
    const std::uint64_t low = static_cast<std::uint64_t>(std::min(start, limit));
    const std::uint64_t high = static_cast<std::uint64_t>(std::max(start, limit));
    const std::uint64_t step = delta > 0 ? static_cast<std::uint64_t>(delta) : 0 - static_cast<std::uint64_t>(delta);
    const bool is_empty = delta > 0 ? limit <= start : limit >= start;
    return arange(is_empty ? 0 : to_index((high - low - 1) / step + 1)) * delta + start;
}

Arrays onnx_range(const Context& op) {
    const DType type = op[0].type();
    if (!is_float(type))
        return cast(integer_range(to_integer(op[0]), to_integer(op[1]), to_integer(op[2])), type);
    const Array start = as_real(fetch(op[0]));
    const Array delta = as_real(fetch(op[2]));
    const double count = std::ceil(to_real(as_real(fetch(op[1])) - start) / to_real(delta));
    require(to_real(delta) != 0 && count <= static_cast<double>(most_elements), "a delta of ", to_real(delta),
            " gives ", count, " elements");
    const Array steps = cast(arange(static_cast<Index>(std::max(count, 0.0))), DType::f64);
    return cast(steps * to_real(delta) + to_real(start), type);
}

/// Each element's column minus its row, in the last two axes.
Array diagonal_numbers(const Array& x) {
    return arange(x.extent(-1)) - positions_along(x.extent(-2), 0, 2);
}

Arrays onnx_eye_like(const Context& op) {
    require_shape("input", op[0], {-1, -1});
    return cast(equal(diagonal_numbers(op[0]), op.integer("k", 0)), type_attribute(op, "dtype", op[0].type()));
}

Arrays onnx_trilu(const Context& op) {
    if (op[0].size() == 0)
        return op[0];
    const Operand k = op.has(1) ? Operand(as_scalar(op[1])) : Operand(0);
    const Array numbers = diagonal_numbers(op[0]);
    return where(op.flag("upper", true) ? numbers >= k : numbers <= k, op[0], 0);
}

Arrays onnx_one_hot(const Context& op) {
    const Index depth = to_integer(op[1]);
    require(depth >= 0, "depth must not be negative, but is ", depth);
    require_shape("values", op[2], {2});
    const Index axis = op.integer("axis", -1);
    const Array given = expand_dims(cast(op[0], DType::i64), {axis});
    const Array classes = where(given < 0, given + depth, given);
    const Array is_on = equal(classes, positions_along(depth, given.axis(axis), given.rank()));
    return where(is_on, select(op[2], 0, 1), select(op[2], 0, 0));
}

/// `a0 - a1 cos(t) + a2 cos(2 t)` over one period.
Array cosine_window(const Context& op, double a0, double a1, double a2 = 0) {
    const Index size = to_integer(op[0]);
    require(size >= 0 && size <= most_table_entries, "size must be from 0 to ", most_table_entries, ", not ", size);
    const Index period = op.flag("periodic", true) ? size : size - 1;
    const Array angles = cast(arange(size), DType::f64) * (2 * std::numbers::pi) / period;
    const Array window = a0 - a1 * apply(Function::cos, {angles}) + a2 * apply(Function::cos, {2 * angles});
    return cast(window, type_attribute(op, "output_datatype", DType::f32));
}

Arrays onnx_hamming_window(const Context& op) {
    if (op.version() < 29)
        return cosine_window(op, 25.0 / 46, 21.0 / 46);
    return cosine_window(op, op.real("alpha", 0.54), op.real("beta", 0.46));
}

/// Triangles whose corners are evenly spaced in mels, and then rounded down to whole bins of the spectrum.
Arrays onnx_mel_weight_matrix(const Context& op) {
    const Index bands = to_integer(op[0]);
    const Index length = to_integer(op[1]);
    const double rate = to_real(op[2]);
    require(bands > 0 && length > 0 && rate > 0 && bands <= most_table_entries / (length / 2 + 1), "num_mel_bins ",
            bands, ", dft_length ", length, " and sample_rate ", rate, " must be positive, and give at most ",
            most_table_entries, " weights");
    const double low = std::log1p(to_real(op[3]) / 700);
    const double high = std::log1p(to_real(op[4]) / 700);
    const Array mels = low + cast(arange(bands + 2), DType::f64) * (high - low) / (bands + 2);
    const Array corners =
        apply(Function::floor, {700 * apply(Function::expm1, {mels}) * (static_cast<double>(length) + 1) / rate});
    const Array left = narrow(corners, 0, 0, bands);
    const Array peak = narrow(corners, 0, 1, bands);
    const Array right = narrow(corners, 0, 2, bands);
    const Array bins = cast(positions_along(length / 2 + 1, 0, 2), DType::f64);
    const Array slopes = where(bins < peak, (bins - left) / (peak - left), (right - bins) / (right - peak));
    return cast(where(equal(bins, peak), 1, maximum(slopes, 0)), type_attribute(op, "output_datatype", DType::f32));
}

} // namespace

Operators generator_operators() {
    constexpr Operator::Folding folded = Operator::Folding::allowed;
    return {
        {"BlackmanWindow", [](const Context& op) -> Arrays { return cosine_window(op, 0.42, 0.5, 0.08); }, folded,
         foreign_type},
        {"ConstantOfShape", onnx_constant_of_shape},
        {"EyeLike", onnx_eye_like, folded, foreign_type},
        {"HammingWindow", onnx_hamming_window, folded, foreign_type},
        {"HannWindow", [](const Context& op) -> Arrays { return cosine_window(op, 0.5, 0.5); }, folded, foreign_type},
        {"MelWeightMatrix", onnx_mel_weight_matrix, folded, foreign_type},
        {"OneHot", onnx_one_hot},
        {"Range", onnx_range},
        {"Trilu", onnx_trilu},
    };
}

} // namespace weft::detail::model
