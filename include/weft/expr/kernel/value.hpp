#pragma once

// The values that lambdas compute with.
//
// A lambda is run in three domains: on SIMD packs (cpu/), on symbols that record an OpenCL kernel (opencl/), and on
// probes, which carry only a type. A domain provides
//     literal<T>(value)           a constant of the lambda
//     argument<T>(value, slot)    a scalar known only at run time
//     apply<op>(values...)        a primitive, on values of one element type
//     convert<T>(value)           a C cast of a value that is in range
//     reinterpret<T>(value)       the same bits as another type
//     pair(real, imaginary)       a complex value
//     part<Which>(value)          the real (0) or the imaginary (1) part of one
//     any(truths)                 whether one of them holds; only where that is known as the lambda runs
//     saturate<T>(value)          `saturate_cast`; only where that has an instruction
//     require_double()            notes that the user has asked for `double`; only where a device may lack it
// Promotion and every special case are written once, above these, so the backends cannot disagree on them. That
// includes all the arithmetic of complex values, which a domain only builds and takes apart.

#include <weft/core/concepts.hpp>
#include <weft/core/config.hpp>
#include <weft/core/element.hpp>

#include <concepts>
#include <cstdint>
#include <type_traits>

namespace weft::detail {
inline namespace WEFT_ABI {

/// The primitives. Integer ones wrap, and none has an undefined case.
enum class Op : std::uint8_t {
    add,
    subtract,
    multiply,
    multiply_halves, ///< `uint64`: the whole product of the low 32 bits of each
    multiply_high,   ///< `uint16`: the upper half of the whole product
    multiply_q31,    ///< `int32`: `(a b + 2^30) >> 31` in 64 bits, where `b` is not negative
    divide,          ///< integers truncate, and give 0 for a zero divisor
    modulo,          ///< the remainder of `divide`; `fmod` for floats
    negate,
    abs,     ///< signed types
    minimum, ///< the first, unless the second is less; so a NaN in the second is lost
    maximum, ///< likewise
    add_sat, ///< integers
    sub_sat, ///< integers
    bit_and, ///< integers and bool, as are the next three
    bit_or,
    bit_xor,
    bit_not,
    shift_left, ///< a count out of range shifts everything out
    shift_right,
    shift_left_all, ///< the same, where every lane has the same count
    shift_right_all,
    less,
    less_equal,
    equal,
    select, ///< bool, then the two choices
    sqrt,
    fma,
    quick_fma, ///< `fma` where the hardware has it, and elsewhere a multiplication and an addition
    floor,
    round_even,
    pair, ///< only in traces, as are the next two
    real_part,
    imaginary_part,
    // The elementary functions of floats. They have C's meaning, and their last bits differ by backend.
    exp,
    exp2,
    expm1,
    log,
    log2,
    log10,
    log1p,
    cbrt,
    sin,
    cos,
    tan,
    asin,
    acos,
    atan,
    sinh,
    cosh,
    tanh,
    asinh,
    acosh,
    atanh,
    erf,
    erfc,
    atan2,
    hypot,
    pow,
    pow_all ///< `pow`, where every lane has the same exponent
};

constexpr bool is_elementary(Op op) {
    return op >= Op::exp && op <= Op::pow_all;
}

constexpr bool is_comparison(Op op) {
    return op == Op::less || op == Op::less_equal || op == Op::equal;
}

/// The element type that `op` gives, where its last operand is a `T`.
template <Op op, class T>
using result_t = std::conditional_t<is_comparison(op), bool, T>;

template <class... Ts>
struct Last : decltype((std::type_identity<Ts>{}, ...)) {};

template <class... Ts>
using last_t = typename Last<Ts...>::type;

/// The body of a value's conversion to a number. All values share it, so that the message is given once.
template <class Unused>
float refuse_number() {
    static_assert(always_false<Unused>,
                  "weft: a lambda's values are not numbers; write exp(x) without std::, and start "
                  "a sum with auto sum = x, not with float sum");
    return 0;
}

/// A run-time scalar inside a lambda. Like a literal, it takes the type of the value that it meets; unlike one, it
/// cannot be branched on, so one kernel serves all of its values.
template <class T, class Domain>
struct ScalarValue : DetailTag {
    using value_type = T;
    using domain = Domain;
    static constexpr bool is_scalar = true;

    mutable T value;               // GCC does not keep a const object in registers unless it has a mutable member
    int slot = -1;                 ///< identifies an operand, so that using it twice takes one kernel argument
    const char* operation = "map"; ///< for errors

    operator float() const { return refuse_number<std::conditional_t<always_false<T>, T, void>>(); }
};

template <class V>
concept Value = !std::remove_cvref_t<V>::is_scalar;

template <class V>
concept RuntimeScalar = std::remove_cvref_t<V>::is_scalar;

/// What a lambda can compute with.
template <class V>
concept Term = Value<V> || RuntimeScalar<V> || Plain<V>;

/// The arguments of an elementwise function: expressions outside a lambda or values inside one, and scalars.
template <class... As>
concept Operands = ((Argument<As> && ...) || (Term<As> && ...)) && !(Plain<As> && ...);

/// Empty for any other type, since Clang substitutes into a return type before it checks the function's constraints.
template <class A>
struct TermTraits {};

template <Element A>
struct TermTraits<A> {
    using element = canonical_t<A>;
    using domain = void;
};

template <class A>
    requires(Value<A> || RuntimeScalar<A>)
struct TermTraits<A> {
    using element = typename A::value_type;
    using domain = typename A::domain;
};

template <Expression E>
struct TermTraits<E> {
    using element = typename std::remove_cvref_t<E>::value_type;
};

/// The type of a term, or of the elements that an expression's formula and `as_source` give. Unlike `value_type_t`, it
/// is `float` for a promoted expression, so it is the type to use unless the operand goes through `precise`.
template <class A>
using element_t = typename TermTraits<A>::element;

template <class A, class... Rest>
struct DomainOf : std::conditional_t<Plain<A>, DomainOf<Rest...>, TermTraits<A>> {};

template <class A>
struct DomainOf<A> : TermTraits<A> {};

template <class... As>
using domain_t = typename DomainOf<As...>::domain;

/// The C++ value of a literal or a run-time scalar.
template <class A>
WEFT_INLINE constexpr element_t<A> scalar_value(const A& scalar) {
    if constexpr (Plain<A>)
        return scalar;
    else
        return scalar.value;
}

/// A value derived from a scalar: a literal if the scalar was a literal, and otherwise a run-time scalar.
template <class A, class T>
WEFT_INLINE constexpr auto derived_scalar(const A& /*scalar*/, T value) {
    if constexpr (Plain<A>)
        return value;
    else
        return ScalarValue<T, typename A::domain>{{}, value};
}

template <class T>
using arithmetic_t = std::conditional_t<ShortFloat<T>, float, T>;

template <class... As>
consteval DType common_dtype() {
    if constexpr (!(Value<As> || ...)) {
        constexpr DType parts = dtype_of<std::common_type_t<arithmetic_t<part_t<element_t<As>>>...>>;
        return (Complex<element_t<As>> || ...) ? promote(parts, DType::c64) : parts;
    } else {
        DType values = DType::boolean;
        DType scalars = DType::boolean;
        (((Value<As> ? values : scalars) = promote(Value<As> ? values : scalars, dtype_of<element_t<As>>)), ...);
        // A real result would be a promoted double here.
        if (scalars == DType::c128 && values < DType::f16 && size_of(values) >= 4)
            return DType::c128;
        if (is_complex(scalars))
            return promote(values, DType::c64);
        if (is_float(scalars))
            return promote(values, DType::f32);
        return values == DType::boolean ? scalars : values;
    }
}

template <class... As>
struct Common {
    static_assert(!((Value<As> && std::same_as<element_t<As>, std::uint64_t>) || ...) ||
                      !((Value<As> && std::signed_integral<element_t<As>>) || ...) ||
                      is_float(part_dtype(common_dtype<As...>())),
                  "weft: no integer type holds both uint64 and a signed type; wf::cast one operand");
    using type = type_of<common_dtype<As...>()>;
};

/// The type in which the terms are combined: values promote, and scalars adopt the result.
template <class... As>
using common_t = typename Common<As...>::type;

/// The same, as a floating-point type.
template <class... As>
using common_float_t = type_of<promote(common_dtype<As...>(), DType::f32)>;

template <class T, class Domain, class A>
WEFT_INLINE auto lift_scalar(const A& scalar);

/// The base of the packs, symbols and probes: one element, or many side by side. Each is zero by default.
template <class Self, class T, class Domain>
struct ValueBase : DetailTag {
    using value_type = T;
    using domain = Domain;
    static constexpr bool is_scalar = false;

    template <class A>
        requires(Plain<A> || RuntimeScalar<A>)
    WEFT_INLINE Self& operator=(const A& scalar) { // NOLINT(misc-unconventional-assign-operator)
        return static_cast<Self&>(*this) = lift_scalar<T, Domain>(scalar);
    }

    template <std::same_as<bool> Truth>
    explicit operator Truth() const {
        static_assert(always_false<Truth>, "weft: a lambda cannot branch on its values; choose with where(c, a, b)");
        return false;
    }

    operator float() const { return refuse_number<std::conditional_t<always_false<T>, T, void>>(); }
};

struct ProbeDomain;

/// A value with a type and nothing else. Running a lambda on probes gives its result type and checks its scalars.
template <class T>
struct Probe : ValueBase<Probe<T>, T, ProbeDomain> {
    using Probe::ValueBase::operator=;
};

struct ProbeDomain {
    template <class T>
    static Probe<T> literal(T /*value*/) {
        return {};
    }
    template <class T>
    static Probe<T> argument(T /*value*/, int /*slot*/) {
        return {};
    }
    template <Op op, class... Vs>
    static Probe<result_t<op, typename last_t<Vs...>::value_type>> apply(const Vs&... /*values*/) {
        return {};
    }
    template <class T, class V>
    static Probe<T> convert(const V& /*value*/) {
        return {};
    }
    template <class T, class V>
    static Probe<T> reinterpret(const V& /*value*/) {
        return {};
    }
    template <class T>
    static Probe<std::complex<T>> pair(const Probe<T>& /*real*/, const Probe<T>& /*imaginary*/) {
        return {};
    }
    template <int Which, class T>
    static Probe<T> part(const Probe<std::complex<T>>& /*value*/) {
        return {};
    }
};

/// A scalar as a value of type `T`. Probes run first and throw if it does not fit, so no other domain has to check.
template <class T, class Domain, class A>
WEFT_INLINE auto lift_scalar(const A& scalar) {
    constexpr bool checks = std::same_as<Domain, ProbeDomain>;
    if constexpr (Complex<T>) {
        const T number = number_as<T>(scalar_value(scalar));
        if constexpr (Plain<A>) {
            return Domain::pair(Domain::literal(number.real()), Domain::literal(number.imag()));
        } else {
            const auto real = Domain::argument(number.real(), scalar.slot);
            return Domain::pair(real, Domain::argument(number.imag(), -1));
        }
    } else if constexpr (checks && Plain<A>)
        return Domain::literal(checked_number<T>("lambda", scalar));
    else if constexpr (checks)
        return Domain::literal(checked_number<T>(scalar.operation, scalar.value));
    else if constexpr (Plain<A>)
        return Domain::literal(number_as<T>(scalar));
    else
        return Domain::argument(number_as<T>(scalar.value), scalar.slot);
}

/// Any term as a value of its own type.
template <class Domain, class A>
WEFT_INLINE auto as_value(const A& term) {
    if constexpr (Value<A>)
        return term;
    else
        return lift_scalar<element_t<A>, Domain>(term);
}

} // namespace WEFT_ABI
} // namespace weft::detail
