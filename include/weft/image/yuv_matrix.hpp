#pragma once

// The arithmetic between RGB and YUV, in 12-bit fixed point.

#include <weft/core/config.hpp>
#include <weft/core/rounding.hpp>
#include <weft/expr/map/map.hpp>
#include <weft/image/channels.hpp>
#include <weft/image/color.hpp>
#include <weft/ops/arithmetic.hpp>
#include <weft/ops/bitwise.hpp>
#include <weft/ops/cast.hpp>
#include <weft/ops/selection.hpp>

#include <array>
#include <cstdint>
#include <tuple>

namespace weft::image {
inline namespace WEFT_ISA {

/// `limited` has luma from 16 to 235 and chroma from 16 to 240, and `full` has both from 0 to 255.
enum class ColorRange : std::uint8_t { limited, full };

struct YuvOptions {
    ColorStandard standard = ColorStandard::bt601;
    ColorRange range = ColorRange::limited;
    Rounding rounding = Rounding::half_up; ///< all but `toward_zero` round to the nearest, and a tie up
};

} // namespace WEFT_ISA
} // namespace weft::image

namespace weft::detail {
inline namespace WEFT_ABI {

/// `(bias + weights . (x - 128)) >> 12`.
struct ColorRow {
    std::array<int, 3> weights;
    int bias;
};

/// A weight is taken as `128 high + low`, with `low` from -64 to 63, so that the sums of both end within 16 bits.
template <bool High>
WEFT_INLINE int weight_part(int weight) {
    const int high = (weight + 64) >> 7;
    return High ? high : weight - 128 * high;
}

template <bool High, class V, class K>
WEFT_INLINE auto weigh_by_part(const V& x, const K& weight) {
    return x * derived_scalar(weight, static_cast<std::int16_t>(weight_part<High>(weight.value)));
}

/// A part of a bias, less 128 times the sum of the same parts of some weights.
template <bool High, class K, class... Ks>
WEFT_INLINE auto bias_part(const K& bias, const Ks&... weights) {
    return derived_scalar(bias, static_cast<std::int16_t>(weight_part<High>(bias.value) -
                                                          128 * (weight_part<High>(weights.value) + ...)));
}

template <class V>
WEFT_INLINE auto byte_of_parts(const V& high, const V& low) {
    return saturate_cast<std::uint8_t>((high + (low >> 7)) >> 5);
}

/// Computes a ColorRow of bytes, clamped to a byte.
struct WeighBytes {
    template <class K, class V>
    WEFT_INLINE auto operator()(const K& bias, const V& a, const K& ka, const V& b, const K& kb, const V& c,
                                const K& kc) const {
        return byte_of_parts(sum<true>(bias, a, ka, b, kb, c, kc), sum<false>(bias, a, ka, b, kb, c, kc));
    }

private:
    template <bool High, class K, class V>
    WEFT_INLINE static auto sum(const K& bias, const V& a, const K& ka, const V& b, const K& kb, const V& c,
                                const K& kc) {
        return weigh_by_part<High>(cast<std::int16_t>(a), ka) + weigh_by_part<High>(cast<std::int16_t>(b), kb) +
               weigh_by_part<High>(cast<std::int16_t>(c), kc) + bias_part<High>(bias, ka, kb, kc);
    }
};

/// Computes the three ColorRows from YUV, which share their luma's term. Luma below black counts as black, as in
/// OpenCV.
template <ChannelOrder order>
struct ColorsOfYuv {
    template <class V, class K>
    WEFT_INLINE auto operator()(const V& y, const V& u, const V& v, const K& black, const K& bias, const K& gain,
                                const K& red_v, const K& green_u, const K& green_v, const K& blue_u) const {
        const auto luma = maximum(cast<std::int16_t>(y), derived_scalar(black, static_cast<std::int16_t>(black.value)));
        const auto cb = cast<std::int16_t>(u) - 128;
        const auto cr = cast<std::int16_t>(v) - 128;
        const auto high = weigh_by_part<true>(luma, gain) + bias_part<true>(bias, gain);
        const auto low = weigh_by_part<false>(luma, gain) + bias_part<false>(bias, gain);
        const V red = byte_of_parts(high + weigh_by_part<true>(cr, red_v), low + weigh_by_part<false>(cr, red_v));
        const V green = byte_of_parts(high + weigh_by_part<true>(cb, green_u) + weigh_by_part<true>(cr, green_v),
                                      low + weigh_by_part<false>(cb, green_u) + weigh_by_part<false>(cr, green_v));
        const V blue = byte_of_parts(high + weigh_by_part<true>(cb, blue_u), low + weigh_by_part<false>(cb, blue_u));
        if constexpr (order == ChannelOrder::rgba)
            return std::tuple(red, green, blue, std::uint8_t{255});
        else if constexpr (order == ChannelOrder::bgr)
            return std::array{blue, green, red};
        else
            return std::array{red, green, blue};
    }
};

class YuvMatrix {
public:
    explicit YuvMatrix(const image::YuvOptions& options)
        : kr_(options.standard == image::ColorStandard::bt601 ? 0.299 : 0.2126),
          kb_(options.standard == image::ColorStandard::bt601 ? 0.114 : 0.0722),
          is_limited_(options.range == image::ColorRange::limited),
          half_(options.rounding == Rounding::toward_zero ? 0 : one / 2) {}

    [[nodiscard]] int black() const { return is_limited_ ? 16 : 0; }

    // These weigh R, G and B. Green takes what rounding leaves, so that greys have no chroma.

    [[nodiscard]] ColorRow y() const { return from_rgb(kr_ * luma_gain(), kb_ * luma_gain(), luma_gain(), black()); }
    [[nodiscard]] ColorRow u() const { return from_rgb(-kr_ / blue_gain(), (1 - kb_) / blue_gain(), 0, 128); }
    [[nodiscard]] ColorRow v() const { return from_rgb((1 - kr_) / red_gain(), -kb_ / red_gain(), 0, 128); }

    // These weigh Y, U and V.

    [[nodiscard]] ColorRow red() const { return from_yuv(0, red_gain()); }
    [[nodiscard]] ColorRow blue() const { return from_yuv(blue_gain(), 0); }
    [[nodiscard]] ColorRow green() const {
        return from_yuv(-blue_gain() * kb_ / (1 - kr_ - kb_), -red_gain() * kr_ / (1 - kr_ - kb_));
    }

private:
    static constexpr int one = 4096;

    static int fixed(double weight) { return static_cast<int>(weight * one + (weight < 0 ? -0.5 : 0.5)); }

    [[nodiscard]] double luma_gain() const { return is_limited_ ? 219.0 / 255 : 1; }
    [[nodiscard]] double red_gain() const { return 2 * (1 - kr_) * (is_limited_ ? 255.0 / 224 : 1); }
    [[nodiscard]] double blue_gain() const { return 2 * (1 - kb_) * (is_limited_ ? 255.0 / 224 : 1); }

    [[nodiscard]] ColorRow from_rgb(double r, double b, double total, int offset) const {
        return {{fixed(r), fixed(total) - fixed(r) - fixed(b), fixed(b)}, offset * one + 128 * fixed(total) + half_};
    }

    /// The gain of luma is rounded up, so that white stays white when the result is truncated.
    [[nodiscard]] ColorRow from_yuv(double u, double v) const {
        const int gain = is_limited_ ? 255 * one / 219 + 1 : one;
        return {{gain, fixed(u), fixed(v)}, (128 - black()) * gain + half_};
    }

    double kr_;
    double kb_;
    bool is_limited_;
    int half_;
};

template <class A, class B, class C>
auto weigh_colors(const char* operation, const ColorRow& row, const A& a, const B& b, const C& c) {
    return make_map<WeighBytes>(operation, row.bias, a, row.weights[0], b, row.weights[1], c, row.weights[2]);
}

/// The mean of two bytes, rounded up or down.
template <bool Up>
struct MeanOfBytes {
    template <class V>
    WEFT_INLINE auto operator()(const V& a, const V& b) const {
        if constexpr (Up)
            return (a | b) - ((a ^ b) >> 1);
        else
            return (a & b) + ((a ^ b) >> 1);
    }
};

} // namespace WEFT_ABI
} // namespace weft::detail
