#pragma once

// The operators + - * / %, and the functions that the hardware computes exactly.

#include <weft/core/config.hpp>
#include <weft/expr/kernel/primitive.hpp>
#include <weft/expr/kernel/value.hpp>
#include <weft/expr/map/map.hpp>
#include <weft/ops/numbers.hpp>

#include <concepts>
#include <cstdint>
#include <type_traits>
#include <utility>

namespace weft::detail {
inline namespace WEFT_ABI {

/// The common type, or `int8` where NumPy would not compute in `bool`.
template <class... As>
using numeric_t = std::conditional_t<std::same_as<common_t<As...>, bool>, std::int8_t, common_t<As...>>;

template <Op op, class A, class B>
WEFT_INLINE auto arithmetic(const A& a, const B& b) {
    return compute<op, numeric_t<A, B>>(a, b);
}

struct Add {
    static constexpr bool is_sum = true;
    static constexpr Op float_primitive = Op::add;

    template <class A, class B>
    WEFT_INLINE auto operator()(const A& a, const B& b) const {
        if constexpr (std::same_as<common_t<A, B>, bool>)
            return primitive<Op::bit_or, bool>(a, b);
        else
            return arithmetic<Op::add>(a, b);
    }
};

struct Subtract {
    static constexpr Op float_primitive = Op::subtract;

    template <class A, class B>
    WEFT_INLINE auto operator()(const A& a, const B& b) const {
        static_assert(!std::same_as<common_t<A, B>, bool>, "weft: bool cannot be subtracted; use ^, or wf::cast it");
        return arithmetic<Op::subtract>(a, b);
    }
};

struct Multiply {
    static constexpr Op float_primitive = Op::multiply;

    template <class A, class B>
    WEFT_INLINE auto operator()(const A& a, const B& b) const {
        if constexpr (std::same_as<common_t<A, B>, bool>)
            return primitive<Op::bit_and, bool>(a, b);
        else
            return arithmetic<Op::multiply>(a, b);
    }
};

struct Divide {
    static constexpr Op float_primitive = Op::divide;

    template <class A, class B>
    WEFT_INLINE auto operator()(const A& a, const B& b) const {
        if constexpr (Complex<element_t<A>> && !Complex<element_t<B>> && (Value<A> || Value<B>)) {
            using T = common_t<A, B>;
            const auto z = lift<T, domain_t<A, B>>(a);
            const auto divisor = lift<part_t<T>, domain_t<A, B>>(b);
            return complex_of((*this)(real_part(z), divisor), (*this)(imaginary_part(z), divisor));
        } else {
            return arithmetic<Op::divide>(a, b);
        }
    }
};

struct Modulo {
    template <class A, class B>
    WEFT_INLINE auto operator()(const A& a, const B& b) const {
        return arithmetic<Op::modulo>(a, b);
    }
};

struct Negate {
    template <class A>
    WEFT_INLINE auto operator()(const A& a) const {
        using T = common_t<A>;
        static_assert(!std::same_as<T, bool>, "weft: bool cannot be negated; use !, or wf::cast it");
        return compute<Op::negate, T>(a);
    }
};

struct Positive {
    template <class A>
    WEFT_INLINE auto operator()(const A& a) const {
        return lift<common_t<A>, domain_t<A>>(a);
    }
};

struct Abs {
    template <class A>
    WEFT_INLINE auto operator()(const A& a) const {
        if constexpr (std::is_unsigned_v<element_t<A>>)
            return a;
        else
            return compute<Op::abs, common_t<A>>(a);
    }
};

/// A primitive that exists for floats only, so that integers give floats.
template <Op op>
struct InFloat {
    template <class... As>
    WEFT_INLINE auto operator()(const As&... terms) const {
        return compute<op, common_float_t<As...>>(terms...);
    }
};

template <Op op>
struct Fma {
    template <class A, class B, class C>
    WEFT_INLINE auto operator()(const A& a, const B& b, const C& c) const {
        using T = numeric_t<A, B, C>;
        if constexpr (Float<T>)
            return compute<op, T>(a, b, c);
        else
            return compute<Op::add, T>(compute<Op::multiply, T>(a, b), c);
    }
};

/// `a * b + c`, rounded once only where that is no slower.
template <class A, class B, class C>
WEFT_INLINE auto quick_fma(A&& a, B&& b, C&& c) {
    return elementwise<Fma<Op::quick_fma>>("fma", std::forward<A>(a), std::forward<B>(b), std::forward<C>(c));
}

} // namespace WEFT_ABI
} // namespace weft::detail

