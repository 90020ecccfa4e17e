#pragma once

// The length and the direction of gradients.

#include <weft/core/concepts.hpp>
#include <weft/core/config.hpp>
#include <weft/expr/map/map.hpp>
#include <weft/image/pixel.hpp>
#include <weft/ops/arithmetic.hpp>
#include <weft/ops/bitwise.hpp>
#include <weft/ops/cast.hpp>
#include <weft/ops/comparison.hpp>
#include <weft/ops/saturating.hpp>
#include <weft/ops/selection.hpp>

#include <concepts>
#include <cstdint>

namespace weft::image {
inline namespace WEFT_ISA {

struct MagnitudeOptions {
    Norm norm = Norm::l2;
};

/// Whether opposite directions are told apart (ACL's SIGNED) or not (UNSIGNED).
enum class PhaseRange : std::uint8_t { full_turn, half_turn };

struct PhaseOptions {
    PhaseRange range = PhaseRange::full_turn;
};

} // namespace WEFT_ISA
} // namespace weft::image

namespace weft::detail {
inline namespace WEFT_ABI {

template <class X, class Y>
concept ShortGradients = assignable(dtype_of<common_t<X, Y>>, DType::i16);

struct PolarLength {
    template <class X, class Y, class K>
    WEFT_INLINE auto operator()(const X& gx, const Y& gy, const K& is_l1) const {
        if constexpr (ShortGradients<X, Y>) {
            const auto x = abs(cast<std::int32_t>(gx));
            const auto y = abs(cast<std::int32_t>(gy));
            // A longer one saturates anyway. The float root is then corrected, so that no device's error shows.
            const auto square = cast<std::int32_t>(minimum(cast<std::uint32_t>(x * x + y * y), 1U << 30U));
            const auto root = X::domain::template convert<std::int32_t>(primitive<Op::sqrt, float>(square));
            const auto nearest = where(root * root + root < square, root + 1, root);
            return saturate_cast<std::int16_t>(choose<std::int32_t>(is_l1, x + y, nearest));
        } else {
            using F = common_float_t<X, Y>;
            const auto x = abs(convert<F>(gx));
            const auto y = abs(convert<F>(gy));
            return choose<F>(is_l1, x + y, primitive<Op::sqrt, F>(x * x + y * y));
        }
    }
};

struct PolarAngle {
    template <class X, class Y, class K>
    WEFT_INLINE auto operator()(const X& gx, const Y& gy, const K& is_half) const {
        if constexpr (ShortGradients<X, Y>) {
            const auto x = cast<std::int32_t>(gx);
            const auto y = cast<std::int32_t>(gy);
            const auto eighths = upper_angle(x, y);
            const auto turned = where(y < 0, derived_scalar(is_half, is_half.value ? 4 : 8) - eighths, eighths);
            return cast<std::uint8_t>(
                X::domain::template convert<std::int32_t>(turned * derived_scalar(is_half, is_half.value ? 45 : 32) +
                                                          derived_scalar(is_half, is_half.value ? 0.0F : 0.5F)));
        } else {
            using F = common_float_t<X, Y>;
            constexpr double pi = 3.14159265358979323846;
            // Adding 0 makes a negative zero count as positive.
            const auto angle = primitive<Op::atan2, F>(convert<F>(gy) + 0, convert<F>(gx) + 0);
            return where(angle < 0, angle + derived_scalar(is_half, is_half.value ? pi : 2 * pi), angle);
        }
    }

private:
    /// The angle of `(x, |y|)` in eighths of a turn, within 0.001 degree and exact where it is whole. An integer
    /// quotient and a polynomial give the same bits on every backend, which `atan2` would not.
    template <class V>
    WEFT_INLINE static auto upper_angle(const V& x, const V& y) {
        const auto shorter = cast<std::uint32_t>(minimum(abs(x), abs(y)));
        const auto longer = cast<std::uint32_t>(maximum(abs(x), abs(y)));
        const auto t = cast<float>(cast<std::int32_t>((shorter << 16) / longer)) * 0x1p-16F;
        const auto s = t * t;
        const auto bend = (((0.015033438F * s - 0.052327282F) * s + 0.096241546F) * s - 0.15031867F) * s + 0.27321138F;
        const auto octant = t + t * (1 - s) * bend;
        const auto quadrant = where(abs(y) > abs(x), 2 - octant, octant);
        return where(x < 0, 4 - quadrant, quadrant);
    }
};

} // namespace WEFT_ABI
} // namespace weft::detail

namespace weft::image {
inline namespace WEFT_ABI {

/// The length of each gradient. `int16` and bytes give `int16`, rounded and saturated, and other types a float.
template <Expression X, Expression Y>
[[nodiscard]] auto magnitude(const X& gx, const Y& gy, const MagnitudeOptions& options = {}) {
    return detail::make_map<detail::PolarLength>("magnitude", gx, gy, options.norm == Norm::l1);
}

/// The direction of each gradient, from the x axis toward the y axis. `int16` and bytes give `uint8`: the nearest 256th
/// of a full turn, or the whole degrees of a half turn, up to 180. Other types give radians.
template <Expression X, Expression Y>
[[nodiscard]] auto phase(const X& gx, const Y& gy, const PhaseOptions& options = {}) {
    return detail::make_map<detail::PolarAngle>("phase", gx, gy, options.range == PhaseRange::half_turn);
}

} // namespace WEFT_ABI
} // namespace weft::image
