// Matrix products and convolutions: the types of their operands, zero points, and weights that are packed once.

#include <weft/nn/conv_transpose.hpp>

#include <model/array/constant.hpp>
#include <model/array/expr.hpp>
#include <model/array/layers.hpp>
#include <model/plan/recorder.hpp>

#include <cstring>
#include <optional>
#include <utility>

namespace weft::detail::model {
namespace {

bool is_byte(const Array& x) {
    return x.type() == DType::i8 || x.type() == DType::u8;
}

/// `make(x)` for a known `x`, which all plans share.
Array derived_from(const Array& x, const char* purpose, const Shape& numbers, const std::function<Array()>& make) {
    const Source& source = x.expr()->source;
    if (!x.is_known() || x.size() == 0)
        return make();
    return *Constant::of(source).derived<Array>({purpose, source.layout, source.type, numbers},
                                                [&] { return std::make_shared<const Array>(make()); });
}

Array cast_once(const Array& x, DType type) {
    return x.type() == type ? x : derived_from(x, "cast", {static_cast<int>(type)}, [&] { return cast(x, type); });
}

/// A zero point that is known and the same everywhere.
std::optional<std::int32_t> uniform_zero(const Array& zero, DType type) {
    if (!zero)
        return 0;
    if (!zero.is_known() || zero.size() == 0)
        return std::nullopt;
    const std::vector<Index> all = to_integers(zero);
    const Index lowest = type == DType::i8 ? -128 : 0;
    const bool fits_type = size_of(type) == 1 ? all[0] >= lowest && all[0] < lowest + 256 : all[0] == 0;
    return fits_type && std::count(all.begin(), all.end(), all[0]) == std::ssize(all)
               ? std::optional(static_cast<std::int32_t>(all[0]))
               : std::nullopt;
}

Array centred(const Array& x, const Array& zero, DType type) {
    return zero ? cast(x, type) - cast(zero, type) : cast_once(x, type);
}

/// The two operands of one product of the engine.
class Factors {
public:
    /// Only bytes have zero points.
    Factors(const Array& left, const Array& right, std::array<std::int32_t, 2> zero_points)
        : site_{left, right}, extras_{zero_points} {
        if (left.type() != right.type() && (is_float(left.type()) || is_float(right.type())))
            fail<ValueError>("cannot multiply ", name_of(left.type()), " by ", name_of(right.type()));
        sum_ = is_float(left.type()) ? left.type() : sum_type(left, right);
        const bool stay = is_float(sum_) || (is_byte(left) && is_byte(right));
        left_ = stay ? left : cast_once(left, sum_);
        right_ = stay ? right : cast_once(right, sum_);
    }

    static DType sum_type(const Array& left, const Array& right) {
        return size_of(left.type()) == 8 || size_of(right.type()) == 8 ? DType::i64 : DType::i32;
    }

    [[nodiscard]] Array multiply() {
        const Source left = source(left_, row_major_order(left_.shape().size()));
        const Source right = weights(memory_order(*right_.expr()), right_.rank() == 2, {});
        spend(left_.size(), right_.extent(-1));
        if (right_.rank() == 2)
            pack_now({1, right_.extent(0)},
                     [&](const Source& row) { return site_.device().multiply(row, right, extras_); });
        return site_.result(site_.device().multiply(left, right, extras_), sum_);
    }

    [[nodiscard]] Array convolve(const Convolution& convolution) {
        const Shape channels_last{0, 2, 3, 1};
        Source images = source(left_, channels_last);
        images.layout = transpose_layout(images.layout, channels_last);
        const Slide& across = convolution.axes[1];
        const Source kernels = weights(row_major_order(4), true,
                                       {convolution.groups, convolution.axes[0].stride, across.stride,
                                        convolution.axes[0].dilation, across.dilation});
        // Larger kernels are packed in several ways, by the shape of the images.
        if (convolution.groups == 1 && convolution.axes[0].taps * across.taps == 1)
            pack_now({1, 1, 1, right_.extent(1)},
                     [&](const Source& pixel) { return site_.device().convolve(pixel, kernels, {}, extras_); });
        Source sums = site_.device().convolve(images, kernels, convolution, extras_);
        spend(sums.layout.dense_size(), right_.size() / right_.extent(0));
        sums.layout = transpose_layout(sums.layout, {0, 3, 1, 2});
        return site_.result(sums, sum_);
    }

private:
    void spend(Index count, Index each) const {
        if (site_.recorder() == nullptr)
            Budget::spend(static_cast<double>(count) * static_cast<double>(each) / 4);
    }

