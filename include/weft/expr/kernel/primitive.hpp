#pragma once

// Applies primitives to terms of any type, and converts between element types.

#include <weft/core/config.hpp>
#include <weft/core/element.hpp>
#include <weft/core/local.hpp>
#include <weft/expr/kernel/value.hpp>

#include <concepts>
#include <cstdint>
#include <limits>
#include <utility>

namespace weft::detail {
inline namespace WEFT_ABI {

template <class T, Value V>
WEFT_INLINE auto convert(const V& value);

template <class T, class Domain, class A>
WEFT_INLINE auto lift(const A& term) {
    if constexpr (Value<A>)
        return convert<T>(term);
    else
        return lift_scalar<T, Domain>(term);
}

/// A `double` value `V` that counts as a `float`, and is rounded only where one is needed. See expr/promotion.hpp.
template <class V>
struct PromotedValue : ValueBase<PromotedValue<V>, float, typename V::domain> {
    using Rounded = decltype(V::domain::template convert<float>(std::declval<V>()));

    V precise{};

    template <Term A>
    WEFT_INLINE PromotedValue& operator=(const A& term) {
        precise = lift<double, typename V::domain>(term);
        return *this;
    }

    WEFT_INLINE operator Rounded() const { return convert<float>(precise); }
};

template <class V>
inline constexpr bool is_promoted_v<PromotedValue<V>> = true;

template <class Domain>
WEFT_INLINE void require_double() {
    if constexpr (requires { Domain::require_double(); })
        Domain::require_double();
}

/// The real part of a value.
template <class V>
WEFT_INLINE auto real_part(const V& value) {
    if constexpr (Complex<element_t<V>>)
        return V::domain::template part<0>(value);
    else
        return value;
}

/// The imaginary part of a complex value.
template <class V>
WEFT_INLINE auto imaginary_part(const V& value) {
    return V::domain::template part<1>(value);
}

template <class V>
WEFT_INLINE auto complex_of(const V& real, const V& imaginary) {
    return V::domain::pair(real, imaginary);
}

/// A function of real values, applied to both parts of a complex one.
template <class F, class Z, class... Rest>
WEFT_INLINE auto on_each_part(const F& function, const Z& z, const Rest&... rest) {
    const auto value = as_value<domain_t<Z, Rest...>>(z);
    const auto real = function(real_part(value), rest...);
    return complex_of(real, function(imaginary_part(value), rest...));
}

/// A primitive on complex values, in terms of those on their parts. ops/complex/ specialises the ones that exist.
template <Op op>
struct ComplexPrimitive {
    template <class Z, class... Rest>
    static auto apply(const Z& z, const Rest&... /*rest*/) {
        require_real<element_t<Z>>();
        if constexpr (is_comparison(op))
            return Z::domain::literal(false);
        else
            return z;
    }
};

/// The primitive `op`, with every term brought to the type `T`.
template <Op op, class T, class... As>
WEFT_INLINE auto primitive(const As&... terms) {
    using Domain = domain_t<As...>;
    if constexpr (Complex<T>)
        return ComplexPrimitive<op>::apply(lift<T, Domain>(terms)...);
    else
        return Domain::template apply<op>(lift<T, Domain>(terms)...);
}

template <class C>
WEFT_INLINE auto is_false(const C& condition) {
    return primitive<Op::bit_not, bool>(condition);
}

template <class V>
WEFT_INLINE auto is_nan(const V& value) {
    return is_false(primitive<Op::equal, element_t<V>>(value, value));
}

/// False only if the condition is known to hold nowhere. It lets a loop end early on the CPU; a device runs every step.
template <class C>
WEFT_INLINE bool may_hold(const C& condition) {
    if constexpr (requires { C::domain::any(condition); })
        return C::domain::any(condition);
    else
        return true;
}

/// False only if a flag, which is seldom set, is off and the domain may act on that. The CPU skips what it guards; a
/// device, whose kernel serves every value of a run-time scalar, does not.
template <class K>
WEFT_INLINE bool may_be_set(const K& flag) {
    if constexpr (Plain<K> || requires { K::domain::can_branch; })
        return __builtin_expect(scalar_value(flag), false);
    else
        return true;
}

/// The same bits as another type of the same size.
template <class T, class V>
WEFT_INLINE auto reinterpret_as(const V& value) {
    require_real<element_t<V>>();
    return V::domain::template reinterpret<T>(real_part(value));
}

/// `condition ? a : b`, as a `T`.
template <class T, class C, class A, class B>
WEFT_INLINE auto choose(const C& condition, const A& a, const B& b) {
    using Domain = domain_t<C, A, B>;
    const auto mask = convert<bool>(as_value<Domain>(condition));
    if constexpr (Complex<T>) {
        const auto chosen = lift<T, Domain>(a);
        const auto other = lift<T, Domain>(b);
        const auto real = Domain::template apply<Op::select>(mask, real_part(chosen), real_part(other));
        return complex_of(real,
                          Domain::template apply<Op::select>(mask, imaginary_part(chosen), imaginary_part(other)));
    } else if constexpr (std::same_as<T, bool>)
        return primitive<Op::bit_or, bool>(primitive<Op::bit_and, bool>(mask, a),
                                           primitive<Op::bit_and, bool>(is_false(mask), b));
    else
        return Domain::template apply<Op::select>(mask, lift<T, Domain>(a), lift<T, Domain>(b));
}

/// The smallest power of two, as an `F`, that the integer type `I` cannot hold.
template <class I, class F>
inline constexpr F beyond_range = F{2} * static_cast<F>(std::uint64_t{1} << (std::numeric_limits<I>::digits - 1));

/// Truncates and clamps; NaN gives 0.
template <class I, class V>
WEFT_INLINE auto float_to_integer(const V& x) {
    using F = element_t<V>;
    constexpr bool exact = std::numeric_limits<I>::digits <= std::numeric_limits<F>::digits;
    constexpr F low = static_cast<F>(std::numeric_limits<I>::lowest());
    constexpr F high =
        exact ? static_cast<F>(std::numeric_limits<I>::max()) : beyond_range<I, F> * (1 - epsilon_v<F> / 2);
    V inside = x;
    if constexpr (std::is_signed_v<I>)
        inside = choose<F>(primitive<Op::equal, F>(x, x), x, 0);
    inside = choose<F>(primitive<Op::less, F>(low, inside), inside, low);
    inside = choose<F>(primitive<Op::less, F>(inside, high), inside, high);
    const auto result = V::domain::template convert<I>(inside);
    if constexpr (exact)
        return result;
    else
        return choose<I>(primitive<Op::less, F>(high, x), std::numeric_limits<I>::max(), result);
}

/// `round_to_odd`, for values.
template <class V>
WEFT_INLINE auto double_to_odd_float(const V& x) {
    using Domain = typename V::domain;
    using Bits = std::uint32_t;
    const auto nearest = Domain::template convert<float>(x);
    const V magnitude = primitive<Op::abs, double>(x);
    const V rounded = primitive<Op::abs, double>(nearest);
    const auto overshot = primitive<Op::less, double>(magnitude, rounded);
    const auto inexact = primitive<Op::bit_or, bool>(overshot, primitive<Op::less, double>(rounded, magnitude));
    const auto truncated = primitive<Op::subtract, Bits>(Domain::template reinterpret<Bits>(nearest), overshot);
    return Domain::template reinterpret<float>(primitive<Op::bit_or, Bits>(truncated, inexact));
}

/// A conversion to or from a complex type. Only `Cast` may drop an imaginary part.
template <class T, class V>
WEFT_INLINE auto convert_complex(const V& value) {
    using Part = part_t<T>;
    if constexpr (!Complex<element_t<V>>) {
        return complex_of(convert<Part>(value), V::domain::literal(Part{0}));
    } else if constexpr (Complex<T>) {
        return complex_of(convert<Part>(real_part(value)), convert<Part>(imaginary_part(value)));
    } else if constexpr (std::same_as<T, bool>) {
        return primitive<Op::bit_or, bool>(real_part(value), imaginary_part(value));
    } else {
        require_real<element_t<V>>();
        return convert<T>(real_part(value));
    }
}

/// The meaning of `cast`.
template <class T, Value V>
WEFT_INLINE auto convert(const V& value) {
    using From = element_t<V>;
    using Domain = typename V::domain;
    if constexpr (Promoted<V>)
        return convert<T>(value.precise);
    else if constexpr (std::same_as<From, T>)
        return value;
    else if constexpr (Complex<From> || Complex<T>)
        return convert_complex<T>(value);
    else if constexpr (ShortFloat<From>)
        return convert<T>(Domain::template convert<float>(value));
    else if constexpr (std::same_as<T, bool>)
        return Domain::template apply<Op::bit_not>(Domain::template apply<Op::equal>(value, Domain::literal(From{0})));
    else if constexpr (ShortFloat<T> && std::same_as<From, double>)
        return Domain::template convert<T>(double_to_odd_float(value));
    else if constexpr (ShortFloat<T>)
        return Domain::template convert<T>(convert<float>(value));
    else if constexpr (Float<From> && !Float<T>)
        return float_to_integer<T>(value);
    else
        return Domain::template convert<T>(value);
}

template <class T>
struct Cast {
    static constexpr bool names_its_type = true;

    template <class A>
    WEFT_INLINE auto operator()(const A& term) const {
        using Domain = domain_t<A>;
        if constexpr (std::same_as<T, double>)
            require_double<Domain>();
        // A scalar becomes a float on the host, so that a `double` one needs no fp64 on the device.
        if constexpr (Complex<element_t<A>> && !Complex<T> && !std::same_as<T, bool>)
            return convert<T>(real_part(as_value<Domain>(term)));
        else if constexpr (!Value<A> && Float<part_t<T>>)
            return lift_scalar<T, Domain>(term);
        else
            return convert<T>(as_value<Domain>(term));
    }
};

} // namespace WEFT_ABI
} // namespace weft::detail
