#pragma once

// Common divisors and multiples of integers.

#include <weft/core/config.hpp>
#include <weft/expr/kernel/primitive.hpp>
#include <weft/expr/kernel/value.hpp>
#include <weft/ops/arithmetic.hpp>
#include <weft/ops/comparison.hpp>
#include <weft/ops/numbers.hpp>
#include <weft/ops/selection.hpp>

#include <limits>

namespace weft::detail {
inline namespace WEFT_ABI {

/// The magnitude as an unsigned value, which holds that of the lowest integer too.
template <class T, class Domain, class A>
WEFT_INLINE auto unsigned_magnitude(const A& term) {
    return convert<unsigned_t<sizeof(T)>>(abs(lift<T, Domain>(term)));
}

/// Euclid's algorithm. Taking the lesser of `rest` and `b - rest` at least halves `b` in each step.
template <class V>
WEFT_INLINE V common_divisor(const V& first, const V& second) {
    V a = first;
    V b = second;
    // Such remainders shrink no more slowly than Pell's numbers, by 1.27 bits a step.
    constexpr int steps = std::numeric_limits<element_t<V>>::digits * 4 / 5 + 2;
    for (int step = 0; step < steps && may_hold(b != 0); ++step) {
        const V rest = a % b;
        a = where(b == 0, a, b);
        b = minimum(rest, b - rest);
    }
    return a;
}

template <bool multiple>
struct CommonFactor {
    static constexpr bool is_costly = true;

    template <class A, class B>
    WEFT_INLINE auto operator()(const A& a, const B& b) const {
        using T = real_only_t<numeric_t<A, B>>;
        static_assert(!Float<T>, "weft: gcd and lcm take integers; wf::cast a float first");
        const auto x = unsigned_magnitude<T, domain_t<A, B>>(a);
        const auto y = unsigned_magnitude<T, domain_t<A, B>>(b);
        if constexpr (multiple)
            return convert<T>(x / common_divisor(x, y) * y);
        else
            return convert<T>(common_divisor(x, y));
    }
};

} // namespace WEFT_ABI
} // namespace weft::detail

namespace weft {
inline namespace WEFT_ABI {

/// The greatest common divisor of the magnitudes. That of two zeros is 0.
template <class A, class B>
    requires detail::Operands<A, B>
[[nodiscard]] WEFT_INLINE auto gcd(const A& a, const B& b) {
    return detail::math_function<detail::CommonFactor<false>>("gcd", a, b);
}

/// The least common multiple of the magnitudes. It wraps, and is 0 if either is.
template <class A, class B>
    requires detail::Operands<A, B>
[[nodiscard]] WEFT_INLINE auto lcm(const A& a, const B& b) {
    return detail::math_function<detail::CommonFactor<true>>("lcm", a, b);
}

// These are more specialised than the unconstrained templates of `std`, so they win under `using namespace std`.

template <detail::Operands A>
[[nodiscard]] WEFT_INLINE auto gcd(const A& a, const A& b) {
    return detail::math_function<detail::CommonFactor<false>>("gcd", a, b);
}

template <detail::Operands A>
[[nodiscard]] WEFT_INLINE auto lcm(const A& a, const A& b) {
    return detail::math_function<detail::CommonFactor<true>>("lcm", a, b);
}

} // namespace WEFT_ABI
} // namespace weft
