#pragma once

// Template matching. The products of the windows with the patch are a matrix product, or Fourier transforms for a large
// patch, and their other sums come from integral images. For bytes all of these are exact.

#include <weft/core/concepts.hpp>
#include <weft/core/config.hpp>
#include <weft/core/local.hpp>
#include <weft/expr/fft/correlation.hpp>
#include <weft/expr/map/map.hpp>
#include <weft/expr/transfer.hpp>
#include <weft/image/feature.hpp>
#include <weft/image/host_numbers.hpp>
#include <weft/image/statistics.hpp>
#include <weft/ops/matmul.hpp>
#include <weft/ops/matmul_integer.hpp>
#include <weft/ops/pad.hpp>
#include <weft/ops/power.hpp>
#include <weft/ops/rearrange.hpp>
#include <weft/ops/selection.hpp>
#include <weft/ops/sign.hpp>

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <type_traits>
#include <utility>

namespace weft::image {
inline namespace WEFT_ISA {

/// How a window is scored. The squared differences are least at the best match, and the others greatest.
enum class Match : std::uint8_t {
    squared_difference,
    normalized_squared_difference,
    correlation,
    normalized_correlation,
    coefficient, ///< the correlation after each channel's mean is subtracted from the window and from the patch
    normalized_coefficient
};

struct MatchOptions {
    Match method = Match::normalized_coefficient;
};

} // namespace WEFT_ISA
} // namespace weft::image