namespace weft {
inline namespace WEFT_ABI {

/// Integers wrap. For `bool` it is `or`.
template <class A, class B>
    requires detail::Operands<A, B>
[[nodiscard]] WEFT_INLINE auto operator+(A&& a, B&& b) {
    return detail::elementwise<detail::Add>("add", std::forward<A>(a), std::forward<B>(b));
}

/// Integers wrap.
template <class A, class B>
    requires detail::Operands<A, B>
[[nodiscard]] WEFT_INLINE auto operator-(A&& a, B&& b) {
    return detail::elementwise<detail::Subtract>("subtract", std::forward<A>(a), std::forward<B>(b));
}

/// Integers wrap. For `bool` it is `and`. A float product is rounded before it is added to anything.
template <class A, class B>
    requires detail::Operands<A, B>
[[nodiscard]] WEFT_INLINE auto operator*(A&& a, B&& b) {
    return detail::elementwise<detail::Multiply>("multiply", std::forward<A>(a), std::forward<B>(b));
}

/// Integers truncate, as in C++, and a zero divisor gives 0.
template <class A, class B>
    requires detail::Operands<A, B>
[[nodiscard]] WEFT_INLINE auto operator/(A&& a, B&& b) {
    return detail::elementwise<detail::Divide>("divide", std::forward<A>(a), std::forward<B>(b));
}

/// The remainder with the sign of `a`: 0 for a zero integer divisor, and `fmod` for floats.
template <class A, class B>
    requires detail::Operands<A, B>
[[nodiscard]] WEFT_INLINE auto operator%(A&& a, B&& b) {
    return detail::elementwise<detail::Modulo>("modulo", std::forward<A>(a), std::forward<B>(b));
}

/// Integers wrap.
template <detail::Operands A>
[[nodiscard]] WEFT_INLINE auto operator-(A&& a) {
    return detail::elementwise<detail::Negate>("negative", std::forward<A>(a));
}

/// The same values, as an expression.
template <detail::Operands A>
[[nodiscard]] WEFT_INLINE auto operator+(A&& a) {
    return detail::math_function<detail::Positive>("positive", std::forward<A>(a));
}

/// The magnitude. That of the lowest integer wraps to itself.
template <detail::Operands A>
[[nodiscard]] WEFT_INLINE auto abs(A&& a) {
    return detail::elementwise<detail::Abs>("abs", std::forward<A>(a));
}

/// `a / b` in floating point: integers give floats.
template <class A, class B>
    requires detail::Operands<A, B>
[[nodiscard]] WEFT_INLINE auto true_divide(A&& a, B&& b) {
    return detail::elementwise<detail::InFloat<detail::Op::divide>>("true_divide", std::forward<A>(a),
                                                                    std::forward<B>(b));
}

/// The correctly rounded square root. Integers give floats.
template <detail::Operands A>
[[nodiscard]] WEFT_INLINE auto sqrt(A&& a) {
    return detail::elementwise<detail::InFloat<detail::Op::sqrt>>("sqrt", std::forward<A>(a));
}

/// `a * b + c`, rounded once.
template <class A, class B, class C>
    requires detail::Operands<A, B, C>
[[nodiscard]] WEFT_INLINE auto fma(A&& a, B&& b, C&& c) {
    return detail::elementwise<detail::Fma<detail::Op::fma>>("fma", std::forward<A>(a), std::forward<B>(b),
                                                             std::forward<C>(c));
}

} // namespace WEFT_ABI
} // namespace weft
