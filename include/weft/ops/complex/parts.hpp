#pragma once

// Functions that take complex numbers apart and build them.

#include <weft/core/concepts.hpp>
#include <weft/core/config.hpp>
#include <weft/core/source.hpp>
#include <weft/core/view.hpp>
#include <weft/expr/kernel/primitive.hpp>
#include <weft/expr/map/map.hpp>
#include <weft/ops/complex/arithmetic.hpp>
#include <weft/ops/numbers.hpp>

#include <complex>
#include <type_traits>
#include <utility>

namespace weft::detail {
inline namespace WEFT_ABI {

struct RealPart {
    template <class A>
    WEFT_INLINE auto operator()(const A& a) const {
        return real_part(as_value<domain_t<A>>(a));
    }
};

struct ImaginaryPart {
    template <class A>
    WEFT_INLINE auto operator()(const A& a) const {
        if constexpr (Complex<element_t<A>>)
            return imaginary_part(as_value<domain_t<A>>(a));
        else
            return lift_scalar<element_t<A>, domain_t<A>>(0);
    }
};

struct Conjugate {
    template <class A>
    WEFT_INLINE auto operator()(const A& a) const {
        const auto z = as_value<domain_t<A>>(a);
        if constexpr (Complex<element_t<A>>)
            return complex_of(real_part(z), -imaginary_part(z));
        else
            return z;
    }
};

struct Angle {
    static constexpr bool is_costly = true;

    template <class A>
    WEFT_INLINE auto operator()(const A& a) const {
        using T = part_t<common_float_t<A>>;
        const auto [x, y] = parts_of(lift<std::complex<T>, domain_t<A>>(a));
        return primitive<Op::atan2, T>(y, x);
    }
};

struct MakeComplex {
    template <class A, class B>
    WEFT_INLINE auto operator()(const A& real, const B& imaginary) const {
        using T = std::conditional_t<influence_v<A, B> == wide_integers, double, part_t<common_float_t<A, B>>>;
        return complex_of(lift<T, domain_t<A, B>>(real), lift<T, domain_t<A, B>>(imaginary));
    }
};

/// One part of each element: a view if they are complex and in memory, and otherwise a map with `F`.
template <class F, class Z>
WEFT_INLINE auto part_of([[maybe_unused]] const char* operation, Z&& z, [[maybe_unused]] Index part) {
    using T = element_t<std::remove_cvref_t<Z>>;
    if constexpr (InMemory<Z> && Complex<T>) {
        using Part = std::conditional_t<Writable<Z>, part_t<T>, const part_t<T>>;
        return Access::make<View<Part, backend_t<Z>>>(part_source(Access::source(z), part));
    } else {
        return math_function<F>(operation, std::forward<Z>(z));
    }
}

} // namespace WEFT_ABI
} // namespace weft::detail

namespace weft {
inline namespace WEFT_ABI {

/// The real part. That of a complex tensor or view is a view, which is writable if the argument is.
template <detail::Operands Z>
[[nodiscard]] WEFT_INLINE auto real(Z&& z) {
    return detail::part_of<detail::RealPart>("real", std::forward<Z>(z), 0);
}

/// The imaginary part, likewise. That of a real number is 0.
template <detail::Operands Z>
[[nodiscard]] WEFT_INLINE auto imag(Z&& z) {
    return detail::part_of<detail::ImaginaryPart>("imag", std::forward<Z>(z), 1);
}

/// The complex conjugate. Real numbers stay as they are.
template <detail::Operands Z>
[[nodiscard]] WEFT_INLINE auto conj(Z&& z) {
    return detail::math_function<detail::Conjugate>("conj", std::forward<Z>(z));
}

/// NumPy's other name for `conj`.
template <detail::Operands Z>
[[nodiscard]] WEFT_INLINE auto conjugate(Z&& z) {
    return weft::conj(std::forward<Z>(z));
}

/// The phase in radians, from -pi to pi. That of a real number is 0 or pi.
template <detail::Operands Z>
[[nodiscard]] WEFT_INLINE auto angle(Z&& z) {
    return detail::math_function<detail::Angle>("angle", std::forward<Z>(z));
}

/// Complex numbers from their real parts and their imaginary parts, which broadcast together.
template <class A, class B>
    requires detail::Operands<A, B>
[[nodiscard]] WEFT_INLINE auto make_complex(A&& real_parts, B&& imaginary_parts) {
    return detail::math_function<detail::MakeComplex>("make_complex", std::forward<A>(real_parts),
                                                      std::forward<B>(imaginary_parts));
}

} // namespace WEFT_ABI
} // namespace weft
