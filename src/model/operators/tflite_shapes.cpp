// Operators that move elements, or make tensors from shapes.

#include <model/operators/tflite.hpp>

#include <algorithm>
#include <cmath>

namespace weft::detail::model::tflite {
namespace {

/// Extents and positions, which are small enough to compute with.
std::vector<Index> small_integers(const Array& x) {
    const std::vector<Index> all = to_integers(x);
    for (const Index value : all)
        require(value >= -most_elements && value <= most_elements, "the extent or position ", value, " is beyond 2^32");
    return all;
}

Arrays reshape_to(const Context& c) {
    const bool is_input = c.has(1) && c[1].rank() == 1;
    const std::vector<Index> extents = is_input ? to_integers(c[1]) : c.integers("new_shape");
    // Old files write the shape of a scalar as [0].
    return reshape(c[0], !is_input && extents == std::vector<Index>{0} ? Shape() : Shape(extents));
}

Arrays squeeze_axes(const Context& c) {
    const std::vector<Index> given = c.integers("squeeze_dims");
    Shape axes;
    for (Index axis = 0; axis < c[0].rank(); ++axis) {
        const auto is_this = [&](Index named) { return c[0].axis(named) == axis; };
        if (given.empty() ? c[0].extent(axis) == 1 : std::any_of(given.begin(), given.end(), is_this))
            axes.push_back(axis);
    }
    return axes.empty() ? c[0] : squeeze(c[0], axes);
}

Arrays slice(const Context& c) {
    const std::vector<Index> begins = small_integers(c[1]);
    const std::vector<Index> sizes = small_integers(c[2]);
    require(std::ssize(begins) == c[0].rank() && sizes.size() == begins.size(), "the input ", c[0].shape(),
            " cannot take ", begins.size(), " starts and ", sizes.size(), " sizes");
    Array x = c[0];
    for (std::size_t i = 0; i < begins.size(); ++i)
        x = narrow(x, static_cast<Index>(i), begins[i], sizes[i] == -1 ? x.shape()[i] - begins[i] : sizes[i]);
    return x;
}

Arrays strided_slice(const Context& c) {
    const std::vector<Index> begins = small_integers(c[1]);
    const std::vector<Index> ends = small_integers(c[2]);
    const std::vector<Index> steps = small_integers(c[3]);
    require(begins.size() == ends.size() && ends.size() == steps.size() && steps.size() <= 2 * max_rank,
            "it cannot take ", begins.size(), " starts, ", ends.size(), " ends and ", steps.size(), " strides");
    const auto is_set = [&](const char* mask, std::size_t i) { return ((c.integer(mask, 0) >> i) & 1) != 0; };
    Array x = c[0];
    Index axis = 0;
    for (std::size_t i = 0; i < begins.size(); ++i) {
        if (is_set("ellipsis_mask", i)) {
            Index rest = 0;
            for (std::size_t j = i + 1; j < begins.size(); ++j)
                rest += is_set("new_axis_mask", j) ? 0 : 1;
            axis = std::max(axis, x.rank() - rest);
        } else if (is_set("new_axis_mask", i)) {
            x = expand_dims(x, {axis++});
        } else {
            const Index step = steps[i];
            const Index extent = x.extent(axis);
            require(step != 0, "a stride cannot be 0");
            const Index first = step > 0 ? 0 : -1;
            const auto clamped = [&](Index at) { return std::clamp(at < 0 ? at + extent : at, first, first + extent); };
            const Index begin = is_set("begin_mask", i) ? (step > 0 ? 0 : extent - 1) : clamped(begins[i]);
            const Index end = is_set("end_mask", i) ? (step > 0 ? extent : -1)
                                                    : clamped(c.flag("offset") ? begin + ends[i] : ends[i]);
            const Index count = divide_up(std::max<Index>(step > 0 ? end - begin : begin - end, 0), std::abs(step));
            x = is_set("shrink_axis_mask", i) ? select(x, axis, begin)
                                              : narrow(x, axis++, count == 0 ? 0 : begin, count, step);
        }
    }
    return x;
}

/// Only `uint8` parts may have parameters of their own.
std::vector<Array> parts_to_join(const Context& c) {
    std::vector<Array> parts;
    for (std::size_t i = 0; i < c.inputs().size(); ++i) {
        parts.push_back(c[i]);
        if (c[i].type() != DType::u8 || !is_quantized(c.input_tensor(i)) || !is_quantized(c.output_tensor()))
            continue;
        const Affine in(c.input_tensor(i));
        const Affine out(c.output_tensor());
        const float scale = in.float_scale() * (1 / out.float_scale());
        const float bias = unfused(static_cast<float>(-in.zero_point) * scale);
        const auto requantize = [&](Index x) {
            return nearest_integer(unfused(static_cast<float>(x) * scale) + bias) + out.zero_point;
        };
        if (in.scale != out.scale || in.zero_point != out.zero_point)
            parts.back() = look_up(tabulate_stored(in.type, in.type, requantize), c[i]);
    }
    return parts;
}

Arrays join(const Context& c) {
    require(c.integer("activation", 0) == 0, "it takes no fused activation");
    return concatenate(parts_to_join(c), c.integer("axis", 0));
}

Arrays unpack(const Context& c) {
    const Index axis = c.integer("axis", 0);
    require(c[0].extent(axis) == static_cast<Index>(c.output_count()), "axis ", axis, " of ", c[0].shape(),
            " does not give ", c.output_count(), " tensors");
    Arrays parts;
    for (Index i = 0; i < c[0].extent(axis); ++i)
        parts.push_back(select(c[0], axis, i));
    return parts;
}

/// One size may be -1, for the rest.
Arrays split_sizes(const Array& x, Index axis, const std::vector<Index>& sizes) {
    Index rest = x.extent(axis);
    for (const Index size : sizes)
        rest -= std::max<Index>(size, 0);
    Arrays parts;
    Index start = 0;
    for (const Index size : sizes) {
        parts.push_back(narrow(x, axis, start, size == -1 ? rest : size));
        start += parts.back().extent(axis);
    }
    require(start == x.extent(axis), "the parts cover ", start, " of the ", x.extent(axis), " positions of axis ",
            axis);
    return parts;
}

Arrays split_evenly(const Context& c) {
    const Index axis = to_integer(c[0]);
    const Index size = c[1].extent(axis) / std::max<Index>(static_cast<Index>(c.output_count()), 1);
    return split_sizes(c[1], axis, std::vector<Index>(c.output_count(), size));
}

/// The pairs of widths are for the axes from `first` on. `sign` is -1 to cut.
Array pad_by_pairs(const Array& x, const Array& pairs, std::size_t first, Index sign, BorderMode mode,
                   const Operand& fill) {
    const std::vector<Index> widths = small_integers(pairs);
    require(pairs.rank() == 2 && pairs.extent(1) == 2 && first + widths.size() / 2 <= x.shape().size(),
            "widths of shape ", pairs.shape(), " do not fit the input ", x.shape());
    Shape before(std::vector<Index>(x.shape().size()));
    Shape after = before;
    for (std::size_t i = 0; i < widths.size(); ++i) {
        require(widths[i] >= 0, "a width cannot be ", widths[i]);
        (i % 2 == 0 ? before : after)[first + i / 2] = sign * widths[i];
    }
    return pad(x, before, after, mode, fill);
}

Index stored_zero(const Context& c) {
    return is_quantized(c.output_tensor()) ? Affine(c.output_tensor()).zero_point : 0;
}

Arrays pad_with_constant(const Context& c) {
    return pad_by_pairs(c[0], c[1], 0, 1, BorderMode::constant, c.has(2) ? Operand(c[2]) : Operand(stored_zero(c)));
}

Arrays mirror_pad(const Context& c) {
    return pad_by_pairs(c[0], c[1], 0, 1, c.flag("mode") ? BorderMode::reflect : BorderMode::mirror, 0);
}

Arrays reverse(const Context& c) {
    Array x = c[0];
    for (const Index axis : Shape(to_integers(c[1])))
        x = flip(x, axis);
    return x;
}

/// An image (N, H, W, C) or (N, H, C), and blocks that cover its spatial axes.
struct Blocks {
    Blocks(const Array& x, const std::vector<Index>& sizes) {
        require((sizes.size() == 1 || sizes.size() == 2) && x.rank() == std::ssize(sizes) + 2, "the input ", x.shape(),
                " cannot take blocks with ", sizes.size(), " axes");
        down = sizes[0];
        across = sizes.size() == 2 ? sizes[1] : 1;
        require(std::min(down, across) > 0 && std::max(down, across) <= 1 << 15, "blocks cannot be ", down, " by ",
                across);
        n = x.extent(0);
        h = x.extent(1);
        w = sizes.size() == 2 ? x.extent(2) : 1;
        channels = x.extent(-1);
    }