    /// Packs weights that need not be kept, by multiplying them with zeros of this shape, and frees them.
    void pack_now(const Shape& shape, const std::function<Source(const Source&)>& product) const {
        if (!is_replaceable() || !site_.device().is_host())
            return;
        Constant::of(right_.expr()->source).replace([&] {
            const Source zeros = allocate_constant(DType::f32, shape);
            std::memset(zeros.host_address(), 0, Constant::of(zeros).bytes());
            make_source(nullptr, product(zeros));
        });
    }

    [[nodiscard]] bool is_replaceable() const {
        return right_.is_known() && right_.size() != 0 && Constant::of(right_.expr()->source).is_replaceable();
    }

    /// In half precision a device reads `half`, unless a constant is beyond its range or a small operand is in memory.
    [[nodiscard]] Source source(const Array& x, const Shape& order) const {
        const Recorder* const recorder = site_.recorder();
        if (recorder == nullptr || !recorder->multiplies_halves() || x.expr()->type != DType::f32 || x.size() == 0)
            return site_.source(x, &order);
        if (x.is_known()) {
            const Array largest = derived_from(x, "largest", {}, [&] {
                return reduce(Reducer::maximum, apply(Function::abs, {x}), row_major_order(x.shape().size()));
            });
            const auto narrowed = [&] { return Array(convert(x.expr(), DType::f16), DType::f16); };
            return site_.source(to_real(largest) <= 65504 ? derived_from(x, "half", {}, narrowed) : x);
        }
        if (const Expr* const stored = narrow_source(*x.expr()); stored != nullptr && stored->type == DType::f16)
            return stored->source;
        const bool copy_pays = right_.is_known() && x.size() >= Index{1} << 21U && x.extent(order.back()) % 8 == 0;
        return x.expr()->is_source() && !copy_pays ? x.expr()->source : make_half_node(x.expr(), order);
    }

    /// The right operand. If it is known, the backend keeps what it packs it into.
    [[nodiscard]] Source weights(const Shape& order, bool can_pack, Shape use) {
        if (!saves_memory && can_pack && right_.is_known() && right_.size() != 0 &&
            (site_.recorder() != nullptr || is_replaceable())) {
            const Source& own = right_.expr()->source;
            use.push_back(extras_.zero_points[0]);
            use.push_back(extras_.zero_points[1]);
            use.push_back(static_cast<Index>(left_.expr()->type));
            extras_.packed = Constant::of(own).derived<PackedForms>(
                {"packed", own.layout, own.type, use}, [] { return std::make_shared<const PackedForms>(); });
        }
        return source(right_, order);
    }

