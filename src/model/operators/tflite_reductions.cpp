#include <model/operators/tflite.hpp>

#include <algorithm>
#include <bit>

namespace weft::detail::model::tflite {
namespace {

/// The file may name an axis twice.
Shape reduced_axes(const Context& c) {
    Shape axes;
    for (const Index given : c[0].rank() == 0 ? std::vector<Index>() : to_integers(c[1])) {
        if (const Index axis = c[0].axis(given); std::find(axes.begin(), axes.end(), axis) == axes.end())
            axes.push_back(axis);
    }
    return axes;
}

Array quantized_sum(const Context& c, const Shape& axes, bool averages) {
    const Affine in(c.input_tensor(0));
    const Affine out(c.output_tensor());
    Index count = 1;
    for (const Index axis : axes)
        count *= c[0].extent(axis);
    FixedMultiplier factor = out.from(in.scale);
    if (averages && count > 0) {
        const int shift =
            std::min<int>({63 - std::countl_zero(static_cast<std::uint64_t>(count)), 32, 31 + factor.exponent});
        factor = {static_cast<std::int32_t>((Index{factor.multiplier} << shift) / count), factor.exponent - shift};
    }
    const Array sums = reduce(Reducer::sum, cast(c[0], DType::i32), axes);
    return output_stage(sums, static_cast<std::int32_t>(-in.zero_point * count), {factor}, out, out.limits());
}

template <Reducer reducer>
Arrays reduction(const Context& c) {
    const Shape axes = reduced_axes(c);
    const bool requantizes = (reducer == Reducer::sum || reducer == Reducer::mean) && is_quantized(c.input_tensor(0));
    const Array result = requantizes ? quantized_sum(c, axes, reducer == Reducer::mean) : reduce(reducer, c[0], axes);
    return c.flag("keep_dims") || axes.empty() ? result : squeeze(result, axes);
}

template <Reducer reducer>
Arrays extreme_position(const Context& c) {
    const Shape axis{to_integer(c[1])};
    return cast(squeeze(reduce(reducer, c[0], axis), axis), output_type(c));
}

Arrays cumulative_sum(const Context& c) {
    const Index axis = c[0].axis(to_integer(c[1]));
    const auto directed = [&](const Array& x) { return c.flag("reverse") ? flip(x, axis) : x; };
    Array terms = directed(c[0]);
    if (c.flag("exclusive") && terms.size() > 0) {
        const Array zero = full(terms.type(), narrow(terms, axis, 0, 1).shape(), 0);
        terms = concatenate({zero, narrow(terms, axis, 0, terms.extent(axis) - 1)}, axis);
    }
    return directed(scan(Reducer::sum, terms, axis));
}

Arrays top_k(const Context& c) {
    const Index count = to_integer(c[1]);
    require(count >= 0 && count <= c[0].extent(-1), "it cannot take ", count, " from rows of ", c[0].extent(-1));
    const Array positions = argsort(c[0], -1, count, true);
    return {take_along_axis(c[0], positions, -1, IndexMode::clip), cast(positions, output_type(c, 1))};
}

/// Quantised results are in steps of 1/128, around the middle of the type.
Arrays l2_normalize(const Context& c) {
    if (is_float(c[0].type()))
        return activate(c[0] / maximum(apply(Function::sqrt, {reduce(Reducer::sum, c[0] * c[0], {-1})}), 1e-6),
                        c.integer("activation", 0));
    const Affine out(c.output_tensor());
    const Array x = Affine(c.input_tensor(0)).centre(c[0]);
    const Multipliers root = inverse_root(reduce(Reducer::sum, x * x, {-1}));
    const Array steps =
        out.type == DType::u8 ? scale_fixed(x << 7, root) : scale_fixed(x, {root.multiplier, root.exponent + 7});
    return out.store(steps, out.limits(c.integer("activation", 0)));
}

} // namespace

Operators reduction_operators() {
    return {
        {"tflite.MEAN", &reduction<Reducer::mean>},
        {"tflite.SUM", &reduction<Reducer::sum>},
        {"tflite.REDUCE_MAX", &reduction<Reducer::maximum>},
        {"tflite.REDUCE_MIN", &reduction<Reducer::minimum>},
        {"tflite.REDUCE_ANY", &reduction<Reducer::maximum>},
        {"tflite.REDUCE_ALL", &reduction<Reducer::minimum>},
        {"tflite.ARG_MAX", &extreme_position<Reducer::argmax>},
        {"tflite.ARG_MIN", &extreme_position<Reducer::argmin>},
        {"tflite.TOPK_V2", &top_k},
        {"tflite.L2_NORMALIZATION", &l2_normalize},
        unquantized("tflite.REDUCE_PROD", &reduction<Reducer::product>),
        unquantized("tflite.CUMSUM", &cumulative_sum),
    };
}

} // namespace weft::detail::model::tflite