    Index down = 0;
    Index across = 0;
    Index n = 0;
    Index h = 0;
    Index w = 0;
    Index channels = 0;

    [[nodiscard]] Array cut(const Array& x) const {
        return reshape(x, {n, h / down, down, w / across, across, channels});
    }
};

Arrays space_to_depth(const Context& c) {
    const Blocks b(c[0], std::vector<Index>(2, c.integer("block_size")));
    return reshape(transpose(b.cut(c[0]), {0, 1, 3, 2, 4, 5}),
                   {b.n, b.h / b.down, b.w / b.across, b.down * b.across * b.channels});
}

Arrays depth_to_space(const Context& c) {
    const Blocks b(c[0], std::vector<Index>(2, c.integer("block_size")));
    const Index channels = b.channels / (b.down * b.across);
    return reshape(transpose(reshape(c[0], {b.n, b.h, b.w, b.down, b.across, channels}), {0, 1, 3, 2, 4, 5}),
                   {b.n, b.h * b.down, b.w * b.across, channels});
}

Arrays space_to_batch(const Context& c) {
    const Array x = pad_by_pairs(c[0], c[2], 1, 1, BorderMode::constant, stored_zero(c));
    const Blocks b(x, to_integers(c[1]));
    const Array result = reshape(transpose(b.cut(x), {2, 4, 0, 1, 3, 5}),
                                 {b.down * b.across * b.n, b.h / b.down, b.w / b.across, b.channels});
    return x.rank() == 3 ? squeeze(result, {2}) : result;
}

Arrays batch_to_space(const Context& c) {
    const Blocks b(c[0], to_integers(c[1]));
    const Index n = b.n / (b.down * b.across);
    const Array x = reshape(transpose(reshape(c[0], {b.down, b.across, n, b.h, b.w, b.channels}), {2, 3, 0, 4, 1, 5}),
                            {n, b.h * b.down, b.w * b.across, b.channels});
    return pad_by_pairs(c[0].rank() == 3 ? squeeze(x, {2}) : x, c[2], 1, -1, BorderMode::constant, 0);
}

Array shape_as_tensor(const Context& c, const Shape& shape) {
    return cast(constant(std::vector<Index>(shape.begin(), shape.end())), output_type(c));
}

Arrays broadcast_arguments(const Context& c) {
    return shape_as_tensor(c, broadcast_shapes("BROADCAST_ARGS", to_integers(c[0]), to_integers(c[1])));
}

Arrays range(const Context& c) {
    const double count = std::ceil((to_real(c[1]) - to_real(c[0])) / to_real(c[2]));
    require(count >= 0 && count <= static_cast<double>(most_elements), "there is no range from ", to_real(c[0]), " to ",
            to_real(c[1]), " in steps of ", to_real(c[2]));
    // LiteRT divides floats as floats, so that 1 / 0.1F is 10.
    const Index size = c[0].type() == DType::f32
                           ? to_integer(apply(Function::ceil, {(fetch(c[1]) - fetch(c[0])) / fetch(c[2])}))
                           : static_cast<Index>(count);
    return cast(arange(size), c[0].type()) * c[2] + c[0];
}

} // namespace

Operators shape_operators() {
    return {
        {"tflite.RESHAPE", &reshape_to},
        {"tflite.SQUEEZE", &squeeze_axes},
        {"tflite.EXPAND_DIMS", [](const Context& c) -> Arrays { return expand_dims(c[0], {to_integer(c[1])}); }},
        {"tflite.TRANSPOSE", [](const Context& c) -> Arrays { return transpose(c[0], to_integers(c[1])); }},
        {"tflite.SLICE", &slice},
        {"tflite.STRIDED_SLICE", &strided_slice},
        {"tflite.REVERSE_V2", &reverse},
        {"tflite.CONCATENATION", &join},
        {"tflite.PACK", [](const Context& c) -> Arrays { return stack(parts_to_join(c), c.integer("axis", 0)); }},
        {"tflite.UNPACK", &unpack},
        {"tflite.SPLIT", &split_evenly},
        {"tflite.SPLIT_V",
         [](const Context& c) -> Arrays { return split_sizes(c[0], to_integer(c[2]), small_integers(c[1])); }},
        {"tflite.PAD", &pad_with_constant},
        {"tflite.PADV2", &pad_with_constant},
        {"tflite.MIRROR_PAD", &mirror_pad},
        {"tflite.TILE", [](const Context& c) -> Arrays { return tile(c[0], to_integers(c[1])); }},
        {"tflite.SPACE_TO_DEPTH", &space_to_depth},
        {"tflite.DEPTH_TO_SPACE", &depth_to_space},
        {"tflite.SPACE_TO_BATCH_ND", &space_to_batch},
        {"tflite.BATCH_TO_SPACE_ND", &batch_to_space},
        {"tflite.BROADCAST_TO", [](const Context& c) -> Arrays { return broadcast_to(c[0], to_integers(c[1])); }},
        {"tflite.BROADCAST_ARGS", &broadcast_arguments},
        {"tflite.SHAPE", [](const Context& c) -> Arrays { return shape_as_tensor(c, c[0].shape()); }},
        {"tflite.RANK", [](const Context& c) -> Arrays { return full(DType::i32, {}, c[0].rank()); }},
        {"tflite.FILL", [](const Context& c) -> Arrays { return broadcast_to(c[1], to_integers(c[0])); }},
        {"tflite.ZEROS_LIKE", [](const Context& c) -> Arrays { return full(c[0].type(), c[0].shape(), 0); }},
        {"tflite.RANGE", &range},
    };
}

} // namespace weft::detail::model::tflite
