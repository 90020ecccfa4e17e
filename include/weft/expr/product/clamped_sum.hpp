#pragma once

// Recognises the commonest epilogue of a GEMM or a convolution: a bias, a residual and a ReLU. A backend may compute it
// while the sums are in registers, without the compiled map.

#include <weft/core/config.hpp>
#include <weft/core/element.hpp>
#include <weft/expr/kernel/formula.hpp>

#include <cstddef>
#include <cstdint>

namespace weft::detail {
inline namespace WEFT_ABI {

/// A function that is `minimum(maximum(x, low), high)` has these as its member `bounds`.
struct Bounds {
    float low = -infinity_v<float>;
    float high = infinity_v<float>;

    bool operator==(const Bounds&) const = default;
};

/// Where the slope of a leaky ReLU comes from.
enum class Leak : std::uint8_t { none, scalar, input };

/// A formula that adds its `float` inputs, up to three, and clamps the result or takes a leaky ReLU of it.
struct ClampedSum {
    std::size_t terms = 0; ///< 0 for any other formula
    std::size_t last = 0;  ///< of three terms, the one that is added to the sum of the others
    Bounds bounds;
    Leak leak = Leak::none; ///< an input with slopes follows the terms
    float slope = 0;

    [[nodiscard]] constexpr bool is_plain_sum() const { return terms != 0 && bounds == Bounds{} && leak == Leak::none; }
};

template <class Formula>
inline constexpr ClampedSum clamped_sum_v{};

template <>
inline constexpr ClampedSum clamped_sum_v<Input<float>>{1, 0, {}};

template <class F, class A>
    requires requires { F::bounds; } && (clamped_sum_v<A>.is_plain_sum())
inline constexpr ClampedSum clamped_sum_v<Call<F, A>>{A::inputs, clamped_sum_v<A>.last, F::bounds};

template <class F, class A, class B>
    requires requires { F::is_sum; } &&
             (clamped_sum_v<A>.is_plain_sum() && clamped_sum_v<B>.is_plain_sum() && A::inputs + B::inputs <= 3)
inline constexpr ClampedSum clamped_sum_v<Call<F, A, B>>{A::inputs + B::inputs, A::inputs == 2 ? 2 : 0, {}};

} // namespace WEFT_ABI
} // namespace weft::detail
