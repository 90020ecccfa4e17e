#pragma once

// The elementary functions, the error bounds that docs/reference/math.md gives for them, and more precise references.

#include <weft/weft.hpp>

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <numbers>
#include <utility>

namespace test {

using weft::detail::Op;

/// The C library's function, in a type wider than the arguments.
class Reference {
public:
    template <class F>
    constexpr Reference(F function) : for_float_(function), for_double_(function) {}

    double operator()(float x, float y) const { return for_float_(x, y); }
    long double operator()(double x, double y) const { return for_double_(x, y); }

private:
    double (*for_float_)(double, double);
    long double (*for_double_)(long double, long double);
};

struct Elementary {
    Op op;
    const char* name;
    double cpu_bound;    ///< in ulp
    double opencl_bound; ///< what OpenCL C 1.2 requires of a device
    double low;          ///< with `high`, the arguments that matter most
    double high;
    Reference reference;

    [[nodiscard]] constexpr bool is_binary() const { return op >= Op::atan2; }
};

// clang-format off
inline constexpr std::array<Elementary, 25> elementary{{
    {Op::exp, "exp", 1.5, 3, -20, 20, [](auto x, auto) { return std::exp(x); }},
    {Op::exp2, "exp2", 1.5, 3, -20, 20, [](auto x, auto) { return std::exp2(x); }},
    {Op::expm1, "expm1", 2.5, 3, -2, 2, [](auto x, auto) { return std::expm1(x); }},
    {Op::log, "log", 1.5, 3, 0, 4, [](auto x, auto) { return std::log(x); }},
    {Op::log2, "log2", 2.5, 3, 0, 4, [](auto x, auto) { return std::log2(x); }},
    {Op::log10, "log10", 2.5, 3, 0, 4, [](auto x, auto) { return std::log10(x); }},
    {Op::log1p, "log1p", 1.5, 2, -1, 3, [](auto x, auto) { return std::log1p(x); }},
    {Op::cbrt, "cbrt", 1, 2, -9, 9, [](auto x, auto) { return std::cbrt(x); }},
    {Op::sin, "sin", 2, 4, -100, 100, [](auto x, auto) { return std::sin(x); }},
    {Op::cos, "cos", 2, 4, -100, 100, [](auto x, auto) { return std::cos(x); }},
    {Op::tan, "tan", 3.5, 5, -100, 100, [](auto x, auto) { return std::tan(x); }},
#if defined(__MINGW32__) // whose asinl and acosl lose digits near 1
    {Op::asin, "asin", 2.5, 4, -1, 1, [](auto x, auto) { return std::atan2(x, std::sqrt((1 - x) * (1 + x))); }},
    {Op::acos, "acos", 1.5, 4, -1, 1, [](auto x, auto) { return std::atan2(std::sqrt((1 - x) * (1 + x)), x); }},
#else
    {Op::asin, "asin", 2.5, 4, -1, 1, [](auto x, auto) { return std::asin(x); }},
    {Op::acos, "acos", 1.5, 4, -1, 1, [](auto x, auto) { return std::acos(x); }},
#endif
    {Op::atan, "atan", 3.5, 5, -4, 4, [](auto x, auto) { return std::atan(x); }},
    {Op::sinh, "sinh", 2, 4, -4, 4, [](auto x, auto) { return std::sinh(x); }},
    {Op::cosh, "cosh", 2, 4, -4, 4, [](auto x, auto) { return std::cosh(x); }},
    {Op::tanh, "tanh", 5, 5, -4, 4, [](auto x, auto) { return std::tanh(x); }},
    {Op::asinh, "asinh", 2, 4, -4, 4, [](auto x, auto) { return std::asinh(x); }},
#if defined(__MINGW32__) // and so does its acoshl
    {Op::acosh, "acosh", 2.5, 4, 1, 4,
     [](auto x, auto) { return std::log1p(x - 1 + std::sqrt(x - 1) * std::sqrt(x + 1)); }},
#else
    {Op::acosh, "acosh", 2.5, 4, 1, 4, [](auto x, auto) { return std::acosh(x); }},
#endif
    {Op::atanh, "atanh", 2, 5, -1, 1, [](auto x, auto) { return std::atanh(x); }},
    {Op::erf, "erf", 2, 16, -4, 4, [](auto x, auto) { return std::erf(x); }},
    {Op::erfc, "erfc", 4.5, 16, -2, 10, [](auto x, auto) { return std::erfc(x); }},
    {Op::atan2, "atan2", 3.5, 6, -4, 4, [](auto x, auto y) { return std::atan2(x, y); }},
    {Op::hypot, "hypot", 1.5, 4, -4, 4, [](auto x, auto y) { return std::hypot(x, y); }},
    {Op::pow, "pow", 1.5, 16, -10, 10, [](auto x, auto y) { return std::pow(x, y); }},
}};

/// The public function, on expressions or inside a lambda. A unary one ignores `y`.
template <Op op, class X, class Y>
auto call(const X& x, [[maybe_unused]] const Y& y) {
    if constexpr (op == Op::exp) return exp(x);
    else if constexpr (op == Op::exp2) return exp2(x);
    else if constexpr (op == Op::expm1) return expm1(x);
    else if constexpr (op == Op::log) return log(x);
    else if constexpr (op == Op::log2) return log2(x);
    else if constexpr (op == Op::log10) return log10(x);
    else if constexpr (op == Op::log1p) return log1p(x);
    else if constexpr (op == Op::cbrt) return cbrt(x);
    else if constexpr (op == Op::sin) return sin(x);
    else if constexpr (op == Op::cos) return cos(x);
    else if constexpr (op == Op::tan) return tan(x);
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
    else if constexpr (op == Op::atan2) return atan2(x, y);
    else if constexpr (op == Op::hypot) return hypot(x, y);
    else return pow(x, y);
}
// clang-format on

/// The error in units of the last place of `exact`. It is infinite where a NaN, an infinity or a sign is wrong.
template <class T, class Wide>
double ulp_error(T actual, Wide exact) {
    using Limits = std::numeric_limits<T>;
    constexpr double wrong = std::numeric_limits<double>::infinity();
    if (std::isnan(actual) || std::isnan(exact))
        return std::isnan(actual) && std::isnan(exact) ? 0 : wrong;
    if (std::signbit(actual) != std::signbit(exact))
        return wrong;
    if (actual == exact || (std::isinf(actual) && std::fabs(exact) > Limits::max()))
        return 0;
    if (std::isinf(exact))
        return wrong;
    const int exponent = std::max(std::ilogb(exact), Limits::min_exponent - 1);
    // Infinity counts as the number after the greatest.
    const Wide value = std::isinf(actual) ? std::copysign(std::ldexp(Wide{1}, Limits::max_exponent), exact) : actual;
    return static_cast<double>(std::ldexp(std::fabs(value - exact), Limits::digits - 1 - exponent));
}

/// The arguments of sample `index`. A quarter of them spread evenly over all bit patterns. The others lie
/// where the function does most, or beside the places where it is hardest.
template <class T>
std::pair<T, T> sample(const Elementary& function, std::uint64_t index) {
    using Bits = weft::detail::unsigned_t<sizeof(T)>;
    using Limits = std::numeric_limits<T>;
    // Multiples of an irrational number spread evenly over its fractions.
    const std::uint64_t first = (index / 4) * 0x9e3779b97f4a7c15U;
    const std::uint64_t second = (index / 4) * 0x6a09e667f3bcc909U;
    const double u = static_cast<double>(first) * 0x1p-64;
    const double v = static_cast<double>(second) * 0x1p-64;
    const T any = std::bit_cast<T>(static_cast<Bits>(first >> (64 - 8 * sizeof(T))));
    const auto within = [&](double part) {
        return static_cast<T>(function.low + part * (function.high - function.low));
    };
    const auto spread = [](double part, int range) { return static_cast<T>(std::exp2((2 * part - 1) * range)); };
    if (index % 4 == 0)
        return {any, std::bit_cast<T>(static_cast<Bits>(second >> (64 - 8 * sizeof(T))))};
    if (index % 4 == 1)
        return {within(u), within(v)};
    if (function.op == Op::pow) {
        const T base = index % 4 == 2 ? std::fabs(any) : spread(u, 1);
        return {base, static_cast<T>((2 * v - 1) * (Limits::max_exponent + Limits::digits) / std::log2(base))};
    }
    if (function.is_binary())
        return {any, any * spread(v, index % 4 == 2 ? 2 : 30)};
    if (index % 4 == 2)
        return {spread(u, 11) * (v < 0.5 ? -1.0F : 1.0F), 0};
    if (function.op == Op::sin || function.op == Op::cos || function.op == Op::tan)
        return {static_cast<T>(std::floor(std::exp2(u * 42)) * std::numbers::pi_v<long double> / 2), 0};
    return {static_cast<T>(1 + (v - 0.5) * std::exp2(-u * Limits::digits)), 0};
}

/// Arguments at which xsimd's `pow`, `hypot`, `atan2` or `exp` is wrong in `float`.
inline constexpr std::array<std::pair<float, float>, 7> hard_arguments{
    {{0.0F, 0.0F}, {10.0F, 2.0F}, {1.7F, 7.3F}, {12345.0F, 7.3F}, {1e30F, 1e30F}, {88.5F, 1.0F}, {-90.0F, 1.0F}}};

} // namespace test
