#pragma once

// What resizing, warping and pyramids share.

#include <weft/core/border.hpp>
#include <weft/core/config.hpp>
#include <weft/core/plan_cache.hpp>
#include <weft/core/rounding.hpp>
#include <weft/expr/image/resampling.hpp>
#include <weft/image/pixel.hpp>
#include <weft/image/rounding.hpp>
#include <weft/ops/arithmetic.hpp>
#include <weft/ops/cast.hpp>
#include <weft/ops/comparison.hpp>
#include <weft/ops/round_by_rule.hpp>

#include <cstdint>
#include <limits>
#include <memory>
#include <type_traits>
#include <utility>

namespace weft::image {
inline namespace WEFT_ISA {

/// How an image is sampled between its pixels.
enum class Interpolation : std::uint8_t {
    nearest,
    bilinear,
    bicubic, ///< Keys' kernel with A = -0.75; for `resize` only
    area     ///< the mean of what a pixel covers; for `resize` only
};

} // namespace WEFT_ISA
} // namespace weft::image

namespace weft::detail {
inline namespace WEFT_ABI {

/// Positions, and offsets within a row, are 32-bit.
WEFT_PLANNING inline void check_image_sides(const char* operation, const Shape& shape) {
    constexpr Index limit = Index{1} << 27U;
    check_shape(operation, shape);
    if (shape[0] > limit || shape[1] > limit || shape[1] * (shape.size() == 3 ? shape[2] : 1) > limit)
        fail<ShapeError>(operation, ": an image may have ", limit,
                         " rows, and as many elements in each, but the shape is ", shape);
}

/// The shape of an image with another height and width. The size may also repeat the image's channels.
WEFT_PLANNING inline Shape with_size(const char* operation, const Shape& image, const Shape& size) {
    if (size.size() != 2 && (size.size() != 3 || image.size() != 3 || size[2] != image[2]))
        fail<ShapeError>(operation, ": the size must be {height, width}, not ", size);
    Shape shape = image;
    shape[0] = size[0];
    shape[1] = size[1];
    check_image_sides(operation, image);
    check_image_sides(operation, shape);
    if ((image[0] == 0 || image[1] == 0) && element_count(shape) != 0)
        fail<ShapeError>(operation, ": an image of shape ", image, " has no pixels to fill the size ", size);
    return shape;
}

/// The same for a size that the caller chose, which is a mistake if it leaves nothing of an image.
inline Shape with_chosen_size(const char* operation, const Shape& image, const Shape& size) {
    const Shape shape = with_size(operation, image, size);
    if (element_count(shape) == 0 && element_count(image) != 0)
        fail<ShapeError>(operation, ": the size must be at least 1 x 1, not ", size);
    return shape;
}

inline BorderRule filling_border(const char* operation, const Border& border) {
    if (border == Border::valid)
        fail<ValueError>(operation, ": the result has a given size, so the border cannot be Border::valid");
    return static_cast<BorderRule>(border);
}

/// Resampling with any weights and number of taps, in floating point.
template <class T>
struct FloatResampling {
    using Pixel = T;
    using Weight = std::conditional_t<Float<T>, arithmetic_t<T>, float>;
    using RowSum = Weight;
    using Kept = Weight;
    static constexpr ResamplingMethod method = ResamplingMethod::weighted;
    static constexpr int taps = 0;

    Rounding rounding;
    float slack = 0; ///< that of `snap_to_whole`

    template <class V>
    WEFT_INLINE static V keep(const V& row_sum) {
        return row_sum;
    }

    template <class V>
    WEFT_INLINE static V term(const V& weight, const V& kept) {
        return weigh<T>(weight, kept);
    }

    template <class V>
    [[nodiscard]] WEFT_INLINE auto finish(const V& sum) const {
        const V snapped = snap_to_whole(sum, slack);
        if constexpr (Float<T>)
            return convert<T>(snapped);
        else
            return saturate_cast<T>(nearby_int(snapped, static_cast<int>(rounding)));
    }
};

/// Builds the table of one axis, a run of adjacent taps at a time.
class AxisTapsBuilder {
public:
    AxisTapsBuilder(Index inputs, Index outputs, Index count, BorderMode mode)
        : inputs_(inputs), mode_(mode), table_{count, List<Index>(static_cast<std::size_t>(outputs)),
                                               List<AxisTap>(static_cast<std::size_t>(outputs * count))} {}

    /// Begins the taps of the next position.
    void start(Index first) {
        table_.starts.push_back(first);
        next_ = first;
    }

    void add(float weight) { add(next_++, weight); }

    void add(Index position, float weight) {
        if (position < 0 || position >= inputs_)
            position = mode_ == BorderMode::constant ? AxisTap::outside : resolve_border(mode_, position, inputs_);
        table_.taps.push_back({static_cast<std::int32_t>(position), weight});
    }

    [[nodiscard]] AxisTaps take() { return std::move(table_); }

private:
    Index inputs_;
    BorderMode mode_;
    AxisTaps table_;
    Index next_ = 0;
};

/// All that the taps of an axis depend on, so that recent tables can be used again.
struct AxisRule {
    AxisTaps (*build)(const AxisRule&) = nullptr;
    Index inputs = 0;
    Index outputs = 0;
    BorderMode mode = BorderMode::replicate;
    float unit = 1;    ///< of the binomial weights
    Index variant = 0; ///< whatever else `build` needs to know
    Index images = 1;  ///< how many lie one after another along the axis
    Index corner = 0;  ///< where each begins among its `outer` positions; the rest are the constant
    Index outer = outputs;

    bool operator==(const AxisRule&) const = default;
};

/// The taps of one image as those of all the rule's images in their places.
inline AxisTaps placed_taps(AxisTaps taps, const AxisRule& rule) {
    if (rule.images == 1 && rule.outer == taps.extent())
        return taps;
    AxisTaps all{taps.count, List<Index>(static_cast<std::size_t>(rule.images * rule.outer)),
                 List<AxisTap>(static_cast<std::size_t>(rule.images * rule.outer * taps.count))};
    for (Index first = 0; first < rule.images * rule.inputs; first += rule.inputs) {
        for (Index position = -rule.corner; position < rule.outer - rule.corner; ++position) {
            const bool is_inside = position >= 0 && position < taps.extent();
            all.starts.push_back(is_inside ? first + taps.starts[static_cast<std::size_t>(position)] : 0);
            for (Index k = 0; k < taps.count; ++k) {
                AxisTap tap = is_inside ? taps.of(position)[k] : AxisTap{AxisTap::bar, 0};
                tap.position += tap.position < 0 ? 0 : static_cast<std::int32_t>(first);
                all.taps.push_back(tap);
            }
        }
    }
    return all;
}

/// A rule without `build` has no taps.
WEFT_PLANNING inline std::shared_ptr<const AxisTaps> taps_of(const AxisRule& rule) {
    return PlanCache<AxisRule>::of_host().get<AxisTaps>(rule, [&] {
        AxisTaps taps = rule.build == nullptr ? AxisTaps{0, {}, {}} : placed_taps(rule.build(rule), rule);
        for (const AxisTap& tap : taps.taps)
            taps.gives_constant = taps.gives_constant || tap.position < 0;
        const Index bytes = taps.extent() * (Index{sizeof(Index)} + taps.count * Index{sizeof(AxisTap)});
        return PlanCache<AxisRule>::Entry{make_recycled<const AxisTaps>(std::move(taps)), bytes};
    });
}

/// `axis_rule(axis)` gives the rule of each axis for a result of this shape.
template <class B, class R, class MakeRule>
Leaf<typename R::Pixel, B, true> resample(const char* operation, const R& recipe, const Source& input,
                                          const Shape& shape, const BorderRule& border, const MakeRule& axis_rule) {
    const ElementBytes constant = border_element(operation, border, input.type);
    const auto table = [&](std::size_t axis) {
        return taps_of(element_count(shape) == 0 ? AxisRule{} : axis_rule(axis));
    };
    return make_resampling<B>(operation, recipe, {table(0), table(1), border.mode == BorderMode::constant, constant},
                              input, shape);
}

} // namespace WEFT_ABI
} // namespace weft::detail