namespace weft::detail {
inline namespace WEFT_ABI {

/// The sum of a window, from the integral image at its corners. An integral that has wrapped gives the same.
template <class Sum>
struct CornerSum {
    template <class V>
    WEFT_INLINE auto operator()(const V& top_left, const V& top_right, const V& bottom_left,
                                const V& bottom_right) const {
        return cast<Sum>((bottom_right - bottom_left) - (top_right - top_left));
    }
};

/// All the methods in one formula. Both the score and the window's spread are `area` times their usual values.
struct MatchScore {
    template <class V, class N, class F, class K>
    WEFT_INLINE auto operator()(const V& products, const V& squares, const V& corrections, const V& mean_squares,
                                const N& area, const N& product_weight, const N& square_weight, const N& constant,
                                const F& scale, const K& is_centred, const K& is_normalized, const F& undefined) const {
        const auto score = cast<float>(products * product_weight + squares * square_weight + constant - corrections);
        const V energy = squares * area;
        V spread = where(is_centred, energy - mean_squares, energy);
        // In floating point, all that is left of a flat window is rounding error.
        if constexpr (Float<element_t<V>>)
            spread = where(spread <= energy * 1e-9, 0, spread);
        const auto bound = sqrt(cast<float>(spread)) * scale;
        const auto normalized = where(abs(score) >= bound * 1.125F, undefined, clip(score / bound, -1, 1));
        return where(is_normalized, normalized, score * scale);
    }
};

/// `T` is `uint8` or `float`.
template <class T, class B>
class TemplateMatcher {
public:
    static constexpr const char* name = "match_template";

    /// The image is (H, W, C), and the patch lies within it.
    TemplateMatcher(const Erased<T, B>& image, HostNumbers patch, image::Match method)
        : image_(image), patch_(std::move(patch)), method_(method), height_(patch_.shape[0]), width_(patch_.shape[1]),
          channels_(image.shape()[2]), shape_{image.shape()[0] - height_ + 1, image.shape()[1] - width_ + 1} {
        if (!Float<T> && (width_ * channels_ > exact_terms || height_ * width_ * channels_ > 1 << 23))
            fail<ShapeError>(name, ": a patch of bytes may have 2^23 elements, and ", exact_terms,
                             " in a row, but its shape is ", patch_.shape);
        for (Index channel = 0; Float<T> && is_centred() && channel < channels_; ++channel) {
            // That does not change the score, and spares the `float` products a cancellation.
            const double mean = static_cast<double>(patch_sum(channel, false)) / static_cast<double>(height_ * width_);
            for (Index i = channel; i < height_ * width_ * channels_; i += channels_)
                weight(i) = static_cast<float>(weight(i) - mean);
        }
    }

    [[nodiscard]] Erased<float, B> scores() {
        using enum image::Match;
        const Sum area = static_cast<Sum>(height_ * width_);
        const bool is_difference = method_ <= normalized_squared_difference;
        const Sum product_weight = is_difference ? -2 * area : area;
        const Erased<T, B> framed = pad(image_, {{1, 0}, {1, 0}, {0, 0}});
        using Wide = std::conditional_t<Float<T>, double, std::uint16_t>;
        const Integral sums = image::integral<Running>(framed);
        const Integral squared_sums = image::integral<Running>(cast<Wide>(framed) * framed);
        Source squares;
        Source corrections; // for the means, and for the zero point
        Source mean_squares;
        Sum patch_energy = 0;
        Sum patch_spread = 0;
        for (Index channel = 0; channel < channels_; ++channel) {
            add_to(squares, window_sums(squared_sums, channel));
            patch_energy += area * patch_sum(channel, true);

            const Sums window = window_sums(sums, channel);
            const Sum total = is_centred() ? patch_sum(channel, false) : 0;
            add_to(corrections, type_erased(window * (total - zero_point * product_weight)));
            add_to(mean_squares, type_erased(window * window));
            patch_spread -= total * total;
        }
        patch_spread += patch_energy;

        const bool is_normalized = static_cast<int>(method_) % 2 == 1;
        const bool is_flat = is_centred() && static_cast<double>(patch_spread) <=
                                                 (Float<T> ? 1e-9 : 0) * static_cast<double>(patch_energy);
        const double scale = !is_normalized ? 1 / static_cast<double>(area)
                             : is_flat      ? 0
                                            : local::sqrt(static_cast<double>(patch_spread));
        return type_erased(make_map<MatchScore>(
            name, products(), read_as<Sum, B>(squares), read_as<Sum, B>(corrections), read_as<Sum, B>(mean_squares),
            area, product_weight, is_difference ? area : 0, is_difference ? patch_energy : 0, static_cast<float>(scale),
            is_centred() ? 1 : 0, is_normalized ? 1 : 0, is_difference || is_flat ? 1.0F : 0.0F));
    }

private:
    using Sum = std::conditional_t<Float<T>, double, std::int64_t>;
    using Sums = Erased<Sum, B>;
    /// Processors multiply unsigned bytes by signed ones, so the patch is lowered by a zero point.
    using Weight = std::conditional_t<Float<T>, float, std::int8_t>;
    static constexpr int zero_point = Float<T> ? 0 : 128;
    using Running = std::conditional_t<Float<T>, double, std::uint32_t>;
    using Integral = Erased<Running, B>;

    /// Each row of the matrix product gives a block of scores, from the pixels that their windows cover together.
    static constexpr Index block_height = 4;
    static constexpr Index block_width = 16;
    /// The products of bytes that `int32` can sum.
    static constexpr Index exact_terms = 33025;

    [[nodiscard]] bool is_centred() const { return method_ >= image::Match::coefficient; }
    double& weight(Index position) { return patch_.values[static_cast<std::size_t>(position)]; }

    Sum patch_sum(Index channel, bool squares) {
        double sum = 0;
        for (Index i = channel; i < height_ * width_ * channels_; i += channels_)
            sum += squares ? weight(i) * weight(i) : weight(i);
        return static_cast<Sum>(sum);
    }

    /// An empty total is 0.
    static void add_to(Source& total, const Sums& term) {
        total = as_source<B>(total.is_index() ? term : type_erased(read_as<Sum, B>(total) + term));
    }

    /// The total of `term(top, rows)` over bands of the patch, each so small that its sums of bytes fit 32 bits.
    template <class Term>
    [[nodiscard]] Sums sum_of_bands(const Term& term) const {
        const Index band = Float<T> ? height_ : exact_terms / (width_ * channels_);
        Source total;
        for (Index top = 0; top < height_; top += band)
            add_to(total, type_erased(term(top, local::min(band, height_ - top))));
        return read_as<Sum, B>(total);
    }

    [[nodiscard]] Sums window_sums(const Integral& integral, Index channel) const {
        const auto corner = [&](Index top, Index left) {
            return slice(integral, range(top, top + shape_[0]), range(left, left + shape_[1]), channel);
        };
        return sum_of_bands([&](Index top, Index rows) {
            return make_map<CornerSum<Sum>>(name, corner(top, 0), corner(top, width_), corner(top + rows, 0),
                                            corner(top + rows, width_));
        });
    }

    /// Column (y, x) holds some rows of the patch, moved down by y and across by x.
    Tensor<Weight, B> shifted_patches(Index top, Index rows, Index span) {
        constexpr Index places = block_height * block_width;
        Tensor<Weight> matrix = Access::make<Tensor<Weight>>(
            allocate<Cpu>(name, dtype_of<Weight>, {(rows + block_height - 1) * span, places}));
        Weight* const elements = matrix.data();
        std::memset(elements, 0, static_cast<std::size_t>(matrix.size()) * sizeof(Weight));
        const Index length = width_ * channels_;
        for (Index row = 0; row < rows; ++row) {
            for (Index i = 0; i < length; ++i) {
                const Weight value = static_cast<Weight>(weight((top + row) * length + i) - zero_point);
                for (Index place = 0; place < places; ++place)
                    elements[((row + place / block_width) * span + place % block_width * channels_ + i) * places +
                             place] = value;
            }
        }
        if constexpr (std::same_as<B, Cpu>)
            return matrix;
        else
            return to<B>(matrix);
    }

    /// The sum of each window times the weights.
    Sums products() {
        if constexpr (HasCorrelator<B>) {
            Correlation sums{{height_, width_}, shape_, 0, false, !Float<T>};
            // The matrix product multiplies the zeros beside each shifted patch too, and the host writes those patches.
            const double nanoseconds =
                (Float<T> ? 0.02 : 0.006) * static_cast<double>(width_ + block_width) / static_cast<double>(width_) +
                block_height * block_width / static_cast<double>(element_count(shape_));
            if (sums.pays(height_ * width_, nanoseconds))
                return products_by_transforms(sums);
        }
        return products_by_matrices();
    }

    Sums products_by_transforms(const Correlation& sums) {
        using Product = std::conditional_t<Float<T>, float, double>;
        const Source kernels = allocate<B>(name, DType::f32, {channels_, height_, width_});
        for (Index i = 0; i < height_ * width_ * channels_; ++i)
            reinterpret_cast<float*>(kernels.host_address())[i % channels_ * height_ * width_ + i / channels_] =
                static_cast<float>(weight(i) - zero_point);
        const auto planes = transpose(image_, {2, 0, 1});
        Source result = sums.node<B>(name, dtype_of<Product>, stored_as<float, B>(planes), kernels);
        result.layout = Layout(shape_);
        return type_erased(cast<Sum>(read_as<Product, B>(result)));
    }

    /// The image is copied into overlapping strips, one for each column of
    /// blocks, in which the pixels of a block are adjacent. So the left operand is a view whose rows overlap.
    Sums products_by_matrices() {
        const Index down = divide_up(shape_[0], block_height);
        const Index across = divide_up(shape_[1], block_width);
        // Whole words of bytes are multiplied where they lie.
        const Index strip_width = round_up(width_ + block_width - 1, Float<T> ? 1 : 4);
        const Index span = strip_width * channels_;
        const Source padded =
            as_source<B>(pad(image_, {{0, down * block_height - shape_[0]},
                                      {0, (across - 1) * block_width + strip_width - image_.shape()[1]},
                                      {0, 0}}));
        const Index rows = padded.shape()[0];
        const Source strips = make_copy_node(
            name, {padded.origin,
                   Layout({across, rows, span}, {block_width * channels_, padded.shape()[1] * channels_, 1}, 0),
                   padded.type});
        return sum_of_bands([&](Index top, Index band) {
            const Tensor<Weight, B> right = shifted_patches(top, band, span);
            const Erased<T, B> left = read_as<T, B>(
                {strips.origin,
                 Layout({across, down, right.shape()[0]}, {rows * span, block_height * span, 1}, top * span),
                 strips.type});
            const auto in_rows = [&](const auto& blocks) {
                const auto ordered = transpose(reshape(blocks, {across, down * block_height, block_width}), {1, 0, 2});
                return slice(reshape(ordered, {down * block_height, across * block_width}), range(0, shape_[0]),
                             range(0, shape_[1]));
            };
            if constexpr (Float<T>)
                return cast<Sum>(in_rows(matmul(left, right)));
            else
                return cast<Sum>(in_rows(matmul_integer(left, right)));
        });
    }

    Erased<T, B> image_;
    HostNumbers patch_;
    image::Match method_;
    Index height_;
    Index width_;
    Index channels_;
    Shape shape_;
};

} // namespace WEFT_ABI
} // namespace weft::detail

