#pragma once

// The arithmetic of the reductions. expr/reduce/node.hpp says what a reducer is.

#include <weft/core/config.hpp>
#include <weft/core/element.hpp>
#include <weft/core/local.hpp>
#include <weft/expr/kernel/primitive.hpp>
#include <weft/expr/kernel/value.hpp>
#include <weft/ops/arithmetic.hpp>
#include <weft/ops/bitwise.hpp>
#include <weft/ops/comparison.hpp>
#include <weft/ops/selection.hpp>

#include <concepts>
#include <cstdint>
#include <limits>
#include <tuple>
#include <type_traits>
#include <utility>

namespace weft::detail {
inline namespace WEFT_ABI {

/// The type of a sum or a product: 64 bits for integers, and at least `float`.
template <class T>
using total_t =
    std::conditional_t<Float<part_t<T>>, arithmetic_t<T>,
                       std::conditional_t<std::is_unsigned_v<T> && Integer<T>, std::uint64_t, std::int64_t>>;

/// The type of a mean.
template <class T>
using fraction_t = type_of<promote(dtype_of<T>, DType::f32)>;

/// The type in which a state holds an element.
template <class T>
using held_t = std::conditional_t<std::same_as<T, bool>, std::uint8_t, arithmetic_t<canonical_t<T>>>;

/// The value that loses to every other in a minimum or a maximum.
template <Op op, class T>
consteval T worst_value() {
    using Limits = std::numeric_limits<T>;
    if constexpr (Float<T>)
        return op == Op::minimum ? Limits::infinity() : -Limits::infinity();
    else
        return op == Op::minimum ? Limits::max() : Limits::lowest();
}

/// A reducer whose state is one `T`, combined by `F`.
template <class F, class T, class Result = T>
struct Folding {
    using State = std::tuple<T>;
    using Parameter = bool;

    template <class V>
    WEFT_INLINE static auto lift(const V& value) {
        return std::tuple(convert<T>(value));
    }
    template <class S>
    WEFT_INLINE static S combine(const S& a, const S& b) {
        return {F{}(std::get<0>(a), std::get<0>(b))};
    }
    template <class S, class N>
    WEFT_INLINE static auto finish(const S& state, const N& /*parameter*/) {
        return convert<Result>(std::get<0>(state));
    }
};

/// Adds truth values or bytes in narrow lanes, and widens only their sum.
template <class Partial>
struct NarrowSum {
    static constexpr Index terms = 255;

    template <class V>
    WEFT_INLINE static auto start(const std::tuple<V>& /*state*/) {
        return V::domain::literal(Partial{0});
    }
    template <class P, class V>
    WEFT_INLINE static P add(const P& partial, const V& value) {
        return primitive<Op::add, Partial>(partial, convert<Partial>(value));
    }
    template <class P>
    WEFT_INLINE static bool is_exact(const P& /*partial*/) {
        return true;
    }
    template <class V, class P>
    WEFT_INLINE static std::tuple<V> end(const std::tuple<V>& state, const P& partial) {
        return {std::get<0>(state) + convert<element_t<V>>(partial)};
    }
};

template <class T>
struct Sum : Folding<Add, T> {
    template <class Term>
    using Shortcut = std::conditional_t<
        !Integer<T> || sizeof(Term) != 1, void,
        NarrowSum<std::conditional_t<std::same_as<Term, bool>, std::uint8_t,
                                     std::conditional_t<std::is_signed_v<Term>, std::int16_t, std::uint16_t>>>>;

    static constexpr std::tuple<T> identity() { return {T{0}}; }
};

template <class T>
struct SumOfSquares : Sum<T> {
    template <class Term>
    using Shortcut = void;

    template <class V>
    WEFT_INLINE static auto lift(const V& value) {
        return std::tuple(convert<T>(value) * convert<T>(value));
    }
};

template <class T>
struct Product : Folding<Multiply, T> {
    static constexpr std::tuple<T> identity() { return {T{1}}; }
};

/// A float as a fraction and an exponent of 64 bits, which cannot overflow.
template <Float T>
struct Exponents {
    /// The fraction, from 1 to 2 in magnitude, and the exponent. Zero, infinity and NaN stay as they are.
    template <class V>
    WEFT_INLINE static auto split(const V& x) {
        const auto is_tiny = (abs(x) < min_v<T>)&(x != 0);
        return normalised(where(is_tiny, x * T{0x1p64}, x), where(is_tiny, Index{-64}, Index{0}));
    }

    /// Moves the exponent of `x` to the other part, unless it is zero, infinite or NaN.
    template <class V, class I>
    WEFT_INLINE static auto normalised(const V& x, const I& exponent) {
        const auto bits = V::domain::template reinterpret<Bits>(x);
        const auto field = (bits >> shift) & (2 * bias + 1);
        const auto own = where((field == 0) | (field == 2 * bias + 1), 0, field - bias);
        return std::tuple(V::domain::template reinterpret<T>(bits - (own << shift)), exponent + own);
    }

    /// `fraction * 2^exponent`.
    template <class V, class I>
    WEFT_INLINE static V joined(const V& fraction, const I& exponent) {
        // In three steps, each factor is a normal number, and only the last product can round.
        const auto bounded = convert<Bits>(minimum(maximum(exponent, -3 * bias / 2), 3 * bias / 2));
        const auto quarter = bounded >> 2;
        const auto power = [](const auto& n) { return V::domain::template reinterpret<T>((n + bias) << shift); };
        // Where doubles are computed as floats, a factor may be infinite.
        return where(fraction == 0, fraction,
                     fraction * power(quarter) * power(quarter) * power(bounded - 2 * quarter));
    }

private:
    using Bits = signed_t<sizeof(T)>;
    static constexpr int shift = std::numeric_limits<T>::digits - 1;
    static constexpr int bias = std::numeric_limits<T>::max_exponent - 1;
};

/// Multiplies a fraction by a few terms as they are. That rounds alike while every partial product is a normal number.
template <Float T>
struct PlainProduct {
    static constexpr Index terms = 16;

    /// The product, and the least magnitude that it has had.
    template <class S>
    WEFT_INLINE static auto start(const S& state) {
        return std::tuple(std::get<0>(state), abs(std::get<0>(state)));
    }
    template <class P, class V>
    WEFT_INLINE static P add(const P& partial, const V& value) {
        const auto product = std::get<0>(partial) * convert<T>(value);
        return {product, primitive<Op::minimum, T>(std::get<1>(partial), abs(product))};
    }
    template <class V>
    WEFT_INLINE static bool is_exact(const std::tuple<V, V>& partial) {
        return !V::domain::any((std::get<1>(partial) <= min_v<T>) | !(abs(std::get<0>(partial)) <= max_v<T>));
    }
    template <class S, class P>
    WEFT_INLINE static S end(const S& state, const P& partial) {
        return Exponents<T>::normalised(std::get<0>(partial), std::get<1>(state));
    }
};

/// A float product keeps its exponent apart. Each lane takes every nth element, so on data such as 2, 0.5, 2, 0.5 some
/// would otherwise overflow and others underflow.
template <Float T>
struct Product<T> {
    using State = std::tuple<T, Index>;
    using Parameter = bool;
    template <class Term>
    using Shortcut = PlainProduct<T>;

    static constexpr State identity() { return {T{1}, 0}; }

    template <class V>
    WEFT_INLINE static auto lift(const V& value) {
        return Exponents<T>::split(convert<T>(value));
    }

    template <class S>
    WEFT_INLINE static S combine(const S& a, const S& b) {
        return Exponents<T>::normalised(std::get<0>(a) * std::get<0>(b), std::get<1>(a) + std::get<1>(b));
    }

    template <class S, class N>
    WEFT_INLINE static auto finish(const S& state, const N& /*parameter*/) {
        return Exponents<T>::joined(std::get<0>(state), std::get<1>(state));
    }
};

/// The sum, in the type `T`, divided by the parameter, in the type `F`.
template <class T, class F = fraction_t<T>>
struct Mean : Sum<T> {
    using Parameter = F;

    template <class S, class N>
    WEFT_INLINE static auto finish(const S& state, const N& count) {
        return convert<Parameter>(std::get<0>(state)) / count;
    }
};

/// A reducer `R` that the CPU retries.
template <class R>
struct Retried : R {
    static constexpr bool retries = true;
};

/// A reducer `R`, with a second, shrunk copy of the sum that is the first part of its state.
template <class R, class State = typename R::State,
          class Others = std::make_index_sequence<std::tuple_size_v<State> - 1>>
struct WithShrunkSum;

template <class R, class T, class... Ts, std::size_t... I>
struct WithShrunkSum<R, std::tuple<T, Ts...>, std::index_sequence<I...>> {
    using State = std::tuple<T, T, Ts...>;
    using Parameter = typename R::Parameter;

    static constexpr State identity() { return std::tuple_cat(std::tuple(T{0}), R::identity()); }

    template <class V>
    WEFT_INLINE static auto lift(const V& value) {
        const auto own = R::lift(value);
        return std::tuple(std::get<0>(own) * shrinkage, std::get<0>(own), std::get<I + 1>(own)...);
    }

    template <class S>
    WEFT_INLINE static S combine(const S& a, const S& b) {
        const auto own = R::combine(with_sum<1>(a), with_sum<1>(b));
        return {std::get<0>(a) + std::get<0>(b), std::get<0>(own), std::get<I + 1>(own)...};
    }

    template <class S, class N>
    WEFT_INLINE static auto finish(const S& state, const N& parameter) {
        const auto plain = R::finish(with_sum<1>(state), parameter);
        return where(abs(plain) < infinity_v<T>, plain, R::finish(with_sum<0>(state), parameter) * (1 / shrinkage));
    }

private:
    template <std::size_t Part, class S>
    WEFT_INLINE static auto with_sum(const S& state) {
        return std::tuple(std::get<Part>(state), std::get<I + 2>(state)...);
    }
};

/// A sum or a mean `R` on the backend `B`, which overflows only if its result does. Lanes and blocks add in an order of
/// their own, so on 3e38, -3e38, 3e38, ... their sums overflow. The CPU then tries again, which costs other data
/// nothing. A device cannot, but has arithmetic to spare for a second sum.
template <class R, class B>
using guarded_t = std::conditional_t<!Float<std::tuple_element_t<0, typename R::State>>, R,
                                     std::conditional_t<std::same_as<B, Cpu>, Retried<R>, WithShrunkSum<R>>>;

template <Op op, class T>
struct Extreme : Folding<Extremum<op>, held_t<T>, T> {
    static constexpr std::tuple<held_t<T>> identity() { return {worst_value<op, held_t<T>>()}; }
};

template <Op op, bool Seeks = true>
struct Seeking {
    using Extreme = Extremum<op>;
    static constexpr Op seeks = op;
};

template <Op op>
struct Seeking<op, false> {};

/// Whether any element is true, with Op::maximum, or all are, with Op::minimum.
template <Op op>
struct Truth : Folding<Extremum<op>, std::uint8_t, bool>, Seeking<op> {
    static constexpr std::tuple<std::uint8_t> identity() { return {op == Op::minimum}; }
};

template <Op op, class V>
WEFT_INLINE auto beats(const V& a, const V& b) {
    if constexpr (op == Op::minimum)
        return a < b;
    else
        return a > b;
}

template <Op op>
struct ExtremumOfNumbers {
    template <class V>
    WEFT_INLINE V operator()(const V& a, const V& b) const {
        return where(beats<op>(b, a) | is_nan(a), b, a);
    }
};

/// The extreme of the elements that are not NaN.
template <Op op, class T>
struct NanExtreme : Folding<ExtremumOfNumbers<op>, held_t<T>, T> {
    static constexpr std::tuple<held_t<T>> identity() { return {nan_v<held_t<T>>}; }
};

/// The first position of the extreme, from the elements and their positions. A NaN wins, unless they are skipped.
template <Op op, class T, bool SkipsNan>
struct ArgExtreme : Seeking<op, !SkipsNan> {
    using State = std::tuple<T, Index>;
    using Parameter = bool;
    static constexpr Index nowhere = std::numeric_limits<Index>::max();

    static constexpr State identity() { return {worst_value<op, T>(), nowhere}; }

    template <class V, class I>
    WEFT_INLINE static auto lift(const V& value, const I& position) {
        const auto x = convert<T>(value);
        if constexpr (SkipsNan)
            return std::tuple(where(is_nan(x), worst_value<op, T>(), x), where(is_nan(x), nowhere, position));
        else
            return std::tuple(x, position);
    }

    template <class S>
    WEFT_INLINE static S combine(const S& a, const S& b) {
        const auto& [x, i] = a;
        const auto& [y, j] = b;
        auto better = beats<op>(y, x);
        auto tied = x == y;
        if constexpr (Float<T> && !SkipsNan) {
            better = better | (is_nan(y) & (x == x));
            tied = tied | (is_nan(y) & is_nan(x));
        }
        // The value needs no tie-break, which keeps the comparison of positions in its own width.
        return {where(better, y, x), where(((j < i) & tied) | better, j, i)};
    }

    template <class S, class N>
    WEFT_INLINE static auto finish(const S& state, const N& /*parameter*/) {
        return where(std::get<1>(state) == nowhere, -1, std::get<1>(state));
    }
};

/// A reducer whose state is two sums.
template <class A, class B>
struct TwoSums {
    using State = std::tuple<A, B>;

    static constexpr State identity() { return {A{0}, B{0}}; }

    template <class S>
    WEFT_INLINE static S combine(const S& a, const S& b) {
        return {std::get<0>(a) + std::get<0>(b), std::get<1>(a) + std::get<1>(b)};
    }
};

template <class T>
struct NanMean : TwoSums<T, Index> {
    using Parameter = bool;

    template <class V>
    WEFT_INLINE static auto lift(const V& value) {
        const auto x = convert<T>(value);
        return std::tuple(where(x == x, x, 0), convert<Index>(x == x));
    }
    template <class S, class N>
    WEFT_INLINE static auto finish(const S& state, const N& /*parameter*/) {
        return std::get<0>(state) / convert<T>(std::get<1>(state));
    }
};

/// The sum of squared deviations, from the elements and a rounded mean of them. The sum of the plain deviations, which
/// would be 0 without that rounding, takes it out again. The parameter is the count.
template <class T>
struct SquaredDeviations : TwoSums<T, T> {
    using Parameter = T;

    template <class V, class M>
    WEFT_INLINE static auto lift(const V& value, const M& mean) {
        const auto deviation = convert<T>(value) - mean;
        return std::tuple(deviation, deviation * deviation);
    }
    template <class S, class N>
    WEFT_INLINE static auto finish(const S& state, const N& count) {
        const auto& [plain, squared] = state;
        return corrected(plain, squared, count);
    }

    template <class V, class N>
    WEFT_INLINE static V corrected(const V& plain, const V& squared, const N& count) {
        const V excess = plain / count * plain;
        return where(squared < infinity_v<T>, maximum(squared - excess, 0), squared);
    }
};

/// The variance of the elements that are not NaN, likewise. The parameter is taken off their count.
template <class T>
struct NanVariance {
    using State = std::tuple<T, T, Index>;
    using Parameter = T;

    static constexpr State identity() { return {T{0}, T{0}, 0}; }

    template <class V, class M>
    WEFT_INLINE static auto lift(const V& value, const M& mean) {
        const auto x = convert<T>(value);
        const auto deviation = where(x == x, x - mean, 0);
        return std::tuple(deviation, deviation * deviation, convert<Index>(x == x));
    }
    template <class S>
    WEFT_INLINE static S combine(const S& a, const S& b) {
        return {std::get<0>(a) + std::get<0>(b), std::get<1>(a) + std::get<1>(b), std::get<2>(a) + std::get<2>(b)};
    }
    template <class S, class N>
    WEFT_INLINE static auto finish(const S& state, const N& ddof) {
        const auto count = convert<T>(std::get<2>(state));
        const auto total = SquaredDeviations<T>::corrected(std::get<0>(state), std::get<1>(state), count);
        return where(count > ddof, total / (count - ddof), nan_v<T>);
    }
};

/// A user's function of two values of the type `T`, as one of two held values.
template <class F, class T>
struct UserCombiner {
    using Checked = typename CheckedLambda<F, Input<T>, Input<T>>::type;
    using Result = typename Call<Checked, Input<T>, Input<T>>::value_type;
    static_assert(std::same_as<Result, T> || !std::same_as<Checked, F>,
                  "weft: the lambda must return the type of its operands; wf::cast the tensor first");

    template <class V>
    WEFT_INLINE V operator()(const V& a, const V& b) const {
        return convert<held_t<T>>(as_value<typename V::domain>(Checked{}(convert<T>(a), convert<T>(b))));
    }
};

/// A user's reduction. It needs no identity, since its state tells whether it holds a value yet. The parameter is the
/// initial value, which enters each row once.
template <class F, class T>
struct UserReducer {
    using Held = held_t<T>;
    using Flag = signed_t<sizeof(Held)>;
    using State = std::tuple<Held, Flag>;
    using Parameter = Held;

    static constexpr State identity() { return {Held{0}, Flag{0}}; }

    template <class V>
    WEFT_INLINE static auto lift(const V& value) {
        return std::tuple(convert<Held>(value), V::domain::literal(Flag{-1}));
    }
    template <class S>
    WEFT_INLINE static S combine(const S& a, const S& b) {
        const auto& [x, has_x] = a;
        const auto& [y, has_y] = b;
        return {where(has_y < 0, where(has_x < 0, UserCombiner<F, T>{}(x, y), y), x), has_x | has_y};
    }
    template <class S, class N>
    WEFT_INLINE static auto finish(const S& state, const N& initial) {
        const auto first = as_value<typename N::domain>(initial);
        return convert<T>(where(std::get<1>(state) < 0, UserCombiner<F, T>{}(first, std::get<0>(state)), first));
    }
};

} // namespace WEFT_ABI
} // namespace weft::detail
