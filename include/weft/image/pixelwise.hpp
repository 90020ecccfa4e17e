#pragma once

// Arithmetic on pixels that scales, shifts or rounds. The operands broadcast together.

#include <weft/core/concepts.hpp>
#include <weft/core/config.hpp>
#include <weft/core/local.hpp>
#include <weft/core/rounding.hpp>
#include <weft/expr/map/map.hpp>
#include <weft/image/pixel.hpp>
#include <weft/image/rounding.hpp>
#include <weft/ops/arithmetic.hpp>
#include <weft/ops/bitwise.hpp>
#include <weft/ops/cast.hpp>
#include <weft/ops/comparison.hpp>
#include <weft/ops/round_by_rule.hpp>
#include <weft/ops/saturating.hpp>
#include <weft/ops/selection.hpp>

#include <cmath>
#include <concepts>
#include <cstdint>
#include <type_traits>

namespace weft::image {
inline namespace WEFT_ISA {

/// What becomes of a result that its integer type cannot hold.
enum class Overflow : std::uint8_t { saturate, wrap };

struct AccumulateOptions {
    Rounding rounding = Rounding::half_even;
};

struct MultiplyOptions {
    Overflow overflow = Overflow::saturate;
    Rounding rounding = Rounding::half_even;
};

struct DepthOptions {
    int shift = 0;                           ///< from 0 to 7, between integers
    Overflow overflow = Overflow::saturate;  ///< between integers
    Rounding rounding = Rounding::half_even; ///< from floats
};

} // namespace WEFT_ISA
} // namespace weft::image

namespace weft::detail {
inline namespace WEFT_ABI {

template <class T, class V, class K>
WEFT_INLINE auto narrow_by_rule(const V& value, const K& wraps) {
    return choose<T>(wraps, cast<T>(value), saturate_cast<T>(value));
}

template <class T>
struct WeighFrames {
    template <class A, class X, class W, class K>
    WEFT_INLINE auto operator()(const A& total, const X& x, const W& keep, const W& alpha, const K& rule) const {
        using F = common_float_t<A, X>;
        const auto before = convert<F>(total);
        auto mixed = before * keep + convert<F>(x) * alpha;
        if constexpr (Float<T>) {
            return convert<T>(mixed);
        } else {
            // The two products may add up to just under a whole number, so truncation takes one step from the total.
            const auto truncates = derived_scalar(rule, static_cast<Rounding>(rule.value) == Rounding::toward_zero);
            if (may_be_set(truncates)) {
                const auto step = snap_to_whole((convert<F>(x) - before) * alpha, epsilon_v<F>);
                mixed = choose<F>(truncates, before + step, mixed);
            }
            return convert<T>(RoundByRule{}(mixed, rule));
        }
    }
};

template <class T>
struct AddSquare {
    template <class A, class X, class K>
    WEFT_INLINE auto operator()(const A& total, const X& x, const K& shift) const {
        if constexpr (Float<T>) {
            const auto value = convert<arithmetic_t<T>>(x);
            return convert<T>(total + value * value * derived_scalar(shift, 1.0 / (1 << shift.value)));
        } else {
            using Wide = std::conditional_t<sizeof(T) <= 2 && sizeof(element_t<X>) == 1, std::int32_t, std::int64_t>;
            return saturate_cast<T>(add_sat(cast<Wide>(total), cast<Wide>(x) * cast<Wide>(x) >> shift));
        }
    }
};

/// For floats, and for bytes, whose product a float holds exactly.
template <class T>
struct ScaleProductAsFloat {
    template <class A, class B, class S, class E, class K, class W>
    WEFT_INLINE auto operator()(const A& a, const B& b, const S& scale, const E& slack, const K& rule,
                                const W& wraps) const {
        using F = common_float_t<A, B, Probe<T>>;
        const auto product = convert<F>(a) * convert<F>(b) * scale;
        if constexpr (Float<T>)
            return convert<T>(product);
        else
            return narrow_by_rule<T>(cast<std::int32_t>(RoundByRule{}(snap_to_whole(product, slack), rule)), wraps);
    }
};

/// The product of 16-bit integers, times `factor`, over `2^shift`.
template <class T>
struct ScaleProductAsFixed {
    template <class A, class B, class M, class K, class W>
    WEFT_INLINE auto operator()(const A& a, const B& b, const M& factor, const K& shift, const K& rule,
                                const W& wraps) const {
        using U = std::uint64_t;
        const U unit = U{1} << shift.value;
        const RoundingBias by_rule(static_cast<Rounding>(rule.value), unit);
        const auto x = cast<std::int32_t>(a);
        const auto y = cast<std::int32_t>(b);
        const auto is_negative = (x ^ y) < 0;
        const auto scaled = primitive<Op::multiply_halves, U>(cast<std::uint32_t>(abs(x) * abs(y)), factor);
        const auto whole = scaled >> shift;
        const auto bias =
            choose<U>(is_negative, derived_scalar(rule, by_rule.negative), derived_scalar(rule, by_rule.positive)) +
            (whole & derived_scalar(rule, by_rule.if_odd));
        const auto size = cast<std::int64_t>(whole + (((scaled & derived_scalar(shift, unit - 1)) + bias) >> shift));
        return narrow_by_rule<T>(where(is_negative, -size, size), wraps);
    }
};

template <class T>
struct ShiftDepth {
    template <class V, class K, class W>
    WEFT_INLINE auto operator()(const V& x, const K& shift, const W& wraps) const {
        if constexpr (sizeof(T) > sizeof(element_t<V>))
            return narrow_by_rule<T>(cast<signed_t<sizeof(T)>>(x) << shift, wraps);
        else
            return narrow_by_rule<T>(x >> shift, wraps);
    }
};

} // namespace WEFT_ABI
} // namespace weft::detail

