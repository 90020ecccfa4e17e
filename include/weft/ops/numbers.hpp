#pragma once

// Primitives on the run-time scalars of a lambda. The host computes them, and the result is again a scalar, which takes
// the type of the value that it meets: `x / sqrt(n)` is `float` for a `float` x, even where n is a `double`.

#include <weft/core/config.hpp>
#include <weft/core/element.hpp>
#include <weft/core/local.hpp>
#include <weft/core/opaque.hpp>
#include <weft/expr/kernel/primitive.hpp>
#include <weft/expr/kernel/value.hpp>
#include <weft/expr/map/map.hpp>

#include <cmath>
#include <concepts>
#include <cstdint>
#include <type_traits>
#include <utility>

namespace weft::detail {
inline namespace WEFT_ABI {

template <Op op, Float T>
WEFT_INLINE T compute_scalar(T a, T b = 0, T c = 0) {
    // clang-format off
    if constexpr (op == Op::add) return opaque(a + b);
    else if constexpr (op == Op::subtract) return opaque(a - b);
    else if constexpr (op == Op::multiply) return unfused(a * b);
    else if constexpr (op == Op::divide) return rounded_quotient(a, b);
    else if constexpr (op == Op::modulo) return local::fmod(a, b);
    else if constexpr (op == Op::negate) return -a;
    else if constexpr (op == Op::abs) return local::fabs(a);
    else if constexpr (op == Op::minimum) return b < a || local::isnan(b) ? b : a;
    else if constexpr (op == Op::maximum) return b > a || local::isnan(b) ? b : a;
    else if constexpr (op == Op::sqrt) return local::sqrt(a);
    else if constexpr (op == Op::fma || op == Op::quick_fma) return std::fma(a, b, c);
    else if constexpr (op == Op::floor) return local::floor(a);
    else if constexpr (op == Op::round_even) return local::nearbyint(a);
    else if constexpr (op == Op::exp) return std::exp(a);
    else if constexpr (op == Op::exp2) return std::exp2(a);
    else if constexpr (op == Op::expm1) return std::expm1(a);
    else if constexpr (op == Op::log) return std::log(a);
    else if constexpr (op == Op::log2) return std::log2(a);
    else if constexpr (op == Op::log10) return std::log10(a);
    else if constexpr (op == Op::log1p) return std::log1p(a);
    else if constexpr (op == Op::cbrt) return std::cbrt(a);
    else if constexpr (op == Op::sin) return std::sin(a);
    else if constexpr (op == Op::cos) return std::cos(a);
    else if constexpr (op == Op::tan) return std::tan(a);
    else if constexpr (op == Op::asin) return std::asin(a);
    else if constexpr (op == Op::acos) return std::acos(a);
    else if constexpr (op == Op::atan) return std::atan(a);
    else if constexpr (op == Op::sinh) return std::sinh(a);
    else if constexpr (op == Op::cosh) return std::cosh(a);
    else if constexpr (op == Op::tanh) return std::tanh(a);
    else if constexpr (op == Op::asinh) return std::asinh(a);
    else if constexpr (op == Op::acosh) return std::acosh(a);
    else if constexpr (op == Op::atanh) return std::atanh(a);
    else if constexpr (op == Op::erf) return std::erf(a);
    else if constexpr (op == Op::erfc) return std::erfc(a);
    else if constexpr (op == Op::atan2) return std::atan2(a, b);
    else if constexpr (op == Op::hypot) return std::hypot(a, b);
    else if constexpr (op == Op::pow || op == Op::pow_all) return std::pow(a, b);
    else static_assert(always_false<T>);
    // clang-format on
}

template <Op op, std::integral T>
WEFT_INLINE T compute_scalar(T a, T b = 0) {
    const std::uint64_t x = number_as<std::uint64_t>(a);
    const std::uint64_t y = number_as<std::uint64_t>(b);
    const bool negative = std::is_signed_v<T> && (x >> 63U) != 0;
    const bool by_minus_one = std::is_signed_v<T> && y + 1 == 0;
    const bool shifts_out = y >= 8 * sizeof(T);
    // clang-format off
    if constexpr (op == Op::add) return static_cast<T>(x + y);
    else if constexpr (op == Op::subtract) return static_cast<T>(x - y);
    else if constexpr (op == Op::multiply) return static_cast<T>(x * y);
    else if constexpr (op == Op::divide) return by_minus_one ? static_cast<T>(-x) : static_cast<T>(b == 0 ? 0 : a / b);
    else if constexpr (op == Op::modulo) return static_cast<T>(b == 0 || by_minus_one ? 0 : a % b);
    else if constexpr (op == Op::negate) return static_cast<T>(-x);
    else if constexpr (op == Op::abs) return static_cast<T>(negative ? -x : x);
    else if constexpr (op == Op::minimum) return b < a ? b : a;
    else if constexpr (op == Op::maximum) return b > a ? b : a;
    else if constexpr (op == Op::bit_and) return static_cast<T>(x & y);
    else if constexpr (op == Op::bit_or) return static_cast<T>(x | y);
    else if constexpr (op == Op::bit_xor) return static_cast<T>(x ^ y);
    else if constexpr (op == Op::bit_not) return static_cast<T>(std::same_as<T, bool> ? x ^ 1U : ~x);
    else if constexpr (op == Op::shift_left_all) return static_cast<T>(shifts_out ? 0 : x << y);
    else if constexpr (op == Op::shift_right_all) return shifts_out ? static_cast<T>(-negative) : static_cast<T>(a >> y);
    else static_assert(always_false<T>);
    // clang-format on
}

struct HostDomain;

/// One element on the host. With it, a function that is written for values also serves numbers.
template <class T>
struct HostValue : ValueBase<HostValue<T>, T, HostDomain> {
    using HostValue::ValueBase::operator=;

    T value{};
};

struct HostDomain {
    template <class T>
    static HostValue<T> literal(T value) {
        return {{}, value};
    }

    template <class T>
    static HostValue<T> argument(T value, int /*slot*/) {
        return {{}, value};
    }

    template <Op op, class T, class... Rest>
    static HostValue<result_t<op, last_t<T, Rest...>>> apply(const HostValue<T>& a, const HostValue<Rest>&... rest) {
        if constexpr (op == Op::select)
            return [&](const auto& chosen, const auto& other) { return a.value ? chosen : other; }(rest...);
        else if constexpr (is_comparison(op))
            return {{},
                    ((op == Op::less    ? a.value < rest.value
                      : op == Op::equal ? a.value == rest.value
                                        : a.value <= rest.value) &&
                     ...)};
        else
            return {{}, compute_scalar<op>(a.value, rest.value...)};
    }

    template <class T, class From>
    static HostValue<T> convert(const HostValue<From>& a) {
        return {{}, number_as<T>(a.value)};
    }

    template <class T, class From>
    static HostValue<T> reinterpret(const HostValue<From>& a) {
        return {{}, local::bit_cast<T>(a.value)};
    }

    template <class T>
    static HostValue<std::complex<T>> pair(const HostValue<T>& real, const HostValue<T>& imaginary) {
        return {{}, {real.value, imaginary.value}};
    }

    template <int Which, class T>
    static HostValue<T> part(const HostValue<std::complex<T>>& a) {
        return {{}, Which == 0 ? a.value.real() : a.value.imag()};
    }

    static bool any(const HostValue<bool>& truth) { return truth.value; }
};

/// It stays a call without side effects, which the optimiser moves out of the loop whole.
template <class F, class... Ts>
[[gnu::const, gnu::noinline]] auto compute_on_host(Ts... numbers) noexcept {
    return F{}(ScalarValue<Ts, HostDomain>{{}, numbers}...).value;
}

template <Op op, class T>
struct Primitive {
    template <class... As>
    WEFT_INLINE auto operator()(const As&... terms) const {
        return primitive<op, T>(terms...);
    }
};

/// The primitive `op` in the type `T`: a value if any term is one, and otherwise a scalar.
template <Op op, class T, class... As>
WEFT_INLINE auto compute(const As&... terms) {
    if constexpr ((Value<As> || ...)) {
        return primitive<op, T>(terms...);
    } else if constexpr (Complex<T>) {
        const auto result = compute_on_host<Primitive<op, T>>(number_as<T>(scalar_value(terms))...);
        return ScalarValue<std::remove_const_t<decltype(result)>, domain_t<As...>>{{}, result};
    } else {
        return ScalarValue<T, domain_t<As...>>{{}, compute_scalar<op>(number_as<T>(scalar_value(terms))...)};
    }
}

/// `elementwise`, for a functor that lifts its terms to values. Of scalars alone it gives a scalar.
template <class F, class... As>
WEFT_INLINE auto math_function([[maybe_unused]] const char* operation, As&&... operands) {
    if constexpr (((Expression<As> || Value<As>) || ...)) {
        return elementwise<F>(operation, std::forward<As>(operands)...);
    } else {
        const auto result = compute_on_host<F>(scalar_value(operands)...);
        return ScalarValue<std::remove_const_t<decltype(result)>, domain_t<std::remove_cvref_t<As>...>>{{}, result};
    }
}

/// An elementary function. Integers give floats.
template <Op op>
struct Elementary {
    static constexpr bool is_costly = true;

    template <class... As>
    WEFT_INLINE auto operator()(const As&... terms) const {
        return primitive<op, common_float_t<As...>>(terms...);
    }
};

} // namespace WEFT_ABI
} // namespace weft::detail
