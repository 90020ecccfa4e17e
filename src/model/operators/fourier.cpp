// Fourier transforms. ONNX keeps the parts of a number in a last axis, of extent 1 or 2.

#include <model/array/layers.hpp>
#include <model/operators/tools.hpp>

namespace weft::detail::model {
namespace {

void require_numbers(const char* name, const Array& x) {
    require_axes(name, x, 2);
    require(is_float(x.type()), name, " must hold floats, not ", name_of(x.type()));
    require(x.extent(-1) == 1 || x.extent(-1) == 2, "the last axis of ", name,
            " must have extent 1 or 2, but its shape is ", x.shape());
}

Array transformed(const Array& x, Index axis, Index length, bool is_inverse, bool is_one_sided) {
    require(length >= 1 && length <= most_table_entries, "a transform must have from 1 to ", most_table_entries,
            " points, not ", length);
    const bool is_complex = x.extent(-1) == 2;
    if (is_one_sided && !is_inverse && !is_complex)
        return fourier_transform(squeeze(x, {-1}), axis, {length, false, true});
    const Array pairs = is_complex ? x : pad_axis(x, -1, 0, 1);
    const Array result = fourier_transform(pairs, axis, {length, is_inverse, is_one_sided && is_inverse});
    return !is_one_sided ? result : is_inverse ? expand_dims(result, {-1}) : narrow(result, axis, 0, length / 2 + 1);
}

Arrays onnx_dft(const Context& op) {
    const Array& x = op[0];
    require_numbers("input", x);
    const Index given = op.version() < 20 ? op.integer("axis", 1) : op.has(2) ? to_integer(op[2]) : -2;
    const Index axis = x.axis(given);
    require(axis + 1 < x.rank(), "axis ", given, " of shape ", x.shape(), " holds the parts of the numbers");
    const bool is_inverse = op.flag("inverse");
    const bool is_one_sided = op.flag("onesided");
    const Index usual = is_inverse && is_one_sided ? 2 * (x.extent(axis) - 1) : x.extent(axis);
    return transformed(x, axis, op.has(1) ? to_integer(op[1]) : usual, is_inverse, is_one_sided);
}

Arrays onnx_stft(const Context& op) {
    // Exporters leave out the last axis of a real signal.
    const Array signal = op[0].rank() == 2 ? expand_dims(op[0], {-1}) : op[0];
    require_shape("signal", signal, {-1, -1, -1});
    require_numbers("signal", signal);
    const Index hop = to_integer(op[1]);
    const Index length = op.has(3) ? to_integer(op[3]) : op.has(2) ? op[2].size() : signal.extent(1);
    require(hop >= 1, "frame_step must be at least 1, not ", hop);
    require(length >= 1 && length <= signal.extent(1), "a frame of ", length, " does not fit a signal of shape ",
            signal.shape());
    Array frames = move_axis(sliding_frames(signal, 1, length, hop), -1, 2);
    if (op.has(2)) {
        require_shape("window", op[2], {length});
        frames = frames * expand_dims(op[2], {-1});
    }
    return transformed(frames, 2, length, false, op.flag("onesided", true));
}

} // namespace

Operators fourier_operators() {
    return {{"DFT", onnx_dft}, {"STFT", onnx_stft}};
}

} // namespace weft::detail::model
