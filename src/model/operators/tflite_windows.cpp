// Pooling and resizing of images with the channels last.

#include <model/array/constant.hpp>
#include <model/operators/tflite.hpp>

#include <algorithm>
#include <cmath>

namespace weft::detail::model::tflite {
namespace {

Array pool_image(const Context& c, Pooler pooler, const Array& x) {
    const Window window =
        window_of(c, with_rank(x, 4, "the input").shape(), {c.integer("filter_h"), c.integer("filter_w")});
    return move_axis(pool(pooler, move_axis(x, -1, 1), window), 1, -1);
}

/// Pooling does not requantise, so this takes stored integers.
Array activate_pooled(const Context& c, const Array& x) {
    const Index activation = c.integer("activation", 0);
    if (activation == 0 || !is_quantized(c.output_tensor()))
        return activate(x, activation);
    const Limits limits = Affine(c.output_tensor()).limits(activation);
    return clip(x, limits.low, limits.high);
}

Arrays average_pool(const Context& c) {
    if (is_float(c[0].type()))
        return activate_pooled(c, pool_image(c, Pooler::mean, c[0]));
    const Array sums = pool_image(c, Pooler::sum, c[0]);
    const Array counts = pool_image(c, Pooler::sum, full(DType::u8, {1, c[0].extent(1), c[0].extent(2), 1}, 1));
    const Array halves = counts >> 1;
    return activate_pooled(c, cast(where(sums > 0, sums + halves, sums - halves) / counts, c[0].type()));
}

Arrays l2_pool(const Context& c) {
    return activate_pooled(c, apply(Function::sqrt, {pool_image(c, Pooler::mean, c[0] * c[0])}));
}

Arrays local_response_norm(const Context& c) {
    const Index channels = c[0].extent(-1);
    const Index radius = std::min(c.integer("radius", 0), channels);
    const Array rows = reshape(c[0] * c[0], {-1, 1, channels});
    const Array sums = reshape(pool(Pooler::sum, rows, {{2 * radius + 1, 1, 1, radius, radius}}), c[0].shape());
    return c[0] * apply(Function::pow, {sums * c.real("alpha", 0) + c.real("bias", 0), -c.real("beta", 0)});
}

/// One axis of a resize.
struct ResizedAxis {
    ResizedAxis(const Context& c, Index resized)
        : axis(resized), from(with_rank(c[0], 4, "the input").extent(resized)),
          is_centred(c.flag("half_pixel_centers")), is_aligned(c.flag("align_corners")) {
        constexpr Index longest = Index{1} << 20U;
        const std::vector<Index> size = to_integers(c[1]);
        require(size.size() == 2, "the size must have 2 elements, not ", size.size());
        to = size[static_cast<std::size_t>(axis - 1)];
        require(from > 0 && to > 0 && to <= longest, "it cannot resize ", from, " pixels to ", to, "; the limit is ",
                longest);
        Budget::spend(64 * static_cast<double>(to));
        lost = is_aligned && to > 1 ? 1 : 0;
    }

    Index axis;
    Index from;
    Index to = 0;
    bool is_centred;
    bool is_aligned;
    Index lost = 0; ///< by the intervals that are mapped to each other

    /// Of the pixel's corner, or of its centre.
    [[nodiscard]] float position(Index i) const {
        const float scale = static_cast<float>(from - lost) / static_cast<float>(to - lost);
        return unfused((static_cast<float>(i) + (is_centred ? 0.5F : 0)) * scale);
    }

    [[nodiscard]] Index inside(double position) const {
        return std::clamp<Index>(nearest_integer(position), 0, from - 1);
    }

    [[nodiscard]] Taps nearest() const {
        Taps taps{axis};
        for (Index i = 0; i < to; ++i)
            taps.positions.push_back(inside(is_aligned ? position(i) : std::floor(position(i))));
        return taps;
    }

    /// Integer weights add up to 1024.
    [[nodiscard]] Taps linear(bool is_integer) const {
        const Index step = ((from - lost) * 1024 + (to - lost) / 2) / (to - lost);
        Taps taps{axis, 2};
        for (Index i = 0; i < to; ++i) {
            const double at = is_integer ? static_cast<double>(i * step + (is_centred ? step / 2 - 512 : 0)) / 1024
                                         : position(i) - (is_centred ? 0.5F : 0);
            const Index first = inside(std::floor(at));
            const float weight = static_cast<float>(at - static_cast<double>(first));
            taps.positions.insert(taps.positions.end(), {first, inside(std::ceil(at))});
            for (const float share : {1 - weight, weight})
                taps.weights.push_back(is_integer ? share * 1024 : share);
        }
        return taps;
    }
};

Array gather_tap(const Array& x, const Taps& taps, Index tap) {
    return take(x, select(reshape(constant(taps.positions), {-1, 2}), 1, tap), taps.axis, IndexMode::clip);
}

Array weigh_tap(const Array& x, const Taps& taps, Index tap) {
    return x * along_axis(cast(select(reshape(constant(taps.weights), {-1, 2}), 1, tap), x.type()), taps.axis, 4);
}

Arrays resize_bilinear(const Context& c) {
    const Array& x = c[0];
    const Taps down = ResizedAxis(c, 1).linear(is_signed_integer(x.type()));
    const Taps across = ResizedAxis(c, 2).linear(is_signed_integer(x.type()));
    if (is_float(x.type()))
        return resample(x, {down, across});
    if (x.type() == DType::u8) {
        // These are floats, whose products and sums round in this order on every device.
        Array sum;
        for (const Index column : {0, 1}) {
            const Array columns = gather_tap(x, across, column);
            for (const Index row : {0, 1}) {
                const Array pixels = cast(gather_tap(columns, down, row), DType::f32);
                const Array term = weigh_tap(weigh_tap(pixels, down, row), across, column);
                sum = sum ? sum + term : term;
            }
        }
        return cast(sum + 0.5F, x.type());
    }
    const auto blend = [](const Array& image, const Taps& taps, DType type) {
        return weigh_tap(cast(gather_tap(image, taps, 0), type), taps, 0) +
               weigh_tap(cast(gather_tap(image, taps, 1), type), taps, 1);
    };
    const DType wide = x.type() == DType::i8 ? DType::i32 : DType::i64;
    return cast(shift_rounded(blend(blend(x, across, DType::i32), down, wide), 20), x.type());
}

Arrays resize_nearest(const Context& c) {
    return resample(c[0], {ResizedAxis(c, 1).nearest(), ResizedAxis(c, 2).nearest()});
}

} // namespace

Operators window_operators() {
    return {
        {"tflite.AVERAGE_POOL_2D", &average_pool},
        {"tflite.MAX_POOL_2D",
         [](const Context& c) -> Arrays { return activate_pooled(c, pool_image(c, Pooler::maximum, c[0])); }},
        {"tflite.RESIZE_BILINEAR", &resize_bilinear},
        {"tflite.RESIZE_NEAREST_NEIGHBOR", &resize_nearest},
        unquantized("tflite.L2_POOL_2D", &l2_pool),
        unquantized("tflite.LOCAL_RESPONSE_NORMALIZATION", &local_response_norm),
    };
}

} // namespace weft::detail::model::tflite