namespace weft::image {
inline namespace WEFT_ABI {

/// Scores each place of an (h, w) patch in an (H, W) image, as (H - h + 1, W - w + 1) floats, or none along an axis
/// where it does not fit. Both have one type and the same channels. The patch may be on any backend, and is read
/// eagerly. Throws ShapeError for an empty patch or other channels.
template <Expression E, Expression P>
[[nodiscard]] auto match_template(const E& image, const P& patch, const MatchOptions& options = {}) {
    using B = backend_t<E>;
    using T = std::conditional_t<std::same_as<detail::element_t<E>, std::uint8_t>, std::uint8_t, float>;
    static_assert(std::same_as<detail::element_t<E>, detail::element_t<P>>,
                  "weft: match_template takes an image and a patch of one type; wf::cast one of them");
    constexpr const char* name = "match_template";
    detail::check_image<detail::element_t<E>>(name, image.shape());
    detail::check_image<T>(name, patch.shape());
    const std::int64_t channels = detail::channel_count(name, image.shape());
    if (patch.size() == 0 || detail::channel_count(name, patch.shape()) != channels)
        detail::fail<ShapeError>(name, ": the patch must have a pixel and the channels of the image ", image.shape(),
                                 ", but its shape is ", patch.shape());
    if (options.method > Match::normalized_coefficient)
        detail::fail<ValueError>(name, ": there is no method ", static_cast<int>(options.method));
    const auto places = [&](std::size_t axis) {
        return detail::local::max<std::int64_t>(image.shape()[axis] - patch.shape()[axis] + 1, 0);
    };
    if (places(0) == 0 || places(1) == 0)
        return detail::read_as<float, B>(detail::allocate<B>(name, detail::DType::f32, {places(0), places(1)}));
    const auto pixels = [&] {
        if constexpr (std::same_as<T, detail::element_t<E>>)
            return detail::erased<B>(image);
        else
            return detail::erased<B>(cast<T>(image));
    };
    return detail::TemplateMatcher<T, B>(reshape(pixels(), {image.shape()[0], image.shape()[1], channels}), patch,
                                         options.method)
        .scores();
}

} // namespace WEFT_ABI
} // namespace weft::image
