#pragma once

// The elementary functions, on one register.
//
// They are weft's own because xsimd's miss C's special values, lose the ends of the range, and divide by estimates on
// AArch64. One implementation also gives one error bound for every version and instruction set.

#include <weft/core/config.hpp>
#include <weft/cpu/simd/math/exponential.hpp>
#include <weft/cpu/simd/math/hyperbolic.hpp>
#include <weft/cpu/simd/math/power.hpp>
#include <weft/cpu/simd/math/tools.hpp>
#include <weft/cpu/simd/math/trigonometric.hpp>
#include <weft/expr/kernel/value.hpp>

namespace weft::detail {
inline namespace WEFT_ABI {
namespace simd::math {

template <Op op, class V, class... Rest>
WEFT_INLINE V inlined(V x, Rest... rest) {
    // clang-format off
    if constexpr (op == Op::exp) return exp(x);
    else if constexpr (op == Op::exp2) return exp2(x);
    else if constexpr (op == Op::expm1) return expm1(x);
    else if constexpr (op == Op::log || op == Op::log2 || op == Op::log10) return log<op>(x);
    else if constexpr (op == Op::log1p) return log1p(x);
    else if constexpr (op == Op::cbrt) return cbrt(x);
    else if constexpr (op == Op::sin || op == Op::cos || op == Op::tan) return of_angle<op>(x);
    else if constexpr (op == Op::asin) return asin(x);
    else if constexpr (op == Op::acos) return acos(x);
    else if constexpr (op == Op::atan) return atan(x);
    else if constexpr (op == Op::sinh) return sinh(x);
    else if constexpr (op == Op::cosh) return cosh(x);
    else if constexpr (op == Op::tanh) return tanh(x);
    else if constexpr (op == Op::asinh) return asinh(x);
    else if constexpr (op == Op::acosh) return acosh(x);
    else if constexpr (op == Op::atanh) return atanh(x);
    else if constexpr (op == Op::erf) return erf(x);
    else if constexpr (op == Op::erfc) return erfc(x);
    else if constexpr (op == Op::atan2) return atan2(x, rest...);
    else if constexpr (op == Op::hypot) return hypot(x, rest...);
    else if constexpr (op == Op::pow) return pow(x, rest...);
    else return pow_all(x, rest...);
    // clang-format on
}

template <Op op, class V, class... Rest>
[[gnu::const, gnu::noinline]] V called(V x, Rest... rest) noexcept {
    return inlined<op>(x, rest...);
}

/// The common functions of floats are compiled into each loop, and the rest once for each file.
template <Op op, class V, class... Rest>
WEFT_INLINE V evaluate(V x, Rest... rest) {
    constexpr bool is_common =
        op == Op::exp || op == Op::log || op == Op::tanh || op == Op::sin || op == Op::cos || op == Op::erf;
    if constexpr ((is_common && is_single<V>) || op == Op::pow || op == Op::pow_all)
        return opaque(unfused(inlined<op>(x, rest...)));
    else
        return called<op>(x, rest...);
}

} // namespace simd::math
} // namespace WEFT_ABI
} // namespace weft::detail