namespace weft::image {
inline namespace WEFT_ABI {

/// `(1 - alpha) * total + alpha * image` in the type of `total`, to be assigned to it. Integers are computed as
/// `float`, rounded and clamped, so only a float total converges under a small `alpha`. Throws ValueError unless
/// `alpha` is from 0 to 1.
template <Expression A, Expression E>
[[nodiscard]] auto accumulate_weighted(const A& total, const E& image, double alpha,
                                       const AccumulateOptions& options = {}) {
    using T = detail::canonical_t<detail::element_t<A>>;
    using F = detail::common_float_t<detail::Probe<T>, detail::Probe<detail::canonical_t<detail::element_t<E>>>>;
    if (!(alpha >= 0 && alpha <= 1)) // NOLINT(readability-simplify-boolean-expr): NaN fails too
        detail::fail<ValueError>("accumulate_weighted: alpha must be from 0 to 1, but it is ", alpha);
    return detail::make_map<detail::WeighFrames<T>>("accumulate_weighted", total, image, 1 - static_cast<F>(alpha),
                                                    static_cast<F>(alpha), static_cast<int>(options.rounding));
}

/// `total + (image * image >> shift)` in the type of `total`, which saturates. A float total divides by `2^shift`.
/// Throws ValueError unless the shift is from 0 to 15.
template <Expression A, Expression E>
[[nodiscard]] auto accumulate_squared(const A& total, const E& image, int shift = 0) {
    using T = detail::canonical_t<detail::element_t<A>>;
    detail::check_pixel_type<detail::element_t<E>>();
    static_assert(detail::Float<T> || !detail::Float<detail::element_t<E>>, "weft: a float image needs a float total");
    if (shift < 0 || shift > 15)
        detail::fail<ValueError>("accumulate_squared: the shift must be from 0 to 15, but it is ", shift);
    return detail::make_map<detail::AddSquare<T>>("accumulate_squared", total, image, shift);
}

/// `a * b * scale` as `T`, or by default in the promoted type. The product is exact before it is scaled and rounded.
/// For an integer result, throws ValueError unless the scale is from 0 to 32768.
template <class T = void, Expression A, Expression B>
[[nodiscard]] auto multiply_scaled(const A& a, const B& b, double scale = 1, const MultiplyOptions& options = {}) {
    using X = detail::canonical_t<detail::element_t<A>>;
    using Y = detail::canonical_t<detail::element_t<B>>;
    using Result = detail::canonical_t<
        std::conditional_t<std::is_void_v<T>, detail::common_t<detail::Probe<X>, detail::Probe<Y>>, T>>;
    detail::check_pixel_type<X>();
    detail::check_pixel_type<Y>();
    if (!detail::Float<Result> && !(scale >= 0 && scale <= 32768)) // NOLINT(readability-simplify-boolean-expr)
        detail::fail<ValueError>("multiply_scaled: the scale must be from 0 to 32768, but it is ", scale);
    const int rule = static_cast<int>(options.rounding);
    const bool wraps = options.overflow == Overflow::wrap;
    if constexpr (detail::Float<Result> || detail::Float<X> || detail::Float<Y> || sizeof(X) + sizeof(Y) == 2) {
        using F = detail::common_float_t<detail::Probe<X>, detail::Probe<Y>, detail::Probe<Result>>;
        const float slack = detail::truncation_slack<F>(options.rounding, detail::is_power_of_two(scale) ? 0 : 2);
        return detail::make_map<detail::ScaleProductAsFloat<Result>>("multiply_scaled", a, b, scale, slack, rule,
                                                                     wraps);
    } else {
        // Rounding the factor up keeps the multiples of 255 whole under a scale of 1 / 255.
        int shift = 16;
        while (shift < 63 && detail::local::ceil(detail::local::ldexp(scale, shift + 1)) < 0x1p32)
            ++shift;
        const std::uint32_t factor =
            static_cast<std::uint32_t>(detail::local::ceil(detail::local::ldexp(scale, shift)));
        return detail::make_map<detail::ScaleProductAsFixed<Result>>("multiply_scaled", a, b, factor, shift, rule,
                                                                     wraps);
    }
}

/// Converts to `T`. An integer is shifted left on its way to a wider one, and otherwise right. A float is rounded and
/// clamped. Throws ValueError for a shift that is not from 0 to 7, or is not between integers.
template <detail::Element T, Expression E>
[[nodiscard]] auto convert_depth(const E& image, const DepthOptions& options = {}) {
    detail::require_real<detail::element_t<E>>();
    constexpr bool shifts = detail::Integer<T> && detail::Integer<detail::element_t<E>>;
    if (options.shift < 0 || options.shift > (shifts ? 7 : 0))
        detail::fail<ValueError>("convert_depth: the shift must be ",
                                 shifts ? "from 0 to 7" : "0 unless both are integers", ", but it is ", options.shift);
    if constexpr (shifts)
        return detail::make_map<detail::ShiftDepth<detail::canonical_t<T>>>("convert_depth", image, options.shift,
                                                                            options.overflow == Overflow::wrap);
    else if constexpr (detail::Integer<T> && detail::Float<detail::element_t<E>>)
        return cast<T>(
            detail::make_map<detail::RoundByRule>("convert_depth", image, static_cast<int>(options.rounding)));
    else
        return cast<T>(image);
}

} // namespace WEFT_ABI
} // namespace weft::image