    Site site_;
    ProductExtras extras_;
    DType sum_;
    Array left_;
    Array right_;
};

/// The sums of `x` less its zero point along some axes, as `int32`.
Array centred_sums(const Array& x, std::int32_t zero, const Shape& axes) {
    Shape key = axes;
    key.push_back(zero);
    return derived_from(x, "sums", key, [&] {
        return reduce(Reducer::sum, cast(x, DType::i32), axes) - zero * element_count(permuted(x.shape(), axes));
    });
}

void check_convolution(const Array& x, const Array& weights, const Window& window, Index groups) {
    if (window.empty() || window.size() > 3 || x.rank() != std::ssize(window) + 2 || weights.rank() != x.rank())
        fail<ShapeError>("a convolution along ", window.size(), " axes cannot take the input ", x.shape(),
                         " and the weights ", weights.shape());
    if (groups < 1 || weights.extent(0) % groups != 0 || weights.size() == 0)
        fail<ShapeError>("the weights ", weights.shape(), " are empty, or do not make ", groups, " groups");
    for (std::size_t axis = 0; axis < window.size(); ++axis) {
        window[axis].check();
        if (window[axis].taps != weights.shape()[axis + 2])
            fail<ShapeError>("the weights ", weights.shape(), " do not have ", window[axis].taps, " taps on axis ",
                             axis + 2);
    }
}

Slide slide_of(const Sliding& axis) {
    return {axis.taps, axis.stride, axis.dilation, axis.before, axis.after};
}

/// The depth is unfolded into the channels of a plane convolution. One along the depth alone needs no copy.
Array convolve_volumes(const Array& x, const Array& weights, const Window& window, Index groups,
                       std::array<std::int32_t, 2> zeros) {
    const Sliding& depth = window[0];
    const Index places = slide_of(depth).places(x.extent(2));
    const auto is_still = [](const Sliding& axis) {
        return axis.taps * axis.stride == 1 && axis.before + axis.after == 0;
    };
    const Shape channels_last{0, 2, 3, 4, 1};
    make_node(x.expr(), &channels_last);
    if (is_still(window[1]) && is_still(window[2])) {
        const auto flat = [](const Array& a) { return reshape(a, {a.extent(0), a.extent(1), a.extent(2), -1}); };
        return reshape(Factors(flat(x), flat(weights), zeros).convolve({{slide_of(depth), Slide{}}, groups}),
                       {x.extent(0), weights.extent(0), places, x.extent(3), x.extent(4)});
    }
    const Array padded = pad(x, {0, 0, depth.before, 0, 0}, {0, 0, depth.after, 0, 0}, BorderMode::constant, zeros[0]);
    check_size({depth.taps, places, x.size() / x.extent(2)});
    const Array frames = sliding_frames(padded, 2, depth.reach(), depth.stride);
    const Array unfolded = transpose(narrow(frames, -1, 0, depth.taps, depth.dilation), {0, 2, 3, 4, 1, 5});
    const Array images = move_axis(reshape(unfolded, {-1, x.extent(3), x.extent(4), x.extent(1) * depth.taps}), -1, 1);
    const Array kernels = reshape(weights, {weights.extent(0), -1, weights.extent(3), weights.extent(4)});
    const Array sums = Factors(images, kernels, zeros).convolve({{slide_of(window[1]), slide_of(window[2])}, groups});
    return move_axis(reshape(sums, {x.extent(0), places, sums.extent(1), sums.extent(2), sums.extent(3)}), 2, 1);
}

/// From (C, O / groups, taps...) to (O, C / groups, taps...).
Array turned_weights(const Array& weights, Index groups) {
    if (groups == 1)
        return move_axis(weights, 1, 0);
    return derived_from(weights, "turned", {groups}, [&] {
        Shape shape = weights.shape();
        shape[0] = weights.extent(1) * groups;
        shape[1] = weights.extent(0) / groups;
        const Array turned =
            reshape(move_axis(reshape(weights, {groups, shape[1], weights.extent(1), -1}), 2, 1), shape);
        const Site site{turned};
        return site.result(make_copy_node("copy", site.source(turned)), turned.type());
    });
}

/// A transposed convolution whose windows abut along the last axis. The outputs of one input are adjacent in memory, so
/// they are the channels of one pixel of a narrower result.
Array convolve_abutting(const Array& x, const Array& weights, Window window, Shape extents, const ZeroPoints& zeros) {
    const Array joined = derived_from(weights, "abutting", {}, [&] {
        Shape shape = weights.shape();
        shape[1] *= std::exchange(shape[shape.size() - 1], 1);
        const Array turned = reshape(move_axis(weights, -1, 1), shape);
        const Site site{turned};
        return site.result(make_copy_node("copy", site.source(turned)), turned.type());
    });
    window.back() = {};
    const Index width = std::exchange(extents[extents.size() - 1], x.extent(-1));
    const Array pixels = move_axis(
        convolve_transposed(x, joined, window, 1, extents, [](const Array& sums) { return sums; }, zeros), 1, -1);
    Shape shape = pixels.shape();
    shape[shape.size() - 2] = width;
    shape[shape.size() - 1] = weights.extent(1);
    return move_axis(reshape(pixels, shape), -1, 1);
}

} // namespace

void Sliding::check() const {
    check_option_range("window", "the taps, the stride and the dilation", {taps, stride, dilation}, 1);
    check_option_range("window", "the padding", {before, after}, 0);
}

void Sliding::pad_to_same(Index extent, bool odd_goes_after) {
    before = after = 0;
    check();
    const Index total = local::max<Index>((divide_up(extent, stride) - 1) * stride + reach() - extent, 0);
    before = odd_goes_after ? total / 2 : total - total / 2;
    after = total - before;
}

void keep_only_packed(const Array& weights) {
    const ExprPtr& expr = weights.expr();
    if (held_type(weights.type()) == DType::f32 && expr.use_count() == 1 && expr->source.origin.use_count() == 1)
        Constant::of(expr->source).make_replaceable();
}

Array matmul(const Array& a, const Array& b, const ZeroPoints& zeros) {
    if (a.rank() == 0 || b.rank() == 0)
        fail<ShapeError>("matmul: each operand needs an axis, but the shapes are ", a.shape(), " and ", b.shape());
    const std::optional<std::int32_t> left = uniform_zero(zeros.left, a.type());
    const std::optional<std::int32_t> right = uniform_zero(zeros.right, b.type());
    const bool are_bytes = is_byte(a) && is_byte(b);
    if (left && right && (are_bytes || (*left == 0 && *right == 0)))
        return Factors(a, b, {*left, *right}).multiply();
    const Array of_rows = zeros.left && zeros.left.rank() <= 1 ? along_axis(zeros.left, 0, 2) : zeros.left;
    if (!are_bytes || a.rank() < 2 || b.rank() < 2) {
        const DType type = Factors::sum_type(a, b);
        return matmul(centred(a, of_rows, type), centred(b, zeros.right, type));
    }
    // A zero point that the product cannot take is subtracted afterwards, times the sums of the other operand.
    Array sums = Factors(a, b, {left.value_or(0), right.value_or(0)}).multiply();
    if (!left)
        sums = sums - cast(of_rows, DType::i32) * centred_sums(b, right.value_or(0), {b.rank() - 2});
    if (!right) {
        const Array rows = reduce(Reducer::sum, centred(a, of_rows, DType::i32), {-1});
        sums = sums - rows * cast(zeros.right, DType::i32);
    }
    return sums;
}

Array attend(const Array& queries, const Array& keys, const Array& values, const Array& mask, AttentionRule rule) {
    const Site site{queries, keys, values, mask};
    const auto suits = [&](const Array& x) { return x.type() == queries.type() && x.rank() >= 2 && x.size() != 0; };
    if (site.recorder() == nullptr || held_type(queries.type()) != DType::f32 || !suits(queries) || !suits(keys) ||
        !suits(values) || queries.extent(-1) != keys.extent(-1) || keys.extent(-2) != values.extent(-2))
        return {};
    List<Source> inputs;
    for (const Array* const input : {&queries, &keys, &values, &mask}) {
        if (*input)
            inputs.push_back(site.source(*input));
    }
    // The heads will be merged again, so they lie side by side.
    rule.head_axes = queries.rank() > 3 ? queries.shape().size() - 3 : 0;
    rule.is_in_half = site.recorder()->multiplies_halves();
    return site.result(site.device().attend(rule, std::move(inputs)), queries.type());
}

Array convolve(const Array& x, const Array& weights, const Window& window, Index groups, const ZeroPoints& zeros) {
    check_convolution(x, weights, window, groups);
    check_input_channels("conv", x.shape(), x.extent(1), weights.shape(), groups);
    Shape shape{x.extent(0), weights.extent(0)};
    Shape before{0, 0};
    Shape after{0, 0};
    for (const Sliding& axis : window) {
        check_window_fits("conv", x.shape(), x.shape()[shape.size()], slide_of(axis));
        shape.push_back(slide_of(axis).places(x.shape()[shape.size()]));
        before.push_back(axis.before);
        after.push_back(axis.after);
    }
    check_size(shape);
    if (x.size() == 0)
        return full(is_float(x.type()) ? x.type() : Factors::sum_type(x, weights), shape, 0);

    const std::optional<std::int32_t> left = uniform_zero(zeros.left, x.type());
    const std::optional<std::int32_t> right = uniform_zero(zeros.right, weights.type());
    const bool are_bytes = is_byte(x) && is_byte(weights);
    if (!right || (!are_bytes && (left != 0 || right != 0))) {
        const DType type = Factors::sum_type(x, weights);
        const Array of_outputs = zeros.right ? along_axis(zeros.right, 0, x.rank()) : Array();
        return convolve(centred(x, zeros.left, type), centred(weights, of_outputs, type), window, groups);
    }
    if (!left) {
        Window unpadded = window;
        for (Sliding& axis : unpadded)
            axis.before = axis.after = 0;
        const Array flat = reshape(weights, {weights.extent(0), -1});
        return convolve(pad(x, before, after, BorderMode::constant, zeros.left), weights, unpadded, groups,
                        {{}, zeros.right}) -
               full(DType::i32, {}, zeros.left) * along_axis(centred_sums(flat, *right, {1}), 1, x.rank());
    }
    if (window.size() == 3)
        return convolve_volumes(x, weights, window, groups, {*left, *right});
    if (window.size() == 2)
        return Factors(x, weights, {*left, *right}).convolve({{slide_of(window[0]), slide_of(window[1])}, groups});
    const Shape channels_last{0, 2, 1};
    make_node(x.expr(), &channels_last);
    return squeeze(Factors(expand_dims(x, {2}), expand_dims(weights, {2}), {*left, *right})
                       .convolve({{Slide{}, slide_of(window[0])}, groups}),
                   {2});
}

Array convolve_transposed(const Array& x, const Array& weights, const Window& window, Index groups,
                          const Shape& extents, const std::function<Array(const Array&)>& finish,
                          const ZeroPoints& zeros) {
    check_convolution(x, weights, window, groups);
    if (x.extent(1) != weights.extent(0) || extents.size() != window.size())
        fail<ShapeError>("the weights ", weights.shape(), " do not take the input ", x.shape(), " to ", extents);
    if (const Sliding& last = window.back();
        groups == 1 && last.taps > 1 && last.taps == last.stride && last.dilation == 1 && last.before == 0 &&
        extents.back() == x.extent(-1) * last.stride && x.size() != 0 && (!zeros.right || zeros.right.size() == 1))
        return finish(convolve_abutting(x, weights, window, extents, zeros));
    const Array kernels = turned_weights(weights, groups);
    Shape shape{x.extent(0), kernels.extent(0)};
    Shape order{0};
    for (const Index extent : extents) {
        order.push_back(static_cast<Index>(shape.size()));
        shape.push_back(extent);
    }
    order.push_back(1);
    check_size(shape);

    // Each phase of nn/conv_transpose.hpp is a plain convolution, for every choice of a phase along each axis.
    std::vector<List<StridePhase>> phases;
    bool has_gaps = x.size() == 0;
    for (std::size_t axis = 0; axis < window.size(); ++axis) {
        phases.push_back(phases_of(slide_of(window[axis]), x.shape()[axis + 2], extents[axis]));
        has_gaps = has_gaps || std::cmp_less(phases[axis].size(), local::min(window[axis].stride, extents[axis]));
    }
    const Layout whole = transpose_layout(Layout(permuted(shape, order)), inverse_order(order));
    std::vector<std::pair<Layout, Array>> parts;
    if (has_gaps || element_count(shape) == 0) {
        const DType sum = is_float(x.type()) ? x.type() : Factors::sum_type(x, weights);
        Shape pixel(std::vector<Index>(shape.size(), 1));
        pixel[1] = shape[1];
        parts.emplace_back(whole, broadcast_to(finish(full(sum, pixel, 0)), shape));
    }
    const auto add_parts = [&](const auto& self, const Array& inputs, const Array& taps, Window slides,
                               const Layout& place) -> void {
        const std::size_t axis = slides.size();
        if (axis == window.size())
            return static_cast<void>(parts.emplace_back(place, finish(convolve(inputs, taps, slides, groups, zeros))));
        slides.emplace_back();
        for (const auto& [out, in, tap, slide] : phases[axis]) {
            slides.back() = {slide.taps, slide.stride, slide.dilation, slide.before, slide.after};
            self(self, narrow(inputs, static_cast<Index>(axis) + 2, in.start, in.count),
                 narrow(taps, static_cast<Index>(axis) + 2, tap.start, tap.count, tap.step), slides,
                 narrow_axis(place, axis + 2, out.start, out.count, out.count > 1 ? out.step : 1));
        }
    };
    make_node(x.expr(), &order);
    if (x.size() != 0)
        add_parts(add_parts, x, kernels, {}, whole);
    if (parts.size() == 1)
        return parts[0].second;

    const Site site{x, parts.front().second, parts.back().second};
    Assembly boxes;
    for (const auto& [place, part] : parts) {
        Source source = site.source(part);
        source.layout = transpose_layout(source.layout, order);
        boxes.write(transpose_layout(place, order), Piece(nullptr, {&source, 1}, source.shape()));
    }
    const DType type = parts[0].second.type();
    Source result = site.device().assemble("conv_transpose", std::move(boxes), held_type(type), permuted(shape, order));
    result.layout = whole;
    return site.result(result, type);
}

} // namespace weft::detail::model
