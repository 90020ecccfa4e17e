#pragma once

// The reducers of complex elements. Their states hold the parts separately, so a sum shuffles each element only once.

#include <weft/core/config.hpp>
#include <weft/expr/kernel/primitive.hpp>
#include <weft/ops/complex/arithmetic.hpp>
#include <weft/ops/reducers.hpp>

#include <cstddef>
#include <tuple>
#include <type_traits>
#include <utility>

namespace weft::detail {
inline namespace WEFT_ABI {

/// A reducer `R` of real numbers, applied to the real parts and to the imaginary ones.
template <class R, class State = typename R::State, class Indices = std::make_index_sequence<std::tuple_size_v<State>>>
struct Partwise;

template <class R, class... Ts, std::size_t... I>
struct Partwise<R, std::tuple<Ts...>, std::index_sequence<I...>> {
    using State = std::tuple<Ts..., Ts...>;
    using Parameter = typename R::Parameter;

    static constexpr State identity() { return std::tuple_cat(R::identity(), R::identity()); }

    template <class Z>
    WEFT_INLINE static auto lift(const Z& z) {
        const auto real = R::lift(real_part(z));
        return joined(real, R::lift(imaginary_part(z)));
    }

    template <class S>
    WEFT_INLINE static S combine(const S& a, const S& b) {
        const auto real = R::combine(half<0>(a), half<0>(b));
        return joined(real, R::combine(half<1>(a), half<1>(b)));
    }

    template <class S, class N>
    WEFT_INLINE static auto finish(const S& state, const N& parameter) {
        const auto real = R::finish(half<0>(state), parameter);
        return complex_of(real, R::finish(half<1>(state), parameter));
    }

private:
    template <std::size_t Part, class S>
    WEFT_INLINE static auto half(const S& state) {
        return std::tuple(std::get<Part * sizeof...(I) + I>(state)...);
    }

    template <class S>
    WEFT_INLINE static auto joined(const S& real, const S& imaginary) {
        return std::tuple(std::get<I>(real)..., std::get<I>(imaginary)...);
    }
};

template <Complex T>
struct Sum<T> : Partwise<Sum<part_t<T>>> {};

template <class R>
struct PartwiseOf {
    using type = Partwise<R>;
};

template <class R>
struct PartwiseOf<Retried<R>> {
    using type = Retried<Partwise<R>>;
};

/// The reducer for elements of type `T`, given the linear reducer `R` of their parts.
template <class T, class R>
using linear_t = typename std::conditional_t<Complex<T>, PartwiseOf<R>, std::type_identity<R>>::type;

/// The two parts share an exponent, which is kept apart as that of a real product is.
template <Complex T>
struct Product<T> {
    using Part = part_t<T>;
    using State = std::tuple<Part, Part, Index>;
    using Parameter = bool;

    static constexpr State identity() { return {Part{1}, Part{0}, 0}; }

    template <class Z>
    WEFT_INLINE static auto lift(const Z& z) {
        const auto [x, y] = parts_of(z);
        const auto exponent = std::get<1>(Exponents<Part>::split(greater_magnitude(x, y)));
        return std::tuple{Exponents<Part>::joined(x, -exponent), Exponents<Part>::joined(y, -exponent), exponent};
    }

    template <class S>
    WEFT_INLINE static S combine(const S& a, const S& b) {
        const auto [x, y] = parts_of(fraction(a) * fraction(b));
        // The greater part of each fraction is from 1 to 2 in magnitude, so that of their product is from 1/2 to 8.
        const auto greater = greater_magnitude(x, y);
        const auto [moved, exponent] = Exponents<Part>::normalised(greater, std::get<2>(a) + std::get<2>(b));
        const auto scale = where(moved == greater, 1, moved / greater);
        return {x * scale, y * scale, exponent};
    }

    template <class S, class N>
    WEFT_INLINE static auto finish(const S& state, const N& /*parameter*/) {
        const auto& [x, y, exponent] = state;
        const auto real = Exponents<Part>::joined(x, exponent);
        return complex_of(real, Exponents<Part>::joined(y, exponent));
    }

private:
    template <class S>
    WEFT_INLINE static auto fraction(const S& state) {
        return complex_of(std::get<0>(state), std::get<1>(state));
    }
};

template <class F, Complex T>
struct UserReducer<F, T> {
    using Part = part_t<T>;
    using Flag = signed_t<sizeof(Part)>;
    using State = std::tuple<Part, Part, Flag>;
    using Parameter = T;

    static constexpr State identity() { return {Part{0}, Part{0}, Flag{0}}; }

    template <class Z>
    WEFT_INLINE static auto lift(const Z& z) {
        return std::tuple{real_part(z), imaginary_part(z), Z::domain::literal(Flag{-1})};
    }

    template <class S>
    WEFT_INLINE static S combine(const S& a, const S& b) {
        const auto [x, y] = parts_of(where(std::get<2>(a) < 0, after(value(a), b), value(b)));
        return {x, y, std::get<2>(a) | std::get<2>(b)};
    }

    template <class S, class N>
    WEFT_INLINE static auto finish(const S& state, const N& initial) {
        return after(as_value<typename N::domain>(initial), state);
    }

private:
    template <class S>
    WEFT_INLINE static auto value(const S& state) {
        return complex_of(std::get<0>(state), std::get<1>(state));
    }

    /// `first`, combined with the value of a state if that has one.
    template <class Z, class S>
    WEFT_INLINE static Z after(const Z& first, const S& state) {
        return where(std::get<2>(state) < 0, UserCombiner<F, T>{}(first, value(state)), first);
    }
};

} // namespace WEFT_ABI
} // namespace weft::detail
